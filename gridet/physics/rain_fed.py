"""The ET that rain feeds: BC2021, with βc from soil water and green cover. Arrays are (month, place)."""

from typing import NamedTuple, Self

import numpy as np

from gridet.physics import bc2021, soil, years
from gridet.physics.climate import Climate, Forcing
from gridet.physics.greenness import green_cover
from gridet.physics.settings import ModelSettings

USUAL_COVER = 0.6  # at which the stores have their stated sizes
TOP_GROWTH, DEEP_GROWTH = 0.7, 2.1  # of the stores' logarithms with cover
MILD = 15.0  # °C
HALF_DRY = 0.6  # P/Epa at which the air tells half as much as in a desert
SEASON = 6  # months over which that P/Epa is taken
AIR_MEMORY = 0.4


class MonthBefore(NamedTuple):
    """For each month, the values of the one before it."""

    tmean: np.ndarray
    ndvi: np.ndarray

    @classmethod
    def in_cycle(cls, normal: Forcing) -> Self:
        return cls(np.roll(normal.tmean, 1, axis=0), np.roll(normal.ndvi, 1, axis=0))


class Demand(NamedTuple):
    """What would drive ET if water never ran short."""

    cover: np.ndarray  # the share of the ground under leaves that are at work
    energy: np.ndarray  # mm a month; it stands for Ee
    epa: np.ndarray


def demand_of(forcing: Forcing, before: MonthBefore, settings: ModelSettings) -> Demand:
    """Dry air adds to the energy, and warming ground takes from it."""
    drying = np.maximum(forcing.epa - forcing.ee, 0)
    energy = forcing.ee + settings.advection * drying - settings.ground_heat * (forcing.tmean - before.tmean)
    cover = _active_cover(forcing.ndvi, before.ndvi)
    return Demand(cover, np.maximum(energy + settings.base_energy, 0), forcing.epa)


def store_sizes(climate: Climate, settings: ModelSettings) -> soil.Stores:
    """What the soil holds within reach of roots, in mm. Greener land has deeper roots."""
    normal = climate.normal
    cover = _active_cover(normal.ndvi, np.roll(normal.ndvi, 1, axis=0))
    surplus = (cover * normal.ee).sum(axis=0) / (normal.ee.sum(axis=0) + bc2021.TINY) - USUAL_COVER
    return soil.Stores(
        settings.top_store * np.exp(TOP_GROWTH * surplus), settings.deep_store * np.exp(DEEP_GROWTH * surplus)
    )


def humidity(forcing: Forcing) -> np.ndarray:
    """How humid the air is, as the logarithm of Ee/Epa."""
    # The millimetres added keep the ratios of small depths calm.
    return np.log((forcing.ee + 5) / (forcing.epa + 5))


def soil_drivers(
    forcing: Forcing, before: MonthBefore, demand: Demand, settings: ModelSettings
) -> soil.Drivers:
    """What the months ask of the soil."""
    warmth = np.maximum(1 + settings.warmth * (before.tmean - MILD), 0.1)
    bare = 1 - demand.cover
    return soil.Drivers(
        rain=forcing.precip,
        epa=forcing.epa,
        energy=demand.energy,
        drying=settings.interception * np.maximum(forcing.epa - forcing.ee, 0),
        plants=(settings.beta_sparse * bare + settings.beta_green * demand.cover) * warmth,
        ground=settings.beta_soil * bare,
    )


def air_factor(
    calendar: np.ndarray, humid: np.ndarray, rain: np.ndarray, normal: Forcing, settings: ModelSettings
) -> np.ndarray:
    """The complementary signal: after a dry season, air more humid than usual lies over wetter land.

    `calendar` counts from 0 in January. `humid` is the `humidity` less its normal, from the month before.
    """
    rainy = np.log((rain + 20) / (normal.precip + 20)[calendar])
    signal = humid[1:] + AIR_MEMORY * humid[:-1] - settings.rain_overlap * rainy
    season = np.arange(years.YEAR) - np.arange(SEASON)[:, None]
    supply, demand = normal.precip[season].sum(axis=0), normal.epa[season].sum(axis=0)
    feedback = settings.air_feedback / (1 + (supply / (demand + 1) / HALF_DRY) ** 2)
    return np.exp(feedback[calendar] * signal)


def _active_cover(ndvi: np.ndarray, ndvi_before: np.ndarray) -> np.ndarray:
    """Leaves reach their full use of water some weeks after they show."""
    return green_cover((ndvi + ndvi_before) / 2)
