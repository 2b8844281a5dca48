"""The scores that `compare` reports for a pair of series, raw and as anomalies."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gridet.analysis.statistics.scores import Moments

# In a record of 13 months only two have an anomaly, and any two values correlate perfectly.
LEAST_ANOMALIES = 12
# name: (long name, unit)
SCORES = {
    "r": ("correlation", "1"),
    "r_anomaly": ("correlation of anomalies", "1"),
    "rmse": ("root mean squared difference", "mm month-1"),
    "mae": ("mean absolute difference", "mm month-1"),
    "bias": ("mean of the stack minus the reference", "mm month-1"),
    "slope": ("slope of the stack on the reference", "1"),
    "kge": ("Kling-Gupta efficiency", "1"),
    "nse": ("Nash-Sutcliffe efficiency", "1"),
    "origin_slope": ("slope through zero of the stack on the reference", "1"),
    "rmse_anomaly": ("root mean squared difference of anomalies", "mm month-1"),
    "mae_anomaly": ("mean absolute difference of anomalies", "mm month-1"),
    "slope_anomaly": ("slope of anomalies", "1"),
    "kge_anomaly": ("Kling-Gupta efficiency of anomalies, without its bias term", "1"),
    "mean": ("mean of the stack", "mm month-1"),
    "reference_mean": ("mean of the reference", "mm month-1"),
}


def series_moments(reference: ArrayLike, values: ArrayLike, months: ArrayLike) -> tuple[Moments, Moments]:
    """The moments along the first axis, raw and without the mean of each of the calendar `months`."""
    return Moments.of(reference, values, 0), Moments.of(reference, values, 0, months)


def score_row(raw: Moments, anomaly: Moments) -> dict[str, Any]:
    """The values of `SCORES`, in its order."""
    own = {"kge_anomaly": anomaly.kge_without_bias, "mean": raw.predicted, "reference_mean": raw.observed}
    row = {}
    for name in SCORES:
        score = name.removesuffix("_anomaly")
        row[name] = own[name] if name in own else getattr(raw if score == name else anomaly, score)
        if score != name:
            row[name] = np.where(anomaly.count >= LEAST_ANOMALIES, row[name], np.nan)[()]
    return row


def period_of(dates: pd.Series) -> dict[str, Any]:
    """The number of months that were scored, the first and the last."""
    return {"months": len(dates), "start": f"{dates.min():%Y-%m}", "end": f"{dates.max():%Y-%m}"}
