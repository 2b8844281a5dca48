"""Everything that a run reads, checked against the region, the years and each other."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.config import Config
from gridet.grid import Grid, read_boundary, read_mask
from gridet.mapping.inputs.stations import ndvi_notes, read_near, reporting_period, require_measured_rain
from gridet.mapping.land import LAYERS, read_layers
from gridet.mapping.period import Period
from gridet.mapping.regions import CAVEATS, with_inputs
from gridet.mapping.vegetation import ndvi_at_stations
from gridet.stations import Panel, StationWeather, prepare_weather
from gridet.tables.reading import Readings


@dataclass(frozen=True)
class Inputs:
    """`monthly` is the stations' checked weather and `layers` the rasters. Both span the whole record."""

    config: Config
    boundary: GeoDataFrame
    grid: Grid
    period: Period
    readings: Readings
    weather: StationWeather
    monthly: pd.DataFrame
    layers: dict[str, xr.DataArray]
    caveats: list[str]
    notes: list[str]

    @classmethod
    def read(cls, config: Config) -> Self:
        config, caveats = with_inputs(config)
        boundary, grid, notes = _read_region(config)
        readings = read_near(config, grid)
        weather = prepare_weather(readings, config.weather, baseline=config.baseline, daily=config.daily)
        period, trimmed = reporting_period(weather.monthly, config)
        layers = read_layers(config, grid, period)
        if "precip" in layers:
            period = _while_rain_is_gridded(period, layers["precip"], config)
        else:
            require_measured_rain(weather.monthly, period, config)
        layers = {
            name: layer.sel(time=period.record) if "time" in layer.dims else layer
            for name, layer in layers.items()
        }
        monthly = weather.monthly[weather.monthly["date"].isin(period.record)].reset_index(drop=True)
        if CAVEATS["stations"] in caveats:
            monthly = monthly.assign(reanalysis=1.0)
        stations = Panel.of(monthly, "month")
        for name, layer in layers.items():
            if check := LAYERS[name].check:
                check(layer, grid, stations, config)
            notes += layer.attrs.get("notes", [])
        monthly = ndvi_at_stations(monthly, config)
        notes = list(dict.fromkeys([*readings.notes, *weather.notes, *trimmed, *notes, *ndvi_notes(monthly)]))
        caveats += period.caveats()
        return cls(config, boundary, grid, period, readings, weather, monthly, layers, caveats, notes)


def _read_region(config: Config) -> tuple[GeoDataFrame, Grid, list[str]]:
    boundary = read_boundary(
        config.source("boundary"), config.select, config.boundary_crs, config.table.encoding
    )
    grid = Grid.from_boundary(boundary, config.resolution, config.crs)
    if not config.mask:
        return boundary, grid, []
    water = read_mask(config.source("mask"), grid, config.mask_raster)
    return boundary, grid.without(water), list(water.attrs["notes"])


def _while_rain_is_gridded(period: Period, rain: xr.DataArray, config: Config) -> Period:
    """A climate from the gauges would not be that of the grid, so the record keeps to the grid's years."""
    if config.rain_raster.repeat:
        return period
    first, last = (pd.Period(month).asfreq("Y") for month in rain.attrs["span"])
    return period.between(first.start_time, last.end_time).checked(f"{config.rain[0]} has rain")
