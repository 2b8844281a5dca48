"""Daily reference ET on the grid."""

import dask.array as da
import numpy as np
import xarray as xr
from dask.delayed import Delayed, delayed

from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.model.features import Features
from gridet.mapping.places import Places
from gridet.mapping.tiles import Tile, mosaic, opaque
from gridet.mapping.weather.network import Network
from gridet.mapping.weather.source import WeatherSource
from gridet.physics import ModelSettings
from gridet.variables import VARIABLES

YEARS_AT_ONCE = 2


def daily_reference_et(inputs: Inputs, tiles: list[Tile], lapse: np.ndarray | None) -> xr.Dataset:
    """FAO-56 Penman-Monteith on interpolated daily weather, lazily. `lapse` is the baseline's."""
    grid, settings, daily = inputs.grid, inputs.config.map, inputs.weather.prepared.daily
    assert daily is not None
    daily = daily[daily["date"].dt.to_period("M").dt.start_time.isin(inputs.period.months)]
    heights = {tile.name: tile.cut(inputs.layers["elevation"].values) for tile in tiles}
    spans = []
    for _, rows in daily.groupby(daily["date"].dt.year // YEARS_AT_ONCE):
        network = Network.of_days(rows, settings, lapse)
        shared = opaque(network)

        def block(tile: Tile, shared: Delayed = shared) -> Delayed:
            return delayed(_reference_et)(shared, opaque(tile), heights[tile.name])

        spans.append((network.times, mosaic(grid, settings.tile, tiles, block, (len(network.times),))))
    eto = grid.wrap(da.concatenate([data for _, data in spans]), ("time",))
    eto = eto.assign_coords(time=np.concatenate([times for times, _ in spans]))
    attributes = {"title": f"Daily reference evapotranspiration: {inputs.config.title}"}
    return xr.Dataset({"eto": eto.assign_attrs(VARIABLES["eto"].attributes)}, attrs=attributes)


def _reference_et(weather: WeatherSource, tile: Tile, elevation: np.ndarray) -> np.ndarray:
    places = Places.of(tile.lon, tile.lat, elevation)
    return tile.spread(Features(weather.at(places), ModelSettings())["eto"])
