"""Reading, regridding, interpolating and writing rasters, beside rioxarray (GDAL), xarray and SciPy."""

import shutil
from functools import partial

import geopandas
import netCDF4
import numpy as np
import pandas as pd
import rioxarray
import shapely
import xarray as xr
from harness import SHARED, Row, seconds
from rasterio.enums import Resampling
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from gridet.grid import Grid, area_mean, open_stack, read_elevation, read_ndvi
from gridet.grid.idw import InverseDistance
from gridet.output import write_geotiff, write_netcdf
from gridet.parallel import thread_map
from gridet.physics.sphere import on_sphere

REGION = (106.3, 37.2, 112.7, 41.9)
MONTHS = pd.date_range("1982", periods=444, freq="MS")


def compare(scratch):
    folder = scratch / "rasters"
    folder.mkdir(exist_ok=True)
    grid = Grid.from_boundary(geopandas.GeoDataFrame(geometry=[shapely.box(*REGION)], crs=4326))
    rng = np.random.default_rng(0)
    yield from regridding(folder, grid, rng)
    yield many_files(folder, grid)
    yield from interpolating(rng)
    yield from writing(folder, grid, rng)


def in_degrees(values, size, **coords):
    rows, columns = values.shape[-2:]
    axes = {"y": 42.5 - size * (np.arange(rows) + 0.5), "x": 105.5 + size * (np.arange(columns) + 0.5)}
    return xr.DataArray(values, coords | axes).rio.write_crs(4326)


def regridding(folder, grid, rng):
    like = grid.wrap(np.zeros(grid.shape))

    def warp(array):
        return array.rio.reproject_match(like, resampling=Resampling.average).values

    def warp_file(path):
        with rioxarray.open_rasterio(path, mask_and_scale=True) as image:
            return warp(image.rio.clip_box(105.6, 36.6, 113.4, 42.4))

    series = in_degrees(rng.random((444, 72, 96), "float32"), 1 / 12, time=MONTHS).rio.write_nodata(np.nan)
    for job, maps in {"one map": series[0], "444 maps": series}.items():
        ours, theirs = seconds(partial(area_mean, maps, grid)), seconds(partial(warp, maps))
        yield Row(f"Area means of {job}", ours, "rioxarray reproject_match", theirs)

    heights = in_degrees(rng.integers(800, 2000, (2880, 3840), "int16"), 1 / 480).rio.write_nodata(-32768)
    heights.rio.to_raster(folder / "dem.tif", tiled=True)
    ours = seconds(lambda: read_elevation(folder / "dem.tif", grid))
    theirs = seconds(lambda: warp_file(folder / "dem.tif"), 2)
    yield Row("A DEM of 11 million pixels to 5 km", ours, "rioxarray reproject_match", theirs)

    (folder / "ndvi").mkdir(exist_ok=True)
    for layer in (series[:120] * 9000).astype("int16").rio.write_nodata(-3000):
        layer.rio.to_raster(folder / f"ndvi/ndvi_{str(layer.time.values)[:7]}.tif")
    ours = seconds(lambda: read_ndvi(folder / "ndvi", grid, MONTHS[:120]).values)
    theirs = seconds(lambda: [warp_file(path) for path in (folder / "ndvi").iterdir()], 1)
    yield Row("A folder of 120 NDVI images to 5 km", ours, "rioxarray reproject_match", theirs)


def many_files(folder, grid):
    files = [folder / f"GLDAS_{month:%Y%m}.nc4" for month in MONTHS[:36]]
    for path, month in zip(files, MONTHS, strict=False):
        shutil.copyfile(SHARED / "data/formats/GLDAS_NOAH10_M.A201407.021.nc4", path)
        with netCDF4.Dataset(path, "a") as file:
            file["time"][0] = (month - pd.Timestamp("2000")).days

    def peer():
        with xr.open_mfdataset(files, data_vars="minimal", coords="minimal", compat="override") as data:
            return data.Evap_tavg.sel(lon=slice(105, 114), lat=slice(36, 43)).values

    ours = seconds(lambda: open_stack(files, within=grid).values, 2)
    return Row("A region from 36 GLDAS files", ours, "xarray open_mfdataset", seconds(peer, 2))


