"""`extract`: a table of one or several stacks at points or over zones, and what it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from propcache import cached_property

from gridet.analysis.calendars import Periods
from gridet.analysis.days import days_of, ten_day_totals
from gridet.analysis.depths import is_total, is_water, to_depths, to_months, within_years
from gridet.analysis.extraction.areas import VOLUME, commonest, over_zones
from gridet.analysis.extraction.layers import interval_layers, is_static, open_layers
from gridet.analysis.extraction.series import at_points, named_points
from gridet.analysis.intervals import ET_BOUNDS, SHARES, SHARING, bound_refusal, et_bounds, is_bound
from gridet.analysis.omissions import omissions, spans
from gridet.analysis.periods import LEAST_STATED_COVER, MOST_FILLED, annual_totals, find_filled, too_filled
from gridet.analysis.zones import Zones, ZoneSource, zones_on
from gridet.errors import InputError
from gridet.grid import RasterSettings, step_of
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters
from gridet.tables.settings import TableSettings
from gridet.timesteps import Step
from gridet.wording import listing

_WHOLE = 0.995


def extract(
    stack: Rasters,
    *,
    variables: str | Sequence[str] | None = None,
    points: Path | str | pd.DataFrame | None = None,
    zones: ZoneSource | None = None,
    name_field: str | None = None,
    select: str | None = None,
    annual: bool = False,
    daily: bool = False,
    ten_day: bool = False,
    years: tuple[int, int] | None = None,
    most_filled: float = MOST_FILLED,
    settings: RasterSettings | None = None,
    table: TableSettings | None = None,
) -> pd.DataFrame:
    """A row for each point or zone and time step, with a column for each variable.

    Water is in mm for the row's period. A variable without dates repeats in each of a place's
    rows. `et_lower` and `et_upper` bound the row's own total. The frame's `attrs` hold its `step`, `units`
    and `notes` for the user.

    Args:
        stack: A run folder, rasters, a DataArray or a Dataset.
        variables: By default ET or the only one; from a Dataset, all that have a time axis.
        points: Gives station, date, lon, lat and the value of the cell that holds the point.
        zones: Polygons, or a raster of classes. Gives zone, date, the area-weighted mean, volume_m3, and the
            area_km2 and share (coverage) of the zone that had data.
        name_field: The attribute that names the features.
        select: Which features to take, as FIELD=VALUE.
        annual: A row for each calendar year.
        daily: A run's days in place of its months: `et`, `eto` and `precip`.
        ten_day: A row for the days from the 1st, the 11th and the 21st of each month. `days` counts them.
        years: The first and last year.
        most_filled: A run's value is left out if over this share (0 to 1) of its rain was filled.
        settings: What the rasters' tags do not state.
        table: How to read the points.
    """
    if (points is None) == (zones is None):
        raise InputError("Give either --points or --zones.")
    settings, table = settings or RasterSettings(), table or TableSettings()
    names = (
        [variables] if isinstance(variables, str) else list(variables or filter(None, [settings.variable]))
    )
    if annual and ten_day:
        raise InputError("Give either --annual or --ten-day.")
    layers = (
        _daily_layers(stack, names, settings) if daily or ten_day else open_layers(stack, names, settings)
    )
    places: pd.DataFrame | Zones
    if points is not None:
        places = named_points(points, select, name_field, table)
    else:
        places = zones_on(layers[0], zones, name_field=name_field, select=select, encoding=table.encoding)
    job = _Job(stack, settings, places, annual, ten_day, years, most_filled)
    if not names and len(layers) > 1 and job.adds_up:
        layers = [layer for layer in layers if layer.name in ET_BOUNDS or not is_bound(layer)]
    first, *others = sorted(layers, key=is_static)
    frame, notes = job.rows(first)
    if frame[first.name].isna().all():
        raise InputError(
            f"{' '.join(notes)} The stack spans {Geometry.of(first).describe()}. Check the years, the "
            "places' coordinates, and that longitude and latitude are not swapped."
        )
    for other in others:
        rows = (
            job.rows(other)[0].filter([other.name, VOLUME]).rename(columns={VOLUME: f"{other.name}_{VOLUME}"})
        )
        frame = frame.join(rows.loc[rows.index.repeat(len(frame) // len(rows))].reset_index(drop=True))
    water = is_total(first) and not is_static(first)
    if zones is not None and water and not is_water(first):
        notes.append("Volumes need the stack's unit. If it is a depth of water, give --unit, such as mm.")
    if ten_day:
        periods = Periods.ten_days(pd.DatetimeIndex(frame["date"].iloc[[0, -1]]))
        frame.insert(2, "days", np.resize(periods.steps("day"), len(frame)))
    step = "year" if annual else "ten-day period" if ten_day else step_of(first)
    frame.attrs = {
        "step": None if is_static(first) else step,
        "units": "mm" if water and is_water(first) else first.attrs.get("units", ""),
        "notes": [*first.attrs.get("notes", []), *notes],
    }
    return frame


def _daily_layers(stack: Rasters, names: list[str], settings: RasterSettings) -> list[xr.DataArray]:
    source = days_of(stack)
    layers = open_layers(source, names if source is stack else names or ["et"], settings)
    if all(map(is_static, layers)) or any(step_of(each) != "day" for each in layers if not is_static(each)):
        raise InputError(
            "Days and ten-day periods need daily maps, such as those of `gridet simulate --daily`."
        )
    return layers


@dataclass
class _Job:
    """What is the same for each variable."""

    source: Rasters
    settings: RasterSettings
    places: pd.DataFrame | Zones
    annual: bool
    ten_day: bool
    years: tuple[int, int] | None
    most_filled: float
    _filled: pd.Series | None = None

    @property
    def adds_up(self) -> bool:
        return self.annual or self.ten_day or isinstance(self.places, Zones)

    def rows(self, layer: xr.DataArray) -> tuple[pd.DataFrame, list[str]]:
        """One variable's rows, empty where they would pass a part or a fill off as the whole; and notes."""
        if is_static(layer):
            rows = _static_rows(layer, self.places)
            return rows, _places_without_data(rows, layer)
        stack = within_years(layer, self.years)
        if is_bound(stack) and self.adds_up:
            rows = self._bound_rows(stack)
        else:
            rows = self._rows(stack, is_total(stack))
        notes, amounts = _places_without_data(rows, stack), rows.columns.intersection([stack.name, VOLUME])
        rows.loc[_too_little_area(rows), amounts] = None
        known, dropped = rows[stack.name].notna(), pd.Series(False, rows.index)
        if (filled := find_filled(self.source, stack)) is not None:
            if self._filled is None:
                self._filled = self._rows(filled, False)["filled"]
            dropped = known & too_filled(self._filled, self.most_filled)
            rows.loc[dropped, amounts] = None
        step = "year" if self.annual else step_of(stack)
        return rows, notes + _dates_without_data(rows, known, dropped, step, self.most_filled)

    def _rows(self, stack: xr.DataArray, total: bool) -> pd.DataFrame:
        convert = partial(self._converted, total)
        if isinstance(self.places, Zones):
            return over_zones(stack, self.places, convert, volumes=total and is_water(stack))
        return at_points(stack, self.places, convert)

    def _converted(self, total: bool, window: xr.DataArray) -> xr.DataArray:
        if self.annual and step_of(window) != "year":
            return annual_totals(to_months(window, mean=not total), mean=not total)
        steps = to_depths(window) if total else window
        return ten_day_totals(steps, mean=not total) if self.ten_day else steps

    def _bound_rows(self, stack: xr.DataArray) -> pd.DataFrame:
        """The end of the total's own interval, in place of the total of the cells' and months' ends."""
        if stack.name not in ET_BOUNDS or step_of(stack) != "month" or self._with_interval is None:
            raise bound_refusal(stack)
        rows, bounds = self._with_interval
        rows = rows.assign(et=bounds[str(stack.name)].astype(np.float32))
        if VOLUME in rows:
            rows[VOLUME] = (rows["et"] * rows["area_km2"] * 1000).round().astype("Int64")
        return rows.rename(columns={"et": stack.name})

    @cached_property
    def _with_interval(self) -> tuple[pd.DataFrame, dict[str, pd.Series]] | None:
        """The rows of ET, and their bounds."""
        tables = {
            name: self._rows(within_years(layer, self.years), name not in SHARES)
            for name, layer in interval_layers(self.source, self.settings).items()
        }
        if not tables:
            return None
        totals, cells = {name: rows[name] for name, rows in tables.items()}, np.ones(1)
        if isinstance(self.places, Zones):
            cells = SHARING.between_cells(self.places).to_numpy()
        cells = cells.repeat(len(totals["et"]) // len(cells))
        error = SHARING.half_width(totals, 12 if self.annual else 1, cells=cells)
        return tables["et"], et_bounds(totals["et"], error)


def _static_rows(layer: xr.DataArray, places: pd.DataFrame | Zones) -> pd.DataFrame:
    if not isinstance(places, Zones):
        return at_points(layer, places).drop(columns="date")
    if is_bound(layer):
        raise bound_refusal(layer)
    rows = over_zones(layer, places, lambda window: window, volumes=False).drop(columns="date")
    if len(classes := np.atleast_1d(layer.attrs.get("flag_values", []))) > 2:
        rows[layer.name] = commonest(layer, places, classes)
    return rows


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
