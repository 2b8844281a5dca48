"""Everything that a run reads, checked against the region and the years."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.errors import InputError
from gridet.grid import Grid, read_boundary, read_elevation, read_mask, read_ndvi, read_rain, sample_elevation
from gridet.mapping.regions import with_inputs
from gridet.mapping.vegetation import ndvi_at_stations
from gridet.mapping.weather.network import FEWEST_STATIONS
from gridet.physics.sphere import on_sphere
from gridet.stations import StationWeather, prepare_weather
from gridet.tables.reading import Readings, read_stations
from gridet.wording import listing

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

MAX_STATIONS = 6000
MAX_MONTHS = 2400


@dataclass(frozen=True)
class Inputs:
    """`monthly` is the checked weather, with NDVI, of the stations and months that the run uses."""

    config: Config
    boundary: "GeoDataFrame"
    grid: Grid
    readings: Readings
    weather: StationWeather
    monthly: pd.DataFrame
    months: pd.DatetimeIndex
    elevation: xr.DataArray
    ndvi: xr.DataArray
    rain: xr.DataArray | None
    caveats: list[str]
    notes: list[str]

    @classmethod
    def read(cls, config: Config) -> Self:
        config, caveats = with_inputs(config)
        assert config.boundary and config.dem
        boundary = read_boundary(config.boundary, config.select, config.boundary_crs)
        grid = Grid.from_boundary(boundary, config.resolution, config.crs)
        water = read_mask(config.mask, grid, config.mask_raster) if config.mask else None
        grid = grid if water is None else grid.without(water)
        elevation = read_elevation(config.dem, grid, config.dem_raster)
        readings = _near_region(_placed_readings(config), grid, config)
        if config.daily and readings.step != "day":
            raise InputError(
                f"--daily needs daily rows, and {_named(config)} holds months. Leave out --daily."
            )
        weather = prepare_weather(readings, config.weather, years=config.years, daily=config.daily)
        months, trimmed = _months(weather.monthly, config)
        monthly = weather.monthly[weather.monthly["date"].between(months[0], months[-1])].reset_index(
            drop=True
        )
        ndvi = read_ndvi(config.ndvi, grid, months, config.ndvi_raster)
        rain = read_rain(config.rain, grid, months, config.rain_raster) if config.rain else None
        monthly = ndvi_at_stations(monthly, config.ndvi, config.ndvi_raster)
        layers = [
            note
            for layer in (water, elevation, ndvi, rain)
            if layer is not None
            for note in layer.attrs.get("notes", [])
        ]
        notes = [*readings.notes, *weather.notes, *trimmed, *layers, *_ndvi_notes(monthly)]
        notes = list(dict.fromkeys(notes))
        return cls(
            config, boundary, grid, readings, weather, monthly, months, elevation, ndvi, rain, caveats, notes
        )


def _named(config: Config) -> str:
    return listing(list(map(str, config.stations)), 1)


def _placed_readings(config: Config) -> Readings:
    """The station tables, with heights from the DEM for stations that state none."""
    readings = read_stations(config.stations, config.table, need_place=False)
    table = readings.table
    if "precip" not in table:
        raise InputError(
            f"{_named(config)} has no rain, which actual ET needs. Name its column with --column precip=NAME."
        )
    if {"lon", "lat"} <= set(table) and table[["lon", "lat"]].notna().all(axis=None):
        heights = table["elevation"] if "elevation" in table else pd.Series(np.nan, table.index)
        if heights.notna().all():
            return readings
        assert config.dem
        places = table[heights.isna()].groupby("station", observed=True)[["lon", "lat"]].last()
        sampled = pd.Series(
            sample_elevation(config.dem, places.lon, places.lat, config.dem_raster), places.index
        )
        if sampled.notna().all():
            heights = heights.fillna(table["station"].map(sampled).astype(float))
            note = f"{len(places)} stations state no elevation, and take that of {config.dem.name}."
            return replace(readings, table=table.assign(elevation=heights), notes=[*readings.notes, note])
    return read_stations(config.stations, config.table)  # names the station that lacks a place


def _near_region(readings: Readings, grid: Grid, config: Config) -> Readings:
    from scipy.spatial import KDTree

    stride = max(1, int(grid.inside.sum()) // 50_000)
    cells = KDTree(on_sphere(grid.lon[grid.inside][::stride], grid.lat[grid.inside][::stride]))
    places = readings.table.groupby("station", observed=True)[["lon", "lat"]].last()
    apart, swapped = (
        cells.query(on_sphere(*places[axes].to_numpy().T))[0] for axes in (["lon", "lat"], ["lat", "lon"])
    )
    margin = config.map.margin_km + config.resolution / 1000
    near = apart <= margin
    if near.sum() < FEWEST_STATIONS:
        found = f"{_named(config)} has {near.sum()} within {config.map.margin_km:g} km of the region"
        if (swapped <= margin).sum() > near.sum():
            fix = "Longitude and latitude look swapped: try --column lon=NAME --column lat=NAME."
        elif not near.all():
            fix = (
                f"The next is {apart[~near].min():,.0f} km away. Check their places and the boundary, "
                "or raise margin_km under [map]."
            )
        else:
            fix = "Add stations (`gridet fetch` finds open ones), or use `gridet stations` for these alone."
        raise InputError(f"A map needs at least {FEWEST_STATIONS} stations, and {found}. {fix}")
    if near.sum() > MAX_STATIONS:
        raise InputError(
            f"{near.sum():,} stations lie near the region; the limit is {MAX_STATIONS:,}. Split the region."
        )
    if near.all():
        return readings
    table = readings.table[readings.table["station"].isin(places.index[near])].reset_index(drop=True)
    table["station"] = table["station"].cat.remove_unused_categories()
    far = places.index[~near]
    note = f"Stations over {config.map.margin_km:g} km from the region are not used: {listing(list(far))}."
    return replace(readings, table=table, notes=[*readings.notes, note])


def _months(monthly: pd.DataFrame, config: Config) -> tuple[pd.DatetimeIndex, list[str]]:
    """The span in which enough stations report, and a note if the tables run beyond it."""
    reporting = monthly.dropna(subset=["precip", "epa"])["date"].value_counts().sort_index()
    enough = reporting.index[reporting >= FEWEST_STATIONS]
    months = pd.date_range(enough[0], enough[-1], freq="MS") if len(enough) else pd.DatetimeIndex([])
    where = f"{FEWEST_STATIONS} or more stations of {_named(config)} report rain and temperature"
    if len(months) < 12:
        raise InputError(
            f"A map needs 12 months in a row, and {where} over only {len(months)}. Add stations or years."
        )
    span = f"{months[0]:%Y-%m} to {months[-1]:%Y-%m}"
    if config.years and (months[0].year, months[-1].year) != config.years:
        raise InputError(
            f"--years asks for {config.years[0]}-{config.years[1]}, but in those years {where} "
            f"only from {span}. Use --years {months[0].year}-{months[-1].year}."
        )
    if len(months) > MAX_MONTHS:
        raise InputError(
            f"{span} is {len(months):,} months; the limit is {MAX_MONTHS:,}. Choose fewer with --years."
        )
    if len(silent := months.difference(reporting.index)):
        raise InputError(
            f"No station of {_named(config)} has rain and temperature in {len(silent)} months from "
            f"{silent[0]:%Y-%m} to {silent[-1]:%Y-%m}. Add stations, or choose --years on one side of it."
        )
    trimmed = len(reporting) > len(months)
    return months, [
        f"The map covers {span}; outside it fewer than {FEWEST_STATIONS} stations report."
    ] * trimmed


def _ndvi_notes(monthly: pd.DataFrame) -> list[str]:
    known = monthly.groupby("station", observed=True)["ndvi"].count()
    bare = known.index[known == 0]
    if len(bare) == len(known):
        raise InputError(
            "No station lies on the NDVI raster. Give a raster that reaches the stations, or an ndvi column."
        )
    note = f"Stations off the NDVI raster give weather but no training rows: {listing(list(bare))}."
    return [note] * bool(len(bare))
