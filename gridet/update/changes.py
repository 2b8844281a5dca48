"""Inputs of months that a run has already mapped, which now read otherwise."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gridet.analysis.omissions import spans
from gridet.wording import listing

COLUMNS = {"input": str, "date": "M8[s]", "station": str, "variable": str, "old": float, "new": float}
TITLES = {
    "stations": "station values",
    "gridded_weather": "gridded weather",
    "ndvi": "NDVI",
    "rain": "gridded rain",
}
EXAMPLES = 5


def change_table(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table of `COLUMNS`. A map has one row, without a station, for the cell that changed most."""
    parts = [part.reindex(columns=list(COLUMNS)) for part in parts if len(part)]
    table = pd.concat(parts) if parts else pd.DataFrame(columns=list(COLUMNS))
    return table.astype(COLUMNS).sort_values("date", kind="stable", ignore_index=True)


def changed_maps(
    role: str, variable: str, months: pd.DatetimeIndex, old: np.ndarray, new: np.ndarray, tolerance: float
) -> pd.DataFrame:
    """The `months` in which two arrays of (month, ...) differ by more than `tolerance`."""
    old, new = (np.asarray(maps).reshape(len(months), -1) for maps in (old, new))
    apart = np.nan_to_num(np.abs(new - old))
    most = np.arange(len(months)), apart.argmax(axis=1)
    table = pd.DataFrame(
        {"input": role, "date": months, "variable": variable, "old": old[most], "new": new[most]}
    )
    return table[apart[most] > tolerance]


def month_of(dates: pd.Series) -> pd.Series:
    return dates.dt.to_period("M").dt.start_time


def describe(changes: pd.DataFrame, step: str) -> list[str]:
    """A sentence for each input. `step` is that of the station table."""
    sentences = []
    for role, rows in changes.groupby("input", sort=False):
        months = spans(pd.DatetimeIndex(month_of(rows["date"]).unique()), "month")
        if role != "stations":
            names = f" ({listing(list(rows['variable'].unique()))})" * (role == "gridded_weather")
            sentences.append(f"The {TITLES[str(role)]}{names} of {months}.")
            continue
        form = "%Y-%m-%d" if step == "day" else "%Y-%m"
        examples = [
            f"{row.variable} at {row.station} in {row.date:{form}} ({_value(row.old)} to {_value(row.new)})"
            for row in rows.head(EXAMPLES).itertuples()
        ]
        others = rows["station"].iloc[EXAMPLES:].unique().tolist()
        more = f"; and more at {listing(others, EXAMPLES)}" if others else ""
        count = f"{len(rows):,} station value{'s' * (len(rows) > 1)}"
        sentences.append(f"{count} of {months}: {'; '.join(examples)}{more}.")
    return sentences


def _value(number: object) -> str:
    return "none" if pd.isna(number) else f"{number:g}"
