"""The first check: values that cannot occur on Earth, or at the station's latitude and height."""

from functools import partial

import numpy as np

from gridet.physics import fao56
from gridet.stations.records import Records
from gridet.variables import VARIABLES, WEATHER, WETTEST_MONTH

# Hygrometers in fog read a little over 100%, and pyranometers in the dark a little under 0.
OVERSHOOT = {"rh": 5, "rhmax": 5, "rhmin": 5, "radiation": 0.5}
# Refraction and twilight add to FAO-56's day, most of all near the poles.
EXTRA_SUNSHINE, EXTRA_RADIATION = 1.5, 1.0
DARKEST_SKY = 0.005  # of extraterrestrial radiation
SEA_LEVEL = float(fao56.pressure_at(0))
SEA_LEVEL_RANGE = (940, 1085)
# All are shares of the standard pressure at the station's height. No climate has a lasting excess above the
# first, and no weather a sudden one above the second. The range runs from the deepest storm to the strongest
# high.
LASTING_EXCESS, SUDDEN_EXCESS, PRESSURE_RANGE = 0.015, 0.075, (0.88, 1.09)


def remove_impossible(records: Records) -> None:
    """Remove what cannot be, and correct a sensor's slight overshoot and sea-level pressure."""
    for name in records.values:
        _remove_beyond_limits(records, name)
    radiation, daylight = records.sky
    if "sunshine" in records.values:
        _remove_past(records, "sunshine", np.greater, daylight + EXTRA_SUNSHINE, "longer than the daylight")
    if "radiation" in records.values:
        brightest, darkest = radiation + EXTRA_RADIATION, DARKEST_SKY * radiation - 0.05
        _remove_past(
            records, "radiation", np.greater, brightest, "more than reaches the top of the atmosphere"
        )
        _remove_past(records, "radiation", np.less, darkest, "darker than any cloud")
    for name in records.present("rh", "rhmax"):
        records.remove(
            name, np.flatnonzero(records.values[name] == 0), "physical limit: air is never wholly dry"
        )
    if "pressure" in records.values and "elevation" in records.table:
        _check_pressure(records)


def remove_rows_of_zeros(records: Records) -> None:
    """Remove rows of nothing but zeros, rain included, if humidity or pressure is among the zeros."""
    names, never_zero = records.present(*WEATHER), records.present("rh", "pressure", "vapour_pressure")
    never_zero += records.present("tmax") if records.step == "month" else []
    rows = np.flatnonzero(np.any([records.values[name] == 0 for name in never_zero], axis=0))
    values = np.array([records.values[name][rows] for name in names]).reshape(len(names), len(rows))
    rows = rows[((values == 0).sum(axis=0) >= 3) & ~(np.abs(values) > 0).any(axis=0)]
    for name in names:
        records.remove(name, rows, "physical limit: a row of zeros, written for a gap")


def limits(records: Records, name: str) -> tuple[float, float]:
    """The lowest and highest possible value in one row."""
    variable = VARIABLES[name]
    if records.step == "month" and variable.is_total:
        return variable.low, WETTEST_MONTH if name == "precip" else 31 * variable.high
    return variable.low, variable.high


def _remove_beyond_limits(records: Records, name: str) -> None:
    values, (low, high) = records.values[name], limits(records, name)
    rows = np.flatnonzero((values < low) | (values > high))
    nearest = np.clip(values[rows], low, high)
    slight = (np.abs(values[rows] - nearest) <= OVERSHOOT.get(name, 0)) & ((nearest == 100) == ("rh" in name))
    reason = f"physical limit: outside {low:g} to {high:g} {VARIABLES[name].unit}"
    records.change(name, rows[slight], nearest[slight], "corrected", reason)
    records.remove(name, rows[~slight], reason)


def _remove_past(records: Records, name: str, is_past: np.ufunc, limit: np.ndarray, reason: str) -> None:
    """Remove the values past `limit`, which is a daily amount by (station, day of the year)."""
    values = records.values[name]
    rows = records.where(
        lambda rows: is_past(values[rows], records.by_season(limit, rows) * records.span(name, rows))
    )
    records.remove(name, rows, f"physical limit: {reason}")


def standard_pressure(records: Records, rows: np.ndarray | slice) -> np.ndarray:
    """The pressure in hPa that each row's elevation implies (FAO-56, equation 7)."""
    return fao56.pressure_at(records.place("elevation", rows).astype(np.float32))


def _judge_pressure(records: Records, usual: np.ndarray, rows: slice) -> np.ndarray:
    """For each row, whether it was reduced to sea level, and whether it fits neither that nor the station."""
    pressure, standard = records.values["pressure"][rows], standard_pressure(records, rows)
    share = pressure / standard
    like_sea_level = (pressure > SEA_LEVEL_RANGE[0]) & (pressure < SEA_LEVEL_RANGE[1])
    usual = usual[rows]
    lasting = (usual > standard * (1 + LASTING_EXCESS)) & (np.abs(usual - SEA_LEVEL) < usual - standard)
    # Below about 200 m a region's own high pressure can pass for a reduction to sea level.
    lasting &= standard < SEA_LEVEL * (1 - 1.5 * LASTING_EXCESS)
    reduced = like_sea_level & (lasting | (share > 1 + SUDDEN_EXCESS)) & (standard < SEA_LEVEL)
    return np.stack([reduced, ~reduced & ((share < PRESSURE_RANGE[0]) | (share > PRESSURE_RANGE[1]))], axis=1)


def _check_pressure(records: Records) -> None:
    pressure = records.values["pressure"]

    def credible(rows: slice) -> np.ndarray:
        too_low = pressure[rows] <= PRESSURE_RANGE[0] * standard_pressure(records, rows)
        return np.where(too_low, np.nan, pressure[rows])

    usual = records.usual(records.gather(credible))
    reduced, unfit = records.gather(partial(_judge_pressure, records, usual)).T
    rows = np.flatnonzero(reduced)
    if len(rows):
        standard = standard_pressure(records, rows)
        at_station = pressure[rows] * standard / SEA_LEVEL
        reason = "sea-level pressure, brought to the station's elevation"
        stations = records.stations_shown(rows)
        others = np.logical_or.reduceat(~reduced & ~np.isnan(pressure), records.offsets[:-1])
        mixed = others[records.station[rows]]
        records.change("pressure", rows[mixed], at_station[mixed], "corrected", reason)
        records.changes.add_whole_records(stations[~others[stations]], "pressure", "corrected", reason)
        pressure[rows] = at_station
    if len(rows := rows[records.is_shown(rows)]):
        records.notes.append(
            f"Pressure at {records.naming(records.stations_shown(rows))} is sea-level pressure. It was "
            f"brought to the station's elevation: about {standard_pressure(records, rows[:1])[0]:.0f} hPa at "
            f"{records.names[records.station[rows[0]]]}."
        )
    records.remove("pressure", np.flatnonzero(unfit), "physical limit: does not fit the station's elevation")
