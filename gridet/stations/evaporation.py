"""Evaporation terms for station rows."""

import numpy as np

from gridet.physics import fao56
from gridet.physics.rates import rates_under
from gridet.stations.records import DAY_NUMBERS, DAYS, Records

RATES = ("eto", "eto_hargreaves", "ee", "epa")


def potential_evaporation(records: Records, rows: slice) -> dict[str, np.ndarray]:
    """`RATES` in mm a row, for the whole records of some stations."""
    at = records.at
    tmean, tmax, tmin = at("tmean", rows), at("tmax", rows), at("tmin", rows)
    # FAO-56 defines the mean by the extremes, even where a mean of hourly readings exists.
    middle = np.where(np.isnan(tmax + tmin), tmean, (tmax + tmin) / 2)
    above = _extraterrestrial(records, rows)
    rates = rates_under(
        above,
        middle,
        tmax,
        tmin,
        vapour_pressure=at("vapour_pressure", rows),
        wind2=fao56.wind_at_2m(at("wind", rows), at("wind_height", rows)),
        pressure=at("pressure", rows),
        radiation=at("radiation", rows),
        elevation=records.place("elevation", rows).astype(np.float32),
        soil_heat=_soil_heat(records, rows, middle) if records.step == "month" else 0,
    )
    per_day = rates._asdict() | {"eto_hargreaves": fao56.hargreaves_under(above, middle, tmax, tmin)}
    return {name: per_day[name] * records.days(rows) for name in RATES}


def _extraterrestrial(records: Records, rows: slice) -> np.ndarray:
    """Extraterrestrial radiation. Rows from before a station moved use its latitude at the time."""
    above, lat = records.by_season(records.sky[0], rows), records.place("lat", rows)
    moved = np.flatnonzero(lat != records.lat.take(records.station[rows]))
    days = DAY_NUMBERS[records.season[rows][moved] % DAYS]
    above[moved] = fao56.extraterrestrial_radiation(lat[moved].astype(np.float32), days)
    return above


def _soil_heat(records: Records, rows: slice, tmean: np.ndarray) -> np.ndarray:
    """Soil heat by FAO-56's equation 43 where a month may use the next one, and else by equation 44."""
    adjacent = np.diff(records.station[rows]) == 0
    seen = adjacent & (np.arange(rows.start + 1, rows.stop) < records.horizon(rows)[:-1])
    previous = np.r_[np.nan, np.where(adjacent, tmean[:-1], np.nan)]
    following = np.r_[np.where(seen, tmean[1:], np.nan), np.nan]
    return fao56.monthly_soil_heat(previous, tmean, following).astype(np.float32)
