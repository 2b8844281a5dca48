"""The learners of scikit-learn and XGBoost, sized for noisy targets."""

from typing import Any

import numpy as np

from gridet.forecast.learners.predictors import Predictors, evenly

KERNEL_ROWS = 2500  # kernel methods cost the square or cube of their rows
TUNING_ROWS = 400


class Flat:
    """An estimator with many outputs, on flat rows."""

    def __init__(self, estimator: Any, most_rows: int = 20_000) -> None:
        self.estimator, self.most_rows = estimator, most_rows

    def fit(self, predictors: Predictors, targets: np.ndarray) -> None:
        rows = evenly(len(predictors), self.most_rows)
        self.shape = targets.shape[1:]
        self.estimator.fit(predictors[rows].flat, np.squeeze(targets[rows].reshape(len(rows), -1)))

    def predict(self, predictors: Predictors) -> np.ndarray:
        return self.estimator.predict(predictors.flat).reshape(-1, *self.shape)


class SupportVectors:
    """One machine for each output. They share one kernel matrix, which is most of the cost."""

    def __init__(self, cost: float, gamma: float) -> None:
        self.cost, self.gamma = cost, gamma

    def fit(self, features: np.ndarray, targets: np.ndarray) -> None:
        from sklearn.svm import SVR

        self.rows, self.scale = features, self.gamma / max(features.var(0).sum(), 1e-9)
        targets = targets.reshape(len(features), -1)
        similarity = self._similarity(features)
        self.weights, self.offsets = np.zeros_like(targets), np.zeros(targets.shape[1])
        for output, target in enumerate(targets.T):
            machine = SVR(kernel="precomputed", C=self.cost, epsilon=0.5 * target.std()).fit(
                similarity, target
            )
            self.weights[machine.support_, output] = machine.dual_coef_[0]
            self.offsets[output] = machine.intercept_[0]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return (
            np.vstack([self._similarity(part) @ self.weights for part in _batches(features)]) + self.offsets
        )

    def _similarity(self, features: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(features, self.rows, gamma=self.scale)


class GaussianProcess:
    def __init__(self, seed: int = 0, smoothness: float = np.inf) -> None:
        self.smoothness = smoothness

    def fit(self, predictors: Predictors, targets: np.ndarray) -> None:
        features = predictors.flat
        # The first lead has the most signal to set the kernel by.
        kernel = tuned_process(features, targets[:, :, 0].sum(1), self.smoothness).kernel_
        rows = evenly(len(predictors), KERNEL_ROWS)
        self.kernel, self.rows, self.shape = kernel, features[rows], targets.shape[1:]
        self.weights = np.linalg.solve(kernel(self.rows), targets[rows].reshape(len(rows), -1))

    def predict(self, predictors: Predictors) -> np.ndarray:
        parts = [self.kernel(part, self.rows) @ self.weights for part in _batches(predictors.flat)]
        return np.vstack(parts).reshape(-1, *self.shape)


def tuned_process(features: np.ndarray, target: np.ndarray, smoothness: float = np.inf) -> Any:
    """A Gaussian process whose kernel has the greatest likelihood on a sample of the rows."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

    reach = np.sqrt(max(features.var(0).sum(), 1e-9))
    scale = {"length_scale": 3 * reach, "length_scale_bounds": (reach, 100 * reach)}
    shape = RBF(**scale) if np.isinf(smoothness) else Matern(**scale, nu=smoothness)
    kernel = ConstantKernel(1.0, (1e-3, 1e3)) * shape + WhiteKernel(0.5, (1e-3, 1e2))
    rows = evenly(len(features), TUNING_ROWS)
    return GaussianProcessRegressor(kernel).fit(features[rows], target[rows])


def _batches(features: np.ndarray) -> list[np.ndarray]:
    return np.array_split(features, 1 + len(features) // KERNEL_ROWS)


def support_vectors(seed: int, cost: float = 0.5, gamma: float = 0.2) -> Flat:
    return Flat(SupportVectors(cost, gamma), KERNEL_ROWS)


def random_forest(seed: int, leaf: int = 20, share: float = 0.3) -> Flat:
    from sklearn.ensemble import RandomForestRegressor

    trees = RandomForestRegressor(
        80, min_samples_leaf=leaf, max_features=share, max_samples=0.4, random_state=seed
    )
    return Flat(trees)


def perceptron(seed: int, width: int = 32, penalty: float = 0.3) -> Flat:
    from sklearn.neural_network import MLPRegressor

    options = {"learning_rate_init": 0.003, "max_iter": 60, "early_stopping": True, "n_iter_no_change": 6}
    return Flat(
        MLPRegressor(
            hidden_layer_sizes=(width,), activation="tanh", alpha=penalty, random_state=seed, **options
        )
    )


def boosted_trees(seed: int, depth: int = 3, trees: int = 60) -> Flat:
    from xgboost import XGBRegressor

    options = {"learning_rate": 0.07, "subsample": 0.6, "min_child_weight": 20, "max_bin": 64, "n_jobs": 1}
    return Flat(XGBRegressor(n_estimators=trees, max_depth=depth, random_state=seed, **options))