def month_by_month(stations, places, values):
    for month in values:
        known = np.isfinite(month)
        apart, nearest = KDTree(stations[known]).query(places, min(12, known.sum()), workers=-1)
        np.average(month[known][nearest], axis=1, weights=apart**-2)


def one_matrix(stations, places, values):
    apart, nearest = KDTree(stations).query(places, 12, workers=-1)
    weights = csr_array(
        ((apart**-2).astype("float32").ravel(), nearest.ravel(), np.arange(len(places) + 1) * 12),
        (len(places), len(stations)),
    )
    return weights @ np.nan_to_num(values.T) / (weights @ np.isfinite(values.T).astype("float32"))


def interpolating(rng):
    for count, side in ((14, 1), (14, 96), (2400, 336)):
        stations, cells = on_sphere(*rng.uniform((80, 22), (130, 50), (count, 2)).T), side**2
        lon, lat = np.meshgrid(*(corner + np.arange(side) / 20 for corner in (95, 28)))
        tile = np.add.outer(np.arange(side) // 48 * side, np.arange(side) // 48)
        places = on_sphere(lon.ravel(), lat.ravel())[np.argsort(tile, None, "stable")]
        values = np.where(rng.random((468, count)) < 0.1, np.nan, rng.random((468, count))).astype("float32")
        ours = seconds(partial(idw, stations, places, values))
        job = f"IDW, {count:,} stations with gaps to {cells:,} cell{'s' * (cells > 1)}, 468 months"
        theirs = seconds(partial(month_by_month, stations, places, values[:6]), 1) * len(values) / 6
        yield Row(job, ours, "SciPy's KDTree for each month's stations, scaled from 6 months", theirs)
        theirs = seconds(partial(one_matrix, stations, places, values))
        yield Row(job, ours, "one sparse matrix, which replaces no absent station", theirs)


def idw(stations, places, values):
    """In tiles on threads, as `simulate` calls it."""
    tiles = np.array_split(places, -(-len(places) // 48**2))
    return list(thread_map(lambda tile: InverseDistance(stations, tile)(values), tiles))


def writing(folder, grid, rng):
    values = rng.uniform(0, 90, (444, *grid.shape)).astype("float32")
    values[:, np.hypot(*np.meshgrid(grid.x, grid.y)) > 220_000] = np.nan
    et = grid.wrap(values, ("time",), coords={"time": MONTHS}, name="et")
    for job, bands in {"one band": et[0], "444 bands": et}.items():
        ours = seconds(partial(write_geotiff, bands, folder / "ours.tif"))
        theirs = seconds(
            partial(bands.rio.to_raster, folder / "theirs.tif", driver="COG", compress="deflate"), 2
        )
        yield Row(f"A COG of {job}, with its style", ours, "rioxarray to_raster", theirs)

    def anew(write, *arguments, **options):
        """Freeing the pages of an earlier file would take as long as writing them."""
        times = []
        for _ in range(3):
            times.append(seconds(partial(write, *arguments, **options), 1))
            path.unlink()
        return min(times)

    path, names = folder / "maps.nc", ("et", "precip", "epa")
    tiles = xr.Dataset({name: et + number for number, name in enumerate(names)}).chunk(y=48, x=48).persist()
    theirs = anew(tiles.to_netcdf, path, engine="netcdf4")
    yield Row("A NetCDF file from tiles", anew(write_netcdf, tiles, path), "xarray to_netcdf", theirs)
    packing = {name: {"zlib": True, "complevel": 1} for name in names}
    theirs = anew(tiles.to_netcdf, path, engine="netcdf4", encoding=packing)
    yield Row("The same file, compressed", anew(write_netcdf, tiles, path, True), "xarray to_netcdf", theirs)
