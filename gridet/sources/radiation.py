"""One consistent record of radiation, from NASA POWER's two satellite products and the years before them.

The record starts in 1984, and changes its product in 2001. Both breaks are measured against a yardstick that
runs through them: extraterrestrial radiation times the square root of the day's temperature range (FAO-56,
equation 50). A change of the stations' thermometers can be mistaken for a break.
"""

import numpy as np
import pandas as pd

from gridet.physics import fao56
from gridet.sources import recent
from gridet.sources.power import FIRST_CERES, FIRST_RADIATION

FITTED_YEARS, FEWEST_YEARS = 5, 4
FEWEST_DAYS, FEWEST_DAYS_A_YEAR = 20, 200
CLEAR_STEP = 3  # standard errors


def even_radiation(
    radiation: pd.DataFrame, spread: pd.DataFrame, lat: pd.Series
) -> tuple[pd.DataFrame, list[str]]:
    """Radiation as (date, station) without clear steps in 1984 and 2001, and what was changed."""
    dates = radiation.index
    notes: list[str] = []
    first, last = dates[0].year, dates[-1].year
    if last < FIRST_RADIATION:
        return radiation, notes
    yardstick = _yardstick(spread, lat)[0]
    if first < FIRST_CERES <= last:
        factor, finding = _step(radiation, yardstick)
        radiation = radiation.mul(np.where(dates.year < FIRST_CERES, factor, 1), axis=0)
        notes.append(f"NASA POWER's radiation changes its satellite product in {FIRST_CERES}. {finding}")
    if first < FIRST_RADIATION:
        early = (dates.year >= FIRST_RADIATION) & (dates.year < FIRST_RADIATION + FITTED_YEARS)
        estimate = _estimate(radiation, spread, lat, early)
        radiation = radiation.where((dates.year >= FIRST_RADIATION)[:, None] & radiation.notna(), estimate)
        notes.append(
            f"Radiation before {FIRST_RADIATION} is estimated from the temperature range, fitted to each "
            "station's first satellite years."
        )
    return radiation, notes


def without_gaps(radiation: pd.DataFrame, spread: pd.DataFrame, lat: pd.Series) -> pd.DataFrame:
    """Radiation as (date, place), with its missing days estimated from the temperature range."""
    return radiation.fillna(_estimate(radiation, spread, lat, np.ones(len(radiation), bool)))


def _yardstick(spread: pd.DataFrame, lat: pd.Series) -> tuple[pd.DataFrame, np.ndarray]:
    """The yardstick, from the temperature range `spread`, and the extraterrestrial radiation."""
    above = fao56.extraterrestrial_radiation(lat.to_numpy(), spread.index.day_of_year.to_numpy()[:, None])
    return np.sqrt(spread.where(spread > 0)) * above, above


def _estimate(
    radiation: pd.DataFrame, spread: pd.DataFrame, lat: pd.Series, fitted: np.ndarray
) -> pd.DataFrame:
    """Radiation from the yardstick, scaled for each place and calendar month to the `fitted` days."""
    month, (yardstick, above) = radiation.index.month, _yardstick(spread, lat)
    own = _ratios(radiation[fitted], yardstick[fitted], month[fitted], FEWEST_DAYS).reindex(range(1, 13))
    coefficients = own.T.fillna(own.median(axis=1)).T.fillna(own.median()).to_numpy()[month - 1]
    return np.minimum(yardstick * coefficients, above)


def _step(radiation: pd.DataFrame, yardstick: pd.DataFrame) -> tuple[float, str]:
    """The factor for the years before the change, and a sentence on it.

    A trend is fitted beside the step, and a step within the scatter is left: real skies brighten and dim.
    """
    ratios = np.log(_ratios(radiation, yardstick, radiation.index.year, FEWEST_DAYS_A_YEAR))
    ratios = ratios.loc[: recent.last_settled_year()]
    # Each station's level is taken from one side, so that stations which come and go add no step.
    yearly = (ratios - ratios.loc[FIRST_CERES:].mean()).median(axis=1).dropna()
    after = yearly.index >= FIRST_CERES
    if min(after.sum(), (~after).sum()) < FEWEST_YEARS:
        return 1.0, "These years are too few to measure the step, so do not read a trend across it."
    design = np.c_[after, np.ones(len(after)), yearly.index - FIRST_CERES]
    fit = np.linalg.lstsq(design, yearly)[0]
    scatter = ((yearly - design @ fit) ** 2).sum() / (len(yearly) - len(fit))
    step, error = fit[0], np.sqrt(scatter * np.linalg.inv(design.T @ design)[0, 0])
    found = f"The step is {np.expm1(step):+.1%} (standard error {error:.1%})"
    if abs(step) <= CLEAR_STEP * error:
        return 1.0, f"{found}, too uncertain to remove."
    return float(np.exp(step)), f"{found}, and earlier years were scaled to remove it."


def _ratios(radiation: pd.DataFrame, yardstick: pd.DataFrame, groups: pd.Index, fewest: int) -> pd.DataFrame:
    """Radiation over the yardstick, as (group of days, station)."""
    both = radiation.notna() & (yardstick > 0)
    top, bottom = (
        table.where(both).groupby(groups).sum(min_count=fewest) for table in (radiation, yardstick)
    )
    return top / bottom
