"""ET from water other than rain: irrigation, rivers and groundwater. Arrays are (month, place)."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from gridet.physics.bc2021 import TINY
from gridet.physics.climate import Climate, Forcing
from gridet.physics.fitted import FITTED
from gridet.physics.greenness import green_cover
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State
from gridet.physics.surface import Surface

ADVECTION = 0.2  # share of Epa - Ee that a watered field draws from the dry land around it
# What full green cover needs in a month, as a multiple of Epa, before the watered rate caps it.
CROP_THIRST, WILD_THIRST = 1.25, 0.75
EVERGREEN = 0.7  # share of all-year green that deep roots carry through a dry season, off cropland
YEARLY_THIRST = 0.5  # what even deep-rooted cover needs over a year
WOODY = 0.5  # share of either thirst that trees and shrubs do without
TOLERANCE = 0.02  # share of the year's Epa that may be short without any other water
# Below 1, so that other water never makes up for all of a loss of rain.
MADE_UP = 0.9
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


def watered_rate(
    cover: np.ndarray, ee: np.ndarray, epa: np.ndarray, rate: Mapping[str, float] = FITTED["watered"]
) -> np.ndarray:
    """ET in mm from land that never lacks water, as a crop coefficient that rises with green `cover`.

    >>> watered_rate(np.array([0, 1]), np.array(100), np.array(200), {"bare": 0.25, "green": 1.0})
    array([ 30., 120.])
    """
    coefficient = rate["bare"] + (rate["green"] - rate["bare"]) * cover
    return np.minimum(coefficient * (ee + ADVECTION * np.maximum(epa - ee, 0)), epa)


def shortfall(cover: np.ndarray, climate: Climate, surface: Surface, settings: ModelSettings) -> np.ndarray:
    """The mm a year that a mean year of green `cover` needs beyond what rain and soil supply.

    The need does not depend on rain, so less rain can never raise the sum of the two.
    """
    normal, crops = climate.normal, surface.share("crops")
    sparing = 1 - WOODY * surface.share("woody")
    believed = (
        1 - (WAIVED_ON_CROPS * crops + WAIVED_ELSEWHERE * (1 - crops)) * climate.doubt
    ) / settings.green_limit
    wild = WILD_THIRST * sparing * (cover - EVERGREEN * cover.min(axis=0))
    need = (crops * CROP_THIRST * cover + (1 - crops) * wild) * normal.epa
    need = believed * np.minimum(need, watered_rate(cover, normal.ee, normal.epa))
    # Roots can move water from one season to another, but cannot make it.
    yearly_need = believed * YEARLY_THIRST * sparing * (cover * normal.epa).sum(axis=0)
    short = np.maximum(
        np.maximum(need - climate.rain_fed, 0).sum(axis=0), yearly_need - climate.rain_fed.sum(axis=0)
    )
    # Taiga and tundra are green on little rain without any help.
    possible = np.clip(normal.tmean.mean(axis=0) / FROST_FREE, 0, 1) * climate.has_ndvi
    return MADE_UP * possible * np.maximum(short - TOLERANCE * normal.epa.sum(axis=0), 0)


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
    judged = None
    for step, month in enumerate(calendar_months - 1):
        if month == 0 and (judged is None or not np.array_equal(recent, judged)):  # a cycle never changes
            share, judged = inferred_share(recent, climate, surface, settings), recent.copy()
        np.copyto(recent[:, month], np.vstack([recent[1:, month], cover[step]]), where=~idle[step])
        shares[step] = share
    return shares, state._replace(recent_cover=recent, watered=share)


def other_water(inferred: np.ndarray, rain_fed: np.ndarray, forcing: Forcing, surface: Surface) -> OtherWater:
    """What lifts the wetlands and the irrigated share from `rain_fed` ET to the watered rate."""
    land = 1 - surface.water
    wetland, declared = land * surface.share("wetland"), ~np.isnan(surface.irrigated)
    guessed = np.where(declared, np.float32(0), np.maximum(land * inferred - wetland, 0))
    stated = np.minimum(np.nan_to_num(surface.irrigated), land - wetland)
    known = wetland + stated
    # Greenness can hide irrigation on any cropland, and a small inferred share may be none at all.
    least = known + guessed**2
    most = np.minimum(known + 2 * guessed + ~declared * land * surface.share("crops"), land)
    cover = green_cover(forcing.ndvi)
    if wetland.any():  # some of its bare ground is flooded, and evaporates as leaves do
        cover = cover + (1 - cover) * FITTED["watered"]["flooded"] * wetland / (known + guessed + TINY)
    rate = watered_rate(cover, forcing.ee, forcing.epa)
    gap, doubt = rate - rain_fed, FITTED["watered"]["doubt"] * (rate + LEAST_RATE)
    lift = np.maximum(gap, 0)
    return OtherWater(
        extra_water=(known + guessed) * lift,
        lower=least * np.maximum(gap - doubt, 0),
        upper=most * np.maximum(gap + doubt, 0),
        inferred=guessed * lift,
        irrigated=stated + guessed,
    )
