"""Filling what a raster lacks, so that its holes do not become holes in the maps."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from gridet.disk import batches
from gridet.physics.years import calendar_means


def fill_in_time(values: Any, months: np.ndarray, reference: np.ndarray | slice = slice(None)) -> None:
    """Give each missing (map, cell) that cell's mean for the calendar month.

    `months` has each map's calendar month, and `reference` picks the maps that the means come from.
    A calendar month that a cell never has, as under snow, is drawn between the months around it.
    """
    for cells in batches(values.shape[1], len(months)):
        block = values[:, cells]
        missing = np.isnan(block)
        patchy = np.flatnonzero(missing.any(axis=0) & ~missing[reference].all(axis=0))
        if len(patchy):
            series, gaps = block[:, patchy], missing[:, patchy]
            cycle = _mean_cycle(series[reference], months[reference])
            block[:, patchy] = np.where(gaps, cycle[months - 1], series)
            values[:, cells] = block


def fill_from_neighbours(values: Any, inside: np.ndarray) -> None:
    """Give each missing (map, cell) the nearest valid cell's value. Cells are those `inside`, in order."""
    places, known_gaps, nearest = np.argwhere(inside), None, np.empty(0, int)
    for batch in batches(*values.shape):
        block = values[batch]
        for layer in block:
            gaps = np.isnan(layer)
            if not gaps.any() or gaps.all():
                continue
            if known_gaps is None or not np.array_equal(gaps, known_gaps):
                known_gaps, valid = gaps, np.flatnonzero(~gaps)
                nearest = valid[KDTree(places[valid]).query(places[gaps])[1]]
            layer[gaps] = layer[nearest]
        if known_gaps is not None:
            values[batch] = block


def _mean_cycle(series: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Each calendar month's mean, with those that are never known drawn between their neighbours."""
    cycle = calendar_means(series, months)
    if not np.isnan(cycle).any():
        return cycle
    # Over three years laid end to end, the nearest known month before and after each of the middle year's.
    known, index = np.tile(~np.isnan(cycle), (3, 1)), np.arange(36)[:, None]
    before = np.maximum.accumulate(np.where(known, index, 0))[12:24]
    after = np.minimum.accumulate(np.where(known, index, 35)[::-1])[::-1][12:24]
    first, last = (np.take_along_axis(cycle, side % 12, axis=0) for side in (before, after))
    return first + (last - first) * (index[12:24] - before) / np.maximum(after - before, 1)
