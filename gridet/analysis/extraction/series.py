"""A stack's series at points, and its means and volumes over polygons."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.depths import is_total, is_water, to_depths, to_months, within_years
from gridet.analysis.extraction.targets import named_points, named_zones
from gridet.analysis.periods import annual_totals
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack, step_of
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters
from gridet.tables.settings import TableSettings
from gridet.wording import listing

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# What turns a window of a stack into the steps and units that are wanted.
Convert = Callable[[xr.DataArray], xr.DataArray]

MAX_ROWS = 100_000_000
_WHOLE = 0.995


def extract(
    stack: Rasters,
    *,
    points: Path | str | pd.DataFrame | None = None,
    zones: "Path | str | GeoDataFrame | None" = None,
    name_field: str | None = None,
    select: str | None = None,
    annual: bool = False,
    years: tuple[int, int] | None = None,
    settings: RasterSettings | None = None,
    table: TableSettings | None = None,
) -> pd.DataFrame:
    """A row for each place and time step, with the values in a column named after the variable.

    `points` give station, date, lon, lat and the value of the cell that holds the point. `zones` give zone,
    date, the area-weighted mean, volume_m3, and the area_km2 and share (coverage) of the zone that had data.
    The frame's `attrs` hold its `step` and `notes` for the user.
    """
    if (points is None) == (zones is None):
        raise InputError("Give either --points or --zones.")
    values = within_years(open_stack(stack, settings=settings), years)
    total, water = is_total(values), is_water(values)

    def convert(window: xr.DataArray) -> xr.DataArray:
        if annual and step_of(window) != "year":
            return annual_totals(to_months(window, mean=not total), mean=not total)
        return to_depths(window) if total else window

    if points is not None:
        frame = at_points(values, named_points(points, select, name_field, table), convert)
    else:
        frame = _over_zones(values, named_zones(zones, select, name_field), convert, total and water)
    key = frame.columns[0]
    found = frame[values.name].notna().groupby(frame[key], observed=True, sort=False).any()
    if not found.any():
        raise InputError(
            f"The stack has no values at {listing(list(found.index))}. It spans "
            f"{Geometry.of(values).describe()}. Check the places' coordinates, and that "
            "longitude and latitude are not swapped."
        )
    notes = [] if found.all() else [f"The stack has no values at {listing(list(found.index[~found]))}."]
    if key == "zone":
        cover = frame.groupby(key, observed=True, sort=False)["coverage"].max()
        partial = [f"{name} ({share:.0%})" for name, share in cover[found & (cover < _WHOLE)].items()]
        notes += [f"Means and volumes are for the part with data in {listing(partial)}."] * bool(partial)
        if total and not water:
            notes.append("Volumes need the stack's unit. If it is a depth of water, give --unit, such as mm.")
    frame.attrs = {
        "step": "year" if annual else step_of(values),
        "units": "mm" if total and water else values.attrs.get("units", ""),
        "notes": notes,
    }
    return frame


def values_at(
    stack: xr.DataArray, lon: np.ndarray, lat: np.ndarray, convert: Convert | None = None
) -> pd.DataFrame:
    """The series of the cell that holds each place, as dates by places; NaN outside the stack."""
    places, rows, columns = Geometry.of(stack).pixels_at(lon, lat)
    down, across = _span(rows), _span(columns)
    window = convert(stack[:, down, across]) if convert else stack[:, down, across]
    _refuse_too_many(len(lon), len(window))
    series = np.full((len(window), len(lon)), np.nan, np.float32)
    if len(places) and len(window):
        cells = np.s_[:, rows - down.start, columns - across.start]
        series[:, places] = window.data.vindex[cells].T.compute() if window.chunks else window.data[cells]
    return pd.DataFrame(series, window.indexes["time"], copy=False)


def at_points(stack: xr.DataArray, places: pd.DataFrame, convert: Convert | None = None) -> pd.DataFrame:
    """`values_at` `places` (station, lon, lat), with a row for each place and date."""
    series = values_at(stack, places["lon"].to_numpy(), places["lat"].to_numpy(), convert)
    where = {name: places[name].to_numpy().repeat(len(series)) for name in ("lon", "lat")}
    rows = _rows("station", places["station"], series.index)
    return pd.DataFrame(rows | where | {stack.name: series.to_numpy().T.ravel()})


def _over_zones(stack: xr.DataArray, zones: "GeoDataFrame", convert: Convert, volumes: bool) -> pd.DataFrame:
    from gridet.grid.vectors.boundary import outline_in
    from gridet.grid.zones import Weights, polygon_weights, weighted_sums

    geometry = Geometry.of(stack)
    shares, sizes = polygon_weights(geometry, outline_in(zones, geometry.crs))
    down, across = _span(shares.row), _span(shares.column)
    window, cells = convert(stack[:, down, across]), (shares.row - down.start, shares.column - across.start)
    _refuse_too_many(len(zones), len(window))
    areas = shares.weight * geometry.window(down, across).areas()[cells]
    totals, covered = weighted_sums(window, Weights(shares.place, *cells, areas), len(zones))
    frame = pd.DataFrame(_rows("zone", zones["name"], window.indexes["time"]))
    in_grid = (
        np.bincount(shares.place, shares.weight, len(zones)),
        np.bincount(shares.place, areas, len(zones)),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        frame[stack.name] = (totals / covered).ravel().astype(np.float32)
        coverage = np.nan_to_num(covered * (in_grid[0] / sizes / in_grid[1])[:, None])
    if volumes:
        frame["volume_m3"] = pd.array(np.where(covered > 0, totals / 1000, np.nan).ravel().round(), "Int64")
    return frame.assign(area_km2=(covered / 1e6).ravel().round(6), coverage=coverage.ravel().round(4))


def _span(numbers: np.ndarray) -> slice:
    """Cut before it is converted, a stack is read only there."""
    return slice(numbers.min(), numbers.max() + 1) if len(numbers) else slice(0, 1)


def _refuse_too_many(places: int, dates: int) -> None:
    if places * dates > MAX_ROWS:
        raise InputError(
            f"{places:,} places and {dates:,} dates would give more than {MAX_ROWS:,} rows. "
            "Use --annual or --years, or split the places."
        )


def _rows(key: str, names: pd.Series, dates: pd.Index) -> dict[Any, Any]:
    places = pd.Categorical.from_codes(np.arange(len(names)).repeat(len(dates)), pd.Index(names))
    return {key: places, "date": np.tile(dates, len(names))}
