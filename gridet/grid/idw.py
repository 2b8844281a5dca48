"""Inverse-distance weighting from the nearest stations that report at each time step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from propcache import cached_property
from scipy.spatial import KDTree

from gridet.compiled import kernel

# Distances are at least this, so a place on a station takes almost exactly the station's value.
SAME_PLACE_KM = 0.001
# So many places in a row share most of their stations, and are summed side by side.
GROUP = 64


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
        wanted = np.minimum(np.isfinite(values).sum(axis=1), self.neighbours + 1)
        result = np.empty((len(values), len(self.places)), np.float32)
        while True:
            near, order, weights, _ = self._candidates
            table = np.ascontiguousarray(values[:, near], np.float32)
            if _interpolate(table, wanted, order, weights, self.neighbours, result) or not self._widen():
                return result

    def distance(self, present: np.ndarray) -> np.ndarray:
        """(time, place) km to the nearest station that is `present`; infinite where there is none."""
        nearest = np.empty((len(present), len(self.places)), np.float32)
        while True:
            near, order, _, apart = self._candidates
            _first_present(np.ascontiguousarray(present[:, near]), order, apart, nearest)
            if np.isfinite(nearest[present.any(axis=1)]).all() or not self._widen():
                return nearest

    def _widen(self) -> bool:
        """Double the candidates of each place; False if they already hold every station."""
        count = self._candidates.order.shape[1]
        if count + self.leave_out >= len(self.stations):
            return False
        self._candidates = self._nearest(2 * count)
        return True

    @cached_property
    def _candidates(self) -> "_Candidates":
        return self._nearest(2 * self.neighbours)

    def _nearest(self, count: int) -> "_Candidates":
        count = min(count + self.leave_out, len(self.stations))
        apart, order = KDTree(self.stations).query(self.places, k=list(range(1, count + 1)))
        if self.leave_out:
            others = np.argsort(order == np.arange(len(order))[:, None], axis=1, kind="stable")[:, :-1]
            apart, order = np.take_along_axis(apart, others, 1), np.take_along_axis(order, others, 1)
        weights = (np.maximum(apart, SAME_PLACE_KM) / 100) ** -self.power
        near = np.bincount(order.ravel(), minlength=len(self.stations)) > 0
        ranks = np.ascontiguousarray((np.cumsum(near) - 1)[order])
        return _Candidates(np.flatnonzero(near), ranks, *np.array([weights, apart], np.float32))


class _Candidates(NamedTuple):
    """The stations `near` any place. The rest are (place, candidate), nearest first."""

    near: np.ndarray
    order: np.ndarray  # positions in `near`
    weights: np.ndarray
    km: np.ndarray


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
    """Fill `result`; False if some place ran out of candidates before it had `wanted` stations.

    A place's stations are added in the order of their numbers, so its result does not depend on its group.
    """
    shares, sums = np.zeros((table.shape[1], GROUP), np.float32), np.empty(GROUP, np.float32)
    reporting, fewest, enough = np.zeros(table.shape[1], np.bool_), 0, True
    for first in range(0, len(order), GROUP):
        group = slice(first, first + GROUP)
        near = np.zeros(table.shape[1], np.bool_)
        for station in order[group].flat:
            near[station] = True
        candidates = used = np.flatnonzero(near)
        for step in range(len(table)):
            changed = step == 0
            for station in candidates:
                known = np.isfinite(table[step, station])
                changed |= known != reporting[station]
                reporting[station] = known
            if changed:
                used, fewest = _share_out(
                    reporting, candidates, order[group], weights[group], neighbours, shares
                )
            enough &= fewest >= wanted[step]
            for place in range(GROUP):
                sums[place] = 0 if fewest else np.nan
            for station in used:
                value = table[step, station]
                for place in range(GROUP):
                    sums[place] += shares[station, place] * value
            row = result[step, group]
            for place in range(len(row)):
                row[place] = sums[place]
    return enough


@kernel()
def _share_out(
    reporting: np.ndarray,
    candidates: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    neighbours: int,
    shares: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Fill `shares` as (station, place). Returns the stations used, and the fewest that a place found."""
    for station in candidates:
        for place in range(GROUP):
            shares[station, place] = 0
    used, ranks, fewest = (
        np.zeros(len(reporting), np.bool_),
        np.empty(neighbours + 1, np.int64),
        neighbours + 1,
    )
    for place in range(len(order)):
        count = 0
        for rank in range(order.shape[1]):
            ranks[count] = rank
            count += reporting[order[place, rank]]
            if count > neighbours:
                break
        fewest, total = min(fewest, count), 0.0
        # Just under the first left-out station's weight, so that stations at one distance do not all cancel.
        cut = 0.999 * weights[place, ranks[neighbours]] if count > neighbours else 0.0
        for number in range(min(count, neighbours)):
            total += weights[place, ranks[number]] - cut
        for number in range(min(count, neighbours)):
            station = order[place, ranks[number]]
            shares[station, place], used[station] = (weights[place, ranks[number]] - cut) / total, True
    return np.flatnonzero(used), fewest
