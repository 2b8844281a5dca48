"""NDVI on a grid and at stations, from a series, a seasonal cycle, or static layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.layers.gathering import Gathered
from gridet.grid.layers.holes import fill_in_time
from gridet.grid.layers.layering import Layering, RunPeriod, any_layering
from gridet.grid.layers.placing import finish, gather_on_grid, require_cover
from gridet.grid.layers.points import STAND_IN_WEIGHT, gather_at_places
from gridet.grid.rasters.naming import is_pku_gimms
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.variables import VARIABLES

NAMES = ("ndvi",)
MODIS_FILL, MODIS_SCALE = -3000.0, 1e-4
PKU_SCALE, PKU_BARE = 1e-3, 0.05
_FILLS = (MODIS_FILL, -5000.0, 32767.0, 65535.0, 99999.0)
_FLOAT_FILLS = (-0.3, -999.0)  # the first is MODIS's fill, scaled along with the data
_LIMIT = 1.001


def read_ndvi(
    rasters: Rasters,
    grid: Grid,
    months: pd.DatetimeIndex,
    settings: RasterSettings | None = None,
    *,
    required: pd.DatetimeIndex | None = None,
    baseline: tuple[int, int] | None = None,
) -> xr.DataArray:
    """Area means with holes filled, NaN outside the region.

    The axes are (time, y, x), lazy, for a series; (month, y, x) for a cycle; (extreme, y, x) for
    a minimum and a maximum; or (y, x). `attrs` has `notes` and `coverage`, the share that was not filled.
    """
    settings = settings or RasterSettings()
    sources = _open(rasters, settings)
    layering = any_layering(sources, RunPeriod.of(months, required, baseline), settings.repeat)
    gathered = gather_on_grid(sources, layering, grid)
    require_cover(sources, gathered, grid)
    notes = _settle_values(sources, layering, gathered, settings)
    return _for_months(finish("ndvi", sources, layering, gathered.values, grid, notes), months)


def sample_ndvi(
    rasters: Rasters,
    lon: Any,
    lat: Any,
    months: pd.DatetimeIndex,
    settings: RasterSettings | None = None,
    *,
    required: pd.DatetimeIndex | None = None,
    baseline: tuple[int, int] | None = None,
) -> xr.DataArray:
    """As `read_ndvi`, with `place` for (y, x): each place's own pixel, else the nearest valid one.

    A place with no valid pixel within `settings.reach` km is NaN.
    """
    settings = settings or RasterSettings()
    sources = _open(rasters, settings)
    layering = any_layering(sources, RunPeriod.of(months, required, baseline), settings.repeat)
    gathered = gather_at_places(sources, layering, lon, lat, settings.reach)
    # A place whose own pixel is never valid stands by the sea, not on bare ground.
    at_sea = gathered.weights[:].max(axis=0) < 2 * STAND_IN_WEIGHT
    gathered.weights[:] = np.where(at_sea, gathered.weights[:] > 0, gathered.weights[:])
    _settle_values(sources, layering, gathered, settings)
    values = gathered.values[:]
    if layering.calendar_months is not None:
        fill_in_time(values, np.asarray(layering.calendar_months), layering.reference)
        fill_in_time(values, np.asarray(layering.calendar_months))  # places with nothing in the baseline
    empty = int(np.isnan(values).all(axis=0).sum())
    notes = (
        [f"{empty} of {values.shape[1]} stations have no NDVI within {settings.reach:g} km."] if empty else []
    )
    attrs = VARIABLES["ndvi"].attributes | {"notes": notes} | layering.attrs
    if layering.dim is None:
        return xr.DataArray(values[0], dims="place", name="ndvi", attrs=attrs)
    return _for_months(
        xr.DataArray(values, {layering.dim: layering.labels}, (layering.dim, "place"), "ndvi", attrs), months
    )


def _for_months(ndvi: xr.DataArray, months: pd.DatetimeIndex) -> xr.DataArray:
    return ndvi.sel(time=months) if ndvi.sizes.get("time", 0) > len(months) else ndvi


def _open(rasters: Rasters, settings: RasterSettings) -> list[Source]:
    sources = []
    for source in open_sources(rasters, NAMES, settings):
        packing, scale = source.packing, source.packing.scale
        if scale is None and is_pku_gimms(source.name) and source.dtype.kind in "iu":
            scale = PKU_SCALE
        elif scale is not None and scale >= 100:  # MODIS's own files give the divisor
            scale = 1 / scale
        usual = _FLOAT_FILLS if source.dtype.kind == "f" else (255.0,) * (source.dtype == np.uint8)
        fills = (*packing.fills, *_FILLS, *usual)
        sources.append(replace(source, packing=replace(packing, scale=scale, fills=fills)))
    return sources


def _settle_values(
    sources: Sequence[Source], layering: Layering, gathered: Gathered, settings: RasterSettings
) -> list[str]:
    """Bring the values to NDVI's range, give bare ground its value, and order the extremes. Returns notes."""
    values, scale, notes = gathered.values, _untagged_scale(gathered.ranges), []
    bare = PKU_BARE if settings.bare is None and is_pku_gimms(sources[0].name) else settings.bare
    bare_share = 0.0
    for batch in batches(*values.shape) if scale != 1 or bare is not None else ():
        block = values[batch] * np.float32(scale)
        if bare is not None:
            whole = layering.shares[batch].sum(axis=1, keepdims=True)
            gaps = (1 - gathered.weights[batch] / np.maximum(whole, 1e-9)) * gathered.reached * (whole > 0)
            block = np.where(gaps > 0.005, np.nan_to_num(block) * (1 - gaps) + bare * gaps, block)
            bare_share += gaps[gaps > 0.005].sum() / np.prod(values.shape)
        values[batch] = block
    if scale != 1:
        notes.append(f"{describe(sources)} has no scale tag; its values were multiplied by {scale:g}.")
    if bare_share:
        notes.append(f"{bare_share:.1%} of the NDVI is marked as not vegetated, and was set to {bare:g}.")
    if layering.dim == "extreme":
        first, second = values[:]
        if min((first > second + 0.02).mean(), (second > first + 0.02).mean()) > 0.05:
            raise InputError(
                f"{describe(sources)} has two layers that are not a minimum and a maximum of NDVI. "
                "Set `band` to read one of them."
            )
        values[:] = np.minimum(first, second), np.maximum(first, second)
    return notes


