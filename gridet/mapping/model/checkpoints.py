"""Finished tiles on disk, so that memory stays flat and a run that was cut short can go on.

The tiles are compressed where they are made, and their chunks are copied into the run's files as they are.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import dask
import numpy as np
import xarray as xr
from dask.delayed import delayed
from propcache import cached_property

from gridet.chunks import Chunks, Corner, chunk_shape
from gridet.forest import Forest
from gridet.mapping.land import Land
from gridet.mapping.model.months import GridModel
from gridet.mapping.model.tile_file import TileFile, write_tile
from gridet.mapping.tiles import Tile, Tiling, opaque
from gridet.output.netcdf import Compressed
from gridet.parallel import cluster_client
from gridet.physics.tower_forest import load_forest
from gridet.progress import dask_progress
from gridet.publishing import HIDDEN

# From a tile and its layers to a few small arrays.
Summary = Callable[[Tile, Mapping[str, xr.Variable]], Mapping[str, np.ndarray]]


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
        self, model: GridModel, forest: Forest, land: Land, tiling: Tiling, summary: Summary | None = None
    ) -> "MappedTiles":
        """Map the tiles that are not on disk yet, and keep a `summary` beside each."""
        waiting = [tile for tile in tiling.tiles if not _path(self.folder, tile).exists()]
        if cluster_client():  # its workers read what is large from the folder
            self.keep_forest(lambda: forest)
            model = replace(
                model, baseline=replace(model.baseline, weather=model.baseline.weather.stored(self.folder))
            )
            shared = opaque(model), delayed(load_forest)(self.forest), opaque(land.stored(self.folder))
        else:
            shared = opaque(model), opaque(forest), opaque(land)
        task = opaque(
            partial(_map_tile, self.folder, chunk_shape(tiling.grid.shape, tiling.chunk_side), summary)
        )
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
        return {
            name: xr.Variable(
                (*entry["axes"], "y", "x"),
                self.tiling.lazily(partial(_read, self.folder, name), tuple(entry["leading"])),
            )
            for name, entry in _opened(self.folder, self.tiling.tiles[0]).index.items()
        }

    def summaries(self) -> Iterator[tuple[Tile, Mapping[str, np.ndarray]]]:
        for tile in self.tiling.tiles:
            with np.load(_path(self.folder, tile).with_suffix(".npz")) as arrays:
                yield tile, dict(arrays)

    def compressed(self, maps: xr.Dataset) -> Compressed:
        """The layers of `maps` that the tiles hold, for `write_netcdf`."""
        held = [name for name in self.layers if name in maps]

        def blocks() -> Iterator[tuple[str, Corner, Chunks]]:
            for tile in self.tiling.tiles:
                file, origin = _opened(self.folder, tile), (tile.rows.start, tile.columns.start)
                yield from ((name, origin, file.chunks(name)) for name in held)

        return Compressed(held, blocks(), self.tiling.chunk_side)


def _path(folder: Path, tile: Tile) -> Path:
    return folder / f"{tile.name}.tile"


def _opened(folder: Path, tile: Tile) -> TileFile:
    return TileFile(_path(folder, tile), tile)


def _map_tile(
    folder: Path,
    chunk: tuple[int, ...],
    summary: Summary | None,
    model: GridModel,
    forest: Forest,
    land: Land,
    tile: Tile,
) -> None:
    layers, path = model.step_months(forest, land.places(tile)), _path(folder, tile)
    if summary:  # first, since it is the tile's own file that marks it as done
        np.savez(path.with_suffix(".npz"), allow_pickle=False, **summary(tile, layers))
    write_tile(path, tile, layers, chunk)


def _read(folder: Path, name: str, tile: Tile) -> np.ndarray:
    return _opened(folder, tile).values(name)
