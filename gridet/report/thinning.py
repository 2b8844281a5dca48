"""Maps made small enough to embed, whatever the size of the run."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.windows import Window

from gridet.errors import damaged_run_file
from gridet.output.tiff import TILE

CACHE_BYTES = 2**26
NO_VALUE = 2**16 - 1


@dataclass(frozen=True)
class Thinned:
    """The middle cell of each square of `step` by `step`. `kept` marks the squares that have one."""

    step: int
    kept: np.ndarray

    @classmethod
    def to(cls, inside: np.ndarray, most_cells: int) -> Self:
        choices = (cls(step, inside[step // 2 :: step, step // 2 :: step]) for step in count(1))
        return next(choice for choice in choices if choice.kept.sum() <= most_cells)

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns in the full grid."""
        rows, columns = np.nonzero(self.kept)
        return rows * self.step + self.step // 2, columns * self.step + self.step // 2

    def middles(self, whole: np.ndarray) -> np.ndarray:
        """The middle of every square, from a map of the full grid."""
        return whole[self.step // 2 :: self.step, self.step // 2 :: self.step]

    def read(self, path: Path) -> tuple[np.ndarray, tuple[str, ...]]:
        """A GeoTIFF's values as (band, cell), read a strip at a time, and the names of its bands."""
        rows, columns = self.cells
        with open_map(path) as file:
            values = np.empty((file.count, len(rows)), np.float32)
            for top in range(0, file.height, TILE):
                strip = file.read(window=Window(0, top, file.width, min(TILE, file.height - top)))
                here = (rows >= top) & (rows < top + TILE)
                values[:, here] = strip[:, rows[here] - top, columns[here]]
            return values, file.descriptions

    def layout(self) -> dict[str, Any]:
        """`runs` lists where each unbroken run of squares starts and stops, row after row."""
        runs = np.flatnonzero(np.diff(self.kept.ravel(), prepend=False, append=False))
        return {"step": self.step, "shape": self.kept.shape, "runs": runs.tolist()}


@contextmanager
def open_map(path: Path) -> Iterator[Any]:
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), rasterio.open(path) as file:
            yield file
    except RasterioError as error:
        raise damaged_run_file(path, error) from error


def pack(values: np.ndarray) -> dict[str, Any]:
    """Two bytes a value, in base64: each is `low + step * code`."""
    known = np.isfinite(values)
    low, high = (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
    step = (high - low) / (NO_VALUE - 1) or 1.0
    codes = np.where(known, np.rint((values - low) / step), NO_VALUE).astype("<u2")
    return {"low": low, "step": step, "codes": base64.b64encode(codes.tobytes()).decode()}
