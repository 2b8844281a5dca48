"""What is usual at a station on each day of the year: tables of (station, day of the year)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.stations.records import DAYS, FEWEST_IN_BASELINE, MID_MONTH, Records

MONTH_OF_DAY = pd.date_range("2001-01-01", periods=DAYS - 1).month.to_numpy()[np.r_[: DAYS - 1, -1]] - 1
FEWEST_VALUES = {"day": 10, "month": 1}
# A calendar month without values takes its normal from those on either side, if one is this near.
FARTHEST_MONTH = 2
SAMPLE_SIZE = 256
# The 10% and 90% points of a normal distribution, in standard deviations.
DECILE = 1.2816


class Normals:
    """The mean of `name` in each calendar month of the baseline, as `table` of (station, day of the year).

    All but rain run smoothly from one month's middle to the next. A calendar month that the baseline lacks
    is taken from the years before it.
    """

    def __init__(self, records: Records, name: str) -> None:
        self._records, starts = records, records.month_offsets[:-1]
        self._slot = records.station[starts] * 12 + records.by_date(records.calendar.month - 1, starts)
        self._totals = records.month_totals(name)
        ticks, baseline = records.tick[starts], records.baseline
        monthly = self._mean((ticks >= baseline.start) & (ticks < baseline.stop))
        monthly = np.where(np.isnan(monthly), self._mean(ticks < baseline.stop), monthly)
        _bridge_months(monthly)
        self.table = monthly.astype("f4")[:, MONTH_OF_DAY] if name == "precip" else _through_year(monthly)

    def _ratio(self, total: np.ndarray, count: np.ndarray) -> np.ndarray:
        return total / np.where(count >= FEWEST_VALUES[self._records.step], count, np.nan)

    def _mean(self, months: np.ndarray) -> np.ndarray:
        slots = len(self._records.names) * 12
        sums = (np.bincount(self._slot, part * months, slots) for part in self._totals)
        return self._ratio(*sums).reshape(-1, 12)

    @cached_property
    def _so_far(self) -> np.ndarray:
        """For each station and month, that calendar month's mean so far, or else an earlier month's."""
        sums = (pd.Series(part, dtype=float).groupby(self._slot).cumsum().to_numpy() for part in self._totals)
        return pd.Series(self._ratio(*sums)).groupby(self._slot // 12).ffill(limit=FARTHEST_MONTH).to_numpy()

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The normal for each row. A station that opened after the baseline uses its own values so far."""
        records = self._records
        normal = records.by_season(self.table, rows)
        late = np.isnan(normal) & (records.tick[rows] >= records.baseline.stop)
        if late.any():
            normal[late] = self._so_far[np.searchsorted(records.month_offsets, rows[late], side="right") - 1]
        return normal


def _bridge_months(monthly: np.ndarray) -> None:
    missing, months = np.isnan(monthly), np.arange(12)
    for station in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        known = months[~missing[station]]
        near = (np.abs((months[:, None] - known + 6) % 12 - 6) <= FARTHEST_MONTH).any(axis=1)
        monthly[station, near] = np.interp(months[near], known, monthly[station, known], period=12)


def _through_year(monthly: np.ndarray) -> np.ndarray:
    position = np.interp(
        np.arange(DAYS), np.r_[MID_MONTH[-1] - 365, MID_MONTH, MID_MONTH[0] + 365], range(14)
    )
    before, share = position.astype(int) - 1, position % 1
    smooth = monthly[:, before] * (1 - share) + monthly[:, (before + 1) % 12] * share
    return np.ascontiguousarray(np.where(np.isnan(smooth), monthly[:, MONTH_OF_DAY], smooth), np.float32)


class Spread(NamedTuple):
    """The median, and a robust standard deviation below and above it."""

    median: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def score(self, values: np.ndarray, season: np.ndarray) -> np.ndarray:
        """Standard deviations from the median."""
        anomaly = values - self.median.take(season)
        return anomaly / np.where(anomaly < 0, self.below.take(season), self.above.take(season))


class Quantiles:
    """Quantiles of each calendar month in the baseline, which a few wild values cannot move."""

    def __init__(self, records: Records) -> None:
        self._records = records
        size = min(
            SAMPLE_SIZE, int(np.diff(records.offsets).max()) // 12 + (31 if records.step == "day" else 1)
        )
        self._rows = np.full((len(records.names), 12, size), -1, np.int32)
        months = (records.calendar.month.to_numpy() - 1).astype(np.int8)
        position = np.arange(size)
        for station, rows in enumerate(records.rows_of(records.baseline)):
            few = records.inside[rows].sum() < FEWEST_IN_BASELINE[records.step]
            start = records.offsets[station] if few else rows.start
            if not (is_open := records.inside[start : rows.stop]).any():
                continue
            stop = rows.stop - is_open[::-1].argmax()
            month = months[records.tick[start] :][: stop - start]
            by_month = start + np.argsort(month, kind="stable")
            count = np.bincount(month, minlength=12)[:, None]
            chosen = np.cumsum(count)[:, None] - count + position * np.maximum(count, size) // size
            self._rows[station] = np.where(position < count, by_month.take(chosen, mode="clip"), -1)

    def _sample(self, name: str) -> np.ndarray:
        return np.where(self._rows >= 0, self._records.values[name].take(self._rows), np.nan)

    def spread(self, name: str, least: float) -> Spread:
        """The usual spread of `name`. It is at least `least`, and more where there are few values."""
        (low, median, high), count = quantiles(self._sample(name), (0.1, 0.5, 0.9))
        floor = least * (1 + 4 / np.maximum(count, 1))
        median[count < 3] = np.nan
        below, above = (np.maximum(reach / DECILE, floor) for reach in (median - low, high - median))
        return Spread(*map(_through_year, (median, below, above)))

    def of_station(self, name: str, share: float) -> np.ndarray:
        """One quantile of each station's whole record."""
        return quantiles(self._sample(name).reshape(len(self._rows), -1), (share,))[0][0]


def quantiles(sample: np.ndarray, shares: tuple[float, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    """Each of `shares` along the last axis, and how many values there are. NaN is left out.

    Ranks are rounded towards the middle, so that the lowest and highest values never count.
    """
    sample, count = np.sort(sample), (~np.isnan(sample)).sum(axis=-1, keepdims=True)
    ranks = [(np.ceil if share < 0.5 else np.floor)(share * (count - 1)).astype(int) for share in shares]
    return [np.take_along_axis(sample, rank, -1)[..., 0] for rank in ranks], count[..., 0]
