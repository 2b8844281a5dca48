"""Gridded weather: a made-up ERA5-Land download the size of Spain, beside a plain xarray script."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import SPAIN, Row, command, flags, printed, seconds
from scipy.ndimage import gaussian_filter

from gridet.grid import read_weather

BOX = (-9.4, 35.9, 3.4, 43.9)
PLAIN = """
import sys, time, numpy as np, xarray as xr
start = time.perf_counter()
hours = xr.open_mfdataset(sys.argv[1] + "/*.nc").sel(latitude=slice(44, 35.8), longitude=slice(-9.5, 3.5))
days = hours.t2m.resample(valid_time="D")
dew = hours.d2m - 273.15
means = xr.Dataset({"tmean": hours.t2m, "sp": hours.sp, "wind": np.hypot(hours.u10, hours.v10),
                    "vapour": 6.108 * np.exp(17.27 * dew / (dew + 237.3))})
daily = xr.Dataset({"tmax": days.max(), "tmin": days.min()})
amounts = hours[["tp", "ssrd"]].sel(valid_time=hours.valid_time.dt.hour == 0)
xr.merge([part.resample(valid_time="MS").mean() for part in (means, daily, amounts)]).compute()
print(time.perf_counter() - start)
"""


def download(folder: Path, times: pd.DatetimeIndex, hourly: bool) -> Path:
    """A file a month of hours, or one file of monthly means, at 0.1 degree.

    They are stored as the Climate Data Store's are: values of 16 bits in float32, shuffled and deflated.
    """
    folder.mkdir()
    axes = ("valid_time", "latitude", "longitude")
    lat, lon = np.arange(44.5, 35, -0.1), np.arange(-10, 4.5, 0.1)
    noise = gaussian_filter(np.random.default_rng(0).standard_normal((744, len(lat), len(lon)), "f4"), 3)
    noise /= noise.std()
    sea = np.where(noise[0] < -0.6, np.float32(np.nan), 1)
    for name, stamps in times.groupby(times.strftime("%Y%m") if hourly else 0 * times.year).items():
        stamps = pd.DatetimeIndex(stamps)
        summer = -np.cos(2 * np.pi * (stamps.month.to_numpy("f4")[:, None, None] - 1) / 12)
        of_day = ((stamps.hour.to_numpy("f4")[:, None, None] - 1) % 24 + 1) / 24 if hourly else 1
        each = noise[: len(stamps)] * sea
        daily = each[np.maximum(np.arange(len(each)) - 1, 0) // 24 * 24] if hourly else each
        variables = {
            "t2m": (287 + 9 * summer + 2 * each, "K"),
            "d2m": (279 + 4 * summer + each, "K"),
            "sp": (94_000 + 500 * each, "Pa"),
            "u10": (2 + each, "m s**-1"),
            "v10": (1 - each, "m s**-1"),
            "tp": ((1.6 - summer + daily).clip(0) * 1e-3 * of_day, "m"),
            "ssrd": ((16 + 10 * summer + daily) * 1e6 * of_day, "J m**-2"),
        }
        layers, stored = {}, {"zlib": True, "complevel": 1}
        for key, (values, unit) in variables.items():
            step = 2 ** np.ceil(np.log2((np.nanmax(values) - np.nanmin(values)) / 2**16))
            attrs = {"units": unit, "GRIB_stepType": "accum" if hourly else "avgad"}
            layers[key] = xr.Variable(axes, np.rint(values / step) * step, attrs, stored)
        xr.Dataset(layers, dict(zip(axes, (stamps, lat, lon), strict=True))).to_netcdf(folder / f"{name}.nc")
    return folder


def compare(scratch: Path) -> Iterator[Row]:
    hours = download(scratch / "hours", pd.date_range("2020", "2020-12-31 23:00", freq="h"), hourly=True)
    months = download(scratch / "months", pd.date_range("1982", "2020-12", freq="MS"), hourly=False)
    ours = seconds(lambda: read_weather(hours, BOX), 1)
    yield Row("A year of hours to months", ours, "plain xarray", printed(PLAIN, hours))
    land = flags({key: path for key, path in SPAIN.items() if key != "stations"})
    stations = command("simulate", *flags(SPAIN), "--out", scratch / "stations")
    peer = f"from stations, {stations[1]:,.0f} MB"
    for job, folder in (("39 years of months", months), ("a year of hours", hours)):
        time, memory = command("simulate", "--weather", folder, *land, "--out", scratch / "gridded")
        yield Row(f"`simulate --weather`, Spain, {job}", time, peer, stations[0], 0.7, memory)
