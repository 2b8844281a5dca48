import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import shapely
import xarray as xr

from gridet import InputError
from gridet.analysis.zones import zone_means, zones_on

CRS = "EPSG:6933"


def raster(values, size, dims=()):
    rows, columns = values.shape[-2:]
    coords = {"y": 4e6 - size * (np.arange(rows) + 0.5), "x": size * (np.arange(columns) + 0.5)}
    return xr.DataArray(values, coords, (*dims, "y", "x")).rio.write_crs(CRS)


@pytest.fixture
def layers():
    rng = np.random.default_rng(0)
    et = raster(rng.random((5, 4, 6)), 1000, ("time",)).assign_coords(time=pd.date_range("2020", periods=5))
    et[2, 0, 0] = np.nan
    return xr.Dataset({"et": et, "height": raster(rng.random((4, 6)), 1000)})


@pytest.mark.parametrize("chunks", [None, {"y": 3, "x": 2, "time": 2}])
def test_a_finer_raster_of_classes_gives_the_means_of_its_pixels(layers, chunks, tmp_path):
    classes = np.random.default_rng(1).choice([0, 4_050_000_001, 4_050_000_002], (8, 12)).astype(np.uint32)
    raster(classes, 500).rio.write_nodata(0).rio.to_raster(tmp_path / "zones.tif")
    zones = zones_on(layers, tmp_path / "zones.tif")
    means, areas = zone_means(layers.chunk(chunks) if chunks else layers, zones)
    assert list(zones.names) == ["4050000001", "4050000002"]
    for name, layer in layers.items():
        fine = layer.values.repeat(2, -1).repeat(2, -2)
        for zone in zones.names:
            own = fine[..., classes == int(zone)]
            np.testing.assert_allclose(means[name].sel(zone=zone), np.nanmean(own, -1))
            np.testing.assert_allclose(areas[name].sel(zone=zone), np.isfinite(own).sum(-1) * 500**2)


def test_polygons_count_by_their_share_of_each_cell_and_keep_their_whole_size(layers):
    box = shapely.box(-1000, 4e6 - 1000, 1500, 4e6)
    zones = zones_on(layers, gpd.GeoDataFrame({"name": ["west"]}, geometry=[box], crs=CRS))
    means, areas = zone_means(layers, zones)
    assert means["height"].item() == pytest.approx(np.average(layers["height"][0, :2], weights=[2, 1]))
    assert (areas["height"].item(), *zones.sizes) == pytest.approx((1.5e6, 2.5e6))


def test_without_a_source_the_region_is_the_one_zone(layers):
    means, _ = zone_means(layers, zones_on(layers))
    np.testing.assert_allclose(means["et"].sel(zone="region"), layers["et"].mean(["y", "x"]))


def test_a_raster_of_fractions_is_not_taken_for_zones(layers):
    with pytest.raises(InputError, match="not a raster of zones"):
        zones_on(layers, layers["height"])


def test_a_class_that_runs_off_the_grid_keeps_its_whole_size(layers):
    zones = zones_on(layers, raster(np.tile([1, 1, 2, 2, 2, 2], (2, 1)), 2000))
    np.testing.assert_allclose(zones.sizes, [16e6, 32e6])
    np.testing.assert_allclose(zone_means(layers, zones)[1]["height"], [16e6, 8e6])
