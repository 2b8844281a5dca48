"""NDVI on a grid and at stations, from a series, a seasonal cycle, or static layers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.layers.at_places import STAND_IN_WEIGHT, values_at_places
from gridet.grid.layers.averaging import CellMeans
from gridet.grid.layers.holes import fill_in_time
from gridet.grid.layers.layering import Layering, RunPeriod, any_layering
from gridet.grid.layers.on_grid import LEAST_VALID_CELLS, filled_maps, means_on_grid, require_cover
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.naming import is_pku_gimms
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.quantities import (
    MODIS_FILL,
    MODIS_SCALE,
    NDVI_LIMIT,
    PKU_SCALE,
    count_zeros,
    with_ndvi_packing,
    zeros_are_masked,
)
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.variables import VARIABLES

PKU_BARE = 0.05
# The greenest land in any region passes this. Sand has 0.05 or more.
LEAST_PEAK = 0.01
# Poleward of this latitude, snow may explain a winter month that is 0 in every year.
SNOW_LATITUDE = 27


@naming_options("ndvi")
def read_ndvi(
    rasters: Rasters,
    grid: Grid,
    months: pd.DatetimeIndex,
    settings: RasterSettings | None = None,
    *,
    required: pd.DatetimeIndex | None = None,
    baseline: tuple[int, int] | None = None,
) -> xr.DataArray:
    """Each cell's mean NDVI, with holes filled; NaN outside the region.

    Args:
        rasters: Files, folders, globs or zips, or an xarray object.
        grid: The cells.
        months: The first day of each month of the run's whole record. Those beyond a series' span take
            its mean seasonal cycle.
        settings: What to use in place of the files' own tags.
        required: The months that a series must cover; by default all. They change no value.
        baseline: The first and last of the years that the mean cycle comes from.

    Returns:
        (time, y, x), lazy, for a series; (month, y, x) for a cycle; (extreme, y, x) for a minimum and a
        maximum; or (y, x). `attrs` has `notes`, and `coverage`, the share that was not filled. A series also
        has its `span` and its wholly `filled_months`, as YYYY-MM.
    """
    settings = settings or RasterSettings()
    sources = _open(rasters, settings)
    layering = any_layering(sources, RunPeriod.of(months, required, baseline), settings.repeat)
    means, zeros = _without_masked_zeros(
        sources, layering, partial(means_on_grid, layering=layering, grid=grid)
    )
    require_cover(sources, means, grid)
    notes = _settle_values(sources, layering, means, settings)
    notes += _settle_zeros(sources, layering, means, zeros, grid.lat[grid.inside], LEAST_VALID_CELLS)
    if (peak := np.fmax.reduce([high for _, high in means.ranges.values()])) <= LEAST_PEAK:
        raise InputError(
            f"{describe(sources)} is never above {peak:g} in the region, and all land but ice is greener. "
            "Check that it is NDVI."
        )
    return _for_months(filled_maps("ndvi", sources, layering, means.values, grid, notes), months)


@naming_options("ndvi")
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

    `lon` and `lat` are in degrees. A place with no valid pixel within `settings.reach` km is NaN.
    """
    settings = settings or RasterSettings()
    sources = _open(rasters, settings)
    layering = any_layering(sources, RunPeriod.of(months, required, baseline), settings.repeat)
    at_places = partial(values_at_places, layering=layering, lon=lon, lat=lat, reach=settings.reach)
    means, zeros = _without_masked_zeros(sources, layering, at_places)
    # A place whose own pixel is never valid stands by the sea, not on bare ground.
    at_sea = means.weights[:].max(axis=0) < 2 * STAND_IN_WEIGHT
    means.weights[:] = np.where(at_sea, means.weights[:] > 0, means.weights[:])
    _settle_values(sources, layering, means, settings)
    _settle_zeros(sources, layering, means, zeros, np.atleast_1d(lat), 0)
    values = means.values[:]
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
    return [with_ndvi_packing(source, settings) for source in open_sources(rasters, ("ndvi",), settings)]


