"""One signature for every method, on NumPy, dask and xarray arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.decompose.batches import split_batch
from gridet.decompose.dwt import wavelet_named
from gridet.decompose.methods import METHODS, Method
from gridet.decompose.settings import COMMON, DecomposeSettings
from gridet.errors import InputError
from gridet.settings import suggestion

if TYPE_CHECKING:
    import dask.array as da

LONGEST = 10_000_000
# An ensemble holds every trial of a series at once.
MOST_TRIAL_VALUES = 50_000_000
# Values of the components in one dask chunk, for a method as quick as EMD.
CHUNK_VALUES = 4_000_000


def decompose(
    values: Any,
    method: str,
    *,
    components: int | None = None,
    seed: int = 0,
    engine: str = "gridet",
    workers: int | None = None,
    **options: Any,
) -> Any:
    """Split (..., time) into (..., component, time): the fastest first, the residual last.

    The components add up to the series, and modes that a series does not have are zero.

    Parameters
    ----------
    values
        Evenly spaced values: a NumPy or dask array with time last, or a DataArray with a `time` dimension.
    method
        One of `METHODS`, such as "emd".
    components
        How many, counting the residual. By default the method and the length set it.
    seed, engine, **options
        Fields of `DecomposeSettings`.
    workers
        Threads. By default, those of `gridet.parallel.execution`.

    Returns
    -------
    The same kind of array, as float64 in the unit of `values`. A dask array stays lazy.

    >>> series = np.sin(np.arange(100)) + np.arange(100) / 50
    >>> parts = decompose(series, "emd", components=3)
    >>> parts.shape, np.allclose(parts.sum(axis=0), series)
    ((3, 100), True)
    """
    chosen, settings = choose(method, components=components, seed=seed, engine=engine, **options)
    return apply(values, chosen, settings, workers)


def choose(name: str, **options: Any) -> tuple[Method, DecomposeSettings]:
    """The method of this name, with its options checked."""
    key = str(name).lower()
    if key not in METHODS:
        raise InputError(f"There is no decomposition '{name}'. {suggestion(key, METHODS)}")
    method, settings = METHODS[key], DecomposeSettings.parse(options, key)
    for option in sorted(settings.model_fields_set - {*COMMON, *method.options}):
        own = ", ".join(method.options) or "none"
        raise InputError(f"{key} has no option '{option}'. Leave it out; its own options are: {own}.")
    if "wavelet" in method.options:
        wavelet_named(settings.wavelet)
    if settings.engine == "gridet":
        return method, settings
    if method.by_pyemd is None:
        raise InputError(f"PyEMD runs emd, eemd and ceemdan, not {key}. Leave out the engine.")
    if "ends" not in settings.model_fields_set:
        settings = settings.model_copy(update={"ends": "mirror"})
    return replace(method, split=method.by_pyemd, cost=50 * method.cost), settings


def apply(values: Any, method: Method, settings: DecomposeSettings, workers: int | None = None) -> Any:
    """`decompose` with a method that is already chosen."""
    if isinstance(values, xr.DataArray):
        return _apply_along_time(values, method, settings, workers)
    if isinstance(values, pd.DataFrame):
        raise InputError("Give a table to decompose_table, or give decompose one of its columns.")
    lazy = hasattr(values, "dask")
    values = values if lazy else as_numbers(values)
    length = values.shape[-1] if values.ndim else 0
    check_length(length, method, settings)
    count = component_count(method, settings, length)
    split = partial(
        split_batch, method=method, settings=settings, count=count, workers=1 if lazy else workers
    )
    return map_series_blocks(split, values, count, method) if lazy else split(values)


def check_length(length: int, method: Method, settings: DecomposeSettings) -> None:
    """Refuse a series that is empty, or too long for memory."""
    if not 0 < length <= LONGEST:
        raise InputError(f"A series needs 1 to {LONGEST:,} values along the last axis, not {length:,}.")
    if "trials" in method.options and settings.trials * length > MOST_TRIAL_VALUES:
        raise InputError(
            f"{settings.trials:,} trials of {length:,} values are more than the limit of "
            f"{MOST_TRIAL_VALUES:,} in all. Use fewer trials, or a shorter series."
        )


def map_series_blocks(
    split: Callable[[np.ndarray], np.ndarray], values: da.Array, count: int, method: Method
) -> da.Array:
    """Lazily `split` blocks of whole series (..., time) into (..., `count` components, time)."""
    length = values.shape[-1]
    limit = values.itemsize * max(length, CHUNK_VALUES // (count * min(method.cost, 10)))
    values = values.rechunk(["auto"] * (values.ndim - 1) + [-1], block_size_limit=limit)
    return values.map_blocks(
        split,
        chunks=(*values.chunks[:-1], (count,), (length,)),
        new_axis=values.ndim - 1,
        meta=np.empty((0,) * (values.ndim + 1)),
    )


def as_numbers(values: Any) -> np.ndarray:
    """Real numbers, with masked ones as NaN."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array.astype(float) if array.dtype.kind == "O" else array
    except (TypeError, ValueError):
        pass
    raise InputError("The values must be real numbers, in series of one length along the last axis.")


def component_count(method: Method, settings: DecomposeSettings, length: int) -> int:
    return settings.components or max(2, method.components(length))


def component_names(count: int) -> list[str]:
    return [*(f"mode_{number}" for number in range(1, count)), "residual"]


def _apply_along_time(array: Any, method: Method, settings: DecomposeSettings, workers: int | None) -> Any:
    if "time" not in array.dims and array.ndim != 1:
        raise InputError(f"The array has the dimensions {array.dims}. Rename the one to decompose to 'time'.")
    time = "time" if "time" in array.dims else array.dims[0]
    result = xr.apply_ufunc(
        partial(apply, method=method, settings=settings, workers=workers),
        array,
        input_core_dims=[[time]],
        output_core_dims=[["component", time]],
        dask="allowed",
        keep_attrs=True,
    )
    return result.assign_coords(component=component_names(result.sizes["component"]))
