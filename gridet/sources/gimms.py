"""PKU GIMMS NDVI 1.2, consolidated with MODIS: half-monthly, at 1/12 degree."""

import math
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import xarray as xr
from affine import Affine
from rasterio.io import MemoryFile
from rasterio.windows import Window

from gridet.grid.layers.ndvi import PKU_BARE, PKU_SCALE
from gridet.sources.area import Area, Box
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.layers import on_degrees
from gridet.sources.service import Broken, Service, Years, overlap
from gridet.sources.zenodo import Archive
from gridet.variables import VARIABLES

SERVICE = Service(
    "zenodo",
    "PKU GIMMS NDVI",
    "CC BY 4.0; credit doi:10.5281/zenodo.8253971.",
    connections=2,
    per_minute=120,
    credit="PKU GIMMS NDVI, version 1.2. CC BY 4.0, doi:10.5281/zenodo.8253971.",
)
RECORD, YEARS = 8253971, (1982, 2022)
ARCHIVE_BYTES = {
    (1982, 1990): 595833567,
    (1991, 2000): 660400157,
    (2001, 2010): 646081048,
    (2011, 2022): 775074040,
}
PIXELS_A_DEGREE, SHAPE, HIGHEST = 12, (2160, 4320), 1000
# An archive is taken whole if more than this share of it is needed.
WHOLE_SHARE = 0.7
CYCLE_YEARS = 5
PAD = 0.3
GOOD, INTERPOLATED, SNOW, CLOUD = range(4)


def years_for(years: Years) -> Years:
    """The years to get. Those beyond the record take the mean cycle of the rest, which needs a few years."""
    first, last = years
    if last > YEARS[1]:
        first = min(first, YEARS[1] - CYCLE_YEARS + 1)
    if first < YEARS[0]:
        last = max(last, YEARS[0] + CYCLE_YEARS - 1)
    return max(first, YEARS[0]), min(last, YEARS[1])


def download_bytes(years: Years) -> float:
    shares = {span: _share(years_for(years), span) for span in ARCHIVE_BYTES}
    return sum(ARCHIVE_BYTES[span] * (1 if share > WHOLE_SHARE else share) for span, share in shares.items())


def monthly_ndvi(client: Client, area: Area, box: Box, years: Years, scratch: Path) -> xr.Dataset:
    """Lazy `ndvi` over `box`, and the share of each month that is `bare`, or `flagged` by QC.

    The product's fill means "not vegetated" as well as sea. It is bare ground inside the region, and
    wherever the pixel is green at some time; the rest stays missing. Half months under cloud are left out,
    and so are those under snow, unless the pixel has snow then in most years.
    """
    first, last = years = years_for(years)
    months = pd.date_range(f"{first}-01", f"{last}-12", freq="MS")
    west, south, east, north = (edge * PIXELS_A_DEGREE for edge in box.padded(PAD))
    columns = np.arange(math.floor(west), math.ceil(east))
    top, height = math.ceil(north), math.ceil(north) - math.floor(south)
    window = Window(0, SHAPE[0] // 2 - top, SHAPE[1], height)

    def crop(content: bytes) -> np.ndarray:
        with MemoryFile(content) as memory, memory.open() as image:
            if image.shape != SHAPE or image.dtypes != ("uint16",) * 2:
                raise Broken("it is not a global image of two 16-bit bands")
            return image.read(window=window)[..., (columns + SHAPE[1] // 2) % SHAPE[1]]

    store, members = Store(client, SERVICE), []
    for span in ARCHIVE_BYTES:
        archive = Archive(store, RECORD, f"PKU_GIMMS_NDVI_AVHRR_MODIS_consolidated_{span[0]}_{span[1]}.zip")
        if _share(years, span) > WHOLE_SHARE:
            archive.download()
        due = months[(months.year >= span[0]) & (months.year <= span[1])]
        members += [
            (archive, f"PKU_GIMMS_NDVI_V1.2_{month:%Y%m}0{half}.tif") for month in due for half in (1, 2)
        ]
    halves = np.memmap(scratch / "ndvi", np.uint16, "w+", shape=(len(members), height, len(columns)))
    quality = np.memmap(scratch / "quality", np.uint8, "w+", shape=halves.shape)
    snowy_years = np.zeros((24, *halves.shape[1:]), np.uint8)
    green = np.zeros(halves.shape[1:], bool)
    images = store.each(lambda member: member[0].read(member[1], crop), members)
    for number, (counts, codes) in enumerate(images):
        halves[number], quality[number] = counts, quality_of(codes)
        snowy_years[number % 24] += quality[number] == SNOW
        green |= counts <= HIGHEST

    transform = Affine.scale(1 / PIXELS_A_DEGREE) @ Affine(1, 0, columns[0], 0, -1, top)
    pixels = on_degrees(green, transform, "green", {})
    land = green | area.near(*np.meshgrid(pixels["x"], pixels["y"]), 0.5 / PIXELS_A_DEGREE)
    pairs, flags = (
        dask.array.from_array(values.reshape(-1, 2, *green.shape), chunks=(12, 2, -1, -1), name=False)
        for values in (halves, quality)
    )
    usual_snow = (snowy_years > (last - first + 1) / 2).reshape(12, 2, *green.shape)
    usual_snow = dask.array.concatenate([dask.array.from_array(usual_snow)] * (last - first + 1))
    bare, kept = pairs > HIGHEST, (flags < SNOW) | (flags == SNOW) & usual_snow
    sums = (np.where(bare, PKU_BARE, pairs * np.float32(PKU_SCALE)) * kept).sum(axis=1)
    layers = {
        "ndvi": (sums / np.where(kept.any(axis=1), kept.sum(axis=1), np.nan), VARIABLES["ndvi"].attributes),
        "flagged": (
            (flags != GOOD).mean(axis=1),
            {"long_name": "share of the month marked as interpolated, snow or cloud", "units": "1"},
        ),
        "bare": (
            bare.mean(axis=1),
            {"long_name": f"share of the month without vegetation, set to {PKU_BARE}", "units": "1"},
        ),
    }
    return xr.Dataset(
        {
            name: on_degrees(
                np.where(land, values, np.nan).astype(np.float32), transform, name, attrs, months
            )
            for name, (values, attrs) in layers.items()
        },
        attrs={"title": "Monthly means of PKU GIMMS NDVI 1.2", "license": SERVICE.terms},
    )


def quality_of(codes: np.ndarray) -> np.ndarray:
    """Decode the quality band. Its tens digit is AVHRR's and its last digit MODIS's; 9 is "does not apply".

    >>> quality_of(np.array([109, 990, 991, 119, 994, 129, 992, 993, 65535])).tolist()
    [0, 0, 0, 1, 1, 2, 2, 3, 0]
    """
    avhrr, modis = codes // 10 % 10, codes % 10
    found = [codes > 999, modis == 3, (avhrr == 2) | (modis == 2), (avhrr == 1) | (modis == 4)]
    return np.select(found, [GOOD, CLOUD, SNOW, INTERPOLATED], GOOD)


def _share(years: Years, span: Years) -> float:
    shared = overlap(years, span)
    return (shared[1] - shared[0] + 1) / (span[1] - span[0] + 1) if shared else 0
