"""Figures of the result of `trend`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridet.analysis.statistics.significance import CLASSES
from gridet.analysis.trends.tables import (
    ANNUAL,
    each_period,
    regional_series,
    regional_trends,
    years_with_data,
)
from gridet.output.figures import INK, TEXT_POINTS, TWO_COLUMNS, new_figure
from gridet.output.panels import MOST_COLUMNS, lettered, map_grid, p_text
from gridet.output.styles import CATEGORIES, Classes, Diverging, Sequential, Style, shown_unit

_CLASS_LABELS = (
    "Decrease, p < 0.01",
    "Decrease, p < 0.05",
    "Not significant",
    "Increase, p < 0.05",
    "Increase, p < 0.01",
)
_SEASONS = {"MAM": "Mar–May", "JJA": "Jun–Aug", "SON": "Sep–Nov", "DJF": "Dec–Feb"}
_SHORT_NAMES = {"et": "ET", "eto": "Reference ET", "ndvi": "NDVI", "precip": "Rain"}


def map_styles(result: xr.Dataset, period: str = "year") -> dict[str, Style]:
    """The style of each map that is written as a GeoTIFF, by its annual name."""
    unit = period_unit(result, period)
    warm = unit in ("°C", "K")
    ramp = "cool-warm" if warm else "dry-wet"
    slope = Diverging(f"{unit} each year".strip(), ramp=ramp)
    p = Classes({0.01: "p < 0.01", 0.05: "p < 0.05", 1: "not significant"}, "purple", upper_bounds=True)
    return {
        "average": Sequential(unit, ramp="heat" if warm else "water"),
        "ols_slope": slope,
        "sen_slope": slope,
        "trend_class": Classes(dict(zip(CLASSES, _CLASS_LABELS, strict=True)), ramp),
        "ols_p": p,
        "mk_p": p,
    }


def period_unit(result: xr.Dataset, period: str = "year") -> str:
    """The unit of a "year" or a "season". A total names its span, so that its trend has another unit."""
    unit = shown_unit(result["average"].attrs).replace("degC", "°C")
    return f"{unit} a {period}" if unit and result.attrs["aggregate"] == "total" else unit


def trend_figures(result: xr.Dataset) -> Iterator[tuple[str, Figure]]:
    """Each figure with its file name, without a suffix."""
    periods, styles = dict(each_period(result)), map_styles(result)
    series, trends = regional_series(result).set_index("year"), regional_trends(result).set_index("period")
    titles = {"average": "Mean", "ols_slope": "Trend", "trend_class": "Significance"}
    if ANNUAL in trends.index:
        yield "regional_annual", _annual_series(series, trends.loc[ANNUAL], result)
    if "season" in result.dims and ANNUAL in trends.index:
        yield "regional_seasons", _season_series(series, trends.reindex(result["season"].values), result)
    span = "–".join(map(str, years_with_data(result)))
    rows = [([(title, result[name])], styles[name]) for name, title in titles.items()]
    yield "maps_annual", map_grid(rows, 3, heading := f"{_quantity(result)}, {span}")
    for dim in {"season", "decade"} & set(result.dims):
        labels = result[dim].values[-2 * MOST_COLUMNS :]
        styles = map_styles(result, "season" if dim == "season" else "year")
        rows = [
            (
                [(f"{title}, {_period_name(label)}", periods[label][name]) for label in labels],
                styles[name],
            )
            for name, title in titles.items()
        ]
        yield f"maps_{dim}s", map_grid(rows, title=heading)


def _period_name(label: str) -> str:
    return _SEASONS.get(label, label.replace("-", "–"))


def _axis_label(words: str, unit: str) -> str:
    return f"{words} ({unit})" if unit else words


def _quantity(result: xr.Dataset) -> str:
    return _SHORT_NAMES.get(result.attrs["variable"], result.attrs["quantity"])


def _draw_series(ax: Axes, series: pd.Series, trend: pd.Series, colour: str, unit: str) -> None:
    ax.plot(series.index, series, color=colour, marker="o", markersize=2.5, linewidth=1)
    ax.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 5, 10])  # type: ignore[call-arg]
    if np.isfinite(trend["ols_slope"]):
        years = series.dropna().index.to_numpy()
        slope = f"{trend['ols_slope']:+.3g}".replace("-", "−") + f" {unit}".rstrip()
        label = f"{slope} each year, R² = {trend['r2']:.2f}, {p_text(trend['ols_p'])}"
        line = trend["mean"] + trend["ols_slope"] * (years - years.mean())
        ax.plot(years, line, color=INK, linewidth=1, linestyle="--", label=label)
        _legend_above_data(ax)


def _legend_above_data(ax: Axes) -> None:
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.16 * (high - low))
    ax.legend(loc="upper left", frameon=False, fontsize=TEXT_POINTS)


def _annual_series(series: pd.DataFrame, trend: pd.Series, result: xr.Dataset) -> Figure:
    figure, (upper, lower) = new_figure(2, 1, (TWO_COLUMNS, 4.2), sharex=True)
    _draw_series(upper, series[ANNUAL], trend, CATEGORIES[0], unit := period_unit(result))
    upper.set_ylabel(_axis_label(_quantity(result), unit))
    colours = np.where(series["anomaly"] > 0, CATEGORIES[4], CATEGORIES[1])
    lower.bar(series.index, series["anomaly"], color=colours, width=0.7)
    lower.plot(series.index, series["cumulative_anomaly"], color=INK, linewidth=1.4)
    lower.axhline(0, color=INK, linewidth=0.6)
    lower.set_ylabel(_axis_label("Anomaly", unit.removesuffix(" a year")))
    lower.set_xlabel("Year")
    if trend["change_p"] < 0.05:
        label = f"Change after {trend['change_after']:.0f} (Pettitt, {p_text(trend['change_p'])})"
        lower.axvline(trend["change_after"] + 0.5, ymax=0.85, color=CATEGORIES[5], linestyle=":", label=label)
    else:
        lower.plot([], [], " ", label=f"No significant change point (Pettitt, {p_text(trend['change_p'])})")
    _legend_above_data(lower)
    lettered(
        [upper, lower],
        [
            f"Annual {result.attrs['aggregate']}, averaged over the region",
            "Anomaly (bars) and cumulative anomaly (line)",
        ],
    )
    return figure


def _season_series(series: pd.DataFrame, trends: pd.DataFrame, result: xr.Dataset) -> Figure:
    figure, axes = new_figure(2, 2, (TWO_COLUMNS, 4.4), sharex=True)
    titles, unit = [], period_unit(result, "season")
    for ax, (season, trend), colour in zip(axes.flat, trends.iterrows(), (2, 5, 1, 0), strict=True):
        _draw_series(ax, series[season], trend, CATEGORIES[colour], unit)
        ax.set_ylabel(_axis_label(_quantity(result), unit))
        share = (
            f", {trend['percent_of_year']:.1f}% of the year" if pd.notna(trend.get("percent_of_year")) else ""
        )
        titles.append(
            f"{_period_name(str(season))}: mean {trend['mean']:.4g} {unit.removesuffix(' a season')}".strip()
            + share
        )
    # Axes of one span, so that slopes can be compared by eye.
    span = max(np.ptp(ax.get_ylim()) for ax in axes.flat)
    for ax in axes.flat:
        low = np.mean(ax.get_ylim()) - span / 2
        low = max(low, 0) if series[trends.index].min(axis=None) >= 0 else low
        ax.set_ylim(low, low + span)
    for ax in axes[-1]:
        ax.set_xlabel("Year")
    lettered(list(axes.flat), titles)
    return figure
