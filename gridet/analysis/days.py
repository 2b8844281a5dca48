"""A run's daily maps, and totals over ten-day periods."""

from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.errors import InputError
from gridet.grid.rasters.files import is_run_stack, raster_addresses
from gridet.grid.rasters.opening import Rasters

# Each daily variable of a run has a file of its own. Beside the months, it goes by that file's name.
DAILY_FILES = {"et": "et_daily", "eto": "eto", "precip": "precip_daily"}
PERIODS_AT_ONCE = 72


def days_of(source: Rasters) -> Rasters:
    """The daily maps of a run, given as its folder or as the Dataset of `simulate`; else `source` itself."""
    if isinstance(source, xr.Dataset) and "day" in source.dims:
        days = {name: source[stored] for name, stored in DAILY_FILES.items() if stored in source}
        return xr.Dataset(days).rename(day="time")
    if isinstance(source, xr.Dataset | xr.DataArray):
        return source
    if not is_run_stack(first := raster_addresses(source, "")[0]):
        return source
    files = {name: Path(first).with_stem(stem) for name, stem in DAILY_FILES.items()}
    if not files["et"].exists():
        raise no_days(Path(first).parent)
    return xr.merge(
        [xr.open_dataset(file, decode_coords="all", chunks={}) for file in files.values()], compat="override"
    )


def no_days(run: object) -> InputError:
    return InputError(f"{run} has no daily actual ET. Make it with `gridet simulate --daily`.")


def ten_day_totals(stack: xr.DataArray, *, mean: bool = False) -> xr.DataArray:
    """A daily (time, y, x) stack's sums or means over `Periods.ten_days`, stamped on their first days.

    A period that lacks a day is missing. The result is lazy.
    """
    stack = stack.assign_coords(time=stack["time"].dt.floor("D"))
    periods = Periods.ten_days(stack.indexes["time"])
    stack = stack.reindex(time=pd.date_range(periods.starts[0], periods.ends[-1], inclusive="left"))
    lengths, days = periods.steps("day").to_numpy(), da.asarray(stack.data)
    parts, done = [], 0
    for batch in np.split(lengths, range(PERIODS_AT_ONCE, len(lengths), PERIODS_AT_ONCE)):
        own, done = days[done : done + batch.sum()].rechunk({0: -1}), done + batch.sum()
        starts = np.cumsum(batch) - batch
        parts.append(own.map_blocks(_sums, starts, chunks=(len(batch), *own.chunks[1:]), dtype=own.dtype))
    totals = da.concatenate(parts) / (lengths.astype(np.float32)[:, None, None] if mean else 1)
    return stack.sel(time=periods.starts).copy(data=totals)


def _sums(days: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(days, starts)
