"""The layers that a run reads from rasters: one table of them, and their values on the grid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
import xarray as xr

from gridet.config import Config
from gridet.disk import DiskArray
from gridet.grid import (
    Grid,
    read_elevation,
    read_irrigated,
    read_landcover,
    read_ndvi,
    read_rain,
    read_rain_normals,
)
from gridet.mapping import agreement
from gridet.mapping.period import Period
from gridet.mapping.places import Places
from gridet.mapping.surface import COVER, DECLARED
from gridet.mapping.tiles import Tile, Tiling, opaque
from gridet.mapping.vegetation import KINDS, kind_of


class Layer(NamedTuple):
    """One entry of `LAYERS`. Its key there is its name in `Places.land`, and in et.nc or baseline.nc."""

    setting: str  # the key of the config that names its files; a layer that is not named is not read
    read: Callable[[Config, Grid, Period], xr.DataArray]  # as (..., y, x), on the grid
    describe: Callable[[xr.DataArray], str]
    check: agreement.Check | None = None  # refuses a layer that the stations contradict
    published: bool = True  # in et.nc; otherwise it is kept with the baseline
    bundled: bool = False  # read even when it is not named


def _elevation(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    return read_elevation(config.source("dem"), grid, config.dem_raster)


def _ndvi(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    spans: dict[str, Any] = {"required": period.months, "baseline": period.baseline}
    return read_ndvi(config.source("ndvi"), grid, period.record, config.ndvi_raster, **spans)


def _rain(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    spans: dict[str, Any] = {"required": period.months, "baseline": period.baseline}
    rain = read_rain(config.source("rain"), grid, period.record, config.rain_raster, **spans)
    # In a month that the grid lacks, the gauges know more than its mean cycle does.
    lacking = rain["time"].dt.strftime("%Y-%m").isin(rain.attrs["filled_months"])
    return rain if config.rain_raster.repeat or not lacking.any() else rain.where(~lacking)


def _rain_normals(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    return read_rain_normals(config.source("rain_normals"), grid, config.rain_normals_raster)


def _cover(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    given = config.source("landcover"), grid, config.landcover_classes, config.landcover_raster
    return read_landcover(*given, water=not config.mask)


def _irrigated(config: Config, grid: Grid, period: Period) -> xr.DataArray:
    return read_irrigated(config.source("irrigated"), grid, config.irrigated_raster)


LAYERS = {
    "elevation": Layer("dem", _elevation, lambda _: "metres", agreement.check_heights),
    "ndvi": Layer("ndvi", _ndvi, lambda layer: KINDS[kind_of(layer)]),
    "precip": Layer("rain", _rain, lambda _: "mm a month", agreement.check_rain),
    "rain_normal": Layer("rain_normals", _rain_normals, lambda _: "a climatology", published=False),
    COVER: Layer("landcover", _cover, lambda layer: layer.attrs["source"], published=False, bundled=True),
    DECLARED: Layer("irrigated", _irrigated, lambda _: "a share from 0 to 1", published=False),
}


def read_layers(
    config: Config, grid: Grid, period: Period, read: Mapping[str, xr.DataArray]
) -> dict[str, xr.DataArray]:
    """Each layer that the config names, of which some are `read` already."""
    named = {name: layer for name, layer in LAYERS.items() if layer.bundled or getattr(config, layer.setting)}
    return {
        name: read[name] if name in read else layer.read(config, grid, period)
        for name, layer in named.items()
    }


@dataclass(frozen=True)
class Land:
    """Layers over the whole grid, held so that any worker can cut a tile from them in little memory.

    `arrays` are indexed as numpy's are, and `axes` names the axes of each that come before y and x.
    """

    arrays: Mapping[str, Any]
    axes: Mapping[str, tuple[Any, ...]]

    @classmethod
    def of(cls, layers: Mapping[str, xr.DataArray]) -> Self:
        arrays = {name: layer.data if layer.chunks else layer.variable for name, layer in layers.items()}
        return cls(arrays, {name: layer.dims[:-2] for name, layer in layers.items()})

    def stored(self, folder: Path) -> Self:
        """The same layers, in files that the workers of a cluster can read."""
        arrays = {name: DiskArray.store(array, folder / f"{name}.npy") for name, array in self.arrays.items()}
        return replace(self, arrays=arrays)

    def places(self, tile: Tile) -> Places:
        land = {
            name: xr.Variable((*self.axes[name], "place"), tile.cut(array))
            for name, array in self.arrays.items()
        }
        return Places(*tile.lon_lat(), land)

    def map_tiles(
        self, function: Callable[[Places], np.ndarray], tiling: Tiling, leading: tuple[int, ...]
    ) -> da.Array:
        """`function` of each tile's places, as a lazy (*leading, y, x) array. A task reads four tiles.

        Slicing each lazy layer for each tile would take a third as long as the model does.
        """
        side, new_axes = 2 * tiling.side, {f"new {number}": size for number, size in enumerate(leading)}
        corners = {(tile.rows.start, tile.columns.start): tile for tile in tiling.tiles}
        indexed: list[Any] = [opaque(function), None, opaque(corners), None, opaque(self.axes), None]
        for axis, length in zip("yx", tiling.grid.shape, strict=True):
            indexed += [da.arange(length, chunks=side), axis]
        for name, axes in self.axes.items():
            array, chunks = self.arrays[name], (*[-1] * len(axes), side, side)
            lazy = (
                array.rechunk(chunks) if hasattr(array, "dask") else da.from_array(array, chunks, name=False)
            )
            indexed += [lazy, (*(f"{name} {axis}" for axis in axes), "y", "x")]
        meta = np.empty((0,) * (len(leading) + 2), np.float32)
        task = partial(_map_block, leading, tiling.side)
        return da.blockwise(
            task, (*new_axes, "y", "x"), *indexed, new_axes=new_axes, concatenate=True, meta=meta
        )

    def with_layers(self, layers: Mapping[Any, xr.DataArray]) -> "Land":
        more = Land.of(layers)
        return Land({**self.arrays, **more.arrays}, {**self.axes, **more.axes})

    def at_stations(self, stations: Places, grid: Grid) -> Places:
        """The stations, with the layers of their cells that they lack; NaN outside the region."""
        land = dict(stations.land)
        inside, rows, columns = grid.geometry.pixels_at(stations.lon, stations.lat)
        for name in sorted(self.arrays.keys() - land.keys()):
            layer = xr.Variable((*self.axes[name], "y", "x"), self.arrays[name])
            values = np.full((*layer.shape[:-2], len(stations)), np.nan, np.float32)
            values[..., inside] = layer.isel(y=xr.Variable("place", rows), x=xr.Variable("place", columns))
            land[name] = xr.Variable((*self.axes[name], "place"), values)
        return replace(stations, land=land)


def _map_block(
    leading: tuple[int, ...],
    side: int,
    function: Callable[[Places], np.ndarray],
    corners: Mapping[tuple[int, int], Tile],
    axes: Mapping[str, tuple[Any, ...]],
    rows: np.ndarray,
    columns: np.ndarray,
    *layers: np.ndarray,
) -> np.ndarray:
    land = Land(dict(zip(axes, layers, strict=True)), axes)
    block = np.full((*leading, len(rows), len(columns)), np.nan, np.float32)
    for top, left in product((0, side), repeat=2):
        if tile := corners.get((rows[0] + top, columns[0] + left)):
            own = replace(tile, rows=slice(top, top + side), columns=slice(left, left + side))
            block[..., own.rows, own.columns] = own.spread(function(land.places(own)))
    return block
