import pickle

import numpy as np
import xarray as xr

from gridet.disk import DiskArray


def test_a_stored_array_is_read_from_its_path_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("gridet.disk.BLOCK_VALUES", 30)
    values = np.random.default_rng(0).random((5, 3, 4), "float32")
    stored = pickle.loads(pickle.dumps(DiskArray.store(xr.DataArray(values).chunk(2), tmp_path / "a.npy")))
    np.testing.assert_array_equal(stored[1:, [2, 0], ::2], values[1:, [2, 0], ::2])
    np.testing.assert_array_equal(DiskArray.store(values * 0, tmp_path / "a.npy")[:], values)
    assert [path.name for path in tmp_path.iterdir()] == ["a.npy"]


def test_a_temporary_file_goes_with_its_original():
    array = DiskArray.zeros((2, 3))
    path = pickle.loads(pickle.dumps(array)).path
    assert path.exists()
    del array
    assert not path.exists()
