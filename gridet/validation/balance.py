"""Basin ET against rain minus runoff."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.grid import cell_areas, read_boundary
from gridet.grid.vectors.features import Vectors
from gridet.grid.zones import polygon_weights, weighted_sums
from gridet.mapping import Run
from gridet.tables import TableSettings, read_stations
from gridet.tables.aliases import parse_heading
from gridet.tables.plain import read_table

FLOWS = ("runoff", "discharge")
LEAST_COVER = 0.9
SECONDS_A_DAY = 86_400
# Rivers that enter a region, and rain that gauges miss, can lift runoff above rain, but not this far.
MOST_OF_RAIN = 3

Runoff: TypeAlias = Path | str | pd.DataFrame | pd.Series


def water_balance(
    run: Run, runoff: Runoff, basin: Vectors | None = None, settings: TableSettings | None = None
) -> pd.DataFrame:
    """`et`, `precip`, `runoff` and their balance, in mm, for each whole year that map and table share.

    The table has `runoff` in mm a row or `discharge` in m3/s, for days, months or years.
    """
    mapped, area = _basin_years(run, basin)
    name = str(runoff) if isinstance(runoff, Path | str) else "The table"
    depth = _annual_runoff(runoff, name, settings or TableSettings(), area)
    balance = mapped.join(depth.rename("runoff"), how="inner").dropna()
    if balance.empty:
        raise InputError(
            f"{name} has no whole year of runoff within the run's {mapped.index[0]}-{mapped.index[-1]}. "
            "A year counts only if none of its rows is missing."
        )
    if (worst := balance["runoff"].max()) > MOST_OF_RAIN * balance["precip"].max():
        raise InputError(
            f"{name} gives {worst:,.0f} mm of runoff in {balance['runoff'].idxmax()}, where at most "
            f"{balance['precip'].max():,.0f} mm of rain fall in a year. Give `runoff` as a depth in mm, or "
            "`discharge` in m3/s with the --basin that it drains. Name any code for gaps with --missing."
        )
    balance["rain_minus_runoff"] = balance["precip"] - balance["runoff"]
    return (
        balance.assign(error=balance["et"] - balance["rain_minus_runoff"]).rename_axis("year").reset_index()
    )


def _basin_years(run: Run, basin: Vectors | None) -> tuple[pd.DataFrame, float]:
    """The basin's annual depths, and its area in m2."""
    maps, grid = run.dataset, run.grid
    outline = (run.boundary if basin is None else read_boundary(basin)).to_crs(grid.crs)
    weights, cells = polygon_weights(grid.geometry, outline.geometry.to_numpy())
    cover = weights.weight[grid.inside[weights.row, weights.column]].sum() / cells[0]
    if basin is not None and not cover >= LEAST_COVER:
        raise InputError(
            f"The map covers only {cover:.0%} of the basin. Run `gridet simulate` over all of it."
        )
    areas = np.asarray(cell_areas(maps["et"]))[weights.row, weights.column]
    weights = weights._replace(weight=weights.weight * areas)
    depths = {
        name: np.divide(*weighted_sums(maps[name], weights, 1))[0] for name in ("et", "precip", "extra_water")
    }
    annual = pd.DataFrame(depths).groupby(maps.indexes["time"].year).sum(min_count=12)
    return annual, float(cells[0] * areas.mean())


def _annual_runoff(source: Runoff, where: str, settings: TableSettings, area: float) -> pd.Series:
    if isinstance(source, pd.DataFrame | pd.Series):
        dated = source.index.name or isinstance(source.index, pd.DatetimeIndex)
        source = pd.DataFrame(source).rename_axis(source.index.name or "date").reset_index(drop=not dated)
        table = source.astype(dict.fromkeys(source.select_dtypes("integer"), float))
    else:
        table = read_table(source, settings)
    headings = {parse_heading(name).name: name for name in table.columns}
    headings |= {name: heading for name, heading in settings.column.items() if heading in table}
    flow = next((name for name in FLOWS if name in headings), None)
    if flow is None:
        raise InputError(
            f"{where} has no column `runoff` (mm) or `discharge` (m3/s) among {', '.join(table.columns)}. "
            "Name one with --column discharge=NAME."
        )
    _check_unit(where, flow, headings[flow], settings)
    if "year" in headings and not {"month", "date", "day", "doy"} & set(headings):
        table = table.dropna(subset=headings["year"])
        dates = pd.to_datetime(table[headings["year"]].astype(int).astype(str), format="%Y", errors="coerce")
        values, step = table[headings[flow]], "Y"
    else:
        readings = read_stations(source, settings, need_place=False, keep=[flow])
        dates, values, step = readings.table["date"], readings.table[flow], readings.step[0].upper()
    if values.dtype.kind != "f" or dates.isna().any() or dates.duplicated().any() or (values < 0).any():
        raise InputError(
            f"{where} must hold one gauge, with one row a date and {flow} as numbers from 0 up. "
            "Name any code for missing values with --missing."
        )
    periods = dates.dt.to_period(step)
    days = ((periods + 1).dt.start_time - periods.dt.start_time).dt.days.where(values.notna())
    depth = values * days * SECONDS_A_DAY / area * 1000 if flow == "discharge" else values
    years = pd.DataFrame({"depth": depth, "days": days}).groupby(dates.dt.year).sum()
    return years["depth"].where(years["days"] >= 365)


def _check_unit(where: str, flow: str, heading: str, settings: TableSettings) -> None:
    stated = settings.unit.get(flow) or parse_heading(heading).unit or ""
    spelled = "".join(filter(str.isalnum, stated.lower().replace("³", "3")))
    if spelled not in ({"", "mm"} if flow == "runoff" else {"", "m3s", "m3s1", "cms", "cumecs"}):
        raise InputError(f"{where}: '{heading}' is in {stated}. Give `runoff` in mm, or `discharge` in m3/s.")
