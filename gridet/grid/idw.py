"""Inverse-distance weighting from the nearest stations that report at each time step."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property
from scipy.spatial import KDTree

from gridet.compiled import kernel

# Distances are at least this, so a place on a station takes almost exactly the station's value.
SAME_PLACE_KM = 0.001
# Time steps are taken this many at a time. Their sums lie at fixed offsets in one array, which lets the
# compiler vectorise the loop.
RUN = 96
_WEIGHT, _WEIGHTED, _PLAIN, _EDGE, _END = range(RUN, 6 * RUN, RUN)


@dataclass
class InverseDistance:
    """Interpolates (time, station) tables from `stations` to `places`, both from `on_sphere`.

    The weight of the first station left out is taken off the `neighbours` that are used, so that no
    edge shows where that set changes. With no more stations than `neighbours` it is plain IDW.
    With `leave_out`, the places are the stations themselves and each ignores its own values.
    """

    stations: np.ndarray
    places: np.ndarray
    neighbours: int = 12
    power: float = 2.0
    leave_out: bool = False

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(time, place) float32; NaN only at a step where no station reports."""
        wanted = np.minimum(np.isfinite(values).sum(axis=1), self.neighbours + 1).astype(np.float32)
        result = np.empty((len(values), len(self.places)), np.float32)
        while True:
            near, order, weights = self._candidates
            table = np.ascontiguousarray(values[:, near].T, np.float32)
            if _interpolate(table, wanted, order, weights, self.neighbours, result) or not self._widen():
                return result

    def distance(self, present: np.ndarray) -> np.ndarray:
        """(time, place) km to the nearest station that is `present`; infinite where there is none."""
        nearest = np.empty((len(present), len(self.places)), np.float32)
        while True:
            near, ranks, _ = self._candidates
            order = near[ranks]
            apart = np.linalg.norm(self.stations[order] - self.places[:, None], axis=-1).astype(np.float32)
            _first_present(np.ascontiguousarray(present), order, apart, nearest)
            if np.isfinite(nearest[present.any(axis=1)]).all() or not self._widen():
                return nearest

    def _widen(self) -> bool:
        """Double the candidates of each place; False if they already hold every station."""
        count = self._candidates[1].shape[1]
        if count + self.leave_out >= len(self.stations):
            return False
        self._candidates = self._nearest(2 * count)
        return True

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The stations near any place; for each place, positions among those, nearest first, and weights."""
        return self._nearest(2 * self.neighbours)

    def _nearest(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count = min(count + self.leave_out, len(self.stations))
        apart, order = KDTree(self.stations).query(self.places, k=list(range(1, count + 1)))
        if self.leave_out:
            others = np.argsort(order == np.arange(len(order))[:, None], axis=1, kind="stable")[:, :-1]
            apart, order = np.take_along_axis(apart, others, 1), np.take_along_axis(order, others, 1)
        weights = (np.maximum(apart, SAME_PLACE_KM) / 100) ** -self.power
        near = np.bincount(order.ravel(), minlength=len(self.stations)) > 0
        ranks = np.ascontiguousarray((np.cumsum(near) - 1)[order])
        return np.flatnonzero(near), ranks, np.ascontiguousarray(weights, np.float32)


@kernel()
def _first_present(present: np.ndarray, order: np.ndarray, apart: np.ndarray, nearest: np.ndarray) -> None:
    for step in range(len(present)):
        for place in range(len(order)):
            nearest[step, place] = np.inf
            for rank in range(order.shape[1]):
                if present[step, order[place, rank]]:
                    nearest[step, place] = apart[place, rank]
                    break


@kernel()
def _interpolate(
    table: np.ndarray,
    wanted: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    neighbours: int,
    result: np.ndarray,
) -> bool:
    """Fill `result`; False if some place ran out of candidates before it had `wanted` stations."""
    limit, zero, one = np.float32(neighbours), np.float32(0), np.float32(1)
    sums, enough = np.empty(_END, np.float32), True  # the counts come first
    for start in range(0, len(wanted), RUN):
        needed = wanted[start : start + RUN]
        for place in range(len(order)):
            for at in range(_END):
                sums[at] = 0
            short = True
            for rank in range(order.shape[1]):
                values, weight = table[order[place, rank], start : start + RUN], weights[place, rank]
                short = False
                for step in range(len(needed)):
                    known, count = abs(values[step]) < np.float32(np.inf), sums[step]
                    used = known & (count < limit)
                    value = values[step] if used else zero
                    sums[_EDGE + step] += weight if known & (count == limit) else zero
                    sums[_WEIGHT + step] += weight if used else zero
                    sums[_WEIGHTED + step] += weight * value
                    sums[_PLAIN + step] += value
                    sums[step] = count = count + (one if known else zero)
                    short |= count < needed[step]
                if not short:
                    break
            enough &= not short
            for step in range(len(needed)):
                # Take off slightly less than the first left-out station's weight. Otherwise stations that are
                # all equally far would get no weight at all.
                cut = np.float32(0.999) * sums[_EDGE + step]
                sums[step] = (sums[_WEIGHTED + step] - cut * sums[_PLAIN + step]) / (
                    sums[_WEIGHT + step] - cut * limit
                )
            for step in range(len(needed)):
                result[start + step, place] = sums[step]
    return enough
