"""What a gauge really measured, from GHCN-Daily where that is better, and otherwise from GSOD.

GSOD writes 0 on days without a report, and many stations report only when it rains. So neither its zeros nor
a mean of the reported days give a true total.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# The share of the day that a GSOD rain report covers, by its flag.
COVER = {"A": 0.25, "B": 0.5, "C": 0.75, "E": 0.5}
# Blanks are taken as dry days if the reanalysis's rain on them is under this share of its rain on reported
# days.
DRY_BLANK_RATE = 0.6
FEWEST_REPORTS, FEWEST_SPELLS, MANY_BLANKS = 5, 10, 60
HABIT_YEARS = 5
DRY_MONTH_MM = 10
WHOLE_MONTH = 25
FEWEST_SHARED_MONTHS, MOST_SHARED_MONTHS = 24, 120


@dataclass(frozen=True)
class Gauge:
    """One gauge's record by date: `rain` (NaN if unknown), its `cover` of the day, and its `origin`.

    `scale` is the factor that brought GSOD's rain to GHCN's level.
    """

    rain: pd.Series
    cover: pd.Series
    origin: pd.Series
    scale: float = 1.0


def month_of(dates: pd.Index) -> np.ndarray:
    return dates.to_numpy().astype("datetime64[M]").astype(int)


def read_gauge(days: pd.DataFrame, ghcn: pd.Series | None, reanalysis: pd.Series) -> Gauge:
    """`days` is GSOD's record on the calendar of `reanalysis`, with NaN for days that it lacks."""
    dry = _dry_blanks(days, reanalysis)
    rain = days["precip"].mask(dry, 0).astype(float)
    cover = days["flag"].map(COVER).astype(float).where(days["precip"].notna()).fillna(1)
    origin = pd.Series(np.where(dry, "dry", "gsod"), days.index)
    if ghcn is None:
        return Gauge(rain, cover, origin)

    ghcn, month = ghcn.reindex(days.index), month_of(days.index)
    theirs, ours = (known.groupby(month).transform("sum") for known in (ghcn.notna(), rain.notna() * cover))
    # Whole months are swapped, since the two networks end their days at different hours.
    better = (theirs > 0) & (theirs >= np.minimum(ours, WHOLE_MONTH))
    shared = (theirs >= WHOLE_MONTH) & (ours >= WHOLE_MONTH) & ghcn.notna() & rain.notna()
    scale = _scale(ghcn[shared], rain[shared], month[(rain.notna() & ~better).to_numpy()])
    return Gauge((rain * scale).mask(better, ghcn), cover.mask(better, 1), origin.mask(better, "ghcn"), scale)


def _dry_blanks(days: pd.DataFrame, reanalysis: pd.Series) -> pd.Series:
    """The days without a rain report, in years when the station reported only if it rained.

    Filled like other gaps, they would add rain that never fell.
    """
    month, reported = month_of(days.index), days["precip"].notna()
    blank = days["flag"].notna() & ~reported & (days["flag"] != "H") & (days["seen"] == 0)
    working = reported.groupby(month).transform("any")
    usual = reanalysis.groupby(month).transform("mean")
    among = blank & working
    columns = {
        "reports": reported,
        "zeros": days["precip"] == 0,
        "blanks": among,
        "spells": among & ~among.shift(fill_value=False),
        "on_blanks": reanalysis * among,
        "due_on_blanks": usual * among,
        "on_reports": reanalysis * reported,
        "due_on_reports": usual * reported,
    }
    year = pd.DataFrame(columns).groupby(month // 12).sum()
    # Where storms are few, one year's blanks can be dry by chance. So the years around it must agree.
    drier = _drier(year) & _drier(year.rolling(HABIT_YEARS, center=True, min_periods=1).sum())
    drier &= year["blanks"] >= np.minimum(year["zeros"], MANY_BLANKS)
    never_zero = (year["zeros"] < 0.1 * year["reports"]) & (year["blanks"] >= MANY_BLANKS)
    omits = (year["reports"] >= FEWEST_REPORTS) & (drier | never_zero & (year["spells"] >= FEWEST_SPELLS))
    # A month without any report is either dry or an outage.
    return blank & omits[month // 12].to_numpy() & (working | (usual * 30 < DRY_MONTH_MM))


def _drier(sums: pd.DataFrame) -> pd.Series:
    on_blanks, on_reports = (sums[f"on_{days}"] / sums[f"due_on_{days}"] for days in ("blanks", "reports"))
    return on_blanks < DRY_BLANK_RATE * on_reports


def _scale(ghcn: pd.Series, gsod: pd.Series, gsod_months: np.ndarray) -> float:
    """The factor that brings GSOD's rain to GHCN's level, so that a change of source makes no step.

    It comes from the months that both have, nearest in time to `gsod_months`.
    """
    totals = pd.DataFrame({"ghcn": ghcn, "gsod": gsod}).groupby(month_of(ghcn.index)).sum()
    if len(totals) < FEWEST_SHARED_MONTHS or not len(gsod_months):
        return 1.0
    nearest = totals.iloc[np.abs(totals.index - np.median(gsod_months)).argsort()[:MOST_SHARED_MONTHS]].sum()
    ratio = (nearest["ghcn"] + 1) / (nearest["gsod"] + 1)
    return float(ratio) if 0.5 <= ratio <= 2 else 1.0
