"""Gridded variables of NetCDF files, Zarr stores and xarray objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.rasters.axes import Variables, find_axes, read_geometry, read_times
from gridet.grid.rasters.containers import open_container
from gridet.grid.rasters.naming import extreme_in
from gridet.grid.rasters.source import Layout, Packing, Source, block_layout
from gridet.grid.settings import RasterSettings
from gridet.settings import suggestion

_STORAGE_ATTRIBUTES = {
    *("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned"),
    *("valid_range", "valid_min", "valid_max", "actual_range", "vmin", "vmax"),
    *("grid_mapping", "coordinates", "_CRS"),
}


@dataclass(frozen=True)
class Cube:
    """One variable, read as (layer, y, x). `holder` is a file's address, or the variable itself."""

    holder: Any
    variable: str
    layer_dim: str | None
    y_dim: str
    x_dim: str
    first_column: int
    dtype: np.dtype

    def __call__(self, layers: Sequence[int], rows: slice, columns: slice) -> np.ndarray:
        if isinstance(self.holder, str):
            with open_container(self.holder) as variables:
                return self._read(variables[self.variable], np.asarray(layers), rows, columns)
        return self._read(self.holder, np.asarray(layers), rows, columns).copy()

    def arranged(self) -> Any:
        """The whole of a variable in memory or on dask, without computing it."""
        everything = slice(None)
        return self._arrange(self.holder.dims, self.holder[self._key(self.holder, *[everything] * 3)].data)

    def _read(self, variable: Any, layers: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        run = slice(layers.min(), layers.max() + 1)
        key = self._key(variable, run, rows, slice(None) if self.first_column else columns)
        values = self._arrange(variable.dims, np.asarray(variable[key]))
        if not np.array_equal(layers, np.arange(run.start, run.stop)):
            values = values[layers - run.start]
        return values[..., columns] if self.first_column else values

    def _key(self, variable: Any, layers: slice, rows: slice, columns: slice) -> tuple[Any, ...]:
        parts = {self.layer_dim: layers, self.y_dim: rows, self.x_dim: columns}
        return tuple(parts.get(dim, 0) for dim in variable.dims)

    def _arrange(self, dims: Sequence[str], values: Any) -> Any:
        wanted = [dim for dim in (self.layer_dim, self.y_dim, self.x_dim) if dim]
        kept = [dim for dim in dims if dim in wanted]
        values = values.transpose([kept.index(dim) for dim in wanted])
        values = (values if self.layer_dim else values[None]).astype(self.dtype, copy=False)
        return np.roll(values, -self.first_column, -1) if self.first_column else values


def open_cube(address: str, names: Sequence[str], settings: RasterSettings) -> list[Source]:
    """The variable that `settings` states, else the first of `names` or the only one there is."""
    with open_container(address) as variables:
        axes = find_axes(variables)
        chosen = _choose(address, variables, axes, names, settings.variable)
        return [_describe(address, address, variables, axes, key, settings) for key in chosen]


def array_sources(
    data: xr.DataArray | xr.Dataset, names: Sequence[str], settings: RasterSettings
) -> list[Source]:
    """As `open_cube`, for data that a Python caller holds."""
    if isinstance(data, xr.DataArray):
        settings = settings.model_copy(update={"variable": None})
        data = data.to_dataset(name=data.name if data.name and data.name not in data.coords else "values")
    name, variables = "The array", data.variables
    axes = find_axes(variables)
    chosen = _choose(name, variables, axes, names, settings.variable)
    return [_describe(name, variables[key], variables, axes, key, settings) for key in chosen]


def _choose(
    name: str,
    variables: Variables,
    axes: dict[str, tuple[str, str]],
    names: Sequence[str],
    stated: str | None,
) -> list[str]:
    maps = [
        key
        for key, variable in variables.items()
        if sorted(axes[dim][0] for dim in variable.dims if dim in axes) == ["x", "y"]
    ]
    if not maps:
        raise InputError(
            f"{name} has no variable on x and y, or longitude and latitude, axes. Name its axes lon and lat; "
            "regrid a swath or curvilinear grid first, with `gdalwarp` or `cdo remapcon`."
        )
    for wanted in [stated] if stated else names:
        found = [key for key in maps if key == wanted] or [
            key for key in maps if key.lower() == wanted.lower()
        ]
        if found:
            return found[:1]
    if stated:
        raise InputError(f"{name} has no gridded variable '{stated}'. {suggestion(stated, maps)}")
    maps = [key for key in maps if key.lower() not in ("lon", "lat", "longitude", "latitude")] or maps
    similar = [key for key in maps if any(len(word) > 2 and word.lower() in key.lower() for word in names)]
    deep = [key for key in maps if len(variables[key].dims) > 2]
    for options in (similar or maps, deep):
        if len(options) == 1 or (
            "ndvi" in names and sorted(extreme_in(key) or "" for key in options) == ["max", "min"]
        ):
            return options
    raise InputError(f"{name} holds several variables: {', '.join(maps)}. State the variable to read.")


def _describe(
    name: str,
    holder: Any,
    variables: Variables,
    axes: dict[str, tuple[str, str]],
    key: str,
    settings: RasterSettings,
) -> Source:
    variable = variables[key]
    sizes = dict(zip(variable.dims, variable.shape, strict=True))
    x_dim, y_dim = sorted((dim for dim in sizes if dim in axes), key=axes.__getitem__)
    others = [dim for dim in sizes if dim not in axes]
    if 0 in variable.shape:
        raise InputError(f"{name}: '{key}' is empty. Download or export it again.")
    if len(long := [dim for dim in others if sizes[dim] > 1]) > 1:
        raise InputError(
            f"{name}: '{key}' runs along {' and '.join(long)} as well as x and y. "
            "Save it with time as its only other axis."
        )
    dated = {dim: read_times(variables, dim, name) for dim in long or (*others, None)}
    layer_dim = next((dim for dim in dated if dated[dim] is not None), next(iter(dated)))
    count = sizes.get(layer_dim, 1)
    labels = np.asarray(variables[layer_dim][...]) if long and layer_dim in variables else [key] * count
    attrs = {"grid_mapping": variable.encoding.get("grid_mapping"), **variable.attrs}
    geometry, first = read_geometry(variables, attrs, axes[x_dim][1], axes[y_dim][1], settings.crs, name)
    dtype = np.dtype(variable.dtype).newbyteorder("=")
    packing = _packing(attrs, dtype)
    if str(attrs.get("_Unsigned")).lower() == "true" and dtype.kind == "i":
        dtype = np.dtype(f"u{dtype.itemsize}")
        packing = Packing(
            packing.scale, packing.offset, tuple(fill % 256**dtype.itemsize for fill in packing.fills)
        )
    return Source(
        name=name,
        variable=key,
        geometry=geometry,
        fetch=Cube(holder, key, layer_dim, y_dim, x_dim, first, dtype),
        dtype=dtype,
        packing=packing,
        labels=tuple(map(str, labels)) if dated[layer_dim] is None else (key,) * count,
        times=dated[layer_dim],
        attrs={word: value for word, value in attrs.items() if word not in _STORAGE_ATTRIBUTES},
        layout=_layout(variable, y_dim, x_dim, count),
    )


def _layout(variable: Any, y_dim: str, x_dim: str, count: int) -> Layout:
    chunks = dict(zip(variable.dims, variable.encoding.get("chunks") or (), strict=False))
    if not chunks:
        return "rows" if variable.dims.index(y_dim) < variable.dims.index(x_dim) else "tiles"
    return block_layout(chunks[y_dim], chunks[x_dim], count)


def _packing(attrs: dict[str, Any], dtype: np.dtype) -> Packing:
    def numbers(*keys: str) -> list[Any]:
        values = [value for key in keys for value in np.ravel(attrs.get(key, ()))]
        return [value for value in values if isinstance(value, np.number)]

    scale, offset = (
        float((numbers(key) or [default])[0]) for key, default in (("scale_factor", 1), ("add_offset", 0))
    )
    limits = numbers("valid_range") or numbers("valid_min", "valid_max")
    # Producers often give the range of unpacked values, which says nothing about the stored ones.
    trusted = dtype.kind in "iu" and len(limits) == 2 and limits[0].dtype == dtype and limits[1] > 100
    fills = tuple(map(float, numbers("_FillValue", "missing_value")))
    return Packing(
        None if scale == 1 else scale,
        offset,
        fills,
        (float(limits[0]), float(limits[1])) if trusted else None,
    )
