"""An input raster on a run's grid: averaged, checked for cover, filled, and wrapped with its notes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gridet.disk import DiskArray, batches
from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.geometry import Geometry, transformer
from gridet.grid.layers.averaging import CellMeans, average
from gridet.grid.layers.holes import fill_from_neighbours, fill_in_time
from gridet.grid.layers.layering import Layering
from gridet.grid.layers.smoothing import smooth_coarse
from gridet.grid.overlap import Footprints
from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.lazy import lazy_maps, series_tiles
from gridet.grid.rasters.opening import describe
from gridet.grid.rasters.source import Source
from gridet.grid.settings import WGS84
from gridet.variables import VARIABLES

# Filling is for coasts, lakes and clouds. Past these shares of the region it would be invention.
LEAST_REACHED = 0.98
LEAST_VALID_CELLS = 0.7
LEAST_VALID_VALUES = 0.3


def means_on_grid(sources: Sequence[Source], layering: Layering, grid: Grid, **options: Any) -> CellMeans:
    """Area means for the cells inside the region, in order. `options` go to `average`."""
    footprints: dict[str, Footprints] = {}
    rank = np.cumsum(grid.inside) - 1

    def windows_of(source: Geometry) -> Iterable[Any]:
        if source.wkt not in footprints:
            footprints[source.wkt] = Footprints(grid.geometry, source)
        for window in footprints[source.wkt].pixel_weights(source, grid.inside):
            yield replace(window, cells=rank[window.cells])

    return average(sources, layering, int(grid.inside.sum()), windows_of, **options)


def require_cover(sources: Sequence[Source], means: CellMeans, grid: Grid) -> None:
    """Refuse a raster whose extent leaves out part of the region."""
    share = means.reached.mean()
    if share >= LEAST_REACHED:
        return
    lon, lat, geometry = grid.lon[grid.inside], grid.lat[grid.inside], sources[0].geometry
    x, y = transformer(WGS84, geometry.wkt).transform(lat.mean(), lon.mean())
    west, south, east, north = geometry.bounds
    if west <= x <= east and south <= y <= north and share < 0.5:
        fix = "Longitude and latitude look swapped in the raster or the boundary: longitude must be x."
    else:
        fix = "Give a raster, or a folder of tiles, that covers all of it, and check the crs of both."
    raise InputError(
        f"{describe(sources)} covers {int(share * 100)}% of the region. It spans {geometry.describe()}; "
        f"the region spans {grid.geometry.describe()}. {fix}"
    )


def filled_maps(
    variable: str,
    sources: Sequence[Source],
    layering: Layering,
    values: Any,
    grid: Grid,
    notes: Sequence[str] = (),
    extend: bool = True,
) -> xr.DataArray:
    """Fill the holes in (map, cell) values, and wrap them with their `notes` and `coverage`.

    With `extend`, the months beyond a series' span take its mean cycle; otherwise they stay NaN.
    """
    maps, cells = values.shape
    valid_maps, valid_cells = np.zeros(maps), np.zeros(cells, bool)
    for batch in batches(maps, cells):
        valid = ~np.isnan(values[batch])
        valid_maps[batch], valid_cells = valid.mean(axis=1), valid_cells | valid.any(axis=0)
    in_span = layering.in_span
    coverage = float(valid_maps[in_span].mean())
    if valid_cells.mean() < LEAST_VALID_CELLS or not _enough_maps(valid_maps, layering):
        raise TagError(
            f"{describe(sources)} has only {int(coverage * 100)}% of the values that the run needs, "
            f"in {int(valid_cells.mean() * 100)}% of the region's cells. Give a fuller raster, state its "
            "true fill if the no-data tag is wrong, or leave water out with --mask.",
            "fill",
        )
    title, notes = VARIABLES[variable].long_name, [*layering.notes, *notes]
    if valid_maps.min() < 1:
        if layering.calendar_months is not None:
            fill_in_time(values, np.asarray(layering.calendar_months), layering.reference)
            whole = int((valid_maps[in_span] == 0).sum())
            if filled := round((valid_cells.mean() - coverage) * in_span.sum() * cells):
                among = f", among them {whole} whole months," if whole > 1 else ""
                notes.append(
                    f"{filled:,} of {in_span.sum() * cells:,} {title} values{among} were missing, and were "
                    "filled from each cell's own seasonal cycle."
                )
        fill_from_neighbours(values, grid.inside)
    if variable != "elevation":
        smooth_coarse(values, sources, grid)
    if not extend:
        for month in np.flatnonzero(~in_span):
            values[month] = np.nan
    elif not in_span.all():
        first, last = layering.attrs["span"]
        notes.append(f"The {title} covers {first} to {last}. Other months take its mean seasonal cycle.")
    if empty := (~valid_cells).sum():
        notes.append(f"{empty:,} of {cells:,} cells had no {title}, and took the nearest cell's.")
    attrs = VARIABLES[variable].attributes | {"notes": notes, "coverage": coverage} | layering.attrs
    if layering.dim == "time":
        attrs["filled_months"] = (
            layering.labels[(valid_maps == 0) & (in_span | extend)].strftime("%Y-%m").tolist()
        )
    data = as_maps(values, grid, lazy=layering.dim == "time")
    if layering.dim is None:
        return grid.wrap(data[0], name=variable, attrs=attrs)
    return grid.wrap(
        data, (layering.dim,), coords={layering.dim: layering.labels}, name=variable, attrs=attrs
    )


def _enough_maps(valid_maps: np.ndarray, layering: Layering) -> bool:
    """Whether enough maps remain. Whole ones may be missing only if the others show the seasons."""
    if layering.calendar_months is None:
        return bool(valid_maps.all())
    months, present = np.asarray(layering.calendar_months), valid_maps > 0
    return (
        len(set(months[present])) >= len(set(months)) / 2 and valid_maps[present].mean() >= LEAST_VALID_VALUES
    )


def as_maps(values: Any, grid: Grid, lazy: bool = False) -> Any:
    """(map, cell) `values` as (map, y, x), with NaN outside the region. Those in a `DiskArray` stay there."""
    ranks = np.where(grid.inside, np.cumsum(grid.inside, dtype=np.int32).reshape(grid.shape) - 1, -1)
    read, count = partial(_spread, values, ranks), len(values)
    if lazy or isinstance(values, DiskArray):
        return lazy_maps(read, (count, *grid.shape), series_tiles(count))
    return read(np.arange(count), *map(np.arange, grid.shape))


def _spread(values: Any, ranks: np.ndarray, layers: np.ndarray, rows: Any, columns: Any) -> np.ndarray:
    """A window of maps from (map, cell) `values`. `ranks` has each pixel's cell; -1 is outside."""
    cells = ranks[np.ix_(rows, columns)]
    maps = np.full((len(layers), *cells.shape), np.nan, np.float32)
    for part in batches(len(layers), values.shape[1]):  # all of a file that is being read counts as memory
        maps[part, cells >= 0] = values[np.ix_(layers[part], cells[cells >= 0])]
    return maps
