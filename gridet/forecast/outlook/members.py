"""An outlook's mean, interval and chances. Members lie along the first axis, and are NaN where absent."""

import numpy as np
from scipy.special import stdtrit

from gridet.physics.years import mean_of_known

DEPTHS = ("et", "extra_water")
NEEDS_A_RUN = (
    "An outlook forecasts the monthly et or extra_water of a run, from its soil water. Give the folder that "
    "`gridet simulate` wrote, or choose another --model."
)
HALF_LIFE = 10  # years, of a member's weight in the mean
CLASSES = ("low", "normal", "high")
LEAST_DIFFERENCE = 0.05  # mm: a total that misses the normal range by less than this is still normal


def in_todays_climate(members: np.ndarray) -> np.ndarray:
    """The members, oldest first, scaled to the mean that they have when recent years count for more.

    >>> in_todays_climate(np.array([10.0] * 10 + [13.0] * 10)).mean().round(2)
    np.float64(12.0)
    """
    weights = 2 ** (np.arange(len(members), dtype=np.float32) / HALF_LIFE)
    values, known = np.nan_to_num(members), np.isfinite(members)
    recent, plain = (
        np.tensordot(weights, values, 1) * known.sum(0, dtype=np.float32),
        values.sum(0) * np.tensordot(weights, known, 1),
    )
    return members * np.divide(recent, plain, out=np.ones_like(recent), where=plain > 0)


def interval(members: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Bounds that hold a new year with probability `level`. Too few members lean on Student's t.

    >>> [float(bound.round(2)) for bound in interval(np.arange(1.0, 40), 0.9)]
    [2.0, 38.0]
    """
    tail, mean, count = (1 - level) / 2, mean_of_known(members), np.isfinite(members).sum(0)
    lower, upper = _quantiles(members, (tail, 1 - tail))
    freedom = np.maximum(count - 1, 1)
    spread = np.sqrt(mean_of_known((members - mean) ** 2) * (count + 1) / freedom)
    factors = -stdtrit(np.arange(len(members) + 1), tail)
    reach = np.where((count + 1) * tail < 1 - 1e-9, factors[freedom] * spread, 0)
    return np.minimum(lower, mean - reach), np.maximum(upper, mean + reach)


def chances(members: np.ndarray, past: np.ndarray) -> np.ndarray:
    """The shares of the members that fall in the lowest, middle and highest third of the `past` years.

    >>> chances(np.array([1.0, 5, 8, 9]), np.arange(1.0, 10))
    array([0.25, 0.25, 0.5 ])
    """
    lower, upper = _quantiles(past, (1 / 3, 2 / 3))
    low, high = members < lower - LEAST_DIFFERENCE, members > upper + LEAST_DIFFERENCE
    unknown = np.isnan(members + lower)
    return np.stack([mean_of_known(np.where(unknown, np.nan, own)) for own in (low, ~low & ~high, high)])


def _quantiles(members: np.ndarray, shares: tuple[float, ...]) -> list[np.ndarray]:
    """Quantiles by Weibull's rule. numpy's `nanquantile` goes cell by cell, and takes minutes."""
    ordered, count = np.sort(members, axis=0), np.isfinite(members).sum(0, keepdims=True)
    quantiles = []
    for share in shares:
        rank = np.clip(share * (count + 1) - 1, 0, np.maximum(count - 1, 0))
        below, above = (np.take_along_axis(ordered, end(rank).astype(int), 0) for end in (np.floor, np.ceil))
        quantiles.append((below + rank % 1 * (above - below))[0])
    return quantiles
