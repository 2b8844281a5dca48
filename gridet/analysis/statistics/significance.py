"""Significance classes, false-discovery control and the Pettitt change point."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

CLASSES = {
    -2: "extremely significant decrease",
    -1: "significant decrease",
    0: "no significant change",
    1: "significant increase",
    2: "extremely significant increase",
}


class ChangePoint(NamedTuple):
    """`last` is the time of the last value before the change."""

    last: float
    p: float
    mean_before: float
    mean_after: float


def trend_classes(slope: NDArray, p: NDArray) -> NDArray:
    """The keys of `CLASSES`, from the slope's sign and p below 0.05 or 0.01; NaN without a slope.

    >>> trend_classes(np.array([-3.0, 1, 1]), np.array([0.001, 0.2, 0.03]))
    array([-2.,  0.,  1.])
    """
    return np.sign(slope) * np.add(p < 0.05, p < 0.01, dtype=slope.dtype) + 0  # adding 0 turns -0 into 0


def false_discovery(p: NDArray) -> NDArray:
    """Benjamini-Hochberg adjusted p over all values that are not NaN.

    Of the values at or below a level, at most that share is expected to be false alarms.

    >>> false_discovery(np.array([0.01, 0.04, np.nan, 0.03, 0.5])).round(3)
    array([0.04 , 0.053,   nan, 0.053, 0.5  ])
    """
    known = np.isfinite(p)
    values = p[known]
    falling = np.argsort(values)[::-1]
    values[falling] = np.minimum.accumulate(values[falling] * (len(values) / np.arange(len(values), 0, -1)))
    adjusted = p.copy()
    adjusted[known] = values
    return adjusted


def pettitt(times: ArrayLike, values: ArrayLike) -> ChangePoint:
    """The likeliest single shift in level, with Pettitt's (1979) approximate p. NaN is left out.

    >>> change = pettitt(range(2001, 2007), [1, 1, 1, 5, 5, 5])
    >>> int(change.last), round(float(change.p), 2)  # 2 exp(-6 · 9² / (6³ + 6²))
    (2003, 0.29)
    """
    values = np.asarray(values, np.float64)
    known = np.isfinite(values)
    times, values, n = np.asarray(times)[known], values[known], known.sum()
    if n < 3:
        return ChangePoint(np.nan, np.nan, np.nan, np.nan)
    scores = np.abs(np.sign(values[:, None] - values).sum(1).cumsum()[:-1])
    last = scores.argmax()
    p = min(1.0, 2 * np.exp(-6 * scores[last] ** 2 / (n**3 + n**2)))
    return ChangePoint(times[last], p, values[: last + 1].mean(), values[last + 1 :].mean())
