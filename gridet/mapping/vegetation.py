"""Monthly NDVI at places, from a time series, a 12-month cycle or static layers."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.grid import sample_ndvi
from gridet.physics import seasonal_ndvi
from gridet.physics.years import Years, within
from gridet.stations.panel import Panel

KINDS = {
    "time": "a time series",
    "month": "a 12-month cycle",
    "extreme": "static (a minimum and a maximum)",
    "static": "static (one layer)",
}


def kind_of(ndvi: xr.DataArray | xr.Variable) -> str:
    return next((kind for kind in KINDS if kind in ndvi.dims), "static")


def monthly_ndvi(
    ndvi: xr.Variable, months: pd.DatetimeIndex, weather: Callable[[str], np.ndarray], baseline: Years | None
) -> np.ndarray:
    """(month, place). Static layers take their course from the place's own `weather`, by name."""
    kind, values = kind_of(ndvi), np.atleast_2d(ndvi.values)
    if kind == "time":
        return values
    if kind == "month":
        return values[months.month - 1]
    climate = {name: weather(name) for name in ("tmean", "precip", "epa")}
    low = values[0] if kind == "extreme" else None
    return seasonal_ndvi(months=months, low=low, high=values[-1], **climate, baseline=baseline)


def ndvi_at_stations(monthly: pd.DataFrame, config: Config) -> pd.DataFrame:
    """The monthly station table with `ndvi` from the config's raster wherever the table has none."""
    panel = Panel.of(monthly, "month")
    lon, lat, _ = panel.places(config.baseline).values()
    sampled = sample_ndvi(
        config.source("ndvi"),
        lon,
        lat,
        panel.times,
        config.ndvi_raster,
        required=panel.times[within(panel.times, config.years)],
        baseline=config.baseline,
    )
    course = monthly_ndvi(sampled.variable, panel.times, panel.spread, config.baseline)
    ndvi = pd.Series(panel.gather(course).astype(np.float32), monthly.index)
    return monthly.assign(ndvi=monthly["ndvi"].fillna(ndvi) if "ndvi" in monthly else ndvi)
