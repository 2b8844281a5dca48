"""A raster seen north-up, with longitudes from -180, and cut down to a region."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.geometry import Geometry, crs_from_text, transformer
from gridet.grid.rasters.source import Source
from gridet.grid.settings import WGS84

Bounds = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class View:
    """`rows` and `columns` give the stored place of each row and column of `geometry`."""

    geometry: Geometry
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, stored: Geometry, within: Geometry | xr.DataArray | Bounds | None, name: str) -> Self:
        rows, columns = np.argsort(-stored.y), np.argsort(stored.x)
        y_edges, x_edges = np.sort(stored.y_edges)[::-1], np.sort(stored.x_edges)
        region = None if within is None else _region(within)
        bounds = None if region is None else _bounds_in(region, stored.wkt)
        if stored.crs.is_geographic:
            columns, x_edges = _turned(columns, x_edges, (bounds[0] + bounds[2]) / 2 if bounds else None)
        x = stored.x[columns]
        if stored.crs.is_geographic:
            x = x - 360 * np.round((x - x_edges[:-1]) / 360)
        geometry = Geometry(stored.wkt, x_edges, y_edges, (x, stored.y[rows]))
        if region is None or bounds is None:
            return cls(geometry, rows, columns)
        top, bottom = geometry.rows_at(np.array(bounds[3:0:-2]))
        left, right = geometry.columns_at(np.array(bounds[::2]))
        if bottom < 0 or top > len(rows) or right < 0 or left > len(columns):
            raise InputError(
                f"{name} covers {stored.describe()}, and the region lies at {region.describe()}. "
                "Give a file that covers the region."
            )
        down = slice(int(max(top - 1, 0)), int(min(bottom + 2, len(rows))))
        across = slice(int(max(left - 1, 0)), int(min(right + 2, len(columns))))
        return cls(geometry.window(down, across), rows[down], columns[across])

    def read(
        self, source: Source, layers: Sequence[int], rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """These rows and columns of the view. A view across the file's seam takes two reads."""
        rows, columns = self.rows[rows], self.columns[columns]
        down, row_order = span_and_order(rows)
        seams = np.flatnonzero(np.abs(np.diff(columns)) > source.geometry.shape[1] / 2) + 1
        parts = [
            source.read(layers, down, across)[:, row_order][:, :, order]
            for across, order in map(span_and_order, np.split(columns, seams))
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def span_and_order(index: np.ndarray) -> tuple[slice, slice | np.ndarray]:
    """The span to read, and how to take `index` from it."""
    span = slice(int(index.min()), int(index.max()) + 1)
    for direction in (1, -1):
        if (np.diff(index) == direction).all():
            return span, slice(None, None, direction)
    return span, index - span.start


def _region(within: Geometry | xr.DataArray | Bounds) -> Geometry:
    if isinstance(within, Geometry | xr.DataArray):
        return within if isinstance(within, Geometry) else Geometry.of(within)
    west, south, east, north = within
    return Geometry(
        crs_from_text(WGS84).to_wkt(), np.array([west, east + 360 * (east < west)]), np.array([north, south])
    )


def _bounds_in(region: Geometry, wkt: str) -> Bounds | None:
    """None where the region has no bounds in that CRS."""
    west, south, east, north = region.bounds
    if region.crs.is_geographic and crs_from_text(wkt).is_geographic:
        return west, south, east, north
    if region.crs.is_geographic and east - west > 180:
        return None
    west, south, east, north = transformer(region.wkt, wkt).transform_bounds(west, south, east, north)
    return (
        (west, south, east + 360 * (east < west), north)
        if np.isfinite([west, south, east, north]).all()
        else None
    )


def _turned(columns: np.ndarray, edges: np.ndarray, centre: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes within 180 degrees of `centre`, or of Greenwich. A global raster is rolled round."""
    step = np.ptp(edges) / len(columns)
    if np.ptp(edges) < 360 - step / 2:
        middle = (edges[0] + edges[-1]) / 2
        turns = np.round((middle - centre) / 360) if centre is not None else edges[0] + step / 2 >= 180
        return columns, edges - 360 * turns
    count = round(360 / step)  # a last column that repeats the first is dropped
    centres = (edges[:count] + edges[1 : count + 1]) / 2
    turns = np.floor((centres - (centre or 0) + 180) / 360 + 1e-9)
    order = np.argsort(centres - 360 * turns)
    lefts = (edges[:count] - 360 * turns)[order]
    return columns[order], np.append(lefts, lefts[0] + 360)
