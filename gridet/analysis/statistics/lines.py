"""The least-squares line through a series, and its t test."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

FEWEST_VALUES = 3


class Line(NamedTuple):
    """Floats for one series, arrays for many. `error` is the slope's standard error; `p` is two-sided."""

    slope: Any
    intercept: Any
    error: Any
    p: Any
    r2: Any
    mean: Any
    count: Any


def fit_line(times: ArrayLike, values: ArrayLike) -> Line:
    """Fit `values` (..., time) against `times`, leaving out NaN. Fewer than three values give NaN.

    The slope is in the values' unit per unit of `times`, and the intercept is at time 0.

    >>> line = fit_line([2001, 2002, 2003, 2004], [300, 304, 302, 306])
    >>> [round(float(part), 2) for part in (line.slope, line.r2, line.p)]
    [1.6, 0.64, 0.2]
    """
    times, values = np.asarray(times, np.float64), np.asarray(values, np.float64)
    known = np.isfinite(values)
    weights = known.astype(np.float64)
    # Measured from a value of its own, a constant series is exactly zero and large means lose no digits.
    base = np.take_along_axis(values, known.argmax(-1)[..., None], -1)
    x, y = times - times[0], np.where(known, values - base, 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        count = known.sum(-1)
        x_mean, y_mean = np.einsum("...t,t", weights, x) / count, np.einsum("...t->...", y) / count
        xx = np.einsum("...t,t", weights, x * x) - count * x_mean**2
        xy = np.einsum("...t,t", y, x) - count * x_mean * y_mean
        yy = np.einsum("...t,...t", y, y) - count * y_mean**2
        slope = np.where(count >= FEWEST_VALUES, xy / xx, np.nan)
        error = np.sqrt(np.maximum(yy - slope * xy, 0) / (count - 2) / xx)
        p = np.where(slope == 0, 1.0, 2 * stdtr(count - 2.0, -np.abs(slope / error)))
        r2 = np.where(slope == 0, 0.0, slope * xy / yy)
    mean = y_mean + base[..., 0]
    intercept = mean - slope * (x_mean + times[0])
    return Line(*(np.asarray(part)[()] for part in (slope, intercept, error, p, r2, mean, count)))
