"""BC2021 as published: each month's ET, with βc from totals over whole years."""

import numpy as np
import pandas as pd

from gridet.physics import bc2021, years
from gridet.physics.climate import Forcing
from gridet.physics.settings import ModelSettings


def published_et(
    months: pd.DatetimeIndex, forcing: Forcing, learned: np.ndarray, settings: ModelSettings
) -> tuple[np.ndarray, np.ndarray]:
    """ET in mm and βc, as (month, place). A long-term βc comes from the `learned` months."""
    precip, ee, epa = depths = [depth.astype(float) for depth in forcing[:3]]
    if settings.beta_period == "yearly":
        totals = [years.yearly_totals(depth, months)[months.year - months[0].year] for depth in depths]
    elif settings.beta_period == "running":
        totals = [years.running_totals(depth, months, settings.window) for depth in depths]
    else:
        totals = [years.long_term_total(np.where(learned, depth, np.nan), months) for depth in depths]
    beta_c = bc2021.coefficient(totals[0], totals[1], totals[2], settings.w)
    return bc2021.evaporation(beta_c, ee, epa), np.where(np.isnan(precip), np.nan, beta_c)
