"""A fitted model: from a problem and its origins to forecasts with intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridet.forecast.intervals.feedback import widening
from gridet.forecast.intervals.methods import INTERVALS, Interval, Situation
from gridet.forecast.learners.catalogue import LEARNERS
from gridet.forecast.learners.predictors import Predictors
from gridet.forecast.models.folds import (
    FOLDS,
    ONE_FOLD,
    Exercise,
    Fold,
    best_options,
    folds_of,
    true_anomalies,
)
from gridet.forecast.models.samples import Sampler, Samples
from gridet.forecast.models.shrinkage import blend_weights
from gridet.forecast.models.training import TrainedLearner
from gridet.forecast.outlook import members
from gridet.forecast.series.problem import Problem
from gridet.forecast.series.seasons import standardise
from gridet.forecast.settings import DEFAULT, OUTLOOK, ForecastSettings, ModelName
from gridet.physics.years import mean_of_known

if TYPE_CHECKING:
    from gridet.forecast.outlook.weather import WeatherForecast

HINDCAST = " (hindcast)"
LEAST_REACH = 0.01  # the least distance from a forecast to its bounds
# The outlook does not know that wet and dry years come in runs. The default adds this share of the ridge's
# forecast to it for that.
LASTING_WEATHER = 0.25


class Prediction(NamedTuple):
    """Each is (origin, place, lead)."""

    forecast: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of_members(cls, depths: np.ndarray, level: float) -> Prediction:
        """The mean and interval of an ensemble, whose members lie along the first axis."""
        lower, upper = members.interval(depths, level)
        return cls(mean_of_known(depths), np.maximum(lower, 0), upper)


@dataclass(frozen=True)
class Model:
    """A fitted model. Baselines such as climatology have no `sampler`.

    Only the default model has `weights`, and the `plain` ridge regression that it blends in.
    """

    name: ModelName
    sampler: Sampler | None = None
    trained: TrainedLearner | None = None
    plain: TrainedLearner | None = None
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    interval: Interval | None = None
    widening: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))  # (origin, lead), from the cut on

    @property
    def label(self) -> str:
        return self.name.label + (HINDCAST if self.sampler and self.sampler.hindcast else "")

    def predictors(self, problem: Problem, origins: range) -> Predictors | None:
        return self.sampler.predictors(problem, origins) if self.sampler else None

    def point(self, problem: Problem, origins: range, predictors: Predictors | None) -> np.ndarray:
        if self.trained is None or predictors is None:
            return self._restore(problem, origins, None)
        places = problem.series.shape[1]
        anomalies = self.trained(predictors, places)
        if self.plain:
            plain = self.plain(predictors.without_components(), places)
            anomalies = self._blend(_chain(problem, origins, anomalies, plain))
        return self._restore(problem, origins, anomalies)

    def predict(self, problem: Problem, origins: range) -> Prediction:
        return self.bounded(problem, origins, self.point(problem, origins, self.predictors(problem, origins)))

    def bounded(self, problem: Problem, origins: range, forecast: np.ndarray) -> Prediction:
        situation, scale = _situation(problem, origins, forecast)
        lower, upper = (
            np.clip(forecast + self.widening[:, None] * scale * reach, *problem.limits)
            for reach in self._reach(situation)
        )
        return Prediction(forecast, lower, upper)

    def adapted(self, problem: Problem, origins: range, forecast: np.ndarray, level: float) -> Model:
        """This model, with the interval at each of `origins` adjusted for the misses before it."""
        situation, scale = _situation(problem, origins, forecast)
        errors = standardise(problem.ahead(problem.observed, origins), forecast, scale)
        return replace(self, widening=self._widening(errors, situation, problem.leads, level))

    def _widening(self, errors: np.ndarray, situation: Situation, leads: range, level: float) -> np.ndarray:
        below, above = self._reach(situation)
        return widening(np.maximum(errors / below, errors / above), leads, level, self.widening[-1])

    def _reach(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        assert self.interval is not None
        below, above = self.interval.reach(situation)
        return np.minimum(below, -LEAST_REACH), np.maximum(above, LEAST_REACH)

    def retrained(self, samples: Samples, seed: int) -> Model:
        kind = LEARNERS[str(self.name.learner)]
        return replace(self, trained=TrainedLearner.train(kind, samples, seed, self.options))

    def pruned(self) -> Model:
        """The same forecasts, but with no decomposition where the hybrid has no weight at any lead."""
        if self.plain is None or self.sampler is None or self.weights["hybrid"].any():
            return self
        splitter = replace(self.sampler.splitter, method=None)
        return replace(self, sampler=replace(self.sampler, splitter=splitter), trained=self.plain)

    def _blend(self, chain: dict[str, np.ndarray]) -> np.ndarray:
        return np.sum([self.weights[name] * anomalies for name, anomalies in chain.items()], axis=0)

    def _restore(self, problem: Problem, origins: range, anomalies: np.ndarray | None) -> np.ndarray:
        forecast, spread = problem.climatology(origins)
        if anomalies is not None:
            forecast = forecast + spread * problem.departures(origins, anomalies)
        elif self.name.label == "persistence":
            last = problem.persistence(origins)
            forecast = np.where(np.isnan(last + forecast), forecast, last)
        elif self.name.label == "hargreaves" and problem.history.hargreaves is not None:
            forecast = problem.ahead(problem.history.hargreaves, origins)
        return np.clip(forecast, *problem.limits)


@dataclass(frozen=True)
class Outlook(Model):
    """A run's own model on past years' weather. Its interval is the spread of those years."""

    level: float = 0.9
    weather: WeatherForecast | None = None

    def point(self, problem: Problem, origins: range, predictors: Predictors | None) -> np.ndarray:
        return mean_of_known(self._members(problem, origins))

    def predict(self, problem: Problem, origins: range) -> Prediction:
        return Prediction.of_members(self._members(problem, origins), self.level)

    def bounded(self, problem: Problem, origins: range, forecast: np.ndarray) -> Prediction:
        return self.predict(problem, origins)

    def adapted(self, problem: Problem, origins: range, forecast: np.ndarray, level: float) -> Model:
        return self

    def _members(self, problem: Problem, origins: range) -> np.ndarray:
        depths = problem.outlook(origins, self.weather)
        if problem.ensemble.made_the_maps:
            return depths
        return np.maximum(depths - problem.ahead(problem.outlook_bias, origins), 0)


def fit_model(
    problem: Problem, name: ModelName, settings: ForecastSettings, hindcast: bool = False
) -> tuple[Model, Samples | None]:
    """Learn from the steps before the cut. The samples come back too, since they are costly to make."""
    if name.label == OUTLOOK:
        return Outlook(name, level=settings.level), None
    if name.learner is None:
        folds = folds_of(problem, FOLDS)
        return _calibrated(Model(name), folds, [None] * len(folds), settings), None
    kind, seed = LEARNERS[name.learner], settings.seed
    sampler = Sampler.fit(problem, name, settings, hindcast)
    search = settings.search and name.label != DEFAULT
    folds = folds_of(problem, FOLDS if search or name.learner == "ridge" else ONE_FOLD)
    exercises = [Exercise.of(fold, sampler) for fold in folds]
    options = best_options(kind, folds, exercises, seed) if search else {}
    anomalies = [exercise.anomalies(kind, seed, options) for exercise in exercises]
    samples = sampler.samples(problem)
    model = Model(name, sampler, options=options).retrained(samples, seed)
    if name.label == DEFAULT:
        chains = [
            _chain(
                fold.problem, fold.origins, hybrid, exercise.without_components().anomalies(kind, seed, {})
            )
            for fold, exercise, hybrid in zip(folds, exercises, anomalies, strict=True)
        ]
        joined = {part: np.concatenate([chain[part] for chain in chains]) for part in chains[0]}
        weights = blend_weights(joined, true_anomalies(folds), problem.step.spell)
        model = replace(
            model, plain=TrainedLearner.train(kind, samples.without_components(), seed, {}), weights=weights
        )
        anomalies = [model._blend(chain) for chain in chains]
    return _calibrated(model, folds, anomalies, settings), samples


def _chain(problem: Problem, origins: range, hybrid: np.ndarray, plain: np.ndarray) -> dict[str, np.ndarray]:
    persistence = problem.persistent_anomalies(origins) if problem.leads[0] else np.zeros_like(plain)
    chain = {"ridge": plain, "persistence": persistence, "hybrid": hybrid}
    if problem.history.ensemble:
        chain[OUTLOOK] = problem.outlook_anomalies(origins) + LASTING_WEATHER * plain
    return chain


def _situation(problem: Problem, origins: range, forecast: np.ndarray) -> tuple[Situation, np.ndarray]:
    """What an interval may depend on, and the unit in which errors are measured."""
    centre, spread = problem.climatology(origins)
    months = problem.dates.month.to_numpy()[problem.steps_ahead(origins)] - 1
    departures = np.nan_to_num(standardise(forecast, centre, spread))
    return Situation(departures, months), spread * problem.difficulty


def _calibrated(
    model: Model, folds: list[Fold], anomalies: Sequence[np.ndarray | None], settings: ForecastSettings
) -> Model:
    """The model with an interval, from the anomalies that it forecast in each fold."""
    parts, situations = [], []
    for fold, own in zip(folds, anomalies, strict=True):
        forecast = model._restore(fold.problem, fold.origins, own)
        situation, scale = _situation(fold.problem, fold.origins, forecast)
        parts.append(standardise(fold.ahead(fold.problem.observed), forecast, scale))
        situations.append(situation)
    errors, situation, leads = np.concatenate(parts), Situation.joined(situations), folds[0].problem.leads
    interval = INTERVALS[settings.interval](errors, situation, settings.level, settings.seed)
    model = replace(model, interval=interval, widening=np.ones((1, len(leads))))
    return replace(model, widening=model._widening(errors, situation, leads, settings.level)[-1:])
