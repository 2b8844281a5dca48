"""Thiessen weights: each station stands for the part of the region that is nearer to it than to another."""

import numpy as np
import shapely
from geopandas import GeoDataFrame
from scipy.spatial import KDTree

from gridet.physics.sphere import on_sphere

# The region is sampled at about this many points, which gives a weight to within about 0.002.
POINTS = 40_000
# Without a boundary the region is the stations' convex hull, widened by this share of its span.
MARGIN = 0.05


class Thiessen:
    """Stations without a place have no weight, unless none has a place: then all weigh the same."""

    def __init__(self, lon: np.ndarray, lat: np.ndarray, boundary: GeoDataFrame | None = None) -> None:
        self.placed = np.isfinite(lon + lat)
        self._stations = on_sphere(lon, lat)
        self._known: dict[bytes, np.ndarray] = {}
        self.equal = len(lon) == 1 or not self.placed.any()
        if not self.equal:
            self._points = _sample(lon[self.placed], lat[self.placed], boundary)
            self._nearest = self._find(self._points, self.placed)

    def _find(self, points: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.flatnonzero(among)[KDTree(self._stations[among]).query(points)[1]]

    def shares(self, reporting: np.ndarray) -> np.ndarray:
        """Each station's share of the region when only `reporting` ones count. All 0 if none does."""
        if self.equal:
            return reporting / np.maximum(reporting.sum(axis=-1, keepdims=True), 1)
        reporting = reporting & self.placed
        if not reporting.any():
            return np.zeros(len(reporting))
        if (key := reporting.tobytes()) not in self._known:
            nearest, orphans = self._nearest.copy(), ~reporting[self._nearest]
            nearest[orphans] = self._find(self._points[orphans], reporting)
            self._known[key] = np.bincount(nearest, minlength=len(reporting)) / len(nearest)
        return self._known[key]

    def weights(self, values: np.ndarray) -> np.ndarray:
        """For values of (month, station): the polygons are drawn anew as stations come and go."""
        reporting = ~np.isnan(values)
        return self.shares(reporting) if self.equal else np.array([self.shares(month) for month in reporting])

    def mean(self, values: np.ndarray) -> np.ndarray:
        weights = self.weights(values)
        return np.where(weights.any(axis=1), np.nansum(weights * values, axis=1), np.nan)


def _sample(lon: np.ndarray, lat: np.ndarray, boundary: GeoDataFrame | None) -> np.ndarray:
    """Points of equal area: evenly spaced in longitude and in the sine of latitude."""
    if boundary is None:
        lon = (lon - lon[0] + 180) % 360 - 180 + lon[0]
        margin = MARGIN * max(np.ptp(lon), np.ptp(lat), 0.1)
        region = shapely.multipoints(np.c_[lon, lat]).convex_hull.buffer(margin)
    else:
        region = boundary.geometry.iloc[0]
    parts, points = shapely.get_parts(region), []
    step = np.sqrt(region.area / POINTS)
    sine_step = np.radians(step) * np.cos(np.radians(region.centroid.y))
    for part, (west, south, east, north) in zip(parts, shapely.bounds(parts), strict=True):
        low, high = np.sin(np.radians(np.clip([south, north], -90, 90)))
        y = np.degrees(np.arcsin(np.arange(low + sine_step / 2, high, sine_step)))
        x, y = (axis.ravel() for axis in np.meshgrid(np.arange(west + step / 2, east, step), y))
        inside = shapely.contains_xy(part, x, y)
        points.append(on_sphere(x[inside], y[inside]))
    return np.concatenate(points)
