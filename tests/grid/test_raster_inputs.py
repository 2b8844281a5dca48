import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from pyproj import Transformer
from rasterio.warp import Resampling, reproject

from gridet.errors import InputError
from gridet.grid import (
    Grid,
    RasterSettings,
    read_boundary,
    read_elevation,
    read_mask,
    read_rain,
    sample_elevation,
)

MONTHS = pd.date_range("2004-01", periods=3, freq="MS")


def test_spanish_heights_agree_with_gdal(shared):
    grid = Grid.from_boundary(read_boundary(shared / "spain/boundary.geojson"), 25_000)
    fine = np.full(np.multiply(grid.shape, 30), np.nan, np.float32)
    with rasterio.open(shared / "spain/dem.tif") as dem:
        place = {"dst_transform": grid.transform @ grid.transform.scale(1 / 30), "dst_crs": grid.crs}
        reproject(rasterio.band(dem, 1), fine, dst_nodata=np.nan, resampling=Resampling.nearest, **place)
    expected = xr.DataArray(fine).coarsen(dim_0=30, dim_1=30).mean().values[grid.inside]
    found = read_elevation(shared / "spain/dem.tif", grid).values[grid.inside]
    assert np.abs(found - expected).mean() < 3  # GDAL's side samples 900 points a cell


@pytest.mark.parametrize("crs", ["EPSG:32648", "EPSG:3857", "+proj=sinu +R=6371007.181", "EPSG:4490"])
def test_any_crs_gives_the_same_map(tif, grid, crs):
    project = Transformer.from_crs(4326, crs, always_xy=True)
    west, south, east, north = project.transform_bounds(106, 38, 110, 41)
    size = (north - south) / 150
    x, y = np.meshgrid(np.arange(west, east, size) + size / 2, np.arange(north, south, -size) - size / 2)
    lon, lat = project.transform(x, y, direction="INVERSE")
    heights = read_elevation(tif("a.tif", 10 * lon + 30 * lat, west, north, size, crs), grid)
    np.testing.assert_allclose(
        heights.values[grid.inside], (10 * grid.lon + 30 * grid.lat)[grid.inside], atol=0.1
    )


@pytest.mark.parametrize("centre", [0, 180, -100])
@pytest.mark.parametrize("west", [0, -180])
def test_regions_across_the_seam_of_a_global_raster(tif, box_grid, centre, west):
    grid, lon = box_grid(centre - 2, 50, centre + 2, 52), west + 0.125 + np.arange(1440) / 4
    path = tif("a.tif", np.tile(2000 + 1000 * np.sin(np.radians(lon)), (20, 1)), west, 53, 0.25)
    expected = 2000 + 1000 * np.sin(np.radians(grid.lon[grid.inside]))
    np.testing.assert_allclose(read_elevation(path, grid).values[grid.inside], expected, atol=1)
    np.testing.assert_allclose(
        sample_elevation(path, grid.lon[grid.inside], grid.lat[grid.inside]), expected, atol=2.5
    )


def test_tiles_join_into_one_map(tif, grid, tmp_path):
    values = np.random.default_rng(0).uniform(900, 1500, (30, 40))
    tif("tiles/w.tif", values[:, :17]), tif("tiles/e.tif", values[:, 17:], west=107.7)
    whole = tif("whole.tif", values)
    np.testing.assert_allclose(
        read_elevation(tmp_path / "tiles", grid), read_elevation(whole, grid), rtol=1e-5
    )
    assert sample_elevation(tmp_path / "tiles", 107.69, 39.05) == pytest.approx(values[19, 16], rel=1e-5)


def test_feet_and_untagged_voids(tif, grid):
    values = np.full((30, 40), 1000)
    values[12:18, 12:18] = -32768
    heights = read_elevation(tif("a.tif", values, dtype="int16"), grid, RasterSettings(unit="ft"))
    np.testing.assert_allclose(heights.values[grid.inside], 304.8, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crs": None}, "no coordinate system"),
        ({"west": 108}, r"covers 5\d% of the region"),
        ({"west": 10}, "covers 0% .* longitudes 10.00 to 14.00"),
        ({"west": 38, "north": 110}, "swapped"),
        ({"west": 5e5, "north": 45e5}, "true crs"),
        ({"nodata": 1000}, "only 0%"),
        ({"scales": [10]}, "heights of up to 10000"),
    ],
)
def test_faults_in_a_dem_get_a_message(tif, grid, options, message):
    with pytest.raises(InputError, match=message):
        read_elevation(tif("a.tif", 1000, **options), grid)


def test_a_stated_crs_and_a_swapped_region(tif, grid, box_grid):
    assert read_elevation(
        tif("a.tif", 9, crs=None), grid, RasterSettings(crs="EPSG:4326")
    ).mean() == pytest.approx(9)
    with pytest.raises(InputError, match="swapped"):
        read_elevation(tif("b.tif", 9, west=-5), box_grid(39, -4, 40, -3))


@pytest.mark.parametrize(
    ("unit", "value", "frequency"),
    [
        ("mm/day", 2, "MS"),
        ("kg m-2 s-1", 2 / 86400, "ME"),
        ("mm", 2, "D"),
        ("m", 0.002, "D"),
        ("mm d-1", 2, "SMS"),
    ],
)
def test_rain_becomes_mm_a_month(cube, grid, unit, value, frequency):
    rain = read_rain(
        cube(value, pd.date_range("2003-12", "2004-05", freq=frequency), units=unit), grid, MONTHS
    )
    np.testing.assert_allclose(rain.mean(["y", "x"]), [62, 58, 62], rtol=1e-5)


