"""A climatology of rain, on a run's grid and at stations. Only its pattern is used, so its unit is free."""

from typing import Any

import numpy as np
import xarray as xr

from gridet.grid.cells import Grid
from gridet.grid.layers.at_places import values_at_places
from gridet.grid.layers.layering import Layering, cycle_or_single_map
from gridet.grid.layers.on_grid import filled_maps, means_on_grid, require_cover
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.quantities import RAIN_NAMES, refuse_evaporation
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings


def read_rain_normals(rasters: Rasters, grid: Grid, settings: RasterSettings | None = None) -> xr.DataArray:
    """Mean rain as (month, y, x), or as (y, x) from one yearly layer."""
    sources, layering = _open(rasters, settings or RasterSettings())
    means = means_on_grid(sources, layering, grid, prepare=_without_negatives)
    require_cover(sources, means, grid)
    return filled_maps("precip", sources, layering, means.values, grid)


def sample_rain_normals(
    rasters: Rasters, lon: Any, lat: Any, settings: RasterSettings | None = None
) -> xr.Variable:
    """As `read_rain_normals`, with `place` for (y, x). A place off the raster is NaN."""
    settings = settings or RasterSettings()
    sources, layering = _open(rasters, settings)
    values = values_at_places(sources, layering, lon, lat, settings.reach, prepare=_without_negatives).values[
        :
    ]
    return xr.Variable(("month", "place"), values) if layering.dim else xr.Variable("place", values[0])


def _open(rasters: Rasters, settings: RasterSettings) -> tuple[list[Source], Layering]:
    sources = open_sources(rasters, RAIN_NAMES, settings)
    refuse_evaporation(sources[0], settings)
    refusal = (
        f"{describe(sources)} is no climatology. Give --rain-normals 12 monthly layers or one yearly layer; "
        "a series of rain goes to --rain."
    )
    return sources, cycle_or_single_map(sources, refusal)


def _without_negatives(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(values < 0, np.nan, values)
