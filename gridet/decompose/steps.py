"""Dates as positions on an even axis, so that a date that is left out counts as a gap."""

import numpy as np


def positions(dates: np.ndarray) -> np.ndarray:
    """For rising dates, counted from the first in the longest step that fits all: months, days or less."""
    months = dates.astype("datetime64[M]")
    ticks = (months if (months == dates).all() else dates).astype(np.int64)
    return (ticks - ticks[0]) // max(1, np.gcd.reduce(np.diff(ticks)))


def too_sparse(slots: np.ndarray) -> bool:
    """Whether more of the series would be invented than was measured."""
    return bool(2 * len(slots) <= slots[-1])
