"""A reference period's fit: what to say about it, and using it again on later data."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from gridet.drought.fitting import FEWEST_VALUES
from gridet.drought.recipes import index_names, inputs_of, label, split_name
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.rounding import Precision
from gridet.version import __version__

FORMAT_VERSION = 1
VERSION_KEY = "drought_fit_version"
# The regional series' fit is stored beside the places'.
REGIONAL_PREFIX = "region_"
ADVISED_YEARS = 30
FIT_PRECISION = Precision(bits=14)
REASONS = (
    f"the reference period has fewer than {FEWEST_VALUES} values",
    f"it is always dry, or had rain in fewer than {FEWEST_VALUES} reference years",
    "its reference values are all the same",
)


def joined(fit: xr.Dataset, regional: xr.Dataset) -> xr.Dataset:
    """The one Dataset that is saved."""
    renamed = {REGIONAL_PREFIX + name: regional[name] for name in index_names(regional)}
    return fit.assign(renamed).assign_attrs({VERSION_KEY: FORMAT_VERSION})


def fit_type(distribution: str) -> type:
    """That of a grid's fit.nc. Pearson III's mean can be the small difference of two huge parameters."""
    return np.float64 if distribution == "pearson3" else np.float32


def rounded_fit(parameters: np.ndarray, distribution: str) -> np.ndarray:
    """(parameter, ...) as a grid's fit.nc keeps them. The index moves by about 0.0002."""
    if fit_type(distribution) == np.float64:
        return parameters.astype(np.float64)
    rounded = FIT_PRECISION.round(parameters)
    # A location matters in proportion to the scale, however far from zero it lies.
    step = np.ldexp(1.0, np.frexp(rounded[1])[1] - FIT_PRECISION.bits + 1)
    rounded[0] = np.rint(parameters[0] / step) * step
    return rounded


def regional_part(fit: xr.Dataset) -> xr.Dataset:
    return xr.Dataset(
        {name: fit[REGIONAL_PREFIX + name].compute() for name in index_names(fit)}, attrs=fit.attrs
    )


def reuse_fit(saved: Path | str | xr.Dataset, data: xr.Dataset, settings: DroughtSettings) -> xr.Dataset:
    """The saved fit for the places of `data`. Settings that were stated must agree with it."""
    fit, where = (saved, "The fit") if isinstance(saved, xr.Dataset) else (_open(Path(saved)), str(saved))
    if fit.attrs.get(VERSION_KEY) != FORMAT_VERSION:
        raise InputError(
            f"{where} is not a fit of this version of gridet. Use the fit.nc of `gridet drought`."
        )
    held = index_names(fit)
    kinds = settings.indices or dict.fromkeys(split_name(name)[0] for name in held)
    stated = settings.model_fields_set
    scales = settings.scales if "scales" in stated else [split_name(name)[1] for name in held]
    names = [f"{kind}_{scale}" for kind in kinds for scale in sorted(set(scales))]
    for name in names:
        if name not in held:
            raise InputError(f"{where} has no {name}, only {', '.join(held)}. Ask for those, or fit anew.")
        kind, method = split_name(name)[0], fit[name].attrs
        if method["inputs"].split() != list(inputs_of(kind, data)):
            raise InputError(
                f"In {where}, {label(name)} is fitted on {method['inputs'].replace(' ', ' and ')}, which "
                "is not what this input gives. Give the same kind of input, or choose others with --index."
            )
        for key in stated & {"distribution", "estimator", "zeros"} if kind == "spi" else ():
            if getattr(settings, key) != method[key]:
                raise InputError(f"{where} was made with --{key} {method[key]}. Leave that out, or fit anew.")
    if settings.reference:
        raise InputError(
            f"{where} has its own reference period, {fit.attrs['reference']}. Leave out --reference."
        )
    return _for_places(fit[[*names, *(REGIONAL_PREFIX + name for name in names)]], data, where)


