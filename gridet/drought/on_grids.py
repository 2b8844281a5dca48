"""Drought on a grid, in one pass over its tiles."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from dask.array.core import slices_from_chunks
from dask.delayed import delayed
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from gridet.analysis.completeness import Completeness
from gridet.analysis.periods import LEAST_COVER, leave_out_filled
from gridet.disk import DiskArray
from gridet.drought import classes
from gridet.drought.events import MAPS
from gridet.drought.fitting import PARAMETERS
from gridet.drought.indices import fit_dataset
from gridet.drought.recipes import label, recipes_of_fit, recipes_to_fit
from gridet.drought.results import Drought, area_table, filled_window_notes, regional_indices
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit
from gridet.drought.settings import DroughtSettings
from gridet.drought.tiles import FIT_LAYERS, Arrays, TileJob
from gridet.errors import InputError
from gridet.grid.cell_series import MAX_CELLS
from gridet.grid.geometry import Geometry
from gridet.output import write_netcdf
from gridet.output.streaming import stream

TILE_SIDE = 64
# The weather and the indices may each take this much.
BYTES_IN_MEMORY = 2**29


def grid_drought(
    data: xr.Dataset,
    areas: np.ndarray,
    settings: DroughtSettings,
    saved: Path | str | xr.Dataset | None,
    notes: list[str],
    scratch: Path | None,
    out: Path | None,
) -> Drought:
    """`areas` (y, x) are those within the region, `saved` is an earlier fit, and `notes` are the reader's.

    `scratch` and `out` are as in `assess_drought`.
    """
    if areas.size > MAX_CELLS:
        raise InputError(
            f"The stack has {areas.size:,} cells, and the limit is {MAX_CELLS:,}. Crop it to your region."
        )
    data, months = _in_tiles(data, scratch), data.indexes["time"]
    reused = None if saved is None else reuse_fit(saved, data, settings)
    if reused is None:
        settings = settings if settings.reference else settings.within(_measured(data, settings.most_filled))
    recipes = recipes_to_fit(data, settings) if reused is None else recipes_of_fit(data, reused)
    small = 4 * len(recipes) * data["precip"].size <= BYTES_IN_MEMORY
    if out is not None or (scratch is not None and not small):
        scratch = Path(tempfile.mkdtemp(dir=scratch or out))
        scratch.chmod(scratch.parent.stat().st_mode)  # as open to a cluster's workers as its parent
    else:
        scratch = None
    job = TileJob(list(map(str, data)), recipes, settings.most_filled, scratch)
    tiles = _tiles(job, data, areas, reused)
    if scratch is None and small:
        tiles = tiles.persist()
    indices = _layers(job, data, tiles)
    if scratch is not None:
        path = write_netcdf(indices, (out or scratch) / "drought.nc")
    sums, event_maps = _gathered(job, tiles)
    if not sums["cells"]:
        raise InputError("The stack has no rain in the region. Check its variable and the boundary.")
    counts = (pd.Series(sums[key], months) for key in ("known", "measured"))
    completeness = Completeness(int(sums["cells"]), *counts).checked(settings.most_filled)
    fit = _fit(job, data, tiles)
    notes = [
        *notes,
        *completeness.notes("month"),
        *filled_window_notes(completeness.filled_count, "cell", settings),
        *fit_notes(fit, sums),
    ]
    if scratch is not None:
        with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path, "r+") as file:
            file.setncatts({"comment": "\n".join(notes)} if notes else {})
        indices = xr.open_dataset(path, engine="netcdf4", decode_coords="all", cache=False)
    means = xr.Dataset({name: ("time", _regional_mean(sums, name)) for name in job.inputs}, {"time": months})
    regional, regional_fit, events = regional_indices(means, settings, reused)
    shares = {name: sums[f"{name}_classes"] / (sums[f"{name}_region"] or 1) for name in event_maps}
    return Drought(
        indices=indices,
        fit=joined(fit, regional_fit),
        regional=regional,
        areas=area_table(shares, months),
        events=events,
        regional_events=events,
        maps=_event_dataset(event_maps, Geometry.of(data)),
        notes=notes,
    )


def _in_tiles(data: xr.Dataset, scratch: Path | None) -> xr.Dataset:
    """With each cell's whole series in one chunk.

    Weather that is stored map by map must all be read for any tile, so it is first put in memory or, if
    large, in `scratch`.
    """
    tiled = data.chunk(time=-1, y=TILE_SIDE, x=TILE_SIDE)
    stored_chunks = [array.chunks for array in data.values() if array.chunks]
    if all(len(times) == 1 and max(columns) <= 4 * TILE_SIDE for times, _, columns in stored_chunks):
        return tiled
    if data.nbytes <= BYTES_IN_MEMORY:
        return tiled.persist()
    if scratch is None:
        return tiled
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(scratch.stat().st_mode)
    stored = {
        name: DiskArray.zeros(array.shape, array.dtype, folder / f"{name}.npy")
        for name, array in data.items()
    }
    stream([data[name].data for name in stored], [array.__setitem__ for array in stored.values()])
    return tiled.copy(
        data={
            name: da.from_array(array, tiled[name].chunks, f"{name}-{folder.name}")
            for name, array in stored.items()
        }
    )


def _measured(data: xr.Dataset, most_filled: float) -> pd.DatetimeIndex:
    """Months with measured rain, among them the first year's and the last's that have any.

    One tile mostly shows that the record's first and last years do, and then no other is read.
    """
    months = data.indexes["time"]
    known = leave_out_filled(data["precip"], data.get("filled"), most_filled).notnull().data
    by_tile = known.map_blocks(np.any, axis=(1, 2), keepdims=True, chunks=(len(months), 1, 1), dtype=bool)
    middle = by_tile[:, by_tile.shape[1] // 2, by_tile.shape[2] // 2]
    for part in (middle, by_tile.any(axis=(1, 2))):
        measured = months[part.compute()]
        if {months[0].year, months[-1].year} <= set(measured.year):
            break
    return measured


def _tiles(job: TileJob, data: xr.Dataset, areas: np.ndarray, reused: xr.Dataset | None) -> da.Array:
    """A lazy array with the chunks of one map, whose blocks are the answers of `job`."""
    arrays = [data[name].data for name in job.inputs]
    if reused is not None:
        fits = (reused[recipe.name].transpose("parameter", "month", "y", "x") for recipe in job.recipes)
        arrays += [fit.data.reshape(FIT_LAYERS, *areas.shape) for fit in fits]
    chunks = ((1,), *arrays[0].chunks[1:])
    meta = np.empty((0, 0, 0), object)
    return da.map_blocks(job, da.from_array(areas[None], chunks), *arrays, chunks=chunks, meta=meta)


def _picked(tiles: da.Array, group: str, name: str, layers: int, dtype: Any) -> da.Array:
    chunks = ((layers,), *tiles.chunks[1:])
    return tiles.map_blocks(_pick, group, name, chunks=chunks, meta=np.empty((0, 0, 0), dtype))


def _pick(tile: dict[str, Arrays], group: str, name: str) -> np.ndarray:
    return tile[group][name]


def _layers(job: TileJob, data: xr.Dataset, tiles: da.Array) -> xr.Dataset:
    """The lazy content of drought.nc."""

    def layer(name: str, dtype: Any, attributes: dict, **encoding: Any) -> xr.Variable:
        values = _picked(tiles, "layers", name, data.sizes["time"], dtype)
        return xr.Variable(("time", "y", "x"), values, attributes, encoding)

    layers = {name: layer(name, data[name].dtype, data[name].attrs) for name in job.inputs}
    for recipe in job.recipes:
        layers[recipe.name] = layer(recipe.name, np.float32, recipe.attributes, step=classes.STEP)
    for recipe in job.recipes if job.scratch else ():
        name = f"class_{recipe.name}"
        layers[name] = layer(name, np.int8, classes.class_attributes(recipe.attributes["long_name"]))
    about = {"title": "Drought indices", "reference_period": job.recipes[0].reference}
    return xr.Dataset(layers, data.coords, about)


def _gathered(job: TileJob, tiles: da.Array) -> tuple[Arrays, Arrays]:
    """The sums over all tiles, and each index's event maps."""
    parts: Iterable[tuple[Arrays, Arrays]]
    if job.scratch is None:
        parts = dask.compute(*map(delayed(_summary), tiles.to_delayed().ravel()))
    else:
        parts = (
            (job.left("sums", place), job.left("events", place)) for place in np.ndindex(tiles.numblocks)
        )
    sums: Arrays = defaultdict(lambda: np.zeros((), int))
    maps = {recipe.name: np.full((len(MAPS), *tiles.shape[1:]), np.nan, np.float32) for recipe in job.recipes}
    for (_, *window), (tile_sums, events) in zip(slices_from_chunks(tiles.chunks), parts, strict=True):
        for key, value in tile_sums.items():
            sums[key] = sums[key] + value
        for name, values in events.items():
            maps[name][:, *window] = values
    return sums, maps


