"""Standardised indices on arrays of (month, place): totals over a window, a fit, and the index."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gridet.drought.distributions import DISTRIBUTIONS
from gridet.drought.samples import Sample
from gridet.drought.scores import count_zeros
from gridet.errors import InputError

# The index of a probability of 1 in 1,000, which no record of a century can tell from a rarer one.
BOUND = 3.09
FEWEST_VALUES = 4
PARAMETERS = ("location", "scale", "shape", "dry_share", "years")
# The part of the zeros' probability that lies below a zero total.
ZERO_RULES = {"centre": 0.5, "top": 1.0, "ignore": 0.0}


def rolling_totals(values: np.ndarray, scale: int) -> np.ndarray:
    """Sums of the `scale` months up to each month, along the first axis. NaN where one of them is missing.

    >>> rolling_totals(np.array([10, 20, 30, np.nan, 50]), 2)
    array([nan, 30., 50., nan, nan])
    """
    if scale < 1:
        raise InputError(f"A scale is at least 1 month, not {scale}.")
    if scale == 1:
        return np.array(values, float)
    values = np.asarray(values, float)
    totals = np.full(values.shape, np.nan)
    if scale > len(values):
        return totals
    # Sums of 1, 2, 4... months are added up, so a total depends on its own window alone, to the last bit.
    sums, covered, width = values, 0, 1
    count = len(values) - scale + 1
    totals[scale - 1 :] = 0
    while True:
        if scale & width:
            totals[scale - 1 :] += sums[covered : covered + count]
            covered += width
        if covered == scale:
            return totals
        sums = sums[:-width] + sums[width:]
        width *= 2


def _calendar_months(months: ArrayLike, totals: np.ndarray) -> np.ndarray:
    """Counted from 0."""
    months = np.asarray(months)
    months = months.astype("datetime64[M]").astype(int) % 12 if months.dtype.kind == "M" else months - 1
    if ((months < 0) | (months > 11)).any():
        raise InputError("The months must be dates, or numbers from 1 to 12.")
    if totals.shape[-2:-1] != months.shape:
        raise InputError(f"The totals must be (month, place), with {len(months)} months, not {totals.shape}.")
    return months.astype(np.int64)


@dataclass(frozen=True)
class IndexFit:
    """`parameters` is (`PARAMETERS`, calendar month, place). The first three are NaN where nothing fits."""

    parameters: np.ndarray
    distribution: str = "gamma"
    zeros: str = "centre"

    def standardise(self, totals: np.ndarray, months: ArrayLike) -> np.ndarray:
        """The index of `totals` (..., month, place), within ±`BOUND`. `months` are dates, or 1 to 12."""
        family, totals = DISTRIBUTIONS[self.distribution], np.asarray(totals)
        months = np.tile(_calendar_months(months, totals), math.prod(totals.shape[:-2]))
        # Compiled code checks no bounds, and compiles anew for arrays of another kind.
        rows = np.require(totals, float, ["C", "W"]).reshape(len(months), totals.shape[-1])
        parameters = np.require(self.parameters, float, ["C", "W"])
        if parameters.shape != (len(PARAMETERS), 12, rows.shape[1]):
            raise InputError(f"The fit is for {parameters.shape[-1]} places, not {rows.shape[1]}.")
        scores = np.empty(rows.shape, np.float32)
        family.scores(rows, months, parameters, scores)
        dry_share = parameters[PARAMETERS.index("dry_share")] * (self.zeros != "ignore")
        if family.zeros_apart and ((dry_share > 0).any() or (rows <= 0).any()):
            count_zeros(rows, months, dry_share, ZERO_RULES[self.zeros], scores)
        return scores.clip(-BOUND, BOUND, scores).reshape(totals.shape)


def fit_index(
    totals: np.ndarray,
    months: ArrayLike,
    distribution: str = "gamma",
    estimator: str = "pwm",
    zeros: str = "centre",
) -> IndexFit:
    """Fit each calendar month of `totals` (month, place). Pass only the rows of the reference period.

    `totals` are depths in any one unit, and `months` their dates or numbers from 1 to 12. `distribution` is
    one of `DISTRIBUTIONS`; `estimator` and `zeros` are as in `DroughtSettings`.

    A rainless January after 18 such in 30 stands at the centre of the zeros' probability, 0.3:

    >>> januaries = np.r_[np.zeros(18), np.arange(1, 13)][:, None]
    >>> round(fit_index(januaries, [1] * 30).standardise(np.zeros((1, 1)), [1]).item(), 2)
    -0.52
    """
    if distribution not in DISTRIBUTIONS:
        raise InputError(
            f"There is no distribution '{distribution}'. Choose from: {', '.join(DISTRIBUTIONS)}."
        )
    family, totals = DISTRIBUTIONS[distribution], np.require(totals, float, ["C", "W"])
    if estimator not in family.estimators:
        raise InputError(f"The estimator '{estimator}' is for the gamma distribution only. Use 'pwm'.")
    above, ranked = 0.0 if family.zeros_apart else -np.inf, distribution != "normal" and estimator == "pwm"
    sample = Sample.of(totals, _calendar_months(months, totals), above, ranked)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = family.estimators[estimator](sample)
        dry_share = 1 - sample.size / sample.years
        varied = sample.highest - sample.lowest > 1e-5 * np.abs(sample.highest)
    fitted = np.where(varied & (sample.size >= FEWEST_VALUES), estimates, np.nan)
    return IndexFit(np.array([*fitted, dry_share, sample.years]), distribution, zeros)
