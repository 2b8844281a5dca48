"""Continue series past their ends by linear prediction, so that end effects fall outside them."""

import numpy as np

from gridet.compiled import kernel

MOST_LAGS = 36


def reach_for(length: int) -> int:
    """How far to extend a series: an eighth of it, within limits. More gains no accuracy."""
    return min(length // 4, max(16, length // 8), 128)


def extend(batch: np.ndarray, reach: int) -> np.ndarray:
    """Each series with `reach` values before and after, from an autoregression fitted by Burg's method."""
    rows, length = batch.shape
    lags = min(MOST_LAGS, length // 4)
    extended = np.empty((rows, length + 2 * reach))
    extended[:, reach : reach + length] = batch
    _predict(extended, reach, np.empty(length), np.empty(length), np.empty(lags))
    return extended


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _predict(
    extended: np.ndarray, reach: int, forward: np.ndarray, backward: np.ndarray, weights: np.ndarray
) -> None:
    length, lags = len(forward), len(weights)
    for row in range(len(extended)):
        series = extended[row]
        known = series[reach:]
        rises = falls = 0
        for i in range(length - 1):
            rises += known[i + 1] > known[i]
            falls += known[i + 1] < known[i]
        if not (rises and falls):
            # A prediction returns to the mean, which would give a bare trend swings that it does not have.
            for step in range(1, reach + 1):
                series[reach - step] = known[0] + (known[0] - known[step])
                known[length - 1 + step] = known[length - 1] + (known[length - 1] - known[length - 1 - step])
            continue
        mean = 0.0
        for i in range(length):
            mean += known[i]
        mean /= length
        for i in range(length):
            forward[i] = backward[i] = known[i] - mean
        reflection = 0.0
        for lag in range(lags):
            # One pass applies the last reflection, shifts the forward errors, and sums for the next.
            cross = energy = 0.0
            for i in range(length - 1 - lag):
                ahead = forward[i + 1] - reflection * backward[i + 1]
                behind = backward[i] - reflection * forward[i]
                forward[i], backward[i] = ahead, behind
                cross += ahead * behind
                energy += ahead**2 + behind**2
            reflection = 2 * cross / energy if energy > 0 else 0.0
            for j in range((lag + 1) // 2):
                near, far = weights[j], weights[lag - 1 - j]
                weights[j], weights[lag - 1 - j] = near - reflection * far, far - reflection * near
            weights[lag] = reflection
        for step in range(reach):
            before, after = reach - 1 - step, reach + length + step
            past = future = mean
            for j in range(lags):
                past += weights[j] * (series[np.uintp(before + 1 + j)] - mean)
                future += weights[j] * (series[np.uintp(after - 1 - j)] - mean)
            series[before], series[after] = past, future
