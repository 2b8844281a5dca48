"""The distributions behind the indices, each as (location, scale, shape).

The L-moment estimators are those of Hosking and Wallis (1997, appendix).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import poch

from gridet.drought.samples import Sample
from gridet.drought.scores import gamma_scores, logistic_scores, normal_scores

Parameters = tuple[np.ndarray, np.ndarray, np.ndarray]


def _gamma_by_moments(sample: Sample) -> Parameters:
    mean, variation = sample.mean, sample.l_scale / sample.mean
    low, high = np.pi * variation**2, 1 - variation
    shape = np.where(
        variation < 0.5,
        (1 - 0.3080 * low) / (low * (1 - 0.05812 * low + 0.01765 * low**2)),
        high * (0.7213 - 0.5947 * high) / (1 - 2.1817 * high + 1.2113 * high**2),
    )
    return np.zeros_like(mean), mean / shape, shape


def _gamma_by_likelihood(sample: Sample) -> Parameters:
    """Thom's (1958) approximation, as in McKee's SPI."""
    mean, logs = sample.mean, np.log(sample.values)
    gap = np.log(mean) - logs.sum(axis=1, where=logs < np.inf) / sample.size
    shape = (1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap)
    return np.zeros_like(mean), mean / shape, shape


def _pearson_by_moments(sample: Sample) -> Parameters:
    """A shifted gamma distribution. A negative scale mirrors it, for a sample with negative skew."""
    mean, spread, skew = sample.mean, sample.l_scale, sample.l_skewness
    size = np.clip(np.abs(skew), 1e-5, 0.999)
    low, high = 3 * np.pi * size**2, 1 - size
    shape = np.where(
        size < 1 / 3,
        (1 + 0.2906 * low) / (low * (1 + 0.1882 * low + 0.0442 * low**2)),
        high
        * (0.36067 - 0.59567 * high + 0.25361 * high**2)
        / (1 - 2.78861 * high + 2.56096 * high**2 - 0.77045 * high**3),
    )
    scale = np.copysign(spread * np.sqrt(np.pi) / poch(shape, 0.5), skew)
    return mean - shape * scale, scale, shape


def _logistic_by_moments(sample: Sample) -> Parameters:
    """The three-parameter log-logistic in its generalised logistic form, which allows either skew."""
    mean, spread, skew = sample.mean, sample.l_scale, sample.l_skewness
    shape = -np.copysign(np.clip(np.abs(skew), 1e-6, 0.999), skew)
    scale = spread * np.sinc(shape)
    return mean - (scale - spread) / shape, scale, shape


def _normal_by_moments(sample: Sample) -> Parameters:
    return sample.mean, np.sqrt(sample.variance), np.zeros_like(sample.mean)


class Distribution(NamedTuple):
    """With `zeros_apart`, it is fitted to the totals above zero alone."""

    estimators: dict[str, Callable[[Sample], Parameters]]
    scores: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]
    zeros_apart: bool


DISTRIBUTIONS = {
    "gamma": Distribution({"pwm": _gamma_by_moments, "ml": _gamma_by_likelihood}, gamma_scores, True),
    "pearson3": Distribution({"pwm": _pearson_by_moments}, gamma_scores, True),
    "log-logistic": Distribution({"pwm": _logistic_by_moments}, logistic_scores, False),
    "normal": Distribution({"pwm": _normal_by_moments}, normal_scores, False),
}
