"""Backtests within the past. They measure a model's errors, weigh it against others and choose its settings.

Each fold fits the climate again. A climate that had seen the fold's answers would hide drift, and make the
errors of short records look too small.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gridet.forecast.learners.catalogue import LearnerKind
from gridet.forecast.learners.predictors import Predictors
from gridet.forecast.models.samples import Sampler, Samples
from gridet.forecast.models.training import TrainedLearner
from gridet.forecast.series.problem import Problem

# Where folds begin, as shares of the past. Learners that are costly to refit get one.
FOLDS = (1 / 2, 2 / 3, 5 / 6)
ONE_FOLD = (0.6,)


@dataclass(frozen=True)
class Fold:
    """One backtest within the past. `problem` learns from before `origins`, and is scored up to `end`."""

    problem: Problem
    origins: range
    end: int

    def ahead(self, values: np.ndarray) -> np.ndarray:
        return self.problem.ahead(values, self.origins, self.end)


def folds_of(problem: Problem, shares: tuple[float, ...]) -> list[Fold]:
    earliest = problem.earliest_cut
    cuts = sorted({problem.cut, *(max(round(share * problem.cut), earliest) for share in shares)})
    return [
        Fold(problem.cut_at(start), problem.origins_for(start, stop), problem.cut)
        for start, stop in pairwise(cuts)
    ]


@dataclass(frozen=True)
class Exercise:
    """A fold as a learner sees it: what to learn from, and what to predict."""

    samples: Samples
    predictors: Predictors

    @classmethod
    def of(cls, fold: Fold, sampler: Sampler) -> "Exercise":
        return cls(
            sampler.samples(fold.problem), sampler.predictors(fold.problem, fold.origins, workers=None)
        )

    def without_components(self) -> "Exercise":
        return replace(
            self, samples=self.samples.without_components(), predictors=self.predictors.without_components()
        )

    def anomalies(self, kind: LearnerKind, seed: int, options: dict[str, Any]) -> np.ndarray:
        return TrainedLearner.train(kind, self.samples, seed, options)(
            self.predictors, self.samples.targets.shape[1]
        )


def true_anomalies(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([fold.ahead(fold.problem.anomalies) for fold in folds])


def best_options(
    kind: LearnerKind, folds: list[Fold], exercises: list[Exercise], seed: int
) -> dict[str, Any]:
    """A grid search."""
    truth = true_anomalies(folds)

    def error(options: dict[str, Any]) -> float:
        predicted = np.concatenate([exercise.anomalies(kind, seed, options) for exercise in exercises])
        return float(np.nansum((predicted - truth) ** 2))

    return min(kind.candidates(), key=error)
