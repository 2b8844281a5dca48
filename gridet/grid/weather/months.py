"""Monthly means of a quantity, gathered a few days at a time so that hourly files never fill the memory."""

from typing import Any

import numpy as np
import pandas as pd

from gridet.disk import batches, spilling_zeros
from gridet.errors import InputError
from gridet.grid.rasters.opening import describe
from gridet.grid.weather.days import ARRAYS, DailyMaps
from gridet.grid.weather.series import QuantitySeries, Reader
from gridet.physics import fao56
from gridet.variables import VARIABLES

# A month needs this share of its days, and a day this share of its steps.
LEAST_DAYS, LEAST_STEPS = 0.9, 0.7
# What gusts and turning add to a mean wind vector at 10 m, in m/s: within a day, and within a month.
UNSEEN_WIND = {"day": 1.3, "month": 2.5}
# The range of any one step. Hours can outdo a day's limits.
_POSSIBLE = {
    "precip": (-0.1, 10_000),
    "radiation": (-0.5, 130),
    "specific_humidity": (0, 0.05),
    "rh": (0, 110),
    "cloud": (0, 101),
    "wind_east": (-100, 100),
    "wind_north": (-100, 100),
}
MOST_IMPOSSIBLE = 0.6


class MonthlyMeans:
    """Makes (month, y, x) arrays, under the names that `add` was given. `days` gets the days themselves."""

    def __init__(self, months: pd.DatetimeIndex, shape: tuple[int, int], days: DailyMaps | None) -> None:
        self._months, self._shape, self._days = months, shape, days
        self._sums: dict[str, tuple[Any, Any]] = {}

    def add(self, name: str, periods: np.ndarray, values: np.ndarray) -> None:
        """`values` are the means of whole days or months, in order."""
        if self._days is not None and periods.dtype == "datetime64[D]":
            self._days.add(name, periods, values)
        if name not in self._sums:
            shape = (len(self._months), *self._shape)
            self._sums[name] = spilling_zeros(shape, ARRAYS), spilling_zeros(shape, ARRAYS)
        sums, shares = self._sums[name]
        of_month = periods.astype("datetime64[M]")
        for month in np.unique(of_month):
            step = int((month - np.datetime64(self._months[0], "M")).astype(int))
            if 0 <= step < len(self._months):
                part = values[of_month == month]
                count = 1 if periods.dtype == of_month.dtype else self._months[step].days_in_month
                sums[step] += np.nansum(part, axis=0) / count
                shares[step] += (~np.isnan(part)).sum(axis=0) / count

    def finished(self, least_days: float) -> dict[str, Any]:
        for sums, shares in self._sums.values():
            for part in batches(len(self._months), int(np.prod(self._shape))):
                sums[part] = sums[part] / np.where(shares[part] >= least_days, shares[part], np.nan)
        return {name: sums for name, (sums, _) in self._sums.items()}


def monthly_means(
    series: QuantitySeries,
    north: QuantitySeries | None,
    reader: Reader,
    months: pd.DatetimeIndex,
    shape: tuple[int, int],
    days: DailyMaps | None = None,
    least_days: float = LEAST_DAYS,
) -> dict[str, Any]:
    """(month, y, x) means by name. Hours of temperature also give `tmax` and `tmin`.

    A dew point gives `vapour_pressure`, and the wind's components, of which `north` is the second, `wind`.
    """
    if north is not None and not np.array_equal(series.times, north.times):
        raise InputError(
            f"{describe(north.sources)}: the wind's two components have other dates. Give both whole."
        )
    means, name = MonthlyMeans(months, shape, days), series.quantity
    for steps in series.in_batches(int(np.prod(shape))):
        values, known_as = _possible(series, steps, reader), name
        if north is not None:
            unseen = UNSEEN_WIND["month" if series.monthly else "day"] * (series.step_days > 0.9)
            values, known_as = np.sqrt(values**2 + _possible(north, steps, reader) ** 2 + unseen**2), "wind"
        elif name == "dewpoint":
            values, known_as = fao56.saturation_pressure(values), "vapour_pressure"
        periods, starts, counts = np.unique(series.periods[steps], return_index=True, return_counts=True)
        if series.step_days > 0.9:
            means.add(known_as, periods, values[starts])
            continue
        whole = counts * series.step_days >= LEAST_STEPS
        hours = np.split(values, starts[1:])
        reductions = {known_as: np.mean} | ({"tmax": np.max, "tmin": np.min} if name == "tmean" else {})
        for key, reduction in reductions.items():
            means.add(key, periods[whole], np.stack([reduction(day, axis=0) for day in hours])[whole])
    return means.finished(least_days)


def whole_days(series: QuantitySeries) -> pd.DatetimeIndex:
    """The days that `series` has enough steps of."""
    periods, counts = np.unique(series.periods, return_counts=True)
    if not series.monthly:
        return pd.DatetimeIndex(periods[counts * series.step_days >= LEAST_STEPS])
    days = np.arange(periods[0], periods[-1] + 1, dtype="datetime64[D]")
    return pd.DatetimeIndex(days[np.isin(days.astype(periods.dtype), periods)])


def _possible(series: QuantitySeries, steps: slice, reader: Reader) -> np.ndarray:
    """The steps as rates, without fill codes."""
    name, values = series.quantity, series.read(steps, reader)
    if series.is_amount:
        values = series.daily_rates(steps, np.where(values < -0.1, np.nan, values))
    low, high = _POSSIBLE.get(name) or (VARIABLES[name].low, VARIABLES[name].high)
    if np.fmin.reduce(values, None) < low or np.fmax.reduce(values, None) > high:
        impossible = (values < low) | (values > high)
        if impossible.sum() > MOST_IMPOSSIBLE * (~np.isnan(values)).sum() and np.ptp(values[impossible]):
            source = series.sources[0]
            raise InputError(
                f"{source.name}: '{source.variable}' cannot be {name} in {source.attrs.get('units')}. "
                f"State its true unit with --weather-unit {name}=UNIT, or name another variable."
            )
        values[impossible] = np.nan
    return np.maximum(values, 0, out=values) if -1 < low < 0 else values
