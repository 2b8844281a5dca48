import shutil

import geopandas
import numpy as np
import pytest
import shapely
from pyproj import Geod

from gridet.errors import InputError
from gridet.grid import Grid, cell_areas, read_boundary, read_zones

RING = shapely.box(106, 38, 108, 40).difference(shapely.box(106.5, 38.5, 107.5, 39.5))
ISLAND = shapely.box(109, 38, 110, 39)


def basins():
    return geopandas.GeoDataFrame(
        {"NAME": ["黄河", "Wei, lower"], "ID": [7, 8]}, geometry=[RING, ISLAND], crs=4326
    )


def true_area(shape):
    return abs(
        Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(shape.segmentize(0.05)))[0]
    )


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson", "zipped"])
def test_parts_and_holes_survive_any_format_and_crs(tmp_path, name):
    (tmp_path / "in").mkdir()
    path = tmp_path / "in" / ("a.shp" if name == "zipped" else name)
    basins().set_geometry(basins().segmentize(0.05)).to_crs(32648).to_file(path)
    if name == "zipped":
        path = shutil.make_archive(tmp_path / "basin", "zip", tmp_path, "in")
    [shape] = read_boundary(path).geometry
    assert shape.symmetric_difference(RING | ISLAND).area < 1e-3


@pytest.mark.parametrize(
    ("select", "ids"),
    [("name=黄河", [7]), ("NAME=Wei, lower", [8]), ("ID=7,8", [7, 8]), ({"ID": 8}, [8]), ("ID = 8.0", [8])],
)
def test_features_are_picked_by_attribute(tmp_path, select, ids):
    basins().to_file(tmp_path / "a.gpkg")
    assert read_zones(tmp_path / "a.gpkg", select)["ID"].tolist() == ids


def test_one_of_several_layers_must_be_named(tmp_path):
    path = tmp_path / "a.gpkg"
    basins().to_file(path, layer="both")
    basins().boundary.to_file(path, layer="rivers")
    assert len(read_zones(path)) == 2
    basins()[1:].to_file(path, layer="one")
    with pytest.raises(InputError, match="layer=both"):
        read_zones(path)
    assert len(read_zones(path, "layer=one")) == 1


def test_a_missing_crs_is_named_and_can_be_stated(tmp_path):
    basins().to_file(tmp_path / "a.shp")
    (tmp_path / "a.prj").unlink()
    with pytest.raises(InputError, match=r"no coordinate system.*\.prj"):
        read_boundary(tmp_path / "a.shp")
    assert read_boundary(tmp_path / "a.shp", crs="EPSG:4326").total_bounds.tolist() == [106, 38, 110, 40]


@pytest.mark.parametrize(
    ("shape", "select", "message"),
    [
        (shapely.box(38, 106, 40, 108), None, "swapped"),
        (shapely.box(5e5, 4e6, 6e5, 5e6), None, "true crs"),
        (ISLAND.boundary, None, "no polygons"),
        (ISLAND, "NAME=Ebro", "values include: Wei"),
        (ISLAND, "BASIN=Wei", "It has: NAME"),
        (ISLAND, "Wei", "FIELD=VALUE"),
    ],
)
def test_bad_boundaries_get_a_message(tmp_path, shape, select, message):
    geopandas.GeoDataFrame({"NAME": ["Wei"]}, geometry=[shape], crs=4326).to_file(tmp_path / "a.geojson")
    with pytest.raises(InputError, match=message):
        read_boundary(tmp_path / "a.geojson", select)


@pytest.mark.parametrize("name", ["a.geojson", "a.zip", "a.shp", "a.gpkg"])
def test_a_damaged_boundary_gets_a_message(tmp_path, name):
    (tmp_path / name).write_text('{"type": "FeatureCollection", "features": [{"ty')
    with pytest.raises(InputError, match="Cannot read"):
        read_boundary(tmp_path / name)


def test_a_ring_that_crosses_itself_keeps_both_lobes():
    bow = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    assert read_boundary(geopandas.GeoDataFrame(geometry=[bow], crs=4326)).geometry[0].area == pytest.approx(
        2
    )


def test_spain_has_its_geodesic_area_in_5_km_cells(shared):
    boundary = read_boundary(shared / "spain/boundary.geojson")
    grid = Grid.from_boundary(boundary)
    assert grid.inside.sum() * 25e6 == pytest.approx(true_area(boundary.geometry[0]), rel=0.002)
    assert (np.diff(grid.y) == -5000).all()
    assert shapely.contains_xy(boundary.geometry[0], grid.lon, grid.lat)[grid.inside].mean() > 0.9995


@pytest.mark.parametrize(
    "crs",
    [None, "EPSG:4326", "EPSG:3857", "EPSG:32648", "+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +units=ft"],
)
def test_cell_areas_add_up_to_the_region_in_any_crs(crs):
    grid = Grid.from_boundary(read_boundary(basins()), 2000, crs)
    assert cell_areas(grid).values[grid.inside].sum() == pytest.approx(true_area(RING | ISLAND), rel=0.01)


@pytest.mark.parametrize(
    "shape",
    [
        shapely.box(178, -18, 182, -16),
        shapely.Polygon([(178, -18), (-178, -18), (-178, -16), (178, -16)]),
        shapely.box(178, -18, 180, -16) | shapely.box(-180, -18, -178, -16),
    ],
)
@pytest.mark.parametrize("crs", [None, "EPSG:4326"])
def test_a_region_across_the_antimeridian_is_one_small_grid(shape, crs):
    grid = Grid.from_boundary(read_boundary(geopandas.GeoDataFrame(geometry=[shape], crs=4326)), crs=crs)
    assert grid.shape[1] < 100
    assert cell_areas(grid).values[grid.inside].sum() == pytest.approx(
        true_area(shapely.box(0, -18, 4, -16)), rel=0.03
    )


@pytest.mark.parametrize(
    ("resolution", "message"), [(5, "5 km is 5000"), (2e6, "finer"), (0, "not possible")]
)
def test_impossible_resolutions_are_refused(resolution, message):
    with pytest.raises(InputError, match=message):
        Grid.from_boundary(read_boundary(basins()), resolution)


def test_a_grid_is_recovered_from_its_maps(grid):
    again = Grid.of(grid.wrap(np.where(grid.inside, 1, np.nan)[None], ("time",)))
    assert again.transform == grid.transform and again.crs.equals(grid.crs)
    np.testing.assert_array_equal(again.inside, grid.inside)


def test_a_wrong_encoding_names_the_cpg_file(tmp_path):
    basins().to_file(tmp_path / "a.shp", encoding="gbk")
    assert len(read_zones(tmp_path / "a.shp", "NAME=黄河")) == 1
    (tmp_path / "a.cpg").write_text("UTF-8")
    with pytest.raises(InputError, match=r"\.cpg"):
        read_zones(tmp_path / "a.shp")


def test_a_shapefile_that_declares_no_encoding_is_utf8_unless_stated(shared):
    folder = shared.parent / "cases/shapefile-no-cpg"
    assert len(read_zones(folder / "utf8.shp", "NAME=青石县")) == 1
    assert len(read_zones(folder / "gbk.shp", "NAME=青石县", encoding="gbk")) == 1
    with pytest.raises(InputError, match="--encoding gbk"):
        read_zones(folder / "gbk.shp")
    assert read_boundary(folder / "gbk.shp").equals(read_boundary(folder / "utf8.shp"))
