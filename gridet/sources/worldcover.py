"""ESA WorldCover 2021, from the overviews of its three-degree tiles."""

import math
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from gridet.grid.settings import WGS84
from gridet.sources.area import Box, wrapped
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.overviews import save_overview
from gridet.sources.service import Absent, Broken, Refused, Service, SourceError

SERVICE = Service(
    "worldcover",
    "ESA WorldCover",
    "CC BY 4.0; credit doi:10.5281/zenodo.7254221.",
    connections=8,
    credit="© ESA WorldCover project 2021, which contains modified Copernicus Sentinel data (2021) processed "
    "by the ESA WorldCover consortium. CC BY 4.0, doi:10.5281/zenodo.7254221.",
    stand_in="The config names no land cover.",
)
CLASSES, NO_DATA = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100), 0
DEGREES, PAD = 3, 0.1
# Pixels along a tile: about 150, 300 and 600 m. They are far finer than a run's cells, which take shares.
SIDES, MOST_PIXELS = (2250, 1125, 562), 60e6
HEADER_BYTES, BYTES_A_PIXEL = 2**16, 0.15

Corner = tuple[int, int]


def tile_name(lon: int, lat: int) -> str:
    """
    >>> tile_name(108, 39), tile_name(-3, -3), tile_name(180, 0)
    ('N39E108', 'S03W003', 'N00W180')
    """
    lon = wrapped(lon)
    return f"{'NS'[lat < 0]}{abs(lat):02}{'EW'[lon < 0]}{abs(lon):03}"


def download_bytes(box: Box) -> float:
    lons, lats, side = _tiling(box)
    return len(lons) * len(lats) * (HEADER_BYTES + BYTES_A_PIXEL * side**2)


def write_classes(client: Client, box: Box, path: Path) -> None:
    """Write the classes over `box` as a GeoTIFF. The open sea has no tiles, and no class."""
    store, (lons, lats, side) = Store(client, SERVICE), _tiling(box)
    corners = [(lon, lat) for lat in lats for lon in lons]
    mosaic = np.full((len(lats) * side, len(lons) * side), NO_DATA, np.uint8)
    for (lon, lat), tile in zip(corners, store.each(lambda at: _tile(store, at, side), corners), strict=True):
        row, column = (lats[-1] - lat) // DEGREES * side, (lon - lons[0]) // DEGREES * side
        mosaic[row : row + side, column : column + side] = tile
    if not mosaic.any():
        raise SourceError(f"{SERVICE.title} has no tile of the region.")
    transform = Affine(DEGREES / side, 0, lons[0], 0, -DEGREES / side, lats[-1] + DEGREES)
    layout = {
        "height": mosaic.shape[0],
        "width": mosaic.shape[1],
        "count": 1,
        "dtype": "uint8",
        "tiled": True,
    }
    with rasterio.open(
        path, "w", "GTiff", crs=WGS84, transform=transform, nodata=NO_DATA, compress="deflate", **layout
    ) as image:
        image.write(mosaic, 1)
        image.update_tags(title="ESA WorldCover 2021", license=SERVICE.credit)


def _tiling(box: Box) -> tuple[range, range, int]:
    """The tiles' western and southern edges, and the pixels along each."""
    box = box.padded(PAD)
    lons, lats = (
        range(math.floor(low / DEGREES) * DEGREES, math.ceil(high), DEGREES)
        for low, high in ((box.west, box.east), (box.south, box.north))
    )
    fitting = (side for side in SIDES if len(lons) * len(lats) * side**2 <= MOST_PIXELS)
    return lons, lats, next(fitting, SIDES[-1])


def _tile(store: Store, corner: Corner, side: int) -> np.ndarray | int:
    name = f"ESA_WorldCover_10m_2021_v200_{tile_name(*corner)}_Map.tif"

    def read(path: Path) -> np.ndarray:
        with rasterio.open(path) as image:
            if not np.allclose(image.bounds[:2], (wrapped(corner[0]), corner[1]), atol=0.01):
                raise Broken("the tile is of another place")
            classes = image.read(1, out_shape=(side, side))
        if not np.isin(classes, (NO_DATA, *CLASSES)).all():
            raise Broken("the tile holds values that are not its classes")
        return classes

    def make(base: str, path: Path) -> None:
        try:
            save_overview(store, f"{base}/v200/2021/map/{name}", path, side, HEADER_BYTES)
        except Refused as error:  # how a bucket that hides its listing says 404
            raise Absent(error.what) from error

    try:
        return store.get(f"{side}_{name}", make, read, optional=True)
    except Absent:
        return NO_DATA
