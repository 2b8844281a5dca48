"""Run one method over a batch in memory: gaps, flat series, ends, threads and the residual."""

import numpy as np

from gridet.decompose.ends import extend, reach_for
from gridet.decompose.methods import Method
from gridet.decompose.settings import DecomposeSettings
from gridet.errors import InputError
from gridet.parallel import thread_map

SHORTEST = 4
# The values in one thread's task, for a method as quick as EMD. So few keep its components in the cache.
TASK_VALUES = 32_768


def split_batch(
    values: np.ndarray, method: Method, settings: DecomposeSettings, count: int, workers: int | None
) -> np.ndarray:
    """(..., time) to (..., `count` components, time)."""
    length = values.shape[-1]
    batch = values.reshape(-1, length)
    result = np.empty((len(batch), count, length))
    rows = max(1, TASK_VALUES // (length * method.cost))

    def run(start: int) -> None:
        part, out = np.array(batch[start : start + rows], float, order="C"), result[start : start + rows]
        if not np.isfinite(part).all():
            _settle_gaps(part, settings)
        span = np.ptp(part, axis=1)
        varied = (span > 0) & (length >= SHORTEST and count > 1)
        if varied.all():
            _fill_modes(part, out, method, settings)
        else:
            out[:, :-1] = 0 * span[:, None, None]  # NaN for a series with no values
            if varied.any():
                _fill_modes(part[varied], some := out[varied], method, settings)
                out[varied] = some
        np.subtract(part, out[:, :-1].sum(axis=1), out=out[:, -1])

    starts = range(0, len(batch), rows)
    list(thread_map(run, starts, workers))
    return result.reshape(*values.shape[:-1], count, length)


def _fill_modes(batch: np.ndarray, out: np.ndarray, method: Method, settings: DecomposeSettings) -> None:
    (_, count, length), reach = out.shape, 0
    if settings.ends == "predict":
        reach = reach_for(length)
        if method.dyadic:
            reach += -reach % 2 ** min(count - 1, length.bit_length() - 1)
        batch = extend(batch, reach)
    if method.dyadic:
        method.split(batch, out, settings)
    else:
        method.split(batch, modes := np.zeros((len(batch), count, batch.shape[1])), settings)
        out[:, :-1] = modes[:, :-1, reach : reach + length]


def _settle_gaps(batch: np.ndarray, settings: DecomposeSettings) -> None:
    """Fill or refuse gaps in place. A series with no values at all stays missing."""
    known = np.isfinite(batch)
    batch[~known] = np.nan
    steps = np.arange(batch.shape[1])
    for row in np.flatnonzero(known.any(axis=1) & ~known.all(axis=1)):
        missing = steps[~known[row]]
        if settings.gaps == "refuse":
            raise InputError(
                f"A series lacks {len(missing)} of its {len(steps)} values, the first at index {missing[0]}. "
                'Fill its gaps first, or choose gaps="fill" (--gaps fill) to bridge them with straight lines.'
            )
        batch[row, missing] = np.interp(missing, steps[known[row]], batch[row, known[row]])
