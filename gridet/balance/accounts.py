"""From the monthly series of zones to their totals in each period, and in the mean year."""

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis import intervals
from gridet.analysis.calendars import Periods
from gridet.analysis.intervals import SHARES, SHARING
from gridet.analysis.periods import too_filled
from gridet.mapping import Run

MEAN = "mean"
DEPTHS = ("precip", *intervals.DEPTHS)
LAYERS = (*DEPTHS, *SHARES, "precip_doubt")
NORMALS = ("precip", "et")
FEWEST_NORMAL_YEARS = 3


def layers_of(run: Run) -> xr.Dataset:
    """The maps that an account is made from. Older runs lack some."""
    return run.dataset[[name for name in LAYERS if name in run.dataset]]


def with_normals(series: xr.Dataset, run: Run, most_filled: float) -> xr.Dataset:
    """Adds `precip_normal` and `et_normal`: each calendar month's mean over the baseline's measured years.

    Where the maps hold too few years of the baseline, it is the mean of all their years.
    """
    span = run.record.get("baseline", {})
    baseline = series.sel(time=slice(span.get("first_month"), span.get("last_month")))
    known = baseline if baseline.sizes["time"] >= 12 * FEWEST_NORMAL_YEARS else series
    months = known[list(NORMALS)].where(~too_filled(known.get("filled", np.float32(0)), most_filled))
    by_month = months.groupby("time.month")
    normals = by_month.mean().where(by_month.count() >= FEWEST_NORMAL_YEARS).reindex(month=range(1, 13))
    normals = normals.sel(month=series["time"].dt.month).drop_vars("month")
    return series.assign({f"{name}_normal": normal for name, normal in normals.items()})


def period_totals(series: xr.Dataset, periods: Periods) -> xr.Dataset:
    """Depths added up, and shares averaged, over each period. `months` counts those that have ET."""
    days = series["time"].dt.days_in_month
    totals = {
        name: periods.sums(layer * days) / periods.sums(days)
        if name in SHARES
        else periods.totals(layer, "month")
        for name, layer in series.items()
        if "time" in layer.dims
    }
    return xr.Dataset(totals).assign(months=periods.sums(series["et"].notnull()))


def measured(totals: xr.Dataset, most_filled: float) -> xr.Dataset:
    """Without the depths of periods in which over `most_filled` of the rain was filled."""
    kept = totals["et"].notnull() & ~too_filled(totals.get("filled", np.float32(0)), most_filled)
    return totals.assign({name: totals[name].where(kept) for name in DEPTHS})


def is_whole(years: xr.Dataset) -> xr.DataArray:
    """Where a year has twelve months that were not left out."""
    return years["et"].notnull() & (years["months"] == 12)


def mean_year(years: xr.Dataset) -> xr.Dataset:
    """The mean of the whole years, as one period. `years` counts them."""
    whole = is_whole(years)
    mean = years.where(whole).mean("period").assign(years=whole.sum("period"))
    return mean.assign(months=mean["months"].fillna(0)).expand_dims(period=pd.Index([MEAN]))


def with_intervals(
    totals: xr.Dataset, precip_doubt: xr.DataArray | float, cells: xr.DataArray | float
) -> xr.Dataset:
    """Adds `rain_minus_et`, and puts the real 90% intervals in place of the summed bound."""
    spans = totals["months"].clip(1), totals.get("years", np.float32(1)).clip(1)
    et, precip, error = totals["et"], totals["precip"], SHARING.half_width(totals, *spans, cells)
    return totals.assign(
        rain_minus_et=precip - et,
        **intervals.et_bounds(et, error),
        **intervals.rain_minus_et_bounds(precip, precip_doubt, et, error),
    )
