"""ET from water other than rain: irrigation, rivers and groundwater. Arrays are (month, place)."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from gridet.physics.bc2021 import TINY
from gridet.physics.climate import Climate
from gridet.physics.fitted import FITTED
from gridet.physics.greenness import green_cover, ramp
from gridet.physics.rain_fed import Demand, MonthBefore, demand_of
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State
from gridet.physics.surface import Surface

# The share of Epa beyond the energy that watered leaves draw from dry land around them. No tower stands in an
# oasis, so it is set to bring full cover near FAO-56's reference ET. It fades out between these Ee/Epa.
OASIS_EFFECT, DRY_AIR = 0.35, (0.45, 0.55)
# What full green cover needs in a month, as a multiple of Epa, before the watered rate caps it.
CROP_THIRST, WILD_THIRST = 1.25, 0.75
EVERGREEN = 0.7  # share of all-year green that deep roots carry through a dry season, off cropland
YEARLY_THIRST = 0.5  # what even deep-rooted cover needs over a year
WOODY = 0.5  # share of either thirst that trees and shrubs do without
TOLERANCE = 0.02  # share of the year's Epa that may be short without any other water
# Even on wet soil, rain-fed fields use less than watered ones. Between these Ee/Epa the need falls to theirs.
HUMID_AIR, RAIN_FED_SHARE = (0.6, 0.7), 0.8
# Between these swings of cover over the year, open land that no map calls crops counts as half cropland.
CROP_SWING = 0.5, 0.9
# Between these covers in the thirstiest season, land in a desert goes from dry to wholly watered.
OASIS_COVER = 0.25, 0.5
# Below 1, so that other water never makes up for all of a loss of rain.
MADE_UP = 0.95
# A short record may be a drought. For each unit of `Climate.doubt`, this share of the need is waived.
WAIVED_ON_CROPS, WAIVED_ELSEWHERE = 0.5, 0.9
FROST_FREE = 4.0  # °C, the mean of a year above which the ground does not stay frozen
# The usual cover is the median of these: one lush year is the weather's doing, two are not.
RECENT_YEARS = 3
LEAST_RATE = 50.0  # mm a month, added to the watered rate where its error is taken as a share of it
# Assumed: the share by which a month's evaporation may be off, since the water's stored heat is unknown.
LAKE_DOUBT = 0.4


class OtherWater(NamedTuple):
    """Depths in mm a month, over the whole of each place."""

    extra_water: np.ndarray
    lower: np.ndarray  # of its 90% interval
    upper: np.ndarray
    inferred: np.ndarray  # the part that rests on greenness alone
    irrigated: np.ndarray  # the share of the place, declared or inferred

    def with_lake(self, inflow: np.ndarray, evaporation: np.ndarray) -> Self:
        """With the part of open water's `evaporation` that `inflow` feeds."""
        doubt = LAKE_DOUBT * evaporation
        return self._replace(
            extra_water=self.extra_water + inflow,
            lower=self.lower + np.maximum(inflow - doubt, 0),
            upper=self.upper + inflow + doubt,
        )


def aridity(climate: Climate, surface: Surface) -> np.ndarray:
    """How dry the land around each place is, from 0 to 1. The map or the air shows it, and never the rain."""
    return np.maximum(surface.desert, 1 - ramp(climate.ee_over_epa, *DRY_AIR))


def watered_rate(
    demand: Demand, arid: np.ndarray, rate: Mapping[str, float] = FITTED["watered"]
) -> np.ndarray:
    """ET in mm from land that never lacks water, as a crop coefficient that rises with green cover.

    >>> demand = Demand(cover=np.array([0, 1, 1]), energy=np.array(120), epa=np.array(200))
    >>> watered_rate(demand, np.array([1, 0, 1]), {"bare": 0.25, "green": 1.0})
    array([ 30., 120., 148.])
    """
    watered = (rate["bare"] + (rate["green"] - rate["bare"]) * demand.cover) * demand.energy
    if arid.any():
        watered += OASIS_EFFECT * arid * demand.cover * np.maximum(demand.epa - demand.energy, 0)
    return np.minimum(watered, demand.epa)


