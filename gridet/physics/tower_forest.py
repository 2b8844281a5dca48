"""The forest that learned what the physics misses at flux towers and in gauged catchments.

It learns from single months, and is applied to each place's mean year. So it is part of the climate: it
shapes the seasons and the level of rain-fed ET, and leaves each year's departures to the physics. No feature
tells it how much rain falls, so it cannot turn less rain into more ET.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from gridet.forest import Forest
from gridet.forest.storage import read_sites, read_trees, write_trees
from gridet.physics.bc2021 import TINY
from gridet.physics.climate import Climate, Forcing
from gridet.physics.surface import Surface

BUNDLED = Path(__file__).parents[1] / "data" / "towers"
FEATURES = (
    *("ee", "drying", "epa", "ee_rise", "ee_year", "tmean_season", "ndvi_height", "ndvi_top", "summer_rain"),
    *("elevation", "deciduous", "woody", "grass"),
    *("summer_rain_ee", "highland_season", "tree_season", "grass_greening"),
    *("deciduous_season", "deciduous_warmth", "deciduous_spring"),
)
# Those of the forests that earlier runs stored.
EARLIER_FEATURES = (
    *("ee", "drying", "ee_over_epa", "tmean", "warming", "tmean_season", "ndvi", "greening", "ndvi_season"),
    *("ee_over_epa_normal", "tmean_normal", "tmean_range", "summer_rain", "elevation"),
    *("trees", "deciduous", "crops"),
    *("highland_season", "deciduous_season", "tree_season", "crop_season", "grass_greening"),
)
LEAFING = 12.0  # °C
# The features that say how alike two places are, and the difference in each that counts as one step.
TRAITS = {"ee_over_epa_normal": 0.1, "tmean_normal": 5.0, "tmean_range": 8.0, "elevation": 1000.0}
# The correction fades out between these steps from the nearest site. Most have another within the first.
ALIKE, UNLIKE = 1.0, 2.0


def monthly_features(
    months: pd.DatetimeIndex, forcing: Forcing, climate: Climate, surface: Surface
) -> dict[str, np.ndarray]:
    """Every feature as (month, place), for single months such as the forest learns from."""
    whole, eve = climate.in_gaps(months, forcing), climate.normal.months(np.array([months[0].month - 2]))
    before = Forcing(*(np.vstack([first, values[:-1]]) for first, values in zip(eve, whole, strict=True)))
    return _features(months.month.to_numpy() - 1, whole, before, climate.normal, surface)


def _features(
    calendar: np.ndarray, forcing: Forcing, before: Forcing, normal: Forcing, surface: Surface
) -> dict[str, np.ndarray]:
    tmean_normal, ee_year = normal.tmean.mean(axis=0), normal.ee.sum(axis=0)
    tmean_season, ndvi_season = forcing.tmean - tmean_normal, forcing.ndvi - normal.ndvi.mean(axis=0)
    rain = normal.precip + np.float32(1e-6)
    rain = rain / rain.mean(axis=0)  # its seasons, but not its amount
    summer_rain = (rain * normal.ee).sum(axis=0) / (ee_year + TINY)
    least, most = normal.ndvi.min(axis=0), normal.ndvi.max(axis=0)
    cover = {kind: surface.share(kind) for kind in ("trees", "deciduous", "woody", "crops", "grass")}
    found = cover | {
        "ee": forcing.ee,
        "epa": forcing.epa,
        "drying": forcing.epa - forcing.ee,
        "ee_rise": (np.roll(normal.ee, -1, axis=0) - np.roll(normal.ee, 1, axis=0))[calendar],
        "ee_year": ee_year,
        "ee_over_epa": (forcing.ee + 5) / (forcing.epa + 5),
        "ee_over_epa_normal": ee_year / (normal.epa.sum(axis=0) + TINY),
        "tmean": forcing.tmean,
        "warming": forcing.tmean - before.tmean,
        "tmean_season": tmean_season,
        "tmean_normal": tmean_normal,
        "tmean_range": np.ptp(normal.tmean, axis=0),
        "ndvi": forcing.ndvi,
        "greening": forcing.ndvi - before.ndvi,
        "ndvi_season": ndvi_season,
        "ndvi_height": ((normal.ndvi - least) / (most - least + 0.1))[calendar],
        "ndvi_top": most,
        "summer_rain": summer_rain,
        "elevation": surface.elevation,
        # Trees find a product of two features slowly, so they are given those that matter.
        "summer_rain_ee": (summer_rain - 1) * forcing.ee,
        "highland_season": surface.elevation / 1000 * tmean_season,
        "deciduous_season": cover["deciduous"] * tmean_season,
        "deciduous_warmth": cover["deciduous"] * (before.tmean - LEAFING),
        "deciduous_spring": cover["deciduous"] * (forcing.ee - before.ee),
        "tree_season": cover["trees"] * ndvi_season,
        "crop_season": cover["crops"] * ndvi_season,
        "grass_greening": cover["grass"] * (forcing.ndvi - before.ndvi),
    }
    shape = forcing.ee.shape
    return {name: np.broadcast_to(np.asarray(values, np.float32), shape) for name, values in found.items()}


@dataclass(frozen=True, eq=False)
class TowerForest(Forest):
    """It gives mm a month from `FEATURES`. `sites` holds the `TRAITS` of each site that it saw."""

    sites: np.ndarray = field(repr=False)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read what `save` wrote."""
        return cls(*read_trees(Path(path)), read_sites(Path(path), len(TRAITS)))

    def save(self, path: Path | str) -> None:
        """Write a `forest.npz`, which `Forest.load` also reads."""
        write_trees(Path(path), self.trees, self.feature_names, self.sites)

    def correction(self, normal: Forcing, surface: Surface) -> np.ndarray:
        """The mm to add to each month of the mean year; 0 where a place's cover or height is unknown."""
        before = Forcing(*(np.roll(cycle, 1, axis=0) for cycle in normal))
        table = _features(np.arange(len(normal.ee)), normal, before, normal, surface)
        weight = self.likeness(np.stack([table[name][0] for name in TRAITS], axis=1))
        rows = np.stack([table[name] for name in self.feature_names]).transpose(1, 2, 0)
        found = self.predict(rows, workers=1)
        return np.nan_to_num(found * weight * surface.cover.any(axis=0)).astype(np.float32)

    def likeness(self, traits: np.ndarray) -> np.ndarray:
        """For (place, trait): 1 where a place is like some site, fading to 0 where it is unlike them all."""
        steps = np.array(list(TRAITS.values()))
        apart = cdist(traits / steps, self.sites / steps).min(axis=1)
        return np.clip((UNLIKE - apart) / (UNLIKE - ALIKE), 0, 1)


def load_forest(path: Path | str) -> Forest:
    """Any `forest.npz`: as a `TowerForest` if it is one."""
    forest = Forest.load(path)
    return TowerForest.load(path) if forest.feature_names in (FEATURES, EARLIER_FEATURES) else forest


def as_tower_forest(forest: Forest | None) -> TowerForest | None:
    """`forest`, if it is one that corrects the physics."""
    return forest if isinstance(forest, TowerForest) else None


@cache
def bundled_forest() -> TowerForest:
    """The forest that `scripts/fit_station_model.py` grew."""
    return TowerForest.load(BUNDLED / "forest.npz")
