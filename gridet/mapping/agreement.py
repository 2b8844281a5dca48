"""Rasters against the stations. Each can be sound alone and still be in the wrong unit, or the wrong file."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.errors import InputError
from gridet.grid import Grid, sample_elevation
from gridet.mapping.places import nearest_cells
from gridet.stations import Panel

Check = Callable[[xr.DataArray, Grid, Panel, Config], None]

# Degrees around a station in which the DEM may show its height, since a coarse one smooths valleys away.
AROUND = 0.1
# A cell's gridded rain stands for a gauge up to this far away. The nearest gauges count in any case.
GAUGE_KM = 50
# Grids are this much wetter or drier than gauges only by mistake: over the record, and in any one year.
RAIN_FACTOR, YEARLY_RAIN_FACTOR = 2.5, 4.0
LEAST_RAIN = 100.0  # mm a gauge, below which a ratio says little
UNIT_OPTIONS = {"rain": "--rain-unit", "gridded_weather": "--weather-unit precip=UNIT"}
RAIN_UNITS = {"mm/day": 1 / 30.4, "inches": 1 / 25.4, "cm": 0.1, "0.1 mm": 10.0}


def check_heights(layer: xr.DataArray, grid: Grid, stations: Panel, config: Config) -> None:
    """Refuse a DEM that is far above or below most of the stations that stand on it."""
    if "elevation" in config.table.accept:
        return
    lon, lat, heights = stations.places().values()
    east, north = (AROUND * offset.reshape(-1, 1) for offset in np.mgrid[-1:2, -1:2])
    points = (lon + east).ravel(), (lat + north).clip(-90, 90).ravel()
    around = sample_elevation(config.source("dem"), *points, config.dem_raster).reshape(len(east), -1)
    on_dem = np.isfinite(own := around[len(east) // 2])
    lowest, highest = np.fmin.reduce(around), np.fmax.reduce(around)
    # Stations stand in valleys far more often than on peaks.
    apart = (highest < 0.6 * heights - 30) | (lowest > 1.8 * heights + 200)
    if apart[on_dem].sum() > max(on_dem.sum() / 2, 1):
        raise InputError(
            f"{config.dem} does not fit the stations: at {apart[on_dem].sum()} of the {on_dem.sum()} on it, "
            f"it gives a median of {np.median(own[apart & on_dem]):,.0f} m where they state "
            f"{np.median(heights[apart & on_dem]):,.0f} m. Check that it holds heights. If it is in feet, "
            'set unit = "ft" under [dem_raster]; if the stations are, add --unit elevation=ft. If both are '
            "right, add --accept elevation."
        )


def check_rain(layer: xr.DataArray, grid: Grid, stations: Panel, config: Config) -> None:
    """Refuse gridded rain that is several times what the gauges caught, or a fraction of it."""
    lon, lat, _ = stations.places().values()
    km, rows, columns = nearest_cells(grid, lon, lat)
    near = km <= max(GAUGE_KM, np.sort(km)[:3].max())
    gridded = at_cells(layer, rows[near], columns[near]).reindex(time=stations.times).values
    unmeasured = np.fmax(stations.spread("filled"), stations.spread("reanalysis")) > 0
    check_totals(
        gridded,
        np.where(unmeasured, np.nan, stations.spread("precip"))[:, near],
        stations.times,
        config,
        "rain",
    )


def check_totals(
    gridded: np.ndarray, gauged: np.ndarray, months: pd.DatetimeIndex, config: Config, key: str
) -> None:
    """Compare (month, gauge) rain. `key` is the setting that names the grid."""
    if "precip" in config.table.accept:
        return
    both = np.isfinite(gridded + gauged)
    totals = [pd.DataFrame(np.where(both, rain, 0)).groupby(months.year).sum() for rain in (gridded, gauged)]
    spans = {"": ([total.sum() for total in totals], RAIN_FACTOR)}
    spans |= {
        f" in {year}": ([total.loc[year] for total in totals], YEARLY_RAIN_FACTOR) for year in totals[0].index
    }
    for when, ((mapped, caught), limit) in spans.items():
        ratio = (mapped / caught)[caught >= LEAST_RAIN].median()
        if ratio > limit or ratio < 1 / limit:
            unit = min(RAIN_UNITS, key=lambda name: abs(np.log(max(ratio, 1e-9) / RAIN_UNITS[name])))
            guess = f", such as {unit}" if 0.5 < ratio / RAIN_UNITS[unit] < 2 else ""
            fix = (
                "Give all its layers one unit" if when else f"State its unit with {UNIT_OPTIONS[key]}{guess}"
            )
            raise InputError(
                f"{getattr(config, key)[0]} has {ratio:.2g} times the rain that the gauges caught{when}. "
                f"{fix}, or the gauges' with --unit precip=UNIT. If both are right, add --accept precip."
            )


def at_cells(layer: xr.DataArray, rows: np.ndarray, columns: np.ndarray) -> xr.DataArray:
    """A (..., y, x) layer as (..., place)."""
    return layer.isel(y=xr.Variable("place", rows), x=xr.Variable("place", columns)).compute()