def _summary(tile: dict[str, Arrays]) -> tuple[Arrays, Arrays]:
    return tile["sums"], tile["events"]


def _fit(job: TileJob, data: xr.Dataset, tiles: da.Array) -> xr.Dataset:
    fits, chunks = {}, ((FIT_LAYERS,), *tiles.chunks[1:])
    for recipe in job.recipes:
        dtype = job.fit_type(recipe)
        if job.scratch is None:
            values = _picked(tiles, "fits", recipe.name, FIT_LAYERS, dtype)
        else:
            values = da.map_blocks(
                _left_fit, job, recipe.name, chunks=chunks, dtype=dtype, meta=np.empty((0, 0, 0), dtype)
            )
        values = values.reshape(len(PARAMETERS), 12, *values.shape[1:])
        fits[recipe.name] = xr.Variable(("parameter", "month", "y", "x"), values, recipe.fit_attributes)
    return fit_dataset(data, fits, job.recipes[0].reference)


def _left_fit(job: TileJob, name: str, block_info: dict) -> np.ndarray:
    block = block_info[None]
    blank = np.broadcast_to(np.array(np.nan, block["dtype"]), block["chunk-shape"])
    return job.left("fits", block["chunk-location"], name).get(name, blank)


def _regional_mean(sums: Arrays, name: str) -> np.ndarray:
    """As `regional_mean` gives it."""
    area = sums[f"{name}_area"]
    enough = (area > 0) & (area >= LEAST_COVER * sums[f"{name}_region"] * (1 - 1e-9))
    return sums[f"{name}_total"] / np.where(enough, area, np.nan)


def _event_dataset(event_maps: Arrays, geometry: Geometry) -> xr.Dataset:
    return xr.Dataset(
        {
            f"{name}_{what}": geometry.wrap(
                layer, attrs={"long_name": f"{title}, {label(name)}", "units": unit}
            )
            for name, layers in event_maps.items()
            for (what, (title, unit)), layer in zip(MAPS.items(), layers, strict=True)
        }
    )
