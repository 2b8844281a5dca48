"""The forest's features: the weather and land at places, and the physics that follows from them."""

from collections.abc import Sequence

import numpy as np
from propcache import cached_property

from gridet.forest import Forest
from gridet.mapping.model.precision import NDVI
from gridet.mapping.surface import surface_at
from gridet.mapping.vegetation import monthly_ndvi
from gridet.mapping.weather.gridded import PRODUCT_RAIN_DOUBT
from gridet.mapping.weather.source import Fields
from gridet.physics import (
    Climate,
    Forcing,
    ModelSettings,
    Rates,
    State,
    Surface,
    TowerForest,
    evaporation_rates,
    open_water_evaporation,
    tower_forest,
)
from gridet.physics.model import ModelRun, fit_and_step, step_from
from gridet.physics.parts import Parts, parts_of
from gridet.physics.years import Years, within
from gridet.rounding import DEPTH

# Those of the default forests that 0.1.0 and 0.2.0 stored, which imitate the station model.
IMITATING = (
    *("model_et", "ee", "epa", "beta_c", "precip", "tmean", "rh", "wind", "radiation"),
    *("ndvi", "elevation"),
)
PAPER = (
    *("precip", "tmean", "rh", "wind", "pressure", "sunshine", "ndvi"),
    *("lon", "lat", "elevation", "year", "month"),
)
TOWER_FEATURES = {*tower_forest.FEATURES, *tower_forest.EARLIER_FEATURES} - set(Forcing._fields)


class Features(Fields):
    """`weather`, with all that the model works out from it.

    The station model fits each place's climate on `baseline`, and keeps its state before the steps in
    `pauses`. Given a climate and a state as `start`, it goes on from those instead. A `TowerForest` as
    `forest` takes the place of the bundled one.
    """

    def __init__(
        self,
        weather: Fields,
        model: ModelSettings,
        baseline: Years | None = None,
        *,
        forest: Forest | None = None,
        pauses: Sequence[int] = (),
        start: tuple[Climate, State] | None = None,
    ) -> None:
        super().__init__(weather.times, weather.places, weather.known)
        self.weather, self.model, self.baseline = weather, model, baseline
        self._pauses, self._start = pauses, start
        self._forest = tower_forest.as_tower_forest(forest)

    def stack(self, names: Sequence[str], steps: slice | np.ndarray = slice(None)) -> np.ndarray:
        """(time, place, feature), with each feature's maps side by side in memory."""
        return np.stack([self[name][steps] for name in names]).transpose(1, 2, 0)

    def work_out(self, name: str) -> np.ndarray:
        land = self.places.land
        match name:
            case "lon" | "lat" | "elevation":
                return getattr(self.places, name)
            case "year" | "month":
                return getattr(self.times, name).to_numpy()[:, None]
            case "eto" | "ee" | "epa":
                return getattr(self._rates, name) * self._days
            case "model_et":
                return self.station_model.actual.et
            case "beta_c" | "extra_water":
                return getattr(self.station_model.actual, name)
            case "irrigated":
                return self.station_model.other.irrigated
            case _ if name in Parts._fields:
                return getattr(self._parts, name)
            case "water":
                return self.surface.water
            case _ if name in TOWER_FEATURES:
                return self._tower_features[name]
            case "ndvi" if "ndvi" in land:
                # Layers are used as et.nc keeps them, so that the months can be stepped again from there.
                return NDVI.round(monthly_ndvi(land["ndvi"], self.times, self.__getitem__, self.baseline))
            case "precip_doubt" if "precip" in land:
                return np.full(1, PRODUCT_RAIN_DOUBT)
            case "precip" | "filled" | "reanalysis" if "precip" in land:
                given = DEPTH.round(land["precip"].values)
                return np.where(np.isnan(given), self.weather[name], given if name == "precip" else 0)
        return self.weather[name]

    @cached_property
    def station_model(self) -> ModelRun:
        given = self.times, self.forcing, self.surface, self.model
        if self._start:
            return step_from(*given, *self._start)
        return fit_and_step(*given, self.baseline, self._forest, self._pauses)

    @cached_property
    def surface(self) -> Surface:
        surface = surface_at(self.places)
        wet = surface.water > 0
        if not wet.any():
            return surface
        lake = np.full((len(self.times), len(wet)), np.nan, np.float32)
        weather = {name: values[..., wet] for name, values in self._weather.items()}
        lake[:, wet] = open_water_evaporation(**weather, day_of_year=self._day_of_year) * self._days
        return surface._replace(open_water=lake)

    @cached_property
    def forcing(self) -> Forcing:
        return Forcing(*(self[name] for name in Forcing._fields))

    @cached_property
    def _parts(self) -> Parts:
        state = self._start[1] if self._start else None
        return parts_of(self.times, self.forcing, self.surface, self.model, self.station_model, state)

    @cached_property
    def _tower_features(self) -> dict[str, np.ndarray]:
        return tower_forest.monthly_features(
            self.times, self.forcing, self.station_model.climate, self.surface
        )

    @cached_property
    def _days(self) -> np.ndarray:
        monthly = self.times.is_month_start.all()
        days = self.times.days_in_month.to_numpy() if monthly else np.ones(len(self.times))
        return days.astype(np.float32)[:, None]

    @cached_property
    def _day_of_year(self) -> np.ndarray:
        return self.times.day_of_year.to_numpy()[:, None] + (self._days - 1) // 2

    @cached_property
    def _weather(self) -> dict[str, np.ndarray]:
        """What the equations of evaporation take."""
        middle = (self["tmax"] + self["tmin"]) / 2
        weather = {name: self[name] for name in ("tmax", "tmin", "vapour_pressure", "pressure", "radiation")}
        place = {"lat": self.places.lat, "elevation": self.places.elevation}
        return (
            weather
            | place
            | {"tmean": np.where(np.isnan(middle), self["tmean"], middle), "wind2": self["wind"]}
        )

    @cached_property
    def _rates(self) -> Rates:
        return evaporation_rates(**self._weather, day_of_year=self._day_of_year)


def forest_et(forest: Forest, features: Features, steps: slice = slice(None)) -> np.ndarray:
    """The map's ET as (month, place). A forest that imitates the station model keeps that model's bounds."""
    if isinstance(forest, TowerForest):  # it has done its work within the station model
        return features["model_et"][steps]
    if "model_et" not in forest.feature_names:
        return forest.predict(features.stack(forest.feature_names, steps), workers=1).astype(np.float32)
    et = forest.predict(features.stack(forest.feature_names), workers=1).astype(np.float32)
    et, learned = np.minimum(et, features["epa"]), within(features.times, features.baseline)
    supply = np.nansum((features["precip"] + features["extra_water"])[learned], axis=0, dtype=float)
    total = np.nansum(et[learned], axis=0, dtype=float)
    return et[steps] * np.float32(np.divide(supply, total, out=np.ones_like(total), where=total > supply))


def part_of_map(name: str, et: np.ndarray, features: Features, steps: slice = slice(None)) -> np.ndarray:
    """One of `Parts` for the map's `et`, which a forest that imitates the station model has moved."""
    part, modelled = features[name][steps], features["model_et"][steps]
    if name == "soil_water":
        return part
    return np.where(modelled == 0, et * (name == "soil_evaporation"), part * et / np.fmax(modelled, 1e-30))
