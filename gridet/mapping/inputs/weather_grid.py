"""Gridded weather made whole: on land everywhere, with heights, and with what it lacks estimated."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import distance_transform_edt

from gridet.config import Config
from gridet.disk import batches, spilling_zeros
from gridet.errors import InputError
from gridet.grid import Grid, read_weather
from gridet.grid.bilinear import Bilinear
from gridet.grid.geometry import Geometry
from gridet.grid.weather.days import ARRAYS
from gridet.grid.weather.reading import WeatherMaps
from gridet.mapping.weather.days import GridDays
from gridet.mapping.weather.gridded import WeatherGrid
from gridet.physics import fao56
from gridet.stations import Panel, prepare_weather
from gridet.tables.reading import Readings

# A cell may be this many pixels from the nearest that has weather, as on a coast; and a few may be farther.
MOST_PIXELS_AWAY, LEAST_COVERED = 2, 0.98
ESTIMATED = ("vapour_pressure", "radiation")
# Rows of a table take more room than values of a map.
ROW_WEIGHT = 8


def read_weather_maps(config: Config, grid: Grid, lon: np.ndarray, lat: np.ndarray) -> WeatherMaps:
    """The weather of the region and of the places `lon` and `lat`, in the months that are whole."""
    middle = grid.lon[grid.inside][0]
    lon = (np.r_[grid.lon[grid.inside], lon] - middle + 180) % 360 - 180 + middle
    lat = np.r_[grid.lat[grid.inside], lat]
    within = lon.min(), lat.min(), lon.max(), lat.max()
    maps = read_weather(config.source("gridded_weather"), within, config.weather_grid, config.daily)
    if "precip" not in maps.means and not config.rain:
        raise InputError(
            f"{maps.name} has no rain, which actual ET needs. Add its files to --weather, name its variable "
            "with --weather-variable precip=NAME, or give --rain."
        )
    return maps


def complete(
    maps: WeatherMaps, grid: Grid, elevation: xr.DataArray, config: Config, estimate: bool = True
) -> tuple[WeatherGrid, dict[str, str]]:
    """The maps as a source of weather, and a sentence for each variable that had to be estimated."""
    means, geometry, months = maps.means, maps.geometry, maps.months
    whole = np.ones(len(months), bool)
    for name, values in means.items():
        whole &= _fill_holes(values, f"{maps.name}: its {name}", geometry, grid)
    heights = _pixel_heights(maps, grid, elevation)
    said = _derive(means, geometry, months, heights)
    if estimate:
        said |= _estimate(means, geometry, months, heights, config)
    steps = np.flatnonzero(whole)
    steps = np.arange(steps[0], steps[-1] + 1) if len(steps) else steps
    return WeatherGrid(months[steps], geometry, means, heights, steps, config.map.height_aware), said


def complete_days(maps: WeatherMaps, grid: Grid) -> GridDays | None:
    """The days of the maps, if they were kept, and if temperature and any rain have them."""
    if maps.daily is None or {"tmean", "tmax"}.isdisjoint(maps.daily.means):
        return None
    if "precip" in maps.means and "precip" not in maps.daily.means:
        return None
    for name, values in maps.daily.means.items():
        _fill_holes(values, f"{maps.name}: its {name}", maps.geometry, grid)
    return GridDays(maps.daily.days, maps.geometry, maps.daily.means)


def extended(
    earlier: WeatherGrid, maps: WeatherMaps, since: pd.Timestamp, grid: Grid, config: Config
) -> tuple[WeatherGrid, WeatherGrid]:
    """`earlier` with the whole months of `maps` from `since` on, and all of `maps` on the same pixels."""
    geometry, heights = earlier.geometry, earlier.heights
    pixels = Bilinear.to(maps.geometry, *(axis.ravel() for axis in geometry.lon_lat()))
    whole, means = np.ones(len(maps.months), bool), {}
    for name, values in maps.means.items():
        whole &= _fill_holes(values, f"{maps.name}: its {name}", maps.geometry, grid)
        means[name] = values
        if not maps.geometry.matches(geometry):
            means[name] = spilling_zeros((len(maps.months), *geometry.shape), ARRAYS)
            for part in batches(len(maps.months), heights.size):
                means[name][part] = pixels(pixels.window(values[part])).reshape(-1, *geometry.shape)
    _derive(means, geometry, maps.months, heights)
    steps = np.flatnonzero(whole)
    given = replace(earlier, times=maps.months[steps], means=means, steps=steps)
    if lacking := sorted(earlier.means.keys() - means.keys() - set(ESTIMATED)):
        raise InputError(f"{maps.name} lacks {', '.join(lacking)}, which the run has. Give those files too.")
    if given.times.empty or given.times[-1] < since:
        return earlier, given

    months = pd.date_range(earlier.times[0], max(earlier.times[-1], given.times[-1]), freq="MS")
    taken = given.during(np.flatnonzero(given.times >= since))

    def joined(name: str, later: WeatherGrid) -> Any:
        values = spilling_zeros((len(months), *geometry.shape), ARRAYS)
        for part in batches(len(months), heights.size):
            values[part] = np.nan
        for source in (earlier, later):
            for part in batches(len(source.steps), heights.size):
                values[months.get_indexer(source.times[part])] = np.asarray(
                    source.means[name][source.steps[part]]
                )
        return values

    means = {name: joined(name, taken) for name in earlier.means if name in means}
    _estimate(means, geometry, months, heights, config)
    estimated = replace(taken, means=means, steps=months.get_indexer(taken.times))
    means |= {name: joined(name, estimated) for name in ESTIMATED if name not in given.means}
    return replace(earlier, times=months, means=means, steps=np.arange(len(months))), given


def pixels_from_weather(values: Any, geometry: Geometry, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """How many pixels each place lies from the nearest one where the (y, x) `values` are known."""
    position = np.array(geometry.position(lon, lat))
    inside = np.clip(position.T, 0, np.array(geometry.shape) - 1).T
    return distance_transform_edt(np.isnan(values))[*inside.astype(int)] + np.hypot(*(position - inside))


def _fill_holes(values: Any, what: str, geometry: Geometry, grid: Grid) -> np.ndarray:
    """Give the sea its nearest land's values, and say which months have any."""
    parts = batches(len(values), int(np.prod(geometry.shape)))
    ever = np.logical_or.reduce([np.isfinite(values[part]).any(axis=0) for part in parts])
    away = pixels_from_weather(
        np.where(ever, 0, np.nan), geometry, grid.lon[grid.inside], grid.lat[grid.inside]
    )
    if not ever.any() or (share := (away <= MOST_PIXELS_AWAY).mean()) < LEAST_COVERED:
        raise InputError(
            f"{what} covers {share if ever.any() else 0:.0%} of the region in whole months. It spans "
            f"{geometry.describe()}, and the region {grid.geometry.describe()}. "
            "Give files that cover all of it."
        )
    nearest, present = _nearest(ever), []
    for part in parts:
        block = values[part][:, *nearest]
        values[part] = block
        present.append(np.isfinite(block).any(axis=(1, 2)))
    return np.concatenate(present)


