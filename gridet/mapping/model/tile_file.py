"""A finished tile as a file: a line of JSON that lists its layers' chunks, and then those chunks.

HDF5 would take 25 ms to describe a tile's forty layers, which is as long as a small tile takes to map.
"""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridet import chunks
from gridet.chunks import Chunks
from gridet.mapping.tiles import Tile


def write_tile(path: Path, tile: Tile, layers: Mapping[str, xr.Variable], chunk: tuple[int, ...]) -> None:
    """Compress the (..., place) `layers` in chunks of so many rows and columns. The file appears whole."""
    index: dict[str, dict[str, Any]] = {}
    contents, end = list[bytes](), 0
    for name, layer in layers.items():
        leading = layer.shape[:-1]
        shape = (*chunks.leading_chunk(leading), *chunk)
        found = chunks.compress(tile.spread(layer.values), shape)
        ends = np.cumsum([end, *map(len, found.values())]).tolist()
        index[name] = {"axes": layer.dims[:-1], "leading": leading, "chunk": shape}
        index[name] |= {"corners": list(found), "ends": ends}
        contents += found.values()
        end = ends[-1]
    unfinished = path.with_name(f"partial-{uuid.uuid4().hex}")
    with unfinished.open("wb") as file:
        file.writelines([json.dumps(index).encode(), b"\n", *contents])
    unfinished.replace(path)


class TileFile:
    """`index` has each layer's `axes` before y and x, and their lengths as `leading`."""

    def __init__(self, path: Path, tile: Tile) -> None:
        self.path, self.tile = path, tile
        with path.open("rb") as file:
            self.index: dict[str, Any] = json.loads(file.readline())
            self._start = file.tell()

    def chunks(self, name: str) -> Chunks:
        """A layer's chunks, by their corners within the tile."""
        corners, ends = self.index[name]["corners"], self.index[name]["ends"]
        with self.path.open("rb") as file:
            file.seek(self._start + ends[0])
            return {
                tuple(corner): file.read(size) for corner, size in zip(corners, np.diff(ends), strict=True)
            }

    def values(self, name: str) -> np.ndarray:
        """A layer as (..., y, x)."""
        block = np.full((*self.index[name]["leading"], *self.tile.inside.shape), np.nan, np.float32)
        chunk = np.empty(self.index[name]["chunk"], np.float32)
        for corner, content in self.chunks(name).items():
            chunks.expand(content, chunk)
            part = block[chunks.window(corner, chunk.shape)]
            part[...] = chunk[tuple(map(slice, part.shape))]
        return block
