"""Finished tiles on disk, so that memory stays flat and a run that was cut short can go on.

A tile's file has every layer of the whole grid, with the compressed chunks of that tile alone. They are
copied into the run's files as they are.
"""

import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import dask
import h5py
import numpy as np
import xarray as xr
from dask.delayed import delayed
from propcache import cached_property

from gridet import chunks
from gridet.chunks import Chunks
from gridet.forest import Forest
from gridet.grid.rasters.deflated import Deflated
from gridet.mapping.land import Land
from gridet.mapping.model.months import GridModel
from gridet.mapping.tiles import Tile, Tiling, opaque
from gridet.output.netcdf import Compressed, disk_errors
from gridet.physics.tower_forest import load_forest
from gridet.progress import dask_progress
from gridet.publishing import HIDDEN

_STORAGE = {"dtype": np.float32, "fillvalue": np.nan, "shuffle": True, "compression": "gzip"}


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    @classmethod
    def open(cls, run: Path, fingerprint: str, resume: bool) -> Self:
        """Earlier work is kept only to `resume`, and only if inputs, settings and versions are the same."""
        work = run.resolve() / HIDDEN / "work"
        if work.exists() and not (resume and (work / fingerprint).exists()):
            shutil.rmtree(work)
        (work / fingerprint).mkdir(parents=True, exist_ok=True)
        return cls(work / fingerprint)

    @property
    def forest(self) -> Path:
        return self.folder / "forest.npz"

    def keep_forest(self, fit: Callable[[], Forest]) -> Forest:
        """The forest that is on disk already, or else a new one, which is put there."""
        if self.forest.exists():
            return load_forest(self.forest)
        forest, partial = fit(), self.folder / "partial.npz"
        forest.save(partial)
        partial.replace(self.forest)
        return forest

    def map_tiles(
        self, model: GridModel, forest: Forest, land: Land, tiling: Tiling, remote: bool
    ) -> "MappedTiles":
        """Map the tiles that are not on disk yet."""
        waiting = [tile for tile in tiling.tiles if not _path(self.folder, tile).exists()]
        shared = opaque(model), delayed(load_forest)(self.forest) if remote else opaque(forest), opaque(land)
        task = delayed(partial(_map_tile, self.folder, tiling.grid.shape, tiling.chunk_side), traverse=False)
        with dask_progress("Mapping"):
            dask.compute(*(task(*shared, opaque(tile)) for tile in waiting))
        return MappedTiles(self.folder, tiling, len(tiling.tiles) - len(waiting))

    def clear(self) -> None:
        shutil.rmtree(self.folder.parent)


@dataclass(frozen=True)
class MappedTiles:
    """All the tiles of a grid in `folder`, of which some were `resumed` from an earlier try."""

    folder: Path
    tiling: Tiling
    resumed: int

    @cached_property
    def layers(self) -> dict[str, xr.Variable]:
        """Each layer of the whole grid, lazily."""
        with h5py.File(_path(self.folder, self.tiling.tiles[0])) as file:
            found = {name: ((*each.attrs["axes"], "y", "x"), each.shape[:-2]) for name, each in file.items()}
        return {
            name: xr.Variable(axes, self.tiling.lazily(partial(_read, self.folder, name), leading))
            for name, (axes, leading) in found.items()
        }

    def compressed(self, maps: xr.Dataset) -> Compressed:
        """The layers of `maps` that the tiles hold, for `write_netcdf`."""
        held = [name for name in self.layers if name in maps]

        def blocks() -> Iterator[tuple[str, Chunks]]:
            for tile in self.tiling.tiles:
                with h5py.File(_path(self.folder, tile)) as file:
                    yield from ((name, some) for name in held for some in chunks.stored_chunks(file[name]))

        return Compressed(held, blocks(), self.tiling.chunk_side)


def _path(folder: Path, tile: Tile) -> Path:
    return folder / f"tile-{tile.name}.h5"


def _map_tile(
    folder: Path, shape: tuple[int, int], side: int, model: GridModel, forest: Forest, land: Land, tile: Tile
) -> None:
    layers, unfinished = model.step_months(forest, land.places(tile)), folder / f"partial-{uuid.uuid4().hex}"
    with disk_errors(), h5py.File(unfinished, "w", track_order=True) as file:
        for name, layer in layers.items():
            leading = layer.shape[:-1]
            chunk = chunks.chunk_shape((*leading, *shape), side)
            content = chunks.compress(tile.spread(layer.values), chunk)
            stored = file.create_dataset(name, (*leading, *shape), chunks=chunk, **_STORAGE)
            stored.attrs["axes"] = list(layer.dims[:-1])
            chunks.store(content, stored, (*[0] * len(leading), tile.rows.start, tile.columns.start))
    unfinished.replace(_path(folder, tile))


def _read(folder: Path, name: str, tile: Tile) -> np.ndarray:
    stored = Deflated.of(_path(folder, tile), name)
    assert stored is not None
    return stored[*[slice(None)] * (stored.ndim - 2), tile.rows, tile.columns]
