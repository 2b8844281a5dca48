"""The step of a time axis, and the period that each stamp stands for."""

from typing import Any, Literal

import numpy as np
import pandas as pd

Step = Literal["day", "month", "year"]

_UNITS = {"day": "D", "month": "M", "year": "Y"}
_FREQUENCIES = {"day": "D", "month": "MS", "year": "YS"}
MAX_MONTHS = 2400  # the longest record that a run takes
FEW_DATES = 3
LEAST_GAP, FORESEEN = np.timedelta64(5 * 365, "D"), np.timedelta64(365, "D")


def stray_dates(dates: np.ndarray) -> np.ndarray:
    """Which dates are among a few that lie years away from all the others, as 2204 for 2004."""
    distinct = np.sort(pd.unique(dates))
    gaps, future = np.diff(distinct), np.datetime64("today") + FORESEEN
    spell = np.r_[0, np.cumsum((gaps > LEAST_GAP) | ((gaps > FORESEEN) & (distinct[1:] > future)))]
    lone = np.bincount(spell)[spell] <= FEW_DATES
    if not lone.any() or np.sum(~lone) < 4 * lone.sum():
        return np.zeros(len(dates), bool)
    return np.isin(dates, distinct[lone])


def infer_step(times: Any) -> Step | None:
    """The step of dates in any order, with gaps or repeats. None for hours, and for composites of days.

    >>> infer_step(["2001-03-31", "2001-01-31", "2001-02-28"]), infer_step(["2001-01-01", "2001-01-17"])
    ('month', None)
    """
    times = pd.DatetimeIndex(times).unique().sort_values()
    if len(times) == 1:
        return "month" if times[0].is_month_start or times[0].is_month_end else "day"
    gaps = np.diff(times.values) / np.timedelta64(1, "D")
    if gaps.min() < 0.9:
        return None
    if np.median(gaps) < 3 and gaps.min() < 1.1:
        return "day"
    if gaps.min() >= 360:
        return "year"
    return "month" if gaps.min() >= 27 and times.to_period("M").is_unique else None


def period_starts(times: Any, step: Step) -> pd.DatetimeIndex:
    """The first day of the day, month or year that each stamp falls in."""
    return pd.DatetimeIndex(np.asarray(times).astype(f"datetime64[{_UNITS[step]}]").astype("datetime64[ns]"))


def period_ends(starts: pd.DatetimeIndex, step: Step) -> pd.DatetimeIndex:
    """The first day after each period."""
    return starts + pd.DateOffset(**{f"{step}s": 1})


def period_days(starts: pd.DatetimeIndex, step: Step) -> np.ndarray:
    """The days in each period.

    >>> period_days(every_period("2004-01-15", "2004-03", "month"), "month").tolist()
    [31, 29, 31]
    """
    return (period_ends(starts, step) - starts).days.to_numpy()


def every_period(first: Any, last: Any, step: Step) -> pd.DatetimeIndex:
    """The first day of each period, from the one that holds the date `first` to the one that holds `last`."""
    start, end = period_starts(pd.DatetimeIndex([first, last]), step)
    return pd.date_range(start, end, freq=_FREQUENCIES[step], unit="ns")


def period_labels(starts: pd.DatetimeIndex, step: Step) -> list[str]:
    """2014-07-31, 2014-07 or 2014."""
    unit = "M" if step == "year" and (starts.month != 1).any() else _UNITS[step]
    return [str(start) for start in starts.values.astype(f"datetime64[{unit}]")]
