import shutil

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from gridet import InputError
from gridet.analysis import extract
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.source import Source
from gridet.grid.zones import polygon_weights


def layer(shapes, **fields):
    return geopandas.GeoDataFrame(fields, geometry=shapes, crs=4326)


@given(st.integers(0, 10**6), st.booleans())
def test_shares_of_cells_equal_shapely(seed, on_edges):
    random = np.random.default_rng(seed)
    corners = random.uniform(-2, 8, (7, 2)).round(0 if on_edges else 9)
    shape = shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)
    shape = shape.difference(shapely.Point(3, 3).buffer(0.7))
    geometry = Geometry.from_transform("EPSG:3857", Affine(1, 0, 0, 0, -1, 5), (5, 6))
    weights, sizes = polygon_weights(geometry, np.array([shape]))
    own = np.zeros((5, 6))
    np.add.at(own, (weights.row, weights.column), weights.weight)
    x, y = np.meshgrid(np.arange(6), np.arange(4, -1, -1))
    np.testing.assert_allclose(
        own, shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), shape)), atol=1e-8
    )
    assert sizes[0] == pytest.approx(shape.area)


def test_means_and_volumes_with_partial_cells(make_stack):
    stack = make_stack(np.tile([1.0, 5.0], (2, 2, 1)), units="mm/day")
    inside, tiny = shapely.box(100.125, 41.1, 100.625, 41.9), shapely.box(100.6, 41.6, 100.601, 41.601)
    shapes = [inside, tiny, shapely.box(100.5, 41, 101.5, 42), shapely.box(0, 0, 1, 1)]
    frame = extract(stack.chunk(lon=1, time=1), zones=layer(shapes, NAME=["in", "tiny", "half", "away"]))
    january = frame[frame["date"] == "2001-01"].set_index("zone")
    np.testing.assert_allclose(january["et"], np.array([2, 5, 5, np.nan]) * 31, rtol=1e-6)
    np.testing.assert_allclose(january["coverage"], [1, 1, 0.5, 0])
    area = abs(Geod(ellps="WGS84").geometry_area_perimeter(inside.segmentize(0.01))[0])
    assert january["volume_m3"]["in"] == pytest.approx(0.062 * area, rel=1e-3)
    assert "away" in frame.attrs["notes"][0] and "half (50%)" in frame.attrs["notes"][1]


def test_places_across_greenwich_on_a_grid_from_0_to_360(make_stack):
    stack = make_stack(np.tile(np.arange(36.0), (2, 2, 1)), step=10, corner=(0, 10))
    assert extract(stack, zones=layer([shapely.box(-10, 1, 10, 9)]))["et"][0] == pytest.approx(17.5)
    assert extract(stack, points=pd.DataFrame({"lon": [-15], "lat": [5]}))["et"][0] == 34


def test_features_of_one_name_are_one_zone(noisy):
    zones = layer([shapely.box(101, 40, 101.5, 40.5), shapely.box(102, 40, 102.5, 40.5)], district=[7, 7])
    frame = extract(noisy, zones=zones, name_field="DISTRICT", annual=True)
    assert set(frame["zone"]) == {"7"} and len(frame) == 12
    assert frame["et"][0] == pytest.approx(noisy[:12, 3, [2, 4]].sum().item() / 2)


def test_the_command_at_points(cli, noisy, tmp_path):
    stack, table, out = tmp_path / "et.nc", tmp_path / "points.csv", tmp_path / "out.csv"
    noisy.to_netcdf(stack)
    table.write_text("id;Longitude;Latitude\n0076;101,7;40,7\nsea;100,1;41,9\n")
    layer([shapely.Point(101.7, 40.7)], name=["0076"]).to_crs(32647).to_file(tmp_path / "points.gpkg")
    for points in (tmp_path / "points.gpkg", table):
        output = cli("extract", stack, "--points", points, "--out", out).output
        frame = pd.read_csv(out, dtype={"station": str})
        np.testing.assert_allclose(frame.query("station == '0076'")["et"], noisy[:, 2, 3], rtol=1e-6)
    assert frame["date"][0] == "2001-01" and "no values at sea" in output
    assert "one of the inputs" in cli("extract", stack, "--points", table, "--out", table, expect=2).output
    with pytest.raises(InputError, match="not swapped"):
        extract(noisy, points=pd.DataFrame({"lon": [10], "lat": [50]}))


