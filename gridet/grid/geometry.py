"""Where a raster's pixels lie."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import rioxarray  # noqa: F401  (adds `.rio`)
import xarray as xr
from affine import Affine
from propcache import cached_property
from pyproj import CRS, Proj, Transformer
from pyproj.exceptions import CRSError

from gridet.errors import InputError
from gridet.grid.georeference import axes_of
from gridet.grid.settings import WGS84

EARTH_RADIUS = 6_371_007.2  # m, of the sphere with the Earth's area
ECCENTRICITY = 0.0818191908426
POLAR_RADIUS = 6_356_752.314


def parse_crs(value: Any) -> CRS:
    """A coordinate system from an EPSG code, a PROJ string, WKT or another library's object."""
    try:
        return CRS.from_user_input(value)
    except CRSError as error:
        raise InputError(f"'{value}' is not a coordinate system. Give a code such as EPSG:4326.") from error


crs_from_text = lru_cache(maxsize=64)(parse_crs)


@lru_cache(maxsize=64)
def transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


@dataclass(frozen=True, eq=False)
class Geometry:
    """Pixel edges along each axis, in stored order: rising or falling, and not always evenly spaced.

    `centres` keeps a file's own x and y to the last digit, so that results align with it in xarray.
    """

    wkt: str
    x_edges: np.ndarray
    y_edges: np.ndarray
    centres: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def from_transform(cls, wkt: str, transform: Affine, shape: tuple[int, int]) -> Self:
        rows, columns = (np.arange(size + 1) for size in shape)
        return cls(wkt, transform.c + transform.a * columns, transform.f + transform.e * rows)

    @classmethod
    def from_centres(cls, wkt: str, x: np.ndarray, y: np.ndarray, steps: tuple[float, float] | None) -> Self:
        """`steps` gives the pixel size for an axis that has only one pixel."""
        if steps is None:
            known = [abs(float(axis[1] - axis[0])) for axis in (x, y) if len(axis) > 1]
            if not known:
                raise InputError("A raster of one cell has no cell size. Give a larger one, or a table.")
            steps = (known[0], -known[0])
        return cls(wkt, _edges(x, steps[0]), _edges(y, steps[1]), (x.astype(float), y.astype(float)))

    @classmethod
    def of(cls, array: xr.DataArray | xr.Dataset) -> Self:
        """The geometry of an array with `y` and `x` axes and a CRS."""
        if not {"y", "x"} <= set(array.dims) or array.rio.crs is None:
            raise InputError("The array needs `y` and `x` axes and a CRS. Read it with `open_stack`.")
        wkt = array.rio.crs.to_wkt()
        return cls.from_centres(wkt, array["x"].values, array["y"].values, stored_steps(array))

    @property
    def crs(self) -> CRS:
        return crs_from_text(self.wkt)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y_edges) - 1, len(self.x_edges) - 1

    @property
    def x(self) -> np.ndarray:
        return self.centres[0] if self.centres else (self.x_edges[1:] + self.x_edges[:-1]) / 2

    @property
    def y(self) -> np.ndarray:
        return self.centres[1] if self.centres else (self.y_edges[1:] + self.y_edges[:-1]) / 2

    @property
    def transform(self) -> Affine:
        (rows, columns), x, y = self.shape, self.x_edges, self.y_edges
        return Affine((x[-1] - x[0]) / columns, 0, x[0], 0, (y[-1] - y[0]) / rows, y[0])

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        return self.x_edges.min(), self.y_edges.min(), self.x_edges.max(), self.y_edges.max()

    @property
    def coords(self) -> dict[str, Any]:
        """The axes and the grid mapping, for xarray."""
        return axes_of(self.crs, self.transform, self.x, self.y)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for rasters that share their pixels."""
        return self.wkt, self.x_edges.tobytes(), self.y_edges.tobytes()

    def matches(self, other: "Geometry") -> bool:
        """Whether the pixels are the same, to a hundredth of their size."""
        if self.key == other.key:
            return True
        pairs = ((self.x_edges, other.x_edges), (self.y_edges, other.y_edges))
        return (
            self.shape == other.shape
            and all(np.abs(a - b).max() < abs(a[1] - a[0]) / 100 for a, b in pairs)
            and self.crs.equals(other.crs, ignore_axis_order=True)
        )

    def window(self, rows: slice, columns: slice) -> "Geometry":
        return Geometry(
            self.wkt,
            self.x_edges[columns.start : columns.stop + 1],
            self.y_edges[rows.start : rows.stop + 1],
            (self.x[columns], self.y[rows]),
        )

    def columns_at(self, x: np.ndarray) -> np.ndarray:
        """Positions in pixels, where pixel i runs from i to i + 1."""
        return _position(self.x_edges, x)

    def rows_at(self, y: np.ndarray) -> np.ndarray:
        return _position(self.y_edges, y)

    def position(self, lon: Any, lat: Any) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each place, as whole floats. They may lie outside the raster."""
        rows, columns = self.exact_position(lon, lat)
        return np.floor(rows), np.floor(columns)

    def exact_position(self, lon: Any, lat: Any) -> tuple[np.ndarray, np.ndarray]:
        """As `position`, with the fraction of the pixel."""
        x, y = map(np.asarray, transformer(WGS84, self.wkt).transform(lon, lat))
        with np.errstate(invalid="ignore"):
            if self.crs.is_geographic:
                x = x - 360 * np.floor((x - (self.x_edges[0] + self.x_edges[-1]) / 2) / 360 + 0.5)
            return self.rows_at(y), self.columns_at(x)

    def pixels_at(self, lon: Any, lat: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The numbers of the places that lie in the raster, with their rows and columns."""
        rows, columns = self.position(lon, lat)
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        return np.flatnonzero(inside), rows[inside].astype(int), columns[inside].astype(int)

    def turns(self) -> tuple[float, ...]:
        """The offsets in degrees to try on a longitude, since a raster may run from 0 to 360."""
        return (0.0, 360.0, -360.0) if self.crs.is_geographic else (0.0,)

    def lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixel centres, each as (y, x)."""
        return transformer(self.wkt, WGS84).transform(*np.meshgrid(self.x, self.y))

    def row_areas(self) -> np.ndarray:
        """For a raster in degrees, the m2 in one degree of longitude of each row, on the ellipsoid."""
        sine = ECCENTRICITY * np.sin(np.radians(np.clip(self.y_edges, -90, 90)))
        zone = POLAR_RADIUS**2 * (sine / (1 - sine**2) + np.arctanh(sine)) / (2 * ECCENTRICITY)
        return np.abs(np.diff(zone)) * np.pi / 180

    def areas(self) -> np.ndarray:
        """The true area of each pixel in m2, as (y, x)."""
        widths = np.abs(np.diff(self.x_edges))
        if self.crs.is_geographic:
            return np.outer(self.row_areas(), widths)
        areas = np.outer(np.abs(np.diff(self.y_edges)), widths)
        areas *= self.crs.axis_info[0].unit_conversion_factor ** 2
        if "equal area" not in self.crs.coordinate_operation.method_name.lower():  # type: ignore[union-attr]
            areas /= Proj(self.crs).get_factors(*self.lon_lat()).areal_scale
        return areas

    def describe(self) -> str:
        """The extent in words, for messages."""
        west, south, east, north = transformer(self.wkt, WGS84).transform_bounds(*self.bounds)
        return f"longitudes {west:.2f} to {east:.2f} and latitudes {south:.2f} to {north:.2f}"

    def wrap(self, values: Any, dims: tuple[str, ...] = (), **details: Any) -> xr.DataArray:
        """Values of shape (*dims, y, x) as a georeferenced array; `details` go to `xarray.DataArray`."""
        coords = {**details.pop("coords", {}), **self.coords}
        return xr.DataArray(values, coords, (*dims, "y", "x"), **details)


def stored_steps(array: xr.DataArray | xr.Dataset) -> tuple[float, float] | None:
    """The pixel size in a GeoTransform attribute, if there is one."""
    for coordinate in array.coords.values():
        if "GeoTransform" in coordinate.attrs:
            terms = str(coordinate.attrs["GeoTransform"]).split()
            return float(terms[1]), float(terms[5])
    return None


def _edges(centres: np.ndarray, step: float) -> np.ndarray:
    rounding = 2 * float(np.spacing(np.abs(centres).max()))
    centres = centres.astype(float)
    if len(centres) > 1:
        step = (centres[-1] - centres[0]) / (len(centres) - 1)
    even = centres[0] + step * (np.arange(len(centres) + 1) - 0.5)
    if np.abs(even[:-1] + step / 2 - centres).max() <= max(abs(step) / 100, rounding):
        return even
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _position(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    count = len(edges) - 1
    step = (edges[-1] - edges[0]) / count
    even, marks = (values - edges[0]) / step, (edges - edges[0]) / step
    if np.abs(marks - np.arange(count + 1)).max() < 1e-6:
        return even
    return np.where((even > 0) & (even < count), np.interp(even, marks, np.arange(count + 1)), even)
