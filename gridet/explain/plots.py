"""Figures of an explanation. Those of SHAP values are shap's own plots, which need pyplot."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from gridet.explain.drivers import label
from gridet.explain.effects import importance
from gridet.explain.maps import LEADERS
from gridet.output.figures import COLUMN_AND_A_HALF, DPI, INK, TEXT_POINTS, TWO_COLUMNS, save_figure
from gridet.output.panels import map_grid
from gridet.output.styles import CATEGORIES, Classes, Diverging
from gridet.report.wording import rough

if TYPE_CHECKING:
    import shap

UNIT = "mm a month"
CAPTION = "SHAP explains the model, not nature."
# More points would only hide each other.
POINTS = 2000
COLUMNS = 3
DRIVER_COLOURS = {"rain": CATEGORIES[0], "temperature": CATEGORIES[5], "vegetation": CATEGORIES[2]}
OTHER_COLOURS = (
    CATEGORIES[1],
    CATEGORIES[4],
    CATEGORIES[3],
    CATEGORIES[6],
    CATEGORIES[7],
    "#882255",
    "#999933",
    "#bbbbbb",
)


def plot_ranking(explained: "shap.Explanation", title: str, path: Path) -> None:
    import shap

    count = len(explained.feature_names)
    with _pyplot_figure(title, path, size=(COLUMN_AND_A_HALF, 1 + 0.22 * count)) as (ax,):
        shap.plots.bar(_labelled(explained, len(explained)), max_display=count, ax=ax, show=False)
        ax.set_xlabel(f"Mean absolute SHAP value ({UNIT})")


def plot_beeswarm(explained: "shap.Explanation", title: str, path: Path) -> None:
    import shap

    count = len(explained.feature_names)
    with _pyplot_figure(title, path, size=(TWO_COLUMNS, 1.1 + 0.25 * count)) as (ax,):
        shap.plots.beeswarm(_labelled(explained), max_display=count, ax=ax, plot_size=None, s=3, show=False)
        ax.set_xlabel(f"SHAP value ({UNIT})")


def plot_dependence(explained: "shap.Explanation", title: str, effect: str, path: Path) -> None:
    """A panel for each feature that has an effect, with the value at which it changes sign."""
    import shap

    table = importance(explained)
    table = table.head(max(1, np.count_nonzero(table["mean_abs_shap"])))
    points, rows = _labelled(explained), -(-len(table) // COLUMNS)
    with _pyplot_figure(title, path, (TWO_COLUMNS, 0.6 + 1.75 * rows), rows, COLUMNS) as axes:
        for ax, feature, change in zip(axes, table["feature"], table["sign_change"], strict=False):
            shap.plots.scatter(
                points[:, label(feature)], hist=False, dot_size=2, x_jitter=0, alpha=0.5, ax=ax, show=False
            )
            ax.axhline(0, color=INK, linewidth=0.6)
            if np.isfinite(change):
                ax.axvline(change, color=CATEGORIES[5], linewidth=1, linestyle="--")
            verdict = (
                f"Changes sign at {rough(change)}" if np.isfinite(change) else "No single change of sign"
            )
            ax.set_title(verdict, loc="left")
            ax.set_xlabel(label(feature))
            ax.set_ylabel(f"{effect} ({UNIT})" if ax.get_subplotspec().is_first_col() else "")
        for ax in axes[len(table) :]:
            ax.remove()


def plot_contributions(maps: xr.Dataset, title: str, path: Path) -> None:
    """Each driver's mean contribution, on one scale, strongest driver first."""
    strength = maps["strength"].mean(("y", "x")).to_series().sort_values(ascending=False)
    drivers = strength.index[: max(1, np.count_nonzero(strength))]
    panels = [(driver.capitalize(), maps["contribution"].sel(driver=driver, drop=True)) for driver in drivers]
    save_figure(map_grid([(panels, Diverging(UNIT))], title=f"{title}. {CAPTION}"), path)


def plot_leading(maps: xr.Dataset, title: str, path: Path) -> None:
    groups = [
        ([(words.capitalize(), maps[name])], leading_style(maps, name))
        for name, (_, words) in LEADERS.items()
    ]
    save_figure(map_grid(groups, len(groups), f"{title}. {CAPTION}"), path)


def leading_style(maps: xr.Dataset, layer: str) -> Classes:
    """The drivers that lead somewhere. The three main ones keep their colours from run to run."""
    drivers = maps["driver"].values.tolist()
    others = dict(zip((name for name in drivers if name not in DRIVER_COLOURS), OTHER_COLOURS, strict=False))
    colours = others | DRIVER_COLOURS
    leading = maps[layer].values
    return Classes({at: (name, colours[name]) for at, name in enumerate(drivers) if (leading == at).any()})


def _labelled(explained: "shap.Explanation", count: int = POINTS) -> "shap.Explanation":
    """A sample of the rows, under the features' labels."""
    import shap

    rows = np.random.default_rng(0).permutation(len(explained))[:count]
    names = list(map(label, explained.feature_names))
    return shap.Explanation(
        explained.values[rows], explained.base_values[rows], explained.data[rows], feature_names=names
    )


@contextmanager
def _pyplot_figure(
    title: str, path: Path, size: tuple[float, float], rows: int = 1, columns: int = 1
) -> Iterator[Any]:
    from matplotlib import pyplot

    with pyplot.ioff():
        figure, axes = pyplot.subplots(
            rows, columns, figsize=size, dpi=DPI, layout="constrained", squeeze=False
        )
    try:
        yield axes.ravel()
        for ax in figure.axes:
            ax.tick_params(labelsize=TEXT_POINTS)
        figure.suptitle(title, color=INK, parse_math=False, wrap=True)
        figure.supxlabel(CAPTION, fontsize=TEXT_POINTS, color=INK)
        save_figure(figure, path)
    finally:
        pyplot.close(figure)
