"""The sifting core that EMD, its three ensembles and ESMD share."""

import numpy as np

from gridet.compiled import kernel
from gridet.decompose.envelopes import ROUNDING, find_extrema, mirror_ends, spline_sum, workspace


def add_modes(batch: np.ndarray, modes: np.ndarray, count: int, sifts: int, midpoints: bool = False) -> None:
    """Add each series' first `count` modes to `modes` (series, mode, time).

    If `modes` has only one series, all are added to that one.

    The splines pass through the maxima and the minima, or with `midpoints` through the odd and the even
    points halfway between neighbouring extrema.
    """
    knots, series = workspace(batch.shape[1], 3)
    _add_modes(batch, modes, count, sifts, midpoints, knots, *series)


@kernel(_nrt=False)
def _add_modes(
    batch: np.ndarray,
    modes: np.ndarray,
    count: int,
    sifts: int,
    midpoints: bool,
    knots: np.ndarray,
    rest: np.ndarray,
    mode: np.ndarray,
    total: np.ndarray,
) -> None:
    rows, length = batch.shape
    for row in range(rows):
        flat = 0.0
        for i in range(length):
            rest[i] = mode[i] = batch[row, i]
            flat = max(flat, ROUNDING * abs(rest[i]))
        for k in range(count):
            done = 0
            while done < sifts:
                extrema = find_extrema(mode, length, flat, knots)
                if extrema < (5 if midpoints and not done else 3):
                    break
                first, last = mirror_ends(mode, length, knots, extrema, 2 + midpoints)
                if midpoints:
                    for j in range(first, last):
                        knots[j]["time"] = (knots[j]["time"] + knots[j + 1]["time"]) / 2
                        knots[j]["value"] = (knots[j]["value"] + knots[j + 1]["value"]) / 2
                    last -= 1
                spline_sum(knots, first, last, length, total)
                for i in range(length):
                    mode[i] -= 0.5 * total[i]
                done += 1
            if not done:
                break
            out = modes[row % len(modes), k]
            for i in range(length):
                out[i] += mode[i]
                rest[i] = mode[i] = rest[i] - mode[i]
