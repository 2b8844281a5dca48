"""ET from irrigation, rivers or groundwater, on land that is greener than its rain can support."""

import numpy as np

from gridet.physics.climate import Climate, Forcing
from gridet.physics.greenness import green_cover
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State

SEASON = 3  # months that seasonal cover spends at its peak
EVERGREEN_USE = 0.25  # share of Epa that cover needs to stay green all year
FULLY_WATERED = 0.3  # how far past the green limit all of the cover has other water
FALLOW = 0.3  # use of water by a watered field before its crop covers it, as FAO-56's initial Kc
FROST_FREE = 4.0  # °C, the mean of a year above which the ground does not stay frozen
# The weight of the newest year in the usual cover: one lush year is the weather's doing, several are not.
NEWEST_YEAR = 0.2
# A drought year can bring half the usual rain, so a short record's rain is granted this many doubts more.
DRY_SPELL = 1.0
PRIESTLEY_TAYLOR = 1.26


def watered_share(
    calendar_months: np.ndarray,
    ndvi: np.ndarray,
    idle: np.ndarray,
    state: State,
    climate: Climate,
    settings: ModelSettings,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share of the ground with other water as (month, place), then the state's two cycles after it."""
    normal = climate.normal
    rain = normal.precip.sum(axis=0) * np.exp(DRY_SPELL * climate.doubt) + 1
    # Taiga and tundra are green on little rain without any help.
    possible = np.clip(normal.tmean.mean(axis=0) / FROST_FREE, 0, 1) * climate.has_ndvi
    cover, share = green_cover(ndvi), np.empty_like(ndvi)
    last_ndvi, usual_cover = state.last_ndvi.copy(), state.usual_cover.copy()
    for step, month in enumerate(calendar_months - 1):
        last_ndvi[month] = ndvi[step]
        usual_cover[month] += NEWEST_YEAR * (cover[step] - usual_cover[month]) * ~idle[step]
        excess = thirst(usual_cover, normal.epa) / rain - settings.green_limit
        fields = FALLOW * green_cover(last_ndvi.max(axis=0)) + (1 - FALLOW) * cover[step]
        share[step] = np.clip(excess / FULLY_WATERED, 0, 1) * possible * fields
    return share, last_ndvi, usual_cover


def thirst(cover: np.ndarray, epa: np.ndarray) -> np.ndarray:
    """The mm a year that green cover needs, from its mean year and that of Epa, both (12, place).

    The peak serves, since unlike the course of NDVI it is known from a series, a cycle or a static layer.

    >>> thirst(np.full((12, 1), 0.5), np.full((12, 1), 100.0))
    array([150.])
    """
    lasting = cover.min(axis=0)
    return SEASON * ((cover - lasting) * epa).max(axis=0) + EVERGREEN_USE * lasting * epa.sum(axis=0)


def extra_water(share: np.ndarray, rain_fed_et: np.ndarray, forcing: Forcing) -> np.ndarray:
    """The mm that lift the watered `share` of the ground to Priestley and Taylor's rate for wet land."""
    wet_land = np.minimum(PRIESTLEY_TAYLOR * forcing.ee, forcing.epa)
    return share * np.maximum(wet_land - rain_fed_et, 0)
