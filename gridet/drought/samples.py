"""Each calendar month's totals as a sample, and its moments."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from gridet.compiled import kernel


class Sample(NamedTuple):
    """Arrays of (calendar month, place), but for `values`, which is (calendar month, year, place).

    Of the `years` with a total, `size` are in the sample. The others hold infinity.
    The L-moments come from unbiased probability-weighted moments.
    """

    values: np.ndarray
    years: np.ndarray
    size: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    l_scale: np.ndarray
    l_skewness: np.ndarray

    @classmethod
    def of(cls, totals: np.ndarray, months: np.ndarray, above: float = -np.inf, ranked: bool = True) -> Self:
        """The `totals` (row, place) that lie `above` a value. `months` are the rows', counted from 0.

        Unless `ranked`, the values are not sorted, and the L-moments mean nothing.

        >>> sample = Sample.of(np.array([[10.0], [0], [2], [1], [3]]), np.zeros(5, int), above=0)
        >>> np.round([sample.mean[0, 0], sample.l_scale[0, 0], sample.l_skewness[0, 0]], 3)
        array([4.   , 2.333, 0.643])
        """
        ordered = np.empty((12, np.bincount(months, minlength=1).max(initial=1), totals.shape[1]))
        moments = np.zeros((len(cls._fields) - 1, 12, totals.shape[1]))
        _describe(totals, months, above, _exchanges(ordered.shape[1] if ranked else 1), ordered, moments)
        return cls(ordered, *moments)


@kernel()
def _describe(
    totals: np.ndarray,
    months: np.ndarray,
    above: float,
    exchanges: np.ndarray,
    ordered: np.ndarray,
    moments: np.ndarray,
) -> None:
    places = totals.shape[1]
    for month in range(12):
        values, years, count = ordered[month], moments[0, month], moments[1, month]
        lowest, highest, mean = moments[2, month], moments[3, month], moments[4, month]
        variance, second, third = moments[5, month], moments[6, month], moments[7, month]
        filled = 0
        for row in range(len(months)):
            if months[row] == month:
                for place in range(places):
                    total = totals[row, place]
                    values[filled, place] = total if total > above else np.inf
                    years[place] += 0.0 if np.isnan(total) else 1.0
                for place in range(places):
                    total = totals[row, place]
                    count[place] += 1.0 if total > above else 0.0
                    mean[place] += total if total > above else 0.0
                filled += 1
        values[filled:] = np.inf
        _sort(values, exchanges)
        for place in range(places):
            mean[place] /= count[place]
            lowest[place] = highest[place] = mean[place]
        for rank in range(filled):
            for place in range(places):
                departure = values[rank, place] - mean[place]
                departure = departure if departure < np.inf else 0.0
                variance[place] += departure * departure
                second[place] += departure * rank
                third[place] += departure * (rank * (rank - 1))
            for place in range(places):
                value = values[rank, place] if values[rank, place] < np.inf else mean[place]
                lowest[place], highest[place] = (
                    np.minimum(lowest[place], value),
                    np.maximum(highest[place], value),
                )
        for place in range(places):
            size = count[place]
            b1, b2 = second[place] / (size * (size - 1)), third[place] / (size * (size - 1) * (size - 2))
            variance[place] /= size - 1
            second[place], third[place] = 2 * b1, 3 * (b2 - b1) / b1


@kernel()
def _sort(values: np.ndarray, exchanges: np.ndarray) -> None:
    for pair in range(len(exchanges)):
        low, high = exchanges[pair, 0], exchanges[pair, 1]
        for place in range(values.shape[1]):
            a, b = values[low, place], values[high, place]
            # Without the zeros, this compiles to a conditional store, which is three times slower.
            values[low, place], values[high, place] = (b if b < a else a) + 0.0, (a if b < a else b) + 0.0


@cache
def _exchanges(count: int) -> np.ndarray:
    """The pairs of ranks to put in order, one after the other, to sort any `count` values (Batcher 1968).

    As the pairs do not depend on the values, many places are sorted at once.

    >>> _exchanges(4).tolist()
    [[0, 1], [2, 3], [0, 2], [1, 3], [1, 2]]
    """
    pairs = []
    for level in range((count - 1).bit_length()):
        run = 2**level
        for gap in (run >> halvings for halvings in range(level + 1)):
            lows = (low for low in range(count - gap) if (low // gap % 2 == 0) == (gap == run))
            pairs += [(low, low + gap) for low in lows if low // (2 * run) == (low + gap) // (2 * run)]
    return np.array(pairs, np.uint64).reshape(-1, 2)
