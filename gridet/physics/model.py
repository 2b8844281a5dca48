"""The station model: monthly actual ET from rain, Ee, Epa, temperature and NDVI.

A place's climate is fitted once, on the baseline. The months then step forward from a state, so that each
depends on the climate and on earlier months alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridet.physics import bc2021, other_water, rain_fed, soil, years
from gridet.physics.climate import Climate, Forcing
from gridet.physics.greenness import green_cover
from gridet.physics.published import published_et
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State


class ActualET(NamedTuple):
    """Arrays of (month, place). `et`, in mm a month, lies between 0 and Epa and includes `extra_water`."""

    et: np.ndarray
    beta_c: np.ndarray
    extra_water: np.ndarray


class ModelRun(NamedTuple):
    """The months' ET, the climate behind it, and the states that were asked for."""

    actual: ActualET
    climate: Climate
    states: list[State]


class _Stepped(NamedTuple):
    rain_fed: np.ndarray
    beta_c: np.ndarray
    watered: np.ndarray


def actual_et(
    *,
    months: pd.DatetimeIndex,
    precip: np.ndarray,
    ee: np.ndarray,
    epa: np.ndarray,
    tmean: np.ndarray,
    ndvi: np.ndarray | None = None,
    settings: ModelSettings,
    baseline: years.Years | None = None,
) -> ActualET:
    """Monthly actual ET, from arrays of (month, place).

    A month without its weather is NaN, and so is a place whose record does not cover the seasons.

    Args:
        months: The first day of each month, without a break.
        precip: Rain, in mm a month.
        ee: Equilibrium evaporation, in mm a month.
        epa: Penman's potential evaporation, in mm a month.
        tmean: Mean temperature, in °C.
        ndvi: Its gaps are filled. A place without any gets the greenness that its rain supports.
        settings: The method and its parameters.
        baseline: The first and last year that fix the climate. By default, the whole record.
    """
    ndvi = np.broadcast_to(np.nan if ndvi is None else ndvi, np.shape(precip))
    return fit_and_step(months, Forcing(precip, ee, epa, tmean, ndvi), settings, baseline).actual


def fit_and_step(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    settings: ModelSettings,
    baseline: years.Years | None = None,
    pauses: Sequence[int] = (),
) -> ModelRun:
    """Fit the climate and step through the record. `states` are those before the steps in `pauses`."""
    known = _jointly_known(forcing, settings)
    learned = years.baseline_months(~np.isnan(known.precip), months, baseline)
    climate = Climate.of(months, known, learned)
    if settings.method == "bc2021":
        return ModelRun(_published(months, forcing, learned, settings), climate, [])
    idle = np.logical_and.accumulate(np.isnan(known.precip))
    whole = climate.in_gaps(months, known)
    state = _first_state(months, whole, idle, climate, settings)
    parts, states = [], []
    for start, stop in pairwise((0, *pauses, len(months))):
        span = slice(start, stop)
        part, state = _step(months[span], whole.months(span), climate, state, settings, idle[span])
        parts.append(part)
        states.append(state)
    stepped = _Stepped(*map(np.concatenate, zip(*parts, strict=True)))
    # Water that the soil held before the record began must not lift long-term ET above rain.
    spent = years.mean_year(stepped.rain_fed, months, learned).sum(axis=0)
    closure = np.minimum((1 - 1e-6) * climate.normal.precip.sum(axis=0) / (spent + bc2021.TINY), 1)
    climate = replace(climate, closure=closure)
    return ModelRun(_totalled(stepped, known, climate, forcing.epa), climate, states[:-1])


def step_from(
    months: pd.DatetimeIndex, forcing: Forcing, settings: ModelSettings, climate: Climate, state: State
) -> ModelRun:
    """Go on from `state`, in a climate that is already fitted. `states` holds the one at the end."""
    known = _jointly_known(forcing, settings)
    idle = np.zeros(known.precip.shape, bool)
    stepped, state = _step(months, climate.in_gaps(months, known), climate, state, settings, idle)
    return ModelRun(_totalled(stepped, known, climate, forcing.epa), climate, [state])


