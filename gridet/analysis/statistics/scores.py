"""Scores of predicted against observed values.

Each takes `(observed, predicted)`, which broadcast, and uses only the places where both are finite.
With `axis=None` the result is a float; otherwise that axis is reduced. What is undefined is NaN.
"""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from gridet.compiled import kernel

Axis = int | tuple[int, ...] | None

# A spread this small beside the mean is rounding, not variation.
_FLAT = 1e-24


def _ratio(top: Any, bottom: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, np.divide(top, bottom), np.nan)[()]


@dataclass(frozen=True)
class Moments:
    """The means over pairs from which every score follows. Cells' moments pool into a region's.

    Errors are in the values' unit, and variances and `mse` in its square.

    >>> moments = Moments.of([1, 2, 3, 4], [2, 4, 6, 8])
    >>> [float(score) for score in (moments.bias, moments.r, moments.slope, moments.nse)]
    [2.5, 1.0, 2.0, -5.0]
    >>> round(float(moments.kge), 3)  # 1 - sqrt(0² + 1² + 1²)
    -0.414
    """

    count: Any
    observed: Any
    predicted: Any
    observed_variance: Any
    predicted_variance: Any
    covariance: Any
    mse: Any
    mae: Any

    @classmethod
    def of(
        cls, observed: ArrayLike, predicted: ArrayLike, axis: Axis = None, groups: ArrayLike | None = None
    ) -> "Moments":
        """The moments of the pairs along `axis`.

        With `groups`, such as each step's calendar month, they are those of the pairs' `anomalies`.
        """
        pair = np.broadcast_arrays(np.asarray(observed), np.asarray(predicted))
        axes = normalize_axis_tuple(range(pair[0].ndim) if axis is None else axis, pair[0].ndim)
        x, y = (np.moveaxis(side, axes, range(len(axes))) for side in pair)
        steps, shape = math.prod(x.shape[: len(axes)]), x.shape[len(axes) :]
        x, y = (np.array(side.reshape(steps, math.prod(shape)), np.float64, order="C") for side in (x, y))
        names, numbers = np.unique(np.zeros(steps) if groups is None else groups, return_inverse=True)
        means, sums = np.zeros((3, max(len(names), 1), x.shape[1])), np.zeros((5, x.shape[1]))
        _add_up(x, y, numbers, groups is not None, means, sums)
        if groups is None:
            count, *centres = means[:, 0]
        else:
            count = np.sum(means[0], axis=0, where=means[0] > 1)
            centres = [_ratio(0, count)] * 2
        parts = [count.astype(int), *centres, *_ratio(sums, count)]
        for side, centre in enumerate(centres):
            parts[3 + side] *= parts[3 + side] > _FLAT * centre**2
        return cls(*(part.reshape(shape)[()] for part in parts))

    def pooled(self, weights: ArrayLike = 1.0) -> "Moments":
        """The moments of all pairs together, each weighted as its group is (by a cell's area, say)."""
        shares = np.nan_to_num(np.asarray(weights) * self.count)

        def mean(values: NDArray) -> Any:
            return _ratio(np.sum(shares * values, where=shares > 0), shares.sum())

        x, y = self.observed - mean(self.observed), self.predicted - mean(self.predicted)
        return Moments(
            np.sum(self.count, where=shares > 0),
            mean(self.observed),
            mean(self.predicted),
            mean(self.observed_variance + x * x),
            mean(self.predicted_variance + y * y),
            mean(self.covariance + x * y),
            mean(self.mse),
            mean(self.mae),
        )

    def stacked(self) -> NDArray:
        """One array, from which `Moments(*array)` rebuilds these."""
        return np.stack([getattr(self, field.name) for field in fields(self)])

    @property
    def rmse(self) -> Any:
        return np.sqrt(self.mse)

    @property
    def bias(self) -> Any:
        return self.predicted - self.observed

    @property
    def r(self) -> Any:
        spreads = np.sqrt(self.observed_variance * self.predicted_variance)
        return np.clip(_ratio(self.covariance, spreads), -1, 1)

    @property
    def nse(self) -> Any:
        return 1 - _ratio(self.mse, self.observed_variance)

    @property
    def slope(self) -> Any:
        return _ratio(self.covariance, self.observed_variance)

    @property
    def origin_slope(self) -> Any:
        """The slope of a line through zero: predicted as a multiple of observed."""
        return _ratio(
            self.covariance + self.observed * self.predicted, self.observed_variance + self.observed**2
        )

    @property
    def kge(self) -> Any:
        return 1 - np.hypot(1 - self.kge_without_bias, _ratio(self.predicted, self.observed) - 1)

    @property
    def kge_without_bias(self) -> Any:
        """KGE from correlation and spread alone, for anomalies, whose means are zero."""
        spread = np.sqrt(_ratio(self.predicted_variance, self.observed_variance))
        return 1 - np.hypot(self.r - 1, spread - 1)


@kernel()
def _add_up(xs: NDArray, ys: NDArray, groups: NDArray, centred: bool, means: NDArray, sums: NDArray) -> None:
    """Each group's count and two means, then the sums about them. NumPy takes seconds more on large maps."""
    steps, cells = xs.shape
    for step in range(steps):
        group = groups[step]
        for cell in range(cells):
            if math.isfinite(xs[step, cell] - ys[step, cell]):
                means[0, group, cell] += 1
                means[1, group, cell] += xs[step, cell]
                means[2, group, cell] += ys[step, cell]
    for group in range(means.shape[1]):
        for cell in range(cells):
            means[1, group, cell] /= means[0, group, cell]
            means[2, group, cell] /= means[0, group, cell]
    for step in range(steps):
        group = groups[step]
        for cell in range(cells):
            x, y = xs[step, cell], ys[step, cell]
            if math.isfinite(x - y):
                a, b = x - means[1, group, cell], y - means[2, group, cell]
                error = b - a if centred else y - x
                sums[0, cell] += a * a
                sums[1, cell] += b * b
                sums[2, cell] += a * b
                sums[3, cell] += error * error
                sums[4, cell] += abs(error)


def rmse(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Root mean squared error, in the values' unit.

    >>> float(rmse([1, 1, np.nan], [2, 8, 5]))
    5.0
    """
    return Moments.of(observed, predicted, axis).rmse


def r(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Pearson's correlation.

    >>> round(float(r([1, 2, 3], [1, 3, 2])), 3)
    0.5
    """
    return Moments.of(observed, predicted, axis).r


def nse(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Nash-Sutcliffe efficiency, 1 - MSE / variance: the R² of scikit-learn and of the ET literature.

    >>> float(nse([1, 2, 3], [2, 2, 2]))  # no better than the mean
    0.0
    """
    return Moments.of(observed, predicted, axis).nse


def anomalies(values: ArrayLike, groups: ArrayLike) -> NDArray:
    """Values minus the mean of their group along the first axis; `groups` is the calendar month, say.

    A value alone in its group has no anomaly, and gives NaN.

    >>> anomalies([10, 50, 14], ["Jan", "Jul", "Jan"])
    array([-2., nan,  2.])
    """
    values = np.asarray(values, np.float64)
    names, numbers = np.unique(groups, return_inverse=True)
    known, (sums, counts) = np.isfinite(values), np.zeros((2, len(names), *values.shape[1:]))
    np.add.at(sums, numbers, np.where(known, values, 0.0))
    np.add.at(counts, numbers, known.astype(np.float64))
    return values - _ratio(sums, counts * (counts > 1))[numbers]
