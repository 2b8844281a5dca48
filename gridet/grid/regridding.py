"""Area means of a stack on another grid."""

import math
from typing import Any

import numpy as np
import xarray as xr

from gridet.grid.cells import Grid
from gridet.grid.geometry import Geometry
from gridet.grid.overlap import Footprints
from gridet.grid.pixel_weights import sum_pixels

TILE_VALUES = 2**23


def area_mean(source: xr.DataArray, like: xr.DataArray | Grid, min_cover: float = 0.0) -> xr.DataArray:
    """The mean of `source` over each cell of `like`, weighted by the exact area that they share.

    Missing pixels are left out. A cell is NaN unless valid pixels cover more than `min_cover` of it.
    The result is lazy if `source` is.
    """
    origin, target = Geometry.of(source), _geometry(like)
    source = source.transpose(..., "y", "x")
    dims = tuple(map(str, source.dims[:-2]))
    if origin.matches(target):
        values = source.data
    else:
        layers = source.data.reshape(-1, *origin.shape)
        values = means_and_cover(layers, origin, target, min_cover)[0].reshape(
            *source.shape[:-2], *target.shape
        )
    coords = {name: axis for name, axis in source.coords.items() if axis.dims and set(axis.dims) <= set(dims)}
    attrs = {key: value for key, value in source.attrs.items() if key != "grid_mapping"}
    return target.wrap(values, dims, coords=coords, attrs=attrs).rename(source.name)


def cell_areas(stack: xr.DataArray | Grid) -> xr.DataArray:
    """The true area of each cell in m2, as (y, x), in any CRS."""
    geometry = _geometry(stack)
    return geometry.wrap(geometry.areas(), name="area", attrs={"units": "m2", "standard_name": "cell_area"})


def means_and_cover(
    layers: Any, origin: Geometry, target: Geometry, min_cover: float = 0.0
) -> tuple[Any, Any]:
    """`area_mean` of (layer, y, x) values, and the share of each cell that valid pixels cover."""
    lazy = hasattr(layers, "dask")
    side = max(int(np.sqrt(TILE_VALUES / max(layers.chunks[0]))), 1) if lazy else max(target.shape)
    bands, strips = (
        [slice(start, min(start + side, size)) for start in range(0, size, side)] for size in target.shape
    )
    tiles = [target.window(band, strip) for band in bands for strip in strips]
    targets = [
        (list(Footprints(tile, origin).pixel_weights(origin)), math.prod(tile.shape)) for tile in tiles
    ]
    sums = sum_pixels(layers, targets, np.result_type(layers.dtype, np.float32))
    maps = [part.reshape(2, len(layers), *tile.shape) for part, tile in zip(sums, tiles, strict=True)]
    rows = [maps[start : start + len(strips)] for start in range(0, len(maps), len(strips))]
    totals, cover = maps[0] if len(maps) == 1 else np.block(rows)
    return totals / np.where(cover > min_cover * (1 - 1e-3), cover, np.nan), cover


def _geometry(like: xr.DataArray | Grid) -> Geometry:
    return like.geometry if isinstance(like, Grid) else Geometry.of(like)
