"""Sentences that say which periods an analysis left out."""

from typing import Any

import numpy as np
import pandas as pd

from gridet.timesteps import Step, period_ends, period_labels, period_starts
from gridet.wording import listing


def spans(dates: Any, step: Step) -> str:
    """The days, months or years that `dates` fall in, with unbroken runs joined.

    >>> spans(pd.to_datetime(["2011", "2012", "2013", "2019"]), "year")
    '2011 to 2013, 2019'
    """
    starts = period_starts(dates, step).unique().sort_values()
    breaks = np.flatnonzero(period_ends(starts, step)[:-1] != starts[1:]) + 1
    runs = np.split(np.array(period_labels(starts, step)), breaks)
    return listing([" to ".join(dict.fromkeys(run[[0, -1]])) for run in runs])


def omissions(what: str, step: Step, missing: Any, filled: Any, most_filled: float) -> list[str]:
    """Notes on the dates of `what` that lack data (`missing`), and on those that were too much `filled`.

    >>> omissions("the series", "month", pd.to_datetime(["2019-08", "2019-09"]), [], 0.2)
    ['Left out of the series for want of data: 2019-08 to 2019-09.']
    """
    reasons = {
        "for want of data": missing,
        f"where over {most_filled:.0%} of the rain was filled rather than measured": filled,
    }
    return [
        f"Left out of {what} {reason}: {spans(pd.DatetimeIndex(dates), step)}."
        for reason, dates in reasons.items()
        if len(dates)
    ]
