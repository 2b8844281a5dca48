"""`extract`: a table of one or several stacks at points or over zones, and what it leaves out."""

from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from gridet.analysis.depths import is_total, is_water, to_depths, to_months, within_years
from gridet.analysis.extraction.areas import VOLUME, over_zones
from gridet.analysis.extraction.series import at_points, named_points
from gridet.analysis.omissions import omissions, spans
from gridet.analysis.periods import LEAST_STATED_COVER, MOST_FILLED, annual_totals, find_filled, too_filled
from gridet.analysis.zones import Zones, ZoneSource, zones_on
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack, step_of
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters
from gridet.grid.rasters.quantities import ET_NAMES
from gridet.tables.settings import TableSettings
from gridet.timesteps import Step
from gridet.wording import listing

_WHOLE = 0.995


def extract(
    stack: Rasters,
    *,
    points: Path | str | pd.DataFrame | None = None,
    zones: ZoneSource | None = None,
    name_field: str | None = None,
    select: str | None = None,
    annual: bool = False,
    years: tuple[int, int] | None = None,
    most_filled: float = MOST_FILLED,
    settings: RasterSettings | None = None,
    table: TableSettings | None = None,
) -> pd.DataFrame:
    """A row for each point or zone and time step, with the values in a column named after the variable.

    `stack` is a run folder, rasters, a DataArray, or a Dataset, which gives a column for each variable
    that has a time axis. Water is in mm for the row's day, month or, with `annual`, calendar year.
    `points` give station, date, lon, lat and the value of the cell that holds the point. `zones` give zone,
    date, the area-weighted mean, volume_m3, and the area_km2 and share (coverage) of the zone that had data.
    `select` (FIELD=VALUE) picks features, `name_field` names them, and `years` are the first and last.
    A run's value is left out if over `most_filled` (0 to 1) of its rain was filled. `settings` and `table`
    state what the files do not. The frame's `attrs` hold its `step`, `units` and `notes` for the user.
    """
    if (points is None) == (zones is None):
        raise InputError("Give either --points or --zones.")
    first, *others = [within_years(each, years) for each in _open_each(stack, settings)]
    table = table or TableSettings()
    places: pd.DataFrame | Zones
    if points is not None:
        places = named_points(points, select, name_field, table)
    else:
        places = zones_on(first, zones, name_field=name_field, select=select, encoding=table.encoding)
    frame, notes = _measured_rows(stack, first, places, annual, most_filled)
    if frame[first.name].isna().all():
        raise InputError(
            f"{' '.join(notes)} The stack spans {Geometry.of(first).describe()}. Check the years, the "
            "places' coordinates, and that longitude and latitude are not swapped."
        )
    for other in others:
        rows = _measured_rows(stack, other, places, annual, most_filled)[0]
        frame = frame.join(
            rows.filter([other.name, VOLUME]).rename(columns={VOLUME: f"{other.name}_{VOLUME}"})
        )
    if zones is not None and is_total(first) and not is_water(first):
        notes.append("Volumes need the stack's unit. If it is a depth of water, give --unit, such as mm.")
    units = "mm" if is_total(first) and is_water(first) else first.attrs.get("units", "")
    frame.attrs = {
        "step": "year" if annual else step_of(first),
        "units": units,
        "notes": [*first.attrs.get("notes", []), *notes],
    }
    return frame


def _open_each(source: Rasters, settings: RasterSettings | None) -> list[xr.DataArray]:
    """Every stack of a Dataset, with ET first, unless `settings` picks one."""
    if isinstance(source, xr.Dataset) and not (settings and settings.variable):
        names = [str(name) for name in source if source[name].ndim >= 3]
        names.sort(key=lambda name: ET_NAMES.index(name) if name in ET_NAMES else len(ET_NAMES))
        if names:
            return [open_stack(source, name, settings) for name in names]
    return [open_stack(source, settings=settings)]


def _measured_rows(
    source: Rasters, stack: xr.DataArray, places: pd.DataFrame | Zones, annual: bool, most_filled: float
) -> tuple[pd.DataFrame, list[str]]:
    """One stack's rows, empty where they would pass a part or a fill off as the whole; and notes."""
    rows = _rows(stack, places, annual, is_total(stack))
    notes, amounts = _places_without_data(rows, stack), rows.columns.intersection([stack.name, VOLUME])
    rows.loc[_too_little_area(rows), amounts] = None
    known, dropped = rows[stack.name].notna(), pd.Series(False, rows.index)
    if (filled := find_filled(source, stack)) is not None:
        dropped = known & too_filled(_rows(filled, places, annual, False)["filled"], most_filled)
        rows.loc[dropped, amounts] = None
    step = "year" if annual else step_of(stack)
    return rows, notes + _dates_without_data(rows, known, dropped, step, most_filled)


def _rows(stack: xr.DataArray, places: pd.DataFrame | Zones, annual: bool, total: bool) -> pd.DataFrame:
    convert = partial(_converted, annual, total)
    if isinstance(places, Zones):
        return over_zones(stack, places, convert, volumes=total and is_water(stack))
    return at_points(stack, places, convert)


def _converted(annual: bool, total: bool, window: xr.DataArray) -> xr.DataArray:
    if annual and step_of(window) != "year":
        return annual_totals(to_months(window, mean=not total), mean=not total)
    return to_depths(window) if total else window


def _of_place(rows: pd.DataFrame, column: pd.Series, statistic: str) -> pd.Series:
    """For each row, a statistic of `column` over the rows of its point or zone."""
    return column.groupby(rows.iloc[:, 0], observed=True).transform(statistic)


def _too_little_area(rows: pd.DataFrame) -> pd.Series:
    """The rows in which so much of a zone's usual area is missing that the rest cannot stand for it."""
    if "coverage" not in rows:
        return pd.Series(False, rows.index)
    return rows["coverage"] < LEAST_STATED_COVER * _of_place(rows, rows["coverage"], "max")


def _places_without_data(rows: pd.DataFrame, stack: xr.DataArray) -> list[str]:
    found = rows[stack.name].notna().groupby(rows.iloc[:, 0], observed=True, sort=False).any()
    notes = [] if found.all() else [f"The stack has no values at {listing(list(found.index[~found]))}."]
    if "coverage" in rows:
        cover = rows.groupby("zone", observed=True, sort=False)["coverage"].max()
        if partly := [f"{name} ({share:.0%})" for name, share in cover[found & (cover < _WHOLE)].items()]:
            notes.append(f"Means and volumes are for the part with data in {listing(partly)}.")
    return notes


def _dates_without_data(
    rows: pd.DataFrame, known: pd.Series, dropped: pd.Series, step: Step, most_filled: float
) -> list[str]:
    missing = rows["date"][~known & _of_place(rows, known, "any")]
    notes = omissions("the table", step, missing, rows["date"][dropped], most_filled)
    if "coverage" in rows:
        less = known & ~dropped & (rows["coverage"] < _WHOLE * _of_place(rows, rows["coverage"], "max"))
        if less.any():
            notes.append(f"Part of a zone has no data in {spans(rows['date'][less], step)}: see `coverage`.")
    return notes
