"""Stations as a source of weather."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import MapSettings
from gridet.grid.idw import InverseDistance
from gridet.mapping.places import Places
from gridet.mapping.weather.gradients import Gradients, RainNormal, lapse_rates
from gridet.mapping.weather.source import Fields
from gridet.physics import fao56
from gridet.physics.years import YEAR, Years, long_term_total, within
from gridet.stations.panel import Panel

COLUMNS = (
    *("precip", "tmean", "tmax", "tmin", "rh", "vapour_pressure", "wind", "pressure", "sunshine"),
    *("radiation", "filled", "reanalysis", "ndvi", "ee", "epa", "beta_c", "et"),
)
FEWEST_STATIONS = 3
# A month's rain counts as measured unless more than this share of it was filled.
MOSTLY = 0.5
# Rain says nothing of a place that is this much farther from it than from its usual nearest gauge.
REACH_KM = 400.0


@dataclass(frozen=True)
class Network:
    """`values` holds (time, station) arrays, with wind at 2 m. `gradients` come from the baseline."""

    times: pd.DatetimeIndex
    names: pd.Index
    stations: Places
    values: Mapping[str, np.ndarray]
    settings: MapSettings
    gradients: Gradients

    @classmethod
    def of(cls, monthly: pd.DataFrame, settings: MapSettings, baseline: Years | None = None) -> Self:
        """From a monthly station table."""
        return cls._of(Panel.of(monthly, "month"), settings, baseline, None).fitted(baseline)

    @classmethod
    def of_days(cls, daily: pd.DataFrame, settings: MapSettings, lapse: np.ndarray | None) -> Self:
        """From a daily station table, with the lapse rates of its months."""
        return cls._of(Panel.of(daily, "day"), settings, None, lapse)

    @classmethod
    def _of(
        cls, panel: Panel, settings: MapSettings, baseline: Years | None, lapse: np.ndarray | None
    ) -> Self:
        values = {name: panel.spread(name) for name in COLUMNS}
        values["wind"] = np.asarray(fao56.wind_at_2m(values["wind"], panel.spread("wind_height")), np.float32)
        for name in ("filled", "reanalysis"):
            values[name] = np.nan_to_num(values[name])
        stations = Places.of(
            *panel.places(baseline).values(), ndvi=xr.Variable(("time", "place"), values["ndvi"])
        )
        gradients = Gradients(np.ones(len(stations), bool), lapse)
        return cls(panel.times, panel.names, stations, values, settings, gradients)

    def fitted(self, baseline: Years | None) -> Self:
        """With the gradients that the baseline's stations and months show."""
        steps = within(self.times, baseline)
        gauged = self.measured[steps].any(axis=0)
        present = np.isfinite(self.values["tmean"][steps]).any(axis=0) | gauged
        gradients = Gradients(gauged)
        if self.settings.height_aware and present.sum() > 1:
            seen = self.only(present).during(steps)
            lapse = lapse_rates(seen.values["tmean"], seen.times, seen.stations, seen.weights(None))
            normals = np.full(len(self.names), np.nan)
            normals[present] = long_term_total(seen.values["precip"], seen.times) / YEAR
            gradients = Gradients(gauged, lapse, normals)
        return replace(self, gradients=gradients)

    def at(self, places: Places) -> Fields:
        return _Interpolated(self, places)

    def during(self, steps: slice | np.ndarray) -> Self:
        values = {name: table[steps] for name, table in self.values.items()}
        return replace(self, times=self.times[steps], stations=self.stations.during(steps), values=values)

    def only(self, chosen: np.ndarray) -> Self:
        """Some of the stations. `fitted` then forgets what the others taught."""
        values = {name: table[:, chosen] for name, table in self.values.items()}
        stations, gradients = self.stations.take(chosen), self.gradients.only(chosen)
        return replace(self, names=self.names[chosen], stations=stations, values=values, gradients=gradients)

    def own(self) -> Fields:
        """Each station's own values."""
        return Fields(self.times, self.stations, {**self.values, "model_et": self.values["et"]})

    def left_out(self) -> Fields:
        """Each station's weather as the others would give it."""
        return _Interpolated(self, None)

    def weights(self, places: Places | None) -> InverseDistance:
        """To `places`, or with `None` to each station from the others."""
        target, settings = self.stations if places is None else places, self.settings
        return InverseDistance(
            self.stations.positions, target.positions, settings.neighbours, settings.power, places is None
        )

    @property
    def measured(self) -> np.ndarray:
        """The (time, station) rain that was not, for the most part, filled."""
        return np.isfinite(self.values["precip"]) & (self.values["filled"] <= MOSTLY)

    @cached_property
    def rain_normal(self) -> RainNormal | None:
        normals = self.gradients.rain_normals
        if normals is None or np.isfinite(normals).sum() < FEWEST_STATIONS:
            return None
        return RainNormal.fit(normals, self.stations)


class _Interpolated(Fields):
    """Inverse-distance weighting of what changes least from place to place."""

    def __init__(self, network: Network, places: Places | None) -> None:
        super().__init__(network.times, network.stations if places is None else places, {})
        self._network, self._weights, self._left_out = network, network.weights(places), places is None

    def work_out(self, name: str) -> np.ndarray:
        network, weights, values = self._network, self._weights, self._network.values
        both = network.stations, self.places
        match name:
            case "precip":
                return np.where(self._remoteness < 1, self._rain(), np.nan)
            case "distance":
                return weights.distance(network.measured)
            case "filled":
                # Filling leans on the normal more as the nearest gauge that reports lies farther off.
                return np.fmax(self._share("filled"), np.minimum(self._remoteness, 1) ** 2)
            case "reanalysis":
                return self._share("reanalysis")
            case "tmean" if network.gradients.lapse is not None:
                lapse = network.gradients.lapse[self.times.month - 1, None]
                here, there = ((where.elevation / 1000).astype(np.float32) for where in both)
                return weights(values[name] - lapse * here) + lapse * there
            case "tmax" | "tmin":
                return self["tmean"] + weights(values[name] - values["tmean"])
            case "vapour_pressure":
                # The share of saturation changes far less with height than the pressure does.
                share = values[name] / fao56.saturation_pressure(values["tmean"])
                return weights(share) * fao56.saturation_pressure(self["tmean"])
            case "pressure" if network.settings.height_aware:
                here, there = (np.asarray(fao56.pressure_at(where.elevation), np.float32) for where in both)
                return weights(values[name] / here) * there
        return weights(values[name])

    def _rain(self) -> np.ndarray:
        rain, normal = self._network.values["precip"], self._network.rain_normal
        if normal is None:
            return self._weights(rain)
        there = normal.at(self.places)
        if self._left_out:
            there = np.where(np.isnan(normal.left_out), there, normal.left_out)
        return self._weights(rain / normal.at(self._network.stations)) * there

    def _share(self, name: str) -> np.ndarray:
        shares = np.where(self._network.measured, self._network.values[name], np.nan)
        if not (shares > 0).any():
            return np.zeros(1)
        return np.nan_to_num(self._weights(shares)).clip(0, 1)

    @cached_property
    def _remoteness(self) -> np.ndarray:
        """0 while a place's usual nearest gauge reports, and 1 when none within reach does."""
        usual = self._weights.distance(self._network.gradients.gauged[None])
        with np.errstate(invalid="ignore"):  # a lone station has no other gauge at all
            return np.maximum(self["distance"] - usual, 0) / np.float32(REACH_KM)
