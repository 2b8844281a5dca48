"""Maps as compressed chunks, in the form that NetCDF keeps them: bytes shuffled, then deflated.

The NetCDF library does the same five times slower, and on one thread at a time.
"""

import math
import operator
from collections.abc import Iterator
from itertools import product

import h5py
import numpy as np
from isal import igzip_lib, isal_zlib

from gridet.compiled import kernel

# A month's map and a cell's series then take about as long to read.
SIDE, TIMES = 32, 24
LEVEL = 2  # of ISA-L, whose highest is no smaller here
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
        # With the least memory, ISA-L makes a new code table every few months, which saves a tenth.
        chunks[corner] = igzip_lib.compress(planes.data, LEVEL, igzip_lib.COMP_ZLIB, igzip_lib.MEM_LEVEL_MIN)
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
