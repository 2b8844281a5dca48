"""Water accounts, beside the xarray script that a user would write."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import shapely
from harness import SPAIN, Row
from plain_scripts import spain_run
from stack_jobs import both_ways

from gridet.balance import balance

ZONES = 50


def with_xarray(run, zones, out=None):
    """The same depths, volumes and maps, but of whole cells, with no normals, and bounds just added up."""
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
    months = maps[["precip", "et", "et_lower", "et_upper", "extra_water", "filled"]]
    years = months.resample(time="YS").sum(skipna=False)
    by_zone = years.groupby(zone.where(zone >= 0))
    table = by_zone.mean().to_dataframe().drop(columns=maps.rio.grid_mapping)
    table = table.where(table.pop("filled") <= 0.2 * 12).assign(rain_minus_et=table["precip"] - table["et"])
    km2 = zone.groupby(zone).count().to_series() * abs(maps.rio.transform().determinant) / 1e6
    table = table.join(table.mul(km2 / 1000, axis=0, level="zone").add_suffix("_hm3"))
    if out:
        pd.concat([table, table.groupby("zone").mean()]).to_csv(f"{out}/balance.csv")
        last = years.drop_vars("filled").isel(time=-1)
        for name, layer in last.assign(rain_minus_et=last["precip"] - last["et"]).items():
            layer.rio.to_raster(f"{out}/{name}.tif")


def compare(scratch: Path) -> Iterator[Row]:
    run, zones = spain_run(scratch), scratch / "provinces.gpkg"
    outline = geopandas.read_file(SPAIN["boundary"]).union_all()
    centres = np.random.default_rng(0).uniform((-8, 37), (1, 43), (ZONES, 2))
    shapes = shapely.intersection(
        shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres))), outline
    )
    geopandas.GeoSeries(shapes[~shapely.is_empty(shapes)], crs=4326).to_file(zones)
    line = ["balance", run, "--zones", zones, "--figures", "none", "--out", scratch / "balance"]
    job = f"{ZONES} zones, Spain at 2 km, 468 months"
    yield from both_ways(job, partial(balance, run, zones=zones), line, "xarray", with_xarray, run, zones)
