"""Finished tiles on disk, so that memory stays flat and a run that was cut short can go on."""

import shutil
import uuid
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Self

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from gridet.forest import Forest
from gridet.mapping.land import Land
from gridet.mapping.model.months import GridModel
from gridet.mapping.tiles import Tile, opaque
from gridet.physics.tower_forest import load_forest
from gridet.progress import dask_progress
from gridet.publishing import HIDDEN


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

    def map_tiles(self, model: GridModel, forest: Forest, land: Land, tiles: list[Tile], remote: bool) -> int:
        """Map the tiles that are not on disk yet, and return how many already were."""
        waiting = [tile for tile in tiles if not self._path(tile).exists()]
        shared = opaque(model), delayed(load_forest)(self.forest) if remote else opaque(forest), opaque(land)
        with dask_progress("Mapping"):
            dask.compute(*(delayed(_map_tile)(*shared, opaque(tile), self._path(tile)) for tile in waiting))
        return len(tiles) - len(waiting)

    def block(self, tile: Tile, name: str, leading: tuple[int, ...]) -> Delayed:
        """One layer of a finished tile, as (*leading, y, x)."""
        return delayed(_read)(self._path(tile), name, leading, opaque(tile))

    def clear(self) -> None:
        shutil.rmtree(self.folder.parent)

    def _path(self, tile: Tile) -> Path:
        return self.folder / f"tile-{tile.name}.npz"


def _map_tile(model: GridModel, forest: Forest, land: Land, tile: Tile, path: Path) -> None:
    layers = model.step_months(forest, land.places(tile))
    partial = path.with_name(f"partial-{uuid.uuid4().hex}.npz")
    arrays = {name: np.asarray(layer, np.float32, order="C") for name, layer in layers.items()}
    np.savez(partial, allow_pickle=False, **arrays)
    partial.replace(path)


def _read(path: Path, name: str, leading: tuple[int, ...], tile: Tile) -> np.ndarray:
    # Not np.load: it parses the header with `ast`, which in Python 3.11 can crash when two threads are in it.
    with zipfile.ZipFile(path) as layers:
        content = layers.read(f"{name}.npy")
    shape = (*leading, len(tile.lon))
    return tile.spread(
        np.frombuffer(content, np.float32, offset=len(content) - 4 * prod(shape)).reshape(shape)
    )
