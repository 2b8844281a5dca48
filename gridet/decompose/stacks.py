"""Decompose every cell of a stack, out of core."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.decompose.arrays import check_length, choose, component_count, component_names, map_series_blocks
from gridet.decompose.gaps import positions, split_with_gaps, steps_a_year, too_sparse
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack
from gridet.grid.rasters.opening import Rasters
from gridet.tables.frames import as_table

# The steps, at the least, into which rounding cuts a cell's standard deviation.
STEPS_IN_SPREAD = 2048


def decompose_stack(
    stack: Rasters,
    method: str,
    variable: str | None = None,
    *,
    raster: RasterSettings | None = None,
    gaps: str = "fill",
    rounded: bool = False,
    **options: Any,
) -> xr.Dataset:
    """Decompose each cell's series, from its first value to its last.

    Parameters
    ----------
    stack
        Paths, a run folder, a DataArray or a Dataset.
    method
        One of `METHODS`, such as "emd".
    variable, raster
        Which variable to read, and what the files leave unsaid.
    gaps
        "fill" bridges gaps for the decomposition, and leaves them missing in the result. "refuse" stops.
    rounded
        Round as components.nc does: all but the fastest mode, each by at most 1/4,000 of the cell's standard
        deviation. The fastest takes up what they lose, so the components still add up to the series.
    **options
        Fields of `DecomposeSettings`.

    Returns
    -------
    A lazy Dataset of `mode_1`... and `residual` (time, y, x), in the stack's unit. `values_used` (y, x)
    counts each cell's values, and the attribute `steps` how many a cell without gaps has. A cell that is
    mostly gaps is left empty.
    """
    if isinstance(as_table(stack), pd.DataFrame):
        raise InputError("These are series, not maps. Give them to decompose_table.")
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
    check_length(steps, chosen, settings)
    count = component_count(chosen, settings, steps)
    split = partial(
        split_with_gaps,
        method=chosen,
        settings=settings.model_copy(update={"components": count}),
        year=steps_a_year(stack["time"].values),
    )
    parts = map_series_blocks(split, series, count, chosen)
    if rounded:
        parts = parts.map_blocks(_rounded, dtype=float)
    if steps > len(slots):
        parts = parts[..., slots]

    label = stack.attrs.get("long_name", stack.name or "the stack")
    units = {"units": stack.attrs["units"]} if "units" in stack.attrs else {}
    variables = {
        name: (stack.dims, parts[:, :, k].transpose(2, 0, 1), {"long_name": f"{name} of {label}", **units})
        for k, name in enumerate(component_names(parts.shape[2]))
    }
    used = np.isfinite(parts[:, :, -1]).sum(axis=-1, dtype=np.int32)
    variables["values_used"] = (("y", "x"), used, {"long_name": "number of values in the cell", "units": "1"})
    return xr.Dataset(
        variables,
        stack.coords,
        {
            "title": f"{method.upper()} of {label}",
            "steps": steps,
            "comment": " ".join(stack.attrs.get("notes", [])),
            "settings": settings.model_dump_json(exclude_defaults=True),
        },
    )


def _rounded(parts: np.ndarray) -> np.ndarray:
    """(..., component, time), in steps that are powers of two. What that clears would not compress."""
    series = parts.sum(axis=-2, keepdims=True)
    known = np.isfinite(series)
    count = np.maximum(known.sum(axis=-1, keepdims=True), 1)
    departures = series - series.sum(axis=-1, keepdims=True, where=known) / count
    spread = np.sqrt(np.square(departures).sum(axis=-1, keepdims=True, where=known) / count)
    step = 2 ** np.floor(np.log2(np.maximum(spread / STEPS_IN_SPREAD, 1e-100)))
    rounded = parts / step
    np.rint(rounded, out=rounded)
    rounded *= step
    rounded[..., :1, :] = series - rounded[..., 1:, :].sum(axis=-2, keepdims=True)
    return rounded
