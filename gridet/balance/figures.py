"""Figures of a balance."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gridet.balance.accounts import MEAN
from gridet.output.figures import TWO_COLUMNS, draw_map, new_figure
from gridet.output.styles import CATEGORIES, INK, Diverging, Sequential, Style

MOST_PANELS, MOST_BARS = 4, 20
RAIN, ET, RUNOFF, OTHER = CATEGORIES[:4]
STYLES: dict[str, Style] = {
    "precip": Sequential(unit="mm"),
    "et": Sequential(unit="mm"),
    "extra_water": Sequential(unit="mm", low=0, ramp="purple"),
    "rain_minus_et": Diverging(unit="mm"),
}


def periods_figure(table: pd.DataFrame) -> Figure:
    """Rain, ET and its interval through time, for the largest zones."""
    names = table.drop_duplicates("zone").nlargest(MOST_PANELS, "area_km2")["zone"]
    size = TWO_COLUMNS, 1.3 + 1.4 * len(names)
    figure, axes = new_figure(len(names), size=size, sharex=True, squeeze=False)
    for ax, name in zip(axes[:, 0], names, strict=True):
        _draw_periods(ax, table[(table["zone"] == name) & (table["period"] != MEAN)])
        ax.set_title(name, loc="left", color=INK)
    _add_key(figure, axes[0, 0])
    return figure


def zones_figure(table: pd.DataFrame) -> Figure:
    """The mean year of the largest zones, side by side."""
    means = table[table["period"] == MEAN].dropna(subset="et").nlargest(MOST_BARS, "area_km2")
    figure, ax = new_figure(size=(TWO_COLUMNS, 1.2 + 0.28 * len(means)))
    at, other = np.arange(len(means)), means["extra_water"]
    ax.barh(at - 0.2, means["precip"], 0.4, color=RAIN, label="Rain")
    ax.barh(at + 0.2, means["et"], 0.4, color=ET, label="ET")
    ax.barh(at + 0.2, other, 0.4, means["et"] - other, color=OTHER, label="ET from other water")
    ax.hlines(at + 0.2, means["et_lower"], means["et_upper"], INK, linewidth=0.8, label="90% interval of ET")
    ax.set_yticks(at, means["zone"])
    ax.set(xlabel="mm a year", ylim=(len(means) - 0.4, -0.6))
    ax.grid(False)
    _add_key(figure, ax)
    return figure


def maps_figure(maps: xr.Dataset) -> Figure:
    """The result of `balance_maps`."""
    rows, columns = maps["et"].shape
    figure, axes = new_figure(2, 2, (TWO_COLUMNS, 0.8 + 5.2 * np.clip(rows / columns, 0.3, 1.3)))
    for ax, (name, style) in zip(axes.flat, STYLES.items(), strict=True):
        draw_map(ax, maps[name], style, maps[name].attrs["long_name"])
    return figure


def _draw_periods(ax: Axes, rows: pd.DataFrame) -> None:
    """The year so far is left out: beside whole years it would look like a drought."""
    yearly = rows["period"].str.len().max() == len("2014")
    when = (rows["period"].astype(int) if yearly else pd.to_datetime(rows["period"])).to_numpy()
    if "days" in rows:
        step = "day" if rows["days"].max() == 1 else "ten-day period"
    else:
        rows, step = rows.where(rows["months"] == (12 if yearly else 1)), "year" if yearly else "month"
    look = {"marker": "o", "markersize": 2.5, "linewidth": 1.2} if yearly else {"linewidth": 0.7}
    ax.fill_between(
        when, rows["et_lower"], rows["et_upper"], color=ET, alpha=0.2, lw=0, label="90% interval of ET"
    )
    lines = {"precip": ("Rain", RAIN), "et": ("ET", ET), "extra_water": ("ET from other water", OTHER)}
    for name, (label, colour) in (lines | {"runoff": ("Runoff", RUNOFF)}).items():
        if name in rows:
            ax.plot(when, rows[name], color=colour, label=label, **look)
    ax.set(ylabel=f"mm a {step}", ylim=(0, None))
    if yearly:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _add_key(figure: Figure, ax: Axes) -> None:
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
