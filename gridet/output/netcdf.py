"""CF NetCDF and Zarr that GDAL places correctly."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import dask.array as da
import h5py
import netCDF4
import numpy as np
import xarray as xr
from numcodecs import Blosc
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet import chunks
from gridet.chunks import Chunks, Corner
from gridet.grid.georeference import GRID_MAPPING, axes_of, north_up, placement
from gridet.grid.rasters.deflated import Deflated
from gridet.grid.rasters.own_files import is_compressed_map, open_own_file
from gridet.output.streaming import Region, aligned, stream
from gridet.variables import VARIABLES
from gridet.version import __version__

FORMAT_VERSION = 1
COPIED_SIDE = 64

_STORAGE_ATTRIBUTES = {"_FillValue", "missing_value", "scale_factor", "add_offset", "coordinates", "bounds"}
_AXES = {
    "time": {"standard_name": "time", "long_name": "time", "axis": "T"},
    "year": {"long_name": "calendar year", "units": "1"},
    "month": {"long_name": "calendar month", "units": "1"},
}


@dataclass(frozen=True)
class Compressed:
    """Maps that are in chunks of `side` cells already. `blocks` has each one's name, origin and chunks."""

    names: Collection[str] = ()
    blocks: Iterable[tuple[str, Corner, Chunks]] = ()
    side: int = chunks.SIDE

    @classmethod
    def in_file(cls, path: Path, maps: xr.Dataset, before: int | None = None) -> Self:
        """Those `maps` that the file has in gridet's own chunks, with only the chunks `before` that time."""
        found = {str(name): layer for name, layer in maps.variables.items() if is_compressed_map(layer)}
        side = max((max(each.encoding["chunksizes"][-2:]) for each in found.values()), default=chunks.SIDE)
        layers = {
            name: layer
            for name, layer in found.items()
            if (stored := Deflated.of(path, name)) and stored.chunks == chunks.chunk_shape(layer.shape, side)
        }

        def blocks() -> Iterator[tuple[str, Corner, Chunks]]:
            for name, layer in layers.items():
                with h5py.File(path) as file:
                    for some in chunks.stored_chunks(file[name], before if "time" in layer.dims else None):
                        yield name, (), some

        return cls(layers, blocks(), side) if layers else cls()


def write_netcdf(
    dataset: xr.Dataset, path: Path | str, compress: bool = True, *, ready: Compressed | None = None
) -> Path:
    """Write `dataset` as a CF file, or as a Zarr store if `path` ends in .zarr. Returns the path.

    Lazy maps are streamed, and chunks outside the region take no room. Compression loses nothing, so round
    the values first (`gridet.rounding`) for a small file. Maps that are `ready` are not computed again.
    """
    path, dataset, ready = Path(path), _as_cf(dataset), ready or Compressed()
    if path.suffix == ".zarr":
        _write_zarr(dataset, path)
        return path
    with _created(dataset, path, compress, ready) as (maps, targets):
        _stream({name: maps[name] for name in maps if name not in ready.names}, targets)
    return path


def extend_netcdf(source: Path, later: xr.Dataset, path: Path) -> None:
    """Write the maps of `source` to `path`, with those of `later` from its first time on.

    A layer that `source` lacks is missing at the earlier times. Its compressed chunks are copied as bytes.
    """
    later = later[[name for name, layer in later.items() if "time" in layer.dims]]
    with open_own_file(source) as stored:
        start = int(stored.indexes["time"].searchsorted(later.indexes["time"][0]))
        first = start - start % chunks.TIMES  # the chunks from here on are made again
        ready = Compressed.in_file(source, stored, first)
        if not first or set(ready.names) != {name for name, layer in stored.items() if layer.ndim > 1}:
            write_netcdf(_joined(stored.isel(time=slice(start)), later), path)
            return
        tail = _joined(stored.isel(time=slice(first, start)), later)
        times = np.concatenate([stored["time"][:first], tail["time"]])
        timed = {str(name): layer for name, layer in tail.items() if "time" in layer.dims}
        empty = {
            name: (layer.dims, da.empty((len(times), *layer.shape[1:]), dtype=layer.dtype), layer.attrs)
            for name, layer in timed.items()
        }
        whole = tail.drop_dims("time").assign(empty).assign_coords(time=times)[list(tail)]
        with _created(_as_cf(whole), path, True, ready) as (_, targets):
            _stream({name: layer.data for name, layer in timed.items()}, targets, first)


