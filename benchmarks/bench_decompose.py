"""Each decomposition beside its fastest peers, on one thread.

Peers keep their default stopping rules, which for EMD take fewer sifts than gridet's ten.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, Row, command, sample_run, script, seconds
from threadpoolctl import threadpool_limits

from gridet.decompose import decompose, decompose_table, permutation_entropy

SERIES, MONTHS, DAYS = 2000, 468, 14_600
PEER_TRIALS, PEER_SIFTS = 2, 2
QUICK_REPEATS = 20

_FLOOR = "import gc; gc.disable(); import pandas, gridet.decompose as d; d.permutation_entropy([1, 3, 2])"
_TABLE = """
import sys, pandas as pd
from PyEMD import EMD
series = pd.read_csv(sys.argv[1], index_col="date", parse_dates=True)["tmean"].dropna()
parts = pd.DataFrame(EMD()(series.to_numpy(copy=True)).T, series.index)
parts.to_csv(sys.argv[2] + ".csv")
"""
_STACK = """
import sys, xarray as xr
from PyEMD import EMD
cell = xr.load_dataset(sys.argv[1])["et"].squeeze()
modes = xr.DataArray(EMD()(cell.values.astype(float)), cell.coords, ("mode", "time"), "modes")
modes.to_netcdf(sys.argv[2] + ".nc")
parts = modes.T.to_pandas()
"""
_FIGURE = """
import matplotlib.pyplot as plt
figure, axes = plt.subplots(parts.shape[1] + 1, sharex=True, figsize=(10, parts.shape[1] + 2))
for ax, values in zip(axes, [parts.sum(axis=1), *parts.to_numpy().T]):
    ax.plot(parts.index, values)
figure.savefig(sys.argv[2] + ".png")
"""


def monthly_batch() -> np.ndarray:
    """Spanish stations' temperatures, with noise to make each of the series its own."""
    table = pd.read_csv(SHARED / "data/spain/stations.csv").pivot(
        index="date", columns="station", values="tmean"
    )
    table = table.reindex(pd.period_range("1982-01", periods=MONTHS, freq="M").astype(str))
    stations = table.fillna(table.groupby(table.index.str[5:]).transform("mean")).dropna(axis=1).to_numpy().T
    return stations[np.arange(SERIES) % len(stations)] + np.random.default_rng(0).normal(
        0, 0.5, (SERIES, MONTHS)
    )


def peers() -> list[tuple[str, str, Callable, float, int, float, float]]:
    """Method, peer, its call, the factor to full work, series to time, and the batch and long goals."""
    import emd
    import ewtpy
    import PyEMD
    import pysdkit
    import vmdpy

    eemd, ceemdan = (kind(trials=PEER_TRIALS, parallel=False) for kind in (PyEMD.EEMD, PyEMD.CEEMDAN))
    trials = f"{PEER_TRIALS} of 100 trials"
    return [
        ("emd", "PyEMD", PyEMD.EMD(), 1, 20, 25, 3),
        ("emd", "emd", emd.sift.sift, 1, 20, 10, 3),
        ("eemd", f"PyEMD, {trials}", eemd, 100 / PEER_TRIALS, 10, 25, 5),
        ("ceemd", f"PyEMD's EEMD, {trials}", eemd, 100 / PEER_TRIALS, 10, 25, 5),
        ("ceemdan", f"PyEMD, {trials}", ceemdan, 100 / PEER_TRIALS, 5, 25, 5),
        ("vmd", "vmdpy", lambda x: vmdpy.VMD(x, 2000, 0, 5, False, 1, 1e-7), 1, 10, 15, 15),
        ("lmd", "PySDKit", pysdkit.LMD(K=8), 1, 5, 5, 2),
        (
            "esmd",
            f"PySDKit, {PEER_SIFTS} of 465 sifts a mode",
            pysdkit.ESMD(max_sift=PEER_SIFTS, optimize_sift=False),
            465 / PEER_SIFTS,
            5,
            5,
            2,
        ),
        ("ewt", "ewtpy", lambda x: ewtpy.EWT1D(x, 6), 1, 20, 5, 2),
    ]


