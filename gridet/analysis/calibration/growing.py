"""Growing the tower forest: the physics' errors as rows, and the trees that learn them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gridet.analysis.calibration.sites import Sites
from gridet.errors import InputError
from gridet.forest import ForestSettings, train_forest
from gridet.forest.rows import TrainingRows
from gridet.physics import Forcing, ModelSettings, TowerForest
from gridet.physics.model import fit_and_step
from gridet.physics.tower_forest import BUNDLED, FEATURES, TRAITS, monthly_features

# A tower from the region itself says more about it than one from elsewhere.
OWN_WEIGHT = 4


def error_rows(sites: Sites, settings: ModelSettings, forgiven: float = 0.0) -> TrainingRows:
    """Measured less modelled ET in each month on rain-fed land, with the forest's features.

    `forgiven` is the share of each tower's own bias to leave out of its labels.
    """
    forcing, months = Forcing(**sites.inputs), sites.months
    physics = settings.model_copy(update={"forest_weight": 0})
    run = fit_and_step(months, forcing, sites.surface, physics, sites.baseline)
    table = monthly_features(months, forcing, run.climate, sites.surface)
    errors = -sites.errors(run.actual.et, forgiven)
    rain_fed = (run.other.irrigated == 0) & (sites.surface.share("wetland") + sites.surface.water == 0)
    steps, towers = np.nonzero(np.isfinite(errors + sum(table.values())) & rain_fed)
    weights = np.sqrt(sites.weights)
    return TrainingRows(
        pd.DataFrame({name: values[steps, towers] for name, values in table.items()}),
        errors[steps, towers].astype(np.float32),
        sites.names.to_numpy(str)[towers],
        months.to_numpy("M8[s]")[steps],
        weights[towers].astype(np.float32),
    )


def bundled_rows() -> TrainingRows:
    """What the bundled forest learned from."""
    return TrainingRows.load(BUNDLED / "training.npz")


def with_own_towers(sites: Sites, settings: ModelSettings) -> TrainingRows:
    """The bundled rows and those of a user's towers, which replace any of the same name."""
    own, bundled = error_rows(sites, settings), bundled_rows()
    if not len(own.labels):
        raise InputError(
            "The forest learns from rain-fed land, and every tower is irrigated, a wetland or open water. If "
            "that is wrong, give their stations cover and irrigated columns. Otherwise leave out --tower."
        )
    others = bundled.only(~np.isin(bundled.station, own.station))
    return TrainingRows.join([others, replace(own, weights=OWN_WEIGHT * own.weights)])


def grow(rows: TrainingRows, settings: ForestSettings | None = None, seed: int = 0) -> TowerForest:
    """Extremely randomised trees on `rows`, which hold the `TRAITS` and earlier forests' features too."""
    features = rows.features[list(FEATURES)]
    forest = train_forest(features, rows.labels, settings, seed, rows.weights, random_splits=True)
    return TowerForest(
        forest.trees, forest.feature_names, rows.features[list(TRAITS)].drop_duplicates().to_numpy()
    )
