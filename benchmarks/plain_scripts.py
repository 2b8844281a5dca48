"""A job beside a plain script that takes too long to be run twice."""

import time
from collections.abc import Callable, Iterator

from harness import SPAIN, Row, command, flags, printed, seconds

RESOLUTION = 2000
# `again` maps Spain from a station table, in memory.
_IMPORTS = f"""
import sys, time, warnings
import numpy as np, pandas as pd, rioxarray, xarray as xr
from gridet import simulate
warnings.simplefilter("ignore")
SPAIN = { {key: str(path) for key, path in SPAIN.items()} }
def again(table, **settings):
    return simulate(**SPAIN | {{"stations": table}}, resolution={RESOLUTION}, **settings)
start = time.perf_counter()
"""


def spain_run(scratch):
    """The default run on Spain at 2 km, made once."""
    folder = scratch / "spain-at-2-km"
    if not (folder / "run.json").exists():
        command("simulate", *flags(SPAIN), "--resolution", RESOLUTION, "--out", folder)
    return folder


def plain_script(source: str, *arguments: object) -> tuple[float, float]:
    """Its seconds after the imports, and with them."""
    start = time.perf_counter()
    work = printed(f"{_IMPORTS}{source}\nprint(time.perf_counter() - start)", *arguments)
    return work, time.perf_counter() - start


def beside(
    job: str, call: Callable[[], object], line: list, peer: str, theirs: tuple[float, float]
) -> Iterator[Row]:
    """The command `line` and the same `call` in Python, beside the result of `plain_script`."""
    elapsed, megabytes = command(*line)
    yield Row(f"`gridet {line[0]}`, {job}", elapsed, f"{peer}, as a script", theirs[1], megabytes=megabytes)
    yield Row("The same in Python", seconds(call, 1), peer, theirs[0])
