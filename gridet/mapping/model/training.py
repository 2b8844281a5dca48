"""The rows that the forest learns from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from gridet.config import Config
from gridet.errors import InputError, damaged_run_file
from gridet.forest import Forest
from gridet.grid import Grid
from gridet.mapping.land import Land
from gridet.mapping.model.features import PAPER, PHYSICAL, Features
from gridet.mapping.places import Places
from gridet.mapping.weather.network import Network
from gridet.mapping.weather.source import Fields
from gridet.physics.years import within

LABELLED_CELLS = 600
EXTREME_CELLS = 15
ROWS_FROM_CELLS = 9000
ROWS_FROM_STATIONS = 6000
ET_BINS = 40


@dataclass(frozen=True)
class TrainingRows:
    """Every label is the station model's ET. `station` is empty in rows that come from grid cells."""

    features: pd.DataFrame
    labels: np.ndarray
    station: np.ndarray
    date: np.ndarray

    def save(self, path: Path) -> None:
        names = np.array(self.features.columns, dtype=str)
        arrays = {"labels": self.labels, "station": self.station, "date": self.date}
        np.savez(path, allow_pickle=False, names=names, features=self.features.to_numpy(), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                features = pd.DataFrame(arrays["features"], columns=arrays["names"].tolist())
                return cls(features, arrays["labels"], arrays["station"], arrays["date"])
        except Exception as error:  # zipfile, zlib and numpy's header parser each have errors of their own
            raise damaged_run_file(path, error) from error


def feature_names(network: Network, config: Config) -> tuple[str, ...]:
    if config.map.features == "physical":
        return PHYSICAL
    has_et = np.isfinite(network.values["et"]) & within(network.times, config.baseline)[:, None]
    light = "sunshine" if np.isfinite(network.values["sunshine"][has_et]).all() else "radiation"
    return tuple(light if name == "sunshine" else name for name in PAPER)


def cells_to_label(land: Land, grid: Grid, in_baseline: np.ndarray, config: Config) -> Places | None:
    """Random cells, with the greenest, barest, highest and lowest among them. The paper labels none."""
    if config.map.features == "paper":
        return None
    cells = np.flatnonzero(grid.inside)
    chosen = np.zeros(grid.shape, bool)
    chosen.flat[np.random.default_rng(config.seed).permutation(cells)[:LABELLED_CELLS]] = True
    for name in ("ndvi", "elevation"):
        ranked = cells[np.argsort(land.peak(name, grid, in_baseline).flat[cells], kind="stable")]
        chosen.flat[np.r_[ranked[:EXTREME_CELLS], ranked[-EXTREME_CELLS:]]] = True
    return land.sample(grid, chosen)


def training_rows(network: Network, cells: Places | None, config: Config) -> TrainingRows:
    """The baseline's months at the stations, and at any `cells`, for land unlike any station."""
    names, random = feature_names(network, config), np.random.default_rng(config.seed)
    sources: list[tuple[Fields, np.ndarray, int | None]]
    stations = network.own(), network.names.to_numpy(str)
    if cells is None:
        sources = [(*stations, None)]
    else:
        sources = [
            (*stations, ROWS_FROM_STATIONS),
            (network.at(cells), np.full(len(cells), ""), ROWS_FROM_CELLS),
        ]
    parts, in_baseline = [], within(network.times, config.baseline)[:, None]
    for weather, places, limit in sources:
        features = Features(weather, config.model, config.baseline)
        table, labels = features.stack(names), features["model_et"]
        steps, where = np.nonzero(np.isfinite(table).all(axis=-1) & np.isfinite(labels) & in_baseline)
        if limit is not None and len(steps) > limit:
            kept = _spread_over_range(labels[steps, where], limit, random)
            steps, where = steps[kept], where[kept]
        parts.append((table[steps, where], labels[steps, where], places[where], network.times.values[steps]))
    table, labels, places, dates = map(np.concatenate, zip(*parts, strict=True))
    return TrainingRows(pd.DataFrame(table, columns=list(names)), labels, places, dates)


def borrowed_forest(network: Network, config: Config) -> Forest | None:
    """The config's saved forest, if it names one."""
    if config.saved_forest is None:
        return None
    saved, names = config.source("saved_forest"), feature_names(network, config)
    forest = saved if isinstance(saved, Forest) else Forest.load(saved)
    if forest.feature_names != names:
        raise InputError(
            f"{config.saved_forest} takes {', '.join(forest.feature_names)}, but this run gives "
            f"{', '.join(names)}. Use the --preset that trained it, or leave out --forest."
        )
    return forest


def _spread_over_range(labels: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """A sample that favours rare amounts of ET, since a forest gives nothing beyond its labels."""
    bins = np.digitize(labels, np.linspace(labels.min(), labels.max(), ET_BINS))
    weights = np.bincount(bins)[bins] ** -0.5
    return np.sort(random.choice(len(labels), count, replace=False, p=weights / weights.sum()))