def _nearest(known: np.ndarray) -> np.ndarray:
    return distance_transform_edt(~known, return_distances=False, return_indices=True)


def _pixel_heights(maps: WeatherMaps, grid: Grid, elevation: xr.DataArray) -> np.ndarray:
    """The product's own heights, else those that its pressure implies, else the mean of its cells."""
    heights = maps.heights
    if heights is None and "pressure" in maps.means:
        # The first year alone, so that later months change nothing.
        heights = fao56.elevation_at(np.nanmean(maps.means["pressure"][:12], axis=0))
    if heights is None:
        cells, rows, columns = maps.geometry.pixels_at(grid.lon[grid.inside], grid.lat[grid.inside])
        pixel, size = (
            np.ravel_multi_index((rows, columns), maps.geometry.shape),
            int(np.prod(maps.geometry.shape)),
        )
        total, count = (
            np.bincount(pixel, part, size) for part in (elevation.values[grid.inside][cells], None)
        )
        heights = (total / np.where(count > 0, count, np.nan)).reshape(maps.geometry.shape)
    return heights[*_nearest(np.isfinite(heights))].astype(np.float32)


def _derive(
    means: dict[str, Any], geometry: Geometry, months: pd.DatetimeIndex, heights: np.ndarray
) -> dict[str, str]:
    """Add what follows from the other variables, or from FAO-56's simplest procedures."""
    said, shape = {}, (len(months), *geometry.shape)

    def add(name: str, formula: Any) -> None:
        values = spilling_zeros(shape, ARRAYS)
        for part in batches(len(months), heights.size):
            values[part] = formula(part)
        means[name] = values

    def from_cloud(part: slice) -> np.ndarray:
        above = fao56.extraterrestrial_radiation(
            geometry.lon_lat()[1], months.day_of_year.to_numpy()[part, None, None] + 14
        )
        return fao56.radiation_from_sunshine(100 - means["cloud"][part], 100, above)

    if "tmean" not in means:
        add("tmean", lambda part: (means["tmax"][part] + means["tmin"][part]) / 2)
    if "pressure" not in means:
        add("pressure", lambda _: fao56.pressure_at(heights))
        said["pressure"] = "Pressure is estimated from elevation (FAO-56, equation 7)."
    if "wind" not in means:
        add("wind", lambda _: fao56.DEFAULT_WIND)
        said["wind"] = "Wind is estimated as 2 m/s at 2 m (FAO-56)."
    if "specific_humidity" in means:
        add(
            "vapour_pressure",
            lambda part: fao56.vapour_pressure_from_specific(
                means["specific_humidity"][part], means["pressure"][part]
            ),
        )
    if "rh" in means:
        extremes = [means.get(name, means["tmean"]) for name in ("tmax", "tmin")]
        add(
            "vapour_pressure",
            lambda part: fao56.vapour_pressure_from_rh(means["rh"][part], *(one[part] for one in extremes)),
        )
    if "cloud" in means:
        add("radiation", from_cloud)
        said["radiation"] = "Radiation is estimated from cloud cover (FAO-56, equation 35)."
    for name in ("specific_humidity", "rh", "cloud"):
        means.pop(name, None)
    return said


