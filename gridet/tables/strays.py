"""Rows whose date is a slip of the pen, such as 2204 for 2004."""

import numpy as np
import pandas as pd

FEW_DATES = 3
LEAST_GAP = np.timedelta64(5 * 365, "D")
FORESEEN = np.timedelta64(365, "D")


def stray_rows(table: pd.DataFrame) -> np.ndarray:
    """Which rows have one of a few dates that lie years away from all the others.

    A station that has no other rows is merely old and short, so it stays, unless it lies in the future.
    """
    dates = table["date"].to_numpy()
    distinct = np.sort(pd.unique(dates))
    future = np.datetime64("today") + FORESEEN
    gaps = np.diff(distinct)
    spell = np.r_[0, np.cumsum((gaps > LEAST_GAP) | ((gaps > FORESEEN) & (distinct[1:] > future)))]
    sizes = np.bincount(spell)
    lone = sizes[spell] <= FEW_DATES
    if not lone.any() or np.sum(~lone) < 4 * lone.sum():
        return np.zeros(len(table), bool)
    stray, stations = np.isin(dates, distinct[lone]), table["station"].cat.codes.to_numpy()
    has_more = np.bincount(stations, ~stray) > 0
    return stray & (has_more[stations] | (dates > future))
