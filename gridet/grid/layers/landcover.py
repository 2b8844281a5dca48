"""Each land-cover class's share of the cells of a run's grid, and the class at stations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gridet.disk import IN_MEMORY_VALUES, DiskArray
from gridet.grid.cells import Grid
from gridet.grid.layers.at_places import values_at_places
from gridet.grid.layers.averaging import CellMeans
from gridet.grid.layers.holes import fill_from_neighbours
from gridet.grid.layers.layering import Layering, single_map
from gridet.grid.layers.legends import LEGENDS, choose_legend
from gridet.grid.layers.on_grid import as_maps, means_on_grid, require_cover
from gridet.grid.rasters.advice import naming_options
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Packing, Source
from gridet.grid.settings import RasterSettings
from gridet.physics.surface import BUNDLED_COVER, SEA, WATER
from gridet.variables import COVERS

COVER_NAMES = ("landcover", "land_cover", "lccs_class", "lc_type1", "cover", "lc", "map")
Classes = str | Mapping[int, str] | None


@naming_options("landcover")
def read_landcover(
    rasters: Rasters | None,
    grid: Grid,
    classes: Classes = None,
    settings: RasterSettings | None = None,
    water: bool = True,
    beneath: xr.DataArray | None = None,
) -> xr.DataArray:
    """The share of each of the 17 `COVERS` in each cell, as (cover, y, x). The sea is no part of any cell.

    Args:
        rasters: A map of classes, or its tiles. The bundled map serves wherever it gives none.
        grid: The run's grid.
        classes: "igbp", "worldcover", "cci", or each value's IGBP code. By default, the values tell.
        settings: What replaces the raster's own tags.
        water: False to leave inland water out, as the sea is.
        beneath: An earlier result, to serve in place of the bundled map.
    """
    on_grid = partial(means_on_grid, grid=grid)
    bundled = open_sources(BUNDLED_COVER, (), RasterSettings(fill=0))
    positions = {value: COVERS.index(cover) for value, cover in LEGENDS["IGBP"].items()} | {SEA: len(COVERS)}
    shares = _shares(bundled, positions, set(positions), on_grid)
    shares, coast = _scaled(shares[: len(COVERS)], drop_water=not water), shares[-1] > 0
    if beneath is not None:
        shares = beneath.values[:, grid.inside]
    source, notes = "the bundled MODIS map of 2019", []
    coverage = 1.0
    if rasters is not None:
        sources = open_sources(rasters, COVER_NAMES, settings or RasterSettings())
        values, means = _values_in(sources, on_grid)
        if not means.reached.any():
            require_cover(sources, means, grid)
        title, positions = _positions(classes, values, sources)
        own = _scaled(_shares(sources, positions, values, on_grid)[: len(COVERS)], coast | (not water))
        shares, source = np.where(np.isnan(own), shares, own), f"read as {title} classes"
        coverage = float(np.isfinite(means.values[0]).mean())
        if lacking := np.isnan(means.values[0]).sum():
            notes = [f"{lacking:,} cells have no class in {describe(sources)}, and take the bundled one."]
    if np.isnan(shares).all():  # islets that the map does not show
        shares[:] = np.equal(COVERS, "GRA")[:, None]
    fill_from_neighbours(shares, grid.inside)
    maps = as_maps(DiskArray.store(shares) if shares.size > IN_MEMORY_VALUES else shares, grid)
    notes.insert(0, f"Land cover is {source}, and stands for all years.")
    return grid.wrap(
        maps, ("cover",), name="cover", attrs={"source": source, "notes": notes, "coverage": coverage}
    )


@naming_options("landcover")
def sample_landcover(
    rasters: Rasters, lon: Any, lat: Any, classes: Classes = None, settings: RasterSettings | None = None
) -> np.ndarray:
    """The class of the dry land nearest to each place, as its position in `COVERS`, or -1."""
    settings = settings or RasterSettings()
    sources = open_sources(rasters, COVER_NAMES, settings)
    at_places = partial(values_at_places, lon=lon, lat=lat, reach=settings.reach)
    _, positions = _positions(classes, _values_in(sources, at_places)[0], sources)
    on_land = {value: position for value, position in positions.items() if position != WATER}
    means = at_places(sources, single_map(sources), prepare=lambda _, __, values: _look_up(values, on_land))
    return np.nan_to_num(means.values[0], nan=-1).round().astype(int)


def _values_in(sources: Sequence[Source], means_of: Callable[..., CellMeans]) -> tuple[set[float], CellMeans]:
    """The values of the pixels that `means_of` reads."""
    found: set[float] = set()

    def note(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        found.update(np.unique(values[~np.isnan(values)]).tolist())
        return values

    return found, means_of(sources, single_map(sources), prepare=note)


def _positions(classes: Classes, values: set[float], sources: Sequence[Source]) -> tuple[str, dict[int, int]]:
    title, legend = choose_legend(classes, values, describe(sources))
    return title, {value: COVERS.index(cover) for value, cover in legend.items()}


def _look_up(values: np.ndarray, positions: Mapping[int, int]) -> np.ndarray:
    table = np.full(max(positions, default=0) + 2, np.nan, np.float32)
    table[list(positions)] = list(positions.values())
    return table[np.nan_to_num(values, nan=-1).astype(int).clip(-1, len(table) - 1)]


def _shares(
    sources: Sequence[Source],
    positions: Mapping[int, int],
    values: set[float],
    means_of: Callable[..., CellMeans],
) -> np.ndarray:
    """(position, cell), with the sea after the `COVERS`. Each class is averaged as a layer of 0 and 1."""
    present = np.unique([position for value, position in positions.items() if value in values] or [0])
    layers = [
        replace(
            source,
            fetch=partial(_class_layers, source, positions, present),
            packing=Packing(),
            labels=tuple(map(str, present)),
            layout="rows",
        )
        for source in sources
    ]
    layering = Layering(
        "cover", present, np.eye(len(present), dtype=np.float32), [np.arange(len(present))] * len(sources)
    )
    means = means_of(layers, layering).values
    shares = np.zeros((len(COVERS) + 1, means.shape[1]), np.float32)
    for layer, position in enumerate(present):
        shares[position] = np.nan_to_num(means[layer])
    return shares


def _class_layers(
    source: Source,
    positions: Mapping[int, int],
    present: np.ndarray,
    layers: Sequence[int],
    rows: slice,
    columns: slice,
) -> np.ndarray:
    found = _look_up(source.read([0], rows, columns), positions)
    return (found == present[layers, None, None]) + 0 * found


def _scaled(shares: np.ndarray, drop_water: np.ndarray | bool) -> np.ndarray:
    """`shares`, changed in place to add up to 1, or NaN where nothing is left."""
    shares[WATER] *= np.logical_not(drop_water)
    total = shares.sum(axis=0)
    shares /= np.where(total > 0, total, np.nan)
    return shares
