"""The 90% interval of a mapped month."""

import numpy as np

from gridet.config import Config
from gridet.forest import Forest, train_forest
from gridet.mapping.model.features import Features, forest_et
from gridet.mapping.model.training import station_rows
from gridet.mapping.weather.network import Network
from gridet.physics import input_error, model_error
from gridet.physics.years import within

LEVEL = 0.9
FOLDS, TREES_A_FOLD = 5, 12
# Even beside a station, a cell differs from it as if it were this far away.
LOCAL_KM = 10.0
# Past this, the error of gridding is that of knowing only the climate.
FARTHEST_KM = 1000.0


def half_width(et: np.ndarray, features: Features, steps: slice, gridding_factor: float) -> np.ndarray:
    """In mm, around the `et` of `steps`. The errors have separate causes, so they add as squares."""
    epa, filled, reanalysis = (features[name][steps] for name in ("epa", "filled", "reanalysis"))
    inferred = features.station_model.other.inferred[steps]
    errors = (
        model_error(et=et, epa=epa, extra_water=inferred, settings=features.model),
        input_error(et=et, doubt=features.station_model.climate.doubt, filled=filled, reanalysis=reanalysis),
        gridding_error(features, gridding_factor, steps),
    )
    return np.sqrt(sum(error**2 for error in errors))


def gridding_error(features: Features, factor: float, steps: slice = slice(None)) -> np.ndarray:
    """The half-width in mm, which grows with the amount of ET and with the distance to a gauge."""
    amount = features["model_et"][steps] + 0.05 * features["epa"][steps] + 0.5
    distance = np.minimum(features["distance"][steps], FARTHEST_KM)
    return np.float32(factor) * amount**0.7 * np.sqrt(distance + LOCAL_KM)


def fit_gridding_factor(network: Network, config: Config, forest: Forest | None = None) -> float:
    """The factor at which `gridding_error` holds 90% of the baseline's months at stations left out."""
    left_out = Features(network.left_out(), config.model, config.baseline, forest=forest)
    if forest is not None:
        et = forest_et(forest, left_out)
    else:
        et = _forest_without_each(network, left_out, config)
    errors = np.abs(et - network.values["et"]) / gridding_error(left_out, 1)
    errors = errors[np.isfinite(errors) & network.measured & within(network.times, config.baseline)[:, None]]
    return float(np.quantile(errors, LEVEL)) if errors.size else 0.0


def _forest_without_each(network: Network, left_out: Features, config: Config) -> np.ndarray:
    """Each station's ET as (month, station), from a small forest that never saw it."""
    rows = station_rows(network, config)
    table = left_out.stack(list(rows.features))
    settings = config.forest.model_copy(update={"trees": min(config.forest.trees, TREES_A_FOLD)})
    et = np.full(table.shape[:2], np.nan)
    fold_of = (np.cumsum(network.gradients.gauged) - 1) % FOLDS
    for fold in range(FOLDS):
        unseen = fold_of == fold
        seen = ~np.isin(rows.station, network.names[unseen].to_numpy(str))
        if unseen.any() and seen.any():
            forest = train_forest(rows.features[seen], rows.labels[seen], settings, config.seed)
            et[:, unseen] = forest.predict(table[:, unseen])
    return et
