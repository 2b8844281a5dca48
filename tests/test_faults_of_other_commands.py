"""Kills and clusters for `update`, `scenario`, `attribute`, `balance`, and a run from gridded weather."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from distributed import LocalCluster

import gridet

pytestmark = pytest.mark.slow
SMALL = {"region": "imsyrb", "resolution": 40000, "map": {"tile": 12}}
# Each command's result, and the options that make it differ from the one in `earlier`. The run comes last.
JOBS = {
    "update": ("et.nc", ["--weather", "whole.nc"]),
    "simulate": ("et.nc", ["--weather", "whole.nc", "--region", "imsyrb", "--resolution", "40000", "--out"]),
    "scenario": ("scenario/scenario.nc", ["--temperature", "2", "--landcover", "GRA"]),
    "attribute": ("attribute/attribution.nc", ["--years", "2014-2019"]),
    "balance": ("balance/balance.csv", ["--by", "landcover"]),
}


@pytest.fixture(scope="module")
def earlier(cli, shared, tmp_path_factory):
    """A run from a grid and stations that lacks its last months, with a result of each command."""
    folder = tmp_path_factory.mktemp("earlier")
    weather = xr.load_dataset(shared / "imsyrb/gldas_2012_2022.nc")
    weather.sel(time=slice("2020")).to_netcdf(folder / "whole.nc")
    weather.sel(time=slice("2020-09")).to_netcdf(folder / "early.nc")
    gridet.simulate(
        **SMALL, stations=shared / "imsyrb/stations.csv", weather=folder / "early.nc", out=folder / "run"
    )
    for command in ("scenario", "attribute", "balance"):
        cli(command, folder / "run", "--figures", "none")
    return folder


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


def result(path):
    return pd.read_csv(path).to_xarray() if path.suffix == ".csv" else xr.load_dataset(path)


def visible_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".gridet" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("command", JOBS)
def test_a_kill_loses_nothing_and_a_cluster_then_gives_the_same(cli, command, earlier, cluster, tmp_path):
    name, options = JOBS[command]
    options = [earlier / word if word.endswith(".nc") else word for word in options]
    here, there = (shutil.copytree(earlier / "run", tmp_path / place) for place in ("here", "there"))
    quick = [] if name == "et.nc" else ["--figures", "none"]
    cli(command, *options, here, *quick)
    expected, before = result(here / name), visible_files(there)
    assert not expected.equals(result(there / name))

    line = command, *options, there
    hidden, deadline = (there / name).parent / ".gridet", time.monotonic() + 120
    with subprocess.Popen([Path(sys.executable).with_name("gridet"), *line]) as process:
        while not any(hidden.glob(f"*/{Path(name).name}")):  # until it is writing its result
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL and visible_files(there) == before

    tasks = cluster.scheduler.n_tasks
    cli(*line, *quick, "--scheduler", cluster.scheduler_address)
    assert cluster.scheduler.n_tasks > tasks
    xr.testing.assert_equal(result(there / name), expected)