def _without_masked_zeros(
    sources: Sequence[Source], layering: Layering, average: Callable[..., CellMeans]
) -> tuple[CellMeans, np.ndarray]:
    """The means, read again if 0 turns out to mark masked pixels; and for each map, whether it had such."""
    counts, slots_with_zeros = [np.zeros(2)], np.zeros(layering.shares.shape[1], bool)

    def count(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        counts.append(found := count_zeros(values))
        if found[0]:
            slots_with_zeros[slots[(values == 0).any(axis=(1, 2))]] = True
        return values

    means = average(sources, prepare=count)
    masked = zeros_are_masked(np.sum(counts, axis=0))
    if masked:
        means = average(sources, prepare=lambda source, slots, values: np.where(values == 0, np.nan, values))
    return means, layering.shares @ (slots_with_zeros & masked) > 0


def _settle_zeros(
    sources: Sequence[Source],
    layering: Layering,
    means: CellMeans,
    zeros: np.ndarray,
    lat: np.ndarray,
    least: float,
) -> list[str]:
    """Put back the masked `zeros` that are snow. Refuse the input if at most `least` of the cells remain."""
    if not zeros.any():
        return []
    months, left = layering.calendar_months, np.zeros(len(lat), bool)
    for cells in batches(len(lat), len(zeros)):
        block = means.values[:, cells]
        left[cells] = ~np.isnan(block).all(axis=0)
        for month in np.unique(np.asarray(months)[zeros]) if months is not None else ():
            poleward = lat[cells] * (1 if month in (11, 12, 1, 2, 3, 4) else -1) > SNOW_LATITUDE
            own = np.asarray(months) == month
            never = np.isnan(block[layering.reference][own[layering.reference]]).all(axis=0)
            block[np.isnan(block) & own[:, None] & (poleward & never & left[cells])] = 0
        means.values[:, cells] = block
    if left.mean() <= least:
        raise TagError(
            f"{describe(sources)} is exactly 0 or missing, in every layer, at {1 - left.mean():.0%} of the "
            "places that the run needs. Masked pixels are often exported as 0: export it again, whole. "
            "If those places are truly bare ground, say so.",
            f"bare = {PKU_BARE}",
        )
    return ["NDVI of exactly 0 marks masked pixels, and was taken as missing, but for snow in every winter."]


def _settle_values(
    sources: Sequence[Source], layering: Layering, means: CellMeans, settings: RasterSettings
) -> list[str]:
    """Bring the values to NDVI's range, give bare ground its value, and order the extremes. Returns notes."""
    values, scale, notes = means.values, _untagged_scale(means.ranges), []
    bare = PKU_BARE if settings.bare is None and is_pku_gimms(sources[0].name) else settings.bare
    bare_share = 0.0
    for batch in batches(*values.shape) if scale != 1 or bare is not None else ():
        block = values[batch] * np.float32(scale)
        if bare is not None:
            whole = layering.shares[batch].sum(axis=1, keepdims=True)
            gaps = (1 - means.weights[batch] / np.maximum(whole, 1e-9)) * means.reached * (whole > 0)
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
            raise TagError(
                f"{describe(sources)} has two layers that are not a minimum and a maximum of NDVI. "
                "Read one of them.",
                "band",
            )
        values[:] = np.minimum(first, second), np.maximum(first, second)
    return notes


def _untagged_scale(ranges: dict[Source, tuple[float, float]]) -> float:
    """1 for values that are NDVI already, MODIS's scale where nothing else fits, and otherwise a refusal."""
    seen = {source: span for source, span in ranges.items() if not np.isnan(span[0])}
    _refuse_scaled_twice(seen)
    beyond = [source for source, (low, high) in seen.items() if max(-low, high) > NDVI_LIMIT]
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
    raise TagError(
        f"{worst.name} has values from {low:g} to {high:g}, and NDVI runs from -1 to 1. State its scale, "
        "offset and fill (value x scale + offset = NDVI): MODIS has scale 0.0001 and fill -3000, and "
        "NASA Earth Observations' 8-bit images have scale 0.003937, offset -0.1 and fill 255.",
        "scale",
        "offset",
        "fill",
    )


def _refuse_scaled_twice(ranges: dict[Source, tuple[float, float]]) -> None:
    """Refuse NDVI that is too near 0: for land in all the files, or for any product in some of them."""
    reach = {source: max(-low, high) for source, (low, high) in ranges.items() if low or high}
    limit = LEAST_PEAK if max(reach.values(), default=0) <= LEAST_PEAK else 0.99 * MODIS_SCALE
    if not (small := [source for source in reach if reach[source] <= limit]):
        return
    worst = max(small, key=reach.__getitem__)
    fault = f"{worst.name} is never farther from 0 than {reach[worst]:.2g}, so it looks scaled twice."
    if len(small) < len(reach):
        raise InputError(f"{fault} The other files hold NDVI. Give files that share one scale.")
    scale = (worst.packing.scale or 1) * 10 ** np.floor(-np.log10(reach[worst] / NDVI_LIMIT))
    raise TagError(f"{fault} Its true scale may be {scale:g}.", "scale")
