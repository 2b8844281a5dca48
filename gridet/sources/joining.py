"""Continue stations past the end of GSOD with SSOD, or else NASA POWER, adjusted to each station's level."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gridet.sources import gsod

SHIFTED, SCALED = ["tmean", "tmax", "tmin", "dewpoint", "pressure"], ["wind", "precip"]
FEWEST_DAYS, FEWEST_DAYS_A_MONTH = 60, 20
LEAST_RAIN_MM, LARGEST_RATIO = 100, 2.0
# NASA POWER continues only the stations that still reported in GSOD's last month.
STILL_OPEN = gsod.LAST_DAY.replace(day=1)


class Joined(NamedTuple):
    """A station's continued record, and how many of its later days came from each source."""

    days: pd.DataFrame
    from_ssod: int
    from_power: int


def steps(own: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """What brings `other` to the level of `own`, by calendar month, from the days that both have.

    `SHIFTED` columns are differences, and `SCALED` ones are factors. Too few days give NaN.
    """
    own, other = (days.reindex(own.index)[SHIFTED + SCALED].astype(float) for days in (own, other))
    gaps = own - other
    by_month, enough = gaps[SHIFTED].groupby(own.index.month), gaps.count() >= FEWEST_DAYS
    shifts = by_month.mean().where(by_month.count() >= FEWEST_DAYS_A_MONTH).reindex(range(1, 13))
    totals = [days[SCALED].where(gaps.notna()).sum() for days in (own, other)]
    factors = (totals[0] / totals[1]).clip(1 / LARGEST_RATIO, LARGEST_RATIO)
    enough["precip"] &= totals[1]["precip"] >= LEAST_RAIN_MM
    return shifts.fillna(gaps[SHIFTED].mean().where(enough)).assign(**factors.where(enough))


def join_records(
    old: dict[str, pd.DataFrame], new: dict[str, pd.DataFrame], models: dict[str, pd.DataFrame]
) -> tuple[dict[str, Joined], list[str]]:
    """GSOD's `old` days followed by SSOD's `new` ones or the reanalysis, and notes on what was done."""
    measured = {station: steps(old[station], days) for station, days in new.items()}
    unknown = pd.DataFrame(np.nan, range(1, 13), SHIFTED + SCALED)
    # A station with too few shared days takes the step that is usual in the network.
    usual = pd.concat([unknown, *measured.values()]).groupby(level=0).median()
    none = unknown.fillna(dict.fromkeys(SHIFTED, 0) | dict.fromkeys(SCALED, 1))
    joined = {}
    for station, days in old.items():
        last = days["tmean"].last_valid_index()
        after, carried = days.index > last, days.copy()
        if station in new:
            step = measured[station].fillna(usual).fillna(none)
            carried[after] = _levelled(new[station].reindex(days.index), step)[days.columns][after]
        present = carried["tmean"].notna()
        silent = after & ~present & (last >= STILL_OPEN)
        # Rain is left to the gauge's own completion, which scales the reanalysis more closely.
        model = _levelled(models[station], steps(days, models[station]))[[*SHIFTED, "wind"]]
        carried = carried.fillna(model[silent])
        filled = carried["tmean"].notna() & ~present
        joined[station] = Joined(carried, int(present[after].sum()), int(filled.sum()))
    return joined, _notes(usual.mean(), joined)


def _levelled(days: pd.DataFrame, step: pd.DataFrame) -> pd.DataFrame:
    daily = step.loc[days.index.month].set_axis(days.index)
    moved = pd.concat([days[SHIFTED] + daily[SHIFTED], days[SCALED] * daily[SCALED]], axis=1)
    mean = moved["tmean"]
    moved = moved.assign(tmax=moved["tmax"].clip(lower=mean), tmin=moved["tmin"].clip(upper=mean))
    return days.assign(**moved.astype(np.float32))


def _notes(usual: pd.Series, joined: dict[str, Joined]) -> list[str]:
    notes = []
    if count := sum(record.from_ssod > 0 for record in joined.values()):
        forms = {"tmax": "{:+.1f} °C for the maximum", "tmin": "{:+.1f} °C for the minimum"}
        forms |= {"wind": "a factor of {:.2f} for wind", "precip": "a factor of {:.2f} for rain"}
        found = ", ".join(form.format(usual[name]) for name, form in forms.items() if pd.notna(usual[name]))
        level = (
            f"It was brought to GSOD's level on their shared days, typically by {found}."
            if found
            else "They share too few days to measure a step, so do not read a trend across the join."
        )
        notes.append(f"SSOD follows GSOD after {gsod.LAST_DAY:%Y-%m} at {count} stations. {level}")
    if count := sum(record.from_power > 0 for record in joined.values()):
        notes.append(
            f"At {count} stations, days that SSOD lacks are NASA POWER's, brought to the station's level."
        )
    return notes
