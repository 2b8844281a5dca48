"""Work that needs each cell's whole series, done a tile at a time on dask."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import dask
import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from gridet.errors import InputError

TILE_VALUES = 2_000_000
# The most that is asked of dask at once. It bounds memory even if a file's chunks are whole maps.
BAND_VALUES = 250_000_000
MAX_CELLS = 30_000_000

TileFunction = Callable[..., tuple[NDArray, NDArray]]


def map_series(
    function: TileFunction, stacks: Sequence[xr.DataArray], areas: NDArray
) -> tuple[NDArray, NDArray]:
    """Call `function(areas, *values)` on the cells that hold data, as arrays of (cell) and (time, cell).

    It returns results as (layer, cell) and an array of sums. The answer is the maps (layer, y, x),
    NaN where a stack has no data, and the sums added over all tiles.
    """
    if areas.size > MAX_CELLS:
        raise InputError(
            f"The stack has {areas.size:,} cells, and the limit is {MAX_CELLS:,}. Crop it to your region."
        )
    arrays = [stack.data for stack in stacks]
    lazy = [array for array in arrays if isinstance(array, da.Array)]
    row_chunks, column_chunks = lazy[0].chunks[1:] if lazy else [(size,) for size in areas.shape]
    steps = sum(len(array) for array in arrays)
    height = max(1, TILE_VALUES // (steps * max(column_chunks)))
    columns = list(pairwise(np.cumsum([0, *column_chunks])))
    maps, sums = None, 0
    for edges in _bands(row_chunks, height, BAND_VALUES // (steps * areas.shape[1])):
        windows = [np.s_[slice(*rows), slice(*across)] for rows in pairwise(edges) for across in columns]
        tiles = [_tiles(array, edges, column_chunks, windows) for array in arrays]
        tasks = [
            dask.delayed(_on_tile)(function, areas[window], *values)
            for window, *values in zip(windows, *tiles, strict=True)
        ]
        for window, (tile_maps, tile_sums) in zip(windows, dask.compute(*tasks), strict=True):
            if maps is None:
                maps = np.empty((len(tile_maps), *areas.shape), tile_maps.dtype)
            maps[:, *window] = tile_maps
            sums = sums + tile_sums
    return np.asarray(maps), np.asarray(sums)


def _bands(row_chunks: Sequence[int], height: int, most_rows: int) -> Iterator[list[int]]:
    """For each band of rows that is read at once, the row edges of its tiles.

    No tile crosses the edge of a chunk. A band splits a chunk only if the chunk has over `most_rows` rows.
    """
    edges = [0]
    for start, stop in pairwise(np.cumsum([0, *row_chunks]).tolist()):
        if len(edges) > 1 and stop - edges[0] > most_rows:
            yield edges
            edges = [start]
        for end in [*range(start + height, stop, height), stop]:
            if len(edges) > 1 and end - edges[0] > most_rows:
                yield edges
                edges = edges[-1:]
            edges.append(end)
    yield edges


def _tiles(array: NDArray | da.Array, edges: list[int], column_chunks: Sequence[int], windows: list) -> list:
    if not isinstance(array, da.Array):
        return [array[:, *window] for window in windows]
    band = array[:, edges[0] : edges[-1]]
    if band.shape != array.shape:
        band = band.map_blocks(np.copy)  # a view would keep the whole chunk in memory
    tiles = band.rechunk((-1, tuple(np.diff(edges).tolist()), tuple(column_chunks)), method="tasks")
    return list(tiles.to_delayed().ravel())


def _on_tile(function: TileFunction, areas: NDArray, *values: NDArray) -> tuple[NDArray, NDArray]:
    present = np.logical_and.reduce([np.isfinite(part).any(0) for part in values])
    cells = np.flatnonzero(present)
    results, sums = function(areas[present], *(part.reshape(len(part), -1).take(cells, 1) for part in values))
    maps = np.full((len(results), *areas.shape), np.nan, results.dtype)
    maps[:, present] = results
    return maps, sums
