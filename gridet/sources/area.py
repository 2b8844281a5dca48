"""The region in longitude and latitude. Across the antimeridian, longitudes run on past 180."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from geopandas import GeoDataFrame
from scipy.spatial import KDTree

from gridet.grid.vectors.boundary import kept_together
from gridet.physics.sphere import on_sphere

KM_PER_DEGREE = 111.2


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def padded(self, degrees: float) -> "Box":
        west, south, east, north = self
        return Box(west - degrees, max(south - degrees, -90), east + degrees, min(north + degrees, 90))

    def pieces(self) -> list[tuple["Box", int]]:
        """Its parts within ±180 degrees, west to east, each with the degrees that put it back."""
        parts = [
            (self._replace(west=max(self.west - shift, -180), east=min(self.east - shift, 180)), shift)
            for shift in (-360, 0, 360)
        ]
        return [(box, shift) for box, shift in parts if box.west < box.east]

    @property
    def square_degrees(self) -> float:
        return (self.east - self.west) * (self.north - self.south)


def wrapped(lon: Any) -> Any:
    return (lon + 180) % 360 - 180


@dataclass(frozen=True)
class Area:
    outline: shapely.Geometry

    @classmethod
    def of(cls, boundary: GeoDataFrame) -> Self:
        outline = shapely.union_all(kept_together(boundary.geometry.values))
        shapely.prepare(outline)
        return cls(outline)

    @property
    def box(self) -> Box:
        return Box(*self.outline.bounds)

    def unwrapped(self, lon: Any) -> Any:
        """Longitudes counted as the outline's are."""
        middle = (self.box.west + self.box.east) / 2
        return middle + wrapped(lon - middle)

    def box_with(self, lon: Any, lat: Any) -> Box:
        """The box of the region and these places."""
        box = self.box
        lon, lat = np.r_[self.unwrapped(lon), box.west, box.east], np.r_[lat, box.south, box.north]
        return Box(lon.min(), lat.min(), lon.max(), lat.max())

    def contains(self, lon: Any, lat: Any) -> np.ndarray:
        return shapely.intersects_xy(self.outline, self.unwrapped(lon), lat)

    def near(self, lon: np.ndarray, lat: np.ndarray, degrees: float) -> np.ndarray:
        return shapely.dwithin(self.outline, shapely.points(self.unwrapped(lon), lat), degrees)

    def km_from(self, lon: Any, lat: Any) -> np.ndarray:
        """The distance to the region; 0 inside it."""
        edge = shapely.get_coordinates(shapely.segmentize(self.outline, 0.05))
        km = KDTree(on_sphere(*edge.T)).query(on_sphere(lon, lat))[0]
        return np.where(self.contains(lon, lat), 0, km)
