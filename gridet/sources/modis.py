"""MODIS NDVI (MOD13A1) on Microsoft's Planetary Computer. Only overviews of its tiles are downloaded."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import rasterio

from gridet.sources.area import Box
from gridet.sources.cache import UNREADABLE, Store
from gridet.sources.client import Client
from gridet.sources.overviews import save_overview
from gridet.sources.sampling import Image, PixelSampler
from gridet.sources.service import Absent, Broken, Service

SERVICE = Service(
    "planetary",
    "MODIS NDVI",
    "NASA; free to use with credit.",
    connections=8,
    credit="NASA's MOD13A1, version 6.1, through Microsoft's Planetary Computer.",
    stand_in="Months without NDVI take the mean seasonal cycle.",
)
# The first months are shared with PKU GIMMS. The archive was last added to in June 2025.
FIRST_MONTH, LAST_MONTH = pd.Timestamp("2020-01-01"), pd.Timestamp("2025-06-01")
NDVI, RELIABILITY = "500m_16_days_NDVI", "500m_16_days_pixel_reliability"
SCALE, LOWEST, CLOUD, DAYS = 1e-4, -2000, 3, 16
WIDTH, TILE_DEGREES, TILE_YEAR_BYTES = 300, 10, 23 * 0.4e6
TOKEN = "sas/v1/token/modiseuwest/modis-061-cogs"
PAGE, MOST_PAGES = 250, 200
# Aqua's composites share the collection, as MYD13A1.
_TERRA = re.compile(r"MOD13A1\.A(\d{7})\.(h\d\dv\d\d)\.061\.\d+")


class _Composite(NamedTuple):
    id: str
    start: pd.Timestamp
    addresses: dict[str, str]


def download_bytes(box: Box, months: pd.DatetimeIndex) -> float:
    tiles = ((box.east - box.west) / TILE_DEGREES + 1) * ((box.north - box.south) / TILE_DEGREES + 1)
    return tiles * len(months) / 12 * TILE_YEAR_BYTES


def monthly_ndvi(client: Client, pixels: PixelSampler, months: pd.DatetimeIndex) -> np.ndarray:
    """The mean NDVI of `months` in `pixels`, without clouds. NaN where there is none."""
    store = Store(client, SERVICE)
    found = {
        composite.id.rpartition(".")[0]: composite  # of two editions, the later stays
        for piece, _ in pixels.box.pieces()
        for year in months.year.unique()
        for composite in _search(store, piece, year)
    }
    token = cache(lambda: client.persist(SERVICE, "a token", lambda base: _token(client, base)))

    def band(composite: _Composite, asset: str) -> Image:
        def make(_: str, path: Path) -> None:
            save_overview(store, f"{composite.addresses[asset]}?{token()}", path, WIDTH)

        return store.get(f"{composite.id}_{asset}.tif", make, _read_band, optional=True)

    def one(composite: _Composite) -> Image | None:
        try:
            counts, transform, crs = band(composite, NDVI)
            clear = counts >= LOWEST
            if RELIABILITY in composite.addresses:
                quality = band(composite, RELIABILITY).values
                clear &= quality != CLOUD if quality.shape == clear.shape else True
        except Absent:
            return None
        return Image(np.where(clear, counts * SCALE, np.nan), transform, crs)

    composites = [composite for composite in found.values() if _days_in(months, composite).any()]
    sums, weights = np.zeros((2, len(months), *pixels.shape), np.float32)
    for composite, tile in zip(composites, store.each(one, composites), strict=True):
        if tile is None:
            continue
        days, values = _days_in(months, composite), pixels.means(tile)
        for month in np.flatnonzero(days):
            sums[month] += days[month] * np.nan_to_num(values)
            weights[month] += days[month] * np.isfinite(values)
    return sums / np.where(weights > DAYS / 2, weights, np.nan)


def _days_in(months: pd.DatetimeIndex, composite: _Composite) -> np.ndarray:
    """How many of the composite's days fall in each month."""
    own = pd.date_range(composite.start, periods=DAYS).to_numpy().astype("datetime64[M]")
    return (months.to_numpy().astype("datetime64[M]")[:, None] == own).sum(axis=1)


def _search(store: Store, box: Box, year: int) -> list[_Composite]:
    edges = [round(float(edge), 3) for edge in box]
    period = f"{year}-01-01T00:00:00Z/{year}-12-31T23:59:59Z"

    def make(base: str, path: Path) -> None:
        query = {"collections": ["modis-13A1-061"], "bbox": edges, "datetime": period, "limit": PAGE}
        items = []
        for _ in range(MOST_PAGES):
            with store.client.request(SERVICE, f"{base}/stac/v1/search", method="POST", body=query) as reply:
                try:
                    page = reply.json()
                    items += page["features"]
                    following = [link["body"] for link in page.get("links", ()) if link["rel"] == "next"]
                except UNREADABLE as error:
                    raise Broken("the reply is not a list of tiles") from error
            if not following:
                break
            query |= following[0]
        path.write_text(json.dumps(items), encoding="utf-8")

    return store.get(f"search_{'_'.join(map(str, edges))}_{year}.json", make, _read_items)


def _read_items(path: Path) -> list[_Composite]:
    return [
        _Composite(
            item["id"],
            pd.to_datetime(terra[1], format="%Y%j"),
            {name: item["assets"][name]["href"] for name in (NDVI, RELIABILITY) if name in item["assets"]},
        )
        for item in sorted(json.loads(path.read_bytes()), key=lambda item: item["id"])
        if (terra := _TERRA.fullmatch(item["id"])) and NDVI in item["assets"]
    ]


def _token(client: Client, base: str) -> str:
    with client.request(SERVICE, f"{base}/{TOKEN}") as reply:
        try:
            return reply.json()["token"]
        except UNREADABLE as error:
            raise Broken("the reply holds no token") from error


def _read_band(path: Path) -> Image:
    with rasterio.open(path) as image:
        if image.crs is None:
            raise Broken("the tile has no coordinate system")
        return Image(image.read(1), image.transform, image.crs.to_wkt())
