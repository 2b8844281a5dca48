"""A river gauge's record, as runoff or as discharge."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from gridet.errors import InputError
from gridet.tables.aliases import parse_heading
from gridet.tables.plain import read_table
from gridet.tables.reading import read_stations
from gridet.tables.settings import TableSettings
from gridet.timesteps import Step, period_days, period_starts

Runoff: TypeAlias = Path | str | pd.DataFrame | pd.Series

FLOWS = ("runoff", "discharge")
SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class RiverGauge:
    """`depths` are in mm for each `step`, by its first day. `name` is the table's name in messages."""

    name: str
    depths: pd.Series
    step: Step


def read_runoff(source: Runoff, area: float, settings: TableSettings | None = None) -> RiverGauge:
    """A table of days, months or years, with `runoff` in mm a row or `discharge` in m3/s from `area` m2."""
    where, settings = (
        str(source) if isinstance(source, Path | str) else "The table",
        settings or TableSettings(),
    )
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
    step: Step
    if "year" in headings and not {"month", "date", "day", "doy"} & set(headings):
        table = table.dropna(subset=headings["year"])
        dates = pd.to_datetime(table[headings["year"]].astype(int).astype(str), format="%Y", errors="coerce")
        values, step = table[headings[flow]], "year"
    else:
        readings = read_stations(source, settings, need_place=False, keep=[flow])
        dates, values, step = readings.table["date"], readings.table[flow], readings.step
    if values.dtype.kind != "f" or dates.isna().any() or dates.duplicated().any() or (values < 0).any():
        raise InputError(
            f"{where} must hold one gauge, with one row a date and {flow} as numbers from 0 up. "
            "Name any code for missing values with --missing."
        )
    starts = period_starts(dates, step)
    factor = period_days(starts, step) * SECONDS_A_DAY / area * 1000 if flow == "discharge" else 1
    return RiverGauge(where, pd.Series(values.to_numpy(float) * factor, starts).sort_index(), step)


def _check_unit(where: str, flow: str, heading: str, settings: TableSettings) -> None:
    stated = settings.unit.get(flow) or parse_heading(heading).unit or ""
    spelled = "".join(filter(str.isalnum, stated.lower().replace("³", "3")))
    if spelled not in ({"", "mm"} if flow == "runoff" else {"", "m3s", "m3s1", "cms", "cumecs"}):
        raise InputError(f"{where}: '{heading}' is in {stated}. Give `runoff` in mm, or `discharge` in m3/s.")
