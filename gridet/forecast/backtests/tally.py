"""Scores from sums, which add up over stations and over tiles of cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from gridet.analysis.statistics.scores import Moments
from gridet.forecast.intervals.methods import coverage_width
from gridet.forecast.models.model import Prediction

SUMS = (
    *("count", "observed", "forecast", "observed_squares", "forecast_squares", "products", "squared_errors"),
    *("errors", "relative_errors", "nonzero", "covered", "relative_widths", "winkler"),
)


def place_sums(observed: np.ndarray, prediction: Prediction, level: float) -> np.ndarray:
    """`SUMS` over the origins, as (sum, place, lead). Gaps count for nothing."""
    known = np.isfinite(observed + prediction.forecast)
    span = np.max(observed, 0, where=known, initial=-np.inf) - np.min(
        observed, 0, where=known, initial=np.inf
    )
    x, y, lower, upper = (np.where(known, part, 0.0) for part in (observed, *prediction))
    error, width = np.abs(y - x), upper - lower
    outside = np.maximum(lower - x, 0) + np.maximum(x - upper, 0)
    terms = {
        "count": known,
        "observed": x,
        "forecast": y,
        "observed_squares": x * x,
        "forecast_squares": y * y,
        "products": x * y,
        "squared_errors": error**2,
        "errors": error,
        "relative_errors": error / np.where(x != 0, np.abs(x), np.inf),
        "nonzero": x != 0,
        "covered": known & (outside == 0),
        "relative_widths": width / np.where(span > 0, span, np.inf),
        "winkler": width + 2 / (1 - level) * outside,
    }
    return np.stack([terms[name].sum(0) for name in SUMS])


def scores_of(sums: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """Each score, shaped as one of the `SUMS` along the first axis."""
    count = sums[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = dict(zip(SUMS, sums / count, strict=True))
        x, y = mean["observed"], mean["forecast"]
        variances = (
            np.maximum(mean[f"{name}_squares"] - mean[name] ** 2, 0) for name in ("observed", "forecast")
        )
        x_variance, y_variance = (variance * (variance > 1e-12 * x**2) for variance in variances)
        covariance = mean["products"] - x * y
        moments = Moments(
            count, x, y, x_variance, y_variance, covariance, mean["squared_errors"], mean["errors"]
        )
        anova = (count - 1) * (x - y) ** 2 / (x_variance + y_variance)
        return {
            "rmse": moments.rmse,
            "mse": moments.mse,
            "mae": moments.mae,
            "mape": 100 * mean["relative_errors"] / mean["nonzero"],
            "r": moments.r,
            "r2": moments.nse,
            "nse": moments.nse,
            "ca": 0.33 * (moments.rmse + moments.mae + 1 - moments.nse),
            "picp": mean["covered"],
            "nmpiw": mean["relative_widths"],
            "cwc": coverage_width(mean["relative_widths"], mean["covered"], level),
            "winkler": mean["winkler"],
            "bias": moments.bias,
            "anova_f": anova,
            "anova_p": fdtrc(1, 2 * count - 2, anova),
            "count": count.astype(int),
        }


def origin_gains(observed: np.ndarray, forecast: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """How much smaller the squared errors are than the baseline's, summed over places: (origin, lead)."""
    return np.nansum((baseline - observed) ** 2 - (forecast - observed) ** 2, axis=1)


def diebold_mariano(gains: np.ndarray, lead: int) -> tuple[float, float]:
    """The statistic, positive where the model is the better, and its two-sided p.

    The variance is Newey and West's, with Harvey's correction for small samples.
    """
    gains = np.trim_zeros(gains)
    count, lead = len(gains), max(lead, 1)
    if count < 2 * lead + 2:
        return np.nan, np.nan
    reach = min(max(2 * lead, round(1.5 * count ** (1 / 3))), count // 2)
    centred = gains - gains.mean()
    covariances = np.array([centred[lag:] @ centred[: count - lag] for lag in range(reach)]) / count
    variance = 2 * covariances @ (1 - np.arange(reach) / reach) - covariances[0]
    if variance <= 0:
        return np.nan, np.nan
    statistic = gains.mean() * np.sqrt((count + 1 - 2 * lead + lead * (lead - 1) / count) / variance)
    return statistic, 2 * stdtr(count - 1, -abs(statistic))


@dataclass(frozen=True)
class Tally:
    """One model's backtest. `test` and `training` are (sum, lead), and `gains` is by origin date and lead.

    `seeds` (seed, sum, lead) repeats `test` for each seed, over the places that the model was trained on.
    """

    test: np.ndarray
    training: np.ndarray
    seeds: np.ndarray
    gains: pd.DataFrame
    seconds: float

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.test + other.test,
            self.training + other.training,
            self.seeds + other.seeds,
            self.gains.add(other.gains, fill_value=0),
            self.seconds + other.seconds,
        )


def score_table(tallies: dict[str, Tally], level: float) -> pd.DataFrame:
    """A row for each model and lead."""
    baseline = scores_of(tallies["climatology"].test, level)["rmse"]
    frames = []
    for label, tally in tallies.items():
        scores, training = scores_of(tally.test, level), scores_of(tally.training, level)
        by_seed = scores_of(tally.seeds.swapaxes(0, 1), level)["rmse"]
        frame = pd.DataFrame({"model": label, "lead": tally.gains.columns, **scores})
        frame.insert(frame.columns.get_loc("picp"), "skill", 1 - frame["rmse"] / baseline)
        frame.insert(frame.columns.get_loc("cwc"), "seconds", round(tally.seconds, 2))
        frame[["dm", "dm_p"]] = [
            diebold_mariano(gains.to_numpy(), lead) for lead, gains in tally.gains.items()
        ]
        frame["r2_fall"] = 1 - frame["r2"] / frame["r2"].where(frame["r2"] > 0).iloc[0]
        frame["training_rmse"], frame["training_r2"] = training["rmse"], training["r2"]
        frame["seed_sd"] = (by_seed - by_seed[0]).std(0, ddof=1) if len(by_seed) > 1 else np.nan
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)
