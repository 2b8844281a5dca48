"""Adaptive conformal inference: intervals widen after misses, and narrow after hits."""

import numpy as np
from scipy.special import ndtri

from gridet.compiled import kernel

SETTLING_STEPS = 100
MOST_CHANGE = 0.7  # in the logarithm of the width


def widening(strain: np.ndarray, leads: range, level: float, start: np.ndarray) -> np.ndarray:
    """Factors (origin, lead) for the intervals' widths, each from the errors known at its origin.

    `strain` (origin, place, lead) is each error divided by the distance to the bound on its side. A value
    above 1 is a miss.
    """
    quantile = ndtri((1 + level) / 2)
    # For normal errors, how much coverage rises with the logarithm of the width.
    response = quantile * np.sqrt(2 / np.pi) * np.exp(-(quantile**2) / 2)
    delays = np.maximum(leads, 1)
    rate = 1 / (SETTLING_STEPS * response)
    return np.exp(_track(np.ascontiguousarray(strain), delays, 1 - level, rate, np.log(start)))


@kernel()
def _track(
    strain: np.ndarray, delays: np.ndarray, allowed: float, rate: float, start: np.ndarray
) -> np.ndarray:
    origins, places, leads = strain.shape
    logs = np.empty((origins, leads))
    for lead in range(leads):
        state = start[lead]
        for origin in range(origins):
            issued = origin - delays[lead]
            seen = missed = 0
            for place in range(places if issued >= 0 else 0):
                if not np.isnan(strain[issued, place, lead]):
                    seen += 1
                    missed += strain[issued, place, lead] > np.exp(logs[issued, lead])
            if seen:
                state = min(max(state + rate * (missed / seen - allowed), -MOST_CHANGE), MOST_CHANGE)
            logs[origin, lead] = state
    return logs
