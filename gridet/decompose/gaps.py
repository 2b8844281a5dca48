"""Gaps in a dated series: where they lie on an even axis, and how they are bridged."""

from collections import defaultdict

import numpy as np

from gridet.decompose.arrays import apply
from gridet.decompose.methods import Method
from gridet.decompose.settings import DecomposeSettings

# A straight line across more of the year than this would cut through the seasons.
LONGEST_LINE_YEARS = 1 / 6
YEAR = np.timedelta64(31_556_952, "s")


def positions(dates: np.ndarray) -> np.ndarray:
    """Each of the rising `dates` as a count of steps from the first, in the longest step that fits all.

    >>> positions(np.array(["2001-01-01", "2001-02-01", "2001-05-01"], "datetime64[s]"))
    array([0, 1, 4])
    """
    months = dates.astype("datetime64[M]")
    ticks = (months if (months == dates).all() else dates).astype(np.int64)
    return (ticks - ticks[0]) // max(1, np.gcd.reduce(np.diff(ticks)))


def steps_a_year(dates: np.ndarray) -> float:
    """About 12 for months, and 365.24 for days."""
    steps = positions(dates)[-1] / ((dates[-1] - dates[0]) / YEAR) if len(dates) > 1 else 1.0
    return round(steps) if steps < 13 else steps


def too_sparse(slots: np.ndarray) -> bool:
    """Whether more of the series would be invented than was measured."""
    return bool(2 * len(slots) <= slots[-1] - slots[0])


def split_with_gaps(
    values: np.ndarray, method: Method, settings: DecomposeSettings, year: float, workers: int | None = 1
) -> np.ndarray:
    """(..., time) to (..., component, time), each series from its first value to its last.

    `year` is the number of steps in a year. Gaps are missing in the result, and so is a series that is
    mostly gaps. `settings.components` must be set.
    """
    batch = np.array(values, float).reshape(-1, values.shape[-1])
    known = np.isfinite(batch)
    first, end = known.argmax(1), batch.shape[1] - known[:, ::-1].argmax(1)
    usable = 2 * known.sum(1) >= end - first
    if settings.gaps == "fill" and year > 1:
        alike = defaultdict(list)  # the cells of a map mostly lack the same months
        for row in np.flatnonzero(usable & (known.sum(1) < end - first)):
            alike[known[row].tobytes()].append(row)
        for same in alike.values():
            span = slice(first[same[0]], end[same[0]])
            batch[same, span] = _bridged(batch[same, span], year)
    parts = np.full((len(batch), settings.components or 1, batch.shape[1]), np.nan)
    for start, stop in set(zip(first[usable], end[usable], strict=True)):
        rows = usable & (first == start) & (end == stop)
        parts[rows, :, start:stop] = apply(batch[rows, start:stop], method, settings, workers)
    np.copyto(parts, np.nan, where=~known[:, None])
    return parts.reshape(*values.shape[:-1], *parts.shape[1:])


def _bridged(batch: np.ndarray, year: float) -> np.ndarray:
    """Fill the long gaps of (series, time), which all series share.

    Each gets the mean at that time of year, plus a straight line between the anomalies at its sides.
    """
    steps, known = np.arange(batch.shape[1]), np.isfinite(batch[0])
    gap = known.cumsum()
    long = ~known & (np.bincount(gap, ~known)[gap] > LONGEST_LINE_YEARS * year)
    if not long.any():
        return batch
    season = (steps % year).astype(int)
    by_season = steps[known][np.argsort(season[known], kind="stable")]
    seen, starts, counts = np.unique(season[by_season], return_index=True, return_counts=True)
    means, period = np.add.reduceat(batch.take(by_season, 1), starts, axis=1) / counts, season.max() + 1
    normals = _between(np.arange(period), np.r_[seen - period, seen, seen + period], np.tile(means, 3))[
        :, season
    ]
    batch[:, long] = normals[:, long] + _between(steps[long], steps[known], (batch - normals)[:, known])
    return batch


def _between(wanted: np.ndarray, given: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for each row of `values`."""
    position = np.interp(wanted, given, np.arange(len(given)))
    below, above = (values[:, end(position).astype(int)] for end in (np.floor, np.ceil))
    return below + position % 1 * (above - below)
