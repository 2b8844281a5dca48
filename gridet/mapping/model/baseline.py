"""All that a run learns from its baseline years. Each cell's own climate is fitted with its tile."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridet.config import Config
from gridet.forest import Forest
from gridet.mapping.model.familiarity import Familiarity, traits_of
from gridet.mapping.model.features import Features
from gridet.mapping.model.uncertainty import fit_gridding_factor
from gridet.mapping.period import Period
from gridet.mapping.weather.network import Network


@dataclass(frozen=True)
class Baseline:
    """`weather` spans the whole record, and holds the gradients that interpolation follows."""

    period: Period
    weather: Network
    gridding_factor: float
    familiarity: Familiarity

    @classmethod
    def fit(cls, weather: Network, config: Config, forest: Forest | None = None) -> Self:
        """`forest` is the run's, unless that is to learn from these stations."""
        climate = Features(weather.own(), config.model, config.baseline, forest=forest).station_model.climate
        period = Period(weather.times, config.years, config.baseline)
        present = np.isfinite(weather.values["precip"][period.in_baseline]).any(axis=0)
        traits = traits_of(climate, weather.stations.elevation)[present]
        return cls(period, weather, fit_gridding_factor(weather, config, forest), Familiarity.fit(traits))
