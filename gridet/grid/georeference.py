"""The attributes by which GDAL, rioxarray and CF readers place an array."""

from functools import lru_cache
from typing import Any, TypeVar

import rioxarray  # noqa: F401  (adds `.rio`)
import xarray as xr
from affine import Affine
from pyproj import CRS

Data = TypeVar("Data", xr.DataArray, xr.Dataset)

GRID_MAPPING = "spatial_ref"


def axes_of(crs: Any, transform: Affine, x: Any, y: Any) -> dict[str, Any]:
    """Labelled `y` and `x` axes and the CRS, as coordinates. rioxarray's writers would copy the values."""
    mapping, x_attributes, y_attributes = _attributes(crs.to_wkt())
    mapping = mapping | {"GeoTransform": " ".join(str(float(term)) for term in transform.to_gdal())}
    return {"y": ("y", y, y_attributes), "x": ("x", x, x_attributes), GRID_MAPPING: ((), 0, mapping)}


def north_up(data: Data) -> Data:
    """With `y` and `x` last, north first and west first."""
    y, x = data["y"].values, data["x"].values
    reverse = {"y": y[0] < y[-1], "x": x[0] > x[-1]}
    return data.isel({dim: slice(None, None, -1) for dim in reverse if reverse[dim]}).transpose(..., "y", "x")


def placement(data: xr.DataArray | xr.Dataset) -> tuple[CRS, Affine]:
    """The CRS and transform, from the axes as they are now: a stored transform is stale after slicing."""
    if data.rio.crs is None:
        raise ValueError("The data has no CRS; attach one with `.rio.write_crs`.")
    x, y = data["x"].values.astype(float), data["y"].values.astype(float)
    stored = data.rio.transform() if min(len(x), len(y)) == 1 else Affine.identity()
    width = (x[-1] - x[0]) / (len(x) - 1) if len(x) > 1 else stored.a
    height = (y[-1] - y[0]) / (len(y) - 1) if len(y) > 1 else -abs(stored.e)
    transform = Affine(width, 0, x[0] - width / 2, 0, height, y[0] - height / 2)
    return CRS.from_wkt(data.rio.crs.to_wkt(version="WKT2_2019")), transform


@lru_cache(maxsize=32)
def _attributes(wkt: str) -> tuple[dict[str, Any], dict[str, str], dict[str, str]]:
    crs = CRS.from_wkt(wkt)
    mapping = crs.to_cf() | {"spatial_ref": wkt}
    if crs.is_geographic:
        x = {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"}
        y = {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"}
    else:
        metres = crs.axis_info[0].unit_conversion_factor
        unit = "m" if metres == 1 else f"{metres} m"
        x = {"standard_name": "projection_x_coordinate", "long_name": "easting", "units": unit}
        y = {"standard_name": "projection_y_coordinate", "long_name": "northing", "units": unit}
    return mapping, x | {"axis": "X"}, y | {"axis": "Y"}
