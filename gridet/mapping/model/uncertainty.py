"""How far a map can be trusted: the error of gridding, and the cells that no station resembles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridet.config import Config
from gridet.forest import train_forest
from gridet.mapping.model.features import Features, StationFeatures
from gridet.mapping.model.training import training_rows
from gridet.mapping.weather.network import Network
from gridet.physics.years import calendar_means

LEVEL = 0.9
FOLDS, TREES_A_FOLD = 5, 12
# Even beside a station, a cell differs from it as if it were this far away.
LOCAL_KM = 10.0
# The least difference in each trait that counts as one unit: log rain, °C, log Epa, peak NDVI, metres.
LEAST_SPREADS = np.array([0.15, 1.5, 0.08, 0.08, 200.0])


@dataclass(frozen=True)
class Trust:
    """Both parts are learned from the stations, each held out in turn."""

    error_factor: float
    station_traits: np.ndarray
    spreads: np.ndarray
    reach: float

    @classmethod
    def fit(cls, network: Network, config: Config) -> Self:
        model = config.model
        held_out = Features(network, None, model)
        # With physical features the forest follows the station model; with the paper's it strays.
        et = (
            held_out["model_et"]
            if config.map.features == "physical"
            else _forest_without_each(held_out, config)
        )
        errors = np.abs(et - network.values["et"]) / _error_scale(held_out)
        errors = errors[np.isfinite(errors)]
        factor = float(np.quantile(errors, LEVEL)) if errors.size else np.nan
        traits = _traits(StationFeatures(network, model))
        traits = traits[np.isfinite(traits).all(axis=1)]
        if len(traits) < 2:
            return cls(factor, traits, LEAST_SPREADS, 0.0)
        spreads = np.maximum(traits.std(axis=0), LEAST_SPREADS)
        lower, upper = np.quantile(_nearest(traits / spreads, traits / spreads, 2), [0.25, 0.75])
        return cls(factor, traits, spreads, upper + 1.5 * (upper - lower))

    def gridding_error(self, features: Features) -> np.ndarray:
        """The half-width, in mm, that holds 90% of the differences from a station's own ET."""
        return np.float32(self.error_factor) * _error_scale(features)

    def unfamiliar(self, features: Features) -> np.ndarray:
        """Places less like any station, in climate, greenness and height, than stations are alike."""
        if len(self.station_traits) == 0:
            return np.ones(len(features.places.lon), bool)
        return _nearest(self.station_traits / self.spreads, _traits(features) / self.spreads, 1) > self.reach


def _forest_without_each(held_out: Features, config: Config) -> np.ndarray:
    """Each station's ET as (month, station), from a small forest that never saw it."""
    network = held_out.network
    rows = training_rows(network, None, config.model, config.seed)
    table = held_out.stack(list(rows.features))
    settings = config.forest.model_copy(update={"trees": min(config.forest.trees, TREES_A_FOLD)})
    et = np.full(table.shape[:2], np.nan)
    for fold in range(FOLDS):
        unseen = np.arange(len(network.names)) % FOLDS == fold
        seen = ~np.isin(rows.station, network.names[unseen].to_numpy(str))
        if unseen.any() and seen.any():
            forest = train_forest(rows.features[seen], rows.labels[seen], settings, config.seed)
            et[:, unseen] = forest.predict(table[:, unseen])
    return et


def _error_scale(features: Features) -> np.ndarray:
    """The variance of the error grows with the amount of ET and with the distance to a station."""
    amount = features["model_et"] + 0.05 * features["epa"] + 0.5
    return amount**0.7 * np.sqrt(features["distance"] + LOCAL_KM)


def _traits(features: Features) -> np.ndarray:
    rain, tmean, epa, ndvi = (
        calendar_means(features[name], features.times.month) for name in ("precip", "tmean", "epa", "ndvi")
    )
    traits = (
        np.log1p(rain.mean(0)),
        tmean.mean(0),
        np.log1p(epa.mean(0)),
        ndvi.max(0),
        features.places.elevation,
    )
    return np.stack(traits, axis=1)


def _nearest(known: np.ndarray, others: np.ndarray, rank: int) -> np.ndarray:
    from scipy.spatial import KDTree

    return KDTree(known).query(others, k=[rank])[0][:, 0]
