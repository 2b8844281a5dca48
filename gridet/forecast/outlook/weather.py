"""A weather forecast, from a table or a grid, and its place in the months of past years."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError
from gridet.forecast.outlook.run_model import RunModel
from gridet.grid import is_stack, read_weather
from gridet.grid.idw import InverseDistance
from gridet.grid.weather.settings import WeatherGridSettings
from gridet.mapping import Run
from gridet.mapping.inputs.weather_grid import complete
from gridet.mapping.model.features import Features
from gridet.mapping.model.replay import TEMPERATURES
from gridet.mapping.places import Places, nearest_cells
from gridet.mapping.weather.gridded import WeatherGrid
from gridet.mapping.weather.interpolation import Interpolated
from gridet.mapping.weather.network import REACH_KM, Network
from gridet.mapping.weather.source import Fields
from gridet.physics import fao56
from gridet.physics.years import YEAR, calendar_means, mean_of_known
from gridet.stations import Panel, WeatherSettings, measured_weather, read_stations
from gridet.tables.frames import as_table
from gridet.tables.reading import TableSettings
from gridet.wording import listing

# What a forecast can drive, and the columns of a table or the quantities of a grid that give it.
GIVEN_BY = {
    "precip": {"precip"},
    "tmean": {"tmean", "tmax"},
    "tmax": {"tmax"},
    "tmin": {"tmin"},
    "vapour_pressure": {"vapour_pressure", "dewpoint", "specific_humidity", "rh", "rhmax"},
    "wind": {"wind"},
    "radiation": {"radiation", "sunshine", "cloud"},
}


@dataclass(frozen=True, eq=False)
class WeatherForecast:
    """A weather forecast, as monthly weather.

    `at(features)` gives it at those features' places for `months`, as if the forecast's days stood for whole
    months. `cover` (day, variable) is the share of the forecast's places that have a value.
    """

    months: pd.DatetimeIndex
    at: Callable[[Features], Fields]
    cover: pd.DataFrame

    def shares(self, months: pd.DatetimeIndex) -> pd.DataFrame:
        """How much of each of `months` it drives, by variable."""
        return _by_month(self.cover, months)

    def describe(self) -> str:
        days = self.cover.index[self.cover.any(axis=1)]
        return (
            f"The weather forecast gives {', '.join(self.cover)} from {days[0]:%Y-%m-%d} to "
            f"{days[-1]:%Y-%m-%d}. All other weather is that of past years."
        )

    def drive(
        self,
        features: Features,
        months: pd.DatetimeIndex,
        past: Mapping[str, np.ndarray],
        place: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """The `past` years' weather (month, column), with the forecast put in for the days that it covers."""
        given, rows, shares = self.at(features), self.months.get_indexer(months), self.shares(months)
        days = self.cover.index
        offsets = _by_month(self.cover.mul((days.day - 0.5) / days.days_in_month - 0.5, axis=0), months)
        weather = dict(past)
        for name in self.cover:
            values = given[name][rows][:, place]
            known = np.isfinite(values)
            change = shares[name].to_numpy()[:, None] * np.where(known, values - weather[name], 0)
            if name != "precip":  # the rest of a spring month is warmer and brighter than the whole
                normal = calendar_means(features[name], features.times.month)[:, place]
                slope = np.nan_to_num(normal[months.month % YEAR] - normal[months.month - 2]) / 2
                change -= known * offsets[name].to_numpy()[:, None] * slope
            mixed = weather[name] + change
            weather[name] = mixed if name in TEMPERATURES else np.maximum(mixed, 0)
            if name == "tmean":  # what the forecast leaves unsaid follows its temperature
                wetter = fao56.saturation_pressure(mixed) / fao56.saturation_pressure(past[name])
                following = {extreme: past[extreme] + change for extreme in ("tmax", "tmin")}
                following["vapour_pressure"] = past["vapour_pressure"] * wetter
                weather |= {other: own for other, own in following.items() if other not in self.cover}
        return weather


def read_weather_forecast(
    source: Any,
    run: Run,
    model: RunModel,
    layers: xr.DataArray,
    months: pd.DatetimeIndex,
    table: TableSettings | None,
    grid: WeatherGridSettings | None,
) -> WeatherForecast:
    """What a table or a grid says of `months`. `model` and `layers` are as `RunModel.open` gave them."""
    source = as_table(source)
    found = (
        _from_grid(source, run, grid) if is_stack(source) else _from_table(source, run, model, layers, table)
    )
    days = found.cover.index
    cover = found.cover[days.to_period("M").to_timestamp().isin(months)]
    if not cover.any(axis=None):
        raise InputError(
            f"--weather spans {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}, and has no weather for the "
            f"outlook's months, {months[0]:%Y-%m} to {months[-1]:%Y-%m}. Give a forecast of those, or bring "
            "the run up to date with `gridet update`."
        )
    return replace(found, cover=cover.loc[:, cover.any()])


def _by_month(daily: pd.DataFrame, months: pd.DatetimeIndex) -> pd.DataFrame:
    """Each month's mean, with 0 on the days that are absent."""
    return daily.resample("MS").sum().reindex(months, fill_value=0).div(months.days_in_month, axis=0)


