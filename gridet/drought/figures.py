"""The figures of `gridet drought`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gridet.drought import classes
from gridet.drought.fitting import BOUND
from gridet.drought.indices import label, split_name
from gridet.drought.results import DRY_CLASSES, Drought
from gridet.drought.satellite import Agreement
from gridet.output.figures import INK, new_figure
from gridet.output.panels import lettered, map_grid
from gridet.output.styles import CATEGORIES

COLOURS = [colour for _, _, colour in classes.STYLE.entries()]


def drought_figures(result: Drought) -> Iterator[tuple[str, "Figure"]]:
    """Two figures for each kind of index, with a panel for each scale, and one for each satellite product."""
    known = [name for name in result.names if (result.areas["index"] == name).any()]
    for kind in dict.fromkeys(split_name(name)[0] for name in known):
        names = [name for name in known if split_name(name)[0] == kind]
        yield f"{kind}_series", _series(result, names)
        if result.table is None and result.places > 1:
            rows = [
                (row, classes.STYLE)
                for row in zip(*(class_maps(result, name) for name in names), strict=True)
            ]
            yield f"{kind}_maps", map_grid(rows)
        elif result.table is not None and result.indices["lon"].count() > 2:
            yield f"{kind}_maps", _station_maps(result, names)
    for number, (product, agreement) in enumerate(result.satellites.items(), 1):
        yield f"satellite_{number}", _satellite(product, agreement)


def class_maps(result: Drought, name: str) -> list[tuple[str, xr.DataArray]]:
    """The titled classes in the latest month, and in the one when the dry classes were deepest and widest."""
    areas = result.areas[result.areas["index"] == name]
    depth = areas[DRY_CLASSES].to_numpy() @ [3, 2, 1]
    maps = []
    for word, date in (("latest", areas["date"].iloc[-1]), ("driest", areas["date"].iloc[depth.argmax()])):
        codes = classes.classify(result.indices[name].sel(time=date, drop=True).compute())
        title = f"{label(name)}, {word}: {date:%Y-%m}"
        maps.append(
            (
                title,
                codes.where(codes != classes.NO_CLASS).drop_attrs(deep=False).assign_attrs(long_name=title),
            )
        )
    return maps


def _margins(figure: Figure, left: float, right: float, top: float, bottom: float, **spaces: float) -> None:
    """In inches. matplotlib's own layout would take as long as the drawing."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, **spaces)


def _series(result: Drought, names: list[str]) -> Figure:
    """One place is in drought wholly or not at all, so it gets no panels of area."""
    columns = min(result.places, 2)
    figure, axes = new_figure(len(names), columns, (12, 1 + 1.9 * len(names)), squeeze=False, sharex=True)
    _margins(figure, left=0.45, right=0.2, top=0.35, bottom=0.7, hspace=0.3, wspace=0.09)
    months, titles = result.regional["date"].to_numpy(), []
    for (left, *right), name in zip(axes, names, strict=True):
        index = result.regional[name]
        left.fill_between(months, index.clip(upper=0), step="post", color=COLOURS[0], linewidth=0)
        left.fill_between(months, index.clip(lower=0), step="post", color=COLOURS[-2], linewidth=0)
        left.set(ylim=(-BOUND - 0.1, BOUND + 0.1), yticks=[-2, -1, 0, 1, 2], xmargin=0)
        titles.append(label(name) + " of the region" * len(right))
        for ax in right:
            areas = result.areas[result.areas["index"] == name].set_index("date").reindex(months)
            shares = 100 * areas[DRY_CLASSES].to_numpy().T
            ax.stackplot(months, shares, step="post", colors=COLOURS, labels=classes.NAMES[:3], linewidth=0)
            ax.set(ylim=(0, 100), xmargin=0)
            titles.append(f"Area in drought by {label(name)}, %")
    lettered(list(axes.flat), titles)
    if columns > 1:
        figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="lower right", ncols=3, frameon=False)
    return figure


def _station_maps(result: Drought, names: list[str]) -> Figure:
    lon, lat = result.indices["lon"], result.indices["lat"]
    figure, axes = new_figure(
        2, len(names), (3.4 * len(names) + 2, 6), squeeze=False, sharex=True, sharey=True
    )
    _margins(figure, left=0.8, right=1.7, top=0.35, bottom=0.55, hspace=0.15, wspace=0.06)
    maps = [pair for row in zip(*(class_maps(result, name) for name in names), strict=True) for pair in row]
    size = np.clip(3000 / len(lon), 6, 70)
    for ax, (_, codes) in zip(axes.flat, maps, strict=True):
        known = codes.notnull().to_numpy()
        colours = [COLOURS[int(code) - classes.CODES[0]] for code in codes.to_numpy()[known]]
        ax.scatter(lon[known], lat[known], size, colours, edgecolors=INK, linewidths=0.5)
        ax.set(
            xlabel="Longitude", ylabel="Latitude", aspect=1 / max(np.cos(np.radians(float(lat.mean()))), 0.2)
        )
        ax.grid(False)
        ax.label_outer()
    lettered(list(axes.flat), [title for title, _ in maps])
    dots: Any = [Line2D([], [], marker="o", ls="", mfc=colour, mec=INK, mew=0.5, ms=8) for colour in COLOURS]
    figure.legend(dots, classes.NAMES, loc="center right", frameon=False, fontsize=9)
    return figure


def _satellite(product: str, agreement: Agreement) -> Figure:
    regional = agreement.regional.dropna("time", how="all")
    names = [str(name) for name, array in regional.items() if array.notnull().any()]
    figure, axes = new_figure(len(names), 2, (11, 1 + 2.1 * len(names)), squeeze=False, width_ratios=(4, 1))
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
        axes[0, 0].lines, ["Gauges", product], loc="outside upper right", ncols=2, frameon=False
    )
    key.get_texts()[1].set_parse_math(False)
    return figure
