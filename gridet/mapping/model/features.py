"""The forest's features: the weather and land at places, and the physics that follows from them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gridet.forest import Forest
from gridet.mapping.vegetation import monthly_ndvi
from gridet.mapping.weather.gridded import PRODUCT_RAIN_DOUBT
from gridet.mapping.weather.source import Fields
from gridet.physics import Climate, Forcing, ModelSettings, Rates, State, evaporation_rates
from gridet.physics.model import ModelRun, fit_and_step, step_from
from gridet.physics.years import Years, within

# Without coordinates and the year, the forest has nothing to draw straight seams or false steps with.
PHYSICAL = (
    *("model_et", "ee", "epa", "beta_c", "precip", "tmean", "rh", "wind", "radiation"),
    *("ndvi", "elevation"),
)
PAPER = (
    *("precip", "tmean", "rh", "wind", "pressure", "sunshine", "ndvi"),
    *("lon", "lat", "elevation", "year", "month"),
)


class Features(Fields):
    """`weather`, with all that the model works out from it.

    The station model fits each place's climate on `baseline`, and keeps its state before the steps in
    `pauses`. Given a climate and a state as `start`, it goes on from those instead.
    """

    def __init__(
        self,
        weather: Fields,
        model: ModelSettings,
        baseline: Years | None = None,
        *,
        pauses: Sequence[int] = (),
        start: tuple[Climate, State] | None = None,
    ) -> None:
        super().__init__(weather.times, weather.places, weather.known)
        self.weather, self.model, self.baseline = weather, model, baseline
        self._pauses, self._start = pauses, start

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
            case "ndvi" if "ndvi" in land:
                return monthly_ndvi(land["ndvi"], self.times, self.__getitem__, self.baseline)
            case "precip_doubt" if "precip" in land:
                return np.full(1, PRODUCT_RAIN_DOUBT)
            case "precip" | "filled" | "reanalysis" if "precip" in land:
                given = land["precip"].values
                return np.where(np.isnan(given), self.weather[name], given if name == "precip" else 0)
        return self.weather[name]

    @cached_property
    def station_model(self) -> ModelRun:
        forcing = Forcing(*(self[name] for name in Forcing._fields))
        if self._start:
            return step_from(self.times, forcing, self.model, *self._start)
        return fit_and_step(self.times, forcing, self.model, self.baseline, self._pauses)

    @cached_property
    def _days(self) -> np.ndarray:
        monthly = self.times.is_month_start.all()
        days = self.times.days_in_month.to_numpy() if monthly else np.ones(len(self.times))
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


def forest_et(forest: Forest, features: Features, steps: slice = slice(None)) -> np.ndarray:
    """The forest's ET as (month, place). One that follows the station model keeps that model's bounds."""
    if "model_et" not in forest.feature_names:
        return forest.predict(features.stack(forest.feature_names, steps), workers=1).astype(np.float32)
    et = forest.predict(features.stack(forest.feature_names), workers=1).astype(np.float32)
    et, learned = np.minimum(et, features["epa"]), within(features.times, features.baseline)
    supply = np.nansum((features["precip"] + features["extra_water"])[learned], axis=0, dtype=float)
    total = np.nansum(et[learned], axis=0, dtype=float)
    return et[steps] * np.float32(np.divide(supply, total, out=np.ones_like(total), where=total > supply))