def shortfall(cover: np.ndarray, climate: Climate, surface: Surface, settings: ModelSettings) -> np.ndarray:
    """The mm a year that a mean year of green `cover` needs beyond what rain and soil supply.

    Each of the three needs is free of rain, so less rain can never raise the sum of supply and shortfall.
    """
    normal, woody = climate.normal, surface.share("woody")
    demand = demand_of(normal, MonthBefore.in_cycle(normal), settings)
    demand = demand._replace(cover=(cover + np.roll(cover, 1, axis=0)) / 2)
    watered = watered_rate(demand, aridity(climate, surface))
    crops = np.maximum(surface.share("crops"), (1 - woody) * ramp(np.ptp(cover, axis=0), *CROP_SWING) / 2)
    waived = (WAIVED_ON_CROPS * crops + WAIVED_ELSEWHERE * (1 - crops)) * climate.doubt
    believed, sparing = (1 - waived) / settings.green_limit, 1 - WOODY * woody

    def lacking(need: np.ndarray) -> np.ndarray:
        return np.maximum(need - climate.rain_fed, 0).sum(axis=0)

    wild = WILD_THIRST * sparing * (cover - EVERGREEN * cover.min(axis=0))
    thirst = crops * CROP_THIRST * cover + (1 - crops) * wild
    most = (1 - (1 - RAIN_FED_SHARE) * ramp(climate.ee_over_epa, *HUMID_AIR)) * watered
    in_season = lacking(believed * np.minimum(thirst * normal.epa, most))
    # Roots can move water from one season to another, but cannot make it.
    in_year = (believed * YEARLY_THIRST * sparing * cover * normal.epa - climate.rain_fed).sum(axis=0)
    short = np.maximum(in_season, in_year) - TOLERANCE * normal.epa.sum(axis=0)
    # The desert around an oasis shows what its rain can grow, however short the record is.
    peak = (cover * normal.epa).max(axis=0) / (normal.epa.max(axis=0) + TINY)
    oasis = surface.desert * sparing * ramp(peak, *OASIS_COVER) / max(settings.green_limit, 1)
    # Taiga and tundra are green on little rain without any help.
    possible = ramp(normal.tmean.mean(axis=0), 0, FROST_FREE) * climate.has_ndvi
    return MADE_UP * possible * np.maximum(short, lacking(oasis * watered))


def inferred_share(
    recent_cover: np.ndarray, climate: Climate, surface: Surface, settings: ModelSettings
) -> np.ndarray:
    """The share of the land that must be watered to meet the shortfall, as (place,)."""
    first, second, third = recent_cover
    usual_cover = np.clip(first, np.minimum(second, third), np.maximum(second, third))  # their median
    share = shortfall(usual_cover, climate, surface, settings) / (climate.deficit + TINY)
    return np.minimum(share, 1).astype(np.float32)


def step_share(
    calendar_months: np.ndarray,
    ndvi: np.ndarray,
    idle: np.ndarray,
    state: State,
    climate: Climate,
    surface: Surface,
    settings: ModelSettings,
) -> tuple[np.ndarray, State]:
    """The inferred share in each month, and the state after the last. It is judged anew each January."""
    cover, shares = green_cover(ndvi), np.empty_like(ndvi)
    recent, share = state.recent_cover.copy(), state.watered
    judged = np.empty(0)
    januaries = np.flatnonzero(calendar_months == 1)
    for first, end in pairwise(sorted({0, *januaries, len(ndvi)})):
        if first in januaries and not np.array_equal(recent, judged):  # a cycle never changes
            share, judged = inferred_share(recent, climate, surface, settings), recent.copy()
        months = recent[:, calendar_months[first] - 1 : calendar_months[end - 1]]
        for older, newer in pairwise([*months, cover[first:end]]):
            np.copyto(older, newer, where=~idle[first:end])
        shares[first:end] = share
    return shares, state._replace(recent_cover=recent, watered=share)


def other_water(
    inferred: np.ndarray, rain_fed: np.ndarray, demand: Demand, climate: Climate, surface: Surface
) -> OtherWater:
    """What lifts the wetlands and the irrigated share from `rain_fed` ET to the watered rate."""
    if (inferred == inferred[:1]).all():  # as without a series of NDVI; one row spares most of the work
        inferred = inferred[:1]
    land = 1 - surface.water
    wetland, undeclared = land * surface.share("wetland"), np.isnan(surface.irrigated)
    guessed = np.maximum(land * inferred - wetland, 0) * undeclared
    stated = np.minimum(np.nan_to_num(surface.irrigated), land - wetland)
    known = wetland + stated
    # Greenness can hide irrigation on any cropland, and a small inferred share may be none at all.
    least = known + guessed**2
    most = np.minimum(2 * guessed + (known + undeclared * land * surface.share("crops")), land)
    watered = known + guessed
    if wetland.any():  # some of its bare ground is flooded, and evaporates as leaves do
        flooded = FITTED["watered"]["flooded"] * wetland / (watered + TINY)
        demand = demand._replace(cover=demand.cover + (1 - demand.cover) * flooded)
    rate = watered_rate(demand, aridity(climate, surface))
    gap, doubt = rate - rain_fed, FITTED["watered"]["doubt"] * (rate + LEAST_RATE)
    lift = np.maximum(gap, 0)
    return OtherWater(
        extra_water=watered * lift,
        lower=least * np.maximum(gap - doubt, 0),
        upper=most * np.maximum(gap + doubt, 0),
        inferred=guessed * lift,
        irrigated=np.broadcast_to(stated + guessed, lift.shape).copy(),
    )
