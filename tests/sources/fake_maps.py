"""The made-up land's heights, NDVI, outlines and ET products, as the services publish them."""

import io
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from affine import Affine
from rasterio.io import MemoryFile
from rasterio.windows import Window
from sources.fake_world import height, noise

BASIN, INLAND, PROVINCE = (108.2, 39.2, 110.8, 40.8), (109.0, 39.8, 109.5, 40.2), (108.5, 39.5, 110.5, 42.0)


@cache
def dem_tile(west, south, overviews=True):
    """Cloud-optimised, with centres on whole degrees and fewer columns towards the poles."""
    width = 1200 if abs(south + 0.5) < 50 else 800
    lon, lat = np.meshgrid(west + np.arange(width) / width, south + 1 - np.arange(1200) / 1200)
    transform = Affine(1 / width, 0, west - 0.5 / width, 0, -1 / 1200, south + 1 + 0.5 / 1200)
    layout = (
        {"driver": "COG", "blocksize": 512, "overview_resampling": "average"}
        if overviews
        else {"driver": "GTiff"}
    )
    with MemoryFile() as memory:
        with memory.open(
            width=width,
            height=1200,
            count=1,
            dtype="float32",
            crs="EPSG:4326",
            transform=transform,
            compress="zstd",
            **layout,
        ) as image:
            image.write(np.float32(height(lon, lat) + noise(3).integers(-1, 2, lon.shape)), 1)
        return memory.read()


def greenness(month, half):
    return round(300 - 150 * np.cos(2 * np.pi * (month - 1) / 12) + 20 * half)


@cache
def ndvi_image(month, half):
    """Fill everywhere, but for land at 106-112 E and around the antimeridian, less a desert."""
    transform = Affine(1 / 12, 0, -180, 0, -1 / 12, 90)
    profile = {
        "width": 4320,
        "height": 2160,
        "count": 2,
        "dtype": "uint16",
        "crs": "EPSG:4326",
        "nodata": 65535,
    }
    land = np.full((2, 72, 72), [[[greenness(month, half)]], [[109]]], np.uint16)
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff", transform=transform, compress="deflate", tiled=True, sparse_ok=True, **profile
        ) as image:
            for west in (174, -180):
                image.write(land, window=Window((west + 180) * 12, (90 - 43) * 12, 72, 72))
            land[:, 30:36, 36:42] = 65535
            image.write(land, window=Window((106 + 180) * 12, (90 - 43) * 12, 72, 72))
        return memory.read()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@cache
def ndvi_archive(first, last, folder="PKU/"):
    halves = [
        (year, month, half) for year in range(first, last + 1) for month in range(1, 13) for half in (1, 2)
    ]
    return zipped({f"{folder}PKU_GIMMS_NDVI_V1.2_{y}{m:02}0{h}.tif": ndvi_image(m, h) for y, m, h in halves})


def _shapefile(name, rows):
    with tempfile.TemporaryDirectory() as folder:
        geopandas.GeoDataFrame(rows, crs="EPSG:4326").to_file(Path(folder) / f"{name}.shp")
        return zipped({path.name: path.read_bytes() for path in Path(folder).iterdir()})


@cache
def basins(name):
    river = shapely.box(*BASIN).difference(shapely.box(*INLAND))
    shapes = [river.intersection(shapely.box(west, 0, east, 90)) for west, east in ((0, 109.2), (109.2, 180))]
    shapes += [shapely.box(*INLAND), shapely.box(110.8, 39, 113, 42)]
    rows = {
        "MAIN_BAS": [4060007850, 4060007850, 4060050000, 4060001000],
        "ENDO": [0, 0, 2, 0],
        "geometry": shapes,
    }
    return _shapefile(name, rows)


@cache
def provinces(name):
    shapes = [
        shapely.box(*PROVINCE),
        shapely.box(108, 37, 111, 39.5),
        shapely.box(0, 0, 1, 1),
        shapely.box(5, 5, 6, 6),
    ]
    names = ["Inner Mongol", "Shaanxi", "Central", "Central"]
    return _shapefile(
        name, {"adm1_code": ["CHN-1838", "CHN-1804", "AAA-1", "BBB-1"], "name": names, "geometry": shapes}
    )


def reference_et(months):
    return 25 - 20 * np.cos(2 * np.pi * (months.month.to_numpy() - 1) / 12) + months.year.to_numpy() % 3


def _netcdf(variable, values, months, lat, lon, attrs, **options):
    cube = np.broadcast_to(np.float32(values)[:, None, None], (len(months), len(lat), len(lon)))
    coords = {
        "time": months,
        "lat": ("lat", lat, {"units": "degrees_north"}),
        "lon": ("lon", lon, {"units": "degrees_east"}),
    }
    with tempfile.TemporaryDirectory() as folder:
        xr.Dataset({variable: (("time", "lat", "lon"), cube, attrs)}, coords).to_netcdf(
            Path(folder) / "a.nc", **options
        )
        return (Path(folder) / "a.nc").read_bytes()


def terraclimate(west, south, east, north, months, variable="aet"):
    lon, lat = (
        (np.arange(np.floor(low * 24), high * 24) + 0.5) / 24 for low, high in ((west, east), (south, north))
    )
    packing = {variable: {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -32768}}
    return _netcdf(
        variable,
        reference_et(months),
        months,
        lat[::-1],
        lon,
        {"units": "mm"},
        engine="scipy",
        encoding=packing,
    )


def gldas(rows, columns, month):
    months = pd.DatetimeIndex([month])
    lat, lon = (
        -59.875 + 0.25 * np.arange(rows[0], rows[1] + 1),
        -179.875 + 0.25 * np.arange(columns[0], columns[1] + 1),
    )
    rate = reference_et(months) / 86400 / month.days_in_month
    return _netcdf("Evap_tavg", rate, months, lat, lon, {"units": "kg m-2 s-1"}, engine="netcdf4")
