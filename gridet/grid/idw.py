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
NO_RANK = np.int32(2**30)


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
    sums, fewest, enough = np.empty(GROUP, np.float32), 0, True
    for first in range(0, len(order), GROUP):
        group = slice(first, first + GROUP)
        stations, ranks, plain = _by_station(order[group], weights[group], table.shape[1])
        shares, reporting, used = np.empty_like(plain), np.zeros(len(stations), np.bool_), stations
        for step in range(len(table)):
            changed = step == 0
            for row, station in enumerate(stations):
                known = np.isfinite(table[step, station])
                changed |= known != reporting[row]
                reporting[row] = known
            if changed:
                used, fewest = _share_out(reporting, ranks, plain, weights[group], neighbours, shares)
            enough &= fewest >= wanted[step]
            for place in range(GROUP):
                sums[place] = 0 if fewest else np.nan
            for row in used:
                value = table[step, stations[row]]
                for place in range(GROUP):
                    sums[place] += shares[row, place] * value
            line = result[step, group]
            for place in range(len(line)):
                line[place] = sums[place]
    return enough


@kernel()
def _by_station(
    order: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A group's stations, and their ranks and weights as (station, place). The last place fills it up."""
    rows = np.zeros(count, np.int64)
    for station in order.flat:
        rows[station] = 1
    stations = np.flatnonzero(rows)
    for row, station in enumerate(stations):
        rows[station] = row
    ranks, plain = np.full((len(stations), GROUP), NO_RANK), np.zeros((len(stations), GROUP), np.float32)
    for place in range(GROUP):
        own = min(place, len(order) - 1)
        for rank in range(order.shape[1]):
            ranks[rows[order[own, rank]], place], plain[rows[order[own, rank]], place] = (
                rank,
                weights[own, rank],
            )
    return stations, ranks, plain


@kernel()
def _share_out(
    reporting: np.ndarray,
    ranks: np.ndarray,
    plain: np.ndarray,
    weights: np.ndarray,
    neighbours: int,
    shares: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Fill `shares` as (station, place). Returns the rows that have one, and the fewest stations found."""
    # The rank of the first station left out moves on by one for each silent station up to it.
    edge, silent, moved = np.full(GROUP, np.int32(-1)), np.zeros(GROUP, np.int32), True
    while moved:
        moved = False
        for place in range(GROUP):
            moved |= edge[place] != neighbours + silent[place]
            edge[place], silent[place] = neighbours + silent[place], 0
        for row in range(len(ranks)):
            if not reporting[row]:
                for place in range(GROUP):
                    silent[place] += ranks[row, place] <= edge[place]
    cut, total, fewest = np.zeros(GROUP, np.float32), np.zeros(GROUP, np.float32), neighbours + 1
    for place in range(GROUP):
        if edge[place] < weights.shape[1]:
            # Just under its weight, so that stations at one distance do not all cancel.
            cut[place] = np.float32(0.999) * weights[min(place, len(weights) - 1), edge[place]]
        else:
            fewest = min(fewest, weights.shape[1] - silent[place])
    used = np.zeros(len(ranks), np.bool_)
    for row in range(len(ranks)):
        if not reporting[row]:
            continue
        taken = np.int32(0)
        for place in range(GROUP):
            within = ranks[row, place] < edge[place]
            shares[row, place] = plain[row, place] - cut[place] if within else np.float32(0)
            total[place] += shares[row, place]
            taken |= np.int32(within)
        used[row] = taken
    rows = np.flatnonzero(used)
    for own in rows:
        for place in range(GROUP):
            shares[own, place] /= total[place]
    return rows, fewest
