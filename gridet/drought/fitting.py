"""Standardised indices on arrays of (month, place): totals over a window, a fit, and the index."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gridet.compiled import kernel
from gridet.drought.distributions import DISTRIBUTIONS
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


class _Calendar:
    """Rows sorted by calendar month, so that all twelve are worked on at once. `months` counts from 0."""

    def __init__(self, months: ArrayLike) -> None:
        months = np.asarray(months)
        months = months.astype("datetime64[M]").astype(int) % 12 if months.dtype.kind == "M" else months - 1
        if ((months < 0) | (months > 11)).any():
            raise InputError("The months must be dates, or numbers from 1 to 12.")
        self.months = np.flatnonzero(np.bincount(months))
        self._column = np.searchsorted(self.months, months)
        self._year = (months[:, None] == self.months).cumsum(axis=0)[np.arange(len(months)), self._column] - 1

    def spread(self, values: np.ndarray) -> np.ndarray:
        """(..., row, place) as (..., year, month, place), with NaN where a month has fewer years."""
        if values.shape[-2:-1] != self._year.shape:
            raise InputError(
                f"The totals must be (month, place), with {len(self._year)} months, not {values.shape}."
            )
        *others, _, places = values.shape
        table = np.full((*others, self._year.max(initial=0) + 1, len(self.months), places), np.nan)
        table[..., self._year, self._column, :] = values
        return table

    def gather(self, table: np.ndarray) -> np.ndarray:
        return table[..., self._year, self._column, :]


@cache
def _score_table() -> np.ndarray:
    """The normal score of evenly spaced probabilities. Lines between them are exact to 1e-5."""
    scores = ndtri(np.linspace(0, 1, 2**16 + 1)).clip(-2 * BOUND, 2 * BOUND)
    return np.r_[scores, scores[-1]].astype(np.float32)


@kernel()
def _normal_scores(
    totals: np.ndarray,
    share: np.ndarray,
    dry_share: np.ndarray,
    at_zero: float,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """`share` is each total's probability among the wet ones. `at_zero` is NaN if zero is nothing special."""
    for row in range(share.shape[0]):
        for place in range(share.shape[1]):
            probability = dry_share[place] + (1 - dry_share[place]) * share[row, place]
            if math.isnan(probability):
                out[row, place] = math.nan
                continue
            if totals[row, place] <= 0 and not math.isnan(at_zero):
                probability = at_zero * dry_share[place]
            position = min(max(probability, 0.0), 1.0) * (len(table) - 2)
            below = int(position)
            score = table[below] + (table[below + 1] - table[below]) * (position - below)
            out[row, place] = min(max(score, -BOUND), BOUND)


@dataclass(frozen=True)
class IndexFit:
    """`parameters` is (`PARAMETERS`, calendar month, place). The first three are NaN where nothing fits."""

    parameters: np.ndarray
    distribution: str = "gamma"
    zeros: str = "centre"

    def standardise(self, totals: np.ndarray, months: ArrayLike) -> np.ndarray:
        """The index of `totals` (..., month, place), within ±`BOUND`. `months` are dates, or 1 to 12."""
        family, calendar = DISTRIBUTIONS[self.distribution], _Calendar(months)
        location, scale, shape, dry_share, _ = self.parameters[:, calendar.months].reshape(
            len(PARAMETERS), -1
        )
        table = calendar.spread(np.asarray(totals))
        values = table.reshape(math.prod(table.shape[:-2]), len(scale))
        share = family.probability((values - location) / scale, scale, shape)
        at_zero = ZERO_RULES[self.zeros] if family.zeros_apart else np.nan
        scores = np.empty(values.shape, np.float32)
        _normal_scores(values, share, dry_share * (self.zeros != "ignore"), at_zero, _score_table(), scores)
        return calendar.gather(scores.reshape(table.shape))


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
    family, calendar = DISTRIBUTIONS[distribution], _Calendar(months)
    if estimator not in family.estimators:
        raise InputError(f"The estimator '{estimator}' is for the gamma distribution only. Use 'pwm'.")
    parameters = np.full((len(PARAMETERS), 12, totals.shape[-1]), np.nan)
    parameters[-1] = 0
    sample = np.ascontiguousarray(calendar.spread(totals).transpose(1, 2, 0))
    years = fitted = (~np.isnan(sample)).sum(axis=-1)
    if family.zeros_apart:
        dry = sample <= 0
        sample[dry] = np.nan
        fitted = years - dry.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = family.estimators[estimator](sample)
        dry_share = 1 - fitted / years
    highest, lowest = np.fmax.reduce(sample, axis=-1), np.fmin.reduce(sample, axis=-1)
    sound = (fitted >= FEWEST_VALUES) & (highest - lowest > 1e-5 * np.abs(highest))
    parameters[:, calendar.months] = *np.where(sound, estimates, np.nan), dry_share, years
    return IndexFit(parameters, distribution, zeros)