def _jointly_known(forcing: Forcing, settings: ModelSettings, dtype: type = np.float32) -> Forcing:
    """A month that lacks one part of the weather lacks all of it."""
    stack: np.ndarray = np.array(forcing, dtype)
    needed = stack[:3] if settings.method == "bc2021" else stack[:4]
    stack[:, np.isnan(needed.sum(axis=0))] = np.nan
    np.maximum(stack[:3], 0, out=stack[:3])
    return Forcing(*stack)


def _published(
    months: pd.DatetimeIndex, forcing: Forcing, learned: np.ndarray, settings: ModelSettings
) -> ActualET:
    et, beta_c = published_et(months, _jointly_known(forcing, settings, np.float64), learned, settings)
    return ActualET(et, beta_c, et * 0)


def _first_state(
    months: pd.DatetimeIndex, forcing: Forcing, idle: np.ndarray, climate: Climate, settings: ModelSettings
) -> State:
    """Each place as mean years would leave it on the eve of its own first month."""
    normal, sizes = climate.normal, rain_fed.store_sizes(climate, settings)
    tmean, ndvi = (np.roll(values, 1, axis=0) for values in (normal.tmean, normal.ndvi))
    before = rain_fed.MonthBefore(tmean, ndvi, np.zeros_like(tmean))
    mean_year = rain_fed.soil_drivers(normal, normal, before, climate, settings)
    opening = (months[0].month - 1 + idle.sum(axis=0)) % years.YEAR
    january = soil.equilibrium(mean_year, sizes, settings.w)
    *_, water = soil.step(mean_year, january, sizes, settings.w, np.arange(years.YEAR)[:, None] >= opening)
    # Fields that were laid out later must not water the record's first years.
    first_year = years.mean_year(forcing.ndvi, months, ~idle & ((~idle).cumsum(axis=0) <= years.YEAR))
    usual_cover = green_cover(np.fmin(first_year, normal.ndvi))
    eve = months[0].month - 1
    return State(*water, tmean[eve], before.humid[eve], normal.ndvi, usual_cover)


def _step(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    climate: Climate,
    state: State,
    settings: ModelSettings,
    idle: np.ndarray,
) -> tuple[_Stepped, State]:
    """`forcing` has no gaps. `idle` months, those before a place's record, leave its state as it is."""
    if months.empty:
        return _Stepped(forcing.precip, forcing.precip, forcing.precip), state
    calendar = months.month.to_numpy()
    normal = climate.normal.months(calendar - 1)
    tmean = np.vstack([state.last_tmean, forcing.tmean])
    ndvi = np.vstack([state.last_ndvi[calendar[0] - 2], forcing.ndvi])
    humid = np.vstack([state.last_humid, rain_fed.humid_anomaly(forcing, normal)])
    before = rain_fed.MonthBefore(tmean[:-1], ndvi[:-1], humid[:-1])
    drivers = rain_fed.soil_drivers(forcing, normal, before, climate, settings)
    water, sizes = soil.Stores(state.top_water, state.deep_water), rain_fed.store_sizes(climate, settings)
    et, beta_c, water = soil.step(drivers, water, sizes, settings.w, idle)
    watered, *memories = other_water.watered_share(calendar, forcing.ndvi, idle, state, climate, settings)
    return _Stepped(et, beta_c, watered), State(*water, tmean[-1], humid[-1], *memories)


def _totalled(stepped: _Stepped, known: Forcing, climate: Climate, epa: np.ndarray) -> ActualET:
    """ET from rain and from other water, NaN where the month's weather or the place's climate is unknown."""
    from_rain = stepped.rain_fed * climate.closure
    extra = other_water.extra_water(stepped.watered, from_rain, known)
    beta_c = np.where(np.isnan(extra), np.nan, stepped.beta_c)
    return ActualET(np.minimum(from_rain + extra, epa), beta_c, extra)
