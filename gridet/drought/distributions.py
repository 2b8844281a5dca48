"""The distributions behind the indices, each as (location, scale, shape).

Estimators take samples along the last axis, with NaN for a missing value. The L-moment estimators are
those of Hosking and Wallis (1997, appendix), on unbiased probability-weighted moments.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, poch

from gridet.compiled import kernel

Parameters = tuple[np.ndarray, np.ndarray, np.ndarray]
# From this shape on, the saddlepoint formula gives the index to within 1e-4.
SADDLEPOINT_SHAPE = 6.0


def l_moments(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the L-scale and the L-skewness.

    >>> np.round(l_moments(np.array([1.0, 2, 3, 10])), 3)
    array([4.   , 2.333, 0.643])
    """
    ordered = np.sort(sample)
    missing = np.isnan(ordered)
    count = sample.shape[-1] - missing.sum(axis=-1)
    ordered[missing] = 0
    rank = np.arange(sample.shape[-1], dtype=float)
    b0 = ordered.sum(axis=-1) / count
    b1 = np.einsum("...i,i", ordered, rank) / (count * (count - 1))
    b2 = np.einsum("...i,i", ordered, rank * (rank - 1)) / (count * (count - 1) * (count - 2))
    return b0, 2 * b1 - b0, (6 * b2 - 6 * b1 + b0) / (2 * b1 - b0)


def _gamma_by_moments(sample: np.ndarray) -> Parameters:
    mean, spread, _ = l_moments(sample)
    variation = spread / mean
    low, high = np.pi * variation**2, 1 - variation
    shape = np.where(
        variation < 0.5,
        (1 - 0.3080 * low) / (low * (1 - 0.05812 * low + 0.01765 * low**2)),
        high * (0.7213 - 0.5947 * high) / (1 - 2.1817 * high + 1.2113 * high**2),
    )
    return np.zeros_like(mean), mean / shape, shape


def _gamma_by_likelihood(sample: np.ndarray) -> Parameters:
    """Thom's (1958) approximation, as in McKee's SPI."""
    count = (~np.isnan(sample)).sum(axis=-1)
    mean = np.nansum(sample, axis=-1) / count
    gap = np.log(mean) - np.nansum(np.log(sample), axis=-1) / count
    shape = (1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap)
    return np.zeros_like(mean), mean / shape, shape


def _pearson_by_moments(sample: np.ndarray) -> Parameters:
    """A shifted gamma distribution. A negative scale mirrors it, for a sample with negative skew."""
    mean, spread, skew = l_moments(sample)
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


def _logistic_by_moments(sample: np.ndarray) -> Parameters:
    """The three-parameter log-logistic in its generalised logistic form, which allows either skew."""
    mean, spread, skew = l_moments(sample)
    shape = -np.copysign(np.clip(np.abs(skew), 1e-6, 0.999), skew)
    scale = spread * np.sinc(shape)
    return mean - (scale - spread) / shape, scale, shape


def _normal_by_moments(sample: np.ndarray) -> Parameters:
    count = (~np.isnan(sample)).sum(axis=-1)
    mean = np.nansum(sample, axis=-1) / count
    variance = np.nansum((sample - mean[..., None]) ** 2, axis=-1) / (count - 1)
    return mean, np.sqrt(variance), np.zeros_like(mean)


@kernel(fastmath={"arcp", "contract"})
def _gamma_share(x: np.ndarray, shape: np.ndarray, out: np.ndarray) -> None:
    """The regularised incomplete gamma function of `x` (row, place), for each place's `shape`."""
    for place in range(x.shape[1]):
        a = shape[place]
        log_gamma, root = math.lgamma(a + 1), math.sqrt(a)
        for row in range(x.shape[0]):
            value = x[row, place]
            if math.isnan(value + a):
                share = math.nan
            elif value <= 0:
                share = 0.0
            elif value > a + 8 * root + 16:
                share = 1.0
            elif a >= SADDLEPOINT_SHAPE:
                # Barndorff-Nielsen's r*, and a quadratic fitted to its error, which falls as a^-1.5.
                eta, bend = value / a - 1, 1 / 3
                if abs(eta) > 1e-3:
                    excess = eta
                    eta = math.copysign(math.sqrt(2 * (excess - math.log(value / a))), excess)
                    bend = math.log(excess / eta) / eta
                else:
                    eta -= eta * eta / 3
                score = eta * root + (bend + (0.008 + eta * (0.003 - 0.0017 * eta)) / a) / root
                share = 0.5 * math.erfc(-score / math.sqrt(2))
            else:
                term = total = 1.0
                below = a
                while term > 1e-8 * total:
                    # Two terms a turn share one division.
                    step = term * value / ((below + 1) * (below + 2))
                    term = step * value
                    total += step * (below + 2) + term
                    below += 2
                share = min(total * math.exp(a * math.log(value) - value - log_gamma), 1.0)
            out[row, place] = share


def _gamma_probability(reduced: np.ndarray, scale: np.ndarray, shape: np.ndarray) -> np.ndarray:
    share = np.empty(reduced.shape)
    _gamma_share(np.ascontiguousarray(reduced), np.array(shape), share)
    return np.where(scale < 0, 1 - share, share) if (scale < 0).any() else share


def _logistic_probability(reduced: np.ndarray, scale: np.ndarray, shape: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 + np.exp(np.log(np.maximum(1 - shape * reduced, 0)) / shape))


def _normal_probability(reduced: np.ndarray, scale: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return ndtr(reduced)


class Distribution(NamedTuple):
    """`probability` takes (value - location) / scale as (row, place), and each place's scale and shape."""

    estimators: dict[str, Callable[[np.ndarray], Parameters]]
    probability: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    zeros_apart: bool


DISTRIBUTIONS = {
    "gamma": Distribution({"pwm": _gamma_by_moments, "ml": _gamma_by_likelihood}, _gamma_probability, True),
    "pearson3": Distribution({"pwm": _pearson_by_moments}, _gamma_probability, True),
    "log-logistic": Distribution({"pwm": _logistic_by_moments}, _logistic_probability, False),
    "normal": Distribution({"pwm": _normal_by_moments}, _normal_probability, False),
}
