"""Rolling origins over the end of a record, with models that learnt from what came before."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.forecast.backtests.tally import Tally, origin_gains, place_sums, scores_of
from gridet.forecast.learners.catalogue import LEARNERS
from gridet.forecast.models.model import Model, Prediction, fit_model
from gridet.forecast.models.samples import learning_origins
from gridet.forecast.series.problem import Problem
from gridet.forecast.settings import BASELINES, DEFAULT, ForecastSettings, ModelName

TRAINING_SHARE = 0.8
HOLDOUT_STEPS = (5, 7, 10)


def training_steps(count: int) -> int:
    """How many of `count` steps a backtest learns from."""
    return round(TRAINING_SHARE * count)


def contenders(settings: ForecastSettings, hargreaves: bool = False) -> list[tuple[ModelName, bool]]:
    """Each model of a backtest, and whether it is a hindcast, which lets the future leak in."""
    baselines = ["hargreaves"] * hargreaves + ["climatology"] if settings.same_day else list(BASELINES)
    asked = [name for name in settings.names if name.label not in BASELINES]
    entries = []
    for name in dict.fromkeys([ModelName.parse(DEFAULT), *asked, *map(ModelName, baselines)]):
        leaks = settings.protocol == "paper" and name.learner and (name.method or settings.denoise)
        entries += [(name, False), (name, True)] if leaks else [(name, False)]
    return entries


@dataclass(frozen=True)
class Trial:
    model: Model
    prediction: Prediction
    tally: Tally


@dataclass(frozen=True)
class Backtest:
    problem: Problem
    settings: ForecastSettings

    @property
    def origins(self) -> range:
        return self.problem.origins_for(self.problem.cut, len(self.problem.observed))

    @cached_property
    def observed(self) -> np.ndarray:
        return self.problem.ahead(self.problem.observed, self.origins)

    @cached_property
    def baseline(self) -> np.ndarray:
        return Model(ModelName("climatology")).point(self.problem, self.origins, None)

    def run(self, name: ModelName, hindcast: bool) -> Trial:
        problem, origins, settings, start = self.problem, self.origins, self.settings, time.perf_counter()
        model, samples = fit_model(problem, name, settings, hindcast)
        predictors = model.predictors(problem, origins)
        forecast = model.point(problem, origins, predictors)
        model = model.adapted(problem, origins, forecast, settings.level)
        prediction = model.bounded(problem, origins, forecast)
        seconds = time.perf_counter() - start

        past = learning_origins(problem)
        fitted = model.point(problem, past, samples.predictors if samples else None)
        training = self._point_sums(problem.ahead(problem.observed, past, problem.cut), fitted)
        test = place_sums(self.observed, prediction, settings.level).sum(1)
        seeds = [test, test]  # with nothing random, the spread is known to be zero
        if samples and LEARNERS[str(name.learner)].random:
            others = (
                model.retrained(samples, settings.seed + repeat) for repeat in range(1, settings.repeats)
            )
            seeds[1:] = [
                self._point_sums(self.observed, other.point(problem, origins, predictors)) for other in others
            ]
        gains = pd.DataFrame(
            origin_gains(self.observed, forecast, self.baseline), problem.dates[origins], problem.leads
        )
        return Trial(model, prediction, Tally(test, training, np.stack(seeds), gains, seconds))

    def rows(self, trial: Trial) -> pd.DataFrame:
        """Each forecast that could be scored. `date` is the day or month that it is for."""
        scored = np.isfinite(self.observed + trial.prediction.forecast)
        origin, _, lead = np.nonzero(scored)
        columns = {
            "model": trial.model.label,
            "date": self.problem.dates[self.problem.steps_ahead(self.origins)[origin, lead]],
            "lead": np.asarray(self.problem.leads)[lead],
            "observed": self.observed[scored],
        }
        return pd.DataFrame(
            columns | {name: part[scored] for name, part in trial.prediction._asdict().items()}
        )

    def holdout(self, trial: Trial) -> pd.DataFrame:
        """The last ten steps, forecast from the origin before them; scored over the first 5, 7 and 10."""
        length = min(HOLDOUT_STEPS[-1], len(self.problem.leads), len(self.origins))
        lengths = sorted({min(steps, length) for steps in HOLDOUT_STEPS})
        # `place_sums` adds up over its first axis, so put the leads there.
        observed, *bounds = (part[-length].T[..., None] for part in (self.observed, *trial.prediction))
        sums = [
            place_sums(
                observed[:steps], Prediction(*(part[:steps] for part in bounds)), self.settings.level
            ).sum((1, 2))
            for steps in lengths
        ]
        scores = scores_of(np.column_stack(sums), self.settings.level)
        shown = {
            name: scores[name] for name in ("rmse", "mae", "mape", "r", "r2", "anova_f", "anova_p", "picp")
        }
        origin = self.problem.dates[self.origins[-length]]
        return pd.DataFrame({"model": trial.model.label, "origin": origin, "steps": lengths, **shown})

    def _point_sums(self, observed: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return place_sums(observed, Prediction(forecast, forecast, forecast), self.settings.level).sum(1)
