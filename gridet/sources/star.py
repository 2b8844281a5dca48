"""NOAA STAR's smoothed NDVI from VIIRS: weekly, at 4 km."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from rasterio.windows import Window

from gridet.grid.settings import WGS84
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.sampling import Image, PixelSampler
from gridet.sources.service import Broken, Service

SERVICE = Service(
    "star",
    "NOAA STAR NDVI",
    "NOAA; free to use with credit.",
    connections=2,
    credit="NOAA Center for Satellite Applications and Research (STAR), Vegetation Health Products.",
    stand_in="Months without NDVI take the mean seasonal cycle.",
)
FIRST_MONTH, FILE_BYTES = pd.Timestamp("2024-01-01"), 35e6
FILL, INTEGER_SCALE = -999, 1e-3


def middle_week(month: pd.Timestamp) -> int:
    """The week that holds the 15th. Week w starts on day 7 (w - 1) + 1, and leap years keep the same weeks.

    >>> middle_week(pd.Timestamp("2024-01-01")), middle_week(pd.Timestamp("2024-07-01"))
    (3, 28)
    """
    return (pd.Timestamp(2001, month.month, 15).day_of_year - 1) // 7 + 1


def monthly_ndvi(client: Client, pixels: PixelSampler, months: pd.DatetimeIndex) -> np.ndarray:
    """NDVI in `months` in `pixels`. NaN where there is none.

    Each file holds the world, and is smoothed over several weeks already, so one week stands for its month.
    """
    store, box = Store(client, SERVICE), pixels.box

    def read(path: Path) -> Image:
        with rasterio.open(path) as image:
            if image.transform.is_identity:
                raise Broken("the image does not say where it lies")
            top, bottom = (image.index(0, lat)[0] for lat in (box.north, box.south))
            top, bottom = np.clip([top - 1, bottom + 2], [0, 1], [image.height - 1, image.height])
            raw = image.read(1, window=Window(0, top, image.width, bottom - top))
            transform = image.transform @ Affine.translation(0, top)
        ndvi = np.where(raw > FILL, raw * (INTEGER_SCALE if raw.dtype.kind in "iu" else 1), np.nan)
        return Image(np.where(np.abs(ndvi) <= 1, ndvi, np.nan), transform, WGS84)

    def one(month: pd.Timestamp) -> Image | None:
        name = f"VHP.G04.C07.j01.P{month.year}{middle_week(month):03}.SM.SMN.tif"
        return store.download_if_there(name, name, read, until=month + pd.offsets.MonthEnd())

    nothing = np.full(pixels.shape, np.nan, np.float32)
    weeks = store.each(one, list(months))
    return np.stack([pixels.means(week) if week else nothing for week in weeks])
