"""River basins from HydroBASINS, level 6."""

import shapely

from gridet.errors import InputError
from gridet.grid import read_zones
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.service import Service

OWN_BOUNDARY = "Or download the outline in a browser, and give it as --boundary FILE."
SERVICE = Service(
    "hydrobasins",
    "HydroBASINS",
    "Free for any use under the HydroSHEDS licence; read it before you pass the outline on.",
    way_around=OWN_BOUNDARY,
    credit="HydroBASINS, version 1c, under the HydroSHEDS licence (hydrosheds.org).",
)
BYTES = 12_871_684
# Generous boxes (west, south, east, north) of the files. Each that holds the point is tried, in this order.
CONTINENTS = {
    "as": (57, 0, 152, 57),
    "eu": (-26, 12, 71, 83),
    "af": (-20, -36, 56, 39),
    "na": (-139, 5, -52, 63),
    "sa": (-93, -57, -32, 16),
    "au": (94, -56, 180, 25),
    "si": (58, 45, 180, 82),
    "ar": (-180, 50, -60, 84),
    "gr": (-74, 59, -11, 84),
}


def basin_at(client: Client, lon: float, lat: float, main_id: int | None = None) -> shapely.Geometry:
    """The whole river basin in which the point lies, or that of `main_id` on the point's continent.

    Inland drainage that the basin encloses counts as part of it, as it does for basin authorities.
    """
    store, point = Store(client, SERVICE), shapely.Point(lon, lat)
    for continent, box in CONTINENTS.items():
        if shapely.box(*box).intersects(point):
            name = f"hybas_{continent}_lev06_v1c.zip"
            basins = store.download_archive(
                name, name, lambda path: read_zones(path)[["MAIN_BAS", "geometry"]]
            )
            found = basins["MAIN_BAS"][basins["MAIN_BAS"] == main_id if main_id else basins.intersects(point)]
            if len(found):
                whole = shapely.union_all(basins.geometry[basins["MAIN_BAS"] == found.iloc[0]].values)
                return shapely.union_all(
                    shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(whole)))
                )
    raise InputError(
        f"HydroBASINS has no basin at longitude {lon:g}, latitude {lat:g}. Give --basin a point on land, "
        "longitude first, or give your own --boundary."
    )
