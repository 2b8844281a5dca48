"""The seasonal mean and spread of each place, fitted on the past."""

import numpy as np
import pandas as pd

from gridet.forecast.series.history import DAY, Timescale

HARMONICS = 3
SMOOTHING_DAYS = 15
NEIGHBOUR_YEARS = 4  # a month's spread is blended with the adjacent months', which count as this many years
LEAST_VARIANCE = 0.05**2  # of the place's mean variance, so that a still season gives no huge anomalies
ROUNDING = 1e-6


def season_angle(dates: pd.DatetimeIndex) -> np.ndarray:
    return 2 * np.pi * (dates.day_of_year.to_numpy() - 1) / 365.25


def seasonal_course(
    past: np.ndarray, dates: pd.DatetimeIndex, step: Timescale
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and spread (date, place) from `past` (time, place), which covers the first of the `dates`.

    Both are NaN in a calendar month that the past never saw. The spread is 0 where each year is the same.
    """
    known = np.isfinite(past).astype(float)
    past = np.where(known > 0, past, 0.0)
    months = dates.month.to_numpy() - 1
    counts = _group_sums(known, months, 12)
    with np.errstate(divide="ignore", invalid="ignore"):
        if step == DAY:
            mean = _harmonic_mean(past, known, season_angle(dates))
        else:
            mean = (_group_sums(past, months, 12) / np.maximum(counts, 1))[months]
        squares = known * (past - mean[: len(past)]) ** 2
        overall = squares.sum(0) / known.sum(0)
        least = LEAST_VARIANCE * overall
        if step == DAY:
            variance = _daily_variance(squares, known, dates.day_of_year.to_numpy() - 1)
        else:
            variance = _monthly_variance(_group_sums(squares, months, 12), counts, overall, least)[months]
        varies = overall > ROUNDING**2 * (past**2).sum(0) / known.sum(0)
    spread = np.where(varies, np.sqrt(np.fmax(variance, least)), 0.0)
    unseen = counts[months] == 0
    return np.where(unseen, np.nan, mean), np.where(unseen, np.nan, spread)


def standardise(values: np.ndarray, mean: np.ndarray | float, spread: np.ndarray) -> np.ndarray:
    """Departures from the mean, in spreads. Without a spread they teach a model nothing, and are NaN.

    >>> standardise(np.array([14.0, 14.0]), 10.0, np.array([2.0, 0.0]))
    array([ 2., nan])
    """
    return (values - mean) / np.where(spread > 0, spread, np.nan)


def _group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    groups = groups[: len(values)]
    return np.stack([values[groups == group].sum(0) for group in range(count)])


def _harmonic_mean(past: np.ndarray, known: np.ndarray, angle: np.ndarray) -> np.ndarray:
    waves = angle[:, None] * np.arange(1, HARMONICS + 1)
    basis = np.column_stack([np.ones_like(angle), np.cos(waves), np.sin(waves)])
    seen, size = basis[: len(past)], basis.shape[1]
    gram = (known.T @ (seen[:, :, None] * seen[:, None]).reshape(len(seen), -1)).reshape(-1, size, size)
    # The small ridge keeps records of a part of each year solvable.
    return basis @ np.linalg.solve(gram + 1e-7 * np.eye(size), (past.T @ seen)[..., None])[..., 0].T


def _daily_variance(squares: np.ndarray, known: np.ndarray, days: np.ndarray) -> np.ndarray:
    apart = np.abs(np.subtract.outer(np.arange(366), np.arange(366)))
    weights = np.exp(-0.5 * (np.minimum(apart, 366 - apart) / SMOOTHING_DAYS) ** 2)
    return ((weights @ _group_sums(squares, days, 366)) / (weights @ _group_sums(known, days, 366)))[days]


def _monthly_variance(
    squares: np.ndarray, counts: np.ndarray, overall: np.ndarray, least: np.ndarray
) -> np.ndarray:
    freedom = np.maximum(counts - 1, 0)
    own = np.log(np.where(freedom > 0, np.maximum(squares / freedom, least), overall))
    neighbours = (np.roll(own, 1, axis=0) + np.roll(own, -1, axis=0)) / 2
    return np.exp((freedom * own + NEIGHBOUR_YEARS * neighbours) / (freedom + NEIGHBOUR_YEARS))
