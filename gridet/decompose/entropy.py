"""Permutation entropy (Bandt and Pompe 2002), and the merging of components that are alike in it."""

from math import factorial, isfinite, log
from typing import Any

import numpy as np

from gridet.compiled import kernel
from gridet.decompose.arrays import as_numbers
from gridet.errors import InputError


def permutation_entropy(values: Any, order: int = 3, delay: int = 1) -> np.ndarray:
    """(..., time) to (...): 0 for a monotonic series, near 1 for white noise.

    It counts the orderings of `order` values that lie `delay` steps apart; ties rank by time.
    A series with a gap, or too short for one ordering, gives NaN.

    >>> bits = permutation_entropy([4, 7, 9, 10, 6, 11, 3]) * np.log2(6)  # Bandt and Pompe's example
    >>> round(float(bits), 3)
    1.522
    """
    if not 2 <= order <= 7 or delay < 1:
        raise InputError(f"The order must be 2 to 7 and the delay at least 1, not {order} and {delay}.")
    values = np.atleast_1d(as_numbers(values))
    windows, kinds = values.shape[-1] - (order - 1) * delay, factorial(order)
    if windows < 1:
        return np.full(values.shape[:-1], np.nan)[()]
    batch = np.ascontiguousarray(values, float).reshape(-1, values.shape[-1])
    entropy = np.empty(len(batch))
    _entropies(batch, order, delay, np.empty(windows, np.uint16), np.empty(kinds, np.intp), entropy)
    return entropy.reshape(values.shape[:-1])[()]


@kernel(_nrt=False)
def _entropies(
    batch: np.ndarray, order: int, delay: int, patterns: np.ndarray, counts: np.ndarray, entropy: np.ndarray
) -> None:
    """Each series' entropy. An ordering is numbered by how many later values lie below each value."""
    windows = len(patterns)
    for row in range(len(batch)):
        series, gaps = batch[row], 0
        for i in range(len(series)):
            gaps += not isfinite(series[i])
        patterns[:], counts[:], weight = 0, 0, 1
        for first in range(order - 2, -1, -1):
            weight *= order - 1 - first
            for second in range(first + 1, order):
                earlier, later = series[first * delay :], series[second * delay :]
                for i in range(windows):
                    patterns[i] += weight * (later[i] < earlier[i])
        for i in range(windows):
            counts[patterns[i]] += 1
        total = 0.0
        for count in counts:
            total += count / windows * log(windows / max(count, 1))
        entropy[row] = np.nan if gaps else total / log(len(counts))


def entropy_groups(entropy: np.ndarray, groups: int = 3) -> np.ndarray:
    """The group of each of (..., component) entropies, from 0 for the highest: cut at the widest gaps.

    >>> entropy_groups(np.array([0.95, 0.9, 0.6, 0.2, 0.1]), groups=3)
    array([0, 0, 1, 2, 2])
    """
    ranked = -np.sort(-entropy, axis=-1)
    widest = np.argsort(np.diff(ranked, axis=-1), axis=-1, kind="stable")[..., : groups - 1]
    above, below = (np.take_along_axis(ranked, widest + side, axis=-1)[..., None, :] for side in (0, 1))
    return ((entropy[..., None] <= below) & (above > below)).sum(axis=-1)


def regroup(components: Any, groups: int = 3, order: int = 3, delay: int = 1) -> np.ndarray:
    """Sum (..., component, time) into (..., `groups`, time), the most irregular group first.

    Each series is grouped by its own entropies. Groups that are left over are zero.
    """
    components = as_numbers(components)
    if components.ndim < 2 or groups < 1:
        raise InputError("regroup needs components as (..., component, time), and at least one group.")
    entropy = np.nan_to_num(permutation_entropy(components, order, delay))
    # Modes that a series does not have must not take up a group.
    present = components.any(axis=-1)
    entropy = np.where(present, entropy, entropy.min(axis=-1, where=present, initial=1, keepdims=True))
    members = entropy_groups(entropy, groups)[..., None, :] == np.arange(groups)[:, None]
    return np.einsum("...gc,...ct->...gt", members.astype(float), components)
