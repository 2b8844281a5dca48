"""Intervals, learnt from a model's out-of-sample errors (origin, place, lead) in units of their scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtri, stdtrit

from gridet.analysis.statistics.scores import r
from gridet.forecast.learners.classic import tuned_process
from gridet.forecast.learners.colony import forage
from gridet.forecast.learners.predictors import evenly

SEASON_ORIGINS = 150  # a season is widened until it holds this many
CWC_STEEPNESS = 50.0
LUBE_HIDDEN = 3
LUBE_ROWS = 4000
LUBE_CYCLES = 80
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Situation:
    """What an interval's width may depend on.

    `departures` (origin, place, lead) are the forecasts' departures from climatology. `months` (origin, lead)
    are the calendar months that they are for, counted from 0.
    """

    departures: np.ndarray
    months: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Situation"]) -> "Situation":
        return cls(
            np.concatenate([part.departures for part in parts]),
            np.concatenate([part.months for part in parts]),
        )

    @property
    def features(self) -> np.ndarray:
        """(origin, place, lead, feature)."""
        angle = self.months[:, None] * np.pi / 6
        nearness = 1 / np.arange(1, self.months.shape[1] + 1)
        return np.stack(np.broadcast_arrays(self.departures, np.cos(angle), np.sin(angle), nearness), axis=-1)


class Interval(Protocol):
    def reach(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest error to allow for."""
        ...


class Conformal:
    """Quantiles of past errors at the same lead and in the same season, each side on its own."""

    def __init__(self, errors: np.ndarray, situation: Situation, level: float, seed: int) -> None:
        self.table = np.empty((2, 12, errors.shape[-1]))
        for lead in range(errors.shape[-1]):
            seen = np.isfinite(errors[..., lead]).any(1)
            own, months = errors[seen, :, lead], situation.months[seen, lead]
            share = _independent_share(own)
            for month in range(12):
                apart = np.abs((months - month + 6) % 12 - 6)
                width = np.searchsorted(np.bincount(apart).cumsum(), SEASON_ORIGINS)
                self.table[:, month, lead] = _quantiles(own[apart <= max(width, 1)], level, share)

    def reach(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        below, above = self.table[:, situation.months, np.arange(self.table.shape[-1])][:, :, None]
        return below, above


def _independent_share(errors: np.ndarray) -> float:
    """How many independent errors these (origin, place) are worth, as a share of their number."""
    likeness = np.nan_to_num(r(errors[1:], errors[:-1])).clip(0, 1)
    return (1 - likeness) / (1 + likeness)


def _quantiles(errors: np.ndarray, level: float, share: float) -> np.ndarray:
    """Bounds that hold a new error with probability `level`, allowing for the size of the sample.

    Places that err together count as fewer, by Kish's design effect: copies of one place count as one.
    """
    squares, tails = np.nansum(errors**2), np.array([1 - level, 1 + level]) / 2
    distinct = min((squares + 1e-12) / (np.sum(np.nansum(errors, axis=1) ** 2) + 1e-12), 1)
    errors = errors[np.isfinite(errors)]
    count = distinct * len(errors)
    if (share * count + 1) * tails[0] >= 1:
        # The ranks of Weibull's rule among so many errors.
        return np.quantile(errors, (tails * (count + 1) - 0.5) / count, method="hazen")
    # Too few to reach so far into the tails: Student's t, with one error of the usual size added.
    freedom = 2 * share / (1 + share**2) * count + 2
    return stdtrit(freedom, tails) * np.sqrt((distinct * squares + 1) / (count + 1))


def coverage_width(width: float, coverage: float, level: float, training: bool = False) -> float:
    """The coverage-width criterion (CWC). Outside training, only too low a coverage is penalised.

    >>> [round(float(coverage_width(0.2, coverage, level=0.9)), 3) for coverage in (0.95, 0.88)]
    [0.2, 0.744]
    """
    return width * (1 + (training | (coverage < level)) * np.exp(-CWC_STEEPNESS * (coverage - level)))


def _sample(errors: np.ndarray, situation: Situation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The typical error at each lead, then rows of features, and their errors in units of that error."""
    known = np.isfinite(errors)
    sizes = np.sqrt((np.nansum(errors**2, axis=(0, 1)) + 1e-6) / (known.sum((0, 1)) + 1e-6))
    if not known.any():
        return sizes, situation.features[0, 0, :1], np.zeros(1)
    return sizes, situation.features[known], (errors / sizes)[known]


class Lube:
    """A network with two outputs, which a bee colony trains on CWC.

    CWC's minimum lies above the level asked for, so one factor then scales the widths to that level.
    """

    def __init__(self, errors: np.ndarray, situation: Situation, level: float, seed: int) -> None:
        self.sizes, features, errors = _sample(errors, situation)
        rows = evenly(len(errors), LUBE_ROWS)
        some_features, some_errors = features[rows], errors[rows]

        def cost(weights: np.ndarray) -> float:
            below, above = self._bounds(some_features, weights)
            coverage = np.mean((below <= some_errors) & (some_errors <= above))
            return coverage_width(float(np.mean(above - below)), coverage, level, training=True)

        self.weights = forage(cost, 2 + LUBE_HIDDEN * (features.shape[1] + 2), LUBE_CYCLES, seed)
        below, above = self._bounds(features, self.weights)
        self.sizes = self.sizes * np.quantile(
            np.maximum(errors / below, errors / above), level, method="weibull"
        )

    def reach(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        below, above = self._bounds(situation.features, self.weights)
        return below * self.sizes, above * self.sizes

    @staticmethod
    def _bounds(features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's bounds. Limited weights and an exponential output keep the width above zero."""
        layers = weights[2:].reshape(LUBE_HIDDEN, -1)
        widths = 2 * np.exp(weights[:2] + 0.15 * np.tanh(features @ layers[:, 2:].T) @ layers[:, :2])
        return -widths[..., 0], widths[..., 1]


class Gaussian:
    """The predictive distribution of a Gaussian process of the errors."""

    def __init__(self, errors: np.ndarray, situation: Situation, level: float, seed: int) -> None:
        sizes, features, errors = _sample(errors, situation)
        self.process = tuned_process(features, errors)
        # The process was fitted to a sample, so scale its spread to all the errors.
        mean, spread = self._predict(features)
        self.sizes = sizes
        self.quantile = ndtri((1 + level) / 2) * np.sqrt(np.mean(((errors - mean) / spread) ** 2))

    def reach(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        mean, spread = self._predict(situation.features)
        return self.sizes * (mean - self.quantile * spread), self.sizes * (mean + self.quantile * spread)

    def _predict(self, features: np.ndarray) -> np.ndarray:
        rows = features.reshape(-1, features.shape[-1])
        parts = np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE)
        moments = np.hstack([self.process.predict(part, return_std=True) for part in parts])
        return moments.reshape(2, *features.shape[:-1])


INTERVALS: dict[str, Callable[..., Interval]] = {"conformal": Conformal, "lube": Lube, "gpr": Gaussian}