def _untagged_scale(ranges: dict[Source, tuple[float, float]]) -> float:
    """1 for values that are NDVI already, MODIS's scale where nothing else fits, and otherwise a refusal."""
    seen = {source: span for source, span in ranges.items() if not np.isnan(span[0])}
    beyond = [source for source, (low, high) in seen.items() if max(-low, high) > _LIMIT]
    if not beyond:
        return 1.0
    worst = max(beyond, key=lambda source: np.abs(seen[source]).max())
    (low, high), reach = seen[worst], np.abs(seen[worst]).max()
    if unlike := [source for source in seen if source not in beyond and any(seen[source])]:
        if reach > 100:
            raise InputError(
                f"{worst.name} has values from {low:g} to {high:g}, while {unlike[0].name} holds NDVI "
                "from -1 to 1. Give files that share one scale and fill."
            )
    elif all(source.packing.scale is None and not source.packing.offset for source in seen):
        tagged_as_modis = worst.packing.fills.count(MODIS_FILL) > 1
        if reach <= 1 / MODIS_SCALE and (high > 1 / PKU_SCALE or tagged_as_modis):
            return MODIS_SCALE
    raise InputError(
        f"{worst.name} has values from {low:g} to {high:g}, and NDVI runs from -1 to 1. State its scale, "
        "offset and fill (value x scale + offset = NDVI): MODIS has scale 0.0001 and fill -3000, and "
        "NASA Earth Observations' 8-bit images have scale 0.003937, offset -0.1 and fill 255."
    )
