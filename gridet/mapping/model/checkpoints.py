"""Finished tiles on disk, so that memory stays flat and a run that was cut short can go on."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from gridet.forest import Forest
from gridet.mapping.model.months import Painter
from gridet.mapping.tiles import Tile, opaque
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

    def keep_forest(self, forest: Forest) -> None:
        partial = self.folder / "partial.npz"
        forest.save(partial)
        partial.replace(self.forest)

    def paint(self, painter: Painter, forest: Forest, tiles: list[Tile], remote: bool) -> int:
        """Map the tiles that are not on disk yet, and return how many already were."""
        waiting = [tile for tile in tiles if not self._path(tile).exists()]
        shared_painter = opaque(painter)
        shared_forest = delayed(Forest.load)(self.forest) if remote else opaque(forest)
        tasks = [
            delayed(_paint)(shared_painter, shared_forest, opaque(tile), self._path(tile)) for tile in waiting
        ]
        with dask_progress("Mapping"):
            dask.compute(*tasks)
        return len(tiles) - len(waiting)

    def block(self, tile: Tile, name: str) -> Delayed:
        """One layer of a finished tile, as (..., y, x)."""
        return delayed(_read)(self._path(tile), name, opaque(tile))

    def hand_over(self, folder: Path) -> None:
        """Move the forest to the finished run, and clear the rest away."""
        self.forest.replace(folder / self.forest.name)
        shutil.rmtree(self.folder.parent)

    def _path(self, tile: Tile) -> Path:
        return self.folder / f"tile-{tile.name}.npz"


def _paint(painter: Painter, forest: Forest, tile: Tile, path: Path) -> None:
    layers = {name: values.astype(np.float32) for name, values in painter.layers(forest, tile).items()}
    partial = path.with_name(f"partial-{uuid.uuid4().hex}.npz")
    np.savez(partial, allow_pickle=False, **layers)
    partial.replace(path)


def _read(path: Path, name: str, tile: Tile) -> np.ndarray:
    with np.load(path, allow_pickle=False) as layers:
        return tile.spread(layers[name])
