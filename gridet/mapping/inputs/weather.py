"""A run's weather as it was read: stations, a grid, or both."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.errors import InputError
from gridet.grid import Grid, sample_rain_normals
from gridet.mapping.agreement import GAUGE_KM, at_cells
from gridet.mapping.inputs.stations import read_near, reporting_period
from gridet.mapping.inputs.weather_grid import (
    complete,
    complete_days,
    pixels_from_weather,
    point_table,
    read_weather_maps,
)
from gridet.mapping.model.features import Features
from gridet.mapping.period import Period
from gridet.mapping.places import Places, nearest_cells
from gridet.mapping.weather.blend import CORRECTED
from gridet.mapping.weather.days import GridDays
from gridet.mapping.weather.gridded import WeatherGrid
from gridet.mapping.weather.source import Fields
from gridet.physics import fao56
from gridet.stations import Panel, StationWeather, filled_share, prepare_weather
from gridet.tables.reading import Readings
from gridet.wording import listing

# Without stations, the run's tables follow this many points of the grid.
MOST_POINTS = 64
FROM_GRID = ("precip", "tmean", "tmax", "tmin", "rh", "vapour_pressure", "wind", "pressure", "radiation")
# A month counts as measured if at most this share of it was not: three days.
MOST_UNMEASURED = 0.11


@dataclass(frozen=True)
class WeatherInputs:
    """`stations` is None for a grid alone. `prepared.monthly` then holds points of the grid.

    Beside a grid, `gauges` holds what the stations measured, as (month, station).
    """

    stations: Readings | None
    prepared: StationWeather
    period: Period
    notes: list[str]
    grid: WeatherGrid | None = None
    gauges: dict[str, np.ndarray] = field(default_factory=dict)
    grid_days: GridDays | None = None

    @classmethod
    def read(cls, config: Config, grid: Grid, elevation: xr.DataArray) -> Self:
        readings = read_near(config, grid) if config.stations else None
        if not config.gridded_weather:
            assert readings is not None
            prepared = prepared_rows(readings, config)
            period, trimmed = reporting_period(prepared.monthly, config)
            return cls(readings, prepared, period, [*readings.notes, *prepared.notes, *trimmed])
        places = (
            readings.table[["lon", "lat"]].drop_duplicates().to_numpy().T if readings else np.empty((2, 0))
        )
        maps = read_weather_maps(config, grid, *places)
        days = complete_days(maps, grid)
        if config.daily and days is None and not (readings and readings.step == "day"):
            raise InputError(
                f"--daily needs days, and {maps.name} has its rain or temperature by the month. Give daily "
                "or hourly files, add daily --stations, or leave out --daily."
            )
        on_land = np.fmax.reduce(maps.means["tmean" if "tmean" in maps.means else "tmax"][:12])
        weather, estimated = complete(maps, grid, elevation, config)
        period = Period(weather.times, config.years, config.baseline).checked(f"{maps.name} has weather")
        if readings is None:
            changes = pd.DataFrame(columns=["station", "date", "variable", "old", "new", "action", "reason"])
            prepared = StationWeather(
                _points(weather, grid), None, changes.astype({"date": "M8[s]"}), estimated, []
            )
            return cls(None, prepared, period, [], weather, grid_days=days)
        prepared = replace(prepared_rows(readings, config), estimated=estimated)
        table = prepared.monthly
        usable = table["date"].isin(period.record) & (
            pixels_from_weather(on_land, maps.geometry, table.lon, table.lat) <= 1
        )
        if not usable.any():
            raise InputError(
                f"No station stands on {maps.name} and reports in its months, {period.record[0]:%Y-%m} to "
                f"{period.record[-1]:%Y-%m}. Give other files, or leave out --stations."
            )
        notes = list(readings.notes)
        if unused := sorted(set(table["station"]) - set(table["station"][usable])):
            notes.append(
                f"Stations beyond the gridded weather's area or months are not used: {listing(unused)}."
            )
        prepared = replace(prepared, monthly=table[usable].reset_index(drop=True))
        return cls(readings, prepared, period, notes, weather, grid_days=days)

    def over(self, period: Period, layers: dict[str, xr.DataArray], grid: Grid, config: Config) -> Self:
        """Cut to the record of `period`, and with what the stations lack taken from the grids."""
        monthly = self.prepared.monthly
        monthly = monthly[monthly["date"].isin(period.record)].reset_index(drop=True)
        cut = replace(self, period=period, prepared=replace(self.prepared, monthly=monthly))
        if self.grid is not None:
            weather = self.grid.during(np.flatnonzero(self.grid.times.isin(period.record)))
            if "rain_normal" in layers and "precip" in weather.means:
                weather = _with_rain_pattern(weather, layers["rain_normal"], grid, period)
            cut = replace(cut, grid=weather)._completed_from_grid(config)
        return cut._with_gridded_rain(layers["precip"], grid) if "precip" in layers else cut

    def _completed_from_grid(self, config: Config) -> Self:
        """The grid knows better than FAO-56's estimates do, so it stands in for them too."""
        assert self.grid is not None
        table, changes = self.prepared.monthly, self.prepared.changes
        panel = Panel.of(table, "month", self.period.record)
        places = station_places(panel, config)
        on_grid, known, gauges = self.grid.at(places), {}, {}

        def share(name: str, *actions: str) -> np.ndarray:
            step = self.stations.step if self.stations else "month"
            return filled_share(
                changes, "vapour_pressure" if name == "rh" else name, step, panel.times, panel.names, actions
            )

        for name in FROM_GRID:
            own = panel.spread(name)
            if name == "wind":
                own = fao56.wind_at_2m(own, panel.spread("wind_height"))
            own = np.where(share(name, "estimated") > 0.5, np.nan, own)
            measured = np.where(share(name, "estimated", "filled") <= MOST_UNMEASURED, own, np.nan)
            if name in CORRECTED and np.isfinite(measured + on_grid[name]).any():
                gauges[name] = measured.astype(np.float32)
            known[name] = np.where(np.isnan(own), on_grid[name], own).astype(np.float32)
            if name == "precip":
                known["reanalysis"] = np.isnan(own).astype(np.float32)
        features = Features(Fields(panel.times, places, known), config.model)
        columns = {name: panel.gather(features[name]) for name in (*known, "eto", "ee", "epa")}
        monthly = table.drop(columns=["sunshine", "eto_hargreaves"], errors="ignore").assign(
            **columns, wind_height=2.0
        )
        replaced = (changes["action"] == "estimated") & changes["variable"].isin(FROM_GRID)
        changes = changes.assign(
            reason=changes["reason"].astype(str).mask(replaced, "from the gridded weather")
        )
        return replace(self, prepared=replace(self.prepared, monthly=monthly, changes=changes), gauges=gauges)

    def _with_gridded_rain(self, rain: xr.DataArray, grid: Grid) -> Self:
        """Stations that have no rain at all take that of their cell."""
        table = self.prepared.monthly
        panel = Panel.of(table, "month", self.period.record)
        own = panel.spread("precip")
        km, rows, columns = nearest_cells(grid, *list(panel.places().values())[:2])
        lacking = np.isnan(own).all(axis=0) & (km <= max(GAUGE_KM, km.min()))
        if not lacking.any():
            return self
        borrowed = panel.gather(np.broadcast_to(lacking, own.shape))
        table = table.assign(
            precip=panel.gather(np.where(lacking, at_cells(rain, rows, columns).values, own)),
            filled=np.where(borrowed, 0, panel.gather(panel.spread("filled"))),
            reanalysis=np.where(borrowed, 1, np.nan_to_num(panel.gather(panel.spread("reanalysis")))),
        )
        note = f"Stations without rain take that of the grid: {listing(list(panel.names[lacking]))}."
        return replace(self, prepared=replace(self.prepared, monthly=table), notes=[*self.notes, note])


