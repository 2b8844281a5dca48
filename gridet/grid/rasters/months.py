"""Stacks of days or composites, made into months."""

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.screening import NOT_MILLIMETRES
from gridet.grid.rasters.timeline import Timeline
from gridet.timesteps import Step, infer_step, period_days, period_starts
from gridet.units import parse_water_unit, to_millimetres

# A month with fewer of its days than this has no total.
LEAST_SHARE = 0.8

_COMPOSITE_MEANS = "time: mean (of composites)"


def step_of(stack: xr.DataArray) -> Step:
    """Whether the stack holds days, months or years."""
    step = infer_step(stack["time"].values)
    if step is None:
        raise InputError("The stack's steps are not days, months or years. Read it with `open_stack`.")
    return step


@naming_options("stack")
def monthly_totals(stack: xr.DataArray) -> xr.DataArray:
    """Water in mm a month, from a `stack` of daily or monthly amounts or rates, in its `units`.

    A stack without a unit is in mm a step. A month that lacks a few days is scaled up from the rest;
    with under 80% of its days it is NaN.
    """
    step, name = step_of(stack), f"'{stack.name}'"
    if step == "year":
        raise InputError(
            f"{name} holds one map a year, and months are needed. Give a monthly or daily stack."
        )
    if stack.attrs.get("cell_methods") == _COMPOSITE_MEANS and not stack.attrs.get("units"):
        raise TagError(
            f"{name} holds composites with no unit. State it: mm for totals, or mm/day for rates.", "unit"
        )
    if NOT_MILLIMETRES in stack.attrs:
        raise TagError(stack.attrs[NOT_MILLIMETRES], "unit", "scale")
    starts = period_starts(stack["time"].values, step)
    factors = to_millimetres(stack.attrs.get("units"), period_days(starts, step), name)
    totals = stack.transpose("time", ...).assign_coords(time=starts)
    if (factors != 1).any():
        totals = totals * xr.DataArray(factors.astype(np.result_type(stack.dtype, np.float32)), dims="time")
    if step == "day":
        numbers = starts.values.astype("datetime64[D]").astype(int)
        totals = _monthly_means(totals, Timeline(step, numbers, numbers + 1, []), LEAST_SHARE)
        totals = totals * totals["time"].dt.days_in_month.astype(totals.dtype)
    kept = {key: value for key, value in stack.attrs.items() if key not in ("standard_name", "cell_methods")}
    return totals.rename(stack.name).drop_attrs(deep=False).assign_attrs(kept | {"units": "mm"})


def months_of_composites(stack: xr.DataArray, timeline: Timeline, name: str) -> xr.DataArray:
    """Monthly totals in mm if the `stack` is water, and otherwise monthly means. `name` is for messages."""
    unit = stack.attrs.get("units")
    if not unit or parse_water_unit(unit) is None:
        return _monthly_means(stack, timeline, 0).assign_attrs(cell_methods=_COMPOSITE_MEANS)
    factors = (to_millimetres(unit, timeline.days, name) / timeline.days).astype(np.float32)
    rates = stack.copy(data=stack.data * factors[:, None, None]).assign_attrs(units="mm/day")
    return monthly_totals(_monthly_means(rates, timeline, LEAST_SHARE))


def _monthly_means(stack: xr.DataArray, timeline: Timeline, least: float) -> xr.DataArray:
    """Means weighted by days, a year of months at a time; NaN where valid layers cover under `least`."""
    months = timeline.months
    shares = timeline.shares(months)
    blocks = []
    for year in np.split(shares, range(12, len(months), 12)):
        used = np.flatnonzero(year.any(axis=0))
        run = slice(used[0], used[-1] + 1) if len(used) else slice(0, 1)
        layers, weights = stack.data[run], year[:, run]
        if hasattr(layers, "dask"):
            layers = layers.rechunk({0: -1} | dict.fromkeys(range(1, layers.ndim), "auto"))
            sizes = (len(year), *layers.chunks[1:])
            blocks.append(layers.map_blocks(_weighted, weights, least, chunks=sizes, meta=layers._meta))
        else:
            blocks.append(_weighted(layers, weights, least))
    coords = {name: axis for name, axis in stack.coords.items() if "time" not in axis.dims}
    return xr.DataArray(
        np.concatenate(blocks), {**coords, "time": months}, stack.dims, attrs=stack.attrs
    ).rename(stack.name)


def _weighted(layers: np.ndarray, weights: np.ndarray, least: float) -> np.ndarray:
    valid = ~np.isnan(layers)
    cover = np.tensordot(weights, valid.astype(np.float32), 1)
    cover[cover <= least * (1 - 1e-4)] = np.nan
    return np.tensordot(weights, np.where(valid, layers, 0), 1) / cover
