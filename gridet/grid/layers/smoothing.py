"""Taking the blocks out of a raster whose pixels are much larger than the cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from gridet.disk import batches
from gridet.grid.cells import Grid
from gridet.grid.rasters.source import Source

# Pixels that span fewer cells than this show no blocks.
FEWEST_CELLS = 2.5


def smooth_coarse(values: Any, sources: Sequence[Source], grid: Grid) -> None:
    """Average (map, cell) `values` over one pixel's width, in place. That turns steps into slopes."""
    middle = np.array(grid.shape) // 2
    rows, columns = middle[0] + np.array([0, 1, 0]), middle[1] + np.array([0, 0, 1])
    if rows.max() >= grid.shape[0] or columns.max() >= grid.shape[1]:
        return
    position = np.array(sources[0].geometry.exact_position(grid.lon[rows, columns], grid.lat[rows, columns]))
    widths = 1 / np.hypot(*(position[:, 1:] - position[:, :1]))
    if not np.isfinite(widths).all() or widths.max() < FEWEST_CELLS:
        return

    def blurred(maps: np.ndarray) -> np.ndarray:
        for axis, width in zip((-2, -1), widths, strict=True):
            size = 2 * round((width - 1) / 2) + 1  # an even size would shift the map
            maps = uniform_filter1d(maps, max(size, 1), axis, mode="constant")
        return maps[..., grid.inside]

    weight = blurred(grid.inside.astype(np.float32))
    for part in batches(len(values), grid.inside.size):
        maps = np.zeros((part.stop - part.start, *grid.shape), np.float32)
        maps[:, grid.inside] = values[part]
        values[part] = blurred(maps) / weight
