"""Green cover, and NDVI where it is static or unknown. Cycles are (12, place), from January."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gridet.physics import years
from gridet.physics.fitted import FITTED

BARE_NDVI, FULL_NDVI = 0.15, 0.75
DORMANT_NDVI = 0.1
REMEMBERED_MONTHS = 6

Shape = Mapping[str, float]


def green_cover(ndvi: np.ndarray) -> np.ndarray:
    """The share of the ground under green leaves.

    >>> green_cover(np.array([0.1, 0.45, 0.8]))
    array([0. , 0.5, 1. ])
    """
    return ramp(ndvi, BARE_NDVI, FULL_NDVI)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, and rising evenly to 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1)


def seasonal_ndvi(
    *,
    months: pd.DatetimeIndex,
    low: np.ndarray | None,
    high: np.ndarray,
    tmean: np.ndarray,
    precip: np.ndarray,
    epa: np.ndarray,
    baseline: years.Years | None = None,
) -> np.ndarray:
    """NDVI as (month, place), between each place's `low` and `high`, from its mean warmth and moisture.

    Without `low`, or where it is NaN, `high` is the peak and the climate sets how far NDVI falls.
    """
    learned = years.baseline_months(np.isfinite(tmean + precip + epa), months, baseline)
    tmean, precip, epa = (years.mean_year(field, months, learned) for field in (tmean, precip, epa))
    return ndvi_cycle(low, np.asarray(high), tmean, precip, epa).astype(np.float32)[months.month - 1]


def ndvi_cycle(
    low: np.ndarray | None,
    high: np.ndarray,
    tmean: np.ndarray,
    precip: np.ndarray,
    epa: np.ndarray,
    shape: Shape = FITTED["greenness"],
) -> np.ndarray:
    """The course of `seasonal_ndvi`, from mean cycles."""
    warm = 1 / (1 + np.exp((shape["half_warm"] - tmean) / shape["warm_spread"]))
    moisture = (_remembered(precip, shape) + 1) / (_remembered(epa, shape) + 1)
    growth = warm * moisture / (moisture + shape["half_moist"])
    least, most = growth.min(axis=0), growth.max(axis=0)
    dormant = np.minimum(high, DORMANT_NDVI)
    from_peak = dormant + (high - dormant) * (growth / most) ** shape["bend"]
    if low is None:
        return from_peak
    # A climate without seasons gives the middle of the range.
    between = low + (high - low) * ((growth - least + 1e-6) / (most - least + 2e-6)) ** shape["bend"]
    return np.where(np.isnan(between), from_peak, between)


def natural_cycle(
    tmean: np.ndarray, precip: np.ndarray, epa: np.ndarray, shape: Shape = FITTED["greenness"]
) -> np.ndarray:
    """The NDVI that rain alone would support."""
    wetness = precip.sum(axis=0) / (epa.sum(axis=0) + 1)
    peak = shape["lushest"] * wetness / (wetness + shape["half_lush"])
    return ndvi_cycle(None, peak, tmean, precip, epa, shape)


def _remembered(cycle: np.ndarray, shape: Shape) -> np.ndarray:
    lags = range(REMEMBERED_MONTHS)
    return np.sum([shape["rain_memory"] ** lag * np.roll(cycle, lag, axis=0) for lag in lags], axis=0)
