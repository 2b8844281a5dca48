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
from gridet.physics.other_water import OtherWater
from gridet.physics.published import published_et
from gridet.physics.rain_fed import Demand, MonthBefore
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State
from gridet.physics.surface import Surface
from gridet.physics.tower_forest import TowerForest, bundled_forest

# The forest changes no month's rain-fed ET by more than this factor, up or down.
MOST_CORRECTION = 2.5


class ActualET(NamedTuple):
    """Arrays of (month, place). `et`, in mm a month, includes `extra_water`. On land it is at most Epa."""

    et: np.ndarray
    beta_c: np.ndarray
    extra_water: np.ndarray


class ModelRun(NamedTuple):
    """The months' ET, the climate behind it, and the states that were asked for."""

    actual: ActualET
    other: OtherWater
    climate: Climate
    states: list[State]


class _Stepped(NamedTuple):
    """What the soil gave in each month, and the `Demand` behind it."""

    et: np.ndarray
    beta_c: np.ndarray
    cover: np.ndarray
    energy: np.ndarray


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
    surface: Surface | None = None,
    forest: TowerForest | None = None,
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
        surface: The places' cover, height and irrigation. Without it, the physics runs alone on dry land.
        forest: What corrects the physics. By default, the bundled forest.
    """
    ndvi = np.broadcast_to(np.nan if ndvi is None else ndvi, np.shape(precip))
    forcing, surface = Forcing(precip, ee, epa, tmean, ndvi), surface or Surface.unknown(ndvi.shape[1])
    actual = fit_and_step(months, forcing, surface, settings, baseline, forest).actual
    # The model works in float32, whose rounding could pass a float64 Epa.
    return actual._replace(et=np.where(surface.water > 0, actual.et, np.minimum(actual.et, epa)))


def fit_and_step(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    surface: Surface,
    settings: ModelSettings,
    baseline: years.Years | None = None,
    forest: TowerForest | None = None,
    pauses: Sequence[int] = (),
) -> ModelRun:
    """Fit the climate and step through the record. `states` are those before the steps in `pauses`."""
    known = _jointly_known(forcing, settings)
    learned = years.baseline_months(~np.isnan(known.precip), months, baseline)
    declared = (
        np.where(learned, surface.irrigated, np.nan) if surface.irrigated.ndim > 1 else surface.irrigated
    )
    climate = Climate.of(months, known, learned, np.nan_to_num(years.mean_of_known(np.atleast_2d(declared))))
    if settings.method == "bc2021":
        et, beta_c = published_et(months, _jointly_known(forcing, settings, np.float64), learned, settings)
        return ModelRun(ActualET(et, beta_c, et * 0), OtherWater(*[et * 0] * 5), climate, [])
    idle = _before_record(known)
    whole = climate.in_gaps(months, known)
    spans = [slice(*ends) for ends in pairwise((0, *pauses, len(months)))]

    stepped, inferred = np.empty((len(_Stepped._fields), *idle.shape), np.float32), np.empty_like(whole.ndvi)
    states = [_first_state(months, whole, idle, climate, settings)]
    for span in spans:
        state = _step_soil(
            months[span], whole.months(span), climate, states[-1], settings, idle[span], stepped[:, span]
        )
        states.append(state)
    climate = _with_et(climate, months, _Stepped(*stepped), whole.epa, learned, surface, settings, forest)

    # Other water is judged against the baseline's rain-fed ET, so it takes a second pass.
    state = states[0]._replace(
        watered=other_water.inferred_share(states[0].recent_cover, climate, surface, settings)
    )
    for number, span in enumerate(spans, 1):
        state = states[number]._replace(recent_cover=state.recent_cover, watered=state.watered)
        inferred[span], state = other_water.step_share(
            months.month.to_numpy()[span], whole.ndvi[span], idle[span], state, climate, surface, settings
        )
        states[number] = state
    totals = _totalled(months, _Stepped(*stepped), inferred, known.epa, climate, surface)
    return ModelRun(*totals, climate, states[1:-1])


def step_from(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    surface: Surface,
    settings: ModelSettings,
    climate: Climate,
    state: State,
    rain_factor: np.ndarray | float = 1,
) -> ModelRun:
    """Go on from `state`, in a climate that is already fitted. `states` holds the one at the end.

    `rain_factor` scales the rain that reaches the soil. The air is still judged beside the rain that came
    with it: beside less, it would pass for a sign of wet land.
    """
    known = _jointly_known(forcing, settings)
    whole, idle = climate.in_gaps(months, known), np.zeros(known.precip.shape, bool)
    stepped = np.empty((len(_Stepped._fields), *idle.shape), np.float32)
    state = _step_soil(months, whole, climate, state, settings, idle, stepped, rain_factor)
    inferred, state = other_water.step_share(
        months.month.to_numpy(), whole.ndvi, idle, state, climate, surface, settings
    )
    totals = _totalled(months, _Stepped(*stepped), inferred, known.epa, climate, surface)
    return ModelRun(*totals, climate, [state])


def under_other_cover(
    climate: Climate, old: Surface, new: Surface, settings: ModelSettings, forest: TowerForest | None = None
) -> Climate:
    """`climate`, with the factor that the forest gives to the `new` cover in place of the `old` one's."""
    usual = climate.rain_fed / (climate.factor + bc2021.TINY)
    before, after = (_factor(climate, usual, surface, settings, forest) for surface in (old, new))
    ratio = np.divide(after, before, out=np.ones_like(after), where=before > 0)
    return replace(climate, factor=climate.factor * ratio)


