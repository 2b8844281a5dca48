"""Scenarios and attributions, beside the run itself and the script that a user would write."""

from collections.abc import Iterator
from pathlib import Path

from harness import SPAIN, Row, command, flags, script

RESOLUTION = 10000
# Without the commands, a user edits the station table, maps it again, and compares the maps with xarray.
_START = """
import sys
import pandas as pd, xarray as xr
import gridet
run, out, resolution, stations, boundary, dem, ndvi = sys.argv[1:]
table, et = pd.read_csv(stations), xr.load_dataset(f"{run}/et.nc")["et"]
def again(**columns):
    given = {"boundary": boundary, "dem": dem, "ndvi": ndvi, "resolution": int(resolution)}
    return gridet.simulate(stations=table.assign(**columns), **given)["et"].values
"""
SCENARIO = """
change = -et + again(precip=0.9 * table["precip"], **(table[["tmean", "tmax", "tmin"]] + 2))
xr.Dataset({"et": et + change, "et_change": change}).to_netcdf(out)
"""
ATTRIBUTION = """
usual = table.drop(columns=["name", "date"]).groupby(["station", table["date"].str[5:]]).transform("mean")
parts = {}
for columns in (["precip"], ["tmean", "tmax", "tmin"], ["rh"], ["sunshine"], ["wind"]):
    effect = et - again(**usual[columns].where(table[columns].notna()))
    years = effect.groupby("time.year").sum(min_count=12)
    parts[columns[0]] = years.polyfit("year", 1)["polyfit_coefficients"][0]
xr.Dataset(parts).to_netcdf(out)
"""
# Each command's options, its peer, and how many times the run's own time it may take.
JOBS = {
    "scenario": (["--temperature", 2, "--rain-factor", 0.9], SCENARIO, 1),
    "attribute": ([], ATTRIBUTION, 3),
}


def compare(scratch: Path) -> Iterator[Row]:
    run = scratch / "what-if"
    own, _ = command("simulate", *flags(SPAIN), "--resolution", RESOLUTION, "--out", run)
    for name, (options, peer, most) in JOBS.items():
        job = f"`gridet {name}`, Spain at {RESOLUTION // 1000} km, 468 months"
        elapsed, megabytes = command(name, run, *options)
        yield Row(job, elapsed, "the run itself", own, 1 / most, megabytes)
        elapsed, _ = command(name, run, *options, "--figures", "none")
        theirs = script(_START + peer, run, scratch / f"{name}.nc", RESOLUTION, *SPAIN.values())
        yield Row(f"{job}, no figures", elapsed, "`simulate` again, and xarray", theirs)
