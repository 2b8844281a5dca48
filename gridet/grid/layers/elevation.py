"""Heights on a run's grid and at stations."""

from typing import Any

import numpy as np
import xarray as xr

from gridet.grid.cells import Grid
from gridet.grid.layers.at_places import values_at_places
from gridet.grid.layers.averaging import CellMeans
from gridet.grid.layers.layering import single_map
from gridet.grid.layers.on_grid import filled_maps, means_on_grid, require_cover
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.opening import Rasters, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.variables import VARIABLES

ELEVATION_NAMES = ("elevation", "dem", "elev", "height", "altitude", "orog", "topo", "z")
METRES_PER_FOOT = 0.3048


@naming_options("dem")
def read_elevation(rasters: Rasters, grid: Grid, settings: RasterSettings | None = None) -> xr.DataArray:
    """Each cell's mean height in metres as (y, x), with holes filled; NaN outside the region of `grid`.

    `rasters` is one file, tiles or an xarray object, and `settings` replace its tags.
    """
    sources = open_sources(rasters, ELEVATION_NAMES, settings or RasterSettings())
    layering = single_map(sources)
    means = means_on_grid(sources, layering, grid, prepare=_land_in_metres)
    require_cover(sources, means, grid)
    return filled_maps("elevation", sources, layering, _checked_heights(means), grid)


@naming_options("dem")
def sample_elevation(
    rasters: Rasters, lon: Any, lat: Any, settings: RasterSettings | None = None
) -> np.ndarray:
    """Metres at `lon` and `lat` (degrees), else at the nearest valid pixel in `settings.reach` km, or NaN."""
    settings = settings or RasterSettings()
    sources = open_sources(rasters, ELEVATION_NAMES, settings)
    means = values_at_places(sources, single_map(sources), lon, lat, settings.reach, prepare=_land_in_metres)
    return _checked_heights(means)[0]


def _land_in_metres(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    if str(source.attrs.get("units")).lower() in ("ft", "foot", "feet", "us survey foot"):
        values *= METRES_PER_FOOT
    values[values < VARIABLES["elevation"].low] = np.nan  # the sea floor, or a fill
    return values


def _checked_heights(means: CellMeans) -> Any:
    for source, (_, high) in means.ranges.items():
        if high > VARIABLES["elevation"].high + 50:
            raise TagError(
                f"{source.name} has heights of up to {high:g} m. State its unit if that is ft, "
                "its scale, or the fill that means no data.",
                "unit",
                "scale",
                "fill",
            )
    return means.values
