"""Kills, full disks and clusters, with real processes."""

import json
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from distributed import Client

import gridet
from gridet import InputError
from gridet.mapping import Run
from gridet.mapping.model import checkpoints
from gridet.publishing import published_files

BIN = Path(sys.executable).parent
JOB = 'region = "imsyrb"\nyears = "2009-2018"\nresolution = 8000\n[map]\ntile = 12\n[forest]\ntrees = 8\n'
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    path = tmp_path_factory.mktemp("job") / "config.toml"
    path.write_text(JOB)
    return path


@pytest.fixture(scope="module")
def expected(job):
    """The maps for two seeds, from undisturbed runs."""
    return {seed: gridet.simulate(job, seed=seed, out=job.parent / f"seed{seed}") for seed in (0, 1)}


def hear_ctrl_c():
    """A process that a shell started in the background ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(*arguments, preexec_fn=hear_ctrl_c):
    line = [BIN / "gridet", *map(str, arguments)]
    return subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=preexec_fn
    )


def finished_tiles(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob(".gridet/work/*/*.tile")}


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def assert_whole(folder, expected):
    run = Run.open(folder)
    assert all((folder / name).stat().st_size for name in published_files(folder, "simulate"))
    with run.dataset as maps:
        xr.testing.assert_equal(maps.compute(), expected[run.record["seed"]])
    return run.record


def test_twenty_kills_leave_earlier_results_whole_and_resume_gives_the_same_map(job, expected, tmp_path):
    began = time.monotonic()
    assert start("simulate", "--config", job, "--out", tmp_path).wait() == 0
    duration, moments = time.monotonic() - began, random.Random(0)
    for _ in range(20):
        seed = 1 - Run.open(tmp_path).record["seed"]
        with start("simulate", "--config", job, "--seed", seed, "--out", tmp_path, "--resume") as process:
            time.sleep(moments.uniform(0.2, 0.95) * duration)
            process.kill()
        assert_whole(tmp_path, expected)
    assert start("simulate", "--config", job, "--seed", seed, "--out", tmp_path, "--resume").wait() == 0
    assert assert_whole(tmp_path, expected)["seed"] == seed


@pytest.mark.parametrize("change", ["nothing", "setting", "input"])
def test_ctrl_c_stops_a_run_and_only_the_same_job_is_resumed(job, expected, tmp_path, monkeypatch, change):
    boundary, out = tmp_path / "boundary.geojson", tmp_path / "run"
    shutil.copy(Path(gridet.__file__).parent / "data/imsyrb/boundary.geojson", boundary)
    with start("simulate", "--config", job, "--boundary", boundary, "--out", out, "--workers", 1) as process:
        wait_until(lambda: len(finished_tiles(out)) >= 3, process)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[0] and process.returncode == 130
    assert not (out / "run.json").exists() and not (out / "et.nc").exists()
    done, painted, paint = finished_tiles(out), [], checkpoints._map_tile
    monkeypatch.setattr(
        checkpoints, "_map_tile", lambda *given: (painted.append(given[-1].name), paint(*given))
    )
    if change == "input":
        boundary.write_text(boundary.read_text() + "\n")
    gridet.simulate(job, boundary=boundary, seed=int(change == "setting"), out=out, resume=True)
    tiles = assert_whole(out, expected)["tiles"]
    assert tiles["resumed"] == (len(done) if change == "nothing" else 0) == tiles["all"] - len(painted)


@pytest.mark.parametrize("share_of_maps", [0.01, 0.9])
def test_a_full_disk_is_a_clear_error_that_loses_nothing(job, expected, tmp_path, share_of_maps):
    most_bytes = int(share_of_maps * (job.parent / "seed0/et.nc").stat().st_size)

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    shutil.copytree(job.parent / "seed0", tmp_path / "run")
    process = start(
        "simulate", "--config", job, "--seed", 1, "--out", tmp_path / "run", preexec_fn=limit_files
    )
    output = process.communicate()[0]
    assert process.returncode == 2 and "Could not finish writing" in output and "Traceback" not in output
    assert assert_whole(tmp_path / "run", expected)["seed"] == 0


def test_a_folder_that_cannot_be_written_is_a_clear_error(job, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="right to write"):
        gridet.simulate(job, out=tmp_path / "file/run")


def test_a_second_run_into_one_folder_is_refused(job, expected, tmp_path):
    with start("simulate", "--config", job, "--out", tmp_path) as first:
        wait_until(lambda: finished_tiles(tmp_path), first)
        first.send_signal(signal.SIGSTOP)
        with pytest.raises(InputError, match="Another gridet command"):
            gridet.simulate(job, seed=1, out=tmp_path)
        first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert assert_whole(tmp_path, expected)["seed"] == 0


@pytest.mark.parametrize("command", ["trend", "validate", "explain", "report"])
def test_a_truncated_netcdf_is_a_clear_error(cli, job, expected, tmp_path, command):
    folder = shutil.copytree(job.parent / "seed0", tmp_path / "run")
    path = folder / ("baseline.nc" if command == "validate" else "et.nc")  # the file that it reads
    os.truncate(path, path.stat().st_size // 2)
    assert path.name in cli(command, folder, expect=2).output


@contextmanager
def cluster(folder):
    """A real `dask scheduler` and two `dask worker` processes on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder, *local]
    with ExitStack() as stack:
        processes = []
        for line in (["scheduler", "--port", str(port), *local], worker, worker):
            process = subprocess.Popen([BIN / "dask", *line], cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield client, address, processes[1:]


def test_a_cluster_gives_the_same_results_and_each_worker_gets_the_forest_once(cli, job, expected, tmp_path):
    run = tmp_path / "run"
    with cluster(tmp_path) as (client, address, _):
        cli("simulate", "--config", job, "--out", run, "--scheduler", address)
        assert_whole(run, expected)

        def receipts(dask_worker):
            keys = [key for transfer in dask_worker.transfer_incoming_log for key in transfer["keys"]]
            return sum(str(key).startswith("load_forest-") for key in keys)

        assert sum(client.run(receipts).values()) == 1  # one worker loads it, and passes it to the other
        zarr = gridet.simulate(job, out=tmp_path / "zarr", scheduler=address, format="zarr")
        np.testing.assert_array_equal(zarr["et"], expected[0]["et"])
        analyses = {
            "trend": ((), "trend.nc"),
            "drought": (("--scales", 3), "drought.nc"),
            "forecast": (("--horizon", 2), "forecast.nc"),
            "compare": (("--reference", job.parent / "seed1/et.nc"), "scores.csv"),
        }
        for command, (options, result) in analyses.items():
            here, there = tmp_path / f"{command}-here", tmp_path / f"{command}-there"
            cli(command, run, *options, "--out", here)
            cli(command, run, *options, "--out", there, "--scheduler", address)
            if result.endswith(".nc"):
                xr.testing.assert_equal(xr.load_dataset(here / result), xr.load_dataset(there / result))
            else:
                assert (here / result).read_text() == (there / result).read_text()


def test_a_worker_killed_mid_run_changes_nothing(job, expected, tmp_path):
    run = tmp_path / "run"
    with (
        cluster(tmp_path) as (_, address, workers),
        start("simulate", "--config", job, "--out", run, "--scheduler", address) as process,
    ):
        wait_until(lambda: len(finished_tiles(run)) >= 4, process)
        workers[0].kill()
        output = process.communicate(timeout=300)[0]
        assert process.returncode == 0, output
    assert_whole(run, expected)
    assert json.loads((run / "run.json").read_text())["settings"]["scheduler"] == address
