"""Each gauge's totals checked against the reanalysis, and its gaps filled from it, scaled to the gauge."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridet.sources import recent
from gridet.sources.gauges import WHOLE_MONTH, Gauge, month_of

# A gauge is flagged or dropped if it differs from the reanalysis by these factors, after allowing for the
# ratio that is usual among the gauges.
FLAG_BEYOND, DROP_BEYOND, GHCN_DROP_BEYOND = 1.4, 2.0, 3.0
# Added to both totals of a ratio, so that a little rain cannot make it extreme.
CUSHION_MM = 40.0
# The ratio for a season or a run of years is pulled toward the station's overall ratio, which counts as this
# many mm of reanalysis rain.
PRIOR_MM = 150.0
RUNNING_YEARS = 7
LEAST_MEASURED = 0.25
MOSTLY_WHOLE_DAYS = 0.8


@dataclass(frozen=True)
class CompletedRain:
    """A gauge's rain without gaps. `factor` is the ratio of the gauge to the reanalysis, by date.

    All three series are None if the gauge's rain was dropped.
    """

    values: pd.Series | None
    origin: pd.Series | None
    factor: pd.Series | None
    ratio: float
    remarks: list[str]


class _Verdict(NamedTuple):
    ratio: float
    far_years: pd.Index


def shared_totals(gauge: Gauge, reanalysis: pd.Series) -> pd.DataFrame:
    """By year, over the days that both know. `whole` marks years whose reports mostly cover whole days."""
    both = gauge.rain.notna() & reanalysis.notna()
    columns = {
        "gauge": gauge.rain,
        "model": reanalysis,
        "covered": reanalysis * gauge.cover,
        "days": both,
        "ghcn": gauge.origin == "ghcn",
    }
    totals = pd.DataFrame(columns)[both].groupby(gauge.rain.index.year[both]).sum()
    return totals.assign(whole=totals["covered"] >= MOSTLY_WHOLE_DAYS * totals["model"])


def usual_ratio(totals: list[pd.DataFrame]) -> float:
    """The typical station's ratio of gauge to reanalysis, which shows the reanalysis's bias here."""
    ratios = [_ratio(whole).median() for years in totals if len(whole := _telling(years))]
    return float(np.clip(np.median(ratios), 0.5, 2)) if len(ratios) >= 3 else 1.0


def complete_rain(gauge: Gauge, reanalysis: pd.Series, reporting: pd.Series, usual: float) -> CompletedRain:
    """Rain on every day of the months in which the station is `reporting`."""
    totals, year = shared_totals(gauge, reanalysis), gauge.rain.index.year
    if gauge.rain[reporting].notna().mean() < LEAST_MEASURED:
        return CompletedRain(None, None, None, np.nan, ["rain dropped: it is reported on too few days"])
    limit = GHCN_DROP_BEYOND if totals["ghcn"].sum() > totals["days"].sum() / 2 else DROP_BEYOND
    ratio, far_years = _judge(totals, usual, limit)
    compared = f"{ratio:.2f} times NASA POWER's, where {usual:.2f} is usual"
    if _apart(ratio, usual) > limit or len(far_years) > len(totals) / 2:
        erratic = f"{len(far_years)} of {len(totals)} years are far from NASA POWER's"
        reason = f"it is {compared}" if _apart(ratio, usual) > limit else erratic
        return CompletedRain(None, None, None, ratio, [f"rain dropped: {reason}"])
    remarks = [f"rain flagged: it is {compared}"] * bool(_apart(ratio, usual) > FLAG_BEYOND)
    if len(far_years):
        remarks.append(f"rain replaced in {', '.join(map(str, far_years))}: far from NASA POWER's")
    measured = gauge.rain.mask(year.isin(far_years))
    sound = totals.index[totals["whole"]].difference(far_years)
    factor = _factor(
        measured.where(year.isin(sound) & (year <= recent.last_settled_year())), reanalysis, ratio
    )
    expected = reanalysis * factor
    top_up = _top_up(measured, gauge.cover, expected).where(~year.isin(sound), 0)
    values = (measured + top_up).fillna(expected)
    origin = gauge.origin.mask(top_up > 0, "gsod+power").mask(measured.isna(), "power")
    # Before the reanalysis starts, the reported days of a gappy month may be just its wet ones.
    whole = (
        (values.notna() * gauge.cover.where(expected.isna(), 1))
        .groupby(month_of(values.index))
        .transform("sum")
    )
    kept = values.notna() & (whole >= WHOLE_MONTH) & reporting
    return CompletedRain(values.where(kept), origin.where(kept), factor, ratio, remarks)


def _telling(totals: pd.DataFrame) -> pd.DataFrame:
    """The years that a ratio is learned from: those of whole days that will not be revised."""
    return totals[totals["whole"]].loc[: recent.last_settled_year()]


def _ratio(totals: pd.DataFrame | pd.Series) -> pd.Series:
    return (totals["gauge"] + CUSHION_MM) / (totals["model"] + CUSHION_MM)


def _apart(first: pd.Series | float, second: float) -> np.ndarray:
    return np.exp(np.abs(np.log(first / second)))


def _judge(totals: pd.DataFrame, usual: float, limit: float) -> _Verdict:
    """The station's ratio of gauge to reanalysis, from its plausible years, and the years far from it."""
    whole = _telling(totals)
    plausible = whole[_apart(_ratio(whole), usual) <= GHCN_DROP_BEYOND]
    ratio = float(_ratio((plausible if len(plausible) else whole).sum())) if len(whole) else usual
    gauge = totals["gauge"] + CUSHION_MM
    least = ratio * totals["model"].where(totals["whole"], totals["covered"]) + CUSHION_MM
    far = (gauge > limit * (ratio * totals["model"] + CUSHION_MM)) | (gauge * limit < least)
    near = whole[~far[whole.index]]
    return _Verdict(float(_ratio(near.sum())) if len(near) else ratio, totals.index[far])


def _factor(measured: pd.Series, reanalysis: pd.Series, ratio: float) -> pd.Series:
    """The ratio of gauge to reanalysis by date.

    It follows the seasons, and the years too, so that a drift of the reanalysis stays out of trends.
    """
    dates = measured.index
    model = reanalysis.where(measured.notna()) * ratio
    pair = pd.DataFrame({"gauge": measured.where(model.notna()), "model": model})
    by_month = pair.groupby(dates.month).sum().reindex(range(1, 13), fill_value=0)
    seasons = by_month + (np.roll(by_month, 1, axis=0) + np.roll(by_month, -1, axis=0)) / 2
    seasonal = ((seasons["gauge"] + PRIOR_MM) / (seasons["model"] + PRIOR_MM))[dates.month].to_numpy()
    pair["model"] *= seasonal
    years = pair.groupby(dates.year).sum().rolling(RUNNING_YEARS, center=True, min_periods=1).sum()
    running = ((years["gauge"] + PRIOR_MM) / (years["model"] + PRIOR_MM))[dates.year].to_numpy()
    return pd.Series(ratio * seasonal * running, dates)


def _top_up(measured: pd.Series, cover: pd.Series, expected: pd.Series) -> pd.Series:
    """Rain for the unreported hours of a day, only as far as the year falls short.

    Many stations leave out just the dry hours, and lack nothing.
    """
    room = (expected * (1 - cover)).where(measured.notna())
    year = measured.index.year
    short = (expected - measured).groupby(year).transform("sum")
    return (room * (short / room.groupby(year).transform("sum")).clip(0, 1)).fillna(0)
