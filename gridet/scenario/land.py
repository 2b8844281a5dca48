"""Another land cover, another irrigated area, and the part of the region that changes."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid import Grid, RasterSettings, read_irrigated, read_landcover
from gridet.grid.layers.water_mask import polygon_shares
from gridet.grid.rasters.opening import Rasters
from gridet.grid.vectors.features import Vectors, is_vector
from gridet.mapping import Run
from gridet.mapping.surface import COVER
from gridet.scenario.shifts import as_numbers
from gridet.variables import COVERS


def cover_of(run: Run) -> xr.DataArray:
    """The run's shares of each class. Format 1 had none, so there it is the bundled map."""
    if COVER in run.land.arrays:
        return run.grid.wrap(run.land.arrays[COVER], ("cover",))
    return read_landcover(None, run.grid, water=not run.settings.mask)


def other_cover(given: Rasters, classes: Any, run: Run) -> xr.DataArray:
    """One IGBP code everywhere, or a raster's classes. Where it gives none, the run's cover stays."""
    before = cover_of(run)
    if isinstance(given, str) and given.upper() in COVERS:
        shares = np.equal(COVERS, given.upper()).astype(np.float32)
        return before.copy(data=np.broadcast_to(shares[:, None, None], before.shape))
    if isinstance(given, str) and given.isalpha() and not Path(given).exists():
        raise InputError(f"--landcover {given} is neither a file nor an IGBP code: {', '.join(COVERS)}.")
    return read_landcover(given, run.grid, classes, water=not run.settings.mask, beneath=before)


def other_irrigation(given: float | Rasters | Vectors, grid: Grid, within: np.ndarray) -> xr.DataArray:
    """The irrigated share of the part of each cell that changes; NaN where the run's stays."""
    if (numbers := as_numbers(given)) is not None:
        if len(numbers) != 1 or not 0 <= numbers[0] <= 1:
            raise InputError(f"--irrigated is {given}. Give a share from 0 to 1, polygons, or a raster.")
        return grid.wrap(np.full(grid.shape, numbers[0], np.float32))
    shares = read_irrigated(given, grid)
    # In a cell that both sets of polygons cut, the fields are taken to lie in the part that changes.
    return (shares / np.where(within > 0, within, 1)).clip(max=1) if is_vector(given) else shares


def changing_share(within: Vectors | None, grid: Grid) -> np.ndarray:
    """The share of each cell that the scenario applies to, as (y, x)."""
    if within is None:
        return np.ones(grid.shape, np.float32)
    shares = polygon_shares(within, grid, RasterSettings()).astype(np.float32)
    if not shares[grid.inside].any():
        raise InputError(
            f"The polygons of --within cover none of the run's cells, which span {grid.geometry.describe()}. "
            "Check their coordinate system, or make the run at a finer --resolution."
        )
    return shares
