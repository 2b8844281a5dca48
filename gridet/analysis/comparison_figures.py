"""Figures of the result of `compare`."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from gridet.analysis.comparison.result import Comparison
from gridet.analysis.comparison.score_rows import series_moments
from gridet.analysis.comparison.tower_scores import TOWER
from gridet.analysis.statistics.scores import Moments, anomalies
from gridet.output.figures import INK, TEXT_POINTS, TWO_COLUMNS, new_figure
from gridet.output.panels import lettered, map_grid
from gridet.output.styles import CATEGORIES, Diverging, Sequential, Style

UNIT = "mm a month"
MOST_TOWER_FIGURES = 12
MAP_STYLES: dict[str, tuple[str, Style]] = {
    "r": ("Correlation, r", Sequential(" ", high=1, ramp="green")),
    "r_anomaly": ("r of anomalies", Diverging(" ", 1)),
    "bias": ("Bias", Diverging(UNIT)),
    "rmse": ("RMSE", Sequential(UNIT, low=0, ramp="heat")),
    "mae": ("MAE", Sequential(UNIT, low=0, ramp="heat")),
    "slope": ("Slope", Sequential(" ", ramp="purple")),
    "kge": ("KGE", Sequential(" ", high=1, ramp="green")),
    "rmse_anomaly": ("RMSE of anomalies", Sequential(UNIT, low=0, ramp="heat")),
}


def comparison_figures(result: Comparison) -> Iterator[tuple[str, str, Figure]]:
    """Each figure with its kind and the reference that it shows."""
    for name, maps in result.maps.items():
        yield "maps", name, _score_maps(maps, f"{result.name} against {name}")
        series = result.series[result.series["reference"] == name].set_index("date")
        yield "series", name, _regional(series["reference_et"].rename(name), series["et"].rename(result.name))
    towers = list(result.tower_series.groupby("station")) if len(result.tower_series) else []
    for station, part in towers[:MOST_TOWER_FIGURES]:
        yield "tower", str(station), _at_tower(str(station), part.set_index("date").drop(columns="station"))


def _score_maps(maps: xr.Dataset, title: str) -> Figure:
    panels = [([(label, maps[name])], style) for name, (label, style) in MAP_STYLES.items()]
    return map_grid(panels, 4, f"{title}, {maps.attrs['start']} to {maps.attrs['end']}")


def _regional(reference: pd.Series, values: pd.Series) -> Figure:
    figure, axes = new_figure(2, 2, (TWO_COLUMNS, 4.6), width_ratios=(2.4, 1))
    months = pd.DatetimeIndex(reference.index).month
    raw, anomaly = series_moments(reference, values, months)
    departures = [side * 0 + anomalies(side, months) for side in (reference, values)]
    for row, pair, moments, label in zip(
        axes, ([reference, values], departures), (raw, anomaly), ("ET", "Anomaly"), strict=True
    ):
        _draw_series(row[0], pair[0], {values.name: pair[1]}, label)
        _draw_scatter(row[1], pair[0], pair[1], moments, CATEGORIES[0])
    lettered(
        list(axes.flat),
        ["The region's mean", "Its months", "The same without the mean seasonal cycle", "Its anomalies"],
    )
    return figure


def _at_tower(station: str, part: pd.DataFrame) -> Figure:
    measured = part[TOWER].rename("Tower")
    products = part.drop(columns=TOWER).dropna(axis=1).iloc[:, : len(CATEGORIES)]
    columns = len(products.columns)
    if columns == 1:
        figure, axes = new_figure(1, 2, (TWO_COLUMNS, 2.5), width_ratios=(2.4, 1))
        wide, squares = axes[0], axes[1:]
    else:
        figure, axes = new_figure(2, columns, (TWO_COLUMNS, 4.8))
        wide, squares = axes[0, 0], axes[1]
        wide.set_subplotspec(wide.get_gridspec()[0, :])
        for ax in axes[0, 1:]:
            ax.remove()
    _draw_series(wide, measured, dict(products.items()), "ET")
    for ax, (_, values), colour in zip(squares, products.items(), CATEGORIES, strict=False):
        _draw_scatter(
            ax, measured, values, Moments.of(measured, values), colour, top=np.nanmax(part.to_numpy())
        )
    lettered([wide, *squares], [f"{station} (n = {len(part)})", *products.columns])
    return figure


def _draw_series(ax: Axes, reference: pd.Series, others: Mapping, label: str) -> None:
    # Months without data break the lines.
    months = pd.date_range(reference.index[0], reference.index[-1], freq="MS")
    dots: dict = (
        {"marker": "o", "markersize": 2.5} if len(months) <= 60 or len(reference) < len(months) else {}
    )
    lines = ax.plot(months, reference.reindex(months), color=INK, linewidth=1, **dots)
    for values, colour in zip(others.values(), CATEGORIES, strict=False):
        lines += ax.plot(months, values.reindex(months), color=colour, linewidth=1, **dots)
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=4, maxticks=9))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    ax.set_ylabel(f"{label} ({UNIT})")
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.15 * (high - low))
    ax.legend(
        lines,
        [reference.name, *others],
        loc="upper left",
        ncols=len(lines),
        frameon=False,
        fontsize=TEXT_POINTS,
    )


def _draw_scatter(
    ax: Axes, x: pd.Series, y: pd.Series, moments: Moments, colour: str, top: float = 0
) -> None:
    if not moments.count:
        ax.text(0.5, 0.5, "Needs two years", ha="center", color=INK, transform=ax.transAxes)
        return
    low, high = min(x.min(), y.min(), 0), max(x.max(), y.max(), top, 1e-3)
    limits = np.array([low, high]) + np.array([-0.04, 0.1]) * (high - low)
    ax.plot(limits, limits, color=INK, linewidth=0.7, linestyle="--")
    ax.plot(
        limits, moments.predicted + moments.slope * (limits - moments.observed), color=colour, linewidth=1
    )
    ax.scatter(x, y, 7, colour, alpha=0.6, linewidths=0)
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.grid(False)
    ax.set_xlabel(f"{x.name} ({UNIT})")
    ax.set_ylabel(f"{y.name} ({UNIT})")
    words = f"r = {moments.r:.2f}\nslope = {moments.slope:.2f}\nNSE = {moments.nse:.2f}\n"
    words += f"RMSE = {moments.rmse:.1f}\nMAE = {moments.mae:.1f}"
    ax.text(
        0.04,
        0.98,
        words.replace("-", "−").replace("nan", "–"),
        va="top",
        color=INK,
        transform=ax.transAxes,
    )
