"""Years and seasons from months, and a region's mean, without passing a part off as the whole.

A period is missing if it lacks a month, or if too much of its rain was filled rather than measured.
The functions take anything with a rising monthly `time` axis, and are lazy if it is. Years and seasons
come for every year that the months touch, stamped on 1 January.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from gridet import grid
from gridet.grid.rasters.files import CUBE_SUFFIXES, is_zarr, raster_addresses
from gridet.timesteps import period_days, period_starts

if TYPE_CHECKING:
    from gridet.grid.rasters.opening import Rasters

# The first month of each, counted from January: December belongs to the winter that follows.
SEASONS = {"MAM": 2, "JJA": 5, "SON": 8, "DJF": -1}
MOST_FILLED = 0.2
# The share of a region's area that must have a value for its mean to be given.
LEAST_COVER = 0.95
# The same, where the result states the share beside the mean.
LEAST_STATED_COVER = 0.75
# The layers of a run that filled weather does not touch.
_NEVER_FILLED = ("ndvi", "filled", "reanalysis")


def find_filled(source: Rasters, stack: xr.DataArray) -> xr.DataArray | None:
    """The share (0 to 1) of each month's rain that was filled, on the months and cells of `stack`.

    `stack` was opened from `source`, and may since have been cut in time or space. The answer is None
    unless `source` is a run folder, an et.nc, an et.zarr or a Dataset that has the layer `filled`.
    """
    if stack.name in _NEVER_FILLED or not _has_filled(source):
        return None
    filled = grid.open_stack(source, "filled", grid.RasterSettings(crs=stack.rio.crs.to_wkt()))
    if filled.shape[1:] != stack.shape[-2:]:
        filled = filled.sel(y=stack["y"].values, x=stack["x"].values, method="nearest")
    if not filled.indexes["time"].equals(stack.indexes["time"]):
        months = period_starts(stack["time"], "month")  # a day has the share of its month
        filled = filled.reindex(time=months).assign_coords(time=stack["time"])
    filled = filled.assign_coords(y=stack["y"], x=stack["x"])
    return filled.chunk(stack.chunksizes) if stack.chunks else filled.compute()


def too_filled(share: Any, most_filled: float = MOST_FILLED) -> Any:
    """Where a share is over `most_filled` by more than rounding."""
    return share > most_filled + 1e-6


def leave_out_filled(
    values: xr.DataArray, filled: xr.DataArray | None, most_filled: float = MOST_FILLED, window: int = 1
) -> xr.DataArray:
    """`values`, missing where over `most_filled` of the `window` months that end there was filled.

    >>> months = xr.DataArray([10.0, 20, 30], dims="time")
    >>> leave_out_filled(months, months.copy(data=[0, 0.3, 0])).values
    array([10., nan, 30.])
    >>> leave_out_filled(months, months.copy(data=[0, 0.3, 0]), window=2).values
    array([10., 20., 30.])
    """
    if filled is None:
        return values
    share = filled if window == 1 else filled.rolling(time=window, min_periods=1).mean()
    return values.where(~too_filled(share, most_filled))


def annual_totals(
    stack: xr.DataArray,
    *,
    mean: bool = False,
    filled: xr.DataArray | None = None,
    most_filled: float = MOST_FILLED,
) -> xr.DataArray:
    """Each calendar year's sum, as (time, ...); with `mean`, its mean, weighted by the months' lengths.

    With `filled` (see `find_filled`), a year is left out if its months average over `most_filled`.
    """
    share = None if filled is None else annual_totals(filled.fillna(0), mean=True)
    return leave_out_filled(_each_year(stack, 0, 12, mean), share, most_filled)


def seasonal_totals(
    stack: xr.DataArray,
    *,
    mean: bool = False,
    filled: xr.DataArray | None = None,
    most_filled: float = MOST_FILLED,
) -> xr.DataArray:
    """As `annual_totals`, for each season: (season, time, ...)."""
    seasons = [_each_year(stack, first, 3, mean) for first in SEASONS.values()]
    totals = xr.concat(seasons, "season", coords="minimal", compat="override")
    share = None if filled is None else seasonal_totals(filled.fillna(0), mean=True)
    return leave_out_filled(totals.assign_coords(season=list(SEASONS)), share, most_filled)


def is_covered(area: Any, region: Any, least_cover: float = LEAST_COVER) -> Any:
    """Whether the `area` that has a value is enough of the `region` to give its mean.

    >>> is_covered(np.array([95, 94, 0]), np.array([100, 100, 0])).tolist()
    [True, False, False]
    """
    return (area > 0) & (area >= least_cover * region * (1 - 1e-9))


def regional_mean(
    stack: xr.DataArray, weights: np.ndarray | None = None, least_cover: float = LEAST_COVER
) -> xr.DataArray:
    """The mean over the region, weighted by the cells' areas unless `weights` (y, x) is given.

    The region is the cells that ever have a value. A step at which under `least_cover` of it has one
    has no mean, since the rest may be wetter or drier than the whole.
    """
    areas = xr.DataArray(np.asarray(grid.cell_areas(stack)) if weights is None else weights, dims=("y", "x"))
    known = stack.notnull()
    total, area = (xr.dot(part, areas, dim=areas.dims) for part in (stack.fillna(0), known))
    if "time" in stack.dims:
        region = xr.dot(known.any("time"), areas, dim=areas.dims)
        area = area.where(is_covered(area, region, least_cover))
    return (total / area.where(area > 0)).rename(stack.name).assign_attrs(stack.attrs)


def _has_filled(source: Rasters) -> bool:
    if isinstance(source, xr.DataArray | xr.Dataset):
        return isinstance(source, xr.Dataset) and "filled" in source and source["filled"].ndim == 3
    first = raster_addresses(source, "")[0]
    if not (zarr := is_zarr(Path(first))) and not first.lower().endswith(CUBE_SUFFIXES):
        return False
    engine = {"engine": "zarr", "consolidated": False} if zarr else {"engine": "netcdf4"}
    with xr.open_dataset(first, decode_cf=False, **engine) as layers:
        return _has_filled(layers)


def _each_year(stack: xr.DataArray, first: int, length: int, mean: bool) -> xr.DataArray:
    stack = stack.transpose("time", ...)
    months = stack["time"].values.astype("datetime64[M]")
    years = np.arange(months.min().astype("datetime64[Y]"), months.max().astype("datetime64[Y]") + 1)
    wanted = years.astype("datetime64[M]")[:, None] + first + np.arange(length)
    rows = np.minimum(np.searchsorted(months, wanted), len(months) - 1)
    days = period_days(period_starts(wanted.ravel(), "month"), "month").reshape(wanted.shape)
    weights = days / days.sum(1, keepdims=True) if mean else np.ones(days.shape)
    weights[months[rows] != wanted] = np.nan
    dtype = np.result_type(stack.dtype, np.float32)
    if stack.chunks is None:
        data = _weighted_sums(stack.data, rows, weights, dtype)
    else:
        # Years are taken in batches about as long as a chunk, so no task holds much more than one.
        step = max(1, round(max(stack.chunks[0]) / 12))
        batches = []
        for start in range(0, len(years), step):
            part = rows[start : start + step]
            months_needed = stack.data[part.min() : part.max() + 1].rechunk({0: -1})
            arguments = part - part.min(), weights[start : start + step], dtype
            chunks = ((len(part),), *months_needed.chunks[1:])
            meta = np.empty((0,) * stack.ndim, dtype)
            batches.append(months_needed.map_blocks(_weighted_sums, *arguments, chunks=chunks, meta=meta))
        data = np.concatenate(batches)
    coords = {name: axis for name, axis in stack.coords.items() if "time" not in axis.dims}
    coords["time"] = years.astype("datetime64[ns]")
    return xr.DataArray(data, coords, stack.dims, stack.name, stack.attrs)


def _weighted_sums(values: np.ndarray, rows: np.ndarray, weights: np.ndarray, dtype: np.dtype) -> np.ndarray:
    result = np.empty((len(rows), *values.shape[1:]), dtype)
    for year, (members, shares) in enumerate(zip(rows, weights, strict=True)):
        result[year] = np.einsum("t,t...", shares, values[members])
    return result
