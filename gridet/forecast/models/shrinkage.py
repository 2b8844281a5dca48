"""The default model's blend: how much weight past errors give to each of its forecasts."""

import numpy as np
from scipy.special import expit

# The prior log odds against each forecast. The hybrid and the plain ridge differ little, so trusting the
# hybrid wrongly costs little.
DOUBTS = {"ridge": 0.5, "persistence": 4.0, "hybrid": 1.0, "outlook": 0.0}


def blend_weights(forecasts: dict[str, np.ndarray], truth: np.ndarray, spell: int) -> dict[str, np.ndarray]:
    """Weights for each lead, from out-of-sample anomalies (origin, place, lead). Climatology has the rest.

    Each forecast replaces the blend before it by the probability that it is the better of the two.
    Errors within a `spell` of origins, and of all places, are not independent, and count as one.
    """
    known = np.isfinite(truth)
    blend = np.zeros_like(truth)
    starts = np.arange(0, len(truth), spell)
    weights: dict[str, np.ndarray] = {}
    for name, forecast in forecasts.items():
        change, error = known * (forecast - blend), np.nan_to_num(truth - blend)
        sizes, gains = (np.add.reduceat((change * other).sum(1), starts) for other in (change, error))
        size = np.maximum(sizes.sum(0), 1e-12)
        # Regress the blend's errors on the change that the new forecast makes. The slope is 1 if the new
        # forecast is right, and 0 if the blend is.
        slope = gains.sum(0) / size
        variance = ((gains - slope * sizes) ** 2).sum(0) / size**2
        weight = expit((slope - 0.5) / np.maximum(variance, 1e-12) - DOUBTS[name]).round(3)
        weights = {other: earlier * (1 - weight) for other, earlier in weights.items()} | {name: weight}
        blend = blend + weight * change
    return weights
