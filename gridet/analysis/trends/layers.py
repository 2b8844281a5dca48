"""The maps of trend.nc, with their names and units."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from gridet.analysis.statistics.significance import CLASSES, false_discovery

# name: (long name, unit), in the order of `cells._statistics`
_STATISTICS = {
    "average": ("mean over the years", "{unit}"),
    "ols_slope": ("least-squares slope per year", "{slope}"),
    "ols_p": ("p of the t test", "1"),
    "trend_class": ("significance class from the t test", "1"),
    "sen_slope": ("Sen's slope per year", "{slope}"),
    "sen_low": ("lower 95% limit of Sen's slope per year", "{slope}"),
    "sen_high": ("upper 95% limit of Sen's slope per year", "{slope}"),
    "mk_p": ("p of the Mann-Kendall test", "1"),
    "years": ("number of years with a value", "1"),
    "hamed_rao_fallback": (
        "1 where the Hamed-Rao variance was not positive and the plain test was used",
        "1",
    ),
}


def named_layers(
    maps: NDArray, periods: dict[str, list], unit: str, hamed_rao: bool, seasonal: bool
) -> xr.Dataset:
    """Name `maps` (layer, y, x): the statistics of each period in turn, then those of the seasonal test.

    `periods` gives the labels along each dimension, where "" stands for the whole year.
    """
    result, names = xr.Dataset(), list(_STATISTICS)[: None if hamed_rao else -1]
    for dim, labels in periods.items():
        if labels:
            own, maps = np.split(maps, [len(labels) * len(names)])
            layers = own.reshape(len(labels), len(names), *own.shape[1:]).swapaxes(0, 1)
            result.update(_variables(dict(zip(names, layers, strict=True)), dim, labels, unit))
    if seasonal:
        about = {"long_name": "Sen's slope of monthly values per year", "units": _per_year(unit)}
        result["monthly_sen_slope"] = ("y", "x"), maps[0], about
        about = {"long_name": "p of the seasonal Mann-Kendall test", "units": "1"}
        result["monthly_mk_p"] = ("y", "x"), maps[1], about
    return result


def _per_year(unit: str) -> str:
    return "year-1" if unit in ("", "1") else f"{unit} year-1"


def _variables(layers: dict[str, NDArray], dim: str, labels: list, unit: str) -> xr.Dataset:
    """One group of periods, with p values also adjusted over the cells of each map."""
    described: dict[str, tuple[NDArray, dict[str, Any]]] = {}
    for name, maps in layers.items():
        long_name, units = _STATISTICS[name]
        described[name] = (
            maps,
            {"long_name": long_name, "units": units.format(unit=unit, slope=_per_year(unit))},
        )
        if name.endswith("_p"):
            about = {"long_name": f"{long_name}, adjusted for false discovery", "units": "1"}
            described[f"{name}_fdr"] = np.stack([false_discovery(p) for p in maps]), about
    described["trend_class"][1].update(
        flag_values=np.array(list(CLASSES), np.float32),
        flag_meanings=" ".join(label.replace(" ", "_") for label in CLASSES.values()),
    )
    if not dim:
        return xr.Dataset({name: (("y", "x"), maps[0], about) for name, (maps, about) in described.items()})
    variables = {f"{dim}_{name}": ((dim, "y", "x"), maps, about) for name, (maps, about) in described.items()}
    return xr.Dataset(variables, {dim: labels})
