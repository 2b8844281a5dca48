"""The terms of FAO-56 (Allen et al. 1998), one function an equation.

Arrays broadcast, keep their precision, and pass NaN through. Angles are in degrees, temperatures in °C,
pressures in hPa (FAO-56 prints kPa), and radiation in MJ m-2 a day. Heights are in metres, wind in m/s, and
relative humidity in %. The examples take their inputs from FAO-56's own.
"""

from typing import Any

import numpy as np

# A number, a numpy array, or a pandas or xarray object.
Values = Any

LATENT_HEAT = 2.45  # MJ kg-1
ALBEDO = 0.23
STEFAN_BOLTZMANN = 4.903e-9  # MJ K-4 m-2 a day
SOLAR_CONSTANT = 0.0820  # MJ m-2 a minute
DEFAULT_WIND = 2.0  # m/s at 2 m, where none is measured
INLAND = 0.16  # the coefficient of equation 50; 0.19 on a coast
ARID_DEWPOINT_DROP = 2.0  # °C below the minimum temperature


def pressure_at(elevation: Values) -> Values:
    """Air pressure of the standard atmosphere (equation 7).

    >>> round(float(pressure_at(1800)), 1)
    817.6
    """
    return 1013 * ((293 - 0.0065 * elevation) / 293) ** 5.26


def elevation_at(pressure: Values) -> Values:
    """The height at which the standard atmosphere has `pressure`.

    >>> round(float(elevation_at(pressure_at(1800))))
    1800
    """
    return 293 / 0.0065 * (1 - (pressure / 1013) ** (1 / 5.26))


def psychrometric_constant(pressure: Values) -> Values:
    """γ in hPa a degree (equation 8).

    >>> round(float(psychrometric_constant(818)), 2)
    0.54
    """
    return 0.665e-3 * pressure


def saturation_pressure(t: Values) -> Values:
    """Saturation vapour pressure (equation 11); at the dew point, the actual one (equation 14).

    >>> round(float(saturation_pressure(24.5)), 2)
    30.75
    """
    return 6.108 * np.exp(17.27 * t / (t + 237.3))


def mean_saturation_pressure(tmax: Values, tmin: Values) -> Values:
    """The day's saturation vapour pressure (equation 12).

    >>> round(float(mean_saturation_pressure(24.5, 15)), 1)
    23.9
    """
    return (saturation_pressure(tmax) + saturation_pressure(tmin)) / 2


def saturation_slope(t: Values) -> Values:
    """Δ in hPa a degree (equation 13).

    >>> round(float(saturation_slope(16.9)), 2)
    1.22
    """
    return 4098 * saturation_pressure(t) / (t + 237.3) ** 2


def vapour_pressure_from_extremes(rhmax: Values, rhmin: Values, tmax: Values, tmin: Values) -> Values:
    """From the day's highest and lowest relative humidity (equation 17).

    >>> round(float(vapour_pressure_from_extremes(82, 54, 25, 18)), 1)
    17.0
    """
    return (saturation_pressure(tmin) * rhmax + saturation_pressure(tmax) * rhmin) / 200


def vapour_pressure_from_rhmax(rhmax: Values, tmin: Values) -> Values:
    """From the day's highest relative humidity alone (equation 18)."""
    return saturation_pressure(tmin) * rhmax / 100


def vapour_pressure_from_rh(rh: Values, tmax: Values, tmin: Values) -> Values:
    """From mean relative humidity (equation 19). Without extremes, pass the mean temperature twice.

    >>> round(float(vapour_pressure_from_rh(68, 25, 18)), 1)
    17.8
    """
    return mean_saturation_pressure(tmax, tmin) * rh / 100


def vapour_pressure_from_specific(specific_humidity: Values, pressure: Values) -> Values:
    """From kg of vapour in a kg of moist air.

    >>> round(float(vapour_pressure_from_specific(0.01, 1000)), 2)
    15.98
    """
    return specific_humidity * pressure / (0.622 + 0.378 * specific_humidity)


def vapour_pressure_from_tmin(tmin: Values, arid: Values = False) -> Values:
    """Where humidity is not measured: the dew point is Tmin, or 2 °C less where arid (equation 48)."""
    return saturation_pressure(tmin - ARID_DEWPOINT_DROP * arid)


def _year_angle(day_of_year: Values) -> Values:
    return 2 * np.pi / 365 * day_of_year


def _declination(day_of_year: Values) -> Values:
    """In radians (equation 24)."""
    return 0.409 * np.sin(_year_angle(day_of_year) - 1.39)


def _sunset_angle(latitude: Values, declination: Values) -> Values:
    """In radians (equation 25): 0 in the polar night, π in the polar day."""
    return np.arccos(np.clip(-np.tan(latitude) * np.tan(declination), -1, 1))


def extraterrestrial_radiation(lat: Values, day_of_year: Values) -> Values:
    """Ra (equations 21 and 23).

    >>> round(float(extraterrestrial_radiation(-20, 246)), 1)
    32.2
    """
    latitude, declination = np.radians(lat), _declination(day_of_year)
    sunset = _sunset_angle(latitude, declination)
    nearness = 1 + 0.033 * np.cos(_year_angle(day_of_year))
    height = sunset * np.sin(latitude) * np.sin(declination)
    height = height + np.cos(latitude) * np.cos(declination) * np.sin(sunset)
    return 24 * 60 / np.pi * SOLAR_CONSTANT * nearness * np.maximum(height, 0)


