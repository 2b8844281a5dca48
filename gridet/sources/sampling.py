"""Images of other grids, averaged onto pixels in longitude and latitude."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from affine import Affine
from pyproj import Transformer

from gridet.grid.settings import WGS84
from gridet.sources.area import Box, wrapped

# The points along a pixel's side at which an image is read.
SAMPLES = 4


class Image(NamedTuple):
    """`values` are NaN where missing."""

    values: np.ndarray
    transform: Affine
    crs: str


class PixelSampler:
    """The square pixels of `like`. Hundreds of images share a few grids, and GDAL would project each anew."""

    def __init__(self, like: xr.DataArray) -> None:
        x, y = like["x"].to_numpy(), like["y"].to_numpy()
        step, self.shape = x[1] - x[0], (len(y), len(x))
        self.box = Box(x[0], y[-1], x[-1], y[0]).padded(step / 2)
        offsets = ((np.arange(SAMPLES) + 0.5) / SAMPLES - 0.5) * step
        self._points = np.meshgrid(wrapped(x[:, None] + offsets).ravel(), (y[:, None] - offsets).ravel())
        self._places: dict[tuple[Affine, str, tuple[int, ...]], tuple[np.ndarray, np.ndarray]] = {}

    def means(self, image: Image) -> np.ndarray:
        """The mean of the image's valid values in each pixel; NaN where it has none."""
        key = image.transform, image.crs, image.values.shape
        if key not in self._places:
            self._places[key] = self._locate(image)
        pixels, sources = self._places[key]
        values = image.values.ravel()[sources]
        valid, size = np.isfinite(values), self.shape[0] * self.shape[1]
        sums, counts = np.bincount(pixels[valid], values[valid], size), np.bincount(pixels[valid], None, size)
        return (sums / np.where(counts, counts, np.nan)).reshape(self.shape).astype(np.float32)

    def _locate(self, image: Image) -> tuple[np.ndarray, np.ndarray]:
        """For each point that lies in the image, the flat index of its own pixel and of the image's."""
        x, y = Transformer.from_crs(WGS84, image.crs, always_xy=True).transform(*self._points)
        columns, rows = np.floor(~image.transform @ (x, y)).astype(int)
        height, width = image.values.shape
        inside = np.nonzero((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))
        pixels = np.ravel_multi_index([axis // SAMPLES for axis in inside], self.shape)
        return pixels, rows[inside] * width + columns[inside]