def methods(batch: np.ndarray, daily: np.ndarray) -> Iterator[Row]:
    for method, peer, call, factor, subset, batch_goal, long_goal in peers():
        call(batch[0])
        decompose(batch[0], method)
        own = 50 if method in ("eemd", "ceemd", "ceemdan", "esmd") else SERIES
        ours = seconds(partial(decompose, batch[:own], method, workers=1), 2) * SERIES / own
        theirs = seconds(partial(list, map(call, batch[:subset])), 1) * factor * SERIES / subset
        job = f"{method.upper()}, {SERIES:,} series of {MONTHS}" + (f" ({own} timed)" if own < SERIES else "")
        yield Row(job, ours, f"{peer} ({subset} timed)", theirs, batch_goal)

        # The peer's LMD grows faster than the length, so scaling it from a part favours it.
        length = DAYS // 10 if method == "lmd" else DAYS
        ours = seconds(partial(decompose, daily, method, workers=1), 2)
        theirs = seconds(partial(call, daily[:length]), 1) * factor * DAYS / length
        label = peer + (f" ({length:,} values timed)" if length < DAYS else "")
        yield Row(f"{method.upper()}, one series of {DAYS:,}", ours, label, theirs, long_goal)

        short = batch[-1, -120:].copy()
        ours = seconds(partial(decompose, short, method), 3)
        theirs = seconds(partial(call, short), 3) * factor
        yield Row(f"{method.upper()}, one series of {len(short)}", ours, peer, theirs)


def entropy(batch: np.ndarray) -> Row:
    import antropy

    theirs = seconds(partial(antropy.perm_entropy, batch, normalize=True), QUICK_REPEATS)
    ours = seconds(partial(permutation_entropy, batch), QUICK_REPEATS)
    return Row(f"Permutation entropy, {SERIES:,} series of {MONTHS}", ours, "antropy", theirs)


def files(scratch: Path) -> Iterator[Row]:
    import PyEMD
    import xarray as xr

    station, cell, days = scratch / "station.csv", scratch / "cell.nc", SHARED / "data/daily/de_bilt.csv"
    table = pd.read_csv(SHARED / "data/spain/stations.csv", dtype={"station": str})
    table[table["station"] == "3195"].to_csv(station, index=False)
    xr.load_dataset(sample_run(scratch) / "et.nc", decode_coords="all")["et"][:, [48], [55]].to_netcdf(cell)
    floor = f"pandas and one numba call alone take {min(script(_FLOOR) for _ in range(2)):.1f} s"
    for job, path, variable, source in (
        ("one station's months", station, "tmean", _TABLE),
        ("one station's 40 years of days", days, "tmean", _TABLE),
        ("a stack of one cell", cell, "et", _STACK),
    ):
        for figures, drawing in (("png", _FIGURE), ("none", "")):
            options = "--variable", variable, "--figures", figures, "--out", scratch / "decompose"
            ours, megabytes = min(command("decompose", path, *options) for _ in range(2))
            theirs = min(script(source + drawing, path, scratch / "peer") for _ in range(2))
            peer = "a PyEMD script" + (" with matplotlib" if drawing else f"; {floor}" * (path == station))
            yield Row(f"`decompose --figures {figures}`, {job}", ours, peer, theirs, megabytes=megabytes)
        if source == _TABLE:
            ours = seconds(partial(decompose_table, path, "emd", variable))
            theirs = seconds(
                lambda path=path: PyEMD.EMD()(pd.read_csv(path)["tmean"].dropna().to_numpy(copy=True))
            )
            yield Row(f"`decompose_table()`, {job}", ours, "pandas and PyEMD", theirs)


def whole_map(scratch: Path) -> Row:
    import emd
    import xarray as xr

    maps = sample_run(scratch) / "et.nc"
    ours, megabytes = command("decompose", maps, "--workers", 1, "--out", scratch / "decompose")
    cells = xr.load_dataset(maps)["et"].stack(cell=("y", "x")).dropna("cell").T.to_numpy().astype(float)
    subset = cells[:: len(cells) // 100]
    theirs = seconds(lambda: list(map(emd.sift.sift, subset)), 1) * len(cells) / len(subset)
    job = f"`decompose`, EMD of the sample's {len(cells):,} cells to NetCDF"
    return Row(job, ours, f"emd, in memory ({len(subset)} timed)", theirs, megabytes=megabytes)


def compare(scratch: Path) -> Iterator[Row]:
    batch = monthly_batch()
    daily = pd.read_csv(SHARED / "data/daily/de_bilt.csv")["tmean"].to_numpy()[:DAYS].copy()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield from methods(batch, daily)
        yield entropy(batch)
        yield from files(scratch)
        yield whole_map(scratch)
