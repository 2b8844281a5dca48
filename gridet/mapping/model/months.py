"""The layers of the map for one set of places: the forest's ET, and what goes with it."""

from dataclasses import dataclass

import numpy as np

from gridet.forest import Forest
from gridet.mapping.land import Land
from gridet.mapping.model.features import Features
from gridet.mapping.model.uncertainty import Trust
from gridet.mapping.tiles import Tile
from gridet.mapping.weather.network import Network
from gridet.physics import ModelSettings, model_error

MONTHLY_LAYERS = ("et", "et_lower", "et_upper", "extra_water", "precip", "epa", "ndvi")


def forest_et(forest: Forest, features: Features) -> np.ndarray:
    """The forest's ET as (month, place). With physical features it keeps the station model's bounds."""
    et = forest.predict(features.stack(forest.feature_names), workers=1).astype(np.float32)
    if features.network.settings.features == "paper":
        return et
    et = np.minimum(et, features["epa"])
    supply = np.nansum(features["precip"] + features["extra_water"], axis=0, dtype=float)
    total = np.nansum(et, axis=0, dtype=float)
    return et * np.float32(np.divide(supply, total, out=np.ones_like(total), where=total > supply))


@dataclass(frozen=True)
class Painter:
    """All that a worker needs to map a tile, but for the forest."""

    network: Network
    land: Land
    model: ModelSettings
    trust: Trust

    def layers(self, forest: Forest, tile: Tile) -> dict[str, np.ndarray]:
        """`MONTHLY_LAYERS` as (month, cell), and `unfamiliar` as (cell,)."""
        features = Features(self.network, self.land.places(tile), self.model)
        et = forest_et(forest, features)
        at_towers = model_error(
            et=et, epa=features["epa"], extra_water=features["extra_water"], settings=self.model
        )
        # The two errors have separate causes, so they add as squares.
        error = np.sqrt(at_towers**2 + self.trust.gridding_error(features) ** 2)
        layers = {"et": et, "et_lower": np.maximum(et - error, 0), "et_upper": et + error}
        layers |= {name: features[name] for name in MONTHLY_LAYERS if name not in layers}
        return layers | {"unfamiliar": self.trust.unfamiliar(features)}
