"""The exact share of each target cell that each source pixel covers."""

from collections.abc import Iterator

import numpy as np

from gridet.grid.geometry import Geometry, transformer
from gridet.grid.pixel_weights import PixelWeights
from gridet.grid.polygons import covered, pixel_boxes, window_of
from gridet.grid.rasters.lazy import WINDOW_PIXELS

STRAIGHT_METRES = 25_000  # an edge this short stays straight in any projection
# A cell that looks this wide has been torn by the projection's seam or its far side.
TORN_METRES, TORN_DEGREES = 5e6, 180


class Footprints:
    """The outlines of a target's cells in the CRS of a source."""

    def __init__(self, target: Geometry, source: Geometry) -> None:
        metres = np.abs(np.diff(target.x_edges)).max() * (111e3 if target.crs.is_geographic else 1)
        same = target.wkt == source.wkt
        self.steps = steps = 1 if same else int(np.clip(np.ceil(metres / STRAIGHT_METRES), 1, 8))
        x, y = np.meshgrid(*(_subdivide(edges, steps) for edges in (target.x_edges, target.y_edges)))
        if target.crs.is_geographic:
            y = y.clip(-90, 90)
        self.x, self.y = (x, y) if same else transformer(target.wkt, source.wkt).transform(x, y)
        with np.errstate(invalid="ignore"):
            if source.crs.is_geographic and not same:
                near = x if target.crs.is_geographic else self.x[len(x) // 2, x.shape[1] // 2]
                self.x = self.x - 360 * np.round((self.x - near) / 360)
            self.west, self.east, self.south, self.north = (
                _over_cells(limit, axis, steps)
                for axis in (self.x, self.y)
                for limit in (np.minimum, np.maximum)
            )
            size = np.maximum(self.east - self.west, self.north - self.south)
        self.whole = size < (TORN_DEGREES if source.crs.is_geographic else TORN_METRES)

    def pixel_weights(self, source: Geometry, wanted: np.ndarray | bool = True) -> Iterator[PixelWeights]:
        """Windows of bounded size that between them feed every wanted cell that the source touches.

        The weights of a wholly covered cell sum to 1.
        """
        level = (
            self.whole & wanted & (self.north > source.y_edges.min()) & (self.south < source.y_edges.max())
        )
        for turn in source.turns():
            touched = (
                level & (self.east + turn > source.x_edges.min()) & (self.west + turn < source.x_edges.max())
            )
            yield from self._split(source, turn, *np.nonzero(touched))

    def _split(
        self, source: Geometry, turn: float, rows: np.ndarray, columns: np.ndarray
    ) -> Iterator[PixelWeights]:
        if not len(rows):
            return
        x = source.columns_at(np.array([self.west[rows, columns], self.east[rows, columns]]) + turn)
        y = source.rows_at(np.array([self.south[rows, columns], self.north[rows, columns]]))
        boxes = pixel_boxes(x, y, source.shape)
        height, width = (span.stop - span.start for span in window_of(boxes))
        if max(height * width, 2 * len(rows)) > WINDOW_PIXELS and len(rows) > 1:
            along = rows if np.ptp(rows) >= np.ptp(columns) else columns
            first = along <= (along.min() + along.max()) // 2
            for half in (first, ~first):
                yield from self._split(source, turn, rows[half], columns[half])
            return
        down, across = _ring(self.steps)
        corners = rows[:, None] * self.steps + down, columns[:, None] * self.steps + across
        points = np.stack([source.columns_at(self.x[corners] + turn), source.rows_at(self.y[corners])], -1)
        edges = np.concatenate([points, np.roll(points, -1, axis=1)], -1).reshape(-1, 4)
        firsts = np.arange(len(rows) + 1) * len(down)
        areas = source.row_areas() if source.crs.is_geographic else np.abs(np.diff(source.y_edges))
        yield covered(rows * self.whole.shape[1] + columns, edges, firsts, boxes, areas)


def _subdivide(edges: np.ndarray, steps: int) -> np.ndarray:
    return np.interp(np.arange((len(edges) - 1) * steps + 1) / steps, np.arange(len(edges)), edges)


def _ring(steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The lattice points around one cell, in order."""
    rising, flat = np.arange(steps), np.zeros(steps, int)
    down = np.concatenate([flat, rising, flat + steps, steps - rising])
    return down, np.roll(down, -steps)


def _over_cells(limit: np.ufunc, lattice: np.ndarray, steps: int) -> np.ndarray:
    height, width = (size - steps for size in lattice.shape)
    result = lattice[:height:steps, :width:steps].copy()
    for down, across in zip(*_ring(steps), strict=True):
        limit(result, lattice[down : down + height : steps, across : across + width : steps], out=result)
    return result