def _open(path: Path) -> xr.Dataset:
    try:
        return xr.open_dataset(path / "fit.nc" if path.is_dir() else path, engine="netcdf4", cache=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as NetCDF. Give --fit the fit.nc of `gridet drought`."
        ) from error


def _for_places(fit: xr.Dataset, data: xr.Dataset, where: str) -> xr.Dataset:
    if "station" in data.dims and "station" in fit.dims:
        if not np.isin(data["station"], fit["station"]).any():
            raise InputError(f"{where} has none of this table's stations. Use a fit made from them.")
        return fit.compute().reset_coords(drop=True).reindex(station=data["station"].to_numpy())
    axes = [dim for dim in data.dims if dim != "time"]
    if "station" in axes or not all(
        fit.sizes.get(axis) == data.sizes[axis] and np.allclose(fit[axis], data[axis], rtol=1e-6)
        for axis in axes
    ):
        raise InputError(f"{where} was made for other places. Give the same grid or stations, and boundary.")
    fit = fit.drop_vars(list(set(fit.coords) - {"month"})).assign_coords(data.drop_dims("time").coords)
    return fit.chunk({"parameter": -1, "month": -1} | {axis: data.chunksizes[axis] for axis in axes})


def tally_fits(fits: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Counts that `fit_notes` needs, from each index's (parameter, month, place). Those of tiles add up.

    `unfit` is (index, reason, month), with the places that lack any month last. `lengths` counts the places
    by their years of data, up to the advised number.
    """
    unfit, lengths, fitted = [], [], 0
    for name, (_, scale, _, dry_share, years) in fits.items():
        missing = np.isnan(scale) & ~np.isnan(years)
        fitted += int(np.count_nonzero(~np.isnan(scale)))
        lengths.append(years.mean(axis=0) + (split_name(name)[1] - 1) / 12)
        few = years < FEWEST_VALUES
        dry = ~few & (dry_share > 0) & (np.round(years * (1 - dry_share)) < FEWEST_VALUES)
        reasons = missing & np.array([few, dry, ~few & ~dry])
        unfit.append(np.c_[reasons.sum(axis=2), reasons.any(axis=1).sum(axis=1)])
    length = np.fmax.reduce(lengths).round()
    short = np.bincount(length[length < ADVISED_YEARS].astype(int), minlength=ADVISED_YEARS)
    return {"unfit": np.array(unfit), "lengths": short, "fitted": np.array(fitted)}


def fit_notes(fit: xr.Dataset, tally: Mapping[str, np.ndarray]) -> list[str]:
    """Whether the fit is dated or its reference period short, and where an index is missing and why."""
    if not tally["fitted"]:
        raise InputError(
            f"No index can be fitted on {fit.attrs['reference']}: each calendar month needs at least "
            f"{FEWEST_VALUES} years with different values above zero, and {ADVISED_YEARS} are advised. "
            "Give a longer record or --reference, shorter --scales, or an earlier --fit."
        )
    unit, notes = "station" if "station" in fit.dims else "cell", []
    maker = fit.attrs.get("source", f"gridet {__version__}")
    if maker != f"gridet {__version__}" and any(split_name(name)[0] == "esi" for name in index_names(fit)):
        notes.append(f"ESI was fitted by {maker}. It is offset for ET from any other release: fit it anew.")
    if short := tally["lengths"].sum():
        notes.append(
            f"The reference period ({fit.attrs['reference']}) is shorter than {ADVISED_YEARS} years at "
            f"{_count(short, unit)}, down to {np.flatnonzero(tally['lengths'])[0]} years of data: extremes "
            "there are uncertain.",
        )
    for name, unfit in zip(index_names(fit), tally["unfit"], strict=True):
        for reason, (*months, count) in zip(REASONS, unfit, strict=True):
            if count:
                listed = ", ".join(map(str, np.flatnonzero(months) + 1))
                notes.append(
                    f"{label(name)} is missing at {_count(count, unit)} in calendar month {listed}: {reason}."
                )
    return notes


def _count(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
