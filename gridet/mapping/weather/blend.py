"""A grid of weather, corrected by whatever stations measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.mapping.places import Places
from gridet.mapping.weather.gridded import WeatherGrid, relative_humidity
from gridet.mapping.weather.network import FEWEST_STATIONS, Network
from gridet.mapping.weather.source import Fields
from gridet.physics.years import YEAR, Years, calendar_means, within

# What gauges correct. Temperatures err by a difference, the others by a factor; the amount given here is
# added to both sides of that factor, so that small values do not make it wild.
CORRECTED = {
    "tmean": 0,
    "tmax": 0,
    "tmin": 0,
    "precip": 10,
    "vapour_pressure": 1,
    "wind": 0.5,
    "radiation": 1,
}
# The distances at which half is left of a gauge's word on the grid's bias, and on its error in one month.
BIAS_KM, MONTH_KM = 400.0, 200.0
# A calendar month's bias leans on the whole year's as much as on this many years of its own.
YEARS_OF_PRIOR = 3
FEWEST_MONTHS = 6


class _Errors(NamedTuple):
    """The grid's, at the stations: `bias` is (12, station), and `monthly` is what is left in each month."""

    bias: np.ndarray
    monthly: np.ndarray


@dataclass(frozen=True)
class Blend(Network):
    """`gauges` holds what the stations measured, NaN elsewhere, and `grid` the weather that they correct.

    `errors` and `trust` are fitted: `trust` is the weight of the stations' own interpolation, by variable.
    Without stations, `values` are points of the grid and `gauges` is empty.
    """

    grid: WeatherGrid
    gauges: Mapping[str, np.ndarray]
    errors: Mapping[str, _Errors] = field(default_factory=dict)
    trust: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def over(cls, grid: WeatherGrid, network: Network, gauges: Mapping[str, np.ndarray]) -> Self:
        """Not yet `fitted`. The network spans the grid's months."""
        parts = network.times, network.names, network.stations, network.values, network.settings
        return cls(*parts, network.gradients, grid, gauges)

    def fitted(self, baseline: Years | None) -> Self:
        steps, on_grid = within(self.times, baseline), self.grid.at(self.stations)
        errors = {
            name: _errors_of(name, measured, on_grid[name], self.times, steps)
            for name, measured in self.gauges.items()
        }
        alone = replace(super().fitted(baseline), errors=errors, trust={})
        left_out, trust = _Corrected(alone, None), {}
        for name, measured in self.gauges.items():
            if np.isfinite(measured[steps]).any(axis=0).sum() > FEWEST_STATIONS:
                miss, pull = (measured - left_out[name])[steps], left_out.toward_stations(name)[steps]
                both = np.isfinite(miss + pull)
                trust[name] = float(np.clip(miss[both] @ pull[both] / (pull[both] @ pull[both] + 1e-9), 0, 1))
        return replace(alone, trust=trust)

    def at(self, places: Places) -> Fields:
        return _Corrected(self, places) if self.gauges else self.grid.at(places)

    def left_out(self) -> Fields:
        return _Corrected(self, None) if self.gauges else self.grid.at(self.stations)

    def during(self, steps: slice | np.ndarray) -> Self:
        return replace(
            super().during(steps),
            grid=self.grid.during(steps),
            gauges={name: measured[steps] for name, measured in self.gauges.items()},
            errors={name: _Errors(bias, monthly[steps]) for name, (bias, monthly) in self.errors.items()},
        )

    def only(self, chosen: np.ndarray) -> Self:
        gauges = {name: measured[:, chosen] for name, measured in self.gauges.items()}
        return replace(super().only(chosen), gauges=gauges, errors={}, trust={})

    def stored(self, folder: Path) -> Self:
        return replace(self, grid=self.grid.stored(folder))

    @property
    def measured(self) -> np.ndarray:
        return np.isfinite(self.gauges.get("precip", np.full(self.values["precip"].shape, np.nan)))

    @property
    def has_reanalysis(self) -> bool:
        return True

    @cached_property
    def stations_alone(self) -> Network:
        return Network(self.times, self.names, self.stations, self.values, self.settings, self.gradients)


