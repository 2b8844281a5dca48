"""Which dimension of a NetCDF or Zarr variable is which, and what their coordinates mean."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from gridet.errors import InputError
from gridet.grid.geometry import Geometry, crs_from_text
from gridet.grid.rasters.naming import years_in
from gridet.grid.rasters.source import missing_crs
from gridet.grid.settings import WGS84

# For each dimension that runs east or north: "x" or "y", and the variable with its coordinates.
Axes = dict[Any, tuple[str, Any]]

_DEGREES = {"x": ("lon", "longitude", "long", "lons"), "y": ("lat", "latitude", "lats")}
_PLAIN = {
    "x": ("x", "easting", "xdim", "projection_x_coordinate"),
    "y": ("y", "northing", "ydim", "projection_y_coordinate"),
}
_DEGREE_UNITS = {"x": re.compile(r"degrees?[_ ]?e", re.I), "y": re.compile(r"degrees?[_ ]?n", re.I)}
_TIME_NAMES = ("time", "valid_time", "date", "t")
_HALF_MONTHS = np.arange(1, 13, 0.5)
_MAPPING_NAMES = ("spatial_ref", "crs")
_WKT_KEYS = ("crs_wkt", "spatial_ref", "esri_pe_string", "proj4", "proj4text", "epsg_code")


def find_axes(dataset: xr.Dataset) -> Axes:
    """By the names, standard names and units of the dataset's coordinates."""
    axes: Axes = {}
    for name, variable in dataset.variables.items():
        if len(variable.dims) != 1 or (variable.dims[0] in axes and name != variable.dims[0]):
            continue
        words = {
            str(name).lower(),
            str(variable.attrs.get("standard_name")),
            str(variable.attrs.get("axis")).lower(),
        }
        for axis in ("x", "y"):
            if _in_degrees(name, variable, axis) or words & set(_PLAIN[axis]):
                axes[variable.dims[0]] = (axis, name)
    return axes


def read_geometry(
    dataset: xr.Dataset, attrs: Mapping[str, Any], x_name: str, y_name: str, crs: str | None, name: str
) -> tuple[Geometry, int]:
    """The pixels, and the stored column that comes first: a region across the seam is stored in two parts."""
    variables = dataset.variables
    x, y = (_values(variables[axis]) for axis in (x_name, y_name))
    stated = str(attrs.get("grid_mapping", "")).partition(":")[0]
    mapping: Mapping[str, Any] = next(
        (variables[key].attrs for key in (stated, *_MAPPING_NAMES) if key in variables), {}
    )
    wkt = crs_from_text(crs).to_wkt() if crs else _stored_wkt(mapping)
    in_degrees = _in_degrees(x_name, variables[x_name], "x") and _in_degrees(y_name, variables[y_name], "y")
    if wkt is None and not in_degrees:
        raise missing_crs(name)
    wkt = wkt or crs_from_text(WGS84).to_wkt()
    first = 0
    if crs_from_text(wkt).is_geographic and len(x) > 2 and np.abs(x).max() <= 720:
        gaps = np.diff(x)
        if gaps.min() > 0 and gaps.max() > max(5 * np.median(gaps), 360 - np.ptp(x)):
            first = int(gaps.argmax()) + 1
        x = np.roll(x, -first)
        x = x + (360 * np.cumsum(np.diff(x, prepend=x[0]) < -2 * abs(np.median(gaps)) - 1)).astype(x.dtype)
    elif (
        variables[x_name].attrs.get("units") == "km" and crs_from_text(wkt).axis_info[0].unit_name == "metre"
    ):
        x, y = x * 1000.0, y * 1000.0
    for axis, values in ((x_name, x), (y_name, y)):
        if not len(values) or not ((np.diff(values) > 0).all() or (np.diff(values) < 0).all()):
            raise InputError(
                f"{name}: '{axis}' is empty, or neither rises nor falls. Sort the file along it."
            )
    terms = str(mapping.get("GeoTransform", "")).split()
    steps = (float(terms[1]), float(terms[5])) if len(terms) == 6 else None
    return Geometry.from_centres(wkt, x, y, steps), first


