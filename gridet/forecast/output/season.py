"""An outlook's first season over the region, in words."""

import pandas as pd
import xarray as xr

from gridet.analysis.periods import regional_mean
from gridet.forecast.outlook.members import CLASSES

SEASON_MONTHS = 3
NAMES = {"et": "ET", "extra_water": "ET from other water"}


def season_sentences(forecast: xr.Dataset, variable: str) -> list[str]:
    """One for each depth in the forecast.nc of an outlook of `variable`."""
    season = forecast.isel(time=slice(SEASON_MONTHS))
    if "model" in season.dims:
        season = season.sel(model="outlook")
    span = " to ".join(dict.fromkeys(pd.DatetimeIndex(season["time"][[0, -1]]).strftime("%Y-%m")))
    sentences = []
    for depth, name in NAMES.items():
        amount, prefix = ("forecast", "") if depth == variable else (depth, f"{depth}_")
        total = float(regional_mean(season[amount].sum("time", skipna=False)))
        odds = (float(regional_mean(season[f"{prefix}chance_{kind}"][-1])) for kind in CLASSES)
        listed = ", ".join(f"{chance:.0%} {kind}" for chance, kind in zip(odds, CLASSES, strict=True))
        sentences.append(f"{name} for {span}: {total:.0f} mm, and the mean cell's chances are {listed}.")
    return sentences
