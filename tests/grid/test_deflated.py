"""The reader of compressed chunks, against the NetCDF library."""

import h5py
import netCDF4
import numpy as np
import pytest

from gridet import InputError
from gridet.grid.rasters.deflated import Deflated

SHAPE = (11, 9, 7)


def stored(path, kind, **storage):
    """Its last rows are never written."""
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension(name, size) for name, size in zip("tyx", SHAPE, strict=True)]
        layer = file.createVariable("v", kind, axes, chunksizes=(4, 3, 5), fill_value=99, **storage)
        layer[:, :5] = np.random.default_rng(0).uniform(0, 90, (11, 5, 7)).astype(kind)
        return layer[:].filled()


@pytest.mark.parametrize("kind", ["f4", "f8", "i2"])
def test_any_window_holds_what_was_stored(kind, tmp_path):
    expected, random = stored(tmp_path / "v.nc", kind, zlib=True), np.random.default_rng(1)
    layer = Deflated.of(tmp_path / "v.nc", "v")
    np.testing.assert_array_equal(layer[:, :, :], expected, strict=True)
    for _ in range(20):
        window = tuple(slice(*np.sort(random.integers(0, size + 2, 2))) for size in SHAPE)
        np.testing.assert_array_equal(layer[window], expected[window], strict=True)


@pytest.mark.parametrize(
    "storage", [{}, {"zlib": True, "shuffle": False}, {"zlib": True, "fletcher32": True}]
)
def test_other_storage_is_left_to_the_netcdf_library(storage, tmp_path):
    stored(tmp_path / "v.nc", "f4", **storage)
    assert Deflated.of(tmp_path / "v.nc", "v") is None


def test_a_damaged_chunk_is_named(tmp_path):
    stored(path := tmp_path / "v.nc", "f4", zlib=True)
    with h5py.File(path) as file:
        start = file["v"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(start + 20)
        file.write(bytes(20))
    with pytest.raises(InputError, match=r"v\.nc.*damaged"):
        Deflated.of(path, "v")[:, :, :]


def test_a_chunk_that_its_writer_left_unpacked_is_read(tmp_path):
    stored(path := tmp_path / "v.nc", "f4", zlib=True)
    with h5py.File(path, "r+") as file:
        file["v"].id.write_direct_chunk((8, 0, 5), np.full((4, 3, 5), 7, "f4").tobytes(), filter_mask=0b11)
    assert (Deflated.of(path, "v")[8:, :3, 5:] == 7).all()
