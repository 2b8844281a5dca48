"""CF NetCDF and Zarr that GDAL places correctly."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet.grid.georeference import GRID_MAPPING, axes_of, north_up, placement
from gridet.output.streaming import Region, Writer, stream
from gridet.variables import VARIABLES
from gridet.version import __version__

FORMAT_VERSION = 1
TIME_CHUNK = 24
COPIED_SIDE = 64

_STORAGE_ATTRIBUTES = {"_FillValue", "missing_value", "scale_factor", "add_offset", "coordinates", "bounds"}
_AXES = {
    "time": {"standard_name": "time", "long_name": "time", "axis": "T"},
    "year": {"long_name": "calendar year", "units": "1"},
    "month": {"long_name": "calendar month", "units": "1"},
}


def write_netcdf(
    dataset: xr.Dataset, path: Path | str, compress: bool = False, growing: bool = False
) -> Path:
    """Write `dataset` as a CF file, or as a Zarr store if `path` ends in .zarr. Returns the path.

    Lazy maps are streamed, and chunks outside the region take no room. `compress` more than halves a run's
    maps, at five times the time. A `growing` file is one that `extend_netcdf` can add to.
    """
    path, dataset = Path(path), _as_cf(dataset)
    if path.suffix == ".zarr":
        _write_zarr(dataset, path)
        return path
    maps = [
        name
        for name, array in dataset.data_vars.items()
        if array.dims[-2:] == ("y", "x") and array.dtype.kind in "fiu"
    ]
    dataset.update(dataset.drop_vars(maps).compute())
    side = _chunk_side(dataset)
    for name in maps:
        variable = dataset.variables[name]
        chunks = np.minimum(variable.shape, (TIME_CHUNK,) * (variable.ndim - 2) + (side, side))
        variable.encoding |= {"chunksizes": tuple(chunks), "zlib": compress, "complevel": int(compress)}
    with _disk_errors():
        _write_file(dataset, path, _MapWriter(maps, side), ["time"] * growing)
    return path


def extend_netcdf(source: Path, later: xr.Dataset, path: Path) -> None:
    """Write the maps of `source` to `path`, with those of `later` from its first time on.

    The earlier times are copied as bytes, unless `source` is a Zarr store, cannot grow, or lacks one of the
    layers. Such a layer is missing at the earlier times.
    """
    later = later[[name for name, layer in later.items() if "time" in layer.dims]]
    engine = "zarr" if source.is_dir() else "netcdf4"
    with xr.open_dataset(source, engine=engine, decode_coords="all", cache=False) as stored:
        start = int(stored.indexes["time"].searchsorted(later.indexes["time"][0]))
        count = stored.sizes["time"]
        if "time" not in stored.encoding.get("unlimited_dims", ()) or set(later) - set(stored):
            tiles = {"time": -1, "y": COPIED_SIDE, "x": COPIED_SIDE}
            parts = [stored.isel(time=slice(start)), later.assign_coords(stored.drop_dims("time").coords)]
            whole = xr.concat(
                [part.chunk(tiles) for part in parts], "time", "minimal", coords="minimal", compat="override"
            )
            write_netcdf(whole.chunk(tiles), path, growing=True)
            return
    shutil.copyfile(source, path)
    with _disk_errors(), _opened(path, "r+") as file:
        with NETCDF4_PYTHON_LOCK:
            file.set_auto_maskandscale(False)
            file["time"][start:] = later["time"].values.astype("datetime64[D]").astype(float)
            targets = [file[str(name)] for name in later]
        writers = [partial(_write_later, target, _chunk_side(later), start, count) for target in targets]
        stream([layer.data for layer in later.values()], writers)


def _write_later(target: Any, side: int, start: int, count: int, region: Region, block: np.ndarray) -> None:
    """Into a file that held `count` times. A value that is now missing must go too."""
    region = (slice(start + region[0].start, start + region[0].stop), *region[1:])
    used = block
    if region[0].start < count:
        with NETCDF4_PYTHON_LOCK:
            held = target[(slice(region[0].start, min(region[0].stop, count)), *region[1:])]
        used = np.concatenate([held, block])
    _write_block(target, side, region, block, used)


def _chunk_side(dataset: xr.Dataset) -> int:
    """Small chunks follow the region's outline, and serve maps and time series alike."""
    return 16 if dataset.sizes.get("y", 0) * dataset.sizes.get("x", 0) <= 256**2 else 32


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise OSError(f"{error}; the disk may be full") from error


@dataclass
class _MapWriter:
    """Takes each variable that xarray has encoded and created, and keeps the `maps` to be streamed.

    `to_netcdf` would store the chunks outside the region too, half as much again for a round basin, and have
    a cluster's workers share one HDF5 file.
    """

    maps: list[Any]
    side: int
    arrays: list[Any] = field(default_factory=list)
    writers: list[Writer] = field(default_factory=list)

    def add(self, source: Any, target: Any) -> None:
        if target.variable_name in self.maps:
            self.arrays.append(source)
            self.writers.append(partial(_write_block, target, self.side))
        else:
            target[...] = source


def _write_file(dataset: xr.Dataset, path: Path, writer: _MapWriter, growing: list[str]) -> None:
    with _opened(path, "w") as file:
        with NETCDF4_PYTHON_LOCK:
            store = xr.backends.NetCDF4DataStore(file, mode="w", lock=False)
            dataset.dump_to_store(store, writer=writer, unlimited_dims=growing)
            for name in writer.maps:
                file[name].set_var_chunk_cache(size=2**22)
        stream(writer.arrays, writer.writers)


