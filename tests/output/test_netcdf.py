import subprocess
import sys
from collections import Counter
from pathlib import Path

import dask
import numpy as np
import pytest
import rasterio
import xarray as xr
from affine import Affine

from gridet.grid import open_stack
from gridet.output import write_geotiff, write_netcdf

TRANSFORM = Affine(5000, 0, -125_000, 0, -5000, 100_000)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(
    "turn", [lambda et: et, lambda et: et.sortby("y").transpose("x", "time", "y").chunk(x=21, y=9)]
)
def test_gdal_places_the_maps(tmp_path, et, compress, turn):
    with rasterio.open(write_netcdf(turn(et).to_dataset(), tmp_path / "a.nc", compress)) as file:
        assert file.crs == et.rio.crs and file.transform == TRANSFORM
        np.testing.assert_array_equal(file.read(), et)


def test_a_slice_in_degrees_is_placed_by_its_axes_not_by_a_stale_transform(tmp_path, et):
    degrees = et.assign_coords(x=100 + np.arange(50) / 2, y=40 - np.arange(40) / 2).rio.write_crs(4326)
    part = degrees.rio.write_transform()[:, 2::2, 4:]
    for path in (write_netcdf(part.to_dataset(), tmp_path / "a.nc"), write_geotiff(part, tmp_path / "a.tif")):
        with rasterio.open(path) as file:
            assert file.crs == "EPSG:4326" and file.transform == Affine(0.5, 0, 101.75, 0, -1, 39.5)


def mixed(et):
    flags = {"flag_values": [0, 1], "flag_meanings": "dry wet"}
    return xr.Dataset(
        {
            "et": et.chunk(y=(7, 20, 13)),
            "yearly": et.groupby("time.year").sum().assign_attrs(units="mm year-1"),
            "wet": (et[0].drop_vars("time") > 50).drop_attrs(deep=False).assign_attrs(flags),
            "mean": et.mean(["y", "x"]),
        },
        attrs={"notes": ["One.", "Two."], "estimated": {"wind": "2 m/s"}, "paper": False, "none": None},
    )


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_xarray_and_gridet_read_back_what_was_written(tmp_path, et, name):
    with xr.open_dataset(write_netcdf(mixed(et), tmp_path / name)) as found:
        xr.testing.assert_equal(found, mixed(et))
        assert found.et.rio.crs == et.rio.crs and found.attrs["notes"] == "One.\nTwo."
        xr.testing.assert_equal(open_stack(tmp_path / name).load(), et)


def test_tiles_that_feed_several_variables_are_computed_once(tmp_path, et):
    calls = Counter()

    def count(block, block_id=None):
        calls[block_id] += 1
        return block

    shared = et.copy(data=et.chunk(x=20, y=20).data.map_blocks(count, meta=np.empty((0, 0, 0), "float32")))
    write_netcdf(xr.Dataset({"a": shared + 1, "b": shared * 2, "c": shared.mean("time")}), tmp_path / "a.nc")
    assert list(calls.values()) == [1] * 6


def test_many_lazy_reads_while_writing_do_not_hang(tmp_path, et):
    files = [write_netcdf(et[[step]].to_dataset(), tmp_path / f"{step:02}.nc") for step in range(14)]
    with (
        dask.config.set(num_workers=8),
        xr.open_mfdataset(
            files, chunks={"x": 16}, data_vars="minimal", coords="minimal", compat="override"
        ) as theirs,
    ):
        both = xr.Dataset({"et": theirs.et, "ours": open_stack(files).chunk(time=1)})
        write_netcdf(both, tmp_path / "all.nc")
    with xr.open_dataset(tmp_path / "all.nc") as found:
        np.testing.assert_array_equal([found.et, found.ours], [et, et])


@pytest.mark.slow
def test_a_cluster_writes_the_same_files(tmp_path, et):
    from distributed import Client

    write_netcdf(et.to_dataset(), tmp_path / "in.nc")
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None):
        lazy = open_stack(tmp_path / "in.nc").chunk(x=10, y=10)
        for name in ("a.nc", "a.zarr"):
            write_netcdf(xr.Dataset({"et": lazy, "same": lazy, "twice": 2 * lazy}), tmp_path / name)
        write_geotiff(lazy, tmp_path / "a.tif")
    for name, variable, factor in [
        ("a.nc", "same", 1),
        ("a.nc", "et", 1),
        ("a.zarr", "twice", 2),
        ("a.tif", "et", 1),
    ]:
        np.testing.assert_array_equal(open_stack(tmp_path / name, variable), et * factor)


@pytest.mark.slow
@pytest.mark.parametrize("crs", ["projected", "degrees"])
def test_the_cf_checker_finds_no_error(tmp_path, et, crs):
    pytest.importorskip("compliance_checker")
    if crs == "degrees":
        et = et.assign_coords(x=et.x / 1e5 + 109, y=et.y / 1e5 + 40).rio.write_crs(4326)
    path = write_netcdf(mixed(et), tmp_path / "a.nc")
    checker = Path(sys.executable).with_name("compliance-checker")
    result = subprocess.run(
        [checker, "--test", "cf:1.8", "--criteria", "lenient", path], capture_output=True, text=True
    )
    assert result.returncode == 0 and "All tests passed" in result.stdout, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses a limit on file size to stand for a full disk")
def test_a_full_disk_is_an_os_error(tmp_path, et):
    write_netcdf(et.to_dataset(), tmp_path / "in.nc")
    script = """
import resource
from gridet.grid import open_stack
from gridet.output import write_geotiff, write_netcdf
et = open_stack("in.nc").load()
jobs = [(write_netcdf, et.to_dataset(), "nc"), (write_geotiff, et, "tif")]
for write, data, suffix in jobs:
    for limit in (1000, 30_000, 65_000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
        try:
            write(data, f"{limit}.{suffix}")
            print("silent", write.__name__, limit)
        except OSError:
            print("refused")
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["refused"] * 6, result.stdout + result.stderr
