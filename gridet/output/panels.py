"""Figures of several lettered panels."""

import textwrap
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridet.output.figures import INK, TITLE_POINTS, WIDTHS, draw_key, draw_map, new_figure
from gridet.output.styles import Classes, Style

MapGroup = tuple[Sequence[tuple[str, xr.DataArray]], Style]
MOST_COLUMNS = 4
_MOST_PIXELS = 500
# In inches.
_LEFT, _GAP, _LINE, _LETTER, _KEY, _CLASS, _TALLEST = 0.42, 0.14, 0.135, 0.062, 0.46, 1.25, 2.6


def p_text(p: float) -> str:
    """A p value as a figure shows it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def lettered(axes: Sequence[Axes], titles: Sequence[str], letters_in_line: int = 200) -> None:
    """Title the panels (a), (b) and so on."""
    for ax, letter, title in zip(axes, ascii_lowercase, titles, strict=False):
        words = textwrap.fill(f"({letter}) {title}", letters_in_line)
        ax.set_title(words, loc="left", fontsize=TITLE_POINTS, color=INK, y=1, pad=4)


def map_grid(groups: Sequence[MapGroup], across: int = 1, title: str = "") -> Figure:
    """Groups of as many titled maps, `across` groups to a row.

    A group's maps share their colours, and one key under them. A long group runs on over several rows.
    """
    first, size = groups[0][0][0][1], len(groups[0][0])
    deep = -(-size // MOST_COLUMNS)
    wide = -(-size // deep)
    page = WIDTHS[min(wide * across, len(WIDTHS)) - 1]
    titles = [label for maps, _ in groups for label, _ in maps]
    # Laid out by hand, in inches: matplotlib's own layout draws every map twice, and cuts keys short.
    step = (page - _LEFT) / (wide * across)
    letters = int((width := step - _GAP) / _LETTER)
    height = min(width * np.clip(_shape(first), 0.45, 1.6), _TALLEST)
    above = 0.1 + _LINE * max(len(textwrap.wrap(f"(a) {label}", letters)) for label in titles)
    key_columns = max(1, int(wide * step / _CLASS))
    classes = max(len(style.classes) if isinstance(style, Classes) else 0 for _, style in groups)
    key = max(_KEY, 0.1 + _LINE * -(-classes // key_columns))
    heading = [part for line in title.splitlines() for part in textwrap.wrap(line, int(page / _LETTER))]
    block, top = deep * (above + height) + 0.2 + key, 0.08 + _LINE * len(heading)
    length = top + block * -(-len(groups) // across)
    figure, spare = new_figure(size=(page, length))
    spare.remove()
    figure.set_layout_engine(None)
    figure.suptitle("\n".join(heading), y=1 - 0.06 / length, color=INK)

    def add_axes(left: float, down: float, inches: float, tall: float) -> Axes:
        return figure.add_axes((left / page, 1 - (down + tall) / length, inches / page, tall / length))

    every, axes = slice(None, None, max(1, min(max(first.shape) // _MOST_PIXELS, min(first.shape) // 2))), []
    for number, (maps, style) in enumerate(groups):
        left, down = _LEFT + number % across * wide * step, top + number // across * block
        arrays = [array.isel(y=every, x=every) for _, array in maps]
        style = style.fitted(values := np.stack(arrays))
        for place, array in enumerate(arrays):
            row, column = divmod(place, wide)
            axes.append(add_axes(left + column * step, down + above + row * (above + height), width, height))
            draw_map(axes[-1], array, style, legend=False)
            axes[-1].tick_params(labelleft=not (column or number % across), labelbottom=place + wide >= size)
        middle, down = left + (wide * step - _GAP) / 2, down + block - key + 0.04
        bar = min(wide * step - 3 * _GAP, 2.6)
        unit = style.unit or arrays[0].attrs.get("units", "")
        draw_key(add_axes(middle - bar / 2, down, bar, 0.08), style, values, unit, key_columns)
    lettered(axes, titles, letters)
    return figure


def _shape(array: xr.DataArray) -> float:
    """A map's height over its width."""
    stretch = 1 / max(np.cos(np.radians(array["y"].values.mean())), 0.2) if array.rio.crs.is_geographic else 1
    return stretch * array.shape[0] / array.shape[1]
