"""Daily actual ET, reference ET and rain on the grid."""

from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr
from dask.delayed import Delayed, delayed

from gridet.analysis.days import DAILY_FILES
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.model.features import Features
from gridet.mapping.model.precision import PORTION, portions_as_stored
from gridet.mapping.places import Places
from gridet.mapping.tiles import Tile, Tiling, opaque
from gridet.mapping.weather.blend import Blend
from gridet.mapping.weather.days import GridDays, Levelled, StationDays
from gridet.mapping.weather.network import Network
from gridet.physics import ModelSettings
from gridet.physics.days import DailyWeather, daily_et
from gridet.variables import VARIABLES

MONTHS_AT_ONCE = 24


def daily_maps(inputs: Inputs, weather: Network, maps: xr.Dataset, folder: Path) -> xr.Dataset:
    """The variables of `DAILY_FILES` in mm a day, lazily.

    Args:
        inputs: With the daily weather, which should also cover the month before the first.
        weather: The run's monthly weather, over those months too.
        maps: With the monthly `et` and `precip` to share out, for any months in a row.
        folder: Where to keep what the workers of a cluster must read.
    """
    grid, config, months = inputs.grid, inputs.config, pd.DatetimeIndex(maps.indexes["time"])
    side, grid_days = 2 * config.map.tile, inputs.weather.grid_days
    tiling = Tiling(grid, side)
    if config.scheduler:
        weather, grid_days = weather.stored(folder), grid_days and grid_days.stored(folder)
    heights = {tile.name: tile.cut(inputs.layers["elevation"].values) for tile in tiling.tiles}
    monthly = maps[["et", "precip"]].chunk(time=MONTHS_AT_ONCE, y=side, x=side)
    totals = {name: layer.data.to_delayed(optimize_graph=False) for name, layer in monthly.items()}
    spans = [months[start : start + MONTHS_AT_ONCE] for start in range(0, len(months), MONTHS_AT_ONCE)]
    table = inputs.weather.prepared.daily
    sources = [opaque(_daily_weather(table, grid_days, weather, span)) for span in spans]

    def block(name: str, number: int, tile: Tile) -> Delayed:
        at = number, tile.rows.start // side, tile.columns.start // side
        given = sources[number], opaque(tile), heights[tile.name], opaque(spans[number])
        return delayed(_block)(name, *given, totals[name][at] if name in totals else None)

    def layer(name: str) -> xr.DataArray:
        parts = [
            tiling.mosaic(partial(block, name, number), (len(_days_of(span)),))
            for number, span in enumerate(spans)
        ]
        maps = grid.wrap(da.concatenate(parts), ("time",))
        return maps.assign_attrs(VARIABLES[name].attributes, cell_methods="time: sum")

    return xr.Dataset({name: layer(name) for name in DAILY_FILES}, {"time": _days_of(months)})


def _days_of(months: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return pd.date_range(months[0], months[-1] + pd.offsets.MonthEnd())


def _daily_weather(
    table: pd.DataFrame | None, grid_days: GridDays | None, weather: Network, months: pd.DatetimeIndex
) -> StationDays | Levelled:
    """For `months` and the one before. Where a grid has days, stations correct only its months."""
    first, last = weather.times.get_indexer(months[[0, -1]])
    weather = weather.during(slice(max(first - 1, 0), last + 1))
    days = _days_of(weather.times)
    if grid_days:
        start = (days[0] - grid_days.times[0]).days
        return Levelled(grid_days.during(slice(start, start + len(days))), weather)
    assert table is not None
    stations = StationDays.of(table, weather, days)
    return Levelled(stations, weather) if isinstance(weather, Blend) else stations


def _block(
    name: str,
    weather: StationDays | Levelled,
    tile: Tile,
    elevation: np.ndarray,
    months: pd.DatetimeIndex,
    totals: np.ndarray | None,
) -> np.ndarray:
    """One variable on the days of `months`, which add up to any (month, y, x) `totals`."""
    features = Features(weather.at(Places.of(*tile.lon_lat(), elevation)), ModelSettings())
    kept = features.times >= months[0]
    if totals is None:
        return tile.spread(PORTION.round(features[name][kept]))
    if name == "precip":
        return tile.spread(_rounded(_rain(features[name][kept], months, totals[:, tile.inside]), months))
    days = DailyWeather(*(features[each] for each in DailyWeather._fields))
    et = daily_et(features.times, days, months, totals[:, tile.inside])[kept]
    return tile.spread(_rounded(et, months))


def _rounded(days: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    ends = np.cumsum(months.days_in_month)[:-1]
    return np.concatenate([portions_as_stored(month) for month in np.split(days, ends)])


def _rain(course: np.ndarray, months: pd.DatetimeIndex, totals: np.ndarray) -> np.ndarray:
    """The months' rain, on the days on which it was seen to fall; evenly if there are none."""
    lengths, weights = months.days_in_month.to_numpy(), np.fmax(course, 0) + np.float32(1e-9)
    sums = np.add.reduceat(weights, np.cumsum(lengths) - lengths, dtype=float)
    return weights * (totals / sums).astype(np.float32).repeat(lengths, axis=0)
