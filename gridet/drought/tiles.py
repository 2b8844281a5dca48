"""All that one tile of a grid gives, from one look at its weather."""

from dataclasses import dataclass, field

import numpy as np

from gridet.analysis.periods import too_filled
from gridet.compiled import kernel
from gridet.drought import classes
from gridet.drought.events import event_maps
from gridet.drought.fitting import PARAMETERS
from gridet.drought.indices import BLOCK_PLACES
from gridet.drought.recipes import Recipe, Windows
from gridet.drought.saved_fit import rounded_fit, tally_fits
from gridet.rounding import DEPTH

Arrays = dict[str, np.ndarray]


@dataclass
class Tile:
    """The `layers` of drought.nc, each index's fit and its event maps, all as (..., y, x).

    The `sums` add up over tiles. A tile outside the region holds nothing.
    """

    layers: Arrays = field(default_factory=dict)
    fits: Arrays = field(default_factory=dict)
    events: Arrays = field(default_factory=dict)
    sums: Arrays = field(default_factory=dict)

    @property
    def maps(self) -> tuple[Arrays, Arrays, Arrays]:
        return self.layers, self.fits, self.events


@dataclass(frozen=True)
class TileJob:
    """`inputs` names the weather. For files, values are `rounded` and the layers include the classes."""

    inputs: list[str]
    recipes: list[Recipe]
    most_filled: float
    rounded: bool

    def __call__(self, areas: np.ndarray, *arrays: np.ndarray) -> Tile:
        """From the cells' `areas`, the weather and then any saved fits, each as (layer, y, x)."""
        flat = [array.reshape(len(array), -1) for array in arrays]
        weather, saved = dict(zip(self.inputs, flat, strict=False)), flat[len(self.inputs) :]
        held = {name: ~np.isnan(np.fmax.reduce(values)) for name, values in weather.items()}
        cells, tile = np.flatnonzero(np.logical_or.reduce(list(held.values()))), Tile()
        for start in range(0, len(cells), BLOCK_PLACES):
            block = cells[start : start + BLOCK_PLACES]
            part = self._assess(
                Windows({name: values.take(block, 1) for name, values in weather.items()}, self.most_filled),
                {name: has[block] for name, has in held.items()},
                [fit.take(block, 1).reshape(len(PARAMETERS), 12, -1) for fit in saved],
                areas.ravel()[block],
            )
            add_up(tile.sums, part.sums)
            for maps, results in zip(tile.maps, part.maps, strict=True):
                for name, values in results.items():
                    if name not in maps:
                        missing = classes.NO_CLASS if values.dtype == np.int8 else np.nan
                        maps[name] = np.full((*values.shape[:-1], *areas.shape[1:]), missing, values.dtype)
                    _put(values.reshape(-1, len(block)), block, maps[name].reshape(-1, areas.size))
        return tile

    def _assess(self, windows: Windows, held: Arrays, saved: list[np.ndarray], areas: np.ndarray) -> Tile:
        """One block of cells, as (..., cell). `held` tells which have any value of each input."""
        part = Tile(self._weather(windows), sums=_weather_sums(windows, held, areas))
        for number, recipe in enumerate(self.recipes):
            name, totals = recipe.name, recipe.totals(windows)
            fit = saved[number] if saved else np.where(held[recipe.inputs[0]], recipe.fit(totals), np.nan)
            part.fits[name] = rounded_fit(fit, recipe.method["distribution"]) if self.rounded else fit
            index = recipe.index(totals, part.fits[name])
            codes = classes.class_codes(index)
            if self.rounded:
                index, part.layers[f"class_{name}"] = classes.rounded(index), codes
            part.layers[name], part.events[name] = index, event_maps(index)
            part.sums[f"{name}_classes"] = classes.code_areas(codes, areas)
            part.sums[f"{name}_region"] = areas[~np.isnan(part.events[name][0])].sum()
        part.sums |= tally_fits(part.fits)
        return part

    def _weather(self, windows: Windows) -> Arrays:
        layers = dict(windows.monthly)
        if windows.any_filled:
            gaps = too_filled(layers["filled"], self.most_filled)
            layers["precip"] = np.where(gaps, np.nan, layers["precip"])
        if not self.rounded:
            return layers
        return {
            name: values.astype(np.float32) if name == "filled" else DEPTH.round(values)
            for name, values in layers.items()
        }


def add_up(sums: Arrays, more: Arrays) -> None:
    for key, value in more.items():
        sums[key] = sums.get(key, 0) + value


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
