"""Regions and zones: valid polygons in WGS84, however they were drawn."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame, GeoSeries

from gridet.errors import InputError
from gridet.grid.geometry import parse_crs
from gridet.grid.settings import WGS84
from gridet.grid.vectors.features import Selection, Vectors, read_features

# Any bytes are valid in this encoding, so it is safe where the attributes are not used.
ANY_ENCODING = "ISO-8859-1"


def read_boundary(
    path: Vectors, select: Selection = None, crs: str | None = None, encoding: str | None = None
) -> GeoDataFrame:
    """The region as one row in WGS84: the union of the polygons that `read_zones` gives."""
    zones = read_zones(path, select, crs, encoding if select else encoding or ANY_ENCODING)
    return GeoDataFrame(geometry=[shapely.union_all(zones.geometry.values)], crs=WGS84)


def read_zones(
    path: Vectors, select: Selection = None, crs: str | None = None, encoding: str | None = None
) -> GeoDataFrame:
    """Polygons with their attributes, in WGS84.

    `select` picks features, as "NAME=Ebro", "NAME=Ebro,Duero" or a mapping; the key `layer` picks
    a layer. `crs` stands in for the file's own, and `encoding` for that of a shapefile's attributes.
    `path` may also be a GeoDataFrame, a GeoSeries, or a shapely geometry in degrees.
    """
    name, zones = read_features(path, select, encoding=encoding)
    zones = _polygons_only(zones, name)
    if crs is not None:
        zones = zones.set_crs(parse_crs(crs), allow_override=True)
    return _in_wgs84(zones, name).reset_index(drop=True)


def outline_in(zones: GeoDataFrame, crs: Any) -> np.ndarray:
    """The polygons in another CRS, with long edges bent as they should be."""
    bounds = zones.total_bounds
    longest = max(bounds[2] - bounds[0], bounds[3] - bounds[1]) / 200
    return np.asarray(zones.geometry.segmentize(longest).to_crs(crs).values)


def kept_together(shapes: np.ndarray) -> np.ndarray:
    """The parts of polygons in degrees, with longitudes past 180 if the region spans the antimeridian."""
    parts = shapely.get_parts(shapes)
    moved = parts.copy()
    western = shapely.bounds(parts)[:, 2] <= 0
    moved[western] = shapely.transform(parts[western], lambda points: points + (360, 0))
    width, moved_width = (np.ptp(shapely.total_bounds(option)[::2]) for option in (parts, moved))
    return moved if moved_width < width - 1e-6 else parts


def _polygons_only(zones: GeoDataFrame, name: str) -> GeoDataFrame:
    zones = zones[~(zones.geometry.isna() | zones.geometry.is_empty)]
    areas = zones[shapely.get_dimensions(zones.geometry.values) == 2]
    if areas.empty:
        found = ", ".join(sorted(set(zones.geom_type))) or "no features"
        raise InputError(
            f"{name} holds no polygons ({found}). Give the region as an area, not as lines or points."
        )
    return areas


def _in_wgs84(zones: GeoDataFrame, name: str) -> GeoDataFrame:
    if zones.crs is None:
        raise InputError(
            f"{name} has no coordinate system. Put its .prj file beside it, or state the boundary's crs "
            "(EPSG:4326 for longitude and latitude), which `gridet simulate` takes as --boundary-crs."
        )
    if zones.crs.is_geographic:
        _check_degrees(zones.total_bounds, name)
    shapes = np.asarray(zones.geometry.values) if zones.crs == WGS84 else outline_in(zones, WGS84)
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise InputError(f"{name} has coordinates outside {zones.crs.name}. State the boundary's true crs.")
    shapes = shapely.make_valid(_unwrap(shapes), method="structure", keep_collapsed=False)
    zones = zones.set_geometry(GeoSeries(_within_180(shapes), index=zones.index, crs=WGS84))
    return _polygons_only(zones, name)


def _check_degrees(bounds: np.ndarray, name: str) -> None:
    west, south, east, north = bounds
    if np.abs(bounds).max() > 361:
        raise InputError(
            f"{name} claims to be in degrees, but has coordinates such as ({west:.0f}, {south:.0f}). "
            "State the boundary's true crs, as in --boundary-crs EPSG:32649 for `gridet simulate`."
        )
    if max(-south, north) > 90.001:
        raise InputError(
            f"{name} has latitudes from {south:.1f} to {north:.1f}, so longitude and latitude look swapped. "
            "Save it with longitude first (in QGIS: Swap X and Y coordinates)."
        )


def _unwrap(shapes: np.ndarray) -> np.ndarray:
    """Carry on past 180 degrees where an edge jumps across the antimeridian."""
    shapes = shapes.copy()
    bounds = shapely.bounds(shapes)
    for index in np.flatnonzero(bounds[:, 2] - bounds[:, 0] > 180):
        rings = shapely.get_rings(shapely.get_parts(shapes[index]))
        jumps = np.concatenate([np.abs(np.diff(shapely.get_coordinates(ring)[:, 0])) for ring in rings])
        if ((jumps > 270) & (jumps < 359.9)).any():
            shapes[index] = shapely.transform(shapes[index], lambda x, y: (x % 360, y), interleaved=False)
    return shapes


def _within_180(shapes: np.ndarray) -> np.ndarray:
    """Move whatever lies east of 180 degrees to the western hemisphere."""
    for index in np.flatnonzero(shapely.bounds(shapes)[:, 2] > 180.001):
        near = shapes[index].intersection(shapely.box(-180, -90, 180, 90))
        far = shapes[index].intersection(shapely.box(180, -90, 540, 90))
        parts = shapely.get_parts([near, shapely.transform(far, lambda points: points - (360, 0))])
        shapes[index] = shapely.union_all(parts[shapely.area(parts) > 0])
    return shapes
