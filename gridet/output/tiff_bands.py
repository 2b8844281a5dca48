"""The bands of two tiled, band-interleaved GeoTIFFs in one file, without compressing them again.

GDAL cannot add a band to a file, and takes seconds to rewrite decades of months on a fine grid.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np

BITS, BANDS, LAYOUT, OFFSETS, LENGTHS, EXTRA_BANDS, FORMATS, METADATA = (
    258,
    277,
    284,
    324,
    325,
    338,
    339,
    42112,
)
# TIFF's numbers for the types that GDAL writes.
TYPES = {2: "S1", 3: "<u2", 4: "<u4", 12: "<f8", 16: "<u8"}
NUMBERS = {np.dtype(dtype): number for number, dtype in TYPES.items()}
BIG_HEADER = b"II+\0\x08\0\0\0"

# The tags of one image: the full maps, or a level of their overviews.
Tags = dict[int, np.ndarray]


def join_bands(first: Path, kept: int, second: Path, path: Path) -> None:
    """Write the first `kept` bands of `first`, then those of `second`, as a BigTIFF with its tags first."""
    with ExitStack() as stack:
        earlier, later = (stack.enter_context(source.open("rb")) for source in (first, second))
        images, tiles = [], []
        for old, new in zip(_read_images(earlier), _read_images(later), strict=True):
            count = len(old[OFFSETS]) // int(old[BANDS][0]) * kept
            images.append(_joined(old, new, kept, count))
            tiles.append(
                [(earlier, start) for start in old[OFFSETS][:count]]
                + [(later, start) for start in new[OFFSETS]]
            )
        file = stack.enter_context(path.open("wb"))
        _write_images(file, images)
        for tags, places in zip(reversed(images), reversed(tiles), strict=True):
            for number, (source, start) in enumerate(places):
                source.seek(start)
                tags[OFFSETS][number] = file.tell()
                file.write(source.read(tags[LENGTHS][number]))
        _write_images(file, images)


def _joined(old: Tags, new: Tags, kept: int, tiles_kept: int) -> Tags:
    bands = kept + int(new[BANDS][0])
    lengths = np.concatenate([old[LENGTHS][:tiles_kept], new[LENGTHS]]).astype("<u4")
    tags = new | {tag: new[tag][:1].repeat(bands) for tag in (BITS, FORMATS)}
    tags |= {BANDS: np.array([bands], "<u2"), EXTRA_BANDS: np.zeros(bands - 1, "<u2")}
    tags |= {OFFSETS: np.zeros(len(lengths), "<u8"), LENGTHS: lengths}
    tags[LAYOUT] = old[LAYOUT]  # a file of one band does not say that it goes band by band
    if METADATA in old and METADATA in new:
        before, items = (
            ElementTree.fromstring(each[METADATA].tobytes().rstrip(b"\0")) for each in (old, new)
        )
        for item in items.iterfind("*[@sample]"):
            item.set("sample", str(int(item.attrib["sample"]) + kept))
        items.extend(item for item in before.iterfind("*[@sample]") if int(item.attrib["sample"]) < kept)
        tags[METADATA] = np.frombuffer(ElementTree.tostring(items, "unicode").encode() + b"\0", "S1")
    return tags


def _read_images(file: BinaryIO) -> list[Tags]:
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


def _write_images(file: BinaryIO, images: list[Tags]) -> None:
    def word(number: int, size: int = 8) -> bytes:
        return number.to_bytes(size, "little")

    content = BIG_HEADER + word(16)
    for tags in images:
        entries, values, end = word(len(tags)), b"", len(content) + 16 + 20 * len(tags)
        for tag, array in sorted(tags.items()):
            data = array.tobytes().ljust(-(-array.nbytes // 8) * 8, b"\0")
            entries += word(tag, 2) + word(NUMBERS[array.dtype], 2) + word(len(array))
            entries += data if len(data) == 8 else word(end + len(values))
            values += data * (len(data) > 8)
        content += entries + word(0 if tags is images[-1] else end + len(values)) + values
    file.seek(0)
    file.write(content)
