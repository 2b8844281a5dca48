"""A stack of ET compared with other products and with flux towers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd
import xarray as xr

from gridet.analysis.comparison.grid_scores import NEARLY, score_grids
from gridet.analysis.comparison.products import Files, named_sources, open_product
from gridet.analysis.comparison.tower_scores import TOWER, tower_scores, tower_series
from gridet.analysis.depths import is_water, within_years
from gridet.errors import InputError
from gridet.grid import RasterSettings, monthly_totals, open_stack
from gridet.grid.rasters.opening import Rasters
from gridet.tables.settings import TableSettings
from gridet.tables.towers import Closure, Towers, read_towers

MIN_COVER = 0.5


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
    references: Mapping[str, Rasters] | Sequence[Path | str] | Path | str | xr.DataArray = (),
    *,
    gleam: Files = (),
    gldas: Files = (),
    terraclimate: Files = (),
    towers: Towers = (),
    name: str = "gridet",
    years: tuple[int, int] | None = None,
    preset: Literal["paper"] | None = None,
    min_cover: float = MIN_COVER,
    closure: Closure = "measured",
    settings: RasterSettings | None = None,
    reference_settings: RasterSettings | None = None,
    table: TableSettings | None = None,
) -> Comparison:
    """Score `stack`, called `name` in the results, against each reference over the months that they share.

    The finer grid is averaged onto the coarser, or with the paper's preset both are brought to 5 km.
    A cell is scored if the two share at least `min_cover` of its area.
    """
    own = open_stack(stack, settings=settings)
    if not is_water(own) and not own.attrs.get("units"):
        raise _no_unit("The stack", "--stack-unit")
    own = within_years(monthly_totals(own), years)
    others = _open_others(references, reference_settings, own)
    for kind, files in {"gleam": gleam, "gldas": gldas, "terraclimate": terraclimate}.items():
        others |= open_product(kind, files, own) if files else {}
    measured = read_towers(towers, table) if isinstance(towers, pd.DataFrame) or towers else None
    if not others and measured is None:
        raise InputError(
            "There is nothing to compare with. Give --gleam, --gldas, --terraclimate, --reference or --tower."
        )
    for label, other in others.items():
        if not other.attrs.get("units"):
            raise _no_unit(label, "--reference-unit (for files given as --reference)")
    taken = {name, TOWER, "station", "date", "lon", "lat"}
    others = {
        f"{label} (reference)" if label in taken else label: monthly_totals(other.rename(label))
        for label, other in others.items()
    }

    result, rows, series = Comparison(name), [], []
    for label, other in others.items():
        row, result.maps[label], regional = score_grids(own, other, label, min_cover, preset == "paper")
        rows.append({"reference": label} | row)
        series.append(regional)
        if row["least_cover"] < min_cover * NEARLY:
            result.notes.append(
                f"No cell of {label} is {min_cover:.0%} covered, so only the best one is scored "
                f"({row['least_cover']:.0%} covered). Rely on the regional scores."
            )
    result.scores = pd.DataFrame(rows)
    result.series = pd.concat(series, ignore_index=True) if series else result.series
    if measured is not None:
        result.tower_series, notes = tower_series({name: own} | others, measured, closure)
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


def _open_others(
    references: Mapping[str, Rasters] | Sequence[Path | str] | Path | str | xr.DataArray,
    settings: RasterSettings | None,
    within: xr.DataArray,
) -> dict[str, xr.DataArray]:
    if isinstance(references, xr.DataArray):
        references = {"reference": references}
    elif not isinstance(references, Mapping):
        references = named_sources([references] if isinstance(references, Path | str) else references)
    return {name: open_stack(source, settings=settings, within=within) for name, source in references.items()}


def _no_unit(label: str, option: str) -> InputError:
    return InputError(f"{label} states no unit. Give it with {option}, as mm/month, mm/day or 'kg m-2 s-1'.")
