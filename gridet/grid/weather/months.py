"""Monthly means, gathered from days or months as they are read."""

from collections.abc import Iterable
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridet.disk import batches, spilling_zeros
from gridet.grid.weather.days import ARRAYS, DailyMaps
from gridet.grid.weather.series import QuantitySeries

# A month needs this share of its days, and a day this share of its steps.
LEAST_DAYS, LEAST_STEPS = 0.9, 0.7


class Means(NamedTuple):
    """(period, y, x) `values` of whole days or months, in order."""

    name: str
    periods: np.ndarray
    values: np.ndarray


class MonthlyMeans:
    """Makes (month, y, x) arrays, under the names of the `Means`. `days` gets the days themselves."""

    def __init__(self, months: pd.DatetimeIndex, shape: tuple[int, int], days: DailyMaps | None) -> None:
        self._months, self._shape, self._days = months, shape, days
        self._sums: dict[str, tuple[Any, Any]] = {}
        self._lock = Lock()

    def add_all(self, job: Iterable[Means]) -> None:
        """Several threads may call this at once."""
        for means in job:
            with self._lock:
                self._add(*means)

    def _add(self, name: str, periods: np.ndarray, values: np.ndarray) -> None:
        if self._days is not None and periods.dtype == "datetime64[D]":
            self._days.add(name, periods, values)
        if name not in self._sums:
            shape = (len(self._months), *self._shape)
            self._sums[name] = spilling_zeros(shape, ARRAYS), spilling_zeros(shape, ARRAYS)
        steps = (periods.astype("datetime64[M]") - np.datetime64(self._months[0], "M")).astype(int)
        first, end = steps.searchsorted([0, len(self._months)])
        months, starts = np.unique(steps[first:end], return_index=True)
        known = ~np.isnan(values := values[first:end])
        for total, part in zip(self._sums[name], (np.where(known, values, 0), known), strict=True):
            if periods.dtype == "datetime64[D]" and len(months):
                by_month = np.stack([days.sum(axis=0) for days in np.split(part, starts[1:])])
                part = by_month / self._months.days_in_month.to_numpy()[months, None, None]
            total[months] += part

    def finished(self, least_days: float) -> dict[str, Any]:
        for sums, shares in self._sums.values():
            for part in batches(len(self._months), int(np.prod(self._shape))):
                sums[part] = sums[part] / np.where(shares[part] >= least_days, shares[part], np.nan)
        return {name: sums for name, (sums, _) in sorted(self._sums.items())}


def whole_days(series: QuantitySeries) -> pd.DatetimeIndex:
    """The days that `series` has enough steps of."""
    periods, counts = np.unique(series.periods, return_counts=True)
    if not series.monthly:
        return pd.DatetimeIndex(periods[counts * series.step_days >= LEAST_STEPS])
    days = np.arange(periods[0], periods[-1] + 1, dtype="datetime64[D]")
    return pd.DatetimeIndex(days[np.isin(days.astype(periods.dtype), periods)])
