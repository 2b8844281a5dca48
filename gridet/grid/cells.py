"""The grid that maps are made on."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely
import xarray as xr
from affine import Affine
from geopandas import GeoDataFrame
from propcache import cached_property
from pyproj import CRS
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion
from rasterio.features import rasterize

from gridet.errors import InputError
from gridet.grid.geometry import EARTH_RADIUS, Geometry, parse_crs
from gridet.grid.settings import WGS84
from gridet.grid.vectors.boundary import kept_together, outline_in

MAX_CELLS = 12_000_000
MAX_BOX_CELLS = 30_000_000
METRES_PER_DEGREE = EARTH_RADIUS * np.pi / 180


@dataclass(frozen=True, eq=False)
class Grid:
    """North-up cells over a region. `inside` marks those whose centre lies in it."""

    geometry: Geometry
    inside: np.ndarray

    @classmethod
    def from_boundary(cls, boundary: GeoDataFrame, resolution: float = 5000, crs: Any = None) -> Self:
        """Square cells of `resolution` metres, by default in an equal-area projection centred on the region.

        With a `crs` in degrees, a resolution of at most 1 is in degrees.
        """
        if not resolution > 0:
            raise InputError(f"A resolution of {resolution} is not possible. Give metres, such as 5000.")
        crs = _equal_area_crs(boundary) if crs is None else parse_crs(crs)
        shapes = outline_in(boundary, crs)
        if crs.is_geographic:
            size = resolution if resolution <= 1 else resolution / METRES_PER_DEGREE
            shapes = kept_together(shapes)
        else:
            size = resolution / crs.axis_info[0].unit_conversion_factor
        bounds = shapely.total_bounds(shapes) / size
        if not np.isfinite(bounds).all():
            raise InputError(
                f"The region lies outside {crs.name}. Leave out the grid's crs, or choose another."
            )
        (west, south), (east, north) = np.floor(bounds[:2] + 1e-9), np.ceil(bounds[2:] - 1e-9)
        _check_size(shapely.area(shapes).sum() / size**2, (east - west) * (north - south), resolution)
        shape = max(int(north - south), 1), max(int(east - west), 1)
        transform = Affine(size, 0, west * size, 0, -size, north * size)
        inside = rasterize(shapes, shape, transform=transform, dtype="uint8").astype(bool)
        if not inside.any():
            finer = resolution * np.sqrt(shapely.area(shapes).sum() / 100) / size
            raise InputError(
                f"No cell of {resolution:g} m has its centre in the region. "
                f"Use a finer --resolution, such as {float(f'{finer:.1g}'):g}."
            )
        return cls(Geometry.from_transform(crs.to_wkt(), transform, shape), inside)

    @classmethod
    def of(cls, array: xr.DataArray) -> Self:
        """The grid of a north-up array. The cells that hold a value in its first layer are inside."""
        first = array.isel(dict.fromkeys(set(array.dims) - {"y", "x"}, 0)).transpose("y", "x")
        return cls(Geometry.of(array), first.notnull().values)

    def without(self, mask: Any) -> Self:
        """The same grid, with the cells where `mask` is true left out of the region."""
        inside = self.inside & ~np.asarray(mask)
        if not inside.any():
            raise InputError("The mask leaves out the whole region. It should be 1 on water and 0 on land.")
        return replace(self, inside=inside)

    def wrap(self, values: Any, dims: tuple[str, ...] = (), **details: Any) -> xr.DataArray:
        """Values of shape (*dims, y, x) as a georeferenced array; `details` go to `xarray.DataArray`."""
        return self.geometry.wrap(values, dims, **details)

    @property
    def crs(self) -> CRS:
        return self.geometry.crs

    @property
    def transform(self) -> Affine:
        return self.geometry.transform

    @property
    def shape(self) -> tuple[int, int]:
        return self.geometry.shape

    @property
    def x(self) -> np.ndarray:
        return self.geometry.x

    @property
    def y(self) -> np.ndarray:
        return self.geometry.y

    @property
    def lon(self) -> np.ndarray:
        return self._lon_lat[0]

    @property
    def lat(self) -> np.ndarray:
        return self._lon_lat[1]

    @cached_property
    def _lon_lat(self) -> tuple[np.ndarray, np.ndarray]:
        return self.geometry.lon_lat()


def _equal_area_crs(boundary: GeoDataFrame) -> CRS:
    west, south, east, north = shapely.total_bounds(kept_together(boundary.to_crs(WGS84).geometry.values))
    lon, lat = round(((west + east) / 2 + 180) % 360 - 180, 1), round((south + north) / 2, 1)
    conversion = LambertAzimuthalEqualAreaConversion(float(lat), float(lon))
    return ProjectedCRS(conversion, f"Lambert equal area at {lon:g}, {lat:g}", geodetic_crs=CRS(WGS84))


def _check_size(cells: float, box_cells: float, resolution: float) -> None:
    if cells <= MAX_CELLS and box_cells <= MAX_BOX_CELLS:
        return
    coarser = resolution * np.sqrt(max(cells / MAX_CELLS, box_cells / MAX_BOX_CELLS))
    raise InputError(
        f"A resolution of {resolution:g} m gives {cells:,.0f} cells in the region and {box_cells:,.0f} in "
        f"the box around it; the limits are {MAX_CELLS:,} and {MAX_BOX_CELLS:,}. --resolution is in metres "
        f"(5 km is 5000): use at least {np.ceil(coarser * 1.01):.0f}, or split the region."
    )
