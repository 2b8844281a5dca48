"""The figures of `gridet drought`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gridet.drought import classes
from gridet.drought.fitting import BOUND
from gridet.drought.maps import class_map, months_of, telling_months
from gridet.drought.recipes import label, split_name
from gridet.drought.results import DRY_CLASSES, Drought
from gridet.drought.satellite import Agreement
from gridet.output.figures import INK, TEXT_POINTS, TWO_COLUMNS, new_figure
from gridet.output.panels import MOST_COLUMNS, lettered, map_grid
from gridet.output.styles import CATEGORIES

COLOURS = [colour for _, _, colour in classes.STYLE.entries()]


def drought_figures(result: Drought, periods: Sequence[pd.Period] = ()) -> Iterator[tuple[str, Figure]]:
    """Series and maps for each kind of index, maps of each month or year in `periods`, and each satellite."""
    known = [name for name in result.names if (result.areas["index"] == name).any()]
    mappable = result.places > 1 if result.table is None else result.indices["lon"].count() > 2
    for kind in dict.fromkeys(split_name(name)[0] for name in known):
        names = [name for name in known if split_name(name)[0] == kind]
        yield f"{kind}_series", _series(result, names)
        if not mappable:
            continue
        telling = {name: telling_months(result.regional, result.areas, name) for name in names}
        rows = [
            [_titled(result, name, telling[name][word], word) for name in names]
            for word in ("latest", "driest")
        ]
        yield f"{kind}_maps", _maps(result, rows)
        for period in periods:
            months = months_of(result, period)
            if period.freqstr == "M":
                yield (
                    f"{kind}_maps_{period}",
                    _maps(result, [[_titled(result, name, months[0]) for name in names]]),
                )
                continue
            for name in names:
                yield (
                    f"{name}_maps_{period}",
                    _maps(result, [[_titled(result, name, month) for month in months]]),
                )
    for number, (product, agreement) in enumerate(result.satellites.items(), 1):
        yield f"satellite_{number}", _satellite(product, agreement)


def _titled(result: Drought, name: str, month: pd.Timestamp, word: str = "") -> tuple[str, xr.DataArray]:
    layer = class_map(result, name, month, word)
    return layer.attrs["long_name"], layer


def _maps(result: Drought, rows: Sequence[Sequence[tuple[str, xr.DataArray]]]) -> Figure:
    if result.table is None:
        return map_grid([(row, classes.STYLE) for row in rows])
    return _station_maps(result, [panel for row in rows for panel in row], min(len(rows[0]), MOST_COLUMNS))


def _margins(figure: Figure, left: float, right: float, top: float, bottom: float, **spaces: float) -> None:
    """In inches. matplotlib's own layout would take as long as the drawing."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, **spaces)


def _series(result: Drought, names: list[str]) -> Figure:
    """One place is in drought wholly or not at all, so it gets no panels of area."""
    columns = min(result.places, 2)
    figure, axes = new_figure(
        len(names), columns, (TWO_COLUMNS, 0.6 + 1.3 * len(names)), squeeze=False, sharex=True
    )
    _margins(figure, left=0.35, right=0.15, top=0.25, bottom=0.5, hspace=0.35, wspace=0.12)
    months, titles = result.regional["date"].to_numpy(), []
    for (left, *right), name in zip(axes, names, strict=True):
        index = result.regional[name]
        left.fill_between(months, index.clip(upper=0), step="post", color=COLOURS[0], linewidth=0)
        left.fill_between(months, index.clip(lower=0), step="post", color=COLOURS[-2], linewidth=0)
        driest = telling_months(result.regional, result.areas, name)["driest"]
        lowest = index[result.regional["date"] == driest]
        left.plot([driest], lowest, "o", color=INK, markersize=3.5, clip_on=False, label="driest month")
        events = result.regional_events[result.regional_events["index"] == name]
        for worst in events.nlargest(1, "severity").itertuples():
            end = worst.end + pd.DateOffset(months=1)
            left.axvspan(
                worst.start, end, color=CATEGORIES[1], alpha=0.3, lw=0, zorder=0, label="worst drought"
            )
        left.set(ylim=(-BOUND - 0.1, BOUND + 0.1), yticks=[-2, -1, 0, 1, 2], xmargin=0)
        titles.append(label(name) + " of the region" * len(right))
        for ax in right:
            areas = result.areas[result.areas["index"] == name].set_index("date").reindex(months)
            shares = 100 * areas[DRY_CLASSES].to_numpy().T
            ax.stackplot(months, shares, step="post", colors=COLOURS, labels=classes.NAMES[:3], linewidth=0)
            ax.set(ylim=(0, 100), xmargin=0)
            titles.append(f"Area in drought by {label(name)}, %")
    lettered(list(axes.flat), titles)
    corners: Any = "lower left", "lower right"
    for ax, corner in zip(axes[0], corners, strict=False):
        key = ax.get_legend_handles_labels()
        figure.legend(*key, loc=corner, ncols=3, frameon=False, fontsize=TEXT_POINTS)
    return figure


