"""Places that a station's own seasons, daylight or pressure contradict."""

import numpy as np
import pandas as pd

from gridet.physics import fao56
from gridet.stations.history.levels import LAPSE_RATE
from gridet.stations.history.months import Months
from gridet.stations.limits import EXTRA_RADIATION, EXTRA_SUNSHINE
from gridet.stations.records import TEMPERATURES

LOST_SIGN = "the latitude's sign is wrong"
SWAPPED = "longitude and latitude are swapped"
FEWEST_MONTHS = 10
WARMEST_NORTHERN_MONTH = 6.2  # late July, counted from mid-January


def misplaced(months: Months, means: dict[str, np.ndarray], together: slice) -> dict[int, str]:
    """The stations whose place the months judged `together` contradict, each with the reason.

    `means` has each variable's monthly means.
    """
    return (
        _by_pressure(months, means, together)
        | _by_daylight(months, means, together)
        | _by_seasons(months, means, together)
    )


def _by_seasons(months: Months, means: dict[str, np.ndarray], together: slice) -> dict[int, str]:
    """Find the places that a station's seasons contradict. If it moved, each place is judged alone."""
    tmean, tmax, tmin = (means.get(name, np.full(months.shape, np.nan))[:, together] for name in TEMPERATURES)
    heat = np.where(np.isnan(tmean), (tmax + tmin) / 2, tmean)
    lat, height = (months.place(name)[:, together] for name in ("lat", "elevation"))
    station, month = at = np.nonzero((np.abs(heat) < 45) & ~np.isnan(lat))
    if not len(station):
        return {}
    at_sea_level = pd.Series(heat[at] + LAPSE_RATE * np.nan_to_num(height[at]))
    cycles = at_sea_level.groupby([station, lat[at].round(), month % 12]).median().unstack()
    cycles = cycles[cycles.count(axis=1) >= FEWEST_MONTHS]
    station, lat = (cycles.index.get_level_values(level).to_numpy() for level in (0, 1))
    mean = cycles.mean(axis=1)
    phase = np.exp(2j * np.pi * (cycles.columns.to_numpy() - WARMEST_NORTHERN_MONTH) / 12)
    wave = cycles.sub(mean, axis=0).fillna(0).to_numpy() @ phase / 3  # from the coldest month to the warmest
    swing, summer = np.abs(wave), wave.real * np.sign(lat)
    lat = np.abs(lat)
    signs = {
        f"its seasons are the other hemisphere's: {LOST_SIGN}, or {SWAPPED}": (lat > 12) & (summer < -5),
        f"its seasons are too marked for the tropics: {SWAPPED}": (lat < 23) & (swing > 7.5 + 0.7 * lat),
        f"it is too cold for the tropics: {SWAPPED}": (lat < 15) & (mean < 17) & (swing > 6),
        f"it is too warm for its latitude: {SWAPPED}": (lat > 55) & (mean > 16 + (66 - lat).clip(0) / 3),
    }
    return {int(wrong): sign for sign, where in reversed(signs.items()) for wrong in station[where]}


def _by_daylight(months: Months, means: dict[str, np.ndarray], together: slice) -> dict[int, str]:
    """Months with more sun than the place can have, which the other hemisphere would all allow."""

    def too_sunny(lat: np.ndarray) -> np.ndarray:
        radiation, daylight = months.sky_at(lat)
        over = means.get("sunshine", np.nan) > daylight + EXTRA_SUNSHINE / 3
        return (over | (means.get("radiation", np.nan) > radiation + EXTRA_RADIATION))[:, together].sum(
            axis=1
        )

    lat = months.records.lat
    lit = ~np.isnan(
        np.fmin(means.get("sunshine", np.nan), means.get("radiation", np.full(months.shape, np.nan)))
    )
    wrong = (too_sunny(lat) >= np.maximum(2, lit[:, together].sum(axis=1) / 6)) & (too_sunny(-lat) == 0)
    return dict.fromkeys(np.flatnonzero(wrong).tolist(), f"it has more sun than daylight: {LOST_SIGN}")


def _by_pressure(months: Months, means: dict[str, np.ndarray], together: slice) -> dict[int, str]:
    """Find the stations whose pressure is that of a place at least some 700 m lower."""
    if "pressure" not in means:
        return {}
    pressure, standard = (
        means["pressure"][:, together],
        fao56.pressure_at(months.place("elevation")[:, together]),
    )
    lower = ((pressure > 1.09 * standard) & (pressure < 985)).sum(axis=1)
    wrong = lower > np.maximum(2, 0.8 * (~np.isnan(pressure)).sum(axis=1))
    sign = "its pressure belongs to a much lower place: the elevation is wrong, or in feet"
    return dict.fromkeys(np.flatnonzero(wrong).tolist(), sign)
