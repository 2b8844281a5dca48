"""The cells of a run's grid that are open water."""

import numpy as np
import shapely
import xarray as xr
from affine import Affine
from rasterio.features import rasterize

from gridet.disk import batches
from gridet.grid.cells import Grid
from gridet.grid.layers.layering import single_map
from gridet.grid.layers.on_grid import means_on_grid, require_cover
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.grid.vectors.boundary import ANY_ENCODING, outline_in, read_zones
from gridet.grid.vectors.features import Vectors, is_vector

MASK_NAMES = ("mask", "water")
MOST_WATER = 0.6
MASK_POINTS = 5  # across a cell, to find its share under polygons
# In a map of per cent, at least this share of the cells is all land or all water. That tells it from a map of
# classes.
LEAST_PURE = 0.3


@naming_options("mask")
def read_mask(source: Rasters | Vectors, grid: Grid, settings: RasterSettings | None = None) -> xr.DataArray:
    """True, as (y, x), where water covers more than half a cell. `Grid.without` leaves those cells out.

    `source` is polygons of water, or a raster of its share (0 to 1, or per cent) in which no data is land.
    """
    settings = settings or RasterSettings()
    if is_vector(source):
        shares, full = polygon_shares(source, grid, settings), 1
    else:
        shares, full = _raster_shares(source, grid, settings)
    water = grid.inside & (shares > 0.5)
    if water.sum() > MOST_WATER * grid.inside.sum():
        raise TagError(
            f"The mask marks {water.sum() / grid.inside.sum():.0%} of the region as water. It should be 1 on "
            "water and 0 on land, or polygons of water. A raster of land can be turned round.",
            f"scale = {-1 / full:g} and offset = 1",
        )
    notes = [f"The mask leaves out {water.sum():,} of {grid.inside.sum():,} cells as open water."]
    return grid.wrap(water, name="mask", attrs={"long_name": "open water", "notes": notes})


def polygon_shares(polygons: Vectors, grid: Grid, settings: RasterSettings) -> np.ndarray:
    """The share of each cell that `polygons` cover, as (y, x)."""
    zones, (height, width) = read_zones(polygons, crs=settings.crs, encoding=ANY_ENCODING), grid.shape
    # Far parts of a global layer would be torn by the projection.
    lon, lat = grid.lon[grid.inside], grid.lat[grid.inside]
    near = shapely.box(lon.min() - 3, lat.min() - 3, lon.max() + 3, lat.max() + 3)
    zones = zones.clip(near, keep_geom_type=True)
    shares = np.zeros(grid.shape)
    if zones.empty:
        return shares
    shapes = outline_in(zones, grid.crs)
    for row in batches(height, width * MASK_POINTS**2):
        transform = grid.transform @ Affine.translation(0, row.start) @ Affine.scale(1 / MASK_POINTS)
        shape = ((row.stop - row.start) * MASK_POINTS, width * MASK_POINTS)
        fine = rasterize(shapes, shape, transform=transform, dtype="uint8")
        shares[row] = fine.reshape(-1, MASK_POINTS, width, MASK_POINTS).mean(axis=(1, 3))
    return shares


def _raster_shares(rasters: Rasters, grid: Grid, settings: RasterSettings) -> tuple[np.ndarray, int]:
    """Each cell's share of water, and the raster's value for all water."""
    sources = open_sources(rasters, MASK_NAMES, settings)

    def land_where_missing(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(values, copy=False)

    means = means_on_grid(sources, single_map(sources), grid, prepare=land_where_missing)
    if not means.reached.any():
        require_cover(sources, means, grid)
    high = max(span[1] for span in means.ranges.values())
    full, values = 1 if high <= 1.001 else 100, np.nan_to_num(means.values[0])
    per_cent = 50 < high <= 100 and ((values < 5) | (values > 95)).mean() >= LEAST_PURE
    if min(span[0] for span in means.ranges.values()) < 0 or (full > 1 and not per_cent):
        raise TagError(
            f"{describe(sources)} has values of up to {high:g}, so it is not a water mask. Make it 1 "
            "on water and 0 on land, or state its fill, or the scale that makes it a share of water.",
            "fill",
            "scale",
        )
    shares = np.zeros(grid.shape)
    shares[grid.inside] = values / full
    return shares, full
