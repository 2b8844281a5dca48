"""The pixels that a region needs, read so that each stored chunk is unpacked once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gridet.disk import BLOCK_VALUES, IN_MEMORY_VALUES
from gridet.grid.bilinear import Bilinear
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.cubes import Cube
from gridet.grid.rasters.deflated import Deflated
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.view import Bounds, View, span_and_order


class Window:
    """Reads sources `within` some bounds, one after another. Those not on `geometry` are interpolated to it.

    It keeps what it last unpacked, so each thread and each variable needs its own.
    """

    def __init__(self, geometry: Geometry, within: Bounds) -> None:
        self._geometry, self._within = geometry, within
        self._views: dict[Any, tuple[View, Bilinear | None]] = {}
        self._open: dict[Source, Source] = {}

    def __call__(self, source: Source, layers: Sequence[int]) -> np.ndarray:
        """(layer, y, x), which the caller may change."""
        if source.geometry.key not in self._views:
            view = View.of(source.geometry, self._within, source.name)
            lon, lat = (axis.ravel() for axis in self._geometry.lon_lat())
            same = view.geometry.matches(self._geometry)
            self._views[source.geometry.key] = view, None if same else Bilinear.to(view.geometry, lon, lat)
        if source not in self._open:
            self._open = {source: _in_slabs(source)}
        view, bilinear = self._views[source.geometry.key]
        values = view.read(self._open[source], layers, *map(np.arange, view.geometry.shape))
        if bilinear is None:
            return values
        return bilinear(bilinear.window(values)).reshape(len(layers), *self._geometry.shape)


class _Slabs:
    """A `Fetch` that unpacks all the layers that share their chunks, and keeps them for the next call."""

    def __init__(self, stored: Deflated) -> None:
        self._stored, self._kept = stored, dict[int, tuple[int, np.ndarray]]()

    def __call__(self, layers: Sequence[int], rows: slice, columns: slice) -> np.ndarray:
        pixels, chunk = (rows.stop - rows.start) * (columns.stop - columns.start), self._stored.chunks[0]
        depth = min(chunk * max(BLOCK_VALUES // (chunk * pixels), 1), max(IN_MEMORY_VALUES // pixels, 1))
        parts = []
        for run in np.split(layers, np.flatnonzero(np.diff(np.floor_divide(layers, depth))) + 1):
            first = int(run[0]) // depth * depth
            # A region across the file's seam is read in two halves.
            if self._kept.get(columns.start, (None,))[0] != first:
                self._kept[columns.start] = first, self._stored[first : first + depth, rows, columns]
            span, order = span_and_order(run - first)
            parts.append(self._kept[columns.start][1][span][order])
        return np.concatenate(parts)


def _in_slabs(source: Source) -> Source:
    cube = source.fetch
    if isinstance(cube, Cube) and cube.store and cube.variable.dims == cube.dims and not cube.first_column:
        stored = Deflated.of(source.name, source.variable)
        if stored and stored.shape == cube.variable.shape and stored.dtype == cube.dtype:
            return replace(source, fetch=_Slabs(stored))
    return source