def station_places(panel: Panel, config: Config) -> Places:
    """The stations, with the climatology of rain if the run has one."""
    lon, lat, elevation = panel.places(config.baseline).values()
    if not config.rain_normals:
        return Places.of(lon, lat, elevation)
    normal = sample_rain_normals(config.source("rain_normals"), lon, lat, config.rain_normals_raster)
    return Places.of(lon, lat, elevation, rain_normal=normal)


def prepared_rows(readings: Readings, config: Config) -> StationWeather:
    daily = config.daily and readings.step == "day"
    return prepare_weather(readings, config.weather, baseline=config.baseline, daily=daily)


def _points(weather: WeatherGrid, grid: Grid) -> pd.DataFrame:
    """Cells spread over the region, each at the height that the grid gives it."""
    cells = np.flatnonzero(grid.inside)
    cells = np.sort(np.random.default_rng(0).permutation(cells)[:MOST_POINTS])
    lon, lat = grid.lon.flat[cells], grid.lat.flat[cells]
    heights = weather.at(Places.of(lon, lat, 0 * lon))["pixel_elevation"][0]
    return point_table(weather.times, lon.round(4), lat.round(4), heights.round())


def _with_rain_pattern(weather: WeatherGrid, normal: xr.DataArray, grid: Grid, period: Period) -> WeatherGrid:
    """The climatology gives the pattern, and the grid keeps its level over the region."""
    steps = weather.steps[period.in_baseline]
    total = sum(np.nan_to_num(weather.means["precip"][step]) for step in steps) / len(steps)
    own = np.maximum(total, 0.1).astype(np.float32)
    _, rows, columns = weather.geometry.pixels_at(grid.lon[grid.inside], grid.lat[grid.inside])
    pattern = normal.values[..., grid.inside].mean()
    return replace(weather, rain_normal=own * np.float32(pattern / own[rows, columns].mean()))
