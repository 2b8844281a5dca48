"""Gridded weather: a made-up ERA5-Land download the size of Spain, beside a plain xarray script."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from harness import SPAIN, Row, command, flags, seconds
from plain_scripts import RESOLUTION, plain_script
from scipy.ndimage import gaussian_filter

from gridet.grid import read_weather

BOX = (-9.4, 35.9, 3.4, 43.9)
# The script takes the wanted hours alone of the running totals, and checks nothing.
TO_MONTHS = """
hours = xr.open_mfdataset(sys.argv[1] + "/*.nc").sel(latitude=slice(44, 35.8), longitude=slice(-9.5, 3.5))
days = hours.t2m.resample(valid_time="D")
dew = hours.d2m - 273.15
means = xr.Dataset({"tmean": hours.t2m, "sp": hours.sp, "wind": np.hypot(hours.u10, hours.v10),
                    "vp": 6.108 * np.exp(17.27 * dew / (dew + 237.3))})
daily = xr.Dataset({"tmax": days.max(), "tmin": days.min()})
amounts = hours[["tp", "ssrd"]].sel(valid_time=hours.valid_time.dt.hour == 0)
months = xr.merge([part.resample(valid_time="MS").mean() for part in (means, daily, amounts)]).compute()
"""
TO_MAPS = """
units = {"tmean": "K", "tmax": "K", "tmin": "K", "sp": "Pa", "wind": "m/s", "vp": "hPa", "tp": "m/day",
         "ssrd": "J m-2 day-1"}
for name, unit in units.items():
    months[name].attrs = {"units": unit}
again(None, weather=months, out=sys.argv[2])
"""


def download(folder: Path, times: pd.DatetimeIndex) -> Path:
    """A file a month of hours, at 0.1 degree.

    They are stored as the Climate Data Store's are: values of 16 bits in float32, shuffled and deflated.
    """
    folder.mkdir()
    axes = ("valid_time", "latitude", "longitude")
    lat, lon = np.arange(44.5, 35, -0.1), np.arange(-10, 4.5, 0.1)
    noise = gaussian_filter(np.random.default_rng(0).standard_normal((744, len(lat), len(lon)), "f4"), 3)
    noise /= noise.std()
    north = lat[:, None]
    sea = np.where(
        (north > 44) | (north < 38.3) & (lon > 0) | (north < 41) & (lon < -9), np.float32(np.nan), 1
    )
    made: dict[int, Path] = {}
    for name, stamps in times.groupby(times.strftime("%Y%m")).items():
        stamps, path = pd.DatetimeIndex(stamps), folder / f"{name}.nc"
        if len(stamps) in made:  # compressing each month anew would take longer than the benchmark
            with netCDF4.Dataset(shutil.copy(made[len(stamps)], path), "r+") as file:
                file["valid_time"].units = f"hours since {stamps[0]}"
            continue
        made[len(stamps)] = path
        of_day = ((stamps.hour.to_numpy("f4")[:, None, None] - 1) % 24 + 1) / 24
        each = noise[: len(stamps)] * sea
        daily = each[np.maximum(np.arange(len(each)) - 1, 0) // 24 * 24]
        variables = {
            "t2m": (287 + 2 * each, "K"),
            "d2m": (279 + each, "K"),
            "sp": (94_000 + 500 * each, "Pa"),
            "u10": (2 + each, "m s**-1"),
            "v10": (1 - each, "m s**-1"),
            "tp": ((1.6 + daily).clip(0) * 1e-3 * of_day, "m"),
            "ssrd": ((16 + daily) * 1e6 * of_day, "J m**-2"),
        }
        layers, stored = {}, {"zlib": True, "complevel": 1}
        for key, (values, unit) in variables.items():
            step = 2 ** np.ceil(np.log2((np.nanmax(values) - np.nanmin(values)) / 2**16))
            attrs = {"units": unit, "GRIB_stepType": "accum"}
            layers[key] = xr.Variable(axes, np.rint(values / step) * step, attrs, stored)
        xr.Dataset(layers, dict(zip(axes, (stamps, lat, lon), strict=True))).to_netcdf(path)
    return folder


def compare(scratch: Path) -> Iterator[Row]:
    hours = download(scratch / "hours", pd.date_range("2020", "2020-12-31 23:00", freq="h"))
    land = {key: path for key, path in SPAIN.items() if key != "stations"} | {"resolution": RESOLUTION}
    elapsed, memory = command("simulate", "--weather", hours, *flags(land), "--out", scratch / "gridded")
    _, theirs = plain_script(TO_MONTHS + TO_MAPS, hours, scratch / "plain-gridded")
    job = "`gridet simulate --weather`, a year of ERA5-Land's hours, Spain at 2 km"
    yield Row(job, elapsed, "xarray to months, then `simulate`, as a script", theirs, megabytes=memory)
    ours, (theirs, _) = seconds(lambda: read_weather(hours, BOX), 1), plain_script(TO_MONTHS, hours)
    yield Row("`read_weather()`, those hours to months", ours, "xarray", theirs)
