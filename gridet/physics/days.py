"""Daily actual ET: each month's, shared among its days by their weather. Arrays are (day, place).

A day's share is exp(Σ coefficient · signal). The signals tell of its energy and of how lately it rained. The
coefficients, fitted to flux towers, change with the kind of month: in a dry one rain counts, in a wet one
energy.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridet.compiled import kernel
from gridet.physics.bc2021 import TINY

# Before each month, in which the soil's wetness and the air's history build up. Nothing earlier counts.
LEAD_DAYS = 28
# The mm that wet leaves, the soil's crust and the upper soil hold.
LEAVES, CRUST, UPPER_SOIL = 2.0, 15.0, 100.0
WARM = 15.0  # °C, past which more warmth wakes no more leaves
# No day passes this multiple of its Epa, plus these mm, unless its whole month does.
MOST_OF_EPA, MOST_ADDED = 1.2, 0.5

SIGNALS = (
    *("ee", "epa", "drying", "tmean", "leaves_were_wet", "leaves_wet", "crust_was_wet", "crust_wet"),
    *("soil_wet", "humid_days", "humid_weeks", "energy_before", "warmth_before"),
)
KINDS = ("any", "dry", "parched", "bright", "cold")
FITTED_FILE = Path(__file__).with_name("days.json")
FITTED = json.loads(FITTED_FILE.read_text(encoding="utf-8"))
COEFFICIENTS = np.array([*FITTED["signals"].values()], np.float32)


class DailyWeather(NamedTuple):
    """Depths in mm a day, and `tmean` in °C."""

    precip: np.ndarray
    ee: np.ndarray
    epa: np.ndarray
    tmean: np.ndarray


def daily_et(
    days: pd.DatetimeIndex,
    weather: DailyWeather,
    months: pd.DatetimeIndex,
    et: np.ndarray,
    coefficients: np.ndarray = COEFFICIENTS,
) -> np.ndarray:
    """Actual ET in mm, as (day, place). The days of a month add up to its `et`.

    A day without weather counts as its month's mean day, without rain. NaN are the days of a month that has
    no `et`, no day with weather, or days beyond `days`.

    Args:
        days: Without a break. They should begin `LEAD_DAYS` before the first month, where the record does.
        weather: For those days.
        months: The first day of each month.
        et: In mm a month, as (month, place).
        coefficients: As (signal, kind of month). By default, those fitted to towers.

    >>> days, steady = pd.date_range("2001-06-01", "2001-06-30"), np.ones((30, 1))
    >>> storm = DailyWeather(20.0 * (days.day == 11)[:, None], 4 * steady, 7 * steady, 25 * steady)
    >>> et = daily_et(days, storm, days[:1], np.array([[20.0]]))[:, 0]
    >>> print(et.sum().round(3), et[11] > 2 * et[9])
    20.0 True
    """
    result = np.full(weather.epa.shape, np.nan, np.float32)
    for step, within, known in each_month(days, weather, months):
        count, total = within.stop - within.start, et[step].astype(np.float32)
        slopes = _total(coefficients.T[..., None] * kinds_of_month(known, count, total)[:, None])
        score = np.zeros_like(known.epa[-count:])
        for slope, signal in zip(slopes, signals(known), strict=True):
            score += slope * signal[-count:]
        result[within] = _shared(total, np.exp(score - score.max(axis=0)), known.epa[-count:])
    return result


def half_width(et: Any, days: Any, of_month: Any, doubt: float | None = None) -> Any:
    """The half-width, in mm, of the 90% interval of the `et` of some `days` within one month.

    `of_month` is their share of the month's half-width. `doubt` is how far one day's share of its month is
    off; by default, as fitted to towers. That error cancels as days are added.

    >>> print(half_width(3.0, 1, 0.6, doubt=0.2))
    1.0
    """
    return np.hypot(of_month, (FITTED["doubt"] if doubt is None else doubt) * (et + days) / days**0.5)


def each_month(
    days: pd.DatetimeIndex, weather: DailyWeather, months: pd.DatetimeIndex
) -> Iterator[tuple[int, slice, DailyWeather]]:
    """Each whole month's position, its days, and the weather without gaps from `LEAD_DAYS` before it."""
    for step, (first, count) in enumerate(zip((months - days[0]).days, months.days_in_month, strict=True)):
        if first < 0 or first + count > len(days):
            continue
        window = np.full((len(weather), LEAD_DAYS + count, weather.epa.shape[1]), np.nan, np.float32)
        lead = min(first, LEAD_DAYS)
        window[:, LEAD_DAYS - lead :] = [values[first - lead : first + count] for values in weather]
        if (gaps := np.isnan(window)).any():
            own, present = window[:, LEAD_DAYS:], (~gaps[:, LEAD_DAYS:]).sum(axis=1, dtype=np.float32)
            usual = _total(np.nan_to_num(own).swapaxes(0, 1)) / np.where(present > 0, present, np.nan)
            usual[0] = 0
            np.copyto(window, usual[:, None], where=gaps)
        np.maximum(window[:3], 0, out=window[:3])
        yield step, slice(first, first + count), DailyWeather(*window)


