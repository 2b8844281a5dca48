"""What an outlook adds to a forecast: the chances of a low, normal or high season."""

from functools import partial

import pandas as pd
import xarray as xr

from gridet.analysis.periods import regional_mean
from gridet.forecast.outlook.members import CLASSES
from gridet.forecast.output.season import NAMES, SEASON_MONTHS
from gridet.output.panels import map_grid
from gridet.output.styles import Sequential
from gridet.report.parts import Columns, Figure, Section, Table
from gridet.report.wording import capital, joined, month, number, percent

METHOD = (
    "The outlook starts from the last month's soil water and greenness, and runs the model on the weather of "
    "each past year. Low, normal and high are the thirds of past years' totals, so with no news each has a "
    "chance of 33%. The interval is the spread of those years, and does not hold the map's own error."
)


def outlook_section(forecast: xr.Dataset, variable: str) -> Section:
    """From the forecast.nc of an outlook of `variable`."""
    maps = forecast.sel(model="outlook") if "model" in forecast.dims else forecast
    dates = maps.indexes["time"].strftime("%Y-%m")
    last = min(SEASON_MONTHS, len(dates)) - 1
    span = " to ".join(dict.fromkeys(map(month, dates[[0, last]])))
    tables, groups = {}, []
    for depth, name in NAMES.items():
        amount, prefix = ("forecast", "") if depth == variable else (depth, f"{depth}_")
        odds = {kind: maps[f"{prefix}chance_{kind}"] for kind in CLASSES}
        layers = {"total": maps[amount].cumsum("time", skipna=False), **odds}
        means = pd.DataFrame({key: regional_mean(layer).values for key, layer in layers.items()})
        if depth == variable or means["total"].max() > 0:
            tables[depth] = means.assign(date=dates)
            panels = [(f"{name}: {kind}", 100 * layer[last]) for kind, layer in odds.items()]
            groups.append((panels, Sequential("chance, %", 0, 100, "purple")))
    season = tables[variable].iloc[last]
    chances = joined(f"{percent(season[kind])} {kind}" for kind in CLASSES)
    finding = f"For a typical cell's {NAMES[variable]} in {span}, the chances are {chances}."
    columns: Columns = {
        "date": ("Through", str),
        "total": ("Total (mm)", partial(number, decimals=1)),
        **{kind: (f"Chance of {kind}", percent) for kind in CLASSES},
    }
    first, *others = (
        Table.of(table, f"The outlook for {NAMES[depth]}. Totals run from {month(dates[0])}.", columns)
        for depth, table in tables.items()
    )
    caption = (
        f"The chances of a low, normal or high total for {span}. Land with no other water counts as normal."
    )
    drawn = Figure.of(map_grid(groups, title=capital(span)), caption)
    return Section(finding, [METHOD], [first, drawn], [*others])
