"""The exact share of each pixel that a polygon covers."""

import math
from typing import Any

import numpy as np

from gridet.compiled import kernel
from gridet.grid.pixel_weights import PixelWeights

# A share of a pixel, or of a smaller polygon, below this is a rounding error.
SLIVER = 1e-8


def pixel_boxes(x: np.ndarray, y: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The first and the stop row and column, as (4, polygon), from two extreme positions on each axis."""
    spans = []
    for ends, size in zip((y, x), shape, strict=True):
        start = np.floor(np.minimum(*ends)).clip(0, size - 1)
        spans += [start, np.ceil(np.maximum(*ends)).clip(start + 1, size)]
    return np.array(spans, np.int64)


def window_of(boxes: np.ndarray) -> tuple[slice, slice]:
    top, bottom, left, right = boxes
    return slice(int(top.min()), int(bottom.max())), slice(int(left.min()), int(right.max()))


def covered(
    cells: np.ndarray, edges: np.ndarray, firsts: np.ndarray, boxes: np.ndarray, row_areas: np.ndarray | None
) -> PixelWeights:
    """The pixels under polygons, each of which is `edges[firsts[i]:firsts[i + 1]]` and feeds `cells[i]`.

    An edge is x0, y0, x1, y1 in pixels, and holes run against their shell. A weight is the share of the pixel
    that is covered or, given each row's area, the share of the polygon that the pixel holds.
    """
    rows, columns = window_of(boxes)
    heights, widths = boxes[1] - boxes[0], boxes[3] - boxes[2]
    room, steps = int(heights @ widths), np.zeros((heights * (widths + 1)).max())
    starts, indices, weights = np.zeros(len(cells) + 1, np.int64), np.empty(room, np.uint32), np.empty(room)
    window = rows.start, columns.start, columns.stop - columns.start
    areas = np.empty(0) if row_areas is None else row_areas
    _cover(edges, firsts, boxes, window, areas, steps, starts, indices, weights)
    return PixelWeights(rows, columns, cells, starts, indices[: starts[-1]], weights[: starts[-1]])


@kernel()
def _cover(
    edges: Any,
    firsts: Any,
    boxes: Any,
    window: Any,
    row_areas: Any,
    steps: Any,
    starts: Any,
    indices: Any,
    weights: Any,
) -> None:
    """Each edge adds or takes away the part of every pixel that lies to its right.

    `steps` holds how much that changes from one pixel to the next, so only pixels under an edge cost work.
    """
    count = 0
    for polygon in range(len(firsts) - 1):
        top, left = boxes[0, polygon], boxes[2, polygon]
        height, width = boxes[1, polygon] - top, boxes[3, polygon] - left
        area = 0.0
        for at in range(firsts[polygon], firsts[polygon + 1]):
            x0, y0, x1, y1 = edges[at, 0] - left, edges[at, 1] - top, edges[at, 2] - left, edges[at, 3] - top
            area += (x0 + x1) / 2 * (y0 - y1)
            if y0 != y1:
                _add_edge(x0, y0, x1, y1, height, width, steps)
        sign, area = math.copysign(1.0, area), abs(area)
        least = SLIVER * min(area, 1.0) if area else math.inf
        plain = weighted = 0.0
        for row in range(height):
            scale = row_areas[top + row] if len(row_areas) else 1.0
            line, share = steps[row * (width + 1) : (row + 1) * (width + 1)], 0.0
            first = (top + row - window[0]) * window[2] + left - window[1]
            for column in range(width):
                share += sign * line[column]
                line[column] = 0.0
                if share > least:
                    indices[count], weights[count] = first + column, share * scale
                    count, plain, weighted = count + 1, plain + share, weighted + share * scale
            line[width] = 0.0
        if len(row_areas) and weighted:  # so that they add up to the share of the polygon that is covered
            for entry in range(starts[polygon], count):
                weights[entry] *= plain / area / weighted
        starts[polygon + 1] = count


@kernel()
def _add_edge(x0: float, y0: float, x1: float, y1: float, height: int, width: int, steps: Any) -> None:
    sign, lean = (1.0 if y1 > y0 else -1.0), (x1 - x0) / (y1 - y0)
    for row in range(max(math.floor(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height)):
        top, bottom = max(min(y0, y1), row), min(max(y0, y1), row + 1)
        one, other = x0 + lean * (top - y0), x0 + lean * (bottom - y0)
        left, right, rise = min(one, other), max(one, other), sign * (bottom - top)
        at = left
        while at < width:
            column = max(math.floor(at), 0)
            end = min(right, 0.0 if at < 0 else column + 1.0)
            part = rise * (end - at) / (right - left) if right > left else rise
            beyond = max((at + end) / 2 - column, 0.0)
            steps[row * (width + 1) + column] += part * (1 - beyond)
            steps[row * (width + 1) + column + 1] += part * beyond
            if end >= right:
                break
            at = end
