"""Actual ET for a monthly station table."""

import numpy as np
import pandas as pd

from gridet.physics import ModelSettings, actual_et
from gridet.physics.years import Years
from gridet.stations.panel import Panel


def add_actual_et(monthly: pd.DataFrame, model: ModelSettings, baseline: Years | None = None) -> pd.DataFrame:
    """`monthly` with `beta_c`, and with `et` and `extra_water` in mm a month.

    Args:
        monthly: `StationWeather.monthly`. Its `ndvi` column is used if there is one.
        model: The method and its parameters.
        baseline: The first and last year that fix each station's climate. By default, its whole record.
    """
    panel = Panel.of(monthly, "month")
    inputs = {
        name: panel.spread(name) for name in ("precip", "ee", "epa", "tmean", "ndvi") if name in monthly
    }
    result = actual_et(months=panel.times, **inputs, settings=model, baseline=baseline)
    columns = ("beta_c", "et", "extra_water")
    return monthly.assign(
        **{name: panel.gather(getattr(result, name)).astype(np.float32) for name in columns}
    )