def test_missing_days_do_not_shrink_the_rain(cube, grid):
    days = pd.date_range("2004-01-01", "2005-03-31")
    daily = cube(np.where(days.year == 2004, 2, 3), days, units="mm")
    daily[3:7] = daily[35:55] = -9999
    rain = read_rain(daily, grid, pd.date_range("2004", periods=15, freq="MS"))
    np.testing.assert_allclose(rain[:2].mean(["y", "x"]), [62, 84], rtol=1e-5)  # February comes from 2005
    assert "seasonal cycle" in rain.attrs["notes"][0]


def test_rain_that_cannot_be_right_is_refused(cube, grid):
    year = pd.date_range("2004", periods=12, freq="MS")
    for rain, message in [
        (cube(3e-5, year), "wettest month"),
        (cube(0.002, year, units="m"), "m/day or m/month"),
        (cube(280, year, units="K"), "not an amount of water"),
        (cube(50, year[[0, 5, 6, 7, 11]], units="mm"), "lacks 7"),
    ]:
        with pytest.raises(InputError, match=message):
            read_rain(rain, grid, year)


@pytest.mark.parametrize("form", ["polygons", "ones", "percent"])
def test_a_mask_marks_cells_that_are_mostly_water(tif, grid, tmp_path, form):
    lake = np.zeros((30, 40))
    lake[10:20, 10:30] = 1
    if form == "polygons":
        path = tmp_path / "lakes.gpkg"
        geopandas.GeoSeries(
            [shapely.box(107, 39, 109, 40), shapely.box(-73, -40, -71, -39)], crs=4326
        ).to_file(path)
    else:
        path = tif("a.tif", lake * (100 if form == "percent" else 1), dtype="uint8", nodata=0)
    water = read_mask(path, grid)
    depth = np.minimum(1 - abs(grid.lon - 108), 0.5 - abs(grid.lat - 39.5))
    assert water.values[depth > 0.06].all() and not water.values[depth < -0.02].any()
    assert grid.without(water).inside.sum() == grid.inside.sum() - water.sum()


def test_a_land_cover_map_is_no_mask(tif, grid):
    with pytest.raises(InputError, match="not a water mask"):
        read_mask(tif("a.tif", 17), grid)


def test_a_land_mask_is_refused_until_it_is_turned_round(tif, grid):
    land = np.ones((30, 40))
    land[10:20, 10:20] = 0
    with pytest.raises(InputError, match="scale = -1 and offset = 1"):
        read_mask(tif("land.tif", land), grid)
    turned = read_mask(tif("land.tif", land), grid, RasterSettings(scale=-1, offset=1))
    xr.testing.assert_equal(turned, read_mask(tif("water.tif", 1 - land), grid))


def test_a_south_up_geotiff_gives_the_north_up_map(tif, grid):
    values = np.random.default_rng(0).uniform(0, 900, (30, 40))
    turned = tif("a.tif", values[::-1], transform=rasterio.Affine(0.1, 0, 106, 0, 0.1, 38))
    np.testing.assert_allclose(
        read_elevation(turned, grid), read_elevation(tif("b.tif", values), grid), rtol=1e-5
    )


def test_rain_is_missing_beyond_its_span_unless_repeated(cube, grid):
    record = pd.date_range("2003", "2005-12", freq="MS")
    year = cube(np.arange(1, 13), record[12:24], units="mm").to_dataset(name="precip")
    rain = read_rain(year, grid, record, required=record[12:24])
    np.testing.assert_allclose(rain.max(["y", "x"]), np.r_[[np.nan] * 12, 1:13, [np.nan] * 12], rtol=1e-5)
    repeated = read_rain(year, grid, record, RasterSettings(repeat=True))
    np.testing.assert_allclose(repeated.max(["y", "x"]), np.tile(np.arange(1, 13), 3), rtol=1e-5)


def test_objects_serve_as_files_do(tif, grid):
    lake = shapely.box(107, 39, 109, 40)
    series = geopandas.GeoSeries([lake], crs=4326)
    masks = [read_mask(form, grid) for form in (lake, series, geopandas.GeoDataFrame(geometry=series))]
    masks.append(read_mask(masks[0], grid))
    assert masks[0].any() and all(mask.equals(masks[0]) for mask in masks)
    assert read_boundary(lake).geometry[0].equals(lake)
    path = tif("a.tif", np.random.default_rng(0).uniform(0, 900, (30, 40)))
    with xr.open_dataset(path, engine="rasterio") as dataset:
        for form in (dataset, dataset["band_data"]):
            np.testing.assert_allclose(read_elevation(form, grid), read_elevation(path, grid), rtol=1e-5)
            assert sample_elevation(form, 108.02, 39.02) == sample_elevation(path, 108.02, 39.02)


def test_a_folder_of_chirps_cogs(tif, grid, tmp_path):
    for month in (1, 2, 3):
        tif(f"rain/chirps-v3.0.2004.{month:02}.cog", 10 * month)
    np.testing.assert_allclose(read_rain(tmp_path / "rain", grid, MONTHS).max(["y", "x"]), [10, 20, 30], 1e-5)


def test_per_cent_of_water_need_not_reach_100_and_classes_are_no_per_cent(tif, grid):
    lake = np.zeros((30, 40))
    lake[10:20, 10:30] = 1
    xr.testing.assert_equal(read_mask(tif("a.tif", 97 * lake), grid), read_mask(tif("b.tif", lake), grid))
    with pytest.raises(InputError, match="not a water mask"):
        read_mask(tif("c.tif", 30 + 70 * lake * (np.arange(40) < 14)), grid)
