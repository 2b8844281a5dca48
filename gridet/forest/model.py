"""The `Forest` that users hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from propcache import cached_property

from gridet.errors import InputError
from gridet.forest.prediction import predict_rows
from gridet.forest.shapley import expected_value, shapley_values
from gridet.forest.storage import read_trees, write_trees
from gridet.forest.trees import Trees, join_trees, pack_tree


@dataclass(frozen=True, eq=False)
class Forest:
    """The mean of regression trees.

    Inputs are arrays whose last axis follows `feature_names`, or DataFrames, whose columns are matched
    by name. A row with a missing value gives NaN.
    """

    trees: Trees = field(repr=False)
    feature_names: tuple[str, ...]

    @classmethod
    def from_sklearn(cls, model: Any, feature_names: Sequence[str] | None = None) -> Self:
        """Convert a fitted random forest, extra-trees forest or single regression tree.

        `feature_names` follow the model's columns. By default they are its own, or x0, x1 and so on.
        """
        from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
        from sklearn.tree import DecisionTreeRegressor

        kinds = (RandomForestRegressor, ExtraTreesRegressor, DecisionTreeRegressor)
        if not isinstance(model, kinds) or getattr(model, "n_outputs_", None) != 1:
            raise InputError(
                f"This {type(model).__name__} cannot be converted. Give a RandomForestRegressor, "
                "ExtraTreesRegressor or DecisionTreeRegressor that has been fitted to one output."
            )
        if feature_names is None:
            feature_names = getattr(model, "feature_names_in_", _numbered(model.n_features_in_))
        if not len(set(feature_names)) == len(feature_names) == model.n_features_in_:
            raise InputError(f"The model needs {model.n_features_in_} different feature names.")
        fitted = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
        trees = join_trees(map(pack_tree, fitted), sum(tree.node_count for tree in fitted))
        return cls(trees, tuple(map(str, feature_names)))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read what `save` wrote. A damaged or edited file is refused."""
        return cls(*read_trees(Path(path)))

    def save(self, path: Path | str) -> None:
        """Write the forest as plain arrays in an `.npz` file."""
        write_trees(Path(path), self.trees, self.feature_names)

    @property
    def tree_count(self) -> int:
        return len(self.trees.roots)

    def predict(self, X: Any, workers: int | None = None) -> np.ndarray:
        """One value for each row of (rows, features) or (maps, cells, features), in the labels' unit."""
        values = self.feature_array(X)
        return predict_rows(self.trees, _as_rows(values), workers).reshape(values.shape[:-1])

    @cached_property
    def expected_value(self) -> float:
        """The mean prediction on the training rows: the base that SHAP values add to."""
        return expected_value(self.trees)

    def shap_values(
        self, X: Any, workers: int | None = None, *, main_effects: bool = False, progress: bool = True
    ) -> np.ndarray:
        """Exact TreeSHAP, as (..., features) in the order of `feature_names`.

        With `main_effects`, each value is what is left after the feature's interactions with the others.
        """
        values = self.feature_array(X)
        result = shapley_values(self.trees, _as_rows(values), main_effects, workers, progress)
        return result.reshape(values.shape)

    def first_trees(self, count: int) -> Self:
        """A smaller forest, which shares this one's memory."""
        starts = self.trees.starts[: count + 1]
        weights = self.trees.weights[: (starts[-1] + len(starts) - 1) // 2]
        return replace(self, trees=Trees(self.trees.nodes[: starts[-1]], starts, weights))

    def feature_array(self, X: Any) -> np.ndarray:
        """`X` as float32, with the forest's features along its last axis."""
        names = self.feature_names
        if hasattr(X, "columns") and names != _numbered(len(names)):
            X = X.rename(columns=str)
            if missing := [name for name in names if name not in X.columns]:
                raise InputError(f"The forest needs these columns, which are missing: {', '.join(missing)}.")
            X = X[list(names)]
        try:
            values = (
                X.to_numpy(np.float32, na_value=np.nan)
                if hasattr(X, "columns")
                else np.asarray(X, np.float32)
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"The forest's features must be numbers: {error}.") from error
        if values.ndim < 2 or values.shape[-1] != len(names):
            raise InputError(
                f"The forest needs rows of {len(names)} features ({', '.join(names)}), "
                f"and got an array of shape {values.shape}."
            )
        return values


def _as_rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _numbered(count: int) -> tuple[str, ...]:
    """The names of features that came without any."""
    return tuple(f"x{number}" for number in range(count))
