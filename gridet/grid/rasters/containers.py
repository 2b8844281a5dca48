"""NetCDF files and Zarr stores, opened as plain mappings of undecoded variables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet.errors import InputError
from gridet.grid.rasters.files import is_zarr, unreadable

# By format: the bytes of a count, and of a place in the file.
_CLASSIC_SIZES = {"NETCDF3_CLASSIC": (4, 4), "NETCDF3_64BIT_OFFSET": (4, 8), "NETCDF3_64BIT_DATA": (8, 8)}


@contextmanager
def open_container(address: str) -> Iterator[Mapping[Any, Any]]:
    """Yield variables that have `dims`, `shape`, `dtype`, `attrs` and `encoding`, and can be sliced."""
    try:
        if is_zarr(Path(address)):
            with xr.open_zarr(address, chunks=None, decode_cf=False, consolidated=False) as store:
                yield store.variables
            return
        import netCDF4

        # HDF5 is not thread-safe, so this is the lock that xarray's own readers and writers take.
        with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(address) as file:
            _refuse_if_cut_short(address, file)
            yield {name: _Variable(variable) for name, variable in file.variables.items()}
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, KeyError) as error:
        raise unreadable(address, getattr(error, "strerror", None) or error) from error


class _Variable:
    """A netCDF4 variable with xarray's names. xarray itself reads every attribute of every variable."""

    def __init__(self, variable: Any) -> None:
        self._variable = variable

    def __getattr__(self, name: str) -> Any:
        return getattr(self._variable, "dimensions" if name == "dims" else name)

    def __getitem__(self, key: Any) -> np.ndarray:
        self._variable.set_auto_maskandscale(False)
        return self._variable[key]

    @cached_property
    def attrs(self) -> dict[str, Any]:
        return {name: self._variable.getncattr(name) for name in self._variable.ncattrs()}

    @property
    def encoding(self) -> dict[str, Any]:
        chunks = self._variable.chunking()
        return {"chunks": chunks if isinstance(chunks, list) else None}


def _refuse_if_cut_short(address: str, file: Any) -> None:
    """The library reads the lost end of a classic file as zeros, so add up what the header promises."""
    if file.data_model not in _CLASSIC_SIZES:
        return
    count, place = _CLASSIC_SIZES[file.data_model]

    def padded(size: int) -> int:
        return count + size + -size % 4

    def attributes(holder: Any) -> int:
        values = {name: holder.getncattr(name) for name in holder.ncattrs()}
        sizes = (
            len(value) if isinstance(value, str) else np.asarray(value).nbytes for value in values.values()
        )
        return (
            4
            + count
            + sum(padded(len(name)) + 4 + padded(size) for name, size in zip(values, sizes, strict=True))
        )

    expected = 12 + 3 * count + attributes(file) + sum(padded(len(name)) + count for name in file.dimensions)
    for name, variable in file.variables.items():
        expected += padded(len(name)) + count * (variable.ndim + 2) + attributes(variable) + 4 + place
        expected += int(variable.size) * variable.dtype.itemsize
    found = Path(address).stat().st_size
    if found < expected:
        raise unreadable(address, f"it has {found:,} bytes of the {expected:,} that its header promises")
