"""Which cells polygons fall in, as sparse weights."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gridet.grid.geometry import Geometry
from gridet.grid.polygons import covered, pixel_boxes


class Weights(NamedTuple):
    """One entry for each place and cell that meet."""

    place: NDArray
    row: NDArray
    column: NDArray
    weight: NDArray


def polygon_weights(geometry: Geometry, shapes: NDArray) -> tuple[Weights, NDArray]:
    """The exact share of each cell that each polygon covers, and each polygon's whole area in cells.

    `shapes` are in the grid's CRS.
    """
    height, width = geometry.shape
    parts, places = shapely.get_parts(shapes, return_index=True)
    sizes: NDArray = np.zeros(len(shapes))
    found: list[tuple[NDArray, ...]] = [(*np.empty((3, 0), int), np.empty(0))]
    for turn in geometry.turns():
        moved = shapely.transform(
            parts,
            lambda x, y, turn=turn: (geometry.columns_at(x + turn), geometry.rows_at(y)),
            interleaved=False,
        )
        bounds = shapely.bounds(moved)
        finite = np.isfinite(bounds).all(1)
        if turn == 0:
            sizes = np.bincount(places[finite], shapely.area(moved[finite]), len(shapes))
        near = finite & (bounds[:, 2:] > 0).all(1) & (bounds[:, :2] < (width, height)).all(1)
        if near.any():
            boxes = pixel_boxes(bounds[near, ::2].T, bounds[near, 1::2].T, geometry.shape)
            found.append(covered(places[near], *_ring_edges(moved[near]), boxes, None).entries())
    return Weights(*map(np.concatenate, zip(*found, strict=True))), sizes


def _ring_edges(polygons: NDArray) -> tuple[NDArray, NDArray]:
    """The edges of all rings, and where each polygon's start."""
    rings, owners = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    at = np.flatnonzero(np.diff(ring_of) == 0)
    firsts = np.searchsorted(owners[ring_of[at]], np.arange(len(polygons) + 1))
    return np.hstack([points[at], points[at + 1]]), firsts
