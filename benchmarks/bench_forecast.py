"""Forecasts, beside a loop of PyEMD and scikit-learn that decomposes the same windows and fits one model."""

import inspect
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import SHARED, Row, command, sample_run, script, seconds
from PyEMD import EMD
from sklearn.linear_model import RidgeCV

from gridet.forecast import forecast
from gridet.forecast.series.history import DAY, MONTH, Timescale
from gridet.parallel import thread_count
from gridet.stations import station_et

LOOP_CELLS = 2
LOOP_DAYS = 600


def plain_hybrid(values: np.ndarray, seasons: np.ndarray, step: "Timescale") -> np.ndarray:
    """Anomalies, EMD of the window at each origin, and ridge. It makes no intervals, folds or scores."""
    means = np.bincount(seasons, values) / np.maximum(np.bincount(seasons), 1)
    anomalies = np.concatenate([np.zeros(step.window - 1), values - means[seasons]])
    sifter = EMD()
    rows = np.zeros((len(values), step.components, step.lags))
    for origin in range(step.lags, len(values)):
        parts = sifter(anomalies[origin : origin + step.window], max_imf=step.components - 1)
        rows[origin, : len(parts)] = parts[:, -step.lags :]
    rows = rows.reshape(len(values), -1)
    targets = np.lib.stride_tricks.sliding_window_view(anomalies[step.window :], step.horizon)
    return RidgeCV().fit(rows[: len(targets)], targets).predict(rows[-1:])


_SCRIPT = f"""
import sys, types, numpy as np, pandas as pd
from PyEMD import EMD
from sklearn.linear_model import RidgeCV
{inspect.getsource(plain_hybrid)}
path, out, figures = sys.argv[1:]
if path.endswith(".nc"):
    import xarray as xr
    series = xr.load_dataset(path)["et"].squeeze().to_series()
else:
    series = pd.read_csv(path, index_col="date", parse_dates=True)["tmean"].interpolate()
step = types.SimpleNamespace(**{vars(MONTH)})
ahead = plain_hybrid(series.to_numpy(), series.index.month.to_numpy(), step)
pd.DataFrame(ahead).to_csv(out + ".csv")
if figures == "png":
    import matplotlib.pyplot as plt
    plt.plot(ahead[-1])
    plt.savefig(out + ".png")
"""


def one_series(scratch: Path) -> Iterator[Row]:
    station, short, cell = scratch / "station.csv", scratch / "short.csv", scratch / "cell.nc"
    table = pd.read_csv(SHARED / "data/spain/stations.csv", dtype={"station": str})
    table = table[table["station"] == "3195"]
    table.to_csv(station, index=False)
    table[["date", "tmean"]][:120].to_csv(short, index=False)
    et = xr.load_dataset(sample_run(scratch) / "et.nc", decode_coords="all")["et"][:, [48], [55]]
    et.to_netcdf(cell)
    tmean = table["tmean"].interpolate().to_numpy()
    for size, path, variable, values, runs in (
        (
            "a series of 120 months",
            short,
            "tmean",
            tmean[:120],
            [(False, "png"), (False, "none"), (True, "none")],
        ),
        ("one station's months", station, "tmean", tmean, [(False, "png"), (True, "png")]),
        ("a stack of one cell", cell, "et", et.to_numpy().ravel(), [(False, "png"), (True, "png")]),
    ):
        scripts = {
            figures: script(_SCRIPT, path, scratch / "peer", figures)
            for figures in dict.fromkeys(kind for _, kind in runs)
        }
        for backtest, figures in runs:
            options = [*["--backtest"] * backtest, "--figures", figures]
            ours, megabytes = command(
                "forecast", path, "--variable", variable, *options, "--out", scratch / "one"
            )
            peer = "a script of PyEMD and scikit-learn" + ", with one figure" * (figures == "png")
            yield Row(
                f"`forecast {' '.join(options)}`, {size}", ours, peer, scripts[figures], megabytes=megabytes
            )
        loop = seconds(partial(plain_hybrid, values, np.arange(len(values)) % 12, MONTH), 1)
        for backtest in (False, True):
            ours = seconds(partial(forecast, path, variable, backtest=backtest))
            yield Row(
                f"`forecast({'backtest=True' * backtest})`, {size}", ours, "PyEMD and scikit-learn", loop
            )


def many_cells(scratch: Path) -> Iterator[Row]:
    run, out = sample_run(scratch), ("--out", scratch / "forecast")
    et = xr.load_dataset(run / "et.nc")["et"]
    cells, months = et.to_numpy()[:, et[0].notnull().to_numpy()].T, et["time"].dt.month.to_numpy()
    some = cells[:: len(cells) // LOOP_CELLS][:LOOP_CELLS]
    loop = seconds(lambda: [plain_hybrid(cell, months, MONTH) for cell in some], 1)
    loop *= len(cells) / LOOP_CELLS / thread_count()
    peer = f"PyEMD and scikit-learn cell by cell, scaled from {LOOP_CELLS} cells to all, on all cores"
    job = f"12 months of {len(cells):,} cells"
    ours, megabytes = command("forecast", run, *out)
    yield Row(f"`forecast`, {job}", ours, peer, loop, 25, megabytes)
    yield Row(f"`forecast`, {job}", ours, "the allowance", 100, 1)
    yield Row(f"`forecast()`, {job}", seconds(lambda: forecast(run), 1), peer, loop, 25)
    ours, megabytes = command("forecast", run, "--backtest", *out)
    yield Row(f"`forecast --backtest`, {job}", ours, peer, loop, 25, megabytes)
    if find_spec("torch"):
        ours, megabytes = command("forecast", run, "--model", "emd-lstm", *out)
        yield Row(f"`forecast --model emd-lstm`, {job}", ours, "the allowance", 300, 1, megabytes)


def many_days(scratch: Path) -> Iterator[Row]:
    path, out = SHARED / "data" / "daily" / "de_bilt.csv", ("--out", scratch / "forecast")
    days = station_et(path, daily=True)
    eto, months = days["eto"].to_numpy(float), days["date"].dt.month.to_numpy()
    loop = seconds(lambda: plain_hybrid(eto[:LOOP_DAYS], months[:LOOP_DAYS], DAY), 1) * len(eto) / LOOP_DAYS
    peer = f"PyEMD and scikit-learn, scaled from {LOOP_DAYS:,} days"
    job = "10 days from 40 years at De Bilt"
    yield Row(f"`forecast`, {job}", command("forecast", path, *out)[0], peer, loop)
    yield Row(f"`forecast()`, {job}", seconds(lambda: forecast(path), 2), peer, loop)
    yield Row(f"`forecast --backtest`, {job}", command("forecast", path, "--backtest", *out)[0], peer, loop)


def compare(scratch: Path) -> Iterator[Row]:
    yield from many_cells(scratch)
    yield from many_days(scratch)
    yield from one_series(scratch)
