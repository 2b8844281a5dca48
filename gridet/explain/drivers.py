"""The drivers of ET: their names, and their grids."""

from collections.abc import Sequence

import dask.array as da
import numpy as np
import xarray as xr

from gridet.mapping import Run
from gridet.physics.years import calendar_means

# Each feature's label, and the driver whose contribution it is part of.
FEATURES = {
    "precip": ("Rain in the month (mm)", "rain"),
    "precip_last": ("Rain in the month before (mm)", "rain"),
    "precip_recent": ("Rain 2 to 3 months before (mm)", "rain"),
    "precip_earlier": ("Rain 4 to 12 months before (mm)", "rain"),
    "precip_normal": ("Mean yearly rain (mm)", "rain"),
    "tmean": ("Temperature (°C)", "temperature"),
    "ndvi": ("NDVI", "vegetation"),
    "ndvi_peak": ("NDVI in the greenest season", "vegetation"),
    "radiation": ("Radiation (MJ/m² a day)", "radiation"),
    "sunshine": ("Sunshine (h)", "radiation"),
    "rh": ("Humidity (%)", "humidity"),
    "wind": ("Wind (m/s)", "wind"),
    "pressure": ("Pressure (hPa)", "pressure"),
    "elevation": ("Elevation (m)", "elevation"),
    "lon": ("Longitude (°)", "position"),
    "lat": ("Latitude (°)", "position"),
    "year": ("Year", "year"),
    "month": ("Month", "month"),
    "irrigated": ("Irrigated share", "irrigation"),
    "water": ("Share of open water", "land cover"),
    "trees": ("Share of trees", "land cover"),
    "deciduous": ("Share of deciduous trees", "land cover"),
    "crops": ("Share of crops", "land cover"),
    "woody": ("Share of trees and shrubs", "land cover"),
    "grass": ("Share of grass", "land cover"),
    "ndvi_height": ("Usual NDVI within its yearly range", "vegetation"),
    "ndvi_top": ("NDVI in the greenest month", "vegetation"),
    "warming": ("Warming since last month (°C)", "temperature"),
    "tmean_season": ("Temperature less its yearly mean (°C)", "temperature"),
    "tmean_normal": ("Mean yearly temperature (°C)", "temperature"),
    "tmean_range": ("Warmest less coldest month (°C)", "temperature"),
    "greening": ("Rise of NDVI since last month", "vegetation"),
    "ndvi_season": ("NDVI less its yearly mean", "vegetation"),
    "summer_rain": ("Rain's lean toward summer", "rain"),
    "drying": ("Epa less Ee (mm)", "derived"),
    "crop_season": ("NDVI's season on crops", "derived"),
    "grass_greening": ("Rise of NDVI on grass", "derived"),
    "ee_over_epa": ("Ee/Epa", "derived"),
    "ee_over_epa_normal": ("Mean yearly Ee/Epa", "derived"),
    "highland_season": ("Season, times height in km", "derived"),
    "deciduous_season": ("Season of deciduous trees", "derived"),
    "tree_season": ("NDVI's season under trees", "derived"),
    "deciduous_warmth": ("Last month's warmth, on deciduous trees", "derived"),
    "deciduous_spring": ("Rise of Ee on deciduous trees", "derived"),
    "summer_rain_ee": ("Ee, times rain's lean toward summer", "derived"),
    "ee_rise": ("Usual rise of Ee across the month (mm)", "derived"),
    "ee_year": ("Mean yearly Ee (mm)", "derived"),
    "model_et": ("Station model's ET (mm)", "derived"),
    "ee": ("Equilibrium evaporation (mm)", "derived"),
    "epa": ("Penman evaporation (mm)", "derived"),
    "beta_c": ("βc", "derived"),
}
HISTORY = ("precip_last", "precip_recent", "precip_earlier", "precip_normal", "ndvi_peak")
LAND = ("irrigated", "water", "trees", "deciduous", "crops")
# Pressure is left out: it says nothing that elevation does not.
RAW = ("precip", "tmean", "ndvi", "radiation", "rh", "wind", "elevation", *LAND, *HISTORY)


def label(feature: str) -> str:
    return FEATURES.get(feature, (feature, feature))[0]


def driver_of(feature: str) -> str:
    return FEATURES.get(feature, (feature, feature))[1]


def membership(features: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The drivers behind `features`, and the (feature, driver) matrix that adds up their contributions."""
    drivers = list(dict.fromkeys(map(driver_of, features)))
    return drivers, np.equal.outer(list(map(driver_of, features)), drivers).astype(float)


def feature_grids(run: Run, names: Sequence[str]) -> xr.DataArray:
    """Lazy (time, y, x, feature) grids, in tiles that hold every month and feature."""
    grids = run.features(names=tuple(name for name in names if name not in HISTORY))
    if set(names) & set(HISTORY):
        rain, months = grids["precip"], grids["time"].dt.month.values
        chunks = (len(HISTORY), *rain.data.chunks)
        layers = da.map_blocks(
            history,
            rain.data,
            grids["ndvi"].data,
            calendar_months=months,
            new_axis=0,
            chunks=chunks,
            meta=np.empty((0,) * 4, np.float32),
        )
        grids = grids.assign({name: (rain.dims, layer) for name, layer in zip(HISTORY, layers, strict=True)})
    return grids[list(names)].to_dataarray("feature").transpose(..., "feature").chunk(feature=-1)


def history(rain: np.ndarray, ndvi: np.ndarray, calendar_months: np.ndarray) -> np.ndarray:
    """`HISTORY` from consecutive months of (time, ...) values. An unknown month has its usual rain."""
    usual = calendar_means(rain, calendar_months)
    before = np.roll(usual, 1 - calendar_months[0], axis=0)
    filled = np.where(np.isfinite(rain), rain, usual[calendar_months - 1])
    until = np.concatenate([np.zeros_like(usual[:1]), before, filled]).cumsum(axis=0)
    past = until[12:-1] - until[11:-2], until[11:-2] - until[9:-4], until[9:-4] - until[:-13]
    layers = np.broadcast_arrays(*past, usual.sum(axis=0), calendar_means(ndvi, calendar_months).max(axis=0))
    return np.stack(layers, dtype=np.float32)