def _joined(earlier: xr.Dataset, later: xr.Dataset) -> xr.Dataset:
    side = max(COPIED_SIDE, *later.chunksizes.get("x", [0]))
    tiles = {"time": -1, "y": side, "x": side}
    parts = [earlier, later.assign_coords(earlier.drop_dims("time").coords)]
    whole = xr.concat(
        [part.chunk(tiles) for part in parts], "time", "minimal", coords="minimal", compat="override"
    )
    return whole.chunk(tiles)


def _stream(maps: Mapping[str, Any], targets: Mapping[str, h5py.Dataset], first: int = 0) -> None:
    """Compute and compress the `maps`, which begin at step `first` of their targets."""

    def write(target: h5py.Dataset, region: Region, content: Any) -> None:
        if isinstance(content, dict):
            chunks.store(content, target, (first + region[0].start, *(span.start for span in region[1:])))
        else:
            target[region] = content

    files = [targets[name] for name in maps]
    stream(
        [aligned(values, targets[name].chunks) for name, values in maps.items()],
        [partial(write, target) for target in files],
        [partial(chunks.compress, chunk=each.chunks) if each.compression else np.asarray for each in files],
    )


@contextmanager
def disk_errors() -> Iterator[None]:
    """Raise what NetCDF and HDF5 report of a failed write as the `OSError` that it is."""
    try:
        yield
    except RuntimeError as error:
        if not any(word in str(error) for word in ("NetCDF", "errno")):
            raise
        raise OSError(f"{error}; the disk may be full") from error


@contextmanager
def _created(
    dataset: xr.Dataset, path: Path, compress: bool, ready: Compressed
) -> Iterator[tuple[dict[str, Any], dict[str, h5py.Dataset]]]:
    """The file, with the chunks that are `ready`. Yields each map's values, and its place in the file."""
    with disk_errors():
        maps = _write_all_but_maps(dataset, path, compress, ready.side)
        with h5py.File(path, "r+") as file:
            targets = {name: file[name] for name in maps}
            for name, origin, content in ready.blocks:
                chunks.store(content, targets[name], origin)
            yield maps, targets


def _write_all_but_maps(dataset: xr.Dataset, path: Path, compress: bool, side: int) -> dict[str, Any]:
    """Make the file, with room for its maps. Returns their values as they are to be stored.

    `to_netcdf` would compress them five times slower, and have a cluster's workers share one HDF5 file.
    """
    maps = _MapKeeper(
        [
            name
            for name, array in dataset.data_vars.items()
            if array.dims[-2:] == ("y", "x") and array.dtype.kind in "fiu" and array.size
        ]
    )
    dataset.update(dataset.drop_vars(maps.names).compute())
    for name, variable in dataset.variables.items():
        if name in maps.names:
            variable.encoding["chunksizes"] = chunks.chunk_shape(variable.shape, side)
        if compress and (name in maps.names or (variable.ndim > 1 and variable.dtype.kind == "f")):
            variable.encoding |= {"zlib": True, "shuffle": True, "complevel": 1}
    with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path, "w") as file:  # xarray's readers hold this lock too
        dataset.dump_to_store(xr.backends.NetCDF4DataStore(file, mode="w", lock=False), writer=maps)
    return maps.values


@dataclass
class _MapKeeper:
    """Takes each variable that xarray has encoded and created. It writes all but those of `names`."""

    names: list[Any]
    values: dict[str, Any] = field(default_factory=dict)

    def add(self, source: Any, target: Any) -> None:
        if target.variable_name in self.names:
            self.values[target.variable_name] = source
        else:
            target[...] = source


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


def _write_zarr(dataset: xr.Dataset, path: Path) -> None:
    sizes: dict[Any, int] = {}
    for variable in dataset.variables.values():
        sizes |= {dim: max(chunks) for dim, chunks in variable.chunksizes.items()}
    for name, array in list(dataset.data_vars.items()):
        if array.chunks is not None:
            dataset[name] = array.chunk({dim: sizes[dim] for dim in array.dims})
        dataset[name].encoding["compressors"] = Blosc("zstd", 1, Blosc.SHUFFLE)
        if "grid_mapping" in array.attrs:  # where GDAL's Zarr driver looks
            dataset[name].attrs["_CRS"] = {"wkt": dataset[GRID_MAPPING].attrs["crs_wkt"]}
    dataset.to_zarr(path, mode="w", zarr_format=2)
