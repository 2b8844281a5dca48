"""Scores of predicted against observed values.

Each takes `(observed, predicted)`, which broadcast, and uses only the places where both are finite.
With `axis=None` the result is a float; otherwise that axis is reduced. What is undefined is NaN.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Axis = int | tuple[int, ...] | None

# A spread this small beside the mean is rounding, not variation.
_FLAT = 1e-24


def _ratio(top: Any, bottom: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, np.divide(top, bottom), np.nan)[()]


def _paired(observed: ArrayLike, predicted: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
    observed, predicted = np.asarray(observed, np.float64), np.asarray(predicted, np.float64)
    both = np.isfinite(observed) & np.isfinite(predicted)
    return np.where(both, observed, 0.0), np.where(both, predicted, 0.0), both


@dataclass(frozen=True)
class Moments:
    """The means over pairs from which every score follows. Cells' moments pool into a region's."""

    count: Any
    observed: Any
    predicted: Any
    observed_variance: Any
    predicted_variance: Any
    covariance: Any
    mse: Any
    mae: Any

    @classmethod
    def of(cls, observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> "Moments":
        x, y, both = _paired(observed, predicted)
        count = both.sum(axis, keepdims=True)

        def mean(values: NDArray) -> NDArray:
            return _ratio(values.sum(axis, keepdims=True), count)

        error = y - x
        mse, mae, x_mean, y_mean = mean(error * error), mean(np.abs(error)), mean(x), mean(y)
        x, y = (x - x_mean) * both, (y - y_mean) * both
        x_variance, y_variance = mean(x * x), mean(y * y)
        x_variance, y_variance = (
            x_variance * (x_variance > _FLAT * x_mean**2),
            y_variance * (y_variance > _FLAT * y_mean**2),
        )
        parts = count, x_mean, y_mean, x_variance, y_variance, mean(x * y), mse, mae
        return cls(*(np.squeeze(part, axis)[()] for part in parts))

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


def rmse(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Root mean squared error."""
    x, y, both = _paired(observed, predicted)
    return np.sqrt(_ratio(np.square(y - x).sum(axis), both.sum(axis)))


def r(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Pearson's correlation."""
    return Moments.of(observed, predicted, axis).r


def nse(observed: ArrayLike, predicted: ArrayLike, axis: Axis = None) -> Any:
    """Nash-Sutcliffe efficiency, 1 - MSE / variance: the R² of scikit-learn and of the ET literature."""
    return Moments.of(observed, predicted, axis).nse


def anomalies(values: ArrayLike, groups: ArrayLike) -> NDArray:
    """Values minus the mean of their group along the first axis; `groups` is the calendar month, say.

    A value alone in its group has no anomaly, and gives NaN.
    """
    values = np.asarray(values, np.float64)
    names, numbers = np.unique(groups, return_inverse=True)
    known, (sums, counts) = np.isfinite(values), np.zeros((2, len(names), *values.shape[1:]))
    np.add.at(sums, numbers, np.where(known, values, 0.0))
    np.add.at(counts, numbers, known.astype(np.float64))
    return values - _ratio(sums, counts * (counts > 1))[numbers]