@contextmanager
def _opened(path: Path, mode: Literal["w", "r+"]) -> Iterator[netCDF4.Dataset]:
    # xarray's readers hold this lock too. It is never held while a block is computed.
    with NETCDF4_PYTHON_LOCK:
        file = netCDF4.Dataset(path, mode)
    try:
        yield file
    finally:
        with NETCDF4_PYTHON_LOCK:
            file.close()


def _as_cf(dataset: xr.Dataset) -> xr.Dataset:
    if {"y", "x"} <= set(dataset.dims):
        dataset = north_up(dataset)
        axes = axes_of(*placement(dataset), dataset["x"].values, dataset["y"].values)
        dataset = dataset.drop_vars(dataset.rio.grid_mapping, errors="ignore").assign_coords(axes)
    variables = {name: _cf_variable(str(name), variable) for name, variable in dataset.variables.items()}
    for name in dataset.data_vars:
        if {"y", "x"} <= set(variables[name].dims):
            variables[name].attrs["grid_mapping"] = GRID_MAPPING
    for name in dataset.coords:
        variables[name].encoding["_FillValue"] = None
    attributes = {
        "title": "gridet results",
        "source": f"gridet {__version__}",
        "history": f"Written by gridet {__version__}",
        "format_version": FORMAT_VERSION,
        **dataset.attrs,
        "Conventions": "CF-1.8",
    }
    coords = {name: variables.pop(name) for name in dataset.coords}
    return xr.Dataset(variables, coords, _plain(attributes))


def _cf_variable(name: str, variable: xr.Variable) -> xr.Variable:
    known = VARIABLES[name].attributes if name in VARIABLES else _AXES.get(name, {})
    if "units" in known and variable.attrs.get("units", known["units"]) != known["units"]:
        known = {"long_name": known["long_name"]}  # a standard name would not fit the other unit
    own = {key: value for key, value in variable.attrs.items() if key not in _STORAGE_ATTRIBUTES}
    attributes = _plain({"long_name": name.replace("_", " "), **known, **own})
    attributes.pop("grid_mapping", None)
    encoding: dict[str, Any] = {}
    data = variable.data
    if variable.dtype.kind == "M":
        encoding = {"units": "days since 1970-01-01", "calendar": "proleptic_gregorian", "dtype": "float64"}
    elif variable.dtype.kind in "iub":
        data = data.astype(_cf_integer(variable))
        encoding = {"_FillValue": variable.attrs.get("_FillValue")}
    if "flag_values" in attributes:
        attributes["flag_values"] = np.asarray(attributes["flag_values"], data.dtype)
    return xr.Variable(variable.dims, data, attributes, encoding)


def _cf_integer(variable: xr.Variable) -> np.dtype:
    """CF 1.8 has neither unsigned nor 64-bit integers."""
    signed = np.promote_types(variable.dtype, np.int8)
    if signed.itemsize < 8:
        return signed
    fits = variable.chunks is None and (np.abs(variable.values) < 2**31).all()
    return np.dtype(np.int32 if fits else np.float64)


def _plain(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """Attributes that NetCDF can hold: sentences become lines, and other structures JSON."""
    plain: dict[str, Any] = {}
    for key, value in attributes.items():
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            value = "\n".join(value) or None
        elif isinstance(value, bool | np.bool_):
            value = str(value).lower()
        elif isinstance(value, dict):
            value = json.dumps(value, default=str, ensure_ascii=False)
        elif isinstance(value, int) and abs(value) < 2**31:
            value = np.int32(value)
        elif value is not None and np.asarray(value).dtype.kind not in "fiu":
            value = str(value)
        if value is not None:
            plain[str(key)] = value
    return plain


def _write_block(
    target: Any, side: int, region: Region, block: np.ndarray, used: np.ndarray | None = None
) -> None:
    top, left = region[-2].start, region[-1].start
    for rows, columns in _occupied(block if used is None else used, side, top):
        place = (slice(top + rows.start, top + rows.stop), slice(left + columns.start, left + columns.stop))
        values = np.ascontiguousarray(block[..., rows, columns])
        with NETCDF4_PYTHON_LOCK:
            target[(*region[:-2], *place)] = values


def _occupied(block: np.ndarray, side: int, top: int) -> Iterator[tuple[slice, slice]]:
    """For each row of chunks, the span that holds values. Chunks never written take no room."""
    height = block.shape[-2]
    for start in range(-(top % side), height, side):
        rows = slice(max(start, 0), min(start + side, height))
        used = np.flatnonzero(~np.isnan(block[..., rows, :]).all(axis=tuple(range(block.ndim - 1))))
        if used.size:
            yield rows, slice(used[0], used[-1] + 1)


def _write_zarr(dataset: xr.Dataset, path: Path) -> None:
    sizes: dict[Any, int] = {}
    for variable in dataset.variables.values():
        sizes |= {dim: max(chunks) for dim, chunks in variable.chunksizes.items()}
    for name, array in list(dataset.data_vars.items()):
        if array.chunks is not None:
            dataset[name] = array.chunk({dim: sizes[dim] for dim in array.dims})
        if "grid_mapping" in array.attrs:  # where GDAL's Zarr driver looks
            dataset[name].attrs["_CRS"] = {"wkt": dataset[GRID_MAPPING].attrs["crs_wkt"]}
    dataset.to_zarr(path, mode="w", zarr_format=2)
