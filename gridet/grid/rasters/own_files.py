"""The NetCDF files and Zarr stores that gridet wrote, opened so that every thread can read at once."""

from contextlib import ExitStack
from pathlib import Path

import h5py
import xarray as xr

from gridet.grid.rasters.deflated import Deflated


def is_own_file(dataset: xr.Dataset) -> bool:
    return str(dataset.attrs.get("source")).startswith("gridet ")


def is_compressed_map(variable: xr.Variable) -> bool:
    """Whether a variable of gridet's own is a compressed map of floats, which needs no decoding."""
    stored = variable.encoding
    plain = stored.get("dtype") == "float32" and not {"scale_factor", "add_offset"} & stored.keys()
    return plain and bool(stored.get("zlib")) and variable.dims[-2:] == ("y", "x")


def open_own_file(path: Path) -> xr.Dataset:
    """Lazily, without dask, and with its CRS. It keeps its content even if the file is then replaced."""
    engine = "zarr" if path.is_dir() else "netcdf4"
    stored = xr.open_dataset(path, engine=engine, decode_coords="all", cache=False)
    layers = {str(name): layer for name, layer in stored.variables.items() if is_compressed_map(layer)}
    file, closing = xr.backends.CachingFileManager(h5py.File, path.resolve(), mode="r"), ExitStack()
    closing.callback(file.close)
    closing.callback(stored.close)
    found = {name: Deflated.of(path, name, file.acquire_context) for name in layers}
    maps = stored.assign({name: each.behind(layers[name]) for name, each in found.items() if each})
    maps.set_close(closing.close)
    return maps
