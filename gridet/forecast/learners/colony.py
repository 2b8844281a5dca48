"""The artificial bee colony, a random search whose candidates are called food sources, and its network."""

from collections.abc import Callable

import numpy as np

from gridet.forecast.learners.predictors import Predictors, evenly

SOURCES = 12
PATIENCE = 20  # failed attempts to improve a food source before it is replaced at random
MOST_HIDDEN = 24
SEARCH_ROWS = 2000
SEARCH_CYCLES = 60


def forage(
    cost: Callable[[np.ndarray], float], size: int, cycles: int, seed: int, share: float = 0.1
) -> np.ndarray:
    """The point of lowest `cost` that the colony finds in [-1, 1]^size.

    Each attempt to improve a food source moves one of its coordinates, and `share` of the others.
    """
    random = np.random.default_rng(seed)
    sources = random.uniform(-1, 1, (SOURCES, size))
    costs = np.array([cost(source) for source in sources])
    failures = np.zeros(SOURCES, int)

    def visit(bee: int) -> None:
        other = (bee + random.integers(1, SOURCES)) % SOURCES
        moved = random.random(size) < share
        moved[random.integers(size)] = True
        trial = np.clip(
            sources[bee] + moved * random.uniform(-1, 1, size) * (sources[bee] - sources[other]), -1, 1
        )
        trial_cost = cost(trial)
        failures[bee] += 1
        if trial_cost < costs[bee]:
            sources[bee], costs[bee], failures[bee] = trial, trial_cost, 0

    for _ in range(cycles):
        for employed in range(SOURCES):
            visit(employed)
        appeal = SOURCES - costs.argsort(kind="stable").argsort()
        for onlooker in random.choice(SOURCES, SOURCES, p=appeal / appeal.sum()):
            visit(onlooker)
        failures[costs.argmin()] = 0  # the best source is never given up
        scout = failures.argmax()
        if failures[scout] > PATIENCE:
            sources[scout], failures[scout] = random.uniform(-1, 1, size), 0
            costs[scout] = cost(sources[scout])
    return sources[costs.argmin()]


class BeeColonyNet:
    """One hidden layer, whose size and weights the bees find. Least squares gives the output layer of each
    candidate, and generalised cross-validation its cost, so that a larger layer must earn its place.
    """

    def __init__(self, seed: int, penalty: float = 0.001) -> None:
        self.seed, self.penalty = seed, penalty

    def fit(self, predictors: Predictors, targets: np.ndarray) -> None:
        features, rows = predictors.flat, evenly(len(predictors), SEARCH_ROWS)
        self.gain = 1 / np.sqrt(max(features.var(0).sum(), 1e-9))
        sample, whole = features[rows].astype(np.float32), targets[rows].sum(1)

        def cost(source: np.ndarray) -> float:
            hidden = self._hidden(sample, source)
            errors = hidden @ self._output_layer(hidden, whole) - whole
            return float(np.mean(errors**2) / max(1 - hidden.shape[1] / len(hidden), 0.01) ** 2)

        self.source = forage(cost, 1 + (features.shape[1] + 1) * MOST_HIDDEN, SEARCH_CYCLES, self.seed)
        outputs = self._output_layer(self._hidden(features, self.source), targets.reshape(len(targets), -1))
        self.outputs = outputs.reshape(-1, *targets.shape[1:])

    def predict(self, predictors: Predictors) -> np.ndarray:
        return np.tensordot(self._hidden(predictors.flat, self.source), self.outputs, 1)

    def _hidden(self, features: np.ndarray, source: np.ndarray) -> np.ndarray:
        size = 2 + round((source[0] + 1) / 2 * (MOST_HIDDEN - 2))
        weights = source[1:].reshape(MOST_HIDDEN, -1)[:size].astype(features.dtype)
        units = np.tanh(features @ (float(self.gain) * weights[:, 1:].T) + weights[:, 0] / 2)
        return np.column_stack([units, np.ones(len(units))])

    def _output_layer(self, hidden: np.ndarray, targets: np.ndarray) -> np.ndarray:
        gram = hidden.T @ hidden + self.penalty * len(hidden) * np.eye(hidden.shape[1])
        return np.linalg.solve(gram, hidden.T @ targets)
