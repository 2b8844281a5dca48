"""What is drawn around a map's cells. Positions count cells from the grid's top left corner."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from geopandas import GeoSeries
from propcache import cached_property
from pyproj import Transformer

from gridet.errors import damaged_run_file

MARGIN = 0.06
OUTLINE_DETAIL = 1500
DEGREE_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60)
MOST_LINES = 6
LATTICE = 33
MOST_ZONES = 500


@dataclass(frozen=True)
class Basemap:
    crs: str
    transform: Affine
    shape: tuple[int, int]

    @cached_property
    def _projection(self) -> Transformer:
        return Transformer.from_crs("EPSG:4326", self.crs, always_xy=True)

    def place(self, degrees: np.ndarray) -> np.ndarray:
        """(point, 2) positions of longitudes and latitudes."""
        return np.column_stack(~self.transform @ self._projection.transform(*degrees.T))

    def lon_lat(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        east, north = self.transform @ (x, y)
        return self._projection.transform(east, north, direction="INVERSE")

    @property
    def frame(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        margin = MARGIN * max(self.shape)
        return -margin, -margin, self.shape[1] + margin, self.shape[0] + margin

    def outline(self, folder: Path) -> list[list[list[float]]]:
        """The boundary's rings, without detail that no screen would show."""
        region = shapely.geometry.shape(_features(folder / "boundary.geojson")[0]["geometry"])
        return self._rings(shapely.transform(region, self.place))

    def zones(self, zones: GeoSeries) -> list[dict[str, Any]]:
        """The largest polygons within the frame, by the names that index them, with a point in each."""
        placed = shapely.make_valid(shapely.transform(zones.to_crs("EPSG:4326").values, self.place))
        shown = GeoSeries(placed, zones.index).intersection(shapely.box(*self.frame))
        shown = shown[shown.area > 0]
        return [
            {
                "name": str(name),
                "at": shapely.get_coordinates(zone.representative_point())[0].round(2).tolist(),
                "rings": self._rings(zone),
            }
            for name, zone in shown[shown.area.nlargest(MOST_ZONES).index].items()
        ]

    def lattice(self) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes and latitudes of `LATTICE` by `LATTICE` points across the frame, to interpolate."""
        left, top, right, bottom = self.frame
        lon, lat = self.lon_lat(
            *np.meshgrid(np.linspace(left, right, LATTICE), np.linspace(top, bottom, LATTICE))
        )
        middle = lon[LATTICE // 2, LATTICE // 2]
        with np.errstate(invalid="ignore"):  # a corner may lie off the globe
            return (lon - middle + 180) % 360 - 180 + middle, lat  # in one piece across 180°

    def _rings(self, placed: shapely.Geometry) -> list[list[list[float]]]:
        placed = placed.simplify(max(self.shape) / OUTLINE_DETAIL, preserve_topology=False)
        rings = shapely.get_rings(shapely.get_parts(placed))
        return [shapely.get_coordinates(ring).round(2).tolist() for ring in rings]

    def stations(self, folder: Path) -> list[dict[str, Any]]:
        """The stations within the frame."""
        features = _features(folder / "stations.geojson")
        places = self.place(np.array([feature["geometry"]["coordinates"] for feature in features])).round(2)
        left, top, right, bottom = self.frame
        return [
            {"name": str(feature["properties"]["station"]), "at": [x, y]}
            for feature, (x, y) in zip(features, places.tolist(), strict=True)
            if left < x < right and top < y < bottom
        ]

    def graticule(self) -> list[dict[str, Any]]:
        """Meridians (axis 0) and parallels (axis 1)."""
        lon, lat = self.lattice()
        known = np.isfinite(lon + lat)
        spans = (lon[known].min(), lon[known].max()), (lat[known].min(), lat[known].max())
        lines = []
        for axis, letters in enumerate(("WE", "SN")):
            low, high = spans[axis]
            step = next(step for step in DEGREE_STEPS if (high - low) / step <= MOST_LINES)
            along = np.linspace(*spans[1 - axis], 17)
            for degrees in np.arange(np.ceil(low / step), high / step) * step:
                level = np.full_like(along, degrees)
                points = self.place(np.column_stack((along, level) if axis else (level, along)))
                degrees = round((degrees + 180) % 360 - 180, 2)
                label = f"{abs(degrees):g}°{letters[int(degrees > 0)] if degrees % 180 else ''}"
                points = points[np.isfinite(points).all(axis=1)].round(2)
                lines.append({"axis": axis, "label": label, "points": points.tolist()})
        return lines


def _features(path: Path) -> list[dict[str, Any]]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))["features"]
    except (OSError, ValueError, KeyError) as error:
        raise damaged_run_file(path, error) from error
