"""The one reader of stacks: maps through time, lazy and north-up, whatever they were stored as."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any, Literal

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.rasters.advice import naming_options
from gridet.grid.rasters.cubes import Cube
from gridet.grid.rasters.files import is_run_stack
from gridet.grid.rasters.lazy import CHUNK_VALUES, lazy_maps, series_tiles
from gridet.grid.rasters.months import months_of_composites
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.quantities import (
    ET_NAMES,
    PET_NAMES,
    RAIN_NAMES,
    Quantity,
    quantity_of,
    refuse_evaporation,
    with_ndvi_packing,
)
from gridet.grid.rasters.screening import screened
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.timeline import Timeline
from gridet.grid.rasters.view import Bounds, View, span_and_order
from gridet.grid.settings import RasterSettings
from gridet.timesteps import stray_dates
from gridet.units import parse_water_unit
from gridet.wording import listing

FILES_PER_CHUNK = 48

_SOUGHT: dict[tuple[str, ...], Quantity] = {RAIN_NAMES: "rain", PET_NAMES: "evaporation"}


def open_stack(
    rasters: Rasters,
    variable: str | Sequence[str] | None = None,
    settings: RasterSettings | None = None,
    *,
    within: xr.DataArray | Grid | Bounds | None = None,
    chunks: Literal["series", "maps"] | None = None,
    role: str | None = None,
) -> xr.DataArray:
    """A stack as a lazy (time, y, x) array in its own unit: north-up, each step stamped on its first day.

    Composites, such as 8 days, become months. Fill codes and impossible values are NaN, and evaporation is
    positive. `attrs["notes"]`, if there, says what was put right.

    Args:
        rasters: Files, folders, globs or zips, a run folder, or an xarray object.
        variable: A name, or names to try in order. By default ET, else rain, else the only one.
        settings: What to use in place of the files' own tags.
        within: Reads only the pixels around an array, a grid, or west, south, east and north in degrees.
        chunks: Keeps each cell's "series" whole, or each of the "maps". By default it follows the file.
        role: Whose options the messages name: those of the "stack", the "reference" or the "rain".
    """
    settings = settings or RasterSettings()
    if isinstance(variable, str):
        settings = settings.model_copy(update={"variable": variable})
    names = (*ET_NAMES, *RAIN_NAMES) if variable is None or isinstance(variable, str) else tuple(variable)
    with naming_options(role or ("rain" if names == RAIN_NAMES else "stack")):
        sources = open_sources(rasters, names, settings)
        first, timeline = sources[0], Timeline.of(sources)
        _refuse_mixtures(sources)
        if names == RAIN_NAMES:
            refuse_evaporation(first, settings)
        view = View.of(first.geometry, within.geometry if isinstance(within, Grid) else within, first.name)
        if (quantity := quantity_of(first, _SOUGHT.get(names))) == "ndvi":
            sources = [with_ndvi_packing(source, settings) for source in sources]
        if not is_run_stack(first.name):
            sources = screened(sources, quantity, timeline.days, view)
    first, order = sources[0], np.argsort(np.concatenate(timeline.periods))
    if isinstance(first.fetch, Cube) and first.fetch.variable.chunks:
        data = _from_dask(first, first.fetch, order, view)
    else:
        layers = [(source, layer) for source in sources for layer in range(len(source.labels))]
        data = _from_files([layers[index] for index in order], view, chunks, len(sources))
    stack = view.geometry.wrap(data, ("time",), coords={"time": timeline.dates}, attrs=dict(first.attrs))
    stack.name = first.variable or settings.variable or "values"
    if (stray := stray_dates(stack["time"].values)).any() and timeline.step:
        dates = listing(list(stack.indexes["time"][stray].date))
        note = f"Maps dated years away from all the others were left out: {dates}."
        stack = stack[~stray].assign_attrs(notes=[*stack.attrs.get("notes", []), note])
    return stack if timeline.step else months_of_composites(stack, timeline, describe(sources))


def _from_files(layers: list[tuple[Source, int]], view: View, chunks: str | None, files: int) -> Any:
    count, (height, width) = len(layers), view.geometry.shape
    layout = layers[0][0].layout if files == 1 else "maps"
    rows = CHUNK_VALUES // (count * width)
    if chunks == "maps" or (layout == "maps" and chunks is None):
        depth = min(max(CHUNK_VALUES // (height * width), 1), FILES_PER_CHUNK * count // files)
        sizes = (depth - depth % 12 if depth > 12 else depth, max(4 * CHUNK_VALUES // width, 1), -1)
    elif height <= 2 * rows:
        sizes = (count, -1, -1)
    else:
        sizes = (count, rows, -1) if rows and layout != "tiles" else series_tiles(count)
    return lazy_maps(partial(_read, layers, view), (count, height, width), sizes, layers[0][0].precision)


def _read(
    layers: list[tuple[Source, int]], view: View, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """`layers` has each step's source, and its number there."""
    parts = [
        view.read(source, [layer for _, layer in group], rows, columns)
        for source, group in groupby((layers[step] for step in steps), key=lambda pair: pair[0])
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _from_dask(source: Source, cube: Cube, order: np.ndarray, view: View) -> Any:
    data = cube.window(slice(None), slice(None), slice(None))
    for axis, index in enumerate((order, view.rows, view.columns)):
        for part in span_and_order(index):
            data = data[(slice(None),) * axis + (part,)]
    return data.map_blocks(
        source.packing.decode, source.precision, meta=np.empty((0, 0, 0), source.precision)
    )


def _refuse_mixtures(sources: Sequence[Source]) -> None:
    first = sources[0]
    units = [str(source.attrs.get("units", "")) for source in sources]
    for source, unit in zip(sources, units, strict=True):
        if not source.geometry.matches(first.geometry):
            raise InputError(
                f"{source.name} and {first.name} are on different grids. Give files of one product, "
                "or bring them to one grid with `gdalwarp`."
            )
        same_unit = unit == units[0] or (parse_water_unit(unit) or unit) == parse_water_unit(units[0])
        if source.variable.lower() != first.variable.lower() or not same_unit:
            raise InputError(
                f"{source.name} holds '{source.variable}' in '{unit}', but {first.name} holds "
                f"'{first.variable}' in '{units[0]}'. Give files of one quantity, in one unit."
            )
