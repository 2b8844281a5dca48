"""Lazy (layer, y, x) arrays that read no more than the window that is asked for."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask.array
import numpy as np

# A function from the indices of some layers, rows and columns to their values.
Read = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

CHUNK_VALUES = 2**22
# The most of one layer that is read at once for regridding or sampling.
WINDOW_PIXELS = 2**21


def lazy_maps(read: Read, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: Any = np.float32) -> Any:
    """A dask array of `shape` whose slices call `read`. xarray's lazy arrays span one file, not thousands."""
    # With `fancy=False`, dask would read a whole chunk for any slice of it.
    name, meta = f"maps-{uuid.uuid4().hex}", np.empty((0, 0, 0), dtype)
    return dask.array.from_array(_Reader(read, shape, meta.dtype), chunks, name=name, meta=meta)


def series_tiles(count: int) -> tuple[int, int, int]:
    """The shape of square chunks that hold all `count` layers, aligned with those of gridet's own files."""
    side = max(int(np.sqrt(CHUNK_VALUES / count)), 4)
    side -= side % 32 if side > 32 else 0
    return count, side, side


@dataclass(frozen=True, eq=False)
class _Reader:
    read: Read
    shape: tuple[int, ...]
    dtype: np.dtype
    ndim = 3

    def __getitem__(self, key: tuple[Any, ...]) -> np.ndarray:
        parts = (*key, slice(None), slice(None))
        spans = [np.arange(size)[part] for size, part in zip(self.shape, parts, strict=False)]
        shape = [len(span) for span in spans if span.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        return self.read(*map(np.atleast_1d, spans)).reshape(shape)
