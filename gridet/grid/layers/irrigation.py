"""The share of each cell, and of the land at stations, that the user declares to be irrigated."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely
import xarray as xr

from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.layers.at_places import values_at_places
from gridet.grid.layers.averaging import CellMeans
from gridet.grid.layers.layering import single_map
from gridet.grid.layers.on_grid import means_on_grid
from gridet.grid.layers.water_mask import polygon_shares
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.settings import WGS84, RasterSettings
from gridet.grid.vectors.boundary import ANY_ENCODING, read_zones
from gridet.grid.vectors.features import Vectors, is_vector

IRRIGATED_NAMES = ("irrigated", "irrigation", "share", "fraction")


@naming_options("irrigated")
def read_irrigated(
    source: Rasters | Vectors, grid: Grid, settings: RasterSettings | None = None
) -> xr.DataArray:
    """The irrigated share of each cell, from 0 to 1, as (y, x); NaN where `source` does not say.

    `source` is polygons, outside which nothing is irrigated, or a raster of the share. If the raster holds
    no 0, its no-data pixels count as 0.
    """
    settings, shares = settings or RasterSettings(), np.full(grid.shape, np.nan, np.float32)
    if is_vector(source):
        shares[grid.inside] = polygon_shares(source, grid, settings)[grid.inside]
        found = (shares > 0).any()
    else:
        shares[grid.inside] = _raster_shares(source, settings, partial(means_on_grid, grid=grid))
        found = np.isfinite(shares).any()
    if not found:
        raise InputError(
            "The irrigated land lies outside the region. Check the crs of both, or leave out --irrigated."
        )
    stated = np.isfinite(shares).sum() / grid.inside.sum()
    rest = f"; in the other {1 - stated:.0%} it is inferred" * bool(stated < 0.995)
    covered = np.nanmean(shares)
    note = f"Irrigation is as declared in {stated:.0%} of the region, and covers {covered:.1%} of that{rest}."
    return grid.wrap(shares, name="irrigated", attrs={"notes": [note], "coverage": stated})


@naming_options("irrigated")
def sample_irrigated(
    source: Rasters | Vectors, lon: Any, lat: Any, settings: RasterSettings | None = None
) -> np.ndarray:
    """`read_irrigated` at places in degrees: 1 within a polygon, or the share of the place's own pixel."""
    settings = settings or RasterSettings()
    if not is_vector(source):
        return _raster_shares(source, settings, partial(values_at_places, lon=lon, lat=lat, reach=0))
    fields = read_zones(source, crs=settings.crs, encoding=ANY_ENCODING).to_crs(WGS84)
    inside = fields.sindex.query(shapely.points(lon, lat), "intersects")[0]
    return np.isin(np.arange(len(lon)), inside).astype(np.float32)


def _raster_shares(
    rasters: Rasters, settings: RasterSettings, means_of: Callable[..., CellMeans]
) -> np.ndarray:
    sources = open_sources(rasters, IRRIGATED_NAMES, settings)
    means = means_of(sources, single_map(sources))
    ends = np.array(list(means.ranges.values())).reshape(-1, 2)
    low, high = np.fmin.reduce(ends[:, 0], initial=np.inf), np.fmax.reduce(ends[:, 1], initial=0)
    full = 100 if settings.scale is None and sources[0].attrs.get("units") in ("%", "percent") else 1
    if low < 0 or high > 1.001 * full:
        raise TagError(
            f"{describe(sources)} runs from {low:g} to {high:g}, so it is no irrigated share from 0 to 1. "
            "State its scale, which is 0.01 for per cent, or the fill that means no data.",
            "scale",
            "fill",
        )
    if low > 0:
        means = means_of(sources, single_map(sources), prepare=lambda _, __, values: np.nan_to_num(values))
    return np.minimum(means.values[0] / full, 1)
