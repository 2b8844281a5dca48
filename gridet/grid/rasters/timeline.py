"""The layers of several sources in order of time, and the period that each stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.opening import describe
from gridet.grid.rasters.source import Source
from gridet.timesteps import Step, every_period, infer_step, period_ends, period_starts

LONGEST_COMPOSITE_DAYS = 20


@dataclass(frozen=True, eq=False)
class Timeline:
    """Periods in days since 1970. `step` is None for composites such as half months or 16 days.

    `periods[i][j]` is the period of layer j of source i. Tiles of a mosaic share periods.
    """

    step: Step | None
    starts: np.ndarray
    ends: np.ndarray
    periods: list[np.ndarray]

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Self:
        dated = [_times(source) for source in sources]
        times, index = np.unique(np.concatenate(dated), return_inverse=True)
        periods = np.split(index, np.cumsum([len(own) for own in dated])[:-1])
        refuse_repeats(sources, periods, [str(day) for day in times.astype("datetime64[D]")])
        stamps = pd.DatetimeIndex(times)
        if not 1700 < stamps[0].year <= stamps[-1].year < 2250:
            raise TagError(
                f"{describe(sources)} is dated {stamps[0].year} to {stamps[-1].year}. "
                "Correct the units of its time axis, or state the date of its first layer.",
                "start",
            )
        if len(times) > 1 and np.diff(times).min() < np.timedelta64(21, "h"):
            raise InputError(
                f"{describe(sources)} has steps shorter than a day. Make days or months of it first, "
                "with `cdo daymean` for rates or `cdo daysum` for amounts."
            )
        numbered_halves = len(stamps) > 2 and set(stamps.day) == {1, 2}
        step = None if numbered_halves else infer_step(stamps)
        if step is None:
            return cls(None, *_composite_periods(stamps), periods)
        starts = period_starts(stamps, "month" if step == "year" and stamps[0].day == 1 else step)
        return cls(step, _days(starts), _days(period_ends(starts, step)), periods)

    @property
    def dates(self) -> pd.DatetimeIndex:
        """The first day of each period."""
        return pd.DatetimeIndex(self.starts.astype("datetime64[D]").astype("datetime64[ns]"))

    @property
    def days(self) -> np.ndarray:
        """The length of each period."""
        return self.ends - self.starts

    @property
    def months(self) -> pd.DatetimeIndex:
        """Every month from the first period's to the last one's."""
        return every_period(self.dates[0], self.dates[-1], "month")

    def shares(self, months: pd.DatetimeIndex) -> np.ndarray:
        """The share of each month's days that each period covers, as (month, period)."""
        starts, ends = (
            _days(dates)[:, None].astype(np.float32) for dates in (months, period_ends(months, "month"))
        )
        days = np.minimum(ends, self.ends, dtype=np.float32) - np.maximum(
            starts, self.starts, dtype=np.float32
        )
        return days.clip(0) / (ends - starts)


def refuse_repeats(sources: Sequence[Source], slots: Sequence[np.ndarray], names: Sequence[str]) -> None:
    """Refuse two layers for one date, unless they are different tiles of a mosaic."""
    seen: dict[tuple[object, int], str] = {}
    for source, own in zip(sources, slots, strict=True):
        for slot in own.tolist():
            if (source.geometry.key, slot) in seen:
                other = seen[source.geometry.key, slot]
                both = (
                    f"{other} holds two layers"
                    if other == source.name
                    else f"{other} and {source.name} both hold a layer"
                )
                raise InputError(
                    f"{both} for {names[slot]}. Leave one out; if they are different dates, put each date "
                    "in its file's name, as in ndvi_2014-07.tif."
                )
            seen[source.geometry.key, slot] = source.name


def _times(source: Source) -> np.ndarray:
    if source.times is not None:
        return source.times
    if len(source.labels) == 1:
        raise InputError(
            f"{source.name} has no date. Give a stack with a time axis, or images with dates in their names, "
            "as in et_2014-07.tif."
        )
    raise TagError(
        f"{source.name} has {len(source.labels)} layers without dates. Name each band by its date (2014-07), "
        "put the years in the file's name (et_2001_2020.tif), or state the first date. If the bands "
        "hold different quantities, read one.",
        "start",
        "band",
    )


def _days(dates: pd.DatetimeIndex) -> np.ndarray:
    return dates.values.astype("datetime64[D]").astype(np.int64)


def _composite_periods(stamps: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """The first and the stop day of each composite.

    Composites of a fixed length start at their stamps. Others, such as half months, divide their month.
    """
    days = _days(stamps)
    gaps = np.diff(days)
    usual = np.median(gaps)
    if usual <= LONGEST_COMPOSITE_DAYS and (
        (gaps == usual).mean() > 0.85 or (stamps.day_of_year % 8 == 1).all()
    ):
        # Products that start again each January cut a year's last composite short.
        again = (stamps.day_of_year % usual == 1).all() and 365 % usual > 0
        lengths = np.minimum(usual, 366 + stamps.is_leap_year - stamps.day_of_year if again else usual)
        followed = np.append(gaps <= 1.3 * usual, False)
        return days, days + np.where(followed, np.append(gaps, 0), lengths).astype(int)
    months = period_starts(stamps, "month")
    _, first, index, counts = np.unique(months, return_index=True, return_inverse=True, return_counts=True)
    parts = np.maximum(counts[index], int(np.median(counts)))
    rank, length = np.arange(len(days)) - first[index], months.days_in_month.to_numpy()
    ends = np.where(rank + 1 == parts, length, (rank + 1) * (30 // parts))
    return _days(months) + rank * (30 // parts), _days(months) + ends
