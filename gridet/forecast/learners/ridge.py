"""Ridge regression whose penalty is chosen for each lead, on blocks of time."""

import numpy as np

from gridet.forecast.learners.predictors import Predictors

BLOCKS = 5
PENALTIES = np.logspace(-6, 2, 25)  # multiplied by the number of rows
IMPUTING_PENALTY = 100.0


class Ridge:
    def __init__(self, seed: int = 0, seasonal: float = 0.7) -> None:
        self.seasonal = seasonal

    def fit(self, predictors: Predictors, targets: np.ndarray) -> None:
        features, whole = self._features(predictors), targets.sum(1)
        blocks = list(zip(np.array_split(features, BLOCKS), np.array_split(whole, BLOCKS), strict=True))
        grams = np.stack([x.T @ x for x, _ in blocks])
        crosses = np.stack([x.T @ y for x, y in blocks])
        penalties = PENALTIES * len(features)
        loss = np.zeros((len(penalties), whole.shape[1]))
        for gram, cross in zip(grams, crosses, strict=True):
            strengths, axes = np.linalg.eigh(grams.sum(0) - gram)
            weights = axes @ (axes.T @ (crosses.sum(0) - cross) / (strengths + penalties[:, None])[..., None])
            loss += (weights * (gram @ weights - 2 * cross)).sum(1)
        strengths, axes = np.linalg.eigh(grams.sum(0))
        projected = np.tensordot(axes.T, np.tensordot(features.T, targets, 1), 1)
        self.weights = np.tensordot(
            axes, projected / (strengths[:, None, None] + penalties[loss.argmin(0)]), 1
        )

    def predict(self, predictors: Predictors) -> np.ndarray:
        return np.tensordot(self._features(predictors), self.weights, 1)

    def _features(self, predictors: Predictors) -> np.ndarray:
        """The predictors, with terms that let the newest values' effect vary by season and by sign."""
        newest = predictors.binned[:, : predictors.direct, :2].reshape(len(predictors), -1)
        sizes = 0.7 * (np.abs(newest) - np.sqrt(2 / np.pi))
        cosine, sine = predictors.context[:, :1], predictors.context[:, 1:2]
        waves = cosine, sine, (cosine**2 - sine**2) / 2, cosine * sine
        terms = [newest * wave for wave in waves] + [sizes * cosine, sizes * sine]
        return np.hstack([predictors.flat, sizes, self.seasonal * np.hstack(terms), np.full_like(sine, 0.3)])


def completed(predictors: Predictors, targets: np.ndarray) -> np.ndarray:
    """Targets with each gap set to its linear estimate, so that one gap does not cost a row all its leads."""
    missing = np.isnan(targets[:, 0])
    if not missing.any():
        return targets
    features, targets = predictors.flat, np.nan_to_num(targets)
    gram = features.T @ features + IMPUTING_PENALTY * np.eye(features.shape[1])
    crosses = np.tensordot(features.T, targets, 1)
    for lead in np.flatnonzero(missing.any(0)):
        absent = features[missing[:, lead]]
        targets[missing[:, lead], :, lead] = absent @ np.linalg.solve(
            gram - absent.T @ absent, crosses[..., lead]
        )
    return targets
