"""The table of learners. Each learns targets (row, component, lead) from `Predictors`."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from gridet.errors import InputError
from gridet.forecast.learners import classic
from gridet.forecast.learners.colony import BeeColonyNet
from gridet.forecast.learners.predictors import Predictors
from gridet.forecast.learners.ridge import Ridge


class Learner(Protocol):
    def fit(self, predictors: Predictors, targets: np.ndarray) -> None: ...

    def predict(self, predictors: Predictors) -> np.ndarray: ...


@dataclass(frozen=True)
class LearnerKind:
    """`make(seed, **options)` builds a learner; `grid` holds the options that a search tries."""

    make: Callable[..., Learner]
    grid: dict[str, tuple[Any, ...]]
    random: bool = True
    package: str | None = None
    extra: str | None = None

    def candidates(self) -> Iterator[dict[str, Any]]:
        return (
            dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())
        )


def _neural_net(seed: int, **options: Any) -> Learner:
    from gridet.forecast.learners.deep import Deep

    return Deep(seed, **options)


def _deep(convolution: bool, directions: int) -> LearnerKind:
    make = partial(_neural_net, convolution=convolution, directions=directions)
    return LearnerKind(make, {"width": (16, 32, 64), "rate": (0.003, 0.01)}, package="torch", extra="deep")


LEARNERS = {
    "ridge": LearnerKind(Ridge, {"seasonal": (0.0, 0.3, 0.7, 1.5)}, random=False),
    "rf": LearnerKind(classic.random_forest, {"leaf": (5, 20, 60), "share": (0.15, 0.3)}),
    "svr": LearnerKind(
        classic.support_vectors, {"cost": (0.1, 0.5, 3.0), "gamma": (0.05, 0.2)}, random=False
    ),
    "gpr": LearnerKind(classic.GaussianProcess, {"smoothness": (1.5, 2.5, np.inf)}, random=False),
    "mlp": LearnerKind(classic.perceptron, {"width": (16, 32, 64), "penalty": (0.01, 0.3)}),
    "xgboost": LearnerKind(
        classic.boosted_trees, {"depth": (2, 3, 5), "trees": (60, 150)}, package="xgboost", extra="xgboost"
    ),
    "abc-ann": LearnerKind(BeeColonyNet, {"penalty": (0.0001, 0.001, 0.01)}),
    "lstm": _deep(False, 1),
    "bilstm": _deep(False, 2),
    "cnn": _deep(True, 0),
    "cnn-lstm": _deep(True, 1),
    "cnn-bilstm": _deep(True, 2),
}


def require_extra(learner: str | None) -> None:
    kind = LEARNERS.get(learner or "")
    if kind and kind.package and find_spec(kind.package) is None:
        raise InputError(
            f"The learner '{learner}' needs {kind.package}, which is not installed. "
            f'In your clone of gridet, run: pip install ".[{kind.extra}]"'
        )
