"""Gridded rain on a run's grid."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.disk import batches
from gridet.grid.cells import Grid
from gridet.grid.layers.layering import SPARE_MONTHS, RunPeriod, series
from gridet.grid.layers.on_grid import filled_maps, means_on_grid, require_cover
from gridet.grid.rasters.advice import TagError, naming_options
from gridet.grid.rasters.months import LEAST_SHARE
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.quantities import RAIN_NAMES, refuse_evaporation
from gridet.grid.rasters.screening import screened
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.view import View
from gridet.grid.settings import RasterSettings
from gridet.units import to_millimetres
from gridet.variables import WETTEST_MONTH

DRIEST_PEAK = 0.5  # mm in the wettest month anywhere: less is a rate or metres without a unit
MOST_MONTHS_ABSENT = 0.05


@naming_options("rain")
def read_rain(
    rasters: Rasters,
    grid: Grid,
    months: pd.DatetimeIndex,
    settings: RasterSettings | None = None,
    *,
    required: pd.DatetimeIndex | None = None,
    baseline: tuple[int, int] | None = None,
) -> xr.DataArray:
    """Rain in mm a month as a lazy (time, y, x) array, from amounts or rates for days, dekads or months.

    The arguments and `attrs` are those of `read_ndvi`. Months beyond the series' span are NaN, unless
    `settings.repeat` gives them its mean cycle.
    """
    settings = settings or RasterSettings()
    sources = open_sources(rasters, RAIN_NAMES, settings)
    refuse_evaporation(sources[0], settings)
    period = RunPeriod.of(months, required, baseline)
    layering = series(sources, period, settings.repeat)
    absent = layering.labels[layering.shares.sum(axis=1) < LEAST_SHARE].intersection(period.required)
    if len(absent) > max(SPARE_MONTHS, MOST_MONTHS_ABSENT * len(period.required)) and not settings.repeat:
        raise TagError(
            f"{describe(sources)} lacks {len(absent)} of the run's {len(period.required)} months, the "
            f"first being {absent[0]:%Y-%m}. Give the missing files, use other --years, or fill them with "
            "its mean seasonal cycle.",
            "repeat = true",
        )
    days = np.asarray(layering.days)
    sources = _screened_by_tile(sources, days)
    units = {source.attrs.get("units"): source.name for source in sources}
    to_rates = {
        unit: (to_millimetres(unit, days, name) / days).astype(np.float32) for unit, name in units.items()
    }

    def mm_a_day(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        values *= to_rates[source.attrs.get("units")][slots, None, None]
        return np.maximum(values, 0, out=values)  # packing can leave a true zero just below 0

    means = means_on_grid(sources, layering, grid, prepare=mm_a_day, least_share=LEAST_SHARE)
    require_cover(sources, means, grid)
    totals, lengths, peak = means.values, layering.labels.days_in_month.to_numpy(np.float32), np.nan
    for batch in batches(*totals.shape):
        totals[batch] = block = totals[batch] * lengths[batch, None]
        peak = np.fmax(peak, np.fmax.reduce(block, None))
    if peak > 1.02 * WETTEST_MONTH or (None in units and peak < DRIEST_PEAK):
        raise TagError(
            f"{describe(sources)} gives {peak:.3g} mm for the wettest month, which cannot be right. "
            "State its unit (such as mm/month, mm/day or kg m-2 s-1), its scale, or its fill.",
            "unit",
            "scale",
            "fill",
        )
    notes = (
        [f"{units[None]} has no unit, and was read as mm in each layer's period."] if None in units else []
    )
    rain = filled_maps("precip", sources, layering, totals, grid, notes, extend=settings.repeat)
    return rain.sel(time=months) if len(layering.labels) > len(months) else rain


def _screened_by_tile(sources: list[Source], days: np.ndarray) -> list[Source]:
    """The sources in their order, with each grid and unit among them held to its own limits."""
    alike: dict[Any, list[Source]] = {}
    for source in sources:
        alike.setdefault((source.geometry.key, source.attrs.get("units")), []).append(source)
    checked: dict[Source, Source] = {}
    for group in alike.values():
        to_millimetres(group[0].attrs.get("units"), days, group[0].name)  # refuses what is not water
        view = View.of(group[0].geometry, None, group[0].name)
        checked |= zip(group, screened(group, "rain", days, view), strict=True)
    return [checked[source] for source in sources]
