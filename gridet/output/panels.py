"""Figures of several lettered panels."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridet.output.figures import INK, draw_map, new_figure
from gridet.output.styles import Classes, Style

MapGroup = tuple[Sequence[tuple[str, xr.DataArray]], Style]
_MOST_PIXELS = 500
_MAP_INCHES = 2.8


def p_text(p: float) -> str:
    """A p value as a figure shows it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def lettered(axes: Sequence[Axes], titles: Sequence[str]) -> None:
    """Title the panels (a), (b) and so on."""
    for ax, letter, title in zip(axes, ascii_lowercase, titles, strict=False):
        ax.set_title(f"({letter}) {title}", loc="left", fontsize=10, color=INK, y=1)


def map_grid(groups: Sequence[MapGroup], across: int = 1, title: str = "") -> Figure:
    """Groups of titled maps, `across` groups to a row. A group's maps share their colours and one key."""
    first, size = groups[0][0][0][1], len(groups[0][0])
    stretch = 1 / max(np.cos(np.radians(first["y"].values.mean())), 0.2) if first.rio.crs.is_geographic else 1
    rows, columns = len(groups) // across, size * across
    width, height = _MAP_INCHES, _MAP_INCHES * np.clip(stretch * first.shape[0] / first.shape[1], 0.45, 1.3)
    # Laid out by hand, in inches: matplotlib's own layout draws every map twice, and cuts keys short.
    left, top, bottom, below = 0.6, 0.7 if title else 0.35, 0.35, 0.4
    beside, right = 1.0 if size == 1 else 0.12, 1.9 if isinstance(groups[-1][1], Classes) else 1.0
    page = left + columns * (width + beside) - beside + right, top + rows * (height + below) - below + bottom
    figure, axes = new_figure(rows, columns, page, squeeze=False)
    figure.set_layout_engine(None)
    edges = left / page[0], bottom / page[1], 1 - right / page[0], 1 - top / page[1]
    figure.subplots_adjust(*edges, wspace=beside / width, hspace=below / height)
    figure.suptitle(title, y=1 - 0.12 / page[1], color=INK, size=11)
    every = slice(None, None, max(1, min(max(first.shape) // _MOST_PIXELS, min(first.shape) // 2)))
    for group_axes, (maps, style) in zip(axes.reshape(-1, size), groups, strict=True):
        arrays = [array.isel(y=every, x=every) for _, array in maps]
        style = style.fitted(np.stack(arrays))
        for ax, array in zip(group_axes, arrays, strict=True):
            draw_map(ax, array, style, legend=ax is group_axes[-1])
            ax.label_outer()
    lettered(list(axes.flat), [label for maps, _ in groups for label, _ in maps])
    return figure
