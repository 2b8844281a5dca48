"""Actual ET for a monthly station table."""

import numpy as np
import pandas as pd

from gridet.physics import ModelSettings, actual_et
from gridet.stations.panel import Panel


def add_actual_et(monthly: pd.DataFrame, model: ModelSettings) -> pd.DataFrame:
    """`monthly` with `beta_c`, `et` and `extra_water`. Its `ndvi` column is used if there is one."""
    panel = Panel.of(monthly, "month")
    inputs = {
        name: panel.spread(name) for name in ("precip", "ee", "epa", "tmean", "ndvi") if name in monthly
    }
    result = actual_et(months=panel.times, **inputs, settings=model)
    columns = ("beta_c", "et", "extra_water")
    return monthly.assign(
        **{name: panel.gather(getattr(result, name)).astype(np.float32) for name in columns}
    )
