"""Compressed NetCDF variables, unpacked by as many threads as read them.

The NetCDF library unpacks in one thread at a time, and takes twice as long over each chunk: 15 s more
for a year of ERA5-Land's hours over Spain.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

import deflate
import h5py
import numpy as np

from gridet.compiled import kernel
from gridet.grid.rasters.files import unreadable


@dataclass(frozen=True)
class Deflated:
    """A variable's stored numbers, indexed by plain slices. It holds no file open, so workers can take it."""

    path: Path
    name: str
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype
    fill: Any

    @classmethod
    def of(cls, path: Path | str, name: str) -> Self | None:
        """None unless the variable is shuffled and deflated, as gridet's and the Climate Data Store's are."""
        if not h5py.is_hdf5(path):
            return None
        with h5py.File(path, locking=False) as file:
            if (stored := file.get(name)) is None or not stored.dtype.isnative:
                return None
            steps = stored.id.get_create_plist()
            filters = [steps.get_filter(number)[0] for number in range(steps.get_nfilters())]
            if filters != [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]:
                return None
            return cls(
                Path(path).resolve(), name, stored.shape, stored.chunks, stored.dtype, stored.fillvalue
            )

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, window: tuple[slice, ...]) -> np.ndarray:
        spans = [range(size)[part] for size, part in zip(self.shape, window, strict=True)]
        values = np.empty([len(span) for span in spans], self.dtype)
        try:
            with h5py.File(self.path, locking=False) as file:
                stored = file[self.name]
                for parts in product(*map(_overlaps, spans, self.chunks)):
                    corner, in_chunk, in_window = zip(*parts, strict=True)
                    values[in_window] = self._chunk(stored, corner)[in_chunk]
        except (OSError, RuntimeError, KeyError, deflate.DeflateError) as error:
            raise unreadable(str(self.path), error) from error
        return values

    def _chunk(self, stored: h5py.Dataset, corner: tuple[int, ...]) -> np.ndarray:
        if stored.id.get_chunk_info_by_coord(corner).byte_offset is None:  # it was never written
            return np.broadcast_to(self.fill, self.chunks)
        skipped_filters, packed = stored.id.read_direct_chunk(corner)
        chunk = np.empty(self.chunks, self.dtype)
        if skipped_filters:
            held = stored[tuple(map(slice, corner, np.add(corner, self.chunks)))]
            chunk[tuple(map(slice, held.shape))] = held
            return chunk
        planes = np.frombuffer(deflate.zlib_decompress(packed, chunk.nbytes), np.uint8)
        _unshuffle(planes.reshape(chunk.itemsize, chunk.size), chunk.ravel().view(f"u{chunk.itemsize}"))
        return chunk


def _overlaps(span: range, side: int) -> list[tuple[int, slice, slice]]:
    """For each chunk that `span` meets: where it starts, and the shared part within it and within `span`.

    >>> _overlaps(range(3, 6), 4)
    [(0, slice(3, 4, None), slice(0, 1, None)), (4, slice(0, 2, None), slice(1, 3, None))]
    """
    overlaps = []
    for start in range(span.start - span.start % side, span.stop, side):
        first, end = max(start, span.start), min(start + side, span.stop)
        overlaps.append(
            (start, slice(first - start, end - start), slice(first - span.start, end - span.start))
        )
    return overlaps


@kernel()
def _unshuffle(planes: np.ndarray, numbers: np.ndarray) -> None:
    """`planes` holds every number's lowest byte, then every number's next."""
    numbers[:] = 0
    for byte in range(len(planes)):
        for at in range(len(numbers)):
            numbers[at] |= np.uint64(planes[byte, at]) << np.uint64(8 * byte)
