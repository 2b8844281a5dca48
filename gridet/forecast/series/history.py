"""What is forecast: series on an even time axis, and what suits days and months."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gridet.analysis.periods import MOST_FILLED
from gridet.errors import InputError
from gridet.timesteps import Step

if TYPE_CHECKING:
    from gridet.forecast.outlook.ensemble import Ensemble

FEWEST_INDEX_YEARS = 10
UNSEEN_MONTHS = (
    "Some months are not forecast: the record never has that calendar month, it is too rainless for an SPI, "
    "or too much of the SPI's window was not measured."
)
GAP_TREATMENT = "Gaps are neither learnt from nor scored; as an input, the last anomaly fades across them."


@dataclass(frozen=True)
class Timescale:
    """The settings for days or for months, in steps. `spell` is about how long errors stay correlated."""

    name: Step
    frequency: str
    shortest: int
    horizon: int
    longest_horizon: int
    lags: int
    window: int
    components: int
    half_lives: tuple[int, ...]
    spell: int


DAY = Timescale("day", "D", 548, 10, 31, 14, 128, 5, (15, 60, 180), 30)
MONTH = Timescale("month", "MS", 36, 12, 24, 12, 60, 4, (6, 18, 48), 6)
TIMESCALES = {"day": DAY, "month": MONTH}


@dataclass(frozen=True)
class History:
    """`values` is (time, place) and `weather` (time, place, covariate), with NaN in gaps."""

    variable: str
    step: Timescale
    times: pd.DatetimeIndex
    values: np.ndarray
    weather: np.ndarray
    hargreaves: np.ndarray | None = None  # the baseline of same-day estimates
    scale: int | None = None  # if set, `values` is rain, and its SPI over so many months is what is forecast
    most_filled: float = MOST_FILLED  # the share of an SPI's window that gaps may take
    ensemble: Callable[[int], Ensemble] | None = None  # for a run: its outlook, given so many months

    def dates(self, beyond: int) -> pd.DatetimeIndex:
        """The time axis, continued for `beyond` steps."""
        return pd.date_range(self.times[0], periods=len(self.times) + beyond, freq=self.step.frequency)


def last_day(origin: Any) -> pd.Timestamp | None:
    """The last day that a forecast may see. A month or a year, as text, stands for its last day."""
    if origin is None:
        return None
    try:
        if isinstance(origin, str):
            pd.to_datetime(origin, format="ISO8601")  # 03/04/2019 could be either of two days
            return pd.Period(origin).end_time.normalize()
        return pd.Timestamp(origin).tz_localize(None).normalize()
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"--origin {origin} is not a date. Write it as 2019-06-30 or 2019-06.") from error


def even_axis(
    dates: pd.DatetimeIndex, step: Timescale, origin: pd.Timestamp | None, where: str
) -> pd.DatetimeIndex:
    """Every step from the first of the `dates` that have values to the last, where forecasts start."""
    if dates.empty:
        before = "" if origin is None else f" up to --origin {origin:%Y-%m-%d}. Choose a later origin"
        raise InputError(f"{where} has no values{before}.")
    spacing = np.median(np.diff(dates.to_period(step.frequency[0]).asi8)) if len(dates) > 1 else 1
    if spacing > 1:
        raise InputError(
            f"{where} has an uneven time axis, or one that is neither daily nor monthly: its values lie "
            f"about {spacing:.0f} {step.name}s apart. Give one value for each day or month; gaps are allowed."
        )
    if origin is not None and origin - dates[-1] > pd.Timedelta(days=366):
        raise InputError(
            f"{where} ends on {dates[-1]:%Y-%m-%d}, more than a year before --origin {origin:%Y-%m-%d}. "
            "Choose an earlier origin."
        )
    return pd.date_range(dates[0], dates[-1], freq=step.frequency)


def last_whole_month(origin: pd.Timestamp | None) -> pd.Timestamp | None:
    """The end of the last month that is over by `origin`."""
    return None if origin is None else pd.offsets.MonthEnd().rollback(origin)


def shortest_past(step: Timescale, scale: int | None) -> int:
    """The fewest values that a model can learn from."""
    return 12 * FEWEST_INDEX_YEARS + scale - 1 if scale else step.shortest


def require_length(count: int, needed: int, step: Timescale, where: str, backtest: bool) -> None:
    if count < needed:
        part = "in the first 80% of its record, which a backtest learns from" if backtest else "to learn from"
        raise InputError(
            f"{where} is too short: it has {count} {step.name}s with values {part}, and needs at least "
            f"{needed} to learn the seasons and its own errors. Give a longer record."
        )


def index_scale(variable: str) -> int | None:
    """24 for spi_24, and None for what is no SPI."""
    match = re.fullmatch(r"spi[_-]?([1-9]\d*)", variable, re.IGNORECASE)
    return int(match[1]) if match else None


def covariate_values(columns: dict[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """(time, place, covariate). Rain is so skewed that its logarithm says more."""
    layers = [
        np.log1p(np.maximum(values, 0)) if name == "precip" else values for name, values in columns.items()
    ]
    return np.stack(layers, axis=-1, dtype=float) if layers else np.empty((*shape, 0))
