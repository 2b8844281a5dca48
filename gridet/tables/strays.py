"""Rows whose date is a slip of the pen, such as 2204 for 2004."""

import numpy as np
import pandas as pd

from gridet.timesteps import FORESEEN, stray_dates


def stray_rows(table: pd.DataFrame) -> np.ndarray:
    """Which rows have one of a few dates that lie years away from all the others.

    A station that has no other rows is merely old and short, so it stays, unless it lies in the future.
    """
    dates, stations = table["date"].to_numpy(), table["station"].cat.codes.to_numpy()
    stray = stray_dates(dates)
    if not stray.any():
        return stray
    has_more = np.bincount(stations, ~stray) > 0
    return stray & (has_more[stations] | (dates > np.datetime64("today") + FORESEEN))
