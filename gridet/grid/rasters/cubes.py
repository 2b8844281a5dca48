"""Gridded variables of NetCDF files, Zarr stores and xarray objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from scipy.io import netcdf_file
from xarray.backends import NetCDF4DataStore
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet.errors import InputError
from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.axes import Axes, find_axes, read_geometry, read_times
from gridet.grid.rasters.deflated import Deflated
from gridet.grid.rasters.files import is_zarr, unreadable
from gridet.grid.rasters.naming import extreme_in
from gridet.grid.rasters.own_files import is_compressed_map, is_own_file
from gridet.grid.rasters.source import ARRAY, Layout, Packing, Source, block_layout
from gridet.grid.settings import RasterSettings
from gridet.settings import suggestion

Wanted = Callable[[str, Mapping[Any, Any]], bool]

_STORAGE_ATTRIBUTES = {
    *("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned"),
    *("valid_range", "valid_min", "valid_max", "actual_range", "vmin", "vmax"),
    *("grid_mapping", "coordinates", "_CRS"),
}


@dataclass(frozen=True)
class Cube:
    """An undecoded variable whose `dims` are layer, y and x.

    `store` is its file, if the NetCDF library reads it. `first_column` is the stored column that lies
    farthest west.
    """

    name: str
    variable: xr.Variable
    dims: tuple[str, str, str]
    first_column: int
    dtype: np.dtype
    store: NetCDF4DataStore | None

    def __call__(self, layers: Sequence[int], rows: slice, columns: slice) -> np.ndarray:
        with _reading(self.name, self.store):
            return np.array(self.window(np.asarray(layers), rows, columns))

    def window(self, layers: np.ndarray | slice, rows: slice, columns: slice) -> Any:
        """Stored values as (layer, y, x): on dask if the variable is."""
        key = dict(zip(self.dims, (layers, rows, slice(None) if self.first_column else columns), strict=True))
        part = self.variable.isel(key, missing_dims="ignore")
        part = part if part.chunks else part.compute()  # xarray is slow to transpose what is still on disk
        values = part.set_dims(self.dims).data.astype(self.dtype, copy=False)
        return np.roll(values, -self.first_column, -1)[..., columns] if self.first_column else values


def open_cube(address: str, names: Sequence[str], settings: RasterSettings) -> list[Source]:
    """The variable that `settings` states, else the first of `names` or the only one there is."""
    with _opened(address, [settings.variable] if settings.variable else names) as (dataset, store):
        return _sources(address, dataset, names, settings, store)


def cube_variables(source: str | xr.Dataset, wanted: Wanted, crs: str | None) -> list[Source]:
    """Every gridded variable of a file or a Dataset that is `wanted` by its name and attributes."""
    name = source if isinstance(source, str) else ARRAY
    with _opened(source, ()) if isinstance(source, str) else nullcontext((source, None)) as (dataset, store):
        axes = find_axes(dataset)
        chosen = [key for key in _maps(name, dataset, axes) if wanted(key, dataset.variables[key].attrs)]
        return [_describe(name, dataset, axes, key, crs, store) for key in chosen]


@contextmanager
def _opened(address: str, names: Sequence[str]) -> Iterator[tuple[xr.Dataset, NetCDF4DataStore | None]]:
    with _reading(address, None):
        if is_zarr(Path(address)):
            yield xr.open_zarr(address, chunks=None, decode_cf=False, consolidated=False), None
            return
        with NETCDF4_PYTHON_LOCK:
            store = NetCDF4DataStore.open(address, lock=False)
    with _reading(address, store):
        _refuse_if_cut_short(address, store.ds)
        yield _header(store, names), store


def array_sources(
    data: xr.DataArray | xr.Dataset, names: Sequence[str], settings: RasterSettings
) -> list[Source]:
    """As `open_cube`, for data that a Python caller holds."""
    if isinstance(data, xr.DataArray):
        settings = settings.model_copy(update={"variable": None})
        data = data.to_dataset(name=data.name if data.name and data.name not in data.coords else "values")
    return _sources(ARRAY, data, names, settings)


@contextmanager
def _reading(name: str, store: NetCDF4DataStore | None) -> Iterator[None]:
    """HDF5 is not thread-safe, so take xarray's own lock. No file stays open, for users may replace it."""
    try:
        with ExitStack() as held:
            if store is not None:
                held.enter_context(NETCDF4_PYTHON_LOCK)
                held.enter_context(closing(store))
            yield
    except (OSError, RuntimeError, ValueError, KeyError) as error:
        if name == ARRAY or isinstance(error, InputError):
            raise
        raise unreadable(name, getattr(error, "strerror", None) or error) from error


def _header(store: NetCDF4DataStore, names: Sequence[str]) -> xr.Dataset:
    """The file as a lazy, undecoded Dataset. If it has one of `names`, its other stacks are left out.

    `open_dataset` describes every variable, 3 s more for the GLDAS record. It also reads text variables, such
    as ERA5's `expver`, and the NetCDF library then crashes if the caller has the same file open.
    """
    stored = store.ds.variables
    named = [key for key in stored if key.lower() in map(str.lower, names) and stored[key].ndim >= 2]
    kept = [key for key in stored if not named or key in named or stored[key].ndim <= 2]
    return xr.Dataset(
        {key: store.open_store_variable(key, stored[key]) for key in kept}, attrs=store.get_attrs()
    )


def _refuse_if_cut_short(address: str, file: Any) -> None:
    """Refuse a classic file that is cut short. The NetCDF library would read its lost end as zeros."""
    if file.data_model in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"):
        with Path(address).open("rb") as stream:
            netcdf_file(stream, mmap=True).close()
    elif file.data_model == "NETCDF3_64BIT_DATA":
        promised = sum(data.size * data.dtype.itemsize for data in file.variables.values())
        if Path(address).stat().st_size < promised:
            raise ValueError("it is smaller than its header promises")


