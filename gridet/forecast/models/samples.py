"""Rows to learn from and to predict: one for each origin and place, in order of time."""

from dataclasses import dataclass, replace

import numpy as np

from gridet.forecast.learners.predictors import Predictors
from gridet.forecast.models.components import Splitter, windows
from gridet.forecast.series.problem import WILDEST, Problem, running_mean
from gridet.forecast.series.seasons import season_angle
from gridet.forecast.settings import ForecastSettings, ModelName


@dataclass(frozen=True)
class Samples:
    """`targets` is (origin, place, component, lead): each component's newest value at that lead.

    The components of a target sum to its anomaly. It is NaN in gaps and from the cut on.
    """

    predictors: Predictors
    targets: np.ndarray

    def without_components(self) -> "Samples":
        return replace(
            self, predictors=self.predictors.without_components(), targets=self.targets.sum(2, keepdims=True)
        )


@dataclass(frozen=True)
class Sampler:
    """Makes a learner's rows: the series and then any weather, or with `same_day` the weather alone."""

    splitter: Splitter
    lags: int
    same_day: bool
    hindcast: bool

    @classmethod
    def fit(cls, problem: Problem, name: ModelName, settings: ForecastSettings, hindcast: bool) -> "Sampler":
        step, same_day = problem.step, bool(settings.same_day)
        components = settings.components or step.components
        splitter = Splitter(
            name.method, components, step.window, settings.denoise, settings.second, settings.seed
        )
        sampler = cls(splitter, settings.lags or (1 if same_day else step.lags), same_day, hindcast)
        if settings.regroup and name.method:
            return replace(sampler, splitter=splitter.regrouped(sampler._series(problem)[: problem.cut]))
        return sampler

    def predictors(self, problem: Problem, origins: range, workers: int | None = 1) -> Predictors:
        places = problem.filled.shape[1]
        series = self._series(problem)
        shape = (len(origins) * places, -1, self.lags)
        direct, components = windows(series, origins, self.lags).reshape(shape), []
        if self.splitter.active:
            if self.hindcast:
                tails = self.splitter.leaky_tails(series, origins, self.lags)
            else:
                tails = self.splitter.tails(series, origins, self.lags, workers)
            if self.splitter.denoise:
                direct = tails.sum(2).reshape(shape)
            if self.splitter.method:
                components = [tails.reshape(shape)]
        angle = np.repeat(season_angle(problem.dates)[origins], places)
        context = [np.cos(angle), np.sin(angle)]
        if not self.same_day:
            known = np.clip(problem.anomalies, -WILDEST, WILDEST)
            context += [running_mean(known, life)[origins].ravel() for life in problem.step.half_lives]
            if problem.weather.size:
                direct = np.hstack([direct, windows(problem.weather, origins, self.lags).reshape(shape)])
        sequence = np.concatenate([direct, *components], axis=1, dtype=np.float32)
        return Predictors(sequence, np.column_stack(context), direct.shape[1])

    def samples(self, problem: Problem) -> Samples:
        origins = learning_origins(problem)
        predictors = self.predictors(problem, origins, workers=None)
        ends = problem.anomalies[: problem.cut, :, None]
        if self.splitter.method and not self.same_day:
            slower = np.zeros((*ends.shape[:2], predictors.sequence.shape[1] - predictors.direct - 1))
            slower[origins] = predictors.sequence[:, predictors.direct + 1 :, -1].reshape(
                slower[origins].shape
            )
            # The fastest component takes what denoising removed, so that the targets sum to the truth.
            ends = np.concatenate([ends - slower.sum(-1, keepdims=True), slower], axis=-1)
        targets = problem.ahead(ends, origins)
        missing = np.isnan(targets).any(2, keepdims=True)
        return Samples(predictors, np.where(missing, np.nan, targets))

    def _series(self, problem: Problem) -> np.ndarray:
        """What is decomposed, as (time, series)."""
        return problem.weather.reshape(len(problem.weather), -1) if self.same_day else problem.filled


def learning_origins(problem: Problem) -> range:
    return range(problem.step.lags // 2, problem.cut)
