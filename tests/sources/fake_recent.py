"""The made-up land's newest records and its land cover, as the services publish them."""

import json
from functools import cache

import numcodecs
import numpy as np
import pandas as pd
from affine import Affine
from rasterio.io import MemoryFile
from sources import fake_maps as maps
from sources import fake_world as world

SSOD_HEADER = (
    "STATION,Station_name,DATE,Year,Month,Day,LATITUDE,LONGITUDE,ELEVATION,mean_temperature+,"
    "mean_dew_point_temperature+,mean_sea_level_pressure+,mean_station_level_pressure+,mean_visibility+,"
    "mean_wind_speed+,max_wind_speed,max_wind_gust,max_temperature+,min_temperature+,total_precipitation+,"
    "snow_depth,observed_pres_wx"
)
# SSOD's extremes lie this much closer to the mean than GSOD's, and it has these shares of wind and rain.
SSOD_SQUEEZE, SSOD_WIND, SSOD_RAIN = 1.2, 0.85, 0.8
LAKE = (108.6, 39.6, 108.7, 39.7)
# Each later sensor's own scale, and a summer in each one's years that is less green.
MODIS_BIAS, STAR_GAIN, STAR_BIAS, DROUGHTS, DROUGHT = 0.06, 0.6, 0.02, ("2023-07", "2026-07"), -0.1
SINUSOIDAL, TILE_METRES = "+proj=sinu +R=6371007.181", 1111950.5197


def ssod_id(usaf):
    """Some ids hold the WMO number, and others an airport's code."""
    return f"CHM000{usaf[:5]}" if int(usaf[4]) % 2 else f"CHI0000Z{usaf[2:5]}"


def ghcnh_sites(stations, header=True):
    rows = ["GHCN_ID,LATITUDE,LONGITUDE,ELEVATION,STATE,NAME,GSN,(US)HCN_(US)CRN,WMO_ID"] * header
    for usaf, (lon, lat, _) in stations.items():
        rows.append(f"{ssod_id(usaf)},{lat + 0.05},{lon},-999.9,,TOWN,,,{usaf[:5]}")
    return "\n".join([*rows, ""]).encode()


@cache
def ssod_year(usaf, lon, lat, habit, year, end):
    """Dry days are left blank, as at Hangzhou."""
    days = world.truth(lon, lat).loc[str(year)].loc[:end]
    names = [
        name
        for column in SSOD_HEADER.split(",")
        for name in ([column[:-1], f"{column[:-1]}_Measurement_Code"] if column[-1] == "+" else [column])
    ]
    table = pd.DataFrame("", days.index, names).assign(
        STATION=ssod_id(usaf),
        DATE=days.index.strftime("%Y-%m-%d"),
        mean_temperature=days["tmean"],
        mean_dew_point_temperature=days["dewpoint"],
        mean_station_level_pressure=days["pressure"],
        mean_wind_speed=days["wind"] * SSOD_WIND,
        max_temperature=days["tmax"] - SSOD_SQUEEZE,
        min_temperature=days["tmin"] + SSOD_SQUEEZE,
        total_precipitation=(days["precip"] * SSOD_RAIN).where((days["precip"] > 0) & (habit != "no gauge")),
        total_precipitation_Measurement_Code=np.where(days["precip"] > 0, "G", "I"),
    )
    return table.to_csv(index=False, na_rep="-9999.9", float_format="%.1f").encode()


