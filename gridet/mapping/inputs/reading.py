"""Everything that a run reads, checked against the region, the years and each other."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.config import Config
from gridet.grid import Grid, read_boundary, read_elevation, read_mask
from gridet.mapping.agreement import check_totals
from gridet.mapping.inputs.stations import ndvi_notes, require_measured_rain
from gridet.mapping.inputs.weather import WeatherInputs, station_places
from gridet.mapping.land import LAYERS, Land, read_layers
from gridet.mapping.period import Period
from gridet.mapping.regions import CAVEATS, with_inputs
from gridet.mapping.surface import surface_at_stations, with_surface
from gridet.mapping.vegetation import ndvi_at_stations
from gridet.mapping.weather.blend import Blend
from gridet.mapping.weather.network import Network
from gridet.stations import Panel


@dataclass(frozen=True)
class Inputs:
    """`monthly` is the stations' checked weather and `layers` the rasters. Both span the whole record."""

    config: Config
    boundary: GeoDataFrame
    grid: Grid
    weather: WeatherInputs
    monthly: pd.DataFrame
    layers: dict[str, xr.DataArray]
    caveats: list[str]
    notes: list[str]

    @classmethod
    def read(cls, config: Config) -> Self:
        config, caveats = with_inputs(config)
        boundary, grid, notes = _read_region(config)
        elevation = read_elevation(config.source("dem"), grid, config.dem_raster)
        weather = WeatherInputs.read(config, grid, elevation)
        period = weather.period
        layers = read_layers(config, grid, period, {"elevation": elevation})
        if "precip" in layers:
            period = _while_rain_is_gridded(period, layers["precip"], config)
        elif weather.grid is None:
            require_measured_rain(weather.prepared.monthly, period, config)
        layers = {
            name: layer.sel(time=period.record) if "time" in layer.dims else layer
            for name, layer in layers.items()
        }
        weather = weather.over(period, layers, grid, config)
        monthly = weather.prepared.monthly
        stations = Panel.of(monthly, "month")
        for name, layer in layers.items():
            if check := LAYERS[name].check:
                check(layer, grid, stations, config)
            notes += layer.attrs.get("notes", [])
        if weather.grid is not None and "precip" in weather.gauges:
            on_grid = weather.grid.at(station_places(Panel.of(monthly, "month", period.record), config))[
                "precip"
            ]
            check_totals(on_grid, weather.gauges["precip"], period.record, config, "gridded_weather")
        if CAVEATS["stations"] in caveats:
            monthly = monthly.assign(reanalysis=1.0)
        monthly = surface_at_stations(ndvi_at_stations(monthly, config), config)
        notes = list(dict.fromkeys([*weather.notes, *notes, *ndvi_notes(monthly)]))
        return cls(config, boundary, grid, weather, monthly, layers, caveats + period.caveats(), notes)

    @property
    def period(self) -> Period:
        return self.weather.period

    def weather_source(self, stations: pd.DataFrame, land: Land) -> Network:
        """The stations, the grid or their blend, fitted to the baseline. `stations` is `monthly` with ET."""
        config, record = self.config, self.period.record
        network = Network.of(stations, config.map, config.baseline, record)
        places = station_places(Panel.of(stations, "month", record), config)
        places = replace(places, land={**network.stations.land, **places.land})
        places = with_surface(places, self.monthly, config.baseline)
        network = replace(network, stations=land.at_stations(places, self.grid))
        if self.weather.grid is None:
            return network
        return Blend.over(self.weather.grid, network, self.weather.gauges).fitted(config.baseline)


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
