"""The model's ET from the state at each origin, under the weather of each past year."""

import math
from dataclasses import fields, replace

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.forecast.outlook.members import DEPTHS, in_todays_climate
from gridet.forecast.outlook.persistence import Persistence
from gridet.forecast.outlook.run_model import RunModel
from gridet.forecast.outlook.weather import GIVEN_BY, WeatherForecast
from gridet.mapping.model import cell_baseline
from gridet.mapping.model.features import Features
from gridet.mapping.places import Places
from gridet.mapping.weather.source import Fields
from gridet.physics import Climate, Forcing, State
from gridet.physics.model import ModelRun, step_from
from gridet.physics.years import YEAR, calendar_means, mean_of_known

# A column is one origin, member and place. This many fit in the processor's cache.
COLUMNS_AT_ONCE = 8_000
# Assumed: the error of a weather forecast, as a share of the spread between years.
WEATHER_DOUBT = 0.5


class Ensemble:
    """An outlook's ensemble, with one member for each past year's weather.

    The members are the years within the first `cut` months of the series, and nothing is learned from later
    ones. An origin is the index of the last month that is known. The axis `depth` holds `DEPTHS`, in mm.
    """

    def __init__(self, model: RunModel, places: Places, cut: int) -> None:
        self.made_the_maps = model.made_the_maps
        self._model, self._known = model, model.series_from + cut
        self._features, self._climate, self._start = model.knowing(self._known, places)
        self.repeats_series = model.repeats_series and model.knows_baseline(self._known)
        self._places = places
        self._times, self._count = model.weather.times, math.ceil(self._known / YEAR)
        ndvi, normal = self._features["ndvi"], self._climate.normal.ndvi[self._times.month - 1]
        self._forcing = self._features.forcing._replace(ndvi=np.where(np.isnan(ndvi), normal, ndvi))
        self._made: dict[tuple[range, int, WeatherForecast | None], np.ndarray] = {}

    def members(self, origins: range, horizon: int, weather: WeatherForecast | None = None) -> np.ndarray:
        """(member, depth, origin, place, lead). A member is NaN in the months that its year lacks."""
        key = origins, horizon, weather
        if key not in self._made:
            depths = in_todays_climate(self._stepped(*key))
            self._made[key] = depths if weather is None else self._doubted(depths, origins, weather)
        return self._made[key]

    def past_years(self, origin: int, horizon: int) -> np.ndarray:
        """What the same months brought in each member's own year, as (member, depth, place, lead)."""
        steps = self._steps(self._model.series_from + origin + 1, np.arange(self._count), horizon)
        before = _depths(self._step(0, self._model.mapped_from, self._start))
        depths = np.concatenate([before, _depths(self._mapped)], axis=1)
        return np.where(steps[..., None] < 0, np.nan, depths[:, steps]).transpose(2, 0, 3, 1)

    def usual(self, measured: np.ndarray) -> np.ndarray:
        """The model's mean year (12, depth, place), over the `measured` (month, place) of the series."""
        model = self._model
        depths = _depths(self._mapped)[:, model.series_from - model.mapped_from :]
        months = self._times.month[model.series_from : self._known]
        return calendar_means(np.where(measured, depths, np.nan).swapaxes(0, 1), months)

    def _doubted(self, driven: np.ndarray, origins: range, weather: WeatherForecast) -> np.ndarray:
        """The members with a weather forecast's error added, so that its months do not seem certain."""
        horizon = driven.shape[-1]
        free = self.members(origins, horizon)
        shares = weather.shares(self._months_after(self._model.series_from + origins[0], horizon))
        errors = WEATHER_DOUBT * shares.max(axis=1).to_numpy() * (free - mean_of_known(free))
        # No error may take a member below zero, since cutting it there would lift the mean.
        room = np.divide(driven, -errors, out=np.ones_like(errors), where=errors < 0)
        return driven + np.fmin.reduce(room).clip(0, 1) * errors

    def _stepped(self, origins: range, horizon: int, weather: WeatherForecast | None) -> np.ndarray:
        nexts, states = self._model.series_from + np.asarray(origins) + 1, self._states(origins)
        count, places = len(origins), len(self._features.places)
        depths = np.empty((self._count, len(DEPTHS), count, places, horizon), np.float32)
        # Origins in the same calendar month use the same past months, so they are run together.
        for first in range(min(YEAR, count)):
            columns = np.mgrid[: self._count, first:count:YEAR, :places].reshape(3, -1)
            for member, origin, place in np.array_split(columns, 1 + columns.shape[1] // COLUMNS_AT_ONCE, 1):
                state = State(*(values[..., origin, place] for values in states))
                steps = self._steps(nexts[first], member, horizon)
                ahead = self._ahead(state, nexts[origin], steps, place, weather)
                depths[member, :, origin, place] = ahead.transpose(2, 0, 1)
        return depths

    def _months_after(self, step: int, count: int) -> pd.DatetimeIndex:
        return pd.date_range(self._times[step], periods=count + 1, freq="MS")[1:]

    def _steps(self, start: int, members: np.ndarray, horizon: int) -> np.ndarray:
        """Indices (lead, member) into the record, of each member's months from `start`; -1 if not known."""
        steps = np.add.outer(np.arange(horizon), start % YEAR + YEAR * members)
        return np.where(steps < self._known, steps, -1)

    def _ahead(
        self,
        state: State,
        nexts: np.ndarray,
        steps: np.ndarray,
        place: np.ndarray,
        weather: WeatherForecast | None,
    ) -> np.ndarray:
        """(depth, lead, column), where each column has its own first month, member and place."""
        months, features = self._months_after(nexts[0] - 1, len(steps)), self._features
        climate, cells = _climate_at(self._climate, place), steps * len(features.places) + place

        def of_members(values: np.ndarray) -> np.ndarray:
            return np.where(steps < 0, np.nan, values.take(cells))

        forcing = Forcing._make(map(of_members, self._forcing))
        surface = features.surface._replace(open_water=features.surface.water).take(place)
        undriven = np.ones((len(months), 1), np.float32)
        if weather is not None:
            past = {name: of_members(features[name]) for name in (*GIVEN_BY, "pressure")}
            given = weather.drive(features, months, past, place) | {"ndvi": forcing.ndvi}
            places = features.places.during(slice(0)).take(place)
            driven = Features(Fields(months, places, given), self._model.settings)
            forcing, surface = driven.forcing, driven.surface
            undriven[:, 0] -= weather.shares(months).get("tmean", 0)
        elif surface.water.any():
            surface = surface._replace(open_water=of_members(features.surface.open_water))
        for name, persistence in self._lasting.items():
            shift = persistence.shift(nexts - 1, steps[0] - 1, place, months.month.to_numpy() - 1)
            shifted = getattr(forcing, name) + (shift if name == "ndvi" else undriven * shift)
            forcing = forcing._replace(**{name: shifted})
        return _depths(step_from(months, forcing, surface, self._model.settings, climate, state))

    @cached_property
    def _lasting(self) -> dict[str, Persistence]:
        names = ("ee", "epa", "ndvi") if self._model.ndvi_kind == "time" else ("ee", "epa")
        calendar, normal = self._times.month.to_numpy() - 1, self._climate.normal
        return {
            name: Persistence(self._features[name], getattr(normal, name), calendar, self._known)
            for name in names
        }

    def _states(self, origins: range) -> list[np.ndarray]:
        """Each field of the state after each origin, as (..., origin, place)."""
        first, *others = (self._model.series_from + origin + 1 for origin in origins)
        if self.repeats_series and first == self._model.end:
            states = [self._end]
        elif first == self._known:
            states = self._mapped.states
        else:
            states = self._step(self._model.mapped_from, first, self._start).states
        for stop in others:
            states = [*states, *self._step(stop - 1, stop, states[-1]).states]
        return [np.stack(values, axis=-2) for values in zip(*states, strict=True)]

    @property
    def _end(self) -> State:
        """As the run stored it, which spares stepping the whole record again."""
        stored = cell_baseline.unpack(self._places.land, "end")
        assert stored is not None
        return stored[1]

    @cached_property
    def _mapped(self) -> ModelRun:
        return self._step(self._model.mapped_from, self._known, self._start)

    def _step(self, start: int, stop: int, state: State) -> ModelRun:
        span, surface = slice(start, stop), self._features.surface
        if surface.water.any():
            surface = surface._replace(open_water=surface.open_water[span])
        forcing, settings = self._forcing.months(span), self._model.settings
        return step_from(self._times[span], forcing, surface, settings, self._climate, state)


def _depths(run: ModelRun) -> np.ndarray:
    return np.stack([getattr(run.actual, name) for name in DEPTHS])


def _climate_at(climate: Climate, places: np.ndarray) -> Climate:
    own = {field.name: getattr(climate, field.name).take(places, -1) for field in fields(Climate)[1:]}
    return replace(climate, normal=Forcing(*(values.take(places, -1) for values in climate.normal)), **own)
