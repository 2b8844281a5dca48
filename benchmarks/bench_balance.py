"""Water accounts, beside the xarray script that a user would write."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import shapely
from harness import SPAIN, Row, command, flags
from stack_jobs import both_ways

from gridet.balance import balance

ZONES = 50


def with_xarray(run, zones, out=None):
    """Whole cells by their centres, and no interval: it only adds up the bounds."""
    import geopandas
    import pandas as pd
    import rioxarray  # noqa: F401
    import xarray as xr
    from rasterio.features import rasterize

    maps = xr.open_dataset(f"{run}/et.nc", engine="netcdf4", decode_coords="all")
    shapes = geopandas.read_file(zones).to_crs(maps.rio.crs).geometry
    numbers = rasterize(
        zip(shapes, range(len(shapes)), strict=True),
        maps.rio.shape,
        -1,
        transform=maps.rio.transform(),
        dtype="int32",
    )
    zone = maps["elevation"].copy(data=numbers).rename("zone")
    years = (
        maps[["precip", "et", "et_lower", "et_upper", "extra_water"]].resample(time="YS").sum(min_count=12)
    )
    table = years.groupby(zone.where(zone >= 0)).mean().to_dataframe()
    table["rain_minus_et"] = table["precip"] - table["et"]
    if out:
        pd.concat([table, table.groupby("zone").mean()]).to_csv(f"{out}/balance.csv")


def compare(scratch: Path) -> Iterator[Row]:
    run, zones = scratch / "fine-spain", scratch / "provinces.gpkg"
    if not (run / "run.json").exists():
        command("simulate", *flags(SPAIN), "--resolution", 2500, "--out", run)
    outline = geopandas.read_file(SPAIN["boundary"]).union_all()
    centres = np.random.default_rng(0).uniform((-8, 37), (1, 43), (ZONES, 2))
    shapes = shapely.intersection(
        shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres))), outline
    )
    geopandas.GeoSeries(shapes[~shapely.is_empty(shapes)], crs=4326).to_file(zones)
    line = ["balance", run, "--zones", zones, "--figures", "none", "--out", scratch / "balance"]
    job = f"{ZONES} zones, Spain at 2.5 km, 468 months"
    yield from both_ways(job, partial(balance, run, zones=zones), line, "xarray", with_xarray, run, zones)
