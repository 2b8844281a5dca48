"""Actual ET for a station table."""

import numpy as np
import pandas as pd

from gridet.physics import Forcing, ModelSettings, TowerForest
from gridet.physics.days import DailyWeather, daily_et
from gridet.physics.model import fit_and_step
from gridet.physics.years import Years
from gridet.stations.land import surface_of
from gridet.stations.panel import Panel
from gridet.variables import COVERS


def add_actual_et(
    monthly: pd.DataFrame,
    model: ModelSettings,
    baseline: Years | None = None,
    forest: TowerForest | None = None,
) -> pd.DataFrame:
    """`monthly` with `beta_c`, `et` and `extra_water` in mm a month, and `cover` and `irrigated` as used.

    Args:
        monthly: `StationWeather.monthly`. Any `ndvi`, `cover` and `irrigated` columns are used.
        model: The method and its parameters.
        baseline: The first and last year that fix each station's climate. By default, its whole record.
        forest: What corrects the physics. By default, the bundled forest.
    """
    panel = Panel.of(monthly, "month")
    forcing, surface = Forcing(*map(panel.spread, Forcing._fields)), surface_of(panel, baseline)
    run = fit_and_step(panel.times, forcing, surface, model, baseline, forest)
    columns = {name: panel.gather(getattr(run.actual, name)) for name in ("beta_c", "et", "extra_water")}
    table = monthly.assign(**{name: values.astype(np.float32) for name, values in columns.items()})
    if model.method == "bc2021":
        return table
    classes = np.where(surface.cover.any(axis=0), surface.cover.argmax(axis=0), -1)
    return table.assign(
        cover=pd.Categorical.from_codes(classes[panel.stations], COVERS),
        irrigated=panel.gather(run.other.irrigated).astype(np.float32),
    )


def add_daily_et(daily: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """`StationWeather.daily` with `et` in mm a day, which adds up to that of `add_actual_et`'s `monthly`."""
    days, months = Panel.of(daily, "day"), Panel.of(monthly, "month")
    et = pd.DataFrame(months.spread("et"), columns=months.names).reindex(columns=days.names).to_numpy()
    weather = DailyWeather(*map(days.spread, DailyWeather._fields))
    return daily.assign(et=days.gather(daily_et(days.times, weather, months.times, et)))
