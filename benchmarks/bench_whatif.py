"""Scenarios and attributions, beside the scripts that a user would write.

Without the commands, a user edits the station table, maps it again, and compares the maps with xarray. The
scripts give the same maps and regional means, but fit the baseline again and compress nothing.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Row
from plain_scripts import beside, plain_script, spain_run

from gridet.attribution import attribute, write_attribution
from gridet.scenario import scenario, write_scenario

_START = """
run, out = xr.open_dataset(f"{sys.argv[1]}/et.nc", decode_coords="all"), sys.argv[2]
table = pd.read_csv(SPAIN["stations"])
measured = run["filled"].groupby("time.year").mean() <= 0.2
def annual(months):
    return months.groupby("time.year").sum(skipna=False).where(measured)
def save(maps, means):
    maps.to_netcdf(f"{out}/plain.nc")
    means.mean().to_pandas().to_csv(f"{out}/plain.csv")
    for name, layer in means.items():
        layer.rio.write_crs(run.rio.crs).rio.to_raster(f"{out}/{name}.tif")
"""
SCENARIO = """
new = again(table.assign(precip=0.9 * table["precip"], **(table[["tmean", "tmax", "tmin"]] + 2)))
changes = {f"{name}_change": -run[name] + new[name].values for name in ("et", "extra_water", "precip")}
months = {"et": run["et"].copy(data=new["et"].values), "et_change": changes["et_change"]}
means = xr.Dataset({f"mean_{name}": annual(layer).mean("year") for name, layer in (months | changes).items()})
save(means.assign(months), means)
"""
# Spain's NDVI is the same every year, so the script need not hold it.
ATTRIBUTION = """
usual = table.drop(columns=["name", "date"]).groupby(["station", table["date"].str[5:]]).transform("mean")
def trend(years):
    time = years["year"].where(years.notnull())
    time = time - time.mean("year")
    return (time * years).sum("year") / (time**2).sum("year")
et = run["et"].load()
parts = xr.Dataset({"total": trend(annual(et))})
for columns in (["precip"], ["tmean", "tmax", "tmin"], ["rh"], ["sunshine"], ["wind"]):
    held = again(table.assign(**usual[columns].where(table[columns].notna())))["et"].values
    parts[columns[0]] = trend(annual(et - held))
save(parts, parts)
"""
JOB, PEER = "Spain at 2 km, 468 months", "`simulate` again, and xarray"


def compare(scratch: Path) -> Iterator[Row]:
    run = spain_run(scratch)
    jobs = {
        "scenario": (
            lambda out: write_scenario(scenario(run, temperature=2, rain_factor=0.9), out, figures=None),
            ["--temperature", 2, "--rain-factor", 0.9],
            SCENARIO,
        ),
        "attribute": (lambda out: write_attribution(attribute(run), out, figures=None), [], ATTRIBUTION),
    }
    for name, (call, options, peer) in jobs.items():
        line = [name, run, *options, "--figures", "none", "--out", scratch / name]
        theirs = plain_script(_START + peer, run, scratch)
        yield from beside(JOB, partial(call, scratch / f"{name}-in-python"), line, PEER, theirs)
