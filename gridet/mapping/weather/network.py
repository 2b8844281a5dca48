"""Stations as a source of weather."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from propcache import cached_property

from gridet.config import MapSettings
from gridet.grid.idw import InverseDistance
from gridet.mapping.places import Places
from gridet.mapping.weather.gradients import (
    RAIN_GRADIENT,
    STANDARD_LAPSE,
    Gradients,
    RainNormal,
    lapse_rates,
    rise_of_rain,
)
from gridet.mapping.weather.interpolation import Interpolated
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
# The height that the gauges around a place reach is a soft maximum of theirs, on this scale in metres.
CEILING_SOFTNESS = 300.0
# The 90% half-width of the logarithm of mean rain: at a gauge, and for each root km from it.
AT_GAUGES, BETWEEN_GAUGES = 0.1, 0.04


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
    def of(
        cls,
        monthly: pd.DataFrame,
        settings: MapSettings,
        baseline: Years | None = None,
        record: pd.DatetimeIndex | None = None,
    ) -> Self:
        """From a monthly station table, over the months of `record` if they are given."""
        panel = Panel.of(monthly, "month", record)
        values = {name: panel.spread(name) for name in COLUMNS}
        values["wind"] = np.asarray(fao56.wind_at_2m(values["wind"], panel.spread("wind_height")), np.float32)
        for name in ("filled", "reanalysis"):
            values[name] = np.nan_to_num(values[name])
        stations = Places.of(
            *panel.places(baseline).values(), ndvi=xr.Variable(("time", "place"), values["ndvi"])
        )
        gradients = Gradients(np.ones(len(stations), bool))
        return cls(panel.times, panel.names, stations, values, settings, gradients).fitted(baseline)

    def fitted(self, baseline: Years | None) -> Self:
        """With the gradients that the baseline's stations and months show."""
        steps = within(self.times, baseline)
        gauged = self.measured[steps].any(axis=0)
        present = np.isfinite(self.values["tmean"][steps]).any(axis=0) | gauged
        gradients = Gradients(gauged)
        if self.settings.height_aware:
            seen = self.only(present).during(steps)
            lapse = np.full(YEAR, STANDARD_LAPSE, np.float32)
            if present.sum() > 1:
                lapse = lapse_rates(seen.values["tmean"], seen.times, seen.stations, seen.weights(None))
            normals = np.full(len(self.names), np.nan)
            normals[present] = long_term_total(seen.values["precip"], seen.times) / YEAR
            gradients = Gradients(gauged, lapse, normals)
        return replace(self, gradients=gradients)

    def at(self, places: Places) -> Fields:
        return _FromStations(self, places)

    def during(self, steps: slice | np.ndarray) -> Self:
        values = {name: table[steps] for name, table in self.values.items()}
        return replace(self, times=self.times[steps], stations=self.stations.during(steps), values=values)

    def only(self, chosen: np.ndarray) -> Self:
        """Some of the stations. `fitted` then forgets what the others taught."""
        values = {name: table[:, chosen] for name, table in self.values.items()}
        stations, gradients = self.stations.take(chosen), self.gradients.only(chosen)
        return replace(self, names=self.names[chosen], stations=stations, values=values, gradients=gradients)

    def stored(self, folder: Path) -> Self:
        """The same source, with anything large in files that the workers of a cluster can read."""
        return self

    def own(self) -> Fields:
        """Each station's own values."""
        return Fields(self.times, self.stations, {**self.values, "model_et": self.values["et"]})

    def left_out(self) -> Fields:
        """Each station's weather as the others would give it."""
        return _FromStations(self, None)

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

    @property
    def has_reanalysis(self) -> bool:
        return bool(self.values["reanalysis"].any())

    @cached_property
    def rain_normal(self) -> RainNormal | None:
        normals = self.gradients.rain_normals
        if normals is None or np.isfinite(normals).sum() < FEWEST_STATIONS:
            return None
        return RainNormal.fit(normals, self.stations)


