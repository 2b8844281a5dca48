"""The periods that an account is kept in, such as water years or months, and sums of a series over them.

A new kind of period needs only its names, starts and ends.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError
from gridet.timesteps import Step, every_period, period_ends, period_labels


@dataclass(frozen=True)
class Periods:
    """Each period runs from its start up to its end, which is the first day after it."""

    names: pd.Index
    starts: pd.DatetimeIndex
    ends: pd.DatetimeIndex

    @classmethod
    def months(cls, dates: pd.DatetimeIndex) -> Self:
        """From the month of the first of `dates` to that of the last."""
        starts = every_period(dates[0], dates[-1], "month")
        return cls(pd.Index(period_labels(starts, "month")), starts, period_ends(starts, "month"))

    @classmethod
    def days(cls, dates: pd.DatetimeIndex) -> Self:
        """From the first of `dates` to the last."""
        starts = every_period(dates[0], dates[-1], "day")
        return cls(pd.Index(period_labels(starts, "day")), starts, period_ends(starts, "day"))

    @classmethod
    def ten_days(cls, dates: pd.DatetimeIndex) -> "Periods":
        """The dekads that `dates` touch. They start on the 1st, 11th and 21st, and are named for that day.

        >>> periods = Periods.ten_days(pd.to_datetime(["2004-02-15", "2004-02-21"]))
        >>> list(periods.names), periods.steps("day").values.tolist()
        (['2004-02-11', '2004-02-21'], [10, 9])
        """
        days = every_period(dates[0] - pd.Timedelta(days=11), dates[-1] + pd.Timedelta(days=11), "day")
        edges = days[days.day.isin([1, 11, 21])]
        periods = cls(pd.Index(period_labels(edges[:-1], "day")), edges[:-1], edges[1:])
        return periods[(periods.ends > dates[0]) & (periods.starts <= dates[-1])]

    @classmethod
    def years(cls, dates: pd.DatetimeIndex, first_month: int = 1) -> Self:
        """The years that `dates` touch. Each starts in `first_month`, and is named for the year of its end.

        >>> list(Periods.years(pd.to_datetime(["2013-09", "2013-10"]), 10).names)
        ['2013', '2014']
        """
        early = pd.DateOffset(months=(13 - first_month) % 12)
        named = every_period(dates[0] + early, dates[-1] + early, "year")
        return cls(named.year.astype("str"), named - early, period_ends(named - early, "year"))

    def __getitem__(self, chosen: np.ndarray | slice) -> "Periods":
        return Periods(self.names[chosen], self.starts[chosen], self.ends[chosen])

    def __len__(self) -> int:
        return len(self.names)

    def until(self, end: pd.Timestamp) -> "Periods":
        """The same periods, cut short at `end`."""
        return Periods(self.names, self.starts, self.ends.where(self.ends < end, end))

    def steps(self, step: Step) -> xr.DataArray:
        """The days or months in each period."""
        unit = "datetime64[D]" if step == "day" else "datetime64[M]"
        counts = self.ends.to_numpy().astype(unit) - self.starts.to_numpy().astype(unit)
        return xr.DataArray(counts.astype(int), {"period": self.names})

    def sums(self, series: xr.DataArray) -> xr.DataArray:
        """The sum of the values that each period has, with `period` in place of `time`."""
        first, last = (series.indexes["time"].searchsorted(dates) for dates in (self.starts, self.ends))
        series = series.transpose(..., "time")
        running = np.insert(np.nancumsum(series.to_numpy(), -1, float), 0, 0, axis=-1)
        axes = {dim: series[dim] for dim in series.dims[:-1]} | {"period": self.names}
        return xr.DataArray(running[..., last] - running[..., first], axes, list(axes))

    def totals(self, series: xr.DataArray, step: Step) -> xr.DataArray:
        """As `sums`, but missing in a period that lacks one of its days or months."""
        return self.sums(series).where(self.sums(series.notnull()) == self.steps(step))


def named_period(name: str, dates: pd.DatetimeIndex, first_month: int = 1) -> Periods:
    """The year (2014) or month (2014-07) of that name, as far as the months of `dates` reach into it."""
    year, month = (
        found.groups() if (found := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?))?", name.strip())) else ("", "")
    )
    periods = Periods.months(dates) if month else Periods.years(dates, first_month)
    chosen = periods[
        (periods.names == (f"{year}-{month:0>2}" if month else year)) & (periods.starts >= dates[0])
    ]
    if not len(chosen):
        raise InputError(
            f"'{name}' is no year or month of the run, which spans {dates[0]:%Y-%m} to {dates[-1]:%Y-%m}. "
            f"Name one as {dates[-1]:%Y} or {dates[-1]:%Y-%m}."
        )
    return chosen.until(period_ends(dates, "month")[-1])
