"""Maps of one year's or one month's water."""

import numpy as np
import xarray as xr

from gridet.analysis.calendars import named_period
from gridet.analysis.intervals import SHARES
from gridet.analysis.periods import MOST_FILLED
from gridet.balance import accounts
from gridet.mapping import Run, RunLike

TITLES = {
    "precip": "Rain",
    "et": "ET",
    "et_lower": "ET, lower end of the 90% interval",
    "et_upper": "ET, upper end of the 90% interval",
    "extra_water": "ET from water other than rain",
    "rain_minus_et": "Rain minus ET",
}


def balance_maps(
    run: RunLike, period: str | int, *, water_year: int = 1, most_filled: float = MOST_FILLED
) -> xr.Dataset:
    """Each cell's rain, ET with its 90% interval, other water, and rain minus ET, in mm, as (y, x).

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        period: A year, as 2014, or a month, as "2014-07". The last year is mapped as far as it goes.
        water_year: The month, 1 to 12, in which a year starts.
        most_filled: A cell is left out if over this share (0 to 1) of its rain was filled.
    """
    layers = accounts.layers_of(Run.of(run))
    dates = layers.indexes["time"]
    chosen = named_period(str(period), dates, water_year)
    months = layers.isel(time=slice(*dates.searchsorted([chosen.starts[0], chosen.ends[0]])))
    totals = months[list(accounts.DEPTHS)].sum("time", skipna=False).assign(months=months.sizes["time"])
    days = months["time"].dt.days_in_month.astype(np.float32)
    # Not `weighted`, whose second look at the values makes dask read every month of the run.
    shares = {
        name: (months[name] * days).sum("time", skipna=False) / days.sum()
        for name in SHARES
        if name in months
    }
    totals = totals.assign(shares)
    maps = accounts.with_intervals(accounts.measured(totals.compute(), most_filled), np.nan, 1)
    name, (first, last) = chosen.names[0], months.indexes["time"][[0, -1]]
    span = name if (first.month, last.month) == (1, 12) else f"{first:%Y-%m} to {last:%Y-%m}"
    span = f"{first:%Y-%m}" if first == last else span
    described = {
        key: maps[key]
        .drop_attrs(deep=False)
        .assign_attrs(long_name=f"{title}, {span}", units="mm")
        .astype(np.float32)
        for key, title in TITLES.items()
    }
    return xr.Dataset(described, attrs={"period": name, "span": span})