def _sources(
    name: str, dataset: xr.Dataset, names: Sequence[str], settings: RasterSettings, store: Any = None
) -> list[Source]:
    axes = find_axes(dataset)
    chosen = _choose(name, dataset, axes, names, settings.variable)
    return [_describe(name, dataset, axes, key, settings.crs, store) for key in chosen]


def _maps(name: str, dataset: xr.Dataset, axes: Axes) -> list[str]:
    maps = [
        str(key)
        for key, variable in dataset.variables.items()
        if sorted(axes[dim][0] for dim in variable.dims if dim in axes) == ["x", "y"]
    ]
    if not maps:
        raise InputError(
            f"{name} has no variable on x and y, or longitude and latitude, axes. Name its axes lon and lat; "
            "regrid a swath or curvilinear grid first, with `gdalwarp` or `cdo remapcon`."
        )
    return maps


def _choose(
    name: str, dataset: xr.Dataset, axes: Axes, names: Sequence[str], stated: str | None
) -> list[str]:
    maps = _maps(name, dataset, axes)
    for wanted in [stated] if stated else names:
        if found := [key for key in maps if key.lower() == wanted.lower()]:
            return [wanted if wanted in found else found[0]]
    if stated:
        raise InputError(f"{name} has no gridded variable '{stated}'. {suggestion(stated, maps)}")
    maps = [key for key in maps if key.lower() not in ("lon", "lat", "longitude", "latitude")] or maps
    similar = [key for key in maps if any(len(word) > 2 and word.lower() in key.lower() for word in names)]
    for options in (similar or maps, [key for key in maps if dataset.variables[key].ndim > 2]):
        extremes = sorted(extreme_in(key) or "" for key in options)
        if len(options) == 1 or ("ndvi" in names and extremes == ["max", "min"]):
            return options
    raise TagError(f"{name} holds several variables: {', '.join(maps)}. State the one to read.", "variable")


def _describe(name: str, dataset: xr.Dataset, axes: Axes, key: str, crs: str | None, store: Any) -> Source:
    variable = dataset.variables[key]
    x_dim, y_dim = sorted((str(dim) for dim in variable.dims if dim in axes), key=axes.__getitem__)
    others = [str(dim) for dim in variable.dims if dim not in axes]
    if 0 in variable.shape:
        raise InputError(f"{name}: '{key}' is empty. Download or export it again.")
    if len(long := [dim for dim in others if variable.sizes[dim] > 1]) > 1:
        raise InputError(
            f"{name}: '{key}' runs along {' and '.join(long)} as well as x and y. "
            "Save it with time as its only other axis."
        )
    dated = {dim: read_times(dataset, dim, name) for dim in long or (*others, None)}
    layer_dim = next((dim for dim in dated if dated[dim] is not None), next(iter(dated)))
    count = variable.sizes.get(layer_dim, 1)
    named = long and dated[layer_dim] is None and layer_dim in dataset.variables
    attrs = {"grid_mapping": variable.encoding.get("grid_mapping"), **variable.attrs}
    geometry, first_column = read_geometry(dataset, attrs, axes[x_dim][1], axes[y_dim][1], crs, name)
    unsigned = str(attrs.get("_Unsigned")).lower() == "true" and variable.dtype.kind == "i"
    dtype = np.dtype(f"u{variable.dtype.itemsize}") if unsigned else variable.dtype.newbyteorder("=")
    own = store is not None and is_own_file(dataset) and is_compressed_map(variable)
    if own and (stored := Deflated.of(name, key)):
        variable, store = stored.behind(variable), None
    maps = variable.isel({dim: 0 for dim in others if dim != layer_dim})
    return Source(
        name=name,
        variable=key,
        geometry=geometry,
        fetch=Cube(name, maps, (layer_dim or "layer", y_dim, x_dim), first_column, dtype, store),
        dtype=dtype,
        packing=_packing(attrs, dtype, unsigned),
        labels=tuple(map(str, dataset.variables[layer_dim].values)) if named else (key,) * count,
        times=dated[layer_dim],
        attrs={word: value for word, value in attrs.items() if word not in _STORAGE_ATTRIBUTES},
        layout=_layout(variable, y_dim, x_dim, count),
    )


def _layout(variable: xr.Variable, y_dim: str, x_dim: str, count: int) -> Layout:
    if sizes := variable.encoding.get("preferred_chunks"):
        return block_layout(sizes.get(y_dim, 0), sizes.get(x_dim, 0), count)
    return "rows" if variable.dims.index(y_dim) < variable.dims.index(x_dim) else "tiles"


def _packing(attrs: dict[str, Any], dtype: np.dtype, unsigned: bool) -> Packing:
    def numbers(*keys: str) -> list[Any]:
        values = [value for key in keys for value in np.ravel(attrs.get(key, ()))]
        return [
            value.astype(dtype) if unsigned and value.dtype.kind == "i" else value
            for value in values
            if isinstance(value, np.number)
        ]

    scale, offset = float([*numbers("scale_factor"), 1][0]), float([*numbers("add_offset"), 0][0])
    limits = numbers("valid_range") or numbers("valid_min", "valid_max")
    # Producers often give the range of unpacked values, which says nothing about the stored ones.
    trusted = dtype.kind in "iu" and len(limits) == 2 and limits[0].dtype == dtype and limits[1] > 100
    fills = tuple(map(float, numbers("_FillValue", "missing_value")))
    return Packing(
        None if scale == 1 else scale, offset, fills, tuple(map(float, limits)) if trusted else None
    )