def signals(weather: DailyWeather) -> list[np.ndarray]:
    """`SIGNALS`, each of a size near 1."""
    precip, ee, epa, tmean = weather
    energy, demand = np.log(ee + 1), np.log(epa + 1)
    return [
        energy,
        demand,
        np.log(np.maximum(epa - ee, 0) + 0.3),
        tmean / 10,
        *_wetness(precip, epa, LEAVES),
        *_wetness(precip, epa, CRUST),
        np.sqrt(_wetness(precip, epa, UPPER_SOIL)[1]),
        # Air that has been humid lies over wet land, even where no gauge caught the rain.
        _memory(energy - demand, 2),
        _memory(energy - demand, 10),
        _memory(energy, 10),
        np.minimum(_memory(tmean, 10), WARM) / 10,
    ]


def kinds_of_month(weather: DailyWeather, count: int, et: np.ndarray) -> np.ndarray:
    """How far the last `count` days, with a total of `et`, are of each of the `KINDS`; as (kind, place)."""
    ee, epa, tmean = (_total(values[-count:]) for values in weather[1:])
    dry = 1 - np.minimum((et + 1) / (epa + 1), 1)
    bright, cold = np.log(ee / count + 0.3), np.clip(1 - tmean / count / WARM, 0, 1.5)
    return np.stack([np.ones_like(dry), dry, dry**4, bright, cold])


def _shared(total: np.ndarray, weights: np.ndarray, epa: np.ndarray) -> np.ndarray:
    """`total` by `weights`. What a day cannot evaporate goes to those with room for it."""
    most = MOST_OF_EPA * epa + MOST_ADDED
    most *= np.maximum(total / _total(most), 1)
    wanted = weights * (total / _total(weights))
    et = np.minimum(wanted, most)
    return et + (most - et) * (_total(wanted - et) / (_total(most - et) + TINY))


def _total(values: np.ndarray) -> np.ndarray:
    """Over the first axis, in order. `sum` has another order for a lone place, so tiles would show."""
    return np.cumsum(values, axis=0)[-1]


@kernel()
def _wetness(precip: np.ndarray, epa: np.ndarray, size: float) -> np.ndarray:
    """How full a store of `size` mm is before and after each day's rain, as (2, day, place)."""
    days, places = precip.shape
    wetness, store = np.empty((2, days, places), np.float32), np.zeros(places, np.float32)
    held, one = np.float32(size), np.float32(1)
    for day in range(days):
        for place in range(places):
            wetness[0, day, place] = before = store[place]
            after = before + (one - before) * precip[day, place] / (precip[day, place] + held)
            wetness[1, day, place], store[place] = after, after * held / (held + epa[day, place])
    return wetness


@kernel()
def _memory(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of the days before each, with weights that fade over about `length` days."""
    means, rate = np.empty_like(values), np.float32(1 / length)
    means[0] = values[0]
    for day in range(1, len(values)):
        for place in range(values.shape[1]):
            mean = means[day - 1, place]
            means[day, place] = mean + rate * (values[day - 1, place] - mean)
    return means
