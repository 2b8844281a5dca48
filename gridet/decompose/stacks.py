"""Decompose every cell of a stack, out of core."""

from typing import Any

import numpy as np
import xarray as xr

from gridet.decompose.arrays import apply, choose, component_names
from gridet.decompose.steps import positions, too_sparse
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack


def decompose_stack(
    stack: Any,
    method: str,
    variable: str | None = None,
    *,
    raster: RasterSettings | None = None,
    gaps: str = "fill",
    **options: Any,
) -> xr.Dataset:
    """A lazy dataset of `mode_1`... and `residual` (time, y, x), from a DataArray or a stack's path.

    Gaps are bridged for the decomposition and missing again in the result. `values_used` (y, x) counts each
    cell's values, and the attribute `steps` how many a cell without gaps has.
    """
    chosen, settings = choose(method, gaps=gaps, **options)
    stack = open_stack(stack, variable, raster, chunks="series")
    slots = positions(stack["time"].values)
    steps = int(slots[-1]) + 1
    if too_sparse(slots):
        raise InputError(
            f"The stack's {len(slots):,} dates fill under half of its span, too few to decompose. "
            "Give a stretch with fewer gaps."
        )
    series = stack.chunk().transpose("y", "x", "time").data
    if steps > len(slots):
        rows = np.searchsorted(slots, np.arange(steps))
        series = np.where(slots[rows] == np.arange(steps), series[..., rows], np.nan)
    parts = apply(series, chosen, settings)
    known = np.isfinite(series.rechunk((*parts.chunks[:2], -1)))
    parts = np.where(known[:, :, None], parts, np.nan)
    if steps > len(slots):
        parts = parts[..., slots]

    label = stack.attrs.get("long_name", stack.name or "the stack")
    units = {"units": stack.attrs["units"]} if "units" in stack.attrs else {}
    variables = {
        name: (stack.dims, parts[:, :, k].transpose(2, 0, 1), {"long_name": f"{name} of {label}", **units})
        for k, name in enumerate(component_names(parts.shape[2]))
    }
    used = known.sum(axis=-1, dtype=np.int32)
    variables["values_used"] = (("y", "x"), used, {"long_name": "number of values in the cell", "units": "1"})
    return xr.Dataset(
        variables,
        stack.coords,
        {
            "title": f"{method.upper()} of {label}",
            "steps": steps,
            "settings": settings.model_dump_json(exclude_defaults=True),
        },
    )
