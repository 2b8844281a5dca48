"""Gaps in a dated series: where they lie on an even axis, and how they are bridged."""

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
        for row in np.flatnonzero(usable & (known.sum(1) < end - first)):
            _bridge_long_gaps(batch[row, first[row] : end[row]], year)
    parts = np.full((len(batch), settings.components or 1, batch.shape[1]), np.nan)
    for start, stop in set(zip(first[usable], end[usable], strict=True)):
        rows = usable & (first == start) & (end == stop)
        parts[rows, :, start:stop] = apply(batch[rows, start:stop], method, settings, workers)
    np.copyto(parts, np.nan, where=~known[:, None])
    return parts.reshape(*values.shape[:-1], *parts.shape[1:])


def _bridge_long_gaps(series: np.ndarray, year: float) -> None:
    """In place: the mean at that time of year, plus a straight line between the anomalies at each side."""
    steps, known = np.arange(len(series)), np.isfinite(series)
    gap = known.cumsum()
    long = ~known & (np.bincount(gap, ~known)[gap] > LONGEST_LINE_YEARS * year)
    season = (steps % year).astype(int)
    counts = np.bincount(season, known)
    means = np.bincount(season, np.where(known, series, 0))[counts > 0] / counts[counts > 0]
    normals = np.interp(season, np.flatnonzero(counts), means, period=len(counts))
    series[long] = normals[long] + np.interp(steps[long], steps[known], (series - normals)[known])
