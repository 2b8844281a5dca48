"""A stack of ET compared with other products and with flux towers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import xarray as xr

from gridet.analysis.comparison.grid_scores import NEARLY, score_grids
from gridet.analysis.comparison.products import named_sources, open_product
from gridet.analysis.comparison.tower_scores import TOWER, tower_scores, tower_series
from gridet.analysis.depths import is_water, within_years
from gridet.analysis.intervals import no_bound
from gridet.analysis.omissions import omissions, spans
from gridet.analysis.periods import LEAST_COVER, MOST_FILLED, find_filled, leave_out_filled, too_filled
from gridet.errors import InputError
from gridet.grid import RasterSettings, monthly_totals, open_stack
from gridet.grid.rasters.opening import Rasters
from gridet.tables.frames import as_table
from gridet.tables.settings import TableSettings
from gridet.tables.towers import Closure, Towers, read_towers

MIN_COVER = 0.5

References = Mapping[str, Rasters] | Sequence[Rasters] | Rasters


@dataclass
class Comparison:
    """Values are in mm a month, and a bias is the stack minus the reference. See docs/comparison.md.

    `scores` has a row for each product and tower. `maps` holds each product's scores by cell, and `series`
    the region's monthly means. `tower_scores` and `tower_series` show every product at the towers.
    """

    name: str
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    maps: dict[str, xr.Dataset] = field(default_factory=dict)
    series: pd.DataFrame = field(default_factory=pd.DataFrame)
    tower_scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    tower_series: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)


def compare(
    stack: Rasters,
    references: References = (),
    *,
    gleam: Rasters = (),
    gldas: Rasters = (),
    terraclimate: Rasters = (),
    towers: Towers = (),
    name: str = "gridet",
    years: tuple[int, int] | None = None,
    preset: Literal["paper"] | None = None,
    min_cover: float = MIN_COVER,
    closure: Closure = "measured",
    most_filled: float = MOST_FILLED,
    settings: RasterSettings | None = None,
    reference_settings: RasterSettings | None = None,
    table: TableSettings | None = None,
) -> Comparison:
    """Score `stack`, called `name` in the results, against each reference over the months that they share.

    `stack` and each of `references` is a run folder, rasters, a DataArray or a Dataset; a mapping names
    them. `gleam`, `gldas` and `terraclimate` are those products as downloaded. `towers` are files or a
    pandas, geopandas or xarray table, read with `table` and `closure`. `settings` and
    `reference_settings` state what tags lack.

    The finer grid is averaged onto the coarser, or with the paper's preset both are brought to 5 km.
    A cell is scored if the two share at least `min_cover` of its area. A run's cell is left out in
    a month of which over `most_filled` of the rain was filled. Both shares run from 0 to 1.
    """
    own = no_bound(open_stack(stack, settings=settings))
    if not is_water(own) and not own.attrs.get("units"):
        raise _no_unit("The stack", "--stack-unit")
    result = Comparison(name)
    own, result.notes = _measured(name, stack, within_years(own, years), most_filled)
    own, others = monthly_totals(own), {}
    for label, source in _named(references).items():
        other = open_stack(source, settings=reference_settings, within=own, role="reference")
        others[label], notes = _measured(label, source, other, most_filled)
        result.notes += notes
    for kind, files in {"gleam": gleam, "gldas": gldas, "terraclimate": terraclimate}.items():
        others |= open_product(kind, files, own) if _given(files) else {}
    tower_et = read_towers(as_table(towers, "et"), table) if _given(towers) else None
    if not others and tower_et is None:
        raise InputError(
            "There is nothing to compare with. Give --gleam, --gldas, --terraclimate, --reference or --tower."
        )
    for label, other in others.items():
        if not other.attrs.get("units"):
            raise _no_unit(label, "--reference-unit (for files given as --reference)")
    result.notes += [
        f"{label}: {note}"
        for label, each in [(name, own), *others.items()]
        for note in each.attrs.get("notes", [])
    ]
    taken = {name, TOWER, "station", "date", "lon", "lat"}
    others = {
        f"{label} (reference)" if label in taken else label: monthly_totals(other.rename(label))
        for label, other in others.items()
    }

    rows, series = [], []
    for label, other in others.items():
        row, result.maps[label], regional = score_grids(own, other, label, min_cover, preset == "paper")
        rows.append({"reference": label} | row)
        series.append(regional.drop(columns="cover"))
        shared = own.indexes["time"].intersection(other.indexes["time"])
        result.notes += _gaps(label, shared, regional)
        if row["least_cover"] < min_cover * NEARLY:
            result.notes.append(
                f"No cell of {label} is {min_cover:.0%} covered, so only the best one is scored "
                f"({row['least_cover']:.0%} covered). Rely on the regional scores."
            )
    result.scores = pd.DataFrame(rows)
    result.series = pd.concat(series, ignore_index=True) if series else result.series
    if tower_et is not None:
        result.tower_series, notes = tower_series({name: own} | others, tower_et, closure)
        result.tower_scores = tower_scores(result.tower_series)
        result.notes += notes
        at_towers = result.tower_scores[result.tower_scores["product"] == name].drop(columns="product")
        result.scores = pd.concat([result.scores, at_towers], ignore_index=True)
    _refuse_negative(result)
    return result


def _refuse_negative(result: Comparison) -> None:
    """No region condenses more than it evaporates in a year."""
    for row in result.scores.iloc[: len(result.maps)].itertuples():
        for label, mean in ((result.name, row.mean), (row.reference, row.reference_mean)):
            if mean < -1 and row.months >= 12:
                raise InputError(
                    f"The mean ET of {label} is {mean:.3g} mm a month. If it counts evaporation as negative, "
                    "as ERA5 does, reverse its sign, as with `cdo mulc,-1`. If it has a no-data value, "
                    "state that."
                )


def _given(source: Any) -> bool:
    return isinstance(source, xr.DataArray | xr.Dataset | pd.DataFrame | pd.Series) or bool(source)


def _named(references: References) -> Mapping[str, Rasters]:
    if isinstance(references, Path | str | xr.DataArray | xr.Dataset):
        return named_sources([references])
    if isinstance(references, Mapping):
        return {str(label): source for label, source in references.items()}
    return named_sources(list(references))


def _measured(
    label: str, source: Rasters, stack: xr.DataArray, most_filled: float
) -> tuple[xr.DataArray, list[str]]:
    """The stack without the values that rest on filled rain, and a note of their months."""
    if (filled := find_filled(source, stack)) is None:
        return stack, []
    touched = (too_filled(filled, most_filled) & stack.notnull()).any(("y", "x")).values
    notes = omissions(label, "month", [], stack.indexes["time"][touched], most_filled)
    return leave_out_filled(stack, filled, most_filled) if notes else stack, notes


def _gaps(label: str, shared: pd.DatetimeIndex, regional: pd.DataFrame) -> list[str]:
    what = f"the region's series beside {label}"
    notes = omissions(what, "month", shared[~shared.isin(regional["date"])], [], 0)
    if len(partly := regional[regional["cover"] < LEAST_COVER]):
        notes.append(
            f"In {spans(partly['date'], 'month')}, {what} is for the {partly['cover'].min():.0%} or more "
            "of the area in which both have values."
        )
    return notes


def _no_unit(label: str, option: str) -> InputError:
    return InputError(f"{label} states no unit. Give it with {option}, as mm/month, mm/day or 'kg m-2 s-1'.")
