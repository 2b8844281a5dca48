"""The stations' weather, and its interpolation to other places."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gridet.config import MapSettings
from gridet.grid.idw import InverseDistance
from gridet.mapping.places import Places
from gridet.mapping.vegetation import Vegetation
from gridet.mapping.weather.gradients import RainNormal, lapse_rates
from gridet.physics import fao56
from gridet.physics.years import long_term_total
from gridet.stations.panel import Panel

COLUMNS = (
    *(
        "precip",
        "tmean",
        "tmax",
        "tmin",
        "rh",
        "vapour_pressure",
        "wind",
        "pressure",
        "sunshine",
        "radiation",
    ),
    *("ndvi", "ee", "epa", "beta_c", "et"),
)
FEWEST_STATIONS = 3


@dataclass(frozen=True)
class Network:
    """`values` holds (time, station) arrays, with wind at 2 m. `lapse` and `normal` guide the IDW."""

    times: pd.DatetimeIndex
    names: pd.Index
    stations: Places
    values: Mapping[str, np.ndarray]
    settings: MapSettings
    monthly: bool = True
    lapse: np.ndarray | None = None
    normal: RainNormal | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, settings: MapSettings, step: str = "month") -> Self:
        panel = Panel.of(table, step)
        values = {name: panel.spread(name) for name in COLUMNS}
        values["wind"] = np.asarray(fao56.wind_at_2m(values["wind"], panel.spread("wind_height")), np.float32)
        stations = Places(**panel.places(), vegetation=Vegetation("time", values["ndvi"]), rain=None)
        return cls(panel.times, panel.names, stations, values, settings, step == "month")._fitted()

    def subset(self, chosen: np.ndarray) -> Self:
        """The network as it would be with only these stations."""
        values = {name: table[:, chosen] for name, table in self.values.items()}
        return replace(
            self, names=self.names[chosen], stations=self.stations.take(chosen), values=values
        )._fitted()

    def interpolator(self, places: Places | None) -> InverseDistance:
        """To `places`, or with `None` to each station from the others."""
        target = self.stations if places is None else places
        settings = self.settings
        return InverseDistance(
            self.stations.positions, target.positions, settings.neighbours, settings.power, places is None
        )

    def interpolate(self, name: str, places: Places | None, weights: InverseDistance) -> np.ndarray:
        """One variable as (time, place). `weights` is `interpolator(places)`."""
        target, values = self.stations if places is None else places, self.values[name]
        if name == "precip" and self.normal is not None:
            there = self.normal.at(target)
            if places is None:
                there = np.where(np.isnan(self.normal.left_out), there, self.normal.left_out)
            return weights(values / self.normal.at(self.stations)) * there
        if name == "tmean" and self.lapse is not None:
            here, there = ((where.elevation / 1000).astype(np.float32) for where in (self.stations, target))
            return weights(values - self.lapse * here) + self.lapse * there
        if name == "pressure" and self.settings.height_aware:
            here, there = (
                np.asarray(fao56.pressure_at(where.elevation), np.float32)
                for where in (self.stations, target)
            )
            return weights(values / here) * there
        return weights(values)

    def _fitted(self) -> Self:
        if not self.settings.height_aware or len(self.names) < 2:
            return self
        lapse = lapse_rates(self.values["tmean"], self.times, self.stations, self.interpolator(None))
        normal = None
        if self.monthly:
            normals = long_term_total(self.values["precip"], self.times) / 12
            if np.isfinite(normals).sum() >= FEWEST_STATIONS:
                normal = RainNormal.fit(normals, self.stations)
        return replace(self, lapse=lapse, normal=normal)
