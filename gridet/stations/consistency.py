"""Checks of consistency: between a row's variables, and against the rows before it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gridet.physics import fao56
from gridet.stations.records import TEMPERATURES, Records, rows_between, runs
from gridet.variables import WEATHER

# Pairs that must be in order, as (lower, higher, tolerance). The tolerance is needed because means and
# extremes are rounded separately, and may cover different hours.
ORDERED = (
    ("tmin", "tmax", 0.0),
    ("tmin", "tmean", 0.5),
    ("tmean", "tmax", 0.5),
    ("rhmin", "rhmax", 0.0),
    ("rhmin", "rh", 3.0),
    ("rh", "rhmax", 3.0),
)
# Once a row is known to be faulty, the value that is this many standard deviations from usual gets the blame.
GUILTY_SCORE = 4
OFF_CENTRE = {"day": 8.0, "month": 4.0}  # °C
# How far the dew point may lie above the maximum temperature, or else the mean, in °C.
DEW_ABOVE = {"tmax": 1.0, "tmean": 4.0}
STUCK_DAYS = 14
# Calm, darkness, drought and saturated air all last for weeks, so these alone can be stuck.
CAN_STICK = (*TEMPERATURES, "dewpoint", "pressure")
# A column that repeats its last value more often than this is a placeholder or coarsely rounded. Its repeats
# are then no sign of a fault.
USUAL_REPEATS = 0.5
FEWEST_REPEATED = 3

Score = Callable[[str, np.ndarray], np.ndarray]


def remove_contradictions(records: Records, score: Score) -> None:
    """Of two contradicting values, remove the one that is far from its climate, or else both."""
    for lower, higher, tolerance in ORDERED:
        if lower not in records.values or higher not in records.values:
            continue
        low, high = records.values[lower], records.values[higher]
        rows = np.flatnonzero(low > high)
        rows = rows[low[rows] > high[rows] + np.float32(tolerance)]
        if not len(rows):
            continue
        reason = f"consistency between variables: {lower} is above {higher}"
        for name in records.present(*TEMPERATURES) if lower in TEMPERATURES else ():
            records.remove(name, rows[np.abs(score(name, rows)) > GUILTY_SCORE], reason)
        rows = rows[low[rows] > high[rows]]
        records.remove(lower, rows, reason)
        records.remove(higher, rows, reason)
    _remove_lopsided(records, score)
    _remove_supersaturation(records)


def _remove_lopsided(records: Records, score: Score) -> None:
    """Where a mean is far from the middle of its extremes, remove the least usual of the three."""
    if len(records.present(*TEMPERATURES)) < len(TEMPERATURES):
        return
    tmean, tmax, tmin = (records.values[name] for name in TEMPERATURES)
    rows = records.where(
        lambda rows: np.abs(tmax[rows] + tmin[rows] - 2 * tmean[rows]) > 2 * OFF_CENTRE[records.step]
    )
    if len(rows):
        scores = np.nan_to_num(np.abs([score(name, rows) for name in TEMPERATURES]))
        for name, guilty in zip(TEMPERATURES, scores == scores.max(axis=0), strict=True):
            reason = "consistency between variables: tmean is far from the middle of tmax and tmin"
            records.remove(name, rows[guilty], reason)


def _remove_supersaturation(records: Records) -> None:
    for name in records.present("dewpoint", "vapour_pressure"):
        rows = records.where(partial(_is_supersaturated, records, name))
        records.remove(name, rows, "consistency between variables: more vapour than the air can hold")


def _is_supersaturated(records: Records, name: str, rows: slice) -> np.ndarray:
    by_maximum, by_mean = (records.at(other, rows) + DEW_ABOVE[other] for other in ("tmax", "tmean"))
    highest = np.where(np.isnan(by_maximum), by_mean, by_maximum)
    if name == "vapour_pressure":
        highest = fao56.saturation_pressure(highest) + 0.1  # tables round it to 0.1 hPa
    return records.values[name][rows] > highest


def remove_repeats(records: Records) -> None:
    """Remove months that were copied from the month before, and the values of a stuck sensor."""
    if records.step == "month":
        _remove_copied_rows(records)
    else:
        _remove_stuck_values(records)
        _remove_copied_days(records)


def _same_as_before(records: Records, name: str) -> np.ndarray:
    values = records.values[name]
    same = np.r_[False, values[1:] == values[:-1]]
    same[records.offsets[:-1]] = False
    return same


def _rarely_repeats(records: Records, name: str, same: np.ndarray) -> np.ndarray:
    """For each row, whether it is rare at its station for a value to equal the one before."""
    unpaired = np.isnan(np.diff(records.values[name], prepend=np.float32("nan")))
    unpaired[records.offsets[:-1]] = True
    return records.usual(np.where(unpaired, np.float32("nan"), same)) < USUAL_REPEATS


def _remove_copied_rows(records: Records) -> None:
    """Remove a month that repeats the month before in everything that both report."""
    names = records.present(*WEATHER)
    evidence, differs, copies = np.zeros(len(records), np.int8), np.zeros(len(records), bool), {}
    for name in names:
        values = records.values[name]
        copies[name] = _same_as_before(records, name)
        evidence += copies[name] & _rarely_repeats(records, name, copies[name]) & (values != 0)
        differs[1:] |= np.abs(np.diff(values)) > 0
    # Tropical months can share their temperatures, so something else must repeat as well.
    beyond_temperature = np.any([copies[name] for name in names if name not in TEMPERATURES], axis=0)
    copied = (evidence >= FEWEST_REPEATED) & ~differs & beyond_temperature
    for name in names:
        reason = "consistency in time: the month repeats the one before"
        records.remove(name, np.flatnonzero(copied & copies[name]), reason)


def _remove_stuck_values(records: Records) -> None:
    def stuck_rows(name: str) -> np.ndarray:
        same = _same_as_before(records, name)
        starts, stops = runs(same, records.offsets)
        # Whole degrees repeat for weeks in the tropics.
        needed = np.where(records.values[name][starts] % 1 == 0, 2 * STUCK_DAYS, STUCK_DAYS)
        long = stops - starts + 1 >= needed
        rows = rows_between(starts[long], stops[long])
        if not len(rows):
            return rows
        proof = (starts + needed - 2)[long].repeat((stops - starts)[long])  # the day that proves it stuck
        return rows[records.sees(rows, proof) & _rarely_repeats(records, name, same)[rows]]

    for name, rows in records.for_each(stuck_rows, records.present(*CAN_STICK)).items():
        records.remove(name, rows, f"consistency in time: unchanged for {STUCK_DAYS} days or more")


def _remove_copied_days(records: Records) -> None:
    """Remove a month whose first 28 days repeat, one by one, those of the month before."""
    offsets = records.month_offsets
    follows = np.flatnonzero(~np.isin(offsets[:-1], records.offsets))
    for name in records.present(*WEATHER):
        values, months = records.values[name], follows
        for day in range(28):
            months = months[values[offsets[months] + day] == values[offsets[months - 1] + day]]
            if not len(months):
                break
        days = values[offsets[months, None] + np.arange(28)]
        months = months[(np.diff(np.sort(days)) != 0).sum(axis=1) >= 5]
        rows = rows_between(offsets[months], offsets[months + 1])
        if len(rows):
            copied = np.where(np.isnan(values), values, 0)
            copied[rows] = 1
            rows = rows[records.usual(copied)[rows] < USUAL_REPEATS]
            records.remove(name, rows, "consistency in time: the month repeats the one before")
