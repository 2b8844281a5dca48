"""Drought on a grid, in one pass over its tiles."""

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.completeness import Completeness
from gridet.analysis.periods import is_covered, leave_out_filled
from gridet.disk import DiskArray
from gridet.drought import keeping
from gridet.drought.events import MAPS
from gridet.drought.indices import apply_fit, fit_drought
from gridet.drought.recipes import index_names, label, recipes_of_fit, recipes_to_fit
from gridet.drought.results import Drought, area_table, filled_window_notes, regional_indices
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit
from gridet.drought.settings import DroughtSettings
from gridet.drought.tiles import Arrays, Tile, TileJob, add_up
from gridet.errors import InputError
from gridet.grid.cell_series import MAX_CELLS
from gridet.grid.geometry import Geometry
from gridet.output.streaming import Region, stream

TILE_SIDE = 64  # whole chunks of a file
# The most that is read of one variable for the sake of one tile.
STRIP_VALUES = 2**24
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
    if reused is None and not settings.reference:
        settings = settings.within(_measured(data, settings.most_filled))
    recipes = recipes_to_fit(data, settings) if reused is None else recipes_of_fit(data, reused)
    small = 4 * len(recipes) * data["precip"].size <= BYTES_IN_MEMORY
    folder = out or (None if small or scratch is None else Path(tempfile.mkdtemp(dir=scratch)))
    job = TileJob(list(map(str, data)), recipes, settings.most_filled, rounded=folder is not None)
    indices, fit = keeping.templates(job, data)
    keep_all = keeping.in_files(indices, fit, folder) if folder else keeping.in_memory(indices, fit)
    with keep_all if folder or small else nullcontext(keeping.NOWHERE) as keeper:
        sums, event_maps = _assess_tiles(job, data, areas, reused, keeper)

    notes = [*notes, *_completeness_notes(sums, months, settings), *fit_notes(fit, sums)]
    means = xr.Dataset({name: ("time", _regional_mean(sums, name)) for name in job.inputs}, {"time": months})
    regional, regional_fit, events = regional_indices(means, settings, reused)
    if folder:
        indices, fit = keeping.finished_files(folder, joined(xr.Dataset(), regional_fit), notes)
    else:
        if not small:
            fit = fit_drought(data, settings) if reused is None else reused[index_names(reused)]
            rain = leave_out_filled(data["precip"], data.get("filled"), settings.most_filled)
            indices = data.assign(apply_fit(data, fit, settings.most_filled)).assign(precip=rain)
        fit = joined(fit, regional_fit)
    shares = {name: sums[f"{name}_classes"] / (sums[f"{name}_region"] or 1) for name in event_maps}
    return Drought(
        indices=indices,
        fit=fit,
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
    chunks = [array.chunks for array in data.values() if array.chunks]
    if all(
        len(times) == 1 and times[0] * TILE_SIDE * max(across) <= STRIP_VALUES for times, _, across in chunks
    ):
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


def _assess_tiles(
    job: TileJob, data: xr.Dataset, areas: np.ndarray, reused: xr.Dataset | None, keeper: keeping.Keeper
) -> tuple[Arrays, Arrays]:
    """Hand each tile to the `keeper`. Returns the sums over all, and each index's event maps."""
    arrays = [data[name].data for name in job.inputs]
    if reused is not None:
        fits = (reused[recipe.name].transpose("parameter", "month", "y", "x") for recipe in job.recipes)
        arrays += [fit.data.reshape(-1, *areas.shape) for fit in fits]
    chunks, meta = ((1,), *arrays[0].chunks[1:]), np.empty((0, 0, 0), object)
    work = partial(_boxed, job, keeper.pack)
    tiles = da.map_blocks(work, da.from_array(areas[None], chunks), *arrays, chunks=chunks, meta=meta)
    maps = {recipe.name: np.full((len(MAPS), *areas.shape), np.nan, np.float32) for recipe in job.recipes}
    by_tile: dict[tuple[int, ...], Arrays] = {}

    def take(region: Region, box: np.ndarray) -> None:
        tile, window = box.item(), region[1:]
        keeper.keep(window, tile)
        for name, values in tile.events.items():
            maps[name][:, *window] = values
        by_tile[tuple(span.start for span in window)] = tile.sums

    stream([tiles], [take])
    sums: Arrays = {}
    for corner in sorted(by_tile):  # in one order, so that no digit depends on the workers
        add_up(sums, by_tile[corner])
    return sums, maps


def _boxed(job: TileJob, pack: Callable[[Tile], Tile], *arrays: np.ndarray) -> np.ndarray:
    """A block of a dask array must be an array itself."""
    return np.full((1, 1, 1), pack(job(*arrays)), object)


def _completeness_notes(sums: Arrays, months: pd.DatetimeIndex, settings: DroughtSettings) -> list[str]:
    if not sums.get("cells"):
        raise InputError("The stack has no rain in the region. Check its variable and the boundary.")
    counts = (pd.Series(sums[key], months) for key in ("known", "measured"))
    completeness = Completeness(int(sums["cells"]), *counts).checked(settings.most_filled)
    return [*completeness.notes("month"), *filled_window_notes(completeness.filled_count, "cell", settings)]


def _regional_mean(sums: Arrays, name: str) -> np.ndarray:
    """As `regional_mean` gives it."""
    area = sums[f"{name}_area"]
    return sums[f"{name}_total"] / np.where(is_covered(area, sums[f"{name}_region"]), area, np.nan)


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
