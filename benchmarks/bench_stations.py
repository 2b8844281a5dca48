"""`gridet stations` beside a pandas and pyet script, and on a national network beside merely reading it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, Row, command, script, seconds

from gridet.output.tables import write_csv
from gridet.stations import station_et

STATIONS = 800
MISSING_SHARE = 0.01
# Monthly weather and reference ET, with no checks, no actual ET, and every gap filled by a straight line.
PEER = """
import sys
import numpy as np
import pandas as pd
import pyet

def reference_et(days, place):
    height = place["wind_height"] if "wind_height" in place else 10
    return pyet.pm_fao56(
        (days["tmax"] + days["tmin"]) / 2, days["wind"] * 4.87 / np.log(67.8 * height - 5.42),
        tmax=days["tmax"], tmin=days["tmin"], rs=days.get("radiation"), n=days.get("sunshine"),
        rh=days.get("rh"), ea=pyet.calc_e0(days["dewpoint"]) if "dewpoint" in days else None,
        lat=np.radians(place["lat"]), elevation=place["elevation"],
    )

def table(path):
    days = pd.read_csv(path, index_col="date", parse_dates=True).rename_axis("time")
    stations = days.pop("station")
    days = days.interpolate(limit_direction="both")
    if stations.nunique() == 1:
        days["eto"] = reference_et(days, days.iloc[0])
    else:  # one call on xarray is many times quicker than one a station
        grid = days.set_index(stations, append=True).to_xarray()
        eto = reference_et(grid, grid.isel(time=0, drop=True))
        days["eto"] = eto.transpose("station", "time").values.ravel()
    months = days.groupby([stations.to_numpy(), days.index.to_period("M")])
    return months.mean().assign(**months[["precip", "eto"]].sum())

if __name__ == "__main__":
    table(sys.argv[1]).round(4).to_csv(sys.argv[2])
"""


def write_network(path: Path, stations: int, gaps: bool = True) -> None:
    """De Bilt's 40 years at many places, each with its own noise. `gaps` include one lost season."""
    rng = np.random.default_rng(0)
    base = pd.read_csv(SHARED / "data" / "daily" / "de_bilt.csv", parse_dates=["date"])
    days = len(base)
    table = {
        "station": pd.Categorical(np.arange(50_000, 50_000 + stations).astype(str)).repeat(days),
        "date": np.tile(base["date"].to_numpy(), stations),
        "lon": rng.uniform(-5, 30, stations).round(3).repeat(days),
        "lat": rng.uniform(46, 53, stations).round(3).repeat(days),
        "elevation": rng.integers(0, 100, stations).repeat(days),
    }
    warmth = rng.standard_normal((stations, days), np.float32)
    for name in ("precip", "tmean", "tmax", "tmin", "rh", "wind", "pressure", "sunshine"):
        values, noise = base[name].to_numpy(np.float32), rng.random((stations, days), np.float32)
        if name in ("tmean", "tmax", "tmin", "pressure"):
            values = values + warmth
        else:
            values = values * (0.8 + 0.2 * noise)
        if gaps:
            values[rng.random(values.shape, np.float32) < MISSING_SHARE] = np.nan
            lost = rng.integers(0, days - 90, stations)[:, None] + np.arange(90)
            np.put_along_axis(values, lost, np.nan, axis=1)
        table[name] = values.ravel()
    write_csv(pd.DataFrame(table, copy=False), path, decimals=1)


def _beside_pyet(label: str, path: Path, out: Path, repeats: int) -> Iterator[Row]:
    peer: dict = {"__name__": "peer"}
    exec(PEER, peer)
    np.testing.assert_allclose(station_et(path)["eto"].mean(), peer["table"](path)["eto"].mean(), rtol=0.03)
    name = "pandas and pyet, reference ET alone, no checks"
    ours, megabytes = min(command("stations", path, "--out", out) for _ in range(repeats))
    theirs = min(script(PEER, path, out.with_name("plain.csv")) for _ in range(repeats))
    floor = min(script("import pandas") for _ in range(repeats))
    limit = f" (importing pandas alone is {theirs / floor:.1f}x)" if floor > theirs / 4 else ""
    yield Row(f"`stations`, {label}", ours, name + limit, theirs, megabytes=megabytes)
    ours, theirs = (seconds(partial(run, path), repeats) for run in (station_et, peer["table"]))
    yield Row(f"station_et(), {label}", ours, name, theirs)


def compare(scratch: Path) -> Iterator[Row]:
    path, out = scratch / "network.csv", scratch / "network-out.csv"
    yield from _beside_pyet(
        "18 years of days at Maricopa", SHARED / "data" / "daily" / "maricopa.csv", out, 5
    )
    write_network(path, 100)
    yield from _beside_pyet("100 stations x 40 years of days, with gaps", path, out, 2)
    for gaps, kind in ((False, "complete"), (True, "1.5 million values to fill")):
        write_network(path, STATIONS, gaps)
        reading = script("import sys, pandas; pandas.read_csv(sys.argv[1])", path)
        for options in ([], ["--daily"]):
            ours, megabytes = command("stations", path, "--out", out, *options)
            out.unlink()
            label = f"`{' '.join(['stations', *options])}`, {STATIONS} stations x 40 years of days, {kind}"
            yield Row(label, ours, "3 times pandas.read_csv", 3 * reading, goal=1, megabytes=megabytes)
    path.unlink()