def soil_account(
    months: pd.DatetimeIndex, forcing: Forcing, settings: ModelSettings, climate: Climate, state: State | None
) -> soil.Account:
    """Step the soil again and keep its account: from `state`, or with `None` from the record's start."""
    known = _jointly_known(forcing, settings)
    whole, idle = climate.in_gaps(months, known), np.zeros(known.precip.shape, bool)
    if state is None:
        idle = _before_record(known)
        state = _first_state(months, whole, idle, climate, settings)
    account = np.zeros((len(soil.Account._fields), *idle.shape), np.float32)
    stepped = np.empty((len(_Stepped._fields), *idle.shape), np.float32)
    _step_soil(months, whole, climate, state, settings, idle, stepped, account=account)
    return soil.Account(*account)


def _jointly_known(forcing: Forcing, settings: ModelSettings, dtype: type = np.float32) -> Forcing:
    """A month that lacks one part of the weather lacks all of it."""
    stack: np.ndarray = np.array(forcing, dtype)
    needed = stack[:3] if settings.method == "bc2021" else stack[:4]
    stack[:, np.isnan(needed.sum(axis=0))] = np.nan
    np.maximum(stack[:3], 0, out=stack[:3])
    return Forcing(*stack)


def _before_record(known: Forcing) -> np.ndarray:
    """The (month, place) before each place's first month with weather."""
    missing = np.isnan(known.precip)
    return np.logical_and.accumulate(missing) if missing[0].any() else np.zeros_like(missing)


def _first_state(
    months: pd.DatetimeIndex, forcing: Forcing, idle: np.ndarray, climate: Climate, settings: ModelSettings
) -> State:
    """Each place as mean years would leave it on the eve of its own first month."""
    normal, sizes = climate.normal, rain_fed.store_sizes(climate, settings)
    before = MonthBefore.in_cycle(normal)
    mean_year = rain_fed.soil_drivers(normal, before, rain_fed.demand_of(normal, before, settings), settings)
    first = idle.sum(axis=0)
    opening = (months[0].month - 1 + first) % years.YEAR
    january = soil.equilibrium(mean_year, sizes, settings.w)
    *_, water = soil.step(mean_year, january, sizes, settings.w, np.arange(years.YEAR)[:, None] >= opening)
    # Fields that were laid out later must not water the record's first years.
    steps = np.arange(min(first.max(initial=0) + years.YEAR, len(months)))
    opens = ~idle[steps] & (steps[:, None] < first + years.YEAR)
    first_year = years.mean_year(forcing.ndvi[steps], months, opens)
    recent_cover = np.stack([green_cover(np.fmin(first_year, normal.ndvi))] * other_water.RECENT_YEARS)
    eve = months[0].month - 1
    none = np.zeros_like(before.tmean[eve])
    return State(*water, before.tmean[eve], before.ndvi[eve], none, recent_cover, none)


