"""The paper's tests, on rows split at random. They measure how well the forest imitates its labels."""

import numpy as np
import pandas as pd

from gridet.forest import ForestSettings, train_forest
from gridet.mapping import Run
from gridet.physics import TowerForest
from gridet.progress import track
from gridet.validation.holdout import forest_for, score_row

TEST_SHARE = 0.2
CURVE_ROWS = 4000
CURVE_TREES = 20
CURVES = {
    "trees": (2, 5, 10, 20, 50, 100),
    "max_depth": (3, 5, 10, 20, 100),
    "min_samples_split": (2, 5, 10, 20),
    "min_samples_leaf": (1, 2, 5, 10),
    "max_features": (1, 2, 4, 7, 11),
}


def random_split(run: Run) -> dict[str, float]:
    """The score on a fifth of the station months, with their own weather known."""
    rows, config = run.training_rows, run.settings
    tested = (np.random.default_rng(config.seed).random(len(rows.labels)) < TEST_SHARE) & (rows.station != "")
    forest = forest_for(run, rows.only(~tested))
    return score_row(rows.labels[tested], forest.predict(rows.features[tested]))


def hyperparameter_curves(run: Run, folds: int) -> pd.DataFrame:
    """Cross-validated skill as each setting varies and the others stay at the run's, on a sample of rows."""
    rows, config = run.training_rows, run.settings
    sample = np.random.default_rng(config.seed).permutation(len(rows.labels))[:CURVE_ROWS]
    features, labels = run.training()[0].iloc[sample], rows.labels[sample]
    fold_of = np.arange(len(sample)) % folds
    if at_towers := isinstance(run.forest, TowerForest):  # its errors repeat, so a tower stays in one fold
        fold_of = pd.factorize(rows.station[sample])[0] % folds

    def score(settings: ForestSettings) -> dict[str, float]:
        predicted = np.empty(len(sample))
        for tested in (fold_of == fold for fold in np.unique(fold_of)):
            forest = train_forest(
                features[~tested],
                labels[~tested],
                settings,
                config.seed,
                rows.weights[sample][~tested],
                random_splits=at_towers,
            )
            predicted[tested] = forest.predict(features[tested])
        return score_row(labels, predicted)

    trials = [(setting, value) for setting, values in CURVES.items() for value in values]
    return pd.DataFrame(
        {"setting": setting, "value": value}
        | score(config.forest.model_copy(update={"trees": CURVE_TREES, setting: value}))
        for setting, value in track(trials, "Trying settings")
    )
