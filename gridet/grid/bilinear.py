"""Bilinear interpolation between the centres of a raster's pixels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridet.grid.geometry import Geometry


@dataclass(frozen=True)
class Bilinear:
    """`corners` and `weights` are (4, place), and `corners` counts the pixels of the window row by row."""

    rows: slice
    columns: slice
    corners: np.ndarray
    weights: np.ndarray

    @classmethod
    def to(cls, geometry: Geometry, lon: np.ndarray, lat: np.ndarray) -> Self:
        """A place beyond the outermost centres takes the edge's values."""
        spans, before, after, shares = [], [], [], []
        for position, size in zip(geometry.exact_position(lon, lat), geometry.shape, strict=True):
            centred = np.clip(position - 0.5, 0, size - 1)
            low = centred.astype(int)
            high = np.minimum(low + 1, size - 1)
            spans.append(slice(int(low.min()), int(high.max()) + 1))
            before.append(low - low.min())
            after.append(high - low.min())
            shares.append(np.array([1 - (centred - low), centred - low], np.float32))
        width = spans[1].stop - spans[1].start
        corners = [row * width + column for row in (before[0], after[0]) for column in (before[1], after[1])]
        return cls(spans[0], spans[1], np.array(corners), (shares[0][:, None] * shares[1]).reshape(4, -1))

    def window(self, maps: np.ndarray) -> np.ndarray:
        """The pixels that are needed of (..., y, x) maps, as (..., pixel)."""
        values = np.asarray(maps[..., self.rows, self.columns])
        return values.reshape(*values.shape[:-2], -1)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """(..., place) from the result of `window`.

        >>> geometry = Geometry("EPSG:4326", np.array([0.0, 1, 2]), np.array([1.0, 0]))
        >>> halfway = Bilinear.to(geometry, np.array([1.0]), np.array([0.5]))
        >>> halfway(halfway.window(np.array([[10.0, 20]])))
        array([15.])
        """
        total = pixels[..., self.corners[0]] * self.weights[0]
        for corner, weight in zip(self.corners[1:], self.weights[1:], strict=True):
            total += pixels[..., corner] * weight
        return total
