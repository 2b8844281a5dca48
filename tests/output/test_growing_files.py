import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from affine import Affine

from gridet.grid.geometry import Geometry, parse_crs
from gridet.output.geotiff import extend_geotiff, write_geotiff
from gridet.output.netcdf import extend_netcdf, write_netcdf
from gridet.output.styles import Sequential


@pytest.fixture
def maps():
    geometry = Geometry.from_transform(
        parse_crs(3035).to_wkt(), Affine(1e3, 0, 3e6, 0, -1e3, 2e6), (140, 300)
    )
    values = np.random.default_rng(0).random((6, 140, 300), np.float32)
    months = pd.date_range("2020-10", periods=6, freq="MS")
    return geometry.wrap(values, ("time",), coords={"time": months}, name="et", attrs={"comment": "β < 1"})


@pytest.mark.parametrize("large", [False, True])
def test_an_extended_geotiff_reads_as_one_that_was_written_whole(maps, tmp_path, monkeypatch, large):
    if large:
        monkeypatch.setattr("gridet.output.geotiff.IN_MEMORY_VALUES", 0)
    style = Sequential(unit="mm")
    write_geotiff(maps, tmp_path / "whole.tif", style)
    write_geotiff(maps.where(maps["time"] < maps["time"][3], 9)[:4], tmp_path / "first.tif", style)
    extend_geotiff(tmp_path / "first.tif", maps[3:5], tmp_path / "second.tif", style)
    extend_geotiff(tmp_path / "second.tif", maps[5:], tmp_path / "third.tif", style)
    for level in ({}, {"overview_level": 0}):
        with (
            rasterio.open(tmp_path / "third.tif", **level) as file,
            rasterio.open(tmp_path / "whole.tif", **level) as whole,
        ):
            np.testing.assert_array_equal(file.read(), whole.read())
            assert (file.crs, file.transform, file.tags()) == (whole.crs, whole.transform, whole.tags())
            assert (file.descriptions, file.units) == (whole.descriptions, whole.units)
            assert np.isnan(file.nodata)
    assert "2021-03" in (tmp_path / "third.qml").read_text(encoding="utf-8")


@pytest.mark.parametrize("growing", [False, True])
def test_later_maps_replace_and_follow_the_stored_ones_even_where_they_are_missing(maps, tmp_path, growing):
    write_netcdf(maps[:4].to_dataset(), tmp_path / "first.nc", growing=growing)
    maps[3] = np.nan
    extend_netcdf(tmp_path / "first.nc", maps[3:].chunk(time=2, x=100).to_dataset(), tmp_path / "second.nc")
    written = xr.load_dataset(tmp_path / "second.nc")["et"]
    np.testing.assert_array_equal(written, maps)
    np.testing.assert_array_equal(written["time"], maps["time"])
