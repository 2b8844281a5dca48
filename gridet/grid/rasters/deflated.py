"""Compressed NetCDF variables, unpacked by as many threads as read them.

The NetCDF library unpacks in one thread at a time, and takes two to four times as long over each chunk.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import xarray as xr
from isal import igzip_lib
from propcache import cached_property
from xarray.core import indexing

from gridet import chunks
from gridet.chunks import Corner
from gridet.grid.rasters.files import unreadable

Opener = Callable[[], AbstractContextManager[h5py.File]]


@dataclass(frozen=True, eq=False)
class Deflated:
    """A variable's stored numbers. They are indexed by numbers, rising slices and one rising array."""

    path: Path
    opener: Opener
    name: str
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype
    fill: Any

    @classmethod
    def of(cls, path: Path | str, name: str, opener: Opener | None = None) -> Self | None:
        """None unless the variable is shuffled and deflated, as gridet's and the Climate Data Store's are.

        Without an `opener`, the file is open only while it is read.
        """
        if not h5py.is_hdf5(path):
            return None
        path = Path(path).resolve()
        opener = opener or partial(h5py.File, path)
        with opener() as file:
            if (stored := file.get(name)) is None or not stored.dtype.isnative:
                return None
            steps = stored.id.get_create_plist()
            filters = [steps.get_filter(number)[0] for number in range(steps.get_nfilters())]
            if filters != [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]:
                return None
            return cls(path, opener, name, stored.shape, stored.chunks, stored.dtype, stored.fillvalue)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def behind(self, variable: xr.Variable) -> xr.Variable:
        """`variable`, which needs no decoding, with its values read lazily from here."""
        values = indexing.LazilyIndexedArray(_Backend(self))
        return xr.Variable(variable.dims, values, variable.attrs, variable.encoding)

    def __getitem__(self, window: tuple[Any, ...]) -> np.ndarray:
        wanted = [np.arange(size)[part] for size, part in zip(self.shape, window, strict=True)]
        values = np.empty([steps.size for steps in wanted], self.dtype)
        chunk = np.empty(self.chunks, self.dtype)
        try:
            with self.opener() as file:
                stored = file[self.name]
                for parts in product(*map(_overlaps, wanted, self.chunks)):
                    corner, in_chunk, in_window = zip(*parts, strict=True)
                    written = corner in self._written
                    values[in_window] = _unpack(stored, corner, chunk)[in_chunk] if written else self.fill
        except (OSError, RuntimeError, KeyError, igzip_lib.IsalError) as error:  # type: ignore[misc]
            raise unreadable(str(self.path), error) from error
        return values.reshape([steps.size for steps in wanted if steps.ndim])

    @cached_property
    def _written(self) -> frozenset[Corner]:
        with self.opener() as file:
            return frozenset(chunks.corners(file[self.name]))


class _Backend(xr.backends.BackendArray):
    def __init__(self, stored: Deflated) -> None:
        self.stored, self.shape, self.dtype = stored, stored.shape, stored.dtype

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.OUTER_1VECTOR
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.stored.__getitem__)


def _unpack(stored: h5py.Dataset, corner: Corner, chunk: np.ndarray) -> np.ndarray:
    skipped_filters, content = stored.id.read_direct_chunk(corner)
    if skipped_filters:
        held = stored[chunks.window(corner, chunk.shape)]
        chunk[tuple(map(slice, held.shape))] = held
    else:
        chunks.expand(content, chunk)
    return chunk


def _overlaps(steps: np.ndarray, side: int) -> list[tuple[int, slice | np.ndarray, slice]]:
    """For each chunk that holds some of `steps`: its start, their place in it, and their place in `steps`.

    >>> _overlaps(np.arange(3, 6), 4)
    [(0, slice(3, 4, None), slice(0, 1, None)), (4, slice(0, 2, None), slice(1, 3, None))]
    """
    steps, overlaps = np.atleast_1d(steps), []
    edges = np.flatnonzero(np.diff(steps // side, prepend=-1, append=-1)).tolist()
    gaps = np.diff(steps)
    even = not gaps.size or (gaps[0] > 0 and (gaps == gaps[0]).all())
    stride = int(gaps[0]) if gaps.size and gaps[0] > 1 else None
    for first, end in zip(edges, edges[1:], strict=False):
        start = int(steps[first]) // side * side
        span = slice(int(steps[first]) - start, int(steps[end - 1]) - start + 1, stride)
        overlaps.append((start, span if even else steps[first:end] - start, slice(first, end)))
    return overlaps
