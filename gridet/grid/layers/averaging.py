"""Reading just the needed windows of many sources into maps of cells, in bounded memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np

from gridet.disk import batches, spilling_zeros
from gridet.grid.geometry import Geometry
from gridet.grid.layers.layering import Layering
from gridet.grid.rasters.source import Source
from gridet.parallel import thread_map

Prepare = Callable[[Source, np.ndarray, np.ndarray], np.ndarray]

FILES_PER_TASK = 24


@dataclass
class CellMeans:
    """Means as (map, cell), NaN where nothing was valid, and the weight of the valid pixels in each.

    `reached` marks the cells within a source's extent; `ranges` has each source's least and most.
    """

    values: Any
    weights: Any
    reached: np.ndarray
    ranges: dict[Source, tuple[float, float]] = field(default_factory=dict)


def average(
    sources: Sequence[Source],
    layering: Layering,
    cells: int,
    windows_of: Callable[[Geometry], Iterable[Any]],
    prepare: Prepare | None = None,
    least_share: float = 0.0,
) -> CellMeans:
    """Weighted means over each cell and each map's layers.

    `windows_of` gives windows with `rows`, `columns`, `pixels`, `cells` and `sums`. `prepare` may change
    the values of a source's layers as they are read. A cell needs `least_share` of the layers to have a mean.
    """
    maps = len(layering.shares)
    totals, weights = spilling_zeros((maps, cells)), spilling_zeros((maps, cells))
    result = CellMeans(totals, weights, np.zeros(cells, bool))
    groups: dict[Any, list[tuple[Source, np.ndarray]]] = {}
    for source, slots in zip(sources, layering.slots, strict=True):
        groups.setdefault(source.geometry.key, []).append((source, slots))
    slots_each = int(np.count_nonzero(layering.shares, axis=1).max())

    def add(window: Any, group: _Group, batch: slice) -> list[tuple[Source, float, float]]:
        total, weight, ranges = _sum_layers(window, group, layering.shares[batch], prepare)
        totals[batch, window.cells] += total
        weights[batch, window.cells] += weight
        return ranges

    for members in groups.values():
        group, most = _Group.of(members), max(FILES_PER_TASK * maps // len(members), 1)
        for window in windows_of(members[0][0].geometry):
            result.reached[window.cells] = True
            parts = batches(maps, max(window.pixels, len(window.cells)) * slots_each, most)
            for source, low, high in chain.from_iterable(thread_map(partial(add, window, group), parts)):
                old = result.ranges.get(source, (np.nan, np.nan))
                result.ranges[source] = (float(np.fmin(old[0], low)), float(np.fmax(old[1], high)))
    _divide(totals, weights, layering, least_share)
    return result


@dataclass(frozen=True)
class _Group:
    """Sources on one geometry. For each of their layers: its source, its number there, and its slot."""

    sources: list[Source]
    owners: np.ndarray
    layers: np.ndarray
    slots: np.ndarray

    @classmethod
    def of(cls, members: list[tuple[Source, np.ndarray]]) -> Self:
        counts = [len(slots) for _, slots in members]
        owners, layers = np.repeat(range(len(counts)), counts), np.concatenate(list(map(np.arange, counts)))
        return cls(
            [source for source, _ in members], owners, layers, np.concatenate([slots for _, slots in members])
        )


def _sum_layers(
    window: Any, group: _Group, shares: np.ndarray, prepare: Prepare | None
) -> tuple[np.ndarray, np.ndarray, list[tuple[Source, float, float]]]:
    """One window's weighted sums and weights for some maps, and the range of each read."""
    total, weight = np.zeros((2, len(shares), len(window.cells)), np.float32)
    needed, ranges = np.flatnonzero(shares.sum(axis=0)[group.slots]), []
    for owner in np.unique(group.owners[needed]):
        source, own = group.sources[owner], needed[group.owners[needed] == owner]
        for part in batches(len(own), window.pixels):
            slots = group.slots[own[part]]
            values = source.read(group.layers[own[part]].tolist(), window.rows, window.columns)
            if prepare is not None:
                values = prepare(source, slots, values)
            ranges.append((source, np.fmin.reduce(values, None), np.fmax.reduce(values, None)))
            sums, cover = window.sums(values)
            for target, layer in zip(*np.nonzero(shares[:, slots]), strict=True):
                total[target] += shares[target, slots[layer]] * sums[layer]
                weight[target] += shares[target, slots[layer]] * cover[layer]
    return total, weight, ranges


def _divide(totals: Any, weights: Any, layering: Layering, least_share: float) -> None:
    """Turn sums into means, in place. A mean needs `least_share` of the cell's greatest weight in any map.

    That weight is the measure, and not a whole cell's, because cells on a coast are never fully covered.
    """
    parts, fullest = batches(*totals.shape), np.zeros(totals.shape[1], np.float32)
    for batch in parts if least_share else ():
        fullest = np.maximum(fullest, weights[batch].max(axis=0))
    least_share *= 1 - 1e-4
    for batch in parts:
        weight, dated = weights[batch], layering.shares[batch].sum(axis=1, keepdims=True)
        totals[batch] = totals[batch] / np.where(
            (weight > least_share * fullest) & (dated >= least_share), weight, np.nan
        )
