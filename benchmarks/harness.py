"""Timing helpers. A benchmark module has `compare(scratch)`, which yields `Row`s."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

GRIDET = Path(sys.executable).with_name("gridet")
SHARED = Path(__file__).resolve().parents[2] / "shared"
SPAIN = {
    key: SHARED / "data" / "spain" / name
    for key, name in {
        "stations": "stations.csv",
        "boundary": "boundary.geojson",
        "dem": "dem.tif",
        "ndvi": "ndvi.nc",
    }.items()
}
# An editable install must keep its bytecode, as an ordinary one and every peer do.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass(frozen=True)
class Row:
    """One job, timed beside its peer in the same run. `goal` is the wanted peer-to-gridet ratio."""

    job: str
    seconds: float
    peer: str
    peer_seconds: float
    goal: float = 2.0
    megabytes: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def figure(value: float) -> str:
    """Two significant digits, or whole numbers from ten up."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1e3 * seconds)} ms"


def seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of `repeats` calls, so that compiling and warming up are left out when it is above 1."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


# A small go-between, because a child's peak memory starts from its parent's size.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a program in a new process."""
    line = [sys.executable, "-c", _MEASURE, *map(str, arguments)]
    elapsed, megabytes = subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(elapsed), float(megabytes)


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of `gridet ARGUMENTS`, start-up included."""
    return process(GRIDET, *arguments)


def script(source: str, *arguments: object) -> float:
    """Seconds of a peer's Python script, start-up included, to set beside a command."""
    return process(sys.executable, "-c", source, *arguments)[0]


def printed(source: str, *arguments: object) -> float:
    """The last number that a peer's script prints: the seconds of its work, without start-up."""
    return float(subprocess.check_output([sys.executable, "-c", source, *map(str, arguments)]).split()[-1])


def flags(settings: dict[str, object]) -> list[object]:
    return [part for name, value in settings.items() for part in (f"--{name}", value)]


def sample_run(scratch: Path) -> Path:
    """The default run on the bundled sample, made once."""
    folder = scratch / "sample"
    if not (folder / "run.json").exists():
        command("simulate", "--region", "imsyrb", "--out", folder)
    return folder
