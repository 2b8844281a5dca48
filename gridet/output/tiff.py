"""The bytes of a cloud-optimised GeoTIFF, from tiles that are compressed already.

GDAL takes ten times as long over decades of months on a fine grid, and cannot add a band to a file.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from isal import isal_zlib

from gridet.chunks import LEVEL
from gridet.compiled import kernel

TILE = 128
# TIFF's numbers for the tags that are used here. From `FIRST_PRIVATE` on, they are GeoTIFF's and GDAL's.
KIND, WIDTH, HEIGHT, BANDS, PREDICTOR, OFFSETS, LENGTHS = 254, 256, 257, 277, 317, 324, 325
FIRST_PRIVATE, NO_DATA = 32768, 42113
FLOAT_PREDICTOR = 3
# TIFF's numbers for the types that GDAL writes.
TYPES = {2: "S1", 3: "<u2", 4: "<u4", 12: "<f8", 16: "<u8"}
NUMBERS = {np.dtype(dtype): number for number, dtype in TYPES.items()}
HEADER, BIG_HEADER = b"II*\0", b"II+\0\x08\0\0\0"
MOST_CLASSIC_BYTES = 2**32 - 2**26
# By this note after the header, GDAL knows the file's order.
_ORDER = (
    b"LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
    b"BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
)
NOTE = b"GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n%s" % (len(_ORDER), _ORDER)

# The tags of one image: the full maps, or a level of their overviews.
Tags = dict[int, np.ndarray]


@dataclass(frozen=True)
class Tiles:
    """Where some bands' compressed tiles lie in an open `file`: band by band, and in each row by row."""

    file: IO[bytes]
    offsets: np.ndarray
    lengths: np.ndarray


def tile_grid(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """The bands, and the rows and columns of tiles, of (band, y, x) maps."""
    return shape[0], -(-shape[1] // TILE), -(-shape[2] // TILE)


def compress_tiles(block: np.ndarray) -> list[bytes]:
    """The tiles of float32 (band, y, x) maps, in the order of `Tiles`."""
    words, predicted, tiles = block.view(np.uint32), np.empty((TILE, 4 * TILE), np.uint8), []
    for band, row, column in np.ndindex(tile_grid(block.shape)):
        _predict(words[band, row * TILE :, column * TILE :][:TILE, :TILE].copy(), predicted)
        tiles.append(isal_zlib.compress(predicted.data, LEVEL))
    return tiles


def overview_tags(tags: Tags, shape: tuple[int, ...]) -> Tags:
    """Those of an overview of `shape`, from the full maps' `tags`."""
    own = {KIND: 1, WIDTH: shape[-1], HEIGHT: shape[-2]}
    shared = {tag: values for tag, values in tags.items() if tag < FIRST_PRIVATE or tag == NO_DATA}
    return shared | {tag: np.array([value], "<u4") for tag, value in own.items()}


def write_tiff(path: Path, images: list[Tags], tiles: list[list[Tiles]]) -> None:
    """Write every image's tags, and then their `tiles` from the coarsest image to the finest."""
    lengths = [np.concatenate([part.lengths.ravel() for part in parts]).astype("<u4") for parts in tiles]
    word = 4 if sum(each.sum(dtype=int) + 16 * each.size for each in lengths) < MOST_CLASSIC_BYTES else 8
    images = [
        tags | {LENGTHS: each, OFFSETS: np.zeros(each.size, f"<u{word}")}
        for tags, each in zip(images, lengths, strict=True)
    ]
    with path.open("wb") as file:
        file.write(_directories(images, word))
        for tags, parts in zip(reversed(images), reversed(tiles), strict=True):
            framed = tags[LENGTHS].astype(int) + 8
            tags[OFFSETS][:] = file.tell() + np.cumsum(framed) - framed + 4
            for part in parts:
                for offset, length in zip(part.offsets.flat, part.lengths.flat, strict=True):
                    part.file.seek(offset)
                    tile = part.file.read(length)
                    file.write(len(tile).to_bytes(4, "little") + tile + tile[-4:])
        file.seek(0)
        file.write(_directories(images, word))


def read_images(file: IO[bytes]) -> list[Tags]:
    """The tags of each image of a file that GDAL or `write_tiff` wrote."""

    def read(dtype: np.dtype | str, count: int = 1) -> np.ndarray:
        return np.frombuffer(file.read(np.dtype(dtype).itemsize * count), dtype)

    word, total = (8, "<u8") if file.read(8) == BIG_HEADER else (4, "<u2")
    pointer, images = f"<u{word}", []
    file.seek(word)
    while start := int(read(pointer)[0]):
        file.seek(start)
        entries = read(np.dtype(f"<u2,<u2,{pointer},{pointer}"), int(read(total)[0]))
        end, tags = file.tell(), {}
        for number, (tag, kind, count, place) in enumerate(entries.tolist()):
            within_entry = end - entries.itemsize * (len(entries) - number - 1) - word
            file.seek(within_entry if np.dtype(TYPES[kind]).itemsize * count <= word else place)
            tags[tag] = read(TYPES[kind], count)
        images.append(tags)
        file.seek(end)
    return images


def _directories(images: list[Tags], word: int) -> bytes:
    """The start of a file whose pointers take `word` bytes: 4 in a classic TIFF, and 8 in a BigTIFF."""

    def number(value: int, size: int = word) -> bytes:
        return value.to_bytes(size, "little")

    def padded(data: bytes) -> bytes:
        return data.ljust(-(-len(data) // word) * word, b"\0")

    note, total = padded(NOTE), 8 if word == 8 else 2
    content = (BIG_HEADER if word == 8 else HEADER) + number(2 * word + len(note)) + note
    for tags in images:
        entries, values = number(len(tags), total), b""
        end = len(content) + total + (4 + 2 * word) * len(tags) + word
        for tag, array in sorted(tags.items()):
            data = padded(array.tobytes())
            entries += number(tag, 2) + number(NUMBERS[array.dtype], 2) + number(len(array))
            entries += data if len(data) == word else number(end + len(values))
            values += data * (len(data) > word)
        content += entries + number(0 if tags is images[-1] else end + len(values)) + values
    return content


@kernel()
def _predict(words: np.ndarray, predicted: np.ndarray) -> None:
    """TIFF's predictor for floats: each row's bytes in planes, highest first, each less the one before."""
    height, width = words.shape
    planes = np.zeros(4 * TILE + 1, np.uint8)
    predicted[height:] = 0
    for row in range(height):
        line, target = words[row], predicted[row]
        for byte in range(4):
            plane, shift = planes[1 + byte * TILE :], np.uint8(24 - 8 * byte)
            for column in range(width):
                plane[column] = line[column] >> shift
        for at in range(4 * TILE):
            target[at] = planes[at + 1] - planes[at]
