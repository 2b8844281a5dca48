"""Indices for a Dataset of monthly `precip`, `eto`, `epa`, `et` or `balance`, over any place dimensions."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from gridet.drought.fitting import PARAMETERS, IndexFit, fit_index, rolling_totals
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.parallel import thread_map

# Places in one block: its arrays then stay in the processor's cache.
BLOCK_PLACES = 256


class Index(NamedTuple):
    """`inputs` lists the sets of variables that will do, best first."""

    title: str
    inputs: tuple[tuple[str, ...], ...]
    needs: str


INDICES = {
    "spi": Index("standardised precipitation index", (("precip",),), "rain"),
    "spei": Index(
        "standardised precipitation-evapotranspiration index",
        (("balance",), ("precip", "eto"), ("precip", "epa")),
        "rain and potential ET (temperature and the station's place, an eto column, or --pet)",
    ),
    "esi": Index(
        "standardised anomaly of actual over potential ET",
        (("et", "epa"), ("et", "eto")),
        "actual and potential ET (a run folder, or a table with rain and temperature)",
    ),
}


def inputs_of(kind: str, data: xr.Dataset) -> tuple[str, ...]:
    """The variables of `data` that the index comes from; empty if it has none that will do."""
    return next((names for names in INDICES[kind].inputs if set(names) <= set(data)), ())


def split_name(name: Any) -> tuple[str, int]:
    kind, scale = str(name).split("_")
    return kind, int(scale)


def index_names(dataset: xr.Dataset) -> list[str]:
    return [str(name) for name in dataset if str(name).split("_")[0] in INDICES]


def label(name: str) -> str:
    return name.upper().replace("_", "-")


def fit_drought(data: xr.Dataset, settings: DroughtSettings) -> xr.Dataset:
    """The fit of each index over the reference period, as (parameter, month, *places). Lazy if `data` is.

    `data` holds totals in mm a month, with no month left out. Its `filled`, if any, is the share (0 to 1) of
    each month's rain that was filled.
    """
    kinds: list[str] = [*settings.indices] or [kind for kind in INDICES if inputs_of(kind, data)]
    for kind in kinds or ["spi"]:
        if not inputs_of(kind, data):
            raise InputError(f"{kind.upper()} needs {INDICES[kind].needs}, which the input does not have.")
    years, months = _years_and_months(data, max(settings.scales))
    first, last = settings.reference or (years[0], years[-1])
    reference = (years >= first) & (years <= last)
    if not reference.any():
        raise InputError(
            f"The reference period {first}-{last} lies outside the record, which runs from {years[0]} to "
            f"{years[-1]}. Choose another --reference."
        )
    fits, shape = {}, {"parameter": len(PARAMETERS), "month": 12}
    for kind in dict.fromkeys(kinds):
        method = {
            "distribution": {"spi": settings.distribution, "spei": "log-logistic", "esi": "normal"}[kind]
        }
        method |= {"estimator": settings.estimator if kind == "spi" else "pwm", "zeros": settings.zeros}
        for scale in sorted(set(settings.scales)):
            totals = partial(_totals, kind, scale, inputs_of(kind, data), settings.most_filled)
            fitter = partial(_fit, totals, months, reference, method)
            about = {
                **method,
                "long_name": f"parameters of {kind.upper()}-{scale}",
                "inputs": " ".join(inputs_of(kind, data)),
            }
            fits[f"{kind}_{scale}"] = _by_place(fitter, _arrays(kind, data), shape, np.float64, about)
    attributes = {"reference": f"{years[reference][0]}-{years[reference][-1]}"}
    places = data.drop_dims("time").coords.to_dataset()
    return places.assign({"month": np.arange(1, 13), **fits}).assign_attrs(
        attributes, parameters=" ".join(PARAMETERS)
    )


def apply_fit(data: xr.Dataset, fit: xr.Dataset, most_filled: float) -> xr.Dataset:
    """Each index that `fit` holds, for every month of `data` (as in `fit_drought`). Lazy if `data` is.

    An index is missing where over `most_filled` (0 to 1) of its window's rain was filled.
    """
    xr.align(data, fit, join="exact", copy=False)  # a fit for other places is refused
    indices, shape = {}, {"time": data.sizes["time"]}
    for name in index_names(fit):
        (kind, scale), method = split_name(name), fit[name].attrs
        totals = partial(_totals, kind, scale, inputs_of(kind, data), most_filled)
        _, months = _years_and_months(data, scale)
        standardise = partial(_standardise, totals, months, method["distribution"], method["zeros"])
        about = {
            "long_name": f"{INDICES[kind].title}, {scale}-month",
            "units": "1",
            "distribution": method["distribution"],
            "reference_period": fit.attrs["reference"],
        }
        arrays = [*_arrays(kind, data), fit.variables[name]]
        indices[name] = _by_place(standardise, arrays, shape, np.float32, about)
    return xr.Dataset(indices, data.coords)


def _years_and_months(data: xr.Dataset, scale: int) -> tuple[np.ndarray, np.ndarray]:
    """A window counts rows, so one of several months must not reach across a month that is left out."""
    dates = data.indexes.get("time")
    if dates is not None and hasattr(dates, "month"):
        years, months = np.asarray(dates.year), np.asarray(dates.month)
        steps = np.diff(12 * years + months)
        if (steps == 1 if scale > 1 else steps >= 1).all():
            return years, months
    raise InputError(
        "The indices need a `time` of dates, one for each month and in order. Sum days to months, and give "
        "NaN for a month that is missing, or use assess_drought, which does both."
    )


def _arrays(kind: str, data: xr.Dataset) -> list[xr.Variable]:
    return [data.variables[name] for name in (*inputs_of(kind, data), "filled") if name in data]


def _totals(
    kind: str, scale: int, names: tuple[str, ...], most_filled: float, *arrays: np.ndarray
) -> np.ndarray:
    if len(names) == 1:
        totals = rolling_totals(arrays[0], scale)
    elif kind == "spei":
        totals = rolling_totals(arrays[0].astype(float) - arrays[1], scale)
    else:
        demand = rolling_totals(arrays[1], scale)
        totals = rolling_totals(arrays[0], scale) / np.where(demand > 0, demand, np.nan)
    if len(arrays) > len(names):
        totals[rolling_totals(arrays[-1], scale) > most_filled * scale + 1e-6] = np.nan
    return totals


def _fit(
    totals: Callable[..., np.ndarray],
    months: np.ndarray,
    reference: np.ndarray,
    method: dict,
    *arrays: np.ndarray,
) -> np.ndarray:
    return fit_index(totals(*arrays)[reference], months[reference], **method).parameters


def _standardise(
    totals: Callable[..., np.ndarray], months: np.ndarray, distribution: str, zeros: str, *arrays: np.ndarray
) -> np.ndarray:
    return IndexFit(arrays[-1], distribution, zeros).standardise(totals(*arrays[:-1]), months)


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
