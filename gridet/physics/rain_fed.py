"""The ET that rain feeds: BC2021, with βc from soil water and green cover. Arrays are (month, place)."""

from typing import NamedTuple

import numpy as np

from gridet.physics import bc2021, soil
from gridet.physics.climate import Climate, Forcing
from gridet.physics.greenness import green_cover
from gridet.physics.settings import ModelSettings

USUAL_COVER = 0.6  # at which the stores have their stated sizes
TOP_GROWTH, DEEP_GROWTH = 0.7, 2.1  # of the stores' logarithms with cover
MILD = 15.0  # °C
HALF_DRY = 0.6  # P/Epa at which the air tells half as much as in a desert
AIR_MEMORY = 0.4


class MonthBefore(NamedTuple):
    """For each month, the values of the one before it."""

    tmean: np.ndarray
    ndvi: np.ndarray
    humid: np.ndarray


def store_sizes(climate: Climate, settings: ModelSettings) -> soil.Stores:
    """What the soil holds within reach of roots, in mm. Greener land has deeper roots."""
    normal = climate.normal
    cover = _active_cover(normal.ndvi, np.roll(normal.ndvi, 1, axis=0))
    surplus = (cover * normal.ee).sum(axis=0) / (normal.ee.sum(axis=0) + bc2021.TINY) - USUAL_COVER
    return soil.Stores(
        settings.top_store * np.exp(TOP_GROWTH * surplus), settings.deep_store * np.exp(DEEP_GROWTH * surplus)
    )


def humid_anomaly(forcing: Forcing, normal: Forcing) -> np.ndarray:
    """How much more humid than usual the air is, as the logarithm of Ee/Epa over its normal."""
    # The millimetres added keep the ratios of small depths calm.
    return np.log((forcing.ee + 5) / (forcing.epa + 5) / ((normal.ee + 5) / (normal.epa + 5)))


def soil_drivers(
    forcing: Forcing, normal: Forcing, before: MonthBefore, climate: Climate, settings: ModelSettings
) -> soil.Drivers:
    """What the months ask of the soil. `normal` holds the normals of those same months."""
    cover = _active_cover(forcing.ndvi, before.ndvi)
    warmth = np.maximum(1 + settings.warmth * (before.tmean - MILD), 0.1)
    drying = np.maximum(forcing.epa - forcing.ee, 0)
    energy = forcing.ee + settings.advection * drying - settings.ground_heat * (forcing.tmean - before.tmean)
    return soil.Drivers(
        rain=forcing.precip,
        epa=forcing.epa,
        energy=np.maximum(energy, 0) * _air_factor(forcing, normal, before, climate, settings),
        drying=settings.interception * drying,
        plants=(settings.beta_sparse * (1 - cover) + settings.beta_green * cover) * warmth,
        ground=settings.beta_soil * (1 - cover),
    )


def _active_cover(ndvi: np.ndarray, ndvi_before: np.ndarray) -> np.ndarray:
    """Leaves reach their full use of water some weeks after they show."""
    return green_cover((ndvi + ndvi_before) / 2)


def _air_factor(
    forcing: Forcing, normal: Forcing, before: MonthBefore, climate: Climate, settings: ModelSettings
) -> np.ndarray:
    """The complementary signal: in dry climates, air more humid than usual lies over wetter land."""
    rainy = np.log((forcing.precip + 20) / (normal.precip + 20))
    signal = humid_anomaly(forcing, normal) + AIR_MEMORY * before.humid - settings.rain_overlap * rainy
    wetness = climate.normal.precip.sum(axis=0) / (climate.normal.epa.sum(axis=0) + 1)
    return np.exp(settings.air_feedback / (1 + (wetness / HALF_DRY) ** 2) * signal)