def _station_maps(result: Drought, maps: Sequence[tuple[str, xr.DataArray]], columns: int) -> Figure:
    lon, lat = result.indices["lon"], result.indices["lat"]
    rows = -(-len(maps) // columns)
    size_inches = TWO_COLUMNS, 0.9 + rows * min(2.4, 6 / columns)
    figure, axes = new_figure(rows, columns, size_inches, squeeze=False, sharex=True, sharey=True)
    _margins(figure, left=0.55, right=0.1, top=0.25, bottom=0.75, hspace=0.2, wspace=0.06)
    for ax in axes.flat[len(maps) :]:
        ax.remove()
    size = np.clip(1200 / len(lon), 3, 30)
    for ax, (_, codes) in zip(axes.flat, maps, strict=False):
        known = codes.notnull().to_numpy()
        colours = [COLOURS[int(code) - classes.CODES[0]] for code in codes.to_numpy()[known]]
        ax.scatter(lon[known], lat[known], size, colours, edgecolors=INK, linewidths=0.5)
        ax.set(
            xlabel="Longitude", ylabel="Latitude", aspect=1 / max(np.cos(np.radians(float(lat.mean()))), 0.2)
        )
        ax.grid(False)
        ax.label_outer()
    lettered(list(axes.flat), [title for title, _ in maps])
    dots: Any = [Line2D([], [], marker="o", ls="", mfc=colour, mec=INK, mew=0.5, ms=5) for colour in COLOURS]
    figure.legend(dots, classes.NAMES, loc="lower center", ncols=4, frameon=False, fontsize=TEXT_POINTS)
    return figure


def _satellite(product: str, agreement: Agreement) -> Figure:
    regional = agreement.regional.dropna("time", how="all")
    names = [str(name) for name, array in regional.items() if array.notnull().any()]
    figure, axes = new_figure(
        len(names), 2, (TWO_COLUMNS, 0.5 + 1.5 * len(names)), squeeze=False, width_ratios=(4, 1)
    )
    months, titles = pd.DatetimeIndex(agreement.regional["time"]), []
    for (left, right), name in zip(axes, names, strict=True):
        gauges, satellite = agreement.regional[name].to_numpy()
        for values, colour in zip((gauges, satellite), CATEGORIES, strict=False):
            left.plot(months, values, color=colour, linewidth=0.9)
        left.set_xlim(*regional["time"].to_numpy()[[0, -1]])
        right.scatter(gauges, satellite, 6, INK, alpha=0.5, linewidths=0)
        right.axline((0, 0), slope=1, color=INK, linewidth=0.6)
        right.set(xlabel="Gauges", ylabel="Satellite")
        r = agreement.scores.loc[agreement.scores["variable"] == name, "r"].iloc[-1]
        titles += ["Rain, mm a month" if name == "precip" else label(name), f"r = {r:.2f}"]
    lettered(list(axes.flat), titles)
    key = figure.legend(
        axes[0, 0].lines,
        ["Gauges", product],
        loc="outside upper right",
        ncols=2,
        frameon=False,
        fontsize=TEXT_POINTS,
    )
    key.get_texts()[1].set_parse_math(False)
    return figure
