"""Fitting the station model's parameters to towers, and the folds that test a fit."""

from collections.abc import Sequence

import numpy as np

from gridet.analysis.calibration.sites import Sites
from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.physics import ActualET, ModelSettings
from gridet.progress import track

FOLDS = 10
FEWEST_GROUPS = 3
# Moving a parameter across its whole range costs as much as one month's error of this many mm.
RESTRAINT = 150


def fit(
    sites: Sites,
    start: ModelSettings,
    names: Sequence[str],
    forgiven: float = 0.0,
    restraint: float = RESTRAINT,
) -> ModelSettings:
    """Least squares on the parameters `names`, held near `start` so that a few towers cannot mislead it.

    Drylands count double, since their errors are small in mm. `forgiven` goes to `Sites.errors`.
    """
    from scipy.optimize import least_squares

    sites = sites.only(sites.counts > 0)
    known = np.isfinite(sites.observed)
    weights = np.sqrt((1 + sites.dry) * sites.weights)
    low, high = np.transpose([ModelSettings.limits(name) for name in names])
    # Parameters run from 1 to 2 across their ranges, so that relative steps suit them all.
    origin = 1 + (np.array([getattr(start, name) for name in names]) - low) / (high - low)

    def settings_at(point: np.ndarray) -> ModelSettings:
        values = low + (point - 1) * (high - low)
        return start.model_copy(update=dict(zip(names, values.tolist(), strict=True)))

    def misfit(point: np.ndarray) -> np.ndarray:
        errors = sites.errors(sites.run(settings_at(point)).et, forgiven) * weights
        return np.concatenate([errors[known], restraint * (point - origin)])

    found = settings_at(
        least_squares(misfit, origin, bounds=(1, 2), diff_step=1e-3, ftol=1e-4, max_nfev=30).x
    )
    return start.model_copy(update={name: float(f"{getattr(found, name):.3g}") for name in names})


def folds(sites: Sites) -> tuple[np.ndarray, str]:
    """The fold of each (month, tower), and whether it is "towers" or "years" that are held out."""
    groups = sites.groups()
    if groups.max() + 1 >= FEWEST_GROUPS:
        # Dealt out in order of dryness and size, so that every fold gets some of each.
        order = np.lexsort((np.bincount(groups, sites.counts), np.bincount(groups, sites.dry) > 0))
        return np.broadcast_to(np.argsort(order)[groups] % FOLDS, sites.observed.shape), "towers"
    measured = np.isfinite(sites.observed).any(axis=1)
    if measured.sum() < 24:
        raise InputError(
            f"The towers give {measured.sum()} months, too few to test a calibration. "
            f"Give 24 months, or {FEWEST_GROUPS} towers far apart, or leave out --fit to score the model."
        )
    year = np.searchsorted(np.unique(sites.months.year[measured]), sites.months.year)
    return np.broadcast_to(year[:, None] % FOLDS, sites.observed.shape), "years"


def fits_without(
    sites: Sites, fold: np.ndarray, start: ModelSettings, names: Sequence[str]
) -> dict[int, ModelSettings]:
    """For each fold, the fit to all the others."""
    numbers = np.unique(fold[np.isfinite(sites.observed)]).tolist()

    def without(number: int) -> ModelSettings:
        return fit(sites.without(fold == number), start, names)

    return dict(zip(numbers, track(thread_map(without, numbers), "Calibrating", len(numbers)), strict=True))


def held_out(sites: Sites, fold: np.ndarray, fits: dict[int, ModelSettings]) -> ActualET:
    """Each month from the fit that never saw its fold."""
    result = np.full((3, *fold.shape), np.nan)
    for number, settings in fits.items():
        np.copyto(result, sites.run(settings), where=fold == number)
    return ActualET(*result)
