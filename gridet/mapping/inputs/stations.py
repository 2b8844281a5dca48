"""The stations of a run: placed, near the region, and enough of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gridet.config import Config
from gridet.errors import InputError
from gridet.grid import Grid, is_stack, sample_elevation
from gridet.mapping.period import Period
from gridet.mapping.places import nearest_cells
from gridet.mapping.weather.network import FEWEST_STATIONS, MOSTLY
from gridet.tables.reading import Readings, read_stations
from gridet.wording import listing

MAX_STATIONS = 6000
# Beside a grid, farther stations correct next to nothing, and would widen the window that is read.
BLEND_MARGIN_KM = 200.0


def read_near(config: Config, grid: Grid) -> Readings:
    """The readings of the stations that a map of `grid` draws on."""
    readings = near_region(_placed_readings(config), grid, config)
    if config.daily and readings.step != "day" and not config.gridded_weather:
        raise InputError(f"--daily needs daily rows, and {_named(config)} holds months. Leave out --daily.")
    return readings


def reporting_period(monthly: pd.DataFrame, config: Config) -> tuple[Period, list[str]]:
    """The span in which enough stations report, and a note if the tables run beyond it."""
    reporting = (
        monthly.dropna(subset=["epa"] if config.rain else ["precip", "epa"])["date"]
        .value_counts()
        .sort_index()
    )
    enough = reporting.index[reporting >= FEWEST_STATIONS]
    months = pd.date_range(enough[0], enough[-1], freq="MS") if len(enough) else pd.DatetimeIndex([])
    needed = "temperature" if config.rain else "rain and temperature"
    where = f"{FEWEST_STATIONS} or more stations of {_named(config)} report {needed}"
    period = Period(months, config.years, config.baseline).checked(where)
    span = f"{months[0]:%Y-%m} to {months[-1]:%Y-%m}"
    note = f"The record runs from {span}; outside it fewer than {FEWEST_STATIONS} stations report."
    return period, [note] * (not reporting.index.isin(months).all())


def require_measured_rain(monthly: pd.DataFrame, period: Period, config: Config) -> None:
    """Refuse years that would be mapped, or learned, from normals alone."""
    measured = monthly["date"][
        monthly["precip"].notna() & ~(monthly.reindex(columns=["filled"])["filled"] > MOSTLY)
    ]
    for option, months in (("years", period.months), ("baseline", period.record[period.in_baseline])):
        if not measured.isin(months).any():
            raise InputError(
                f"No station of {_named(config)} measured rain from {months[0]:%Y-%m} to {months[-1]:%Y-%m}. "
                f"Choose another --{option}, or give gridded rain with --rain."
            )


def ndvi_notes(monthly: pd.DataFrame) -> list[str]:
    known = monthly.groupby("station", observed=True)["ndvi"].count()
    bare = known.index[known == 0]
    if len(bare) == len(known):
        raise InputError(
            "No station lies on the NDVI raster. Give a raster that reaches the stations, or an ndvi column."
        )
    note = f"Stations off the NDVI raster take the greenness that their rain supports: {listing(list(bare))}."
    return [note] * bool(len(bare))


def _named(config: Config) -> str:
    return listing(list(map(str, config.stations)), 1)


def _placed_readings(config: Config) -> Readings:
    """The station tables, with heights from the DEM for stations that state none."""
    if is_stack(config.source("stations")):
        raise InputError(
            f"{_named(config)} holds maps, not a station table. Give gridded weather with --weather."
        )
    readings = read_stations(config.source("stations"), config.table, need_place=False)
    table = readings.table
    if "precip" not in table and not (config.rain or config.gridded_weather):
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
            sample_elevation(config.source("dem"), places.lon, places.lat, config.dem_raster), places.index
        )
        if sampled.notna().all():
            heights = heights.fillna(table["station"].map(sampled).astype(float))
            note = f"{len(places)} stations state no elevation, and take that of {config.dem.name}."
            return replace(readings, table=table.assign(elevation=heights), notes=[*readings.notes, note])
    return read_stations(config.source("stations"), config.table)  # names the station that lacks a place


def near_region(readings: Readings, grid: Grid, config: Config) -> Readings:
    """Without the stations that are too far from `grid`."""
    places = readings.table.groupby("station", observed=True)[["lon", "lat"]].last()
    apart, swapped = (
        nearest_cells(grid, *places[axes].to_numpy().T)[0] for axes in (["lon", "lat"], ["lat", "lon"])
    )
    reach = min(config.map.margin_km, BLEND_MARGIN_KM) if config.gridded_weather else config.map.margin_km
    margin, fewest = reach + config.resolution / 1000, 1 if config.gridded_weather else FEWEST_STATIONS
    near = apart <= margin
    if near.sum() < fewest:
        found = f"{_named(config)} has {near.sum()} within {reach:g} km of the region"
        if (swapped <= margin).sum() > near.sum():
            fix = "Longitude and latitude look swapped: try --column lon=NAME --column lat=NAME."
        elif not near.all():
            fix = (
                f"The next is {apart[~near].min():,.0f} km away. Check their places and the boundary, "
                "or raise margin_km under [map]."
            )
        else:
            fix = "Add stations (`gridet fetch` finds open ones) or --weather, or use `gridet stations`."
        raise InputError(f"A map needs at least {fewest} stations, and {found}. {fix}")
    if near.sum() > MAX_STATIONS:
        raise InputError(
            f"{near.sum():,} stations lie near the region; the limit is {MAX_STATIONS:,}. Split the region."
        )
    if near.all():
        return readings
    table = readings.table[readings.table["station"].isin(places.index[near])].reset_index(drop=True)
    table["station"] = table["station"].cat.remove_unused_categories()
    far = places.index[~near]
    note = f"Stations over {reach:g} km from the region are not used: {listing(list(far))}."
    return replace(readings, table=table, notes=[*readings.notes, note])