class _FromStations(Interpolated):
    """By inverse distance. With `places` of None, each station's weather from the others."""

    def __init__(self, network: Network, places: Places | None) -> None:
        self._network, self._weights, self._left_out = network, network.weights(places), places is None
        target, heights = network.stations if places is None else places, network.stations.elevation
        super().__init__(
            network.times, target, network.values, heights, self._weights, network.gradients.lapse
        )

    def work_out(self, name: str) -> np.ndarray:
        match name:
            case "precip":
                return np.where(self._remoteness < 1, self._rain(), np.nan)
            case "precip_doubt":
                between = BETWEEN_GAUGES**2 * np.minimum(self._usual_km, REACH_KM)
                return np.sqrt(AT_GAUGES**2 + between + np.log(self._above_the_gauges) ** 2)
            case "distance":
                return self._weights.distance(self._network.measured)
            case "filled":
                # Filling leans on the normal more as the nearest gauge that reports lies farther off.
                return np.fmax(self._share("filled"), np.minimum(self._remoteness, 1) ** 2)
            case "reanalysis":
                return self._share("reanalysis")
        return super().work_out(name)

    def _rain(self) -> np.ndarray:
        """What is interpolated is each station's rain over its normal."""
        rain, stations, normal = self.values["precip"], self._network.stations, self._network.rain_normal
        if "rain_normal" in self.places.land:
            here, there = (_climatology(places, self.times) for places in (stations, self.places))
            return self._weights(rain / here) * there
        if normal is None:
            return self._weights(rain) * self._above_the_gauges
        there = normal.at(self.places)
        if self._left_out:
            there = np.where(np.isnan(normal.left_out), there, normal.left_out)
        return self._weights(rain / normal.at(stations)) * (there * self._above_the_gauges)

    @cached_property
    def _above_the_gauges(self) -> np.ndarray:
        """The factor on the rain of land that is higher than the gauges around it, which cannot show it."""
        network, heights = self._network, self.places.elevation
        if self.lapse is None or "rain_normal" in self.places.land or not network.gradients.gauged.any():
            return np.ones(1, np.float32)
        gauged = np.where(network.gradients.gauged, self.heights, np.nan)
        highest = np.nanmax(gauged)
        ceiling = highest + CEILING_SOFTNESS * np.log(
            self._weights(np.exp((gauged[None] - highest) / CEILING_SOFTNESS))[0]
        )
        # Up to the highest gauge, the stations' own drift has done part of this already.
        shown = 0 if network.rain_normal is None else np.clip(network.rain_normal.drift / RAIN_GRADIENT, 0, 1)
        rise = np.maximum(heights - ceiling, 0) - shown * np.maximum(
            np.minimum(heights, highest) - ceiling, 0
        )
        return rise_of_rain(np.nan_to_num(rise))

    def _share(self, name: str) -> np.ndarray:
        shares = np.where(self._network.measured, self._network.values[name], np.nan)
        if not (shares > 0).any():
            return np.zeros(1)
        return np.nan_to_num(self._weights(shares)).clip(0, 1)

    @cached_property
    def _usual_km(self) -> np.ndarray:
        return self._weights.distance(self._network.gradients.gauged[None])

    @cached_property
    def _remoteness(self) -> np.ndarray:
        """0 while a place's usual nearest gauge reports, and 1 when none within reach does."""
        with np.errstate(invalid="ignore"):  # a lone station has no other gauge at all
            return np.maximum(self["distance"] - self._usual_km, 0) / np.float32(REACH_KM)


def _climatology(places: Places, times: pd.DatetimeIndex) -> np.ndarray:
    """(time, place). A share of the yearly mean is added, so that a dry season's ratios stay calm."""
    layers = np.atleast_2d(places.land["rain_normal"].values)
    floor = 0.1 * places.yearly_rain_normal + 1e-6
    return layers[(times.month - 1) % len(layers)] + floor