def _step_soil(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    climate: Climate,
    state: State,
    settings: ModelSettings,
    idle: np.ndarray,
    stepped: np.ndarray,
    rain_factor: np.ndarray | float = 1,
    account: np.ndarray | None = None,
) -> State:
    """Fill `stepped` with the fields of `_Stepped`, and give the new state.

    `forcing` has no gaps. In `idle` months, before a record, the soil rests.
    """
    if months.empty:
        return state
    normal, calendar = climate.normal, months.month.to_numpy() - 1
    tmean = np.vstack([state.last_tmean, forcing.tmean])
    ndvi = np.vstack([state.last_ndvi, forcing.ndvi])
    humid = np.vstack([state.last_humid, rain_fed.humidity(forcing) - rain_fed.humidity(normal)[calendar]])
    before = MonthBefore(tmean[:-1], ndvi[:-1])
    demand = rain_fed.demand_of(forcing, before, settings)
    air = rain_fed.air_factor(calendar, humid, forcing.precip, normal, settings)
    drivers = rain_fed.soil_drivers(forcing, before, demand, settings)
    drivers = drivers._replace(rain=drivers.rain * rain_factor, energy=drivers.energy * air)
    water, sizes = soil.Stores(state.top_water, state.deep_water), rain_fed.store_sizes(climate, settings)
    stepped[0], stepped[1], water = soil.step(drivers, water, sizes, settings.w, idle, account)
    stepped[2], stepped[3] = demand.cover, demand.energy
    return State(*water, tmean[-1], ndvi[-1], humid[-1], state.recent_cover, state.watered)


def _with_et(
    climate: Climate,
    months: pd.DatetimeIndex,
    stepped: _Stepped,
    epa: np.ndarray,
    learned: np.ndarray,
    surface: Surface,
    settings: ModelSettings,
    forest: TowerForest | None,
) -> Climate:
    """`climate` with all that the baseline's ET adds to it."""

    def mean_year(values: np.ndarray) -> np.ndarray:
        return years.mean_year(values, months, learned)

    factor = _factor(climate, mean_year(stepped.et), surface, settings, forest)
    rain = climate.normal.precip.sum(axis=0)
    from_rain = np.minimum(stepped.et * factor[months.month - 1], epa)
    demand = Demand(stepped.cover, stepped.energy, epa)
    watered = other_water.watered_rate(demand, other_water.aridity(climate, surface))
    lake = mean_year(surface.open_water).sum(axis=0) if surface.water.any() else rain
    return replace(
        climate,
        factor=factor,
        rain_fed=mean_year(from_rain),
        deficit=mean_year(np.maximum(watered - from_rain, 0)).sum(axis=0),
        lake_from_rain=np.minimum((1 - 1e-6) * rain / (lake + bc2021.TINY), 1),
    )


def _factor(
    climate: Climate, usual: np.ndarray, surface: Surface, settings: ModelSettings, forest: TowerForest | None
) -> np.ndarray:
    """`Climate.factor`, for the mean year `usual` of the soil's ET."""
    factor, rain = np.ones_like(usual), climate.normal.precip.sum(axis=0)
    if settings.forest_weight and surface.cover.any():
        correction = settings.forest_weight * (forest or bundled_forest()).correction(climate.normal, surface)
        factor = np.clip(1 + correction / (usual + bc2021.TINY), 1 / MOST_CORRECTION, MOST_CORRECTION)
    # Neither the forest nor water that the soil held before the record may lift long-term ET above rain.
    return factor * np.minimum((1 - 1e-6) * rain / ((factor * usual).sum(axis=0) + bc2021.TINY), 1)


def _totalled(
    months: pd.DatetimeIndex,
    stepped: _Stepped,
    inferred: np.ndarray,
    epa: np.ndarray,
    climate: Climate,
    surface: Surface,
) -> tuple[ActualET, OtherWater]:
    """ET from land and open water. That from land is NaN where the month's Epa or the climate is."""
    from_rain = np.minimum(stepped.et * climate.factor[months.month - 1], epa)
    demand = Demand(stepped.cover, stepped.energy, epa)
    other = other_water.other_water(inferred, from_rain, demand, climate, surface)
    et = np.minimum((1 - surface.water) * from_rain + other.extra_water, epa)
    beta_c = np.where(np.isnan(et) | (surface.water == 1), np.nan, stepped.beta_c)
    if surface.water.any():
        lake = np.where(surface.water > 0, surface.water * surface.open_water, 0)
        et = np.where(surface.water == 1, lake, et + lake)
        other = other.with_lake(np.where(surface.water > 0, lake * (1 - climate.lake_from_rain), 0), lake)
    return ActualET(et, beta_c, other.extra_water), other