def daylight_hours(lat: Values, day_of_year: Values) -> Values:
    """N (equation 34).

    >>> round(float(daylight_hours(-20, 246)), 1)
    11.7
    """
    return 24 / np.pi * _sunset_angle(np.radians(lat), _declination(day_of_year))


def radiation_from_sunshine(sunshine: Values, daylight: Values, extraterrestrial: Values) -> Values:
    """Ångström's formula (equation 35), from hours of sunshine and of daylight in a day.

    >>> round(float(radiation_from_sunshine(7.1, 10.9, 25.1)), 1)
    14.4
    """
    return (0.25 + 0.5 * np.minimum(sunshine / np.maximum(daylight, 1e-6), 1)) * extraterrestrial


def radiation_from_range(
    tmax: Values, tmin: Values, extraterrestrial: Values, elevation: Values = 0, coefficient: Values = INLAND
) -> Values:
    """Where neither radiation nor sunshine is measured (equation 50); at most that of a clear sky.

    >>> round(float(radiation_from_range(26.6, 14.8, 40.6)), 1)
    22.3
    """
    estimate = coefficient * np.sqrt(np.maximum(tmax - tmin, 0)) * extraterrestrial
    return np.minimum(estimate, clear_sky_radiation(extraterrestrial, elevation))


def clear_sky_radiation(extraterrestrial: Values, elevation: Values) -> Values:
    """Rso (equation 37).

    >>> round(float(clear_sky_radiation(25.1, 0)), 1)
    18.8
    """
    return (0.75 + 2e-5 * elevation) * extraterrestrial


def net_longwave_radiation(
    tmax: Values, tmin: Values, vapour_pressure: Values, radiation: Values, clear_sky: Values
) -> Values:
    """Rnl (equation 39), with Rs/Rso between 0.3 and 1 as in ASCE-EWRI (2005).

    >>> round(float(net_longwave_radiation(25.1, 19.1, 21, 14.5, 18.8)), 1)
    3.5
    """
    emitted = STEFAN_BOLTZMANN / 2 * (((tmax + 273.16) ** 2) ** 2 + ((tmin + 273.16) ** 2) ** 2)
    # The small terms give the polar night, where Rs/Rso is 0/0, a half-clouded sky.
    clearness = np.clip((radiation + 0.5e-6) / (clear_sky + 1e-6), 0.3, 1)
    return emitted * (0.34 - 0.14 * np.sqrt(vapour_pressure / 10)) * (1.35 * clearness - 0.35)


def net_radiation(radiation: Values, net_longwave: Values) -> Values:
    """Rn over reference grass (equations 38 and 40).

    >>> round(float(net_radiation(14.5, 3.5)), 1)
    7.7
    """
    return (1 - ALBEDO) * radiation - net_longwave


def monthly_soil_heat(previous: Values, current: Values, following: Values) -> Values:
    """G from three months' mean temperatures (equations 43 and 44). Either neighbour may be NaN.

    >>> round(float(monthly_soil_heat(14.1, 16.1, 18.8)), 2)
    0.33
    """
    flux = 0.07 * (following - previous)
    flux = np.where(np.isnan(following), 0.14 * (current - previous), flux)
    flux = np.where(np.isnan(previous), 0.14 * (following - current), flux)
    return np.where(np.isnan(flux), 0 * current, flux)


def wind_at_2m(wind: Values, height: Values) -> Values:
    """The logarithmic profile over grass (equation 47). Wind measured at 2 m stays as it is.

    >>> round(float(wind_at_2m(3.2, 10)), 2)
    2.39
    """
    return wind * (4.87 / np.log(67.8 * height - 5.42)) ** (height != 2)


def penman_monteith(
    *, slope: Values, gamma: Values, energy: Values, tmean: Values, wind2: Values, deficit: Values
) -> Values:
    """Reference ET in mm a day (equation 6), at least 0. `energy` is Rn − G, `deficit` es − ea.

    >>> air = {"tmean": 16.9, "wind2": 2.08, "deficit": 5.89}
    >>> round(float(penman_monteith(slope=1.22, gamma=0.666, energy=13.28, **air)), 1)
    3.9
    """
    aerodynamic = gamma * 90 / (tmean + 273) * wind2 * deficit
    return np.maximum((0.408 * slope * energy + aerodynamic) / (slope + gamma * (1 + 0.34 * wind2)), 0)


def hargreaves(*, tmean: Values, tmax: Values, tmin: Values, lat: Values, day_of_year: Values) -> Values:
    """Reference ET in mm a day from temperature alone (equation 52), at least 0.

    >>> round(float(hargreaves(tmean=20.7, tmax=26.6, tmin=14.8, lat=45.72, day_of_year=196)), 1)
    5.0
    """
    return hargreaves_under(extraterrestrial_radiation(lat, day_of_year), tmean, tmax, tmin)


def hargreaves_under(extraterrestrial: Values, tmean: Values, tmax: Values, tmin: Values) -> Values:
    """`hargreaves`, where Ra is already known."""
    warmth = np.maximum(tmean + 17.8, 0) * np.sqrt(np.maximum(tmax - tmin, 0))
    return 0.0023 * 0.408 * warmth * extraterrestrial
