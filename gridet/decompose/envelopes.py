"""The steps of one sift: find the extrema, continue them past the ends, take the mean of two splines.

Knots of the two splines alternate in one array, so each loop serves both, and their two chains of
divisions overlap in the processor.
"""

import numpy as np

from gridet.compiled import kernel
from gridet.decompose.simd import STEPS, VALUES, lowest_bit, step_bits, store_cubic

# Room for the knots added beyond each end. The first real knot has this index.
MARGIN = 5
# Steps smaller than this share of a series' largest value are rounding, and make no extrema.
ROUNDING = 1e-14
KNOT = np.dtype(
    [(name, float) for name in ("time", "value", "slope", "inverse", "pivot", "curve")], align=True
)


def workspace(length: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Knots, and `rows` series with spare values at the end."""
    return np.zeros(length + 2 * MARGIN, KNOT), np.zeros((rows, length + STEPS))


@kernel(_nrt=False)
def find_extrema(series: np.ndarray, length: int, flat: float, knots: np.ndarray) -> int:
    """Store the extrema as knots and count them. A run of steps within `flat` counts once, at its middle."""
    count = level_start = direction = rose = fell = 0
    for start in range(0, length - 1, STEPS):
        rises, falls = step_bits(series, start, flat)
        wanted = (1 << min(STEPS, length - 1 - start)) - 1
        changes = (rises ^ (rises << 1 | rose) | falls ^ (falls << 1 | fell)) & wanted
        if (rises | falls) & wanted == wanted and rose | fell:
            while changes:
                i = start + lowest_bit(changes)
                changes &= changes - 1
                knot = knots[np.uintp(MARGIN + count)]
                knot["time"], knot["value"] = i, series[np.uintp(i)]
                count += 1
            direction = 2 * (rises >> STEPS - 1) - 1
        moving = (rises | falls) << 1 | rose | fell
        while changes:
            bit = lowest_bit(changes)
            changes &= changes - 1
            i = start + bit
            level_start = i if moving >> bit & 1 else level_start
            now = (rises >> bit & 1) - (falls >> bit & 1)
            knot = knots[np.uintp(MARGIN + count)]
            knot["time"], knot["value"] = (level_start + i) >> 1, series[np.uintp(i)]
            count += now * direction < 0
            direction = now if now else direction
        rose, fell = rises >> STEPS - 1, falls >> STEPS - 1
    return count


@kernel(_nrt=False)
def mirror_ends(
    series: np.ndarray, length: int, knots: np.ndarray, count: int, beyond: int
) -> tuple[int, int]:
    """Put at least `beyond` knots at or past each end, and return the first and last knots' indices."""
    return (
        _mirror(knots, MARGIN, 1, count, beyond, 0, series[0]),
        _mirror(knots, MARGIN + count - 1, -1, count, beyond, length - 1, series[length - 1]),
    )


@kernel(_nrt=False, inline="always")
def _mirror(
    knots: np.ndarray, edge: int, inward: int, count: int, beyond: int, end: int, value: float
) -> int:
    """Mirror about the outer extremum, or about the end if that overshoots the next (Rilling et al. 2003)."""
    added = min(beyond + 2, count - 1)
    second = knots[edge + inward]["value"]
    inside = (value > second) if knots[edge]["value"] > second else (value < second)
    reach = 2 * knots[edge]["time"] - knots[edge + inward * (added - beyond + 1)]["time"]
    if not inside or (reach - end) * inward > 0:
        edge -= inward
        knots[edge]["time"], knots[edge]["value"] = end, value
        added = 3
    for j in range(1, added + 1):
        real, image = knots[edge + inward * j], knots[edge - inward * j]
        image["time"], image["value"] = 2 * knots[edge]["time"] - real["time"], real["value"]
    return edge - inward * added


@kernel(_nrt=False, fastmath={"contract"})
def spline_sum(knots: np.ndarray, first: int, last: int, length: int, total: np.ndarray) -> None:
    """The sum of the natural cubic splines through the even and the odd knots from `first` to `last`.

    Two knots must lie at or beyond each end. `curve` is a sixth of the second derivative.
    """
    for j in range(last - 1, last + 1):
        left, knot = knots[j - 2], knots[j]
        knot["pivot"] = knot["curve"] = 0
        left["inverse"] = 1 / (knot["time"] - left["time"])
        left["slope"] = (knot["value"] - left["value"]) * left["inverse"]
    pivot = other_pivot = curve = other_curve = 0.0
    for j in range(last - 2, first + 1, -1):
        left, knot = knots[np.uintp(j - 2)], knots[np.uintp(j)]
        before, after = knot["time"] - left["time"], knots[np.uintp(j + 2)]["time"] - knot["time"]
        inverse = 1 / before
        slope = (knot["value"] - left["value"]) * inverse
        scale = 1 / (2 * (before + after) - after * pivot)
        pivot, other_pivot = other_pivot, before * scale
        curve, other_curve = other_curve, (knot["slope"] - slope - after * curve) * scale
        left["inverse"], left["slope"], knot["pivot"], knot["curve"] = (
            inverse,
            slope,
            other_pivot,
            other_curve,
        )

    start = 0
    curve = other_curve = time0 = a0 = b0 = c0 = d0 = 0.0
    for j in range(first, last - 1):
        knot, right = knots[np.uintp(j)], knots[np.uintp(j + 2)]
        time, right_curve = knot["time"], right["curve"] - right["pivot"] * curve
        a, b = knot["value"], knot["slope"] - (right["time"] - time) * (2 * curve + right_curve)
        c, d = 3 * curve, (right_curve - curve) * knot["inverse"]
        # The other spline's piece began at the knot before: move its origin here, and add the two.
        s = time - time0
        c1 = c0 + 3 * s * d0
        cubic = d + d0, c + c1, b + b0 + s * (c0 + c1), a + a0 + s * (b0 + s * (c0 + s * d0))
        stop = min(int(knots[np.uintp(j + 1)]["time"] + 1), length) if j > first else 0
        while start < stop:
            store_cubic(total, start, start - time, cubic)
            start += VALUES
        start = max(stop, 0)
        curve, other_curve, time0, a0, b0, c0, d0 = other_curve, right_curve, time, a, b, c, d