def read_times(dataset: xr.Dataset, dim: str | None, name: str) -> np.ndarray | None:
    """Dates along `dim`, or the file's single date. Where there are bounds, each period's start."""
    variables = dataset.variables
    along = [
        key
        for key in (dim, *_TIME_NAMES)
        if key in variables and variables[key].dims == ((dim,) if dim else ())
    ]
    if not along:
        return None
    variable = variables[along[0]]
    values, units = np.atleast_1d(variable.values), str(variable.attrs.get("units", ""))
    bounds = variable.attrs.get("bounds")
    if bounds in variables and variables[bounds].shape == (len(values), 2):
        edges = variables[bounds].values
        if edges.dtype == values.dtype and ((edges[:, 0] <= values) & (values <= edges[:, 1])).all():
            values = edges[:, 0]
    if "since" not in units and values.dtype.kind in "fi" and np.isin(values, _HALF_MONTHS).all():
        # GIMMS NDVI3g counts 1, 1.5, 2 and on, through the year in an attribute or in the file's name.
        years = years_in(str(dataset.attrs.get("Year", "")).removesuffix(".0")) or years_in(Path(name).stem)
        if len(years) == 1 and (values % 1).any():
            months = np.datetime64(f"{years[0]}-01") + (values.astype(int) - 1)
            return (months.astype("datetime64[D]") + np.where(values % 1, 15, 0)).astype("datetime64[s]")
    try:
        return _decode_times(values, units, str(variable.attrs.get("calendar", "standard")), str(along[0]))
    except (ValueError, OverflowError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name}: cannot read its times, whose units are '{units}'. Give every step a time, "
            "in units such as 'days since 2000-01-01'."
        ) from error


def _decode_times(values: np.ndarray, units: str, calendar: str, axis: str) -> np.ndarray | None:
    """Decode what xarray does not: months since a date, dates as numbers, and 30 February."""
    if values.dtype.kind == "M":
        if np.isnat(values).any():
            raise ValueError("a time is missing")
        return values.astype("datetime64[s]")
    step, since, origin = units.partition(" since ")
    if since and step.lower().startswith(("month", "year")):
        year, month = (int(part) for part in re.findall(r"\d+", origin + " 1")[:2])
        months = np.floor(values * (12 if step.lower().startswith("year") else 1) + 1e-3).astype(int)
        return (np.datetime64(f"{year:04}-{month:02}") + months).astype("datetime64[s]")
    if since:
        values = cftime.num2date(values, units, calendar.lower())
    if len(values) and hasattr(values[0], "month"):
        months = np.array([(date.year - 1970) * 12 + date.month - 1 for date in values], "datetime64[M]")
        seconds = np.array([(date.day - 1) * 86400 + date.hour * 3600 + date.minute * 60 for date in values])
        return np.minimum(months.astype("datetime64[s]") + seconds, (months + 1).astype("datetime64[s]") - 1)
    if axis.lower() in (*_TIME_NAMES, "year"):  # written out, as 2014, 201407, 20140731 or 2014-07-31
        texts = [str(value).removesuffix(".0") for value in values]
        if all(re.fullmatch(r"(19|20)\d\d(-?\d\d){0,2}", text) for text in texts):
            padded = [(text.replace("-", "") + "0101")[:8] for text in texts]
            return pd.to_datetime(padded, format="%Y%m%d").values.astype("datetime64[s]")
    return None


def _values(variable: Any) -> np.ndarray:
    values = variable.values
    if "scale_factor" in variable.attrs:
        values = values * variable.attrs["scale_factor"] + variable.attrs.get("add_offset", 0)
    return values if values.dtype.kind == "f" else values.astype(float)


def _in_degrees(name: Any, variable: Any, axis: str) -> bool:
    words = {str(word).lower() for word in (name, *map(variable.attrs.get, ("standard_name", "long_name")))}
    return bool(words & set(_DEGREES[axis]) or _DEGREE_UNITS[axis].match(str(variable.attrs.get("units"))))


def _stored_wkt(mapping: Mapping[str, Any]) -> str | None:
    try:
        for key in _WKT_KEYS:
            if mapping.get(key):
                return _as_wkt(str(mapping[key]))
        return CRS.from_cf(dict(mapping)).to_wkt() if "grid_mapping_name" in mapping else None
    except (CRSError, KeyError):
        return None


@lru_cache(maxsize=16)
def _as_wkt(text: str) -> str:
    return CRS.from_user_input(text).to_wkt()
