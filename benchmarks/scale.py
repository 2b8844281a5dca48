"""Time, disk and memory at real size, beside an earlier release that is installed apart.

Usage: python benchmarks/scale.py EARLIER_GRIDET_PROGRAM [spain] [continent] [cluster]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import xarray as xr
from continent import made_up_continent
from distributed import LocalCluster
from harness import GRIDET, SPAIN, duration, figure, flags, process, seconds


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def measured(program: Path, options: list[object], run: Path) -> dict[str, float]:
    """Seconds and megabytes of a new run and of its drought indices, and the time to read from it."""
    shutil.rmtree(run, ignore_errors=True)
    found = {}
    found["simulate, s"], found["simulate, MB of memory"] = process(
        program, "simulate", *options, "--out", run
    )
    found["Run folder, MB"] = megabytes(run)
    found["drought, s"], found["drought, MB of memory"] = process(program, "drought", run)
    found["drought/, MB"] = megabytes(run / "drought")
    with xr.open_dataset(run / "et.nc") as maps:
        middle = {axis: maps.sizes[axis] // 2 for axis in ("y", "x")}
    for job, part in {"one month": {"time": 100}, "one cell's series": middle}.items():
        found[f"xarray reads {job}, ms"] = 1e3 * seconds(lambda part=part: read(run / "et.nc", part))
    shutil.rmtree(run)
    return found


def read(path: Path, part: dict[str, int]) -> None:
    with xr.open_dataset(path) as maps:
        maps["et"].isel(part).load()


def beside(earlier: Path, title: str, options: list[object], metres: float, run: Path) -> None:
    jobs = (earlier, metres), (GRIDET, metres), (GRIDET, metres * 10**0.5)
    before, now, tenth = (measured(program, [*options, "--resolution", side], run) for program, side in jobs)
    print(f"\n| {title} | Earlier | Now | Ratio | Now, on a tenth of the cells |\n|---|---|---|---|---|")
    for job in now:
        ratio = f"{figure(before[job] / now[job])}x"
        print(
            f"| {job} | {figure(before[job])} | {figure(now[job])} | {ratio} | {figure(tenth[job])} |",
            flush=True,
        )


def on_a_cluster(options: list[object], run: Path) -> None:
    """The memory is that of the command, the scheduler and the workers together."""
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        line = [GRIDET, "simulate", *options, "--scheduler", cluster.scheduler_address, "--out", run]
        start, peak, own = time.perf_counter(), 0, psutil.Process()
        with subprocess.Popen(list(map(str, line)), stdout=subprocess.DEVNULL) as running:
            while running.poll() is None:
                peak = max(peak, sum(each.memory_info().rss for each in [own, *own.children()]))
                time.sleep(0.1)
    if running.returncode:
        raise SystemExit(running.returncode)
    elapsed = duration(time.perf_counter() - start)
    print(f"\nAt 1 km, two years: {elapsed}, {peak / 1e6:,.0f} MB, {megabytes(run):,.0f} MB on disk")


def main(earlier: Path, topics: list[str], scratch: Path) -> None:
    run, spain = scratch / "run", flags(SPAIN)
    for program in (earlier, GRIDET):  # so that both have compiled
        measured(program, [*spain, "--resolution", 20_000], run)
    if "spain" in topics:
        beside(earlier, "Spain at 2 km", spain, 2000, run)
    if "continent" in topics:
        beside(earlier, "The continent at 5 km", made_up_continent(scratch / "continent"), 5000, run)
    if "cluster" in topics:
        on_a_cluster([*made_up_continent(scratch / "short", years=2), "--resolution", 1000], run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), sys.argv[2:] or ["spain", "continent", "cluster"], Path(temporary))
