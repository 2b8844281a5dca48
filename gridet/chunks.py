"""Maps as compressed chunks, in the form that NetCDF keeps them: bytes shuffled, then deflated.

The NetCDF library does the same five times slower, and on one thread at a time.
"""

import math
import operator
from collections.abc import Iterator
from itertools import pairwise, product

import h5py
import numpy as np
from isal import isal_zlib

from gridet.compiled import kernel

# A month's map and a cell's series then take about as long to read.
SIDE, TIMES = 32, 24
LEVEL = 2  # of ISA-L, whose highest is no smaller here
STRETCH = 3 * SIDE**2  # a season of one chunk
AT_ONCE = 256

# The position of a chunk's first value in its array.
Corner = tuple[int, ...]
Chunks = dict[Corner, bytes]


def chunk_shape(shape: tuple[int, ...], side: int = SIDE) -> tuple[int, ...]:
    """For an array whose last axes are y and x.

    >>> chunk_shape((468, 400, 20))
    (24, 32, 20)
    """
    return (*leading_chunk(shape[:-2]), *(min(size, side) for size in shape[-2:]))


def leading_chunk(sizes: tuple[int, ...]) -> tuple[int, ...]:
    """A chunk's size along the axes before y and x."""
    return tuple(min(size, TIMES) for size in sizes)


def window(corner: Corner, chunk: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(corner, chunk, strict=True))


def compress(block: np.ndarray, chunk: tuple[int, ...]) -> Chunks:
    """The chunks of `block`. One that holds only NaN is left out, and so takes no room in a file."""
    chunks, planes = {}, np.empty((block.itemsize, np.prod(chunk)), np.uint8)
    for corner in product(*map(range, [0] * block.ndim, block.shape, chunk)):
        part = block[window(corner, chunk)]
        if block.dtype.kind == "f" and math.isnan(part.item(0)) and np.isnan(part).all():
            continue
        if part.shape != chunk:
            padded = np.zeros(chunk, block.dtype)
            padded[tuple(map(slice, part.shape))] = part
            part = padded
        _shuffle(_words(np.ascontiguousarray(part)), planes)
        chunks[corner] = _deflate(planes)
    return chunks


def expand(content: bytes, chunk: np.ndarray) -> None:
    """Fill `chunk` with what `content` holds."""
    planes = np.frombuffer(isal_zlib.decompress(content, bufsize=chunk.nbytes), np.uint8)
    _unshuffle(planes.reshape(chunk.itemsize, chunk.size), _words(chunk))


def store(chunks: Chunks, target: h5py.Dataset, origin: Corner = ()) -> None:
    """Put into a file the chunks of a block that starts at `origin`, which may leave out leading zeros."""
    start, write = (0,) * (target.ndim - len(origin)) + origin, target.id.write_direct_chunk
    for corner, content in chunks.items():
        write(tuple(map(operator.add, corner, start)), content)


def corners(source: h5py.Dataset) -> list[Corner]:
    """Those of the chunks that a file holds."""
    found: list[Corner] = []
    source.id.chunk_iter(lambda chunk: found.append(chunk.chunk_offset))
    return found


def stored_chunks(source: h5py.Dataset, before: int | None = None) -> Iterator[Chunks]:
    """A file's chunks, a few at a time and still compressed: all, or those that start `before` a step."""
    wanted = [corner for corner in corners(source) if before is None or corner[0] < before]
    for start in range(0, len(wanted), AT_ONCE):
        yield {corner: source.id.read_direct_chunk(corner)[1] for corner in wanted[start : start + AT_ONCE]}


def _deflate(planes: np.ndarray) -> bytes:
    """Each stretch of the bytes that vary most gets a code table of its own, which saves a tenth."""
    if len(planes) < 4 or not planes[-2].any():
        return isal_zlib.compress(planes.data, LEVEL)
    size, content, stream = planes.shape[1], planes.reshape(-1).data, isal_zlib.compressobj(LEVEL)
    first, last = (len(planes) - 2) * size, (len(planes) - 1) * size
    cuts = [0, *range(first, last, STRETCH), last]
    parts = [
        stream.compress(content[slice(*ends)]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
        for ends in pairwise(cuts)
    ]
    return b"".join([*parts, stream.compress(content[last:]), stream.flush()])


def _words(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1).view(f"u{values.itemsize}")


@kernel()
def _shuffle(words: np.ndarray, planes: np.ndarray) -> None:
    """Each word's first byte goes to the first plane, and so on. Bytes that are alike then lie together."""
    for byte in range(len(planes)):
        plane, shift = planes[byte], np.uint8(8 * byte)
        for at in range(len(words)):
            plane[at] = words[at] >> shift


@kernel()
def _unshuffle(planes: np.ndarray, words: np.ndarray) -> None:
    words[:] = 0
    for byte in range(len(planes)):
        plane, shift = planes[byte], np.uint8(8 * byte)
        for at in range(len(words)):
            words[at] |= words.dtype.type(np.uint64(plane[at]) << shift)