def _estimate(
    means: dict[str, Any], geometry: Geometry, months: pd.DatetimeIndex, heights: np.ndarray, config: Config
) -> dict[str, str]:
    """Humidity and radiation that are absent, as for stations: each pixel is one."""
    lacking, said = [name for name in ESTIMATED if name not in means], {}
    given = [name for name in means if name not in ("wind", "pressure")]
    means |= {name: spilling_zeros((len(months), *geometry.shape), ARRAYS) for name in lacking}
    (height, width), (lon, lat) = geometry.shape, geometry.lon_lat()
    for rows in batches(height, ROW_WEIGHT * width * len(months)) if lacking else ():
        table = point_table(months, lon[rows].ravel(), lat[rows].ravel(), heights[rows].ravel())
        table = table.assign(
            **{name: means[name][:, rows].reshape(len(months), -1).T.ravel() for name in given}
        )
        settings = config.weather.model_copy(update={"checks": False, "neighbour_km": 0})
        weather = prepare_weather(
            Readings(table, "month", pd.DataFrame(), [], []), settings, baseline=config.baseline
        )
        panel = Panel.of(weather.monthly, "month", months)
        for name in lacking:
            means[name][:, rows] = panel.spread(name).reshape(len(months), -1, width)
        said = {key: text for key, text in weather.estimated.items() if key in ("humidity", "radiation")}
    return {key: text.partition(" at ")[0] + "." for key, text in said.items()}


def point_table(
    months: pd.DatetimeIndex, lon: np.ndarray, lat: np.ndarray, heights: np.ndarray
) -> pd.DataFrame:
    """A station table of numbered points, with no weather yet."""
    names = pd.Categorical([f"point {number:0{len(str(len(lon)))}}" for number in range(1, len(lon) + 1)])
    places = {
        "station": names,
        "lon": (lon + 180) % 360 - 180,
        "lat": lat,
        "elevation": heights.astype(float),
    }
    table = pd.DataFrame({name: values.repeat(len(months)) for name, values in places.items()})
    table.insert(1, "date", np.tile(months, len(lon)))
    return table
