"""Hours gathered into days, and composites of several days into months."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.clock import DAY_MINUTES
from gridet.tables.dates import DAY, days_in_month
from gridet.timesteps import Step

# The share of a period that its rows must cover for a mean. A total needs all of it.
LEAST_OF_DAY = 0.8
LEAST_OF_MONTH = 0.5
SHORTEST_COMPOSITE, LONGEST_COMPOSITE = 5, 20


@dataclass(frozen=True)
class Gathering:
    """How a sheet's rows add up to periods of `step`, which start on `dates`.

    A piece is the part of a row that lies in one period. It has a `row` and a `period`, covers the share
    `weight` of that period, and holds the share `portion` of its row's amount. A period is whole if its
    weights reach `whole`, and has a mean if they reach `enough`. `firsts` has a row of each period.
    """

    step: Step
    dates: np.ndarray
    firsts: np.ndarray
    row: np.ndarray
    period: np.ndarray
    weight: np.ndarray
    portion: np.ndarray | float
    whole: np.ndarray | float
    enough: float

    @property
    def days(self) -> np.ndarray | int:
        """The length of each period."""
        return days_in_month(self.dates) if self.step == "month" else 1

    def _sum(self, pieces: np.ndarray) -> np.ndarray:
        return np.bincount(self.period, np.where(np.isnan(pieces), 0, pieces), len(self.dates))

    def _cover(self, values: np.ndarray) -> np.ndarray:
        return self._sum(self.weight * ~np.isnan(values[self.row]))

    def mean(self, values: np.ndarray, whole: bool = False) -> np.ndarray:
        """Each period's mean of the rows' `values`; NaN where too few are known, or with `whole`, not all."""
        cover = self._cover(values)
        cover[cover < (self.whole if whole else self.enough)] = np.nan
        return self._sum(values[self.row] * self.weight) / cover

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each period's total of the rows' `values`; NaN unless all are known."""
        return np.where(self._cover(values) >= self.whole, self._sum(values[self.row] * self.portion), np.nan)

    def extreme(self, values: np.ndarray, which: str) -> np.ndarray:
        """Each period's "max" or "min" of the rows' `values`; NaN where too few are known."""
        extremes = pd.Series(values[self.row]).groupby(self.period).agg(which).to_numpy()
        return np.where(self._cover(values) >= self.enough, extremes, np.nan)


def into_days(
    where: str, stations: np.ndarray, dates: np.ndarray, minutes: np.ndarray, columns: Iterable[np.ndarray]
) -> Gathering | None:
    """For rows within the day; None if they are days. `stations` are numbers, and `columns` the values."""
    times = dates.astype("datetime64[m]") + minutes.astype("timedelta64[m]")
    row = np.lexsort((times, stations))
    again = (np.diff(stations[row]) == 0) & (np.diff(times[row]) == np.timedelta64(0))
    repeats = again.copy()
    for values in (column[row] for column in columns):
        repeats &= (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
    clashes, row = row[1:][again & ~repeats], row[np.r_[True, ~repeats]]
    gaps = np.r_[np.diff(times[row]).astype(float), np.nan]
    gaps[:-1][np.diff(stations[row]) != 0] = np.nan
    if np.mean((gaps > 0) & (gaps <= DAY_MINUTES / 2)) < 0.25:
        return None
    if len(clashes) > 2 + len(row) / 1000:  # clocks are put back once a year
        raise InputError(
            f"{where}: there are two different rows for {times[clashes[0]]}. If they are two stations', name "
            "the stations' column with --column station=NAME."
        )
    # A station may change its interval over the years.
    months = [stations[row], dates[row].astype("datetime64[M]").astype(np.int64)]
    usual = pd.Series(gaps).where(gaps > 0).groupby(months).transform("quantile", 0.25)
    interval = np.fmin(usual.fillna(usual.median()).to_numpy(), DAY_MINUTES / 2)
    days = dates[row]
    if minutes[row[0]] == interval[0] and minutes[row[-1]] == 0:  # stamped at each interval's end
        days = days - DAY * (minutes[row] == 0)
    period, firsts = number_periods(stations[row], days)
    weight = np.where(gaps <= 1.5 * interval, gaps, interval) / DAY_MINUTES
    whole = 1 - 0.6 * interval[firsts] / DAY_MINUTES
    return Gathering("day", days[firsts], row[firsts], row, period, weight, 1.0, whole, LEAST_OF_DAY)


def into_months(where: str, stations: np.ndarray, dates: np.ndarray) -> Gathering | None:
    """For composites, such as 16-day NDVI or ten-day totals; None if the rows are days."""
    if np.count_nonzero(np.diff(dates[:1000]) == DAY) > 900:
        return None
    stamps = pd.DatetimeIndex(np.sort(pd.unique(dates)))
    if stamps.day.max() in (3, 6) and len(stamps) >= 3 * stamps.day.max():
        kind = "ten-day periods (dekads)" if stamps.day.max() == 3 else "five-day periods (pentads)"
        raise InputError(
            f"{where}: every month has only the days 1 to {stamps.day.max()}, so these stand for {kind}. "
            "Date each row by its period's first day (such as 1, 11 and 21), or give days or months."
        )
    gaps = np.diff(stamps.values) // DAY
    if len(gaps) < 5 or gaps.min() < SHORTEST_COMPOSITE or np.quantile(gaps, 0.25) > LONGEST_COMPOSITE:
        return None
    length = int(np.quantile(gaps, 0.25, method="higher"))
    starts = stamps.values.astype("datetime64[D]")
    if (stamps.day.isin([10, 20]) | stamps.is_month_end).all():  # dekads, stamped on their last day
        ends, starts = starts + 1, starts - np.where(stamps.day > 20, stamps.day - 21, 9)
    elif stamps.day.isin([1, 11, 21]).all():
        ends = starts + np.where(stamps.day == 21, stamps.days_in_month - 20, 10)
    else:
        ends = starts + np.r_[np.where(gaps <= length + 1, gaps, length), length]
        if ((stamps.day_of_year - 1) % length == 0).all():  # composites start anew each year
            ends = np.minimum(ends, starts.astype("datetime64[Y]") + 1)
    rows = np.flatnonzero(~pd.MultiIndex.from_arrays([stations, dates]).duplicated())
    if len(rows) < 0.9 * len(dates):
        return None  # several stations without ids, which merging names
    start, end = (edge[stamps.get_indexer(dates[rows])] for edge in (starts, ends))
    turn = np.minimum(end, start.astype("datetime64[M]") + 1)
    days = np.r_[turn - start, end - turn] / DAY
    inside = days > 0
    row, portion = np.tile(rows, 2)[inside], (days / np.tile((end - start) / DAY, 2))[inside]
    months = np.r_[start, turn][inside].astype("datetime64[M]").astype("datetime64[s]")
    period, firsts = number_periods(stations[row], months)
    weight = days[inside] / days_in_month(months)
    return Gathering("month", months[firsts], row[firsts], row, period, weight, portion, 0.99, LEAST_OF_MONTH)


def number_periods(stations: np.ndarray, dates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each pair of a station and a date, and the first position of each."""
    keys = stations.astype(np.int64) * 2**32 + dates.astype("datetime64[D]").astype(np.int64)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return numbers, firsts
