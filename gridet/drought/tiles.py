"""All that one tile of a grid gives, from one look at its weather."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gridet.analysis.periods import too_filled
from gridet.compiled import kernel
from gridet.drought import classes
from gridet.drought.events import MAPS, event_maps
from gridet.drought.fitting import PARAMETERS
from gridet.drought.indices import BLOCK_PLACES
from gridet.drought.recipes import Recipe, Windows
from gridet.drought.saved_fit import tally_fits

Arrays = dict[str, np.ndarray]
FIT_LAYERS = 12 * len(PARAMETERS)


@dataclass(frozen=True)
class TileJob:
    """`inputs` names the tile's weather. With a `scratch` folder, results come as drought.nc stores them.

    Only that file's layers then go on to its writer. The rest of each tile's results is left in `scratch`.
    """

    inputs: list[str]
    recipes: list[Recipe]
    most_filled: float
    scratch: Path | None

    def fit_type(self, recipe: Recipe) -> type:
        """Where its skew is slight, Pearson III's mean is the small difference of two huge numbers."""
        return np.float32 if self.scratch and recipe.method["distribution"] != "pearson3" else np.float64

    def __call__(
        self, areas: np.ndarray, *arrays: np.ndarray, block_id: tuple[int, ...]
    ) -> dict[str, Arrays]:
        """From the cells' `areas`, the weather and then any saved fits, each as (layer, y, x).

        The answer's `layers`, `fits` and `events` are (layer, y, x) too. Its `sums` add up over the tiles.
        """
        flat = [array.reshape(len(array), -1) for array in arrays]
        weather, saved = dict(zip(self.inputs, flat, strict=False)), flat[len(self.inputs) :]
        held = {name: ~np.isnan(np.fmax.reduce(values)) for name, values in weather.items()}
        cells = np.flatnonzero(np.logical_or.reduce(list(held.values())))
        tile = self._blank(len(flat[0]), areas.size, cells)
        sums: Arrays = defaultdict(lambda: np.zeros((), int))
        for start in range(0, len(cells), BLOCK_PLACES):
            block = cells[start : start + BLOCK_PLACES]
            results = self._assess(
                Windows({name: values.take(block, 1) for name, values in weather.items()}, self.most_filled),
                {name: has[block] for name, has in held.items()},
                [fit.take(block, 1).reshape(len(PARAMETERS), 12, -1) for fit in saved],
                areas.ravel()[block],
            )
            for key, value in results.pop("sums").items():
                sums[key] = sums[key] + value
            for group, maps in results.items():
                for name, values in maps.items():
                    _put(values.reshape(-1, len(block)), block, tile[group][name])
        tile["layers"] |= weather
        if "filled" in weather:
            tile["layers"]["precip"] = np.where(
                too_filled(weather["filled"], self.most_filled), np.nan, weather["precip"]
            )
        for maps in tile.values():
            maps.update({name: values.reshape(-1, *areas.shape[1:]) for name, values in maps.items()})
        tile["sums"] = dict(sums)
        if self.scratch is not None:
            for group in ("fits", "events", "sums"):
                arrays_held = tile.pop(group)
                np.savez(
                    _path(self.scratch, group, block_id),
                    allow_pickle=False,
                    **arrays_held if len(cells) else {},
                )
        return tile

    def left(self, group: str, block_id: tuple[int, ...], name: str | None = None) -> Arrays:
        """What a tile left in `scratch`, or only that of this `name`. One outside the region left nothing."""
        assert self.scratch is not None
        with np.load(_path(self.scratch, group, block_id)) as file:
            return {key: file[key] for key in file if name in (key, None)}

    def _blank(self, months: int, size: int, cells: np.ndarray) -> dict[str, Arrays]:
        def blank(layers: int, dtype: type = np.float32, missing: float = np.nan) -> np.ndarray:
            if not len(cells):
                return np.broadcast_to(dtype(missing), (layers, size))
            return (
                np.empty((layers, size), dtype)
                if len(cells) == size
                else np.full((layers, size), missing, dtype)
            )

        names = [recipe.name for recipe in self.recipes]
        codes = {f"class_{name}": blank(months, np.int8, classes.NO_CLASS) for name in names if self.scratch}
        return {
            "layers": {name: blank(months) for name in names} | codes,
            "fits": {recipe.name: blank(FIT_LAYERS, self.fit_type(recipe)) for recipe in self.recipes},
            "events": {name: blank(len(MAPS)) for name in names},
        }

    def _assess(
        self, windows: Windows, held: Arrays, saved: list[np.ndarray], areas: np.ndarray
    ) -> dict[str, Arrays]:
        """One block of cells, as (..., cell). `held` tells which have any value of each input."""
        layers, fits, events, sums = {}, {}, {}, _weather_sums(windows, held, areas)
        for number, recipe in enumerate(self.recipes):
            name, totals = recipe.name, recipe.totals(windows)
            fit = saved[number] if saved else np.where(held[recipe.inputs[0]], recipe.fit(totals), np.nan)
            fits[name] = fit.astype(self.fit_type(recipe), copy=False)
            index = recipe.index(totals, fits[name])
            codes = classes.class_codes(index)
            if self.scratch is not None:
                index, layers[f"class_{name}"] = classes.rounded(index), codes
            layers[name], events[name] = index, event_maps(index)
            sums[f"{name}_classes"] = classes.code_areas(codes, areas)
            sums[f"{name}_region"] = areas[~np.isnan(events[name][0])].sum()
        return {"layers": layers, "fits": fits, "events": events, "sums": sums | tally_fits(fits)}


def _weather_sums(windows: Windows, held: Arrays, areas: np.ndarray) -> Arrays:
    """For the region's mean weather, and for its `Completeness`."""
    sums = {}
    for name, values in windows.monthly.items():
        known = ~np.isnan(values)
        sums[f"{name}_total"], sums[f"{name}_area"] = np.where(known, values, 0) @ areas, known @ areas
        sums[f"{name}_region"] = areas[held[name]].sum()
    known = ~np.isnan(windows.monthly["precip"])
    measured = known & ~too_filled(windows.monthly.get("filled", np.float32(0)), windows.most_filled)
    return sums | {"cells": held["precip"].sum(), "known": known.sum(1), "measured": measured.sum(1)}


@kernel()
def _put(values: np.ndarray, cells: np.ndarray, out: np.ndarray) -> None:
    """`out[:, cells] = values`, which takes numpy as long as fitting them."""
    for row in range(len(values)):
        for column in range(len(cells)):
            out[row, np.uint64(cells[column])] = values[row, column]


def _path(scratch: Path, group: str, block_id: tuple[int, ...]) -> Path:
    return scratch / f"{group}-{block_id[-2]}-{block_id[-1]}.npz"
