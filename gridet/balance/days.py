"""A balance's rows for days and ten-day periods, from those of their months."""

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.analysis.days import no_days
from gridet.analysis.intervals import et_bounds
from gridet.analysis.zones import Zones, zone_means
from gridet.errors import InputError
from gridet.mapping import Run
from gridet.physics.days import half_width

MAX_ZONE_DAYS = 20_000_000


def daily_layers(run: Run, zones: int, months: Periods) -> xr.Dataset:
    """The run's daily rain and ET in those months."""
    if run.daily is None or "et" not in run.daily:
        raise no_days(run)
    last = months.ends[-1] - pd.Timedelta(days=1)
    layers = run.daily[["precip", "et"]].sel(time=slice(months.starts[0], last))
    if zones * (days := layers.sizes["time"]) > MAX_ZONE_DAYS:
        raise InputError(
            f"{zones:,} zones of {days:,} days would give over {MAX_ZONE_DAYS:,} values. "
            "Use --years, or split the zones among several calls."
        )
    return layers


def within_months(months: xr.Dataset, layers: xr.Dataset, zones: Zones, ten_day: bool) -> xr.Dataset:
    """Rows that add up to the rows of `months`, and are left out where those are.

    Other water is shared as ET is. No interval is known for so few days' rain.
    """
    series = zone_means(layers, zones)[0].sel(zone=months["zone"])
    periods = (Periods.ten_days if ten_day else Periods.days)(series.indexes["time"])
    own = months.sel(period=periods.starts.strftime("%Y-%m")).assign_coords(period=periods.names)
    precip, et = (periods.totals(series[name], "day").where(own["et"].notnull()) for name in ("precip", "et"))
    share, days = et / np.maximum(own["et"], 1e-9), periods.steps("day")
    error = half_width(et, days, share * (own["et_upper"] - own["et"]))
    depths = {"precip": precip, "et": et, "extra_water": share * own["extra_water"]}
    return xr.Dataset(depths | et_bounds(et, error)).assign(
        rain_minus_et=precip - et, months=0 * own["months"], years=0 * own["months"], days=days
    )
