"""Arrays in longitude and latitude, as the services deliver them."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rioxarray  # noqa: F401
import xarray as xr
from affine import Affine

from gridet.grid import open_stack
from gridet.grid.settings import WGS84
from gridet.sources.service import Broken

# The HDF5 library crashes if two threads open files at once, and xarray's own lock does not cover that.
NETCDF_LOCK = threading.Lock()


def on_degrees(
    values: Any,
    transform: Affine,
    name: str,
    attrs: Mapping[str, Any],
    months: pd.DatetimeIndex | None = None,
) -> xr.DataArray:
    height, width = values.shape[-2:]
    coords: dict[str, Any] = {} if months is None else {"time": months}
    coords["y"] = transform.f + (np.arange(height) + 0.5) * transform.e
    coords["x"] = transform.c + (np.arange(width) + 0.5) * transform.a
    return xr.DataArray(values, coords, list(coords), name, dict(attrs)).rio.write_crs(WGS84)


def months_in(path: Path, variable: str) -> pd.DatetimeIndex:
    """The months of a NetCDF subset, after reading all of it."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature not in (b"CDF\x01", b"CDF\x02", b"\x89HDF"):
        raise Broken("a web page came in place of the data" if signature.strip() else "the reply is empty")
    try:
        # The NetCDF library would read the lost end of a classic file as zeros.
        options = (
            {"engine": "scipy", "mmap": False} if signature.startswith(b"CDF") else {"engine": "netcdf4"}
        )
        with NETCDF_LOCK:
            values = xr.load_dataset(path, **options)[variable]
    except (OSError, RuntimeError) as error:
        raise Broken("the reply is damaged") from error
    return pd.DatetimeIndex(values["time"].values.astype("datetime64[M]"))


def joined(files: Mapping[int, Sequence[Path]], variable: str) -> xr.DataArray:
    """One lazy stack from the files on each side of the antimeridian, keyed by their shift in degrees."""
    stacks = [open_stack(list(paths), variable) for paths in files.values()]
    if len(stacks) == 1:
        return stacks[0]
    moved = [stack.assign_coords(x=stack["x"] + shift) for shift, stack in zip(files, stacks, strict=True)]
    return xr.concat(moved, "x", join="inner", coords="minimal", compat="override")
