"""Evaporation from lakes, reservoirs and rivers."""

import numpy as np

from gridet.physics import bc2021, fao56
from gridet.physics.fao56 import Values

ALBEDO = 0.08


def open_water_evaporation(
    *,
    tmean: Values,
    tmax: Values = np.nan,
    tmin: Values = np.nan,
    vapour_pressure: Values,
    wind2: Values,
    pressure: Values,
    radiation: Values,
    lat: Values,
    elevation: Values,
    day_of_year: Values,
) -> np.ndarray:
    """Penman's equation for open water in mm a day, from the weather that `evaporation_rates` takes.

    It has water's albedo and Penman's 1956 wind function, as McMahon et al. (2013, HESS 17, 1331) advise.
    The water stores no heat, so a deep lake's year is right but its peak comes a month or two early.
    """
    no_extremes = np.isnan(tmax + tmin)
    tmax, tmin = np.where(no_extremes, tmean, tmax), np.where(no_extremes, tmean, tmin)
    slope, gamma = fao56.saturation_slope((tmax + tmin) / 2), fao56.psychrometric_constant(pressure)
    deficit = np.maximum(fao56.mean_saturation_pressure(tmax, tmin) - vapour_pressure, 0)
    clear_sky = fao56.clear_sky_radiation(fao56.extraterrestrial_radiation(lat, day_of_year), elevation)
    longwave = fao56.net_longwave_radiation(tmax, tmin, vapour_pressure, radiation, clear_sky)
    from_sun = bc2021.equilibrium_evaporation(slope, gamma, (1 - ALBEDO) * radiation - longwave)
    return np.asarray(from_sun + gamma / (slope + gamma) * (0.1313 + 0.1381 * wind2) * deficit, np.float32)
