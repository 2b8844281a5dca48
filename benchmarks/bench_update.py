"""Adding one month, beside the run that it is added to and the script that a user would write."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from shutil import copytree

import pandas as pd
from harness import SPAIN, Row, command, flags
from plain_scripts import RESOLUTION, beside, plain_script

from gridet.update import update_run

# It maps the last year alone, in the same baseline, and writes the longer stack and its means uncompressed.
PLAIN = """
run, early, month, out = sys.argv[1:]
table = pd.concat([pd.read_csv(early), pd.read_csv(month)])
new = again(table, years="2020", baseline="1982-2019").sel(time=["2020-11-01"])
old = xr.open_dataset(f"{run}/et.nc", decode_coords="all")
maps = xr.concat([old, new.assign_coords(x=old.x, y=old.y)], "time", "minimal", "minimal", "override")
maps.drop_encoding().to_netcdf(f"{out}/plain.nc")
et = maps["et"].drop_encoding()
years = et.resample(time="YS").sum(min_count=12)
for name, layer in {"monthly": et, "annual": years, "mean": years.mean("time")}.items():
    layer.drop_attrs(deep=False).rio.to_raster(f"{out}/et_{name}.tif")
"""


def compare(scratch: Path) -> Iterator[Row]:
    table, run = pd.read_csv(SPAIN["stations"], dtype=str), scratch / "run"
    early, month = scratch / "early.csv", scratch / "month.csv"
    table[table["date"] < "2020-11"].to_csv(early, index=False)
    table[table["date"] == "2020-11"].to_csv(month, index=False)
    settings = SPAIN | {"stations": early, "resolution": RESOLUTION, "baseline": "1982-2019"}
    whole, _ = command("simulate", *flags(settings), "--out", run)
    theirs = plain_script(PLAIN, run, early, month, scratch)
    call = partial(update_run, copytree(run, scratch / "copy"), stations=month)
    job, line = "one month of Spain at 2 km", ["update", run, "--stations", month]
    rows = list(beside(job, call, line, "`simulate` for the last year, and xarray", theirs))
    yield from [*rows, Row(rows[0].job, rows[0].seconds, "the whole run", whole, 5)]
