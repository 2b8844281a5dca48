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
        parse_crs(3035).to_wkt(), Affine(1e3, 0, 3e6, 0, -1e3, 2e6), (140, 600)
    )
    values = np.random.default_rng(0).random((6, 140, 600), np.float32)
    months = pd.date_range("2020-10", periods=6, freq="MS")
    return geometry.wrap(values, ("time",), coords={"time": months}, name="et", attrs={"comment": "β < 1"})


def test_an_extended_geotiff_reads_as_one_that_was_written_whole(maps, tmp_path):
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


@pytest.mark.parametrize(("stored", "compress"), [(4, True), (24, True), (50, True), (50, False)])
def test_later_maps_replace_and_follow_the_stored_ones_even_where_they_are_missing(
    maps, tmp_path, stored, compress
):
    months = pd.date_range("2001-01", periods=stored + 2, freq="MS")
    maps = maps[np.arange(len(months)) % 6, :40, :70].assign_coords(time=months)
    write_netcdf(
        xr.Dataset({"et": maps[:stored], "height": maps[0].drop_vars("time")}), tmp_path / "a.nc", compress
    )
    maps[stored - 1] = np.nan
    later = maps[stored - 1 :].chunk(time=2, x=50)
    extend_netcdf(tmp_path / "a.nc", xr.Dataset({"et": later, "new": later}), tmp_path / "b.nc")
    written = xr.load_dataset(tmp_path / "b.nc")
    np.testing.assert_array_equal(written["et"], maps)
    np.testing.assert_array_equal(written["new"], maps.where(maps["time"] >= later["time"][0]))
    np.testing.assert_array_equal(written["height"], maps[0])
    np.testing.assert_array_equal(written["time"], months)


def test_updates_leave_no_dead_room_in_a_file(maps, tmp_path):
    months = pd.date_range("2001-01", periods=40, freq="MS")
    maps = maps[np.arange(40) % 6, :40, :70].assign_coords(time=months).to_dataset()
    write_netcdf(maps.isel(time=slice(30)), tmp_path / "30.nc")
    for count in range(30, 40):
        extend_netcdf(tmp_path / f"{count}.nc", maps.isel(time=[count]), tmp_path / f"{count + 1}.nc")
    assert (tmp_path / "40.nc").stat().st_size < 1.02 * write_netcdf(maps, tmp_path / "a.nc").stat().st_size


@pytest.mark.parametrize(
    "storage", [{"chunksizes": (5, 40, 7)}, {"chunksizes": (24, 16, 16)}, {"shuffle": False}]
)
def test_a_file_that_its_user_compressed_another_way_is_extended_too(maps, tmp_path, storage):
    maps = maps[np.arange(30) % 6, :40, :70].assign_coords(
        time=pd.date_range("2001-01", periods=30, freq="MS")
    )
    own = xr.load_dataset(write_netcdf(maps[:29].to_dataset(), tmp_path / "own.nc"), decode_coords="all")
    own["et"].encoding |= storage
    own.to_netcdf(tmp_path / "a.nc")
    extend_netcdf(tmp_path / "a.nc", maps[29:].to_dataset(), tmp_path / "b.nc")
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "b.nc")["et"], maps)
