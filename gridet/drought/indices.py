"""Indices for a Dataset of monthly `precip`, `eto`, `epa`, `et` or `balance`, over any place dimensions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gridet.drought.fitting import PARAMETERS
from gridet.drought.recipes import Recipe, Windows, recipes_of_fit, recipes_to_fit
from gridet.drought.settings import DroughtSettings
from gridet.parallel import thread_map

# Places in one block: its arrays then stay in the processor's cache.
BLOCK_PLACES = 256


def fit_dataset(data: xr.Dataset, fits: dict[str, xr.Variable], reference: str) -> xr.Dataset:
    """`fits` of (parameter, month, *places), with the places of `data`."""
    places = data.drop_dims("time").coords.to_dataset()
    attributes = {"reference": reference, "parameters": " ".join(PARAMETERS)}
    return places.assign({"month": np.arange(1, 13), **fits}).assign_attrs(attributes)


def fit_drought(data: xr.Dataset, settings: DroughtSettings) -> xr.Dataset:
    """The fit of each index over the reference period, as (parameter, month, *places). Lazy if `data` is.

    `data` holds totals in mm a month, with no month left out. Its `filled`, if any, is the share (0 to 1) of
    each month's rain that was filled.
    """
    fits, shape = {}, {"parameter": len(PARAMETERS), "month": 12}
    for recipe in (recipes := recipes_to_fit(data, settings)):
        fitter = partial(_fit, recipe, settings.most_filled)
        fits[recipe.name] = _by_place(fitter, _arrays(recipe, data), shape, np.float64, recipe.fit_attributes)
    return fit_dataset(data, fits, recipes[0].reference)


def apply_fit(data: xr.Dataset, fit: xr.Dataset, most_filled: float) -> xr.Dataset:
    """Each index that `fit` holds, for every month of `data` (as in `fit_drought`). Lazy if `data` is.

    An index is missing where over `most_filled` (0 to 1) of its window's rain was filled.
    """
    xr.align(data, fit, join="exact", copy=False)  # a fit for other places is refused
    indices, shape = {}, {"time": data.sizes["time"]}
    for recipe in recipes_of_fit(data, fit):
        standardise = partial(_standardise, recipe, most_filled)
        arrays = [*_arrays(recipe, data), fit.variables[recipe.name]]
        indices[recipe.name] = _by_place(standardise, arrays, shape, np.float32, recipe.attributes)
    return xr.Dataset(indices, data.coords)


def _arrays(recipe: Recipe, data: xr.Dataset) -> list[xr.Variable]:
    return [data.variables[name] for name in (*recipe.inputs, "filled") if name in data]


def _totals(recipe: Recipe, most_filled: float, arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    return recipe.totals(Windows(dict(zip((*recipe.inputs, "filled"), arrays, strict=False)), most_filled))


def _fit(recipe: Recipe, most_filled: float, *arrays: np.ndarray) -> np.ndarray:
    return recipe.fit(_totals(recipe, most_filled, arrays))


def _standardise(recipe: Recipe, most_filled: float, *arrays: np.ndarray) -> np.ndarray:
    return recipe.index(_totals(recipe, most_filled, arrays[:-1]), arrays[-1])


def _by_place(
    function: Callable[..., np.ndarray],
    arrays: list[xr.Variable],
    shape: dict[str, int],
    dtype: type,
    attrs: dict[str, Any],
) -> xr.Variable:
    """Call `function` on arrays of (..., place); it returns (*shape, place)."""
    places = [dim for dim in arrays[0].dims if dim != "time"]
    cores = [[dim for dim in array.dims if dim not in places] for array in arrays]
    lazy = any(array.chunks for array in arrays)
    result = (
        xr.apply_ufunc(
            partial(_on_block, function, len(places), tuple(shape.values()), dtype, 1 if lazy else None),
            *arrays,
            input_core_dims=cores,
            output_core_dims=[list(shape)],
            dask="parallelized",
            output_dtypes=[dtype],
            dask_gufunc_kwargs={"output_sizes": shape},
        )
    ).transpose(*shape, *places)
    result.attrs = attrs
    return result


def _on_block(
    function: Callable[..., np.ndarray],
    place_axes: int,
    shape: tuple[int, ...],
    dtype: type,
    workers: int | None,
    *arrays: np.ndarray,
) -> np.ndarray:
    """xarray puts the places first; they go last here, and those without any data are skipped."""
    front, back = list(range(place_axes)), list(range(-place_axes, 0))
    flat = [np.moveaxis(array, front, back).reshape(*array.shape[place_axes:], -1) for array in arrays]
    result: np.ndarray = np.empty((*shape, flat[0].shape[-1]), dtype)
    empty = np.isnan(np.fmax.reduce(flat[0], axis=0))
    result[..., empty] = np.nan
    present = np.flatnonzero(~empty)

    def run(start: int) -> None:
        block = present[start : start + BLOCK_PLACES]
        columns = slice(block[0], block[-1] + 1) if block[-1] - block[0] < len(block) else block
        result[..., columns] = function(*(array[..., columns] for array in flat))

    list(thread_map(run, range(0, len(present), BLOCK_PLACES), workers))
    return np.moveaxis(result.reshape(*shape, *arrays[0].shape[:place_axes]), back, front)
