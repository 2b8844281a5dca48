"""Grow a random forest with scikit-learn, keeping each tree only as compact arrays."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gridet.errors import InputError
from gridet.forest.model import Forest
from gridet.forest.settings import ForestSettings
from gridet.forest.trees import Trees, join_trees, pack_tree
from gridet.parallel import thread_map
from gridet.progress import track

# About 4 GB once grown: the paper's forest on 400 stations of 39 years.
MAX_NODES = 600_000_000


def train_forest(
    features: pd.DataFrame,
    labels: ArrayLike,
    settings: ForestSettings | None = None,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    workers: int | None = None,
    random_splits: bool = False,
) -> Forest:
    """Fit a forest to the complete rows.

    Parameters
    ----------
    features
        A column for each feature. Its names become the forest's.
    labels
        The value to learn for each row. Predictions have its unit.
    settings
        The number and the shape of the trees.
    seed
        The forest depends on it, and not on the number of `workers` (threads).
    sample_weight
        How much each row counts. By default, all the same.
    random_splits
        Grow extremely randomised trees, which are smoother where the rows come from few places. Their rows
        are drawn without replacement.
    """
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    settings = settings or ForestSettings()
    rows, targets, weights = _complete_rows(features, labels, sample_weight)
    draws = max(1, round(settings.sample_share * len(rows)))
    shape = settings.model_dump(include={"max_depth", "min_samples_leaf", "min_samples_split"})
    tried = settings.max_features * (rows.shape[1] if isinstance(settings.max_features, float) else 1)
    shape["max_features"] = min(max(1, int(tried)), rows.shape[1])

    most_nodes = settings.trees * 2 * min(max(1, draws // settings.min_samples_leaf), 2**settings.max_depth)
    if most_nodes > MAX_NODES:
        raise InputError(
            f"{settings.trees:,} trees on {len(rows):,} rows could grow to {most_nodes:,} nodes, and the "
            f"limit is {MAX_NODES:,}. Under [forest], set fewer trees or a larger min_samples_leaf."
        )

    shape["splitter"] = "random" if random_splits else "best"

    def grow(number: int) -> Trees:
        random = np.random.default_rng([seed, number])
        drawn = (
            random.permutation(len(rows))[:draws] if random_splits else random.integers(len(rows), size=draws)
        )
        counts = np.bincount(drawn, minlength=len(rows))
        tree = DecisionTreeRegressor(**shape, random_state=np.random.RandomState(random.bit_generator))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            tree.fit(rows, targets, sample_weight=counts * weights, check_input=False)
        return pack_tree(tree.tree_)

    grown = track(thread_map(grow, range(settings.trees), workers), "Training the forest", settings.trees)
    return Forest(join_trees(grown, most_nodes), tuple(map(str, features.columns)))


def _complete_rows(
    features: pd.DataFrame, labels: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = features.to_numpy(np.float32, na_value=np.nan)
    targets = np.asarray(labels, np.float64)
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if not targets.shape == weights.shape == (len(rows),):
        raise InputError(f"The forest needs one label, and one weight if any, for each of {len(rows)} rows.")
    keep = np.isfinite(rows).all(axis=1) & np.isfinite(targets) & np.isfinite(weights) & (weights > 0)
    if not keep.any():
        empty = ", ".join(map(str, features.columns[~np.isfinite(rows).any(axis=0)]))
        raise InputError(
            "No row has both ET and every feature, so the forest has nothing to learn from. "
            + (f"These features have no values: {empty}." if empty else "Check the station table for gaps.")
        )
    return np.asfortranarray(rows[keep]), targets[keep], weights[keep]