class PowerStore:
    """One of NASA POWER's Zarr stores. Its time axis runs far ahead, and unwritten chunks are absent."""

    CHUNKS, BLOSC = (2000, 15, 15), numcodecs.Blosc()
    # The first day, and how many days it runs behind.
    SPANS = {
        "merra2": ("1980-12-31", 45),
        "geosit": ("2019-12-31", 2),
        "srb": ("1984-01-01", 0),
        "syn1deg": ("2001-01-01", 150),
        "flashflux": ("2022-01-01", 7),
    }
    UNITS = {"PRECTOTCORR": "kg m-2 s-1", "T2M": "K", "T2M_MAX": "C", "T2M_MIN": "C", "T2MDEW": "C"}
    UNITS |= {"WS2M": "m/s", "PS": "kPa"}

    def __init__(self, name, today):
        first, lag = self.SPANS[name]
        self.name, self.end, self.sunny = (
            name,
            today - pd.Timedelta(days=lag),
            name not in ("merra2", "geosit"),
        )
        self.days = pd.date_range(first, "2000-12-31" if name == "srb" else "2029-12-31")
        self.axes = {
            "time": np.arange(len(self.days)),
            "lat": np.arange(-89.5, 90) if self.sunny else np.arange(-90, 90.1, 0.5),
            "lon": np.arange(-179.5, 180) if self.sunny else np.arange(-180, 180, 0.625),
        }

    def get(self, key):
        variable, _, chunk = key.partition("/")
        if key == ".zmetadata":
            return json.dumps({"metadata": self._metadata(), "zarr_consolidated_format": 1}).encode()
        if variable in self.axes:
            return self.BLOSC.encode(self.axes[variable].astype("<f8"))
        days, lat, lon = (
            axis[int(number) * size :][:size]
            for axis, number, size in zip(
                (self.days, self.axes["lat"], self.axes["lon"]), chunk.split("."), self.CHUNKS, strict=True
            )
        )
        days, values = days[days <= self.end], np.full(self.CHUNKS, np.nan, "<f4")
        if days.empty:
            return None
        values[: len(days), : len(lat), : len(lon)] = self._values(variable, days, lat[:, None], lon)
        return self.BLOSC.encode(values)

    def _values(self, variable, days, lat, lon):
        """The weather of one place, warmer to the east and sunnier to the north. The quick stores err."""
        truth = world.truth(108.75, 39.5).reindex(days)
        series = {
            "PRECTOTCORR": truth["precip"] / 86400,
            "T2M": truth["tmean"] + 273.15 + (self.name == "geosit"),
            "T2M_MAX": truth["tmax"],
            "T2M_MIN": truth["tmin"],
            "T2MDEW": truth["dewpoint"],
            "WS2M": truth["wind"] * 0.75,
            "PS": truth["pressure"] / 10,
            "ALLSKY_SFC_SW_DWN": truth["radiation"] / 0.0864,
        }[variable].to_numpy()[:, None, None]
        if self.sunny:
            return series * (1 + 0.01 * (lat - 39.5) + 0 * lon)
        return series + (0.1 * (lon % 10 - 8.75) + 0 * lat) * variable.startswith("T2M")

    def _metadata(self):
        def array(name, shape, chunks, dtype, dims, units):
            layout = {"shape": shape, "chunks": chunks, "dtype": dtype, "order": "C", "fill_value": "NaN"}
            layout |= {"compressor": self.BLOSC.get_config(), "filters": None, "zarr_format": 2}
            return {f"{name}/.zarray": layout, f"{name}/.zattrs": {"_ARRAY_DIMENSIONS": dims, "units": units}}

        metadata, shape = {".zgroup": {"zarr_format": 2}}, [len(axis) for axis in self.axes.values()]
        units = [f"days since {self.days[0]:%Y-%m-%d}", "degrees_north", "degrees_east"]
        for name, size, unit in zip(self.axes, shape, units, strict=True):
            metadata |= array(name, [size], [size], "<f8", [name], unit)
        for name, unit in ({"ALLSKY_SFC_SW_DWN": "W m-2"} if self.sunny else self.UNITS).items():
            metadata |= array(name, shape, self.CHUNKS, "<f4", list(self.axes), unit)
        return metadata


def true_ndvi(month):
    usual = np.mean([maps.greenness(month.month, half) for half in (1, 2)]) / 1000
    return usual + DROUGHT * (f"{month:%Y-%m}" in DROUGHTS)


def _image(values, transform, crs, **layout):
    with MemoryFile() as memory:
        shape = {"height": values.shape[0], "width": values.shape[1], "count": 1, "dtype": values.dtype}
        with memory.open(crs=crs, transform=transform, compress="deflate", **shape, **layout) as image:
            image.write(values, 1)
        return memory.read()


def modis_search(query, address):
    """Terra's and Aqua's composites of one tile, thirty to a page."""
    year, skipped = query["datetime"][:4], int(query.get("token", 0))
    items = [
        {
            "id": (name := f"{platform}13A1.A{year}{day:03}.h26v05.061.2025000000000"),
            "properties": {"datetime": None},
            "assets": {
                f"500m_16_days_{band}": {"href": f"{address}/blob/{name}_{band}.tif"}
                for band in ("NDVI", "pixel_reliability")
            },
        }
        for day in range(1, 366, 16)
        for platform in ("MOD", "MYD")
        if f"{year}{day:03}" < "2025175"
    ]
    more = [{"rel": "next", "body": query | {"token": skipped + 30}}] * (len(items) > skipped + 30)
    return json.dumps({"features": items[skipped : skipped + 30], "links": more}).encode()


def modis_band(start, band):
    """One composite in August 2023 is under cloud."""
    cloudy = f"{start:%Y%j}" == "2023225"
    ndvi = np.mean([true_ndvi(day) for day in pd.date_range(start, periods=16)]) + MODIS_BIAS
    return _modis_tile((0 if cloudy else round(ndvi * 1e4)) if band == "NDVI" else 3 * cloudy)


@cache
def _modis_tile(value):
    transform = Affine(TILE_METRES / 120, 0, 8 * TILE_METRES, 0, -TILE_METRES / 120, 4.2 * TILE_METRES)
    values = np.full((120, 120), value, np.int16)
    values[::2, ::2] = -3000
    return _image(values, transform, SINUSOIDAL, driver="GTiff")


@cache
def star_week(start):
    values = np.full((260, 720), -9999, np.float32)
    values[60:80, 570:586] = STAR_GAIN * true_ndvi(start + pd.Timedelta(days=3)) + STAR_BIAS
    return _image(values, Affine(0.5, 0, -180, 0, -0.5, 75), "EPSG:4326", driver="GTiff")


@cache
def worldcover_tile(west, south):
    """Grass with a lake. The real tiles have eight times as many pixels along a side."""
    lon, lat = west + (np.arange(4500) + 0.5) / 1500, south + 3 - (np.arange(4500)[:, None] + 0.5) / 1500
    lake = (lon > LAKE[0]) & (lon < LAKE[2]) & (lat > LAKE[1]) & (lat < LAKE[3])
    transform = Affine(1 / 1500, 0, west, 0, -1 / 1500, south + 3)
    classes = np.where(lake, np.uint8(80), np.uint8(30))
    return _image(classes, transform, "EPSG:4326", driver="COG", nodata=0, overview_resampling="nearest")
