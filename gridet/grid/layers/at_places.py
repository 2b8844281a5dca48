"""Each station's own pixel or, where that is sea or fill, the nearest valid one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyproj import Geod

from gridet.grid.geometry import Geometry, transformer
from gridet.grid.layers.averaging import CellMeans, average
from gridet.grid.layers.layering import Layering
from gridet.grid.rasters.lazy import WINDOW_PIXELS
from gridet.grid.rasters.source import Source
from gridet.grid.settings import WGS84

# Every pixel within this many of a station is tried. Farther out, ever fewer are.
DENSE_PIXELS = 8
# A neighbouring pixel gets this tiny weight, so that any layer or tile with the station's own pixel wins.
STAND_IN_WEIGHT = 1e-6

_EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """For each station in `cells`, the pixels of a window to try, nearest first; -1 where there is none."""

    rows: slice
    columns: slice
    cells: np.ndarray
    candidates: np.ndarray

    @property
    def pixels(self) -> int:
        return (self.rows.stop - self.rows.start) * (self.columns.stop - self.columns.start)

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a window (layer, y, x): weighted values and their weights, as (layer, station)."""
        pixels = values.reshape(len(values), -1)
        found = np.where(self.candidates[:, 0] >= 0, pixels[:, self.candidates[:, 0]], np.nan)
        weights = np.where(np.isnan(found), np.float32(STAND_IN_WEIGHT), np.float32(1))
        for station in np.flatnonzero(np.isnan(found).any(axis=0)):
            own = self.candidates[station]
            if (own >= 0).any():
                near = pixels[:, own[own >= 0]]
                found[:, station] = near[np.arange(len(near)), np.isnan(near).argmin(axis=1)]
        return np.nan_to_num(found) * weights, np.where(np.isnan(found), 0, weights)


def values_at_places(
    sources: Sequence[Source], layering: Layering, lon: Any, lat: Any, reach: float, **options: Any
) -> CellMeans:
    """Values at places, from no farther than `reach` km. `options` go to `average`."""
    lon, lat = (np.atleast_1d(np.asarray(axis, float)) for axis in (lon, lat))
    return average(
        sources, layering, len(lon), lambda source: _neighbourhoods(source, lon, lat, reach), **options
    )


def _neighbourhoods(
    source: Geometry, lon: np.ndarray, lat: np.ndarray, reach: float
) -> Iterator[Neighbourhoods]:
    """Windows of bounded size around the stations, with the pixels whose centres are within `reach` km."""
    rows, columns = source.position(lon, lat)
    height, width = source.shape
    metres = 111e3 if source.crs.is_geographic else source.crs.axis_info[0].unit_conversion_factor
    narrowing = (
        np.cos(np.radians(min(np.nanmax(np.abs(lat), initial=0), 80))) if source.crs.is_geographic else 1
    )
    down = _offsets(reach * 1000 / abs(source.transform.e * metres))
    across = _offsets(reach * 1000 / abs(source.transform.a * metres * narrowing))
    near = (np.abs(rows - height / 2) <= height / 2 + down.max()) & (
        np.abs(columns - width / 2) <= width / 2 + across.max()
    )
    stations = np.flatnonzero(near)
    down, across = (offsets.ravel() for offsets in np.meshgrid(down, across))
    rows, columns = rows[stations, None].astype(int) + down, columns[stations, None].astype(int) + across
    usable = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    rows, columns = rows.clip(0, height - 1), columns.clip(0, width - 1)
    centres = transformer(source.wkt, WGS84).transform(source.x[columns], source.y[rows])
    lons, lats = (np.repeat(axis[stations, None], len(down), axis=1) for axis in (lon, lat))
    distances = _EARTH.inv(lons, lats, centres[0], centres[1])[2]
    distances[:, (down == 0) & (across == 0)] = -1
    usable &= distances <= reach * 1000
    order = np.argsort(distances, axis=1, kind="stable")
    rows, columns, usable = (np.take_along_axis(table, order, axis=1) for table in (rows, columns, usable))
    keep = usable.any(axis=1)
    yield from _split(stations[keep], rows[keep], columns[keep], usable[keep])


def _offsets(pixels: float) -> np.ndarray:
    farthest = max(int(np.ceil(pixels)), 1)
    steps = np.concatenate(
        [np.arange(min(farthest, DENSE_PIXELS) + 1), np.geomspace(min(farthest, DENSE_PIXELS), farthest, 8)]
    )
    return np.unique(np.concatenate([steps, -steps]).round().astype(int))


def _split(
    stations: np.ndarray, rows: np.ndarray, columns: np.ndarray, usable: np.ndarray
) -> Iterator[Neighbourhoods]:
    if not len(stations):
        return
    top, left = int(rows[usable].min()), int(columns[usable].min())
    height, width = int(rows[usable].max()) + 1 - top, int(columns[usable].max()) + 1 - left
    if height * width > WINDOW_PIXELS and len(stations) > 1:
        for half in np.array_split(np.argsort((rows if height > width else columns)[:, 0]), 2):
            yield from _split(stations[half], rows[half], columns[half], usable[half])
        return
    candidates = np.where(usable, (rows - top) * width + columns - left, -1)
    yield Neighbourhoods(slice(top, top + height), slice(left, left + width), stations, candidates)
