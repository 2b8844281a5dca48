"""Decomposing the window that ends at each origin, so that no component knows the future."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridet.decompose import METHODS, decompose, denoise, entropy_groups, permutation_entropy
from gridet.parallel import thread_map

ENSEMBLE_TRIALS = 16  # every origin has an ensemble of its own, so the learner averages their noise out
SECOND_COMPONENTS = 3
VALUES_AT_ONCE = 1 << 18
REGROUP_WINDOWS = 200


def windows(values: np.ndarray, origins: range, length: int) -> np.ndarray:
    """The `length` steps of (time, ...) up to each origin, as (origin, ..., length); zeros pad the start."""
    padded = np.concatenate([np.zeros((length - 1, *values.shape[1:]), values.dtype), values])
    return sliding_window_view(padded, length, axis=0)[origins.start : origins.stop : origins.step]


@dataclass(frozen=True)
class Splitter:
    """The chain from a series to its components: denoise, decompose, split the fastest again, regroup."""

    method: str | None
    components: int
    window: int
    denoise: bool = False
    second: str | None = None
    seed: int = 0
    groups: tuple[int, ...] | None = None

    @property
    def active(self) -> bool:
        return self.method is not None or self.denoise

    def split(self, series: np.ndarray) -> np.ndarray:
        """(series, time) to (series, component, time)."""
        if self.denoise:
            series = denoise(series)
        if self.method is None:
            return series[:, None]
        parts = self._decompose(series, self.method, self.components)
        if self.second:
            parts = np.hstack([self._decompose(parts[:, 0], self.second, SECOND_COMPONENTS), parts[:, 1:]])
        if self.groups:
            groups = np.array(self.groups)
            parts = np.stack([parts[:, groups == group].sum(1) for group in np.unique(groups)], axis=1)
        return parts

    def regrouped(self, past: np.ndarray) -> "Splitter":
        """Fix the groups from the past (time, series), so that they mean the same at every origin."""
        origins = range(min(self.window, len(past)) - 1, len(past), max(1, past.size // REGROUP_WINDOWS))
        parts = self.split(windows(past, origins, self.window).reshape(-1, self.window))
        entropies = np.nan_to_num(permutation_entropy(parts)).mean(0)
        return replace(self, groups=tuple(entropy_groups(entropies).tolist()))

    def tails(self, series: np.ndarray, origins: range, lags: int, workers: int | None) -> np.ndarray:
        """The last `lags` steps of each window's components: (origin, series, component, lag)."""
        views = windows(series, origins, self.window)
        stride = max(1, VALUES_AT_ONCE // views[0].size)

        def batch(start: int) -> np.ndarray:
            return self.split(views[start : start + stride].reshape(-1, self.window))[..., -lags:].astype(
                np.float32
            )

        tails = np.concatenate(list(thread_map(batch, range(0, len(views), stride), workers)))
        return tails.reshape(*views.shape[:2], -1, lags)

    def leaky_tails(self, series: np.ndarray, origins: range, lags: int) -> np.ndarray:
        """The same, cut from one decomposition of the whole record. For hindcasts only."""
        parts = self.split(np.ascontiguousarray(series.T)).transpose(2, 0, 1)
        return windows(parts.astype(np.float32), origins, lags)

    def _decompose(self, series: np.ndarray, method: str, components: int) -> np.ndarray:
        options: dict[str, Any] = {"trials": ENSEMBLE_TRIALS} if "trials" in METHODS[method].options else {}
        return decompose(series, method, components=components, seed=self.seed, workers=1, **options)
