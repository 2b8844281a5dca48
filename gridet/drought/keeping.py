"""Where the indices and fits of a grid's tiles go: into memory, into files, or nowhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import h5py
import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet import chunks
from gridet.drought import classes
from gridet.drought.fitting import PARAMETERS
from gridet.drought.indices import fit_dataset
from gridet.drought.saved_fit import FORMAT_VERSION, VERSION_KEY, fit_type
from gridet.drought.tiles import Tile, TileJob
from gridet.grid.rasters.own_files import open_own_file
from gridet.output.netcdf import Compressed, disk_errors, write_netcdf

INDICES_FILE, FIT_FILE = "drought.nc", "fit.nc"
Window = tuple[slice, ...]


@dataclass(frozen=True)
class Keeper:
    """A tile's worker calls `pack` on it, and this process then calls `keep` with its rows and columns."""

    pack: Callable[[Tile], Any]
    keep: Callable[[Window, Any], None]


NOWHERE = Keeper(partial(replace, layers={}, fits={}), lambda window, tile: None)


def templates(job: TileJob, data: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset]:
    """The indices and the fit that `job` gives for `data`, with lazy arrays in place of the values."""
    months, *shape = data["precip"].shape

    def layer(dtype: Any, attributes: dict[str, Any]) -> xr.Variable:
        return xr.Variable(("time", "y", "x"), da.empty((months, *shape), dtype=dtype, chunks=-1), attributes)

    layers = {name: layer("f4" if job.rounded else data[name].dtype, data[name].attrs) for name in job.inputs}
    layers |= {recipe.name: layer(np.float32, recipe.attributes) for recipe in job.recipes}
    fits, reference = {}, job.recipes[0].reference
    for recipe in job.recipes:
        dtype = fit_type(recipe.method["distribution"]) if job.rounded else np.float64
        values = da.empty((len(PARAMETERS), 12, *shape), dtype=dtype, chunks=-1)
        fits[recipe.name] = xr.Variable(("parameter", "month", "y", "x"), values, recipe.fit_attributes)
        if job.rounded:
            about = classes.class_attributes(recipe.attributes["long_name"])
            layers[f"class_{recipe.name}"] = layer(np.int8, about)
    indices = xr.Dataset(layers, data.coords, {"title": "Drought indices", "reference_period": reference})
    return indices, fit_dataset(data, fits, reference).assign_attrs({VERSION_KEY: FORMAT_VERSION})


@contextmanager
def in_memory(indices: xr.Dataset, fit: xr.Dataset) -> Iterator[Keeper]:
    """Give the two `templates` their values."""
    for array in (*indices.values(), *fit.values()):
        array.variable.data = np.full(array.shape, np.nan, array.dtype)

    def keep(window: Window, tile: Tile) -> None:
        for dataset, maps in ((indices.variables, tile.layers), (fit.variables, tile.fits)):
            for name, values in maps.items():
                dataset[name].data[..., *window] = values

    yield Keeper(replace, keep)


@contextmanager
def in_files(indices: xr.Dataset, fit: xr.Dataset, folder: Path) -> Iterator[Keeper]:
    """Write the two `templates`, and fill them with the chunks that each tile's worker compresses."""
    folder.mkdir(parents=True, exist_ok=True)
    for template, name in ((indices, INDICES_FILE), (fit, FIT_FILE)):
        write_netcdf(template, folder / name, ready=Compressed(list(map(str, template))))
    with (
        disk_errors(),
        h5py.File(folder / INDICES_FILE, "r+") as layers,
        h5py.File(folder / FIT_FILE, "r+") as fits,
    ):
        targets = [
            {name: file[name] for name in map(str, own)} for file, own in ((layers, indices), (fits, fit))
        ]

        def keep(window: Window, tile: Any) -> None:
            for files, maps in zip(targets, (tile.layers, tile.fits), strict=True):
                for name, content in maps.items():
                    chunks.store(content, files[name], tuple(int(span.start) for span in window))

        yield Keeper(partial(_compressed, indices["precip"].shape[1:]), keep)


def _compressed(grid: tuple[int, ...], tile: Tile) -> Tile:
    """With each layer's and each fit's `Chunks` in its place."""
    maps: Any
    for maps in (tile.layers, tile.fits):
        for name, values in maps.items():
            maps[name] = chunks.compress(values, chunks.chunk_shape((*values.shape[:-2], *grid)))
    return tile


def finished_files(folder: Path, regional_fit: xr.Dataset, notes: list[str]) -> tuple[xr.Dataset, xr.Dataset]:
    """Add to the files of `in_files` what only all tiles together could tell, and open them."""
    with disk_errors():
        regional_fit.drop_vars("month").drop_attrs(deep=False).to_netcdf(
            folder / FIT_FILE, mode="a", engine="netcdf4"
        )
        with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(folder / INDICES_FILE, "r+") as file:
            file.setncatts({"comment": "\n".join(notes)} if notes else {})
    return open_own_file(folder / INDICES_FILE), open_own_file(folder / FIT_FILE)
