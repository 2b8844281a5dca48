"""Prediction and SHAP beside scikit-learn, shap and woodelf, on the sample's maps and at one thread."""

import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from harness import Row, sample_run, seconds
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

from gridet.forest import Forest, ForestSettings, train_forest
from gridet.mapping import Run
from gridet.mapping.model.features import PAPER

PAPER_TREES = 200
REPEATS = 7
SHAP_TREES = 2
SHAP_ROWS = 300


def fitted(
    settings: ForestSettings, features: np.ndarray, labels: np.ndarray, **changes: int
) -> RandomForestRegressor:
    options = settings.model_dump() | changes
    trees, share = options.pop("trees"), options.pop("sample_share")
    model = RandomForestRegressor(trees, max_samples=float(share), random_state=0, n_jobs=-1, **options)
    return model.fit(features, labels).set_params(n_jobs=1)


def maps_of(run: Run, names: tuple[str, ...]) -> np.ndarray:
    """Twelve months from across the record, as (month, cell, feature)."""
    grids = run.features(run.dataset.indexes["time"][::37], names).compute()
    return np.stack([grids[name].values[:, run.grid.inside] for name in names], axis=-1)


def predicting(job: str, model: RandomForestRegressor, values: np.ndarray, goal: float) -> Row:
    forest, rows = Forest.from_sklearn(model), values.reshape(-1, values.shape[-1])
    np.testing.assert_allclose(forest.predict(rows[:2000]), model.predict(rows[:2000]), rtol=0, atol=1e-4)
    ours = seconds(lambda: forest.predict(values, workers=1), REPEATS)
    return Row(f"predict: {job}", ours, "scikit-learn", seconds(lambda: model.predict(rows), REPEATS), goal)


def explaining(model: RandomForestRegressor, rows: np.ndarray) -> Iterator[Row]:
    forest, few = Forest.from_sklearn(model).first_trees(20), copy.copy(model)
    few.estimators_, few.n_estimators = model.estimators_[:SHAP_TREES], SHAP_TREES
    scale, job = forest.tree_count / SHAP_TREES, f"SHAP: 20 of the paper's trees, {len(rows):,} training rows"
    ours = seconds(lambda: forest.shap_values(rows, workers=1, progress=False), 2)
    peer = shap.TreeExplainer(few)
    theirs = seconds(lambda: peer.shap_values(rows[:SHAP_ROWS]), 1) * scale * len(rows) / SHAP_ROWS
    yield Row(job, ours, f"shap, scaled from {SHAP_TREES} trees and {SHAP_ROWS} rows", theirs, 150)
    table = pd.DataFrame(rows, columns=list(forest.feature_names))
    theirs = seconds(lambda: WoodelfExplainer(few).shap_values(table, verbose=False), 1) * scale
    yield Row(job, ours, f"woodelf-explainer, scaled from {SHAP_TREES} trees", theirs, 8)
    ours = seconds(lambda: forest.shap_values(rows[:1000], workers=1, main_effects=True, progress=False), 2)
    theirs = seconds(lambda: peer.shap_interaction_values(rows[:10]), 1) * scale * 100
    yield Row(
        "main effects: 20 trees, 1,000 rows",
        ours,
        f"shap, scaled from {SHAP_TREES} trees and 10 rows",
        theirs,
        60,
    )


def compare(scratch: Path) -> Iterator[Row]:
    run, random = Run.open(sample_run(scratch)), np.random.default_rng(0)
    names = tuple("radiation" if name == "sunshine" else name for name in PAPER)
    stations = run.stations.assign(year=run.stations["date"].dt.year, month=run.stations["date"].dt.month)
    rows, labels = stations[list(names)].to_numpy(np.float32), stations["et"].to_numpy()
    maps = maps_of(run, names)
    noisy = maps.copy()
    noisy[..., names.index("ndvi")] += random.normal(0, 0.1, maps.shape[:2])
    unordered = random.permutation(maps.reshape(-1, len(names)))[:20_000]

    paper = fitted(ForestSettings.paper(), rows, labels, trees=PAPER_TREES)
    label = f"{PAPER_TREES} of the paper's trees"
    yield predicting(f"12 maps, {label}", paper, maps, 5)
    yield predicting(f"12 maps with noisy NDVI, {label}", paper, noisy, 5)
    yield predicting(f"20,000 unordered rows, {label}", paper, unordered, 2)
    yield predicting(f"12 months of one cell, {label}", paper, maps[:, :1], 2)
    shallow = fitted(ForestSettings.paper(), rows, labels, trees=100, max_depth=5)
    yield predicting("12 maps, 100 trees of depth 5", shallow, maps, 5)
    features, targets = run.training()
    default = fitted(ForestSettings(), features.to_numpy(), targets)
    yield predicting("12 maps, the default forest", default, maps_of(run, run.forest.feature_names), 5)
    yield from explaining(paper, rows)
    ours = seconds(lambda: train_forest(features, targets))
    theirs = seconds(lambda: fitted(ForestSettings(), features.to_numpy(), targets))
    yield Row("train_forest: the default forest, on all cores", ours, "scikit-learn", theirs)
