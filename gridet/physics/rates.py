"""Reference, equilibrium and Penman evaporation from the weather, in one pass."""

from typing import Any, NamedTuple

import numpy as np

from gridet.physics import bc2021, fao56
from gridet.physics.fao56 import Values

# Blocks of this many float32 values stay in the processor's cache through every equation.
BLOCK = 16_384


class Rates(NamedTuple):
    """In mm a day."""

    eto: np.ndarray
    ee: np.ndarray
    epa: np.ndarray


def evaporation_rates(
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
    soil_heat: Values = 0,
) -> Rates:
    """FAO-56 reference ET, and BC2021's Ee and Epa, as float32 arrays of the inputs' broadcast shape.

    Args:
        tmean: Mean temperature, in °C. Where an extreme is NaN, it stands for both.
        tmax: The day's maximum, in °C.
        tmin: The day's minimum, in °C.
        vapour_pressure: In hPa.
        wind2: Wind speed at 2 m, in m/s.
        pressure: In hPa.
        radiation: Incoming shortwave, in MJ m-2 a day.
        lat: Degrees north.
        elevation: In metres.
        day_of_year: From 1.
        soil_heat: G, in MJ m-2 a day. It enters reference ET only.
    """
    sky = fao56.extraterrestrial_radiation(np.asarray(lat, np.float32), np.asarray(day_of_year, np.float32))
    inputs = (sky, tmean, tmax, tmin, vapour_pressure, wind2, pressure, radiation, elevation, soil_heat)
    access: list[Any] = [["readonly"]] * len(inputs) + [["writeonly", "allocate"]] * 3
    with np.nditer(
        [*map(np.asarray, inputs), None, None, None],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=access,
        op_dtypes=[np.float32] * (len(inputs) + 3),
        casting="same_kind",
        buffersize=BLOCK,
    ) as blocks:
        for *weather, eto, ee, epa in blocks:
            eto[...], ee[...], epa[...] = rates_under(*weather)
        return Rates(*blocks.operands[-3:])


def rates_under(
    extraterrestrial: Values,
    tmean: Values,
    tmax: Values,
    tmin: Values,
    vapour_pressure: Values,
    wind2: Values,
    pressure: Values,
    radiation: Values,
    elevation: Values,
    soil_heat: Values,
) -> Rates:
    """`evaporation_rates` for arrays of one shape, where Ra is already known."""
    no_extremes = np.isnan(tmax + tmin)
    if no_extremes.any():
        tmax, tmin = np.where(no_extremes, tmean, tmax), np.where(no_extremes, tmean, tmin)
    slope, gamma = fao56.saturation_slope(tmean), fao56.psychrometric_constant(pressure)
    deficit = np.maximum(fao56.mean_saturation_pressure(tmax, tmin) - vapour_pressure, 0)
    clear_sky = fao56.clear_sky_radiation(extraterrestrial, elevation)
    longwave = fao56.net_longwave_radiation(tmax, tmin, vapour_pressure, radiation, clear_sky)
    net = fao56.net_radiation(radiation, longwave)
    eto = fao56.penman_monteith(
        slope=slope, gamma=gamma, energy=net - soil_heat, tmean=tmean, wind2=wind2, deficit=deficit
    )
    ee = bc2021.equilibrium_evaporation(slope, gamma, net)
    return Rates(eto, ee, ee + bc2021.drying_power(slope, gamma, wind2, deficit))
