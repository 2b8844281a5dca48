"""Which region to fetch for: one known by name, the user's own, or a basin cut by a province."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import geopandas
from geopandas import GeoDataFrame

from gridet.errors import InputError
from gridet.grid import read_boundary
from gridet.grid.settings import WGS84
from gridet.mapping.regions import BUNDLED, DATA, REGIONS, check_region
from gridet.sources import hydrobasins, natural_earth
from gridet.sources.client import Client
from gridet.sources.service import Years

LonLat = tuple[float, float]


class _Recipe(NamedTuple):
    basin: LonLat
    main_id: int
    province: str
    years: Years
    official_km2: float
    paper_km2: float


RECIPES = {"imsyrb": _Recipe((110.0, 40.5), 4060007850, "CHN-1838", (1982, 2020), 151_000, 96_400)}
AREA_TOLERANCE = 0.15
BUNDLED_OUTLINE = "The bundled outline stands in. It is approximate."


@dataclass(frozen=True)
class Outline:
    """The region that was asked for. `known` is its boundary, or a rough one, if no download is needed."""

    title: str
    known: GeoDataFrame | None = None
    region: str | None = None
    basin: LonLat | None = None
    province: str | None = None

    @classmethod
    def of(
        cls,
        region: str | None,
        boundary: Path | str | GeoDataFrame | None,
        select: str | None,
        basin: LonLat | str | None,
        province: str | None,
        encoding: str | None = None,
    ) -> Self:
        if sum((region is not None, boundary is not None, basin is not None or province is not None)) != 1:
            raise InputError(
                "Name the region in one way: --region imsyrb, --boundary FILE, or --basin LON,LAT and/or "
                "--province NAME."
            )
        if select and boundary is None:
            raise InputError("--select picks features of a --boundary. Give one, or leave out --select.")
        if region is not None:
            region = check_region(region)
            likeness, recipe = read_boundary(DATA / region / BUNDLED["boundary"]), RECIPES[region]
            return cls(REGIONS[region], likeness, region, recipe.basin, recipe.province)
        if boundary is not None:
            name = Path(boundary).stem if isinstance(boundary, str | Path) else "the region"
            return cls(
                select.partition("=")[2] if select else name,
                read_boundary(boundary, select, encoding=encoding),
            )
        point = None if basin is None else _parse_point(basin)
        words = [point and f"the basin at {point[0]:g}, {point[1]:g}", province]
        return cls(" in ".join(filter(None, words)), basin=point, province=province)

    @property
    def default_years(self) -> Years:
        if self.region is None:
            raise InputError("Say which years to fetch, as in --years 1991-2020.")
        return RECIPES[self.region].years

    def boundary(self, client: Client) -> GeoDataFrame:
        if self.basin is None and self.province is None:
            return self.known
        if self.region is None:
            return self._downloaded(client)
        with client.optional("outline", BUNDLED_OUTLINE, hydrobasins.SERVICE, natural_earth.SERVICE):
            return self._downloaded(client, RECIPES[self.region].main_id)
        return self.known

    def _downloaded(self, client: Client, main_id: int | None = None) -> GeoDataFrame:
        shape = hydrobasins.basin_at(client, *self.basin, main_id) if self.basin else None
        if self.province is not None:
            shape = natural_earth.province(client, self.province, shape)
        return read_boundary(geopandas.GeoDataFrame(geometry=[shape], crs=WGS84))

    def notes(self, km2: float) -> list[str]:
        if self.region is None:
            return []
        recipe = RECIPES[self.region]
        if min(abs(km2 / area - 1) for area in (recipe.official_km2, recipe.paper_km2)) <= AREA_TOLERANCE:
            return []
        return [
            f"The outline has {km2:,.0f} km2, the official one about {recipe.official_km2:,.0f}, and the "
            f"paper's {recipe.paper_km2:,.0f}. Check it on a map."
        ]


def _parse_point(point: LonLat | str) -> LonLat:
    try:
        lon, lat = map(float, point.split(",") if isinstance(point, str) else point)
    except ValueError:
        lon = lat = float("nan")
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise InputError(f"--basin takes a point as LON,LAT in degrees, such as -0.9,41.7; not '{point}'.")
    return lon, lat
