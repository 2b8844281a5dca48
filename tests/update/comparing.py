import hashlib
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from gridet.analysis.intervals import SHARES
from gridet.config import load_config
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.model.checkpoints import Checkpoints
from gridet.mapping.model.precision import MONTHLY
from gridet.pipeline import compute_run


def maps_of(folder, stem="et"):
    return xr.load_dataset(folder / Run.open(folder).settings.maps_file(stem), decode_coords="all")


def fresh(folder, **settings):
    """A whole new run in memory, with the baseline of the run in `folder`."""
    config = load_config(**settings).model_copy(update={"baseline": Run.open(folder).baseline_span})
    with tempfile.TemporaryDirectory() as scratch:
        return compute_run(Inputs.read(config), {}, Checkpoints(Path(scratch)), in_memory=True).loaded()


def assert_continues(maps, before, expected=None, since=None, rounding_may_differ=False):
    """`maps` has the months of `before` up to `since` to the bit, and then those of `expected`."""
    count = len(before["time"]) if since is None else before.indexes["time"].get_loc(since + "-01")
    for name, layer in before.items():
        kept = slice(count) if "time" in layer.dims else ...
        assert maps[name].values[kept].tobytes() == layer.values[kept].tobytes(), name
    assert len(maps["time"]) > count
    if expected is not None:
        assert maps.indexes["time"].equals(expected.indexes["time"])
        for name in (name for name, layer in expected.items() if "time" in layer.dims):
            step = MONTHLY[name].coarsest if rounding_may_differ and name not in SHARES else 0
            np.testing.assert_allclose(
                maps[name][count:], expected[name][count:], atol=0.01 + step, err_msg=name
            )


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "stage" not in path.parts)
    return {path.relative_to(folder): hashlib.md5(path.read_bytes()).hexdigest() for path in files}
