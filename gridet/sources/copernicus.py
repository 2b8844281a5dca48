"""The Copernicus GLO-90 heights. Only the coarsest overview of each one-degree tile is downloaded."""

import math
import re
from pathlib import Path

import numpy as np
import rasterio
import shapely
import xarray as xr
from affine import Affine
from rasterio.enums import Resampling

from gridet.errors import InputError
from gridet.sources.area import Area, wrapped
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.layers import on_degrees
from gridet.sources.overviews import save_overview
from gridet.sources.service import Absent, Broken, Refused, Service
from gridet.variables import VARIABLES

SERVICE = Service(
    "copernicus",
    "Copernicus GLO-90",
    "Free under the Copernicus DEM licence; credit DLR, Airbus, the European Union and ESA.",
    connections=8,
    credit="Produced using Copernicus WorldDEM-90 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH "
    "2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved.",
)
LIST_BYTES, TILE_BYTES = 1.1e6, 0.3e6
PIXELS_A_DEGREE, MOST_PIXELS = (300, 100, 50, 20), 20e6
# The full tiles have their pixels' centres on whole degrees, which shifts their edges.
EDGE_SHIFT = 1 / 2400
PAD = 0.1

Corner = tuple[int, int]


def tile_name(lon: int, lat: int) -> str:
    lon = wrapped(lon)
    place = f"{'NS'[lat < 0]}{abs(lat):02}_00_{'EW'[lon < 0]}{abs(lon):03}_00"
    return f"Copernicus_DSM_COG_30_{place}_DEM"


def corners(area: Area) -> list[Corner]:
    """The south-west corners of the tiles that the region touches."""
    box = area.box.padded(PAD)
    return [
        (lon, lat)
        for lat in range(math.floor(box.south), math.ceil(box.north))
        for lon in range(math.floor(box.west), math.ceil(box.east))
        if area.outline.intersects(shapely.box(lon - PAD, lat - PAD, lon + 1 + PAD, lat + 1 + PAD))
    ]


class Heights:
    def __init__(self, client: Client) -> None:
        self._store = Store(client, SERVICE)
        self._listed = self._store.download("tileList.txt", "tileList.txt", _read_list)

    def over(self, area: Area) -> xr.DataArray:
        """Metres as (y, x): 0 at sea, and NaN in tiles that the region does not touch."""
        wanted, box = corners(area), area.box.padded(PAD)
        (west, south), (east, north) = np.min(wanted, axis=0), np.max(wanted, axis=0) + 1
        degrees = (east - west) * (north - south)
        side = next(
            (side for side in PIXELS_A_DEGREE if degrees * side**2 <= MOST_PIXELS), PIXELS_A_DEGREE[-1]
        )
        mosaic, land = np.full(((north - south) * side, (east - west) * side), np.nan, np.float32), False
        tiles = self._store.each(lambda corner: self._tile(corner, side), wanted)
        for (lon, lat), tile in zip(wanted, tiles, strict=True):
            row, column = (north - 1 - lat) * side, (lon - west) * side
            mosaic[row : row + side, column : column + side] = 0 if tile is None else tile.round()
            land |= tile is not None
        if not land:
            raise InputError(
                "The region lies wholly at sea, by the Copernicus heights. Check the boundary's coordinate "
                "system, and that longitude comes before latitude."
            )
        transform = Affine(1 / side, 0, west - EDGE_SHIFT, 0, -1 / side, north + EDGE_SHIFT)
        heights = on_degrees(mosaic, transform, "elevation", VARIABLES["elevation"].attributes)
        return heights.sel(x=slice(box.west, box.east), y=slice(box.north, box.south))

    def at(self, lon: float, lat: float) -> float:
        side = PIXELS_A_DEGREE[0]
        tile = self._tile((math.floor(lon), math.floor(lat)), side)
        return (
            0.0 if tile is None else round(float(tile[side - 1 - int(lat % 1 * side), int(lon % 1 * side)]))
        )

    def _tile(self, corner: Corner, side: int) -> np.ndarray | None:
        """One tile's heights, or None for sea: a tile that both the list and the server lack."""
        name = tile_name(*corner)

        def read(path: Path) -> np.ndarray:
            with rasterio.open(path) as image:
                if not np.allclose(image.bounds[:2], (wrapped(corner[0]), corner[1]), atol=0.01):
                    raise Broken("the tile is of another place")
                return image.read(1, out_shape=(side, side), resampling=Resampling.average, masked=True)

        def make(base: str, path: Path) -> None:
            try:
                save_overview(self._store, f"{base}/{name}/{name}.tif", path)
            except Refused as error:  # how a bucket that hides its listing says 404
                raise Absent(error.what) from error

        try:
            tile = self._store.get(f"{name}.tif", make, read, optional=name not in self._listed)
        except Absent:
            return None
        return np.ma.filled(tile, np.nan)


def _read_list(path: Path) -> set[str]:
    names = path.read_text(encoding="ascii").split()
    if not names or not all(re.fullmatch(r"Copernicus_DSM_COG_30_\w{14}_DEM/?", name) for name in names):
        raise Broken("the reply is not the whole list of tiles")
    return {name.rstrip("/") for name in names}
