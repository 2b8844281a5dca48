"""A made-up region of China's size."""

from pathlib import Path

import numpy as np
import pandas as pd
import rioxarray  # noqa: F401
import shapely
import xarray as xr
from harness import flags

WEST, SOUTH, EAST, NORTH = 78, 19, 132, 52
STATIONS = 800


def heights(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return 3500 * np.exp(-(((lon - 88) / 14) ** 2) - ((lat - 33) / 8) ** 2) + 300 * (
        1 + np.sin(2 * lon) * np.cos(3 * lat)
    )


def wetness(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return np.clip(0.45 + (lon - 105) / 60 - (lat - 35) / 35, 0.04, 1)


def made_up_continent(folder: Path, years: int = 39) -> list[object]:
    """Write 9.6 million km², 800 stations and a noisy NDVI series, and return `simulate`'s flags."""
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    outline = shapely.affinity.scale(shapely.Point(105, 35).buffer(1), 23.2, 13.1)
    (folder / "boundary.geojson").write_text(shapely.to_geojson(outline))
    months = pd.date_range("1982-01", periods=12 * years, freq="MS")
    summer = (1 - np.cos(2 * np.pi * (months.month.to_numpy() - 1) / 12))[:, None] / 2

    lon, lat = random.uniform(WEST + 3, EAST - 3, STATIONS), random.uniform(SOUTH + 3, NORTH - 3, STATIONS)
    shape = len(months), STATIONS
    tmean = (
        35 - 0.8 * lat - 0.005 * heights(lon, lat) + (summer - 0.3) * 0.7 * lat + random.normal(0, 1, shape)
    )
    weather = {
        "precip": 130 * wetness(lon, lat) * (0.2 + 1.6 * summer) * random.gamma(4, 0.25, shape),
        "tmax": tmean + 6 + random.normal(0, 0.5, shape),
        "tmin": tmean - 6 + random.normal(0, 0.5, shape),
        "rh": 35 + 45 * wetness(lon, lat) + random.normal(0, 4, shape),
        "wind": random.gamma(20, 0.12, shape),
    }
    places = {"station": np.arange(STATIONS), "lon": lon, "lat": lat, "elevation": heights(lon, lat)}
    columns = places | {"date": months.strftime("%Y-%m").to_numpy()[:, None]} | weather
    table = pd.DataFrame({name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()})
    table.round(2).to_csv(folder / "stations.csv", index=False)

    axes = {"lat": np.arange(NORTH, SOUTH, -1 / 12), "lon": np.arange(WEST, EAST, 1 / 12)}
    lon, lat = np.meshgrid(axes["lon"], axes["lat"])
    xr.DataArray(heights(lon, lat), axes, name="elevation").to_netcdf(folder / "dem.nc")
    peak = np.float32(0.75 * wetness(lon, lat) * random.uniform(0.7, 1, lon.shape))
    ndvi = np.stack(
        [0.08 + peak * np.float32((0.3 + 0.7 * share) * random.uniform(0.9, 1.1)) for share in summer[:, 0]]
    )
    xr.DataArray(ndvi, {"time": months, **axes}, name="ndvi").to_netcdf(folder / "ndvi.nc")
    files = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.nc", "ndvi": "ndvi.nc"}
    return flags({key: folder / name for key, name in files.items()})
