"""The scores that `compare` reports for a pair of series, raw and as anomalies."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gridet.analysis.statistics.scores import Moments
from gridet.compiled import kernel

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


def series_moments(reference: ArrayLike, values: ArrayLike, seasons: ArrayLike) -> tuple[Moments, Moments]:
    """`Moments.of` along the first axis, raw and of `anomalies` over the shared steps, in two passes.

    `seasons` numbers each step's group from 0.
    """
    x, y = (np.require(side, np.float32, ["C", "W"]) for side in (reference, values))
    means = np.empty((2, 8, x[0].size))
    _cell_moments(x.reshape(len(x), -1), y.reshape(len(y), -1), np.array(seasons, np.int64), means)
    raw, anomaly = means.reshape(2, 8, *x.shape[1:])
    return Moments(*raw), Moments(*anomaly)


@kernel()
def _cell_moments(xs: NDArray, ys: NDArray, seasons: NDArray, out: NDArray) -> None:
    groups = 1
    for season in seasons:
        groups = max(groups, season + 1)
    counts, x_means, y_means = np.empty(groups), np.empty(groups), np.empty(groups)
    for cell in range(xs.shape[1]):
        for group in range(groups):
            counts[group] = x_means[group] = y_means[group] = 0.0
        for step, season in enumerate(seasons):
            if math.isfinite(xs[step, cell] - ys[step, cell]):
                counts[season] += 1
                x_means[season] += xs[step, cell]
                y_means[season] += ys[step, cell]
        n = repeated = x_sum = y_sum = 0.0
        for group in range(groups):
            n, x_sum, y_sum = n + counts[group], x_sum + x_means[group], y_sum + y_means[group]
            repeated += counts[group] * (counts[group] > 1)
            x_means[group] /= counts[group]
            y_means[group] /= counts[group]
        x_mean, y_mean = x_sum / n, y_sum / n
        xx = yy = xy = squares = sizes = aa = bb = ab = anomaly_squares = anomaly_sizes = 0.0
        for step, season in enumerate(seasons):
            x, y = xs[step, cell] + 0.0, ys[step, cell] + 0.0  # in double precision
            if math.isfinite(x - y):
                squares, sizes = squares + (y - x) ** 2, sizes + abs(y - x)
                a, b = x - x_mean, y - y_mean
                xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
                a, b = x - x_means[season], y - y_means[season]
                aa, bb, ab = aa + a * a, bb + b * b, ab + a * b
                anomaly_squares, anomaly_sizes = anomaly_squares + (b - a) ** 2, anomaly_sizes + abs(b - a)
        for index, total in enumerate((n, x_sum, y_sum, xx, yy, xy, squares, sizes)):
            out[0, index, cell] = total / n if index else total
        for index, total in enumerate((repeated, 0.0, 0.0, aa, bb, ab, anomaly_squares, anomaly_sizes)):
            out[1, index, cell] = total / repeated if index else total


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
    return {"months": len(dates), "start": f"{dates.min():%Y-%m}", "end": f"{dates.max():%Y-%m}"}
