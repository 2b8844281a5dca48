"""The Mann-Kendall test and Sen's slope, for many series at once."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridet.analysis.statistics.lines import FEWEST_VALUES, Line, fit_line
from gridet.compiled import kernel

Z_95 = NormalDist().inv_cdf(0.975)
# Slopes are ranked through a histogram, which saves seconds on a large map over sorting them.
_BINS = 128


class Kendall(NamedTuple):
    """`low` and `high` bound the slope at 95%; `p` is two-sided.

    `fallback` marks series whose Hamed-Rao variance was not positive, and which got the plain test.
    """

    slope: NDArray
    low: NDArray
    high: NDArray
    s: NDArray
    variance: NDArray
    p: NDArray
    fallback: NDArray


def mann_kendall(
    times: ArrayLike,
    values: ArrayLike,
    *,
    hamed_rao: bool = False,
    seasonal: bool = False,
    line: Line | None = None,
) -> Kendall:
    """Test `values` (..., time) against rising `times`, leaving out NaN and correcting for ties.

    `seasonal` takes (..., season, time) and compares each season with itself only (Hirsch et al. 1982).
    `hamed_rao` corrects the variance for autocorrelation (Hamed and Rao 1998).
    `line` is `fit_line(times, values)`, if the caller has it already.
    Slopes are in the values' unit per unit of `times`.

    >>> test = mann_kendall(range(6), [1, 2, 2, 3, 3, 3])
    >>> int(test.s), round(float(test.variance), 3), round(float(test.p), 4)
    (11, 23.667, 0.0398)
    >>> float(mann_kendall([2001, 2002, 2004, 2005], [300, 302, 306, 308]).slope)
    2.0
    """
    if hamed_rao and seasonal:
        raise ValueError("The Hamed-Rao correction is defined for one series, not for the seasonal test.")
    times, values = np.array(times, np.float64), np.require(values, np.float64, ["C", "W"])
    line = line or fit_line(times, values)
    shape = values.shape[: -2 if seasonal else -1]
    series = values.reshape(math.prod(shape), values.shape[-2] if seasonal else 1, len(times))
    # Pairwise slopes crowd around the least-squares slope, so that is where the search looks closely.
    centres, errors = (
        np.nan_to_num(part).reshape(series.shape[:2]).mean(1) for part in (line.slope, line.error)
    )
    inflation = np.ones(len(series))
    fallback = np.zeros(len(series), bool)
    result = np.full((6, len(series)), np.nan)
    _test_series(times, series, centres, errors, inflation, result)
    if hamed_rao:
        _hamed_rao(times, series, result[0], inflation)
        fallback = inflation <= 0
        inflation[fallback] = 1
        _test_series(times, series, centres, errors, inflation, result)
    return Kendall(*(part.reshape(shape)[()] for part in (*result, fallback)))


@kernel()
def _test_series(
    times: NDArray, series: NDArray, centres: NDArray, errors: NDArray, inflation: NDArray, result: NDArray
) -> None:
    count, seasons, length = series.shape
    most = seasons * length * (length - 1) // 2
    rises, runs = np.empty(most), np.empty(most)
    slopes, scratch = np.empty(most), np.empty(most + 1)
    bins, totals = np.empty(most, np.uint8), np.empty(_BINS + 1, np.int64)
    x, y = np.empty(length), np.empty(length)
    full_runs = False
    for index in range(count):
        pairs, variance, longest = 0, 0.0, 0
        for season in range(seasons):
            n = 0
            for step in range(length):
                x[n], y[n] = times[step], series[index, season, step]
                n += math.isfinite(y[n])
            end = pairs + n * (n - 1) // 2
            variance += n * (n - 1) * (2 * n + 5) / 18
            if _differences(y, n, rises[pairs:end]):
                variance -= _tie_term(y, n) / 18
            # Series without gaps share their steps in time.
            if n < length or not full_runs:
                _differences(x, n, runs[pairs:end])
                full_runs = False
            pairs, longest = end, max(longest, n)
        full_runs = pairs == most
        if longest < FEWEST_VALUES:
            continue
        s = 0
        scale = _BINS / (8 * errors[index]) if errors[index] > 1e-150 else 1.0
        start = centres[index] - _BINS / 2 / scale
        for pair in range(pairs):
            slope = rises[pair] / runs[pair]
            s += (slope > 0) - (slope < 0)
            slopes[pair] = slope
            bins[pair] = np.int32(min(max((slope - start) * scale, 0.0), _BINS - 1.0))
        for slot in range(_BINS + 1):
            totals[slot] = 0
        for pair in range(pairs):
            totals[np.int64(bins[pair]) + 1] += 1
        for slot in range(_BINS):
            totals[slot + 1] += totals[slot]
        variance = max(variance, 0.0) * inflation[index]
        reach = Z_95 * math.sqrt(variance)
        low = max(round((pairs - reach) / 2) - 1, 0)
        high = min(round((pairs + reach) / 2), pairs - 1)
        median = _ranked(slopes, bins, totals, pairs // 2, scratch)
        if pairs % 2 == 0:
            median = (median + _ranked(slopes, bins, totals, pairs // 2 - 1, scratch)) / 2
        result[0, index] = median
        result[1, index] = _ranked(slopes, bins, totals, low, scratch)
        result[2, index] = _ranked(slopes, bins, totals, high, scratch)
        result[3, index] = s
        result[4, index] = variance
        result[5, index] = math.erfc((abs(s) - 1) / math.sqrt(2 * variance)) if s else 1.0


@kernel()
def _differences(values: NDArray, n: int, out: NDArray) -> int:
    """Each later value minus each earlier one; returns how many are zero."""
    at = 0
    for lag in range(1, n):
        later, part = values[lag:n], out[at : at + n - lag]
        for step in range(n - lag):
            part[step] = later[step] - values[step]
        at += n - lag
    zeros = 0
    for pair in range(at):
        zeros += out[pair] == 0
    return zeros


@kernel()
def _tie_term(values: NDArray, n: int) -> int:
    """The sum of t(t - 1)(2t + 5) over groups of t equal values."""
    total = 0
    for one in range(n):
        size = 0
        for other in range(n):
            size += values[other] == values[one]
        total += (size - 1) * (2 * size + 5)
    return total


@kernel()
def _ranked(slopes: NDArray, bins: NDArray, totals: NDArray, rank: int, scratch: NDArray) -> float:
    """The slope that sorting would put at `rank`. Only the bin that holds it is searched."""
    slot = 0
    while totals[slot + 1] <= rank:
        slot += 1
    size, wanted = 0, np.uint8(slot)
    for pair in range(totals[_BINS]):
        if bins[pair] == wanted:
            scratch[size] = slopes[pair]
            size += 1
    rank -= totals[slot]
    left, right = 0, size - 1
    while left < right:  # Hoare's selection
        pivot, up, down = scratch[rank], left, right
        while up <= down:
            while scratch[up] < pivot:
                up += 1
            while scratch[down] > pivot:
                down -= 1
            if up <= down:
                scratch[up], scratch[down] = scratch[down], scratch[up]
                up, down = up + 1, down - 1
        if down < rank:
            left = up
        if rank < up:
            right = down
    return scratch[rank]


@kernel()
def _hamed_rao(times: NDArray, series: NDArray, slopes: NDArray, inflation: NDArray) -> None:
    """The factor on the variance, from the significant autocorrelations of the detrended ranks."""
    residuals, ranks = np.empty(len(times)), np.empty(len(times))
    for index in range(len(series)):
        n = 0
        for step in range(len(times)):
            residuals[n] = series[index, 0, step] - (times[step] - times[0] + 1) * slopes[index]
            n += math.isfinite(residuals[n])
        spread, total = 0.0, 0.0
        for one in range(n):
            balance = 0
            for other in range(n):
                balance += (residuals[other] < residuals[one]) - (residuals[other] > residuals[one])
            ranks[one] = balance
            spread += balance * balance
        for lag in range(1, n - 2):
            product = 0.0
            for step in range(n - lag):
                product += ranks[step] * ranks[step + lag]
            if abs(product / spread) > Z_95 / math.sqrt(n):
                total += (n - lag) * (n - lag - 1) * (n - lag - 2) * product / spread
        if total:
            inflation[index] = 1 + 2 * total / (n * (n - 1) * (n - 2))
