import geopandas as gpd
import numpy as np
import pytest
import rioxarray  # noqa: F401
import shapely
import xarray as xr
from pytest import approx

from gridet import InputError
from gridet.grid import Grid, read_irrigated, read_landcover, sample_irrigated, sample_landcover
from gridet.stations.land import mapped_cover
from gridet.variables import COVERS


def grid_of(*box, metres=10_000):
    return Grid.from_boundary(gpd.GeoDataFrame(geometry=[shapely.box(*box)], crs=4326), metres)


@pytest.fixture(scope="module")
def plain():
    return grid_of(107, 40.5, 108, 41)


def stripes(*values, east=108.5):
    """Columns of about 200 m that take the values in turn."""
    x, y = np.arange(106.5, east, 0.0025), np.arange(41.5, 40, -0.05)
    row = np.resize(values, len(x))
    return xr.DataArray(np.tile(row, (len(y), 1)), {"y": y, "x": x}).rio.write_crs(4326)


def mean_shares(layer):
    shares = dict(zip(COVERS, layer.mean(("y", "x")).values.round(2).tolist(), strict=True))
    return {cover: share for cover, share in shares.items() if share}


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        ((12, 12, 10, 0), None),
        ((12, 12, 10, 17), None),
        ((40, 40, 30, 80), None),
        ((10, 20, 130, 210), None),
        ((1, 2, 3, 4), "1=CRO, 2=cro, 3=GRA, 4=WAT"),
        ((1, 1, 0, 500), {1: "CRO", 0: "GRA", 500: "WAT"}),
    ],
)
def test_a_cell_takes_each_classs_share_in_any_legend(plain, values, classes):
    layer = read_landcover(stripes(*values), plain, classes)
    assert mean_shares(layer) == approx({"CRO": 0.5, "GRA": 0.25, "WAT": 0.25}, abs=0.01)
    assert layer.sum("cover").values[plain.inside] == approx(1)


@pytest.mark.parametrize(
    ("values", "classes", "message"),
    [
        ((12, 33), None, "not among the .* classes: 33.*--landcover-classes"),
        ((0.3, 0.6), None, "0.3"),
        ((1, 2), "1=CRO", "not among the given classes: 2"),
        ((1, 2), "1=CRO,2=rice", "'2=rice' does not give"),
        ((1, 2), "corine", "'corine' does not give"),
    ],
)
def test_classes_that_cannot_be_told_are_refused(plain, values, classes, message):
    with pytest.raises(InputError, match=message):
        read_landcover(stripes(*values), plain, classes)


def test_the_bundled_map_is_modis_and_fills_what_a_users_map_lacks(plain, shared):
    bundled = read_landcover(None, plain)
    np.testing.assert_allclose(read_landcover(shared / "imsyrb/landcover.tif", plain), bundled, atol=0.01)
    half = read_landcover(stripes(1, east=107.5), plain)
    assert (half[0].values[plain.inside & (plain.lon < 107.4)] == 1).all()
    np.testing.assert_array_equal(half.values[:, plain.lon > 107.6], bundled.values[:, plain.lon > 107.6])
    assert "take the bundled one" in half.attrs["notes"][1]


def test_lakes_are_water_and_the_sea_is_not(shared):
    geneva, coast = grid_of(6.2, 46.2, 6.9, 46.55), grid_of(-0.2, 39.7, 0.3, 40.1)
    assert mean_shares(read_landcover(None, geneva))["WAT"] == approx(0.25, abs=0.07)
    assert "WAT" not in mean_shares(read_landcover(None, geneva, water=False))
    for source in (None, shared / "spain/landcover.tif"):
        assert "WAT" not in mean_shares(read_landcover(source, coast))


def test_a_station_takes_the_class_of_the_nearest_dry_land(shared):
    lon, lat = np.array([-4.9, -0.28, -30]), np.array([42.1, 39.2, 40])
    inland, shore, ocean = found = mapped_cover(lon, lat)
    assert COVERS[inland] == "CRO" and COVERS[shore] != "WAT" and ocean == -1
    np.testing.assert_array_equal(
        sample_landcover(shared / "spain/landcover.tif", lon + 0.001, lat + 0.001),
        mapped_cover(lon + 0.001, lat + 0.001),
    )
    assert (mapped_cover(lon + 360, lat) == found).all()


def test_irrigation_comes_from_polygons_or_shares(plain):
    fields = gpd.GeoDataFrame(geometry=[shapely.box(106, 40, 107.5, 42)], crs=4326).to_crs(32648)
    assert float(read_irrigated(fields, plain).mean()) == approx(0.5, abs=0.06)
    assert sample_irrigated(fields, np.array([107.2, 107.8]), np.array([41, 41])).tolist() == [1, 0]
    per_cent = stripes(0, 50).assign_attrs(units="%")
    for raster in (stripes(0, 0.5), per_cent, stripes(1, np.nan, np.nan, np.nan)):
        assert float(read_irrigated(raster, plain).mean()) == approx(0.25, abs=0.01)
    half = read_irrigated(stripes(0, 1, east=107.5), plain)
    assert np.isnan(half.values[plain.lon > 107.6]).all() and "it is inferred" in half.attrs["notes"][0]


def test_irrigation_that_is_no_share_or_lies_elsewhere_is_refused(plain):
    with pytest.raises(InputError, match="runs from 0 to 80.*--irrigated-scale"):
        read_irrigated(stripes(0, 80), plain)
    for source in (gpd.GeoSeries([shapely.box(40, 10, 41, 11)], crs=4326), stripes(1, east=106.7)):
        with pytest.raises(InputError, match="outside the region"):
            read_irrigated(source, plain)