class _Corrected(Fields):
    """With `places` of None, each station's weather as the grid and the other stations give it."""

    def __init__(self, blend: Blend, places: Places | None) -> None:
        super().__init__(blend.times, blend.stations if places is None else places, {})
        self._blend, self._grid, self._weights = blend, blend.grid.at(self.places), blend.weights(places)
        self._stations = (
            blend.stations_alone.left_out() if places is None else blend.stations_alone.at(places)
        )
        self._nearness: dict[str, np.ndarray] = {}

    def work_out(self, name: str) -> np.ndarray:
        blend = self._blend
        if name in blend.gauges:
            corrected = self._corrected(name)
            trust = blend.trust.get(name)
            return (
                corrected + np.float32(trust) * self.toward_stations(name, corrected) if trust else corrected
            )
        if name == "distance":
            return np.minimum(self._weights.distance(blend.measured), MONTH_KM)
        if name == "reanalysis" and "precip" in blend.gauges:
            return 1 - self._near("precip")
        if name == "rh":
            return relative_humidity(self)
        if name in ("tmax", "tmin"):
            return self._grid[name] + self["tmean"] - self._grid["tmean"]
        if name == "et":  # the stations' own, interpolated as a yardstick
            return self._stations[name]
        return self._grid[name]

    def toward_stations(self, name: str, corrected: np.ndarray | None = None) -> np.ndarray:
        """The step from the corrected grid to the stations' own interpolation, as far as gauges are near."""
        corrected = self[name] if corrected is None else corrected
        return np.nan_to_num(self._near(name) * (self._stations[name] - corrected))

    def _corrected(self, name: str) -> np.ndarray:
        (bias, monthly), weights, gridded = self._blend.errors[name], self._weights, self._grid[name]
        known = np.isfinite(bias[:1])
        usual = np.nan_to_num(weights(bias)) * _fading(weights.distance(known), BIAS_KM)
        usual, now = usual[self.times.month - 1], np.nan_to_num(weights(monthly)) * self._near(name)
        if not (floor := CORRECTED[name]):
            return gridded + usual + now
        unbiased = gridded * np.exp(usual)
        return np.maximum(unbiased + now * (unbiased + floor), 0)

    def _near(self, name: str) -> np.ndarray:
        """1 at a station that measured `name` in the month, falling to 0 far from any."""
        if name not in self._nearness:
            self._nearness[name] = _fading(
                self._weights.distance(np.isfinite(self._blend.gauges[name])), MONTH_KM
            )
        return self._nearness[name]


def _fading(km: np.ndarray, half_km: float) -> np.ndarray:
    return 1 / (1 + (km / np.float32(half_km)) ** 2)


def _errors_of(
    name: str, measured: np.ndarray, gridded: np.ndarray, times: pd.DatetimeIndex, steps: np.ndarray
) -> _Errors:
    """A factor's bias is its logarithm. A station with too little in the baseline has none."""
    both = np.isfinite(measured + gridded) & steps[:, None]
    seen, given = (calendar_means(np.where(both, side, np.nan), times.month) for side in (measured, gridded))
    years = (
        calendar_means(both.astype(float), times.month)
        * np.bincount(times.month - 1, minlength=YEAR)[:, None]
    )
    count = np.where(both.sum(axis=0) >= FEWEST_MONTHS, both.sum(axis=0), np.nan)
    seen, given = (
        (np.nan_to_num(side * years) + YEARS_OF_PRIOR * np.nansum(side * years, axis=0) / count)
        / (years + YEARS_OF_PRIOR)
        for side in (seen, given)
    )
    floor = CORRECTED[name]
    bias = (np.log((seen + floor / 10) / (given + floor / 10)) if floor else seen - given).astype(np.float32)
    usual = np.nan_to_num(bias)[times.month - 1]
    if not floor:
        return _Errors(bias, measured - gridded - usual)
    unbiased = gridded * np.exp(usual)
    return _Errors(bias, (measured - unbiased) / (unbiased + floor))
