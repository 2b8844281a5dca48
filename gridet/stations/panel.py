"""A station table's columns as (time, station) arrays, and back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gridet.physics.years import Years, after
from gridet.tables.dates import DATE_TYPES
from gridet.variables import PLACE


@dataclass(frozen=True)
class Panel:
    table: pd.DataFrame
    times: pd.DatetimeIndex
    names: pd.Index
    steps: np.ndarray
    stations: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, step: str, span: pd.DatetimeIndex | None = None) -> Self:
        """`step` is "day" or "month"; the times run without a break over `span`, or else over the rows."""
        dates = table["date"].to_numpy()
        steps = dates.astype(DATE_TYPES[step])
        ends = steps if span is None else span.to_numpy().astype(steps.dtype)
        first = ends.min()
        times = pd.DatetimeIndex(np.arange(first, ends.max() + 1).astype(dates.dtype))
        stations, names = table["station"].factorize()
        return cls(table, times, pd.Index(names, dtype=str), (steps - first).astype(int), stations)

    def spread(self, column: str) -> np.ndarray:
        """NaN where there is no row, and throughout if there is no such column."""
        values = np.full((len(self.times), len(self.names)), np.nan, np.float32)
        if column in self.table:
            values[self.steps, self.stations] = self.table[column]
        return values

    def gather(self, values: np.ndarray) -> np.ndarray:
        return values[self.steps, self.stations]

    def places(self, baseline: Years | None = None) -> dict[str, np.ndarray]:
        """Where each station stands at the end of the baseline or, if it opened later, at its opening."""
        places = self.table[list(PLACE)]
        late = after(self.times, baseline)[self.steps]
        last = places.mask(late[:, None] & np.ones(3, bool)).groupby(self.stations).last()
        last = last.fillna(places.groupby(self.stations).first())
        return {name: last[name].to_numpy(float) for name in PLACE}


def in_years(table: pd.DataFrame, years: Years | None) -> pd.DataFrame:
    """The rows whose `date` is in `years`, and those without a date."""
    if years is None:
        return table
    year = table["date"].dt.year
    return table[~((year < years[0]) | (year > years[1]))].reset_index(drop=True)
