"""The variables that are asked for, whether stacks or single maps."""

from collections.abc import Sequence

import xarray as xr

from gridet.analysis.intervals import DEPTHS, SHARES
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack
from gridet.grid.rasters.advice import naming_options
from gridet.grid.rasters.opening import Rasters, open_sources, open_variables
from gridet.grid.rasters.quantities import ET_NAMES, RAIN_NAMES

# A single map is read as a stack of one step, which is not shown.
_ANY_MONTH = "2000-01"


def open_layers(source: Rasters, names: Sequence[str], settings: RasterSettings) -> list[xr.DataArray]:
    """Each of `names`, as (time, y, x). By default, all of a Dataset's stacks, or else the usual one."""
    if not names and isinstance(source, xr.Dataset):
        names = [str(name) for name in source if source[name].ndim >= 3] or list(map(str, source))
        names = [name for name in names if "day" not in source[name].dims] or names
        names.sort(key=lambda name: ET_NAMES.index(name) if name in ET_NAMES else len(ET_NAMES))
    each = [settings.model_copy(update={"variable": name}) for name in names] or [settings]
    layers = [_open(source, own) for own in each]
    return list({layer.name: layer for layer in layers}.values())


def is_static(layer: xr.DataArray) -> bool:
    """Whether `open_layers` found a single map without a date."""
    return layer.attrs.get("static", False)


def interval_layers(source: Rasters, settings: RasterSettings) -> dict[str, xr.DataArray]:
    """Those of a run's layers that the interval of a total is built from, if `source` holds them."""
    try:
        held = open_variables(source, lambda name, _: name in (*DEPTHS, *SHARES), settings)
    except InputError:
        return {}
    names = dict.fromkeys(each.variable for each in held)
    placing = RasterSettings(crs=settings.crs)
    return (
        {name: open_stack(source, name, placing) for name in names}
        if {"et", "et_upper"} <= set(names)
        else {}
    )


def _open(source: Rasters, settings: RasterSettings) -> xr.DataArray:
    with naming_options("stack"):
        first, *others = open_sources(source, (*ET_NAMES, *RAIN_NAMES), settings)
    if others or first.times is not None or len(first.labels) > 1:
        return open_stack(source, settings=settings)
    return open_stack(source, settings=settings.model_copy(update={"start": _ANY_MONTH})).assign_attrs(
        static=True
    )