def test_select_is_not_ignored_for_a_table(noisy):
    with pytest.raises(InputError, match="--select"):
        extract(noisy, points=pd.DataFrame({"lon": [101], "lat": [41]}), select="NAME=A")


def test_a_table_is_not_called_a_damaged_raster(tmp_path):
    (tmp_path / "et.csv").write_text("date,et\n2001-01,3\n")
    with pytest.raises(InputError, match="is a table"):
        extract(tmp_path / "et.csv", points=pd.DataFrame({"lon": [101], "lat": [41]}))


def test_points_come_from_a_zipped_folder_or_a_file_of_several_layers(noisy, tmp_path):
    points = layer([shapely.Point(101.7, 40.7), shapely.Point(102.2, 40.2)], name=["临河", "b"])
    (tmp_path / "in").mkdir()
    points.to_file(tmp_path / "in/a.shp", encoding="gbk")
    layer([shapely.box(100, 40, 101, 41)]).to_file(tmp_path / "a.gpkg", layer="basin")
    points.to_file(tmp_path / "a.gpkg", layer="wells")
    for source in (shutil.make_archive(tmp_path / "a", "zip", tmp_path, "in"), tmp_path / "a.gpkg"):
        np.testing.assert_array_equal(extract(noisy, points=source, select="name=临河")["et"], noisy[:, 2, 3])
    (tmp_path / "in/a.cpg").write_text("UTF-8")
    with pytest.raises(InputError, match=r"\.cpg"):
        extract(noisy, points=tmp_path / "in/a.shp")


@pytest.mark.parametrize("annual", [False, True])
def test_only_the_cells_under_the_places_are_read(noisy, tmp_path, monkeypatch, annual):
    (noisy / 30).assign_attrs(units="mm/day").to_netcdf(tmp_path / "et.nc")
    sizes, read = [], Source.read
    monkeypatch.setattr(Source, "read", lambda *at: sizes.append((values := read(*at))[0].size) or values)
    extract(tmp_path / "et.nc", points=pd.DataFrame({"lon": [101.7], "lat": [40.7]}), annual=annual)
    assert set(sizes) == {1}
    extract(tmp_path / "et.nc", zones=layer([shapely.box(101.1, 40.1, 101.9, 40.4)]), annual=annual)
    assert set(sizes) == {1, 2}


def test_a_dataset_gives_a_column_for_each_stack_without_missing_or_filled_periods(gappy_run):
    corner = pd.DataFrame({"lon": [100.2], "lat": [41.8]})
    frame = extract(gappy_run, points=corner, annual=True)
    assert list(frame.columns[4:]) == ["et", "precip", "filled"]
    assert list(frame["date"].dt.year[frame["et"].isna()]) == [2003, 2005, 2007, 2010]
    np.testing.assert_allclose(frame[["precip", "filled"]].iloc[[0, 4]], [[240, 0], [np.nan, 1]], rtol=1e-6)
    assert "data: 2003, 2010." in frame.attrs["notes"][0] and "2005, 2007." in frame.attrs["notes"][1]
    assert extract(gappy_run, points=corner, most_filled=1)["et"].max() == 99

    frame = extract(gappy_run, zones=shapely.box(100, 40, 102, 42), annual=True)
    assert list(frame["date"].dt.year[frame["volume_m3"].isna()]) == [2003, 2005, 2010]
    assert frame["coverage"][2] == pytest.approx(0.5, abs=0.01) and np.isnan(frame["et"][2])
    assert frame["precip_volume_m3"][0] == pytest.approx(2 * frame["volume_m3"][0])


def test_a_dataset_of_static_layers_gives_a_column_for_each(small_run):
    maps = xr.load_dataset(small_run / "et.nc", decode_coords="all")[["elevation", "irrigated"]]
    table = extract(maps, points=pd.DataFrame({"station": ["Hohhot"], "lon": [111.5], "lat": [40.7]}))
    assert 900 < table["elevation"].item() < 1500 and 0 <= table["irrigated"].item() <= 1
