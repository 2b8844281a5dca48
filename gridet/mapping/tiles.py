"""The grid in square tiles, each with its whole time axis, and dask arrays put together from them."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from propcache import cached_property

from gridet import chunks
from gridet.grid import Grid
from gridet.grid.geometry import Geometry

# Fewer months than these take so little memory that their tiles are twice, and four times, as wide.
FEW_MONTHS = (144, 36)


def opaque(value: object) -> Delayed:
    """`value` under one key of a dask graph: neither hashed nor taken apart, and sent to a worker once."""
    return delayed(value, name=f"{type(value).__name__}-{uuid.uuid4().hex}", traverse=False)


def widened(side: int, months: int) -> int:
    """The `side` of the settings, which is meant for a long record, for one of so many `months`."""
    return side * 2 ** sum(months <= few for few in FEW_MONTHS)


@dataclass(frozen=True)
class Tile:
    rows: slice
    columns: slice
    inside: np.ndarray
    geometry: Geometry

    @property
    def name(self) -> str:
        return f"{self.rows.start}-{self.columns.start}"

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the cells that are inside."""
        lon, lat = self.geometry.lon_lat()
        return lon[self.inside], lat[self.inside]

    def cut(self, layer: Any) -> np.ndarray:
        """(..., cell) from a (..., y, x) layer of the whole grid."""
        window = np.asarray(layer[..., self.rows, self.columns])
        return window.reshape(*window.shape[:-2], -1).compress(self.inside.ravel(), axis=-1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """(..., y, x) from (..., cell), with NaN outside the region."""
        shape = (*values.shape[:-1], *self.inside.shape)
        if self.inside.all():
            return np.asarray(values, np.float32).reshape(shape)
        block = np.take(np.asarray(values, np.float32), self.inside.cumsum() - 1, axis=-1).reshape(shape)
        block *= np.where(self.inside, np.float32(1), np.float32(np.nan))  # quicker than a masked assignment
        return block


@dataclass(frozen=True)
class Tiling:
    """`grid` in tiles of `side` cells."""

    grid: Grid
    side: int

    @cached_property
    def tiles(self) -> list[Tile]:
        """Those that hold part of the region."""
        inside, geometry = self.grid.inside, self.grid.geometry
        return [
            Tile(rows, columns, inside[rows, columns], geometry.window(rows, columns))
            for rows, columns in product(*map(self._spans, inside.shape))
            if inside[rows, columns].any()
        ]

    @property
    def chunk_side(self) -> int:
        """That of the chunks in files. No chunk may span two tiles."""
        return self.side if self.side % chunks.SIDE else chunks.SIDE

    def lazily(self, block: Callable[[Tile], np.ndarray], leading: tuple[int, ...]) -> da.Array:
        """A (*leading, y, x) array, of `block(tile)` where there is a tile and NaN elsewhere."""
        return self._array(lambda tile: (block, tile), leading, {})

    def mosaic(self, block: Callable[[Tile], Delayed], leading: tuple[int, ...]) -> da.Array:
        """As `lazily`, for blocks that are tasks with inputs of their own."""
        blocks = {tile.name: block(tile) for tile in self.tiles}
        graph = {key: task for each in blocks.values() for key, task in each.dask.items()}
        return self._array(lambda tile: blocks[tile.name].key, leading, graph)

    def _array(self, task: Callable[[Tile], Any], leading: tuple[int, ...], graph: dict) -> da.Array:
        name, first = f"tiles-{uuid.uuid4().hex}", (0,) * len(leading)
        sizes = [tuple(span.stop - span.start for span in self._spans(length)) for length in self.grid.shape]
        for (row, height), (column, width) in product(*map(enumerate, sizes)):
            graph[name, *first, row, column] = (_missing, (*leading, height, width))
        for tile in self.tiles:
            graph[name, *first, tile.rows.start // self.side, tile.columns.start // self.side] = task(tile)
        meta = np.empty((0,) * (len(leading) + 2), np.float32)
        return da.Array(graph, name, (*((size,) for size in leading), *sizes), meta=meta)

    def _spans(self, length: int) -> list[slice]:
        return [slice(start, min(start + self.side, length)) for start in range(0, length, self.side)]


def _missing(shape: tuple[int, ...]) -> np.ndarray:
    return np.broadcast_to(np.float32(np.nan), shape)
