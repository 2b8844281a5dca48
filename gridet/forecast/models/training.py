"""Training a learner on samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridet.forecast.learners.catalogue import Learner, LearnerKind
from gridet.forecast.learners.predictors import Predictors
from gridet.forecast.learners.ridge import completed
from gridet.forecast.models.samples import Samples

FEWEST_ROWS = 10


@dataclass(frozen=True)
class TrainedLearner:
    """A learner after training. With too few rows there is none, and every anomaly is forecast as 0."""

    learner: Learner | None
    leads: int

    @classmethod
    def train(
        cls, kind: LearnerKind, samples: Samples, seed: int, options: dict[str, Any]
    ) -> "TrainedLearner":
        targets = samples.targets.reshape(-1, *samples.targets.shape[2:])
        useful = np.isfinite(targets[:, 0]).any(1)
        if useful.sum() < FEWEST_ROWS:
            return cls(None, targets.shape[-1])
        predictors, learner = samples.predictors[useful], kind.make(seed, **options)
        learner.fit(predictors, completed(predictors, targets[useful]))
        return cls(learner, targets.shape[-1])

    def __call__(self, predictors: Predictors, places: int) -> np.ndarray:
        """Anomalies (origin, place, lead): the forecasts of the components, recombined."""
        if self.learner is None:
            return np.zeros((len(predictors) // places, places, self.leads))
        return self.learner.predict(predictors).sum(1, dtype=np.float64).reshape(-1, places, self.leads)