def _drivable(given: set[str]) -> list[str]:
    """The variables that a forecast can drive. Extremes and humidity need the mean temperature too."""
    names = [name for name, sources in GIVEN_BY.items() if sources & given]
    if "tmean" in given or {"tmax", "tmin"} <= given:
        return names
    return [name for name in names if name not in (*TEMPERATURES, "vapour_pressure")]


def _from_grid(source: Any, run: Run, settings: WeatherGridSettings | None) -> WeatherForecast:
    lon, lat = run.grid.lon[run.grid.inside], run.grid.lat[run.grid.inside]
    lon = (lon - lon[0] + 180) % 360 - 180 + lon[0]
    maps = read_weather(source, (lon.min(), lat.min(), lon.max(), lat.max()), settings, whole_months=False)
    names = _drivable(set(maps.means))
    weather, _ = complete(maps, run.grid, run.dataset["elevation"].compute(), run.settings, estimate=False)
    return WeatherForecast(
        weather.times, partial(_downscaled, weather), pd.DataFrame(1.0, maps.covered, names)
    )


def _downscaled(weather: WeatherGrid, features: Features) -> Fields:
    return weather.at(features.places)


def _from_table(
    source: Any, run: Run, model: RunModel, layers: xr.DataArray, settings: TableSettings | None
) -> WeatherForecast:
    readings = read_stations(source, settings, need_place=False)
    readings = replace(readings, table=_placed(readings.table, model.weather, run))
    if not (names := _drivable(set(readings.table.dropna(axis=1, how="all")))):
        raise InputError(
            "--weather has no rain, temperature, humidity, wind or radiation. Name them with --column."
        )
    measured = measured_weather(readings, WeatherSettings(checks=False))
    panel = Panel.of(measured.monthly if measured.daily is None else measured.daily, readings.step)
    steps = {name: pd.DataFrame(panel.spread(name), panel.times) for name in names}
    if "wind" in steps:
        steps["wind"] = fao56.wind_at_2m(steps["wind"], panel.spread("wind_height"))
    values = {name: own.resample("MS").mean().to_numpy(np.float32) for name, own in steps.items()}
    months = pd.DatetimeIndex(steps[names[0]].resample("MS").size().index)
    cover = pd.DataFrame(
        {name: own.dropna(axis=1, how="all").notna().mean(axis=1) for name, own in steps.items()}
    )
    if readings.step == "month":
        cover = cover.reindex(pd.date_range(months[0], months[-1] + pd.offsets.MonthEnd()), method="ffill")

    lon, lat, elevation = panel.places().values()
    _, rows, columns = nearest_cells(run.grid, lon, lat)
    land = model.places(layers.data.vindex[:, rows, columns].T.compute()).land
    points = Places(lon, lat, {**land, "elevation": xr.Variable("place", elevation)})
    if "precip" in values:
        days = months.days_in_month.to_numpy(np.float32)[:, None] if readings.step == "day" else 1
        values["precip"] = (
            values["precip"] * days / _mean_rain(Features(model.weather.at(points), model.settings))
        )
    at = partial(_interpolated, months, points, values, model.weather)
    return WeatherForecast(months, at, cover.fillna(0))


def _placed(table: pd.DataFrame, network: Network, run: Run) -> pd.DataFrame:
    """The rows within reach of the region. Stations of the run need no place, and none needs a height."""
    stations, names = network.stations, table["station"].astype(str)
    for axis in ("lon", "lat", "elevation"):
        known = names.map(dict(zip(network.names, getattr(stations, axis), strict=True)))
        table = table.assign(**{axis: table[axis].fillna(known) if axis in table else known})
    if (lost := table[["lon", "lat"]].isna().any(axis=1)).any():
        raise InputError(
            f"--weather does not say where {listing(list(names[lost].unique()))} is. Add the columns lon and "
            "lat, or give --sites, or --lon and --lat."
        )
    km, rows, columns = nearest_cells(run.grid, table["lon"].to_numpy(), table["lat"].to_numpy())
    if km.min() > REACH_KM:
        raise InputError(
            f"The nearest place of --weather lies {km.min():,.0f} km from the region. Check its lon and lat."
        )
    heights = pd.Series(run.dataset["elevation"].to_numpy()[rows, columns], table.index)
    table = table.assign(elevation=table["elevation"].fillna(heights))[km <= REACH_KM]
    return table.assign(station=table["station"].cat.remove_unused_categories()).reset_index(drop=True)


def _mean_rain(features: Features) -> np.ndarray:
    return mean_of_known(features["precip"]).astype(np.float32) + 0.1


def _interpolated(
    months: pd.DatetimeIndex,
    points: Places,
    values: Mapping[str, np.ndarray],
    network: Network,
    features: Features,
) -> Fields:
    """The forecast, interpolated like the run's stations. Rain goes as a ratio, to keep the run's pattern."""
    places, settings = features.places, network.settings
    weights = InverseDistance(points.positions, places.positions, settings.neighbours, settings.power)
    fields = Interpolated(months, places, values, points.elevation, weights, network.gradients.lapse)
    if "precip" in values:
        fields.known["precip"] = weights(values["precip"]) * _mean_rain(features)
    return fields
