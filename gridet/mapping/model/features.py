"""The forest's features: interpolated weather, and the physics that follows from it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gridet.mapping.places import Places
from gridet.mapping.weather.network import Network
from gridet.physics import ActualET, ModelSettings, Rates, actual_et, evaporation_rates, fao56

# Without coordinates and the year, the forest has nothing to draw straight seams or false steps with.
PHYSICAL = (
    "model_et",
    "ee",
    "epa",
    "beta_c",
    "precip",
    "tmean",
    "rh",
    "wind",
    "radiation",
    "ndvi",
    "elevation",
)
PAPER = (
    *("precip", "tmean", "rh", "wind", "pressure", "sunshine", "ndvi"),
    *("lon", "lat", "elevation", "year", "month"),
)


def feature_names(network: Network) -> tuple[str, ...]:
    if network.settings.features == "physical":
        return PHYSICAL
    has_et = np.isfinite(network.values["et"])
    light = "sunshine" if np.isfinite(network.values["sunshine"][has_et]).all() else "radiation"
    return tuple(light if name == "sunshine" else name for name in PAPER)


class Features:
    """Variables at places as (time, place) arrays, each worked out when it is first asked for.

    With `places` of `None`, they are those of each station as its neighbours would give them.
    """

    def __init__(self, network: Network, places: Places | None, model: ModelSettings) -> None:
        self.network, self.model, self._destination = network, model, places
        self.places = network.stations if places is None else places
        self.times = network.times
        self.weights = network.interpolator(places)
        self._known: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._known:
            values = np.asarray(self._work_out(name), np.float32)
            self._known[name] = np.broadcast_to(values, (len(self.times), len(self.places.lon)))
        return self._known[name]

    def stack(self, names: Sequence[str]) -> np.ndarray:
        """(time, place, feature), with each feature's maps side by side in memory."""
        return np.stack([self[name] for name in names]).transpose(1, 2, 0)

    def _work_out(self, name: str) -> np.ndarray:
        match name:
            case "lon" | "lat" | "elevation":
                return getattr(self.places, name)
            case "year" | "month":
                return getattr(self.times, name).to_numpy()[:, None]
            case "eto" | "ee" | "epa":
                return getattr(self._rates, name) * self._days
            case "model_et":
                return self._station_model.et
            case "beta_c" | "extra_water":
                return getattr(self._station_model, name)
            case "ndvi" if self.places.vegetation:
                return self.places.vegetation.monthly(self.times, self["tmean"], self["precip"], self["epa"])
            case "tmax" | "tmin":
                return self["tmean"] + self.weights(self.network.values[name] - self.network.values["tmean"])
            case "vapour_pressure":
                # The share of saturation changes far less with height than the pressure does.
                values = self.network.values
                share = values[name] / fao56.saturation_pressure(values["tmean"])
                return self.weights(share) * fao56.saturation_pressure(self["tmean"])
            case "distance":
                return self.weights.distance(np.isfinite(self.network.values["precip"]))
            case "precip" if self.places.rain is not None:
                return np.where(np.isnan(self.places.rain), self._interpolate(name), self.places.rain)
        return self._interpolate(name)

    def _interpolate(self, name: str) -> np.ndarray:
        return self.network.interpolate(name, self._destination, self.weights)

    @cached_property
    def _days(self) -> np.ndarray:
        days = self.times.days_in_month.to_numpy() if self.network.monthly else np.ones(len(self.times))
        return days.astype(np.float32)[:, None]

    @cached_property
    def _rates(self) -> Rates:
        weather = ("tmax", "tmin", "vapour_pressure", "pressure", "radiation")
        middle = (self["tmax"] + self["tmin"]) / 2
        return evaporation_rates(
            tmean=np.where(np.isnan(middle), self["tmean"], middle),
            **{name: self[name] for name in weather},
            wind2=self["wind"],
            lat=self.places.lat,
            elevation=self.places.elevation,
            day_of_year=self.times.day_of_year.to_numpy()[:, None] + (self._days - 1) // 2,
        )

    @cached_property
    def _station_model(self) -> ActualET:
        forcing = {name: self[name] for name in ("precip", "ee", "epa", "tmean", "ndvi")}
        return actual_et(months=self.times, **forcing, settings=self.model)


class StationFeatures(Features):
    """The stations' own values, under the features' names."""

    def __init__(self, network: Network, model: ModelSettings) -> None:
        super().__init__(network, network.stations, model)
        self._known = {**network.values, "model_et": network.values["et"]}
