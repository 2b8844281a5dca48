"""The house style for figures: a journal's widths and lettering, at 300 dpi.

Make a figure with `new_figure`, leave its font sizes alone, and save it with `save_figure`. Nothing here
touches pyplot or changes matplotlib's global settings.
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from pyproj import Transformer
from rasterio.features import shapes

from gridet import grid
from gridet.output.styles import CATEGORIES, INK, Classes, Diverging, Sequential, Style

FAINT = "#d9d9d9"
DPI = 300
# 90, 140 and 190 mm, in inches.
ONE_COLUMN, COLUMN_AND_A_HALF, TWO_COLUMNS = WIDTHS = tuple(mm / 25.4 for mm in (90, 140, 190))
TEXT_POINTS, TITLE_POINTS = 7, 8
# A page cannot show a PDF, so a vector figure leaves a picture of itself in this folder, for the report.
PREVIEWS = "previews"
SCREEN_DPI = 200
# matplotlib's own font has no Chinese, and it takes missing letters from whichever of these is installed.
CHINESE_FONTS = {"Microsoft YaHei", "PingFang SC", "Heiti TC", "Noto Sans CJK SC", "WenQuanYi Micro Hei"}


class PlainFigure(Figure):
    """A figure whose text is never markup, whether it is saved or shown in a notebook."""

    def draw(self, renderer: Any) -> None:
        _set_lettering(self)
        _show_text_as_typed(self)
        super().draw(renderer)


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from `Figure.subplots`, which takes `options`.

    `size` is in inches, and is scaled to the nearest of `WIDTHS`.
    """
    size = size or (COLUMN_AND_A_HALF if columns == 1 else TWO_COLUMNS, 0.6 + 2.4 * rows)
    figure = PlainFigure(journal_size(size), DPI, layout="constrained", facecolor="white")
    axes = figure.subplots(rows, columns, **options)
    for ax in figure.axes:
        ax.set_prop_cycle(color=CATEGORIES)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(INK)
        ax.spines[:].set_linewidth(0.6)
        ax.tick_params(colors=INK, labelsize=TEXT_POINTS, width=0.6, length=2.5)
        ax.grid(axis="y", color=FAINT, linewidth=0.6)
        ax.set_axisbelow(True)
    return figure, axes


def journal_size(size: tuple[float, float]) -> tuple[float, float]:
    """The same shape at the nearest of a journal's widths, in inches."""
    width = min(WIDTHS, key=lambda width: abs(width - size[0]))
    return width, size[1] * width / size[0]


def draw_map(
    ax: Axes, array: xr.DataArray, style: Style | None = None, title: str = "", legend: bool = True
) -> Any:
    """Draw a (y, x) array with its key, and meridians and parallels. The axes are in the array's CRS."""

    array = grid.north_up(array)
    crs, transform = grid.placement(array)
    values = np.asarray(array, float)
    style = (style or Sequential()).fitted(values)
    (west, north), (east, south) = transform @ (0, 0), transform @ values.shape[::-1]
    stretch = 1 / max(np.cos(np.radians((south + north) / 2)), 0.2) if crs.is_geographic else 1
    place: dict[str, Any] = {
        "extent": (west, east, south, north),
        "interpolation": "nearest",
        "aspect": stretch,
    }
    if isinstance(style, Classes):
        keys, _, colours = zip(*style.entries(), strict=True)
        known = values <= keys[-1] if style.upper_bounds else np.isin(values, keys)
        ranks = np.where(known, np.searchsorted(keys, values), np.nan)
        image = ax.imshow(ranks, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(keys) - 0.5, **place)
    else:
        image = ax.imshow(values, *_ramp(style), **place)
    if legend:
        draw_key(
            ax.inset_axes((1.03, 0.08, 0.04, 0.84)), style, values, style.unit or array.attrs.get("units", "")
        )
    _draw_outline(ax, np.isfinite(values), transform)
    _draw_graticule(ax, crs, (west, south, east, north))
    ax.set_title(title, loc="left", color=INK)
    return image


def draw_key(ax: Axes, style: Style, values: np.ndarray, unit: str, columns: int = 0) -> None:
    """The key to a fitted style, in the strip `ax`: upright, or lying if its classes are given `columns`."""
    if isinstance(style, Classes):
        _, labels, colours = zip(*style.entries(), strict=True)
        patches = [Patch(facecolor=colour, edgecolor=INK, linewidth=0.4) for colour in colours]
        side: Any = "upper center" if columns else "center left"
        look: dict[str, Any] = {"borderaxespad": 0, "borderpad": 0, "labelspacing": 0.3, "handlelength": 1.4}
        ax.legend(patches, labels, loc=side, ncols=columns or 1, frameon=False, fontsize=TEXT_POINTS, **look)
        ax.set_axis_off()
        return
    ramp, limits = _ramp(style)
    beyond = (values < limits.vmin).any() + 2 * (values > limits.vmax).any()
    bar = ax.figure.colorbar(
        ScalarMappable(limits, ramp),
        ax,
        extend=("neither", "min", "max", "both")[beyond],
        orientation="horizontal" if columns else "vertical",
        ticks=MaxNLocator(5, steps=[1, 2, 5, 10]),
    )
    bar.set_label(readable_unit(unit), color=INK, labelpad=2)
    ax.tick_params(colors=INK, labelsize=TEXT_POINTS, width=0.6, length=2.5, pad=2)
    ax.spines[:].set_visible(False)


def save_figure(figure: Figure, path: Path | str) -> Path:
    """Save in the format that the suffix names (png, pdf or svg), with all text as it was typed."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    _set_lettering(figure)
    _show_text_as_typed(figure)
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if path.suffix == ".png" else {}
    # Journals refuse matplotlib's default Type 3 fonts.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)  # a box stands in its place
        figure.savefig(path, dpi=DPI, **options)
        if path.suffix != ".png":
            preview_of(path).parent.mkdir(exist_ok=True)
            figure.savefig(preview_of(path), dpi=SCREEN_DPI)
    return path


def preview_of(path: Path) -> Path:
    """Where the picture of a vector figure lies."""
    return path.parent / PREVIEWS / f"{path.stem}.webp"


def _set_lettering(figure: Figure) -> None:
    """No text is larger than a journal prints it, whichever library drew it."""
    titles = set(figure.texts)
    for ax in figure.axes:
        titles.update(
            child for child in ax.get_children() if isinstance(child, Text) and child not in ax.texts
        )
    for text in figure.findobj(Text):
        text.set_fontsize(min(float(text.get_fontsize()), TITLE_POINTS if text in titles else TEXT_POINTS))


def _show_text_as_typed(figure: Figure) -> None:
    """Names come from users: they may be Chinese, or hold the $ that starts matplotlib's formulas."""
    families = ["DejaVu Sans", *sorted(CHINESE_FONTS.intersection(get_font_names()))]
    formulas = {  # the ticks of log axes, and of other libraries' plots
        label
        for ax in figure.axes
        for axis in (ax.xaxis, ax.yaxis)
        if axis.get_scale() != "linear" or not isinstance(figure, PlainFigure)
        for label in axis.findobj(Text)
        if label is not axis.label
    }
    for text in figure.findobj(Text):
        text.set_fontfamily(families)
        if text not in formulas:
            text.set_parse_math(False)
            text.set_wrap(text.get_wrap() and "$" not in text.get_text())  # wrapping parses it regardless


def readable_unit(unit: str) -> str:
    """A file's unit as all figures write it.

    >>> readable_unit("mm/year each year"), readable_unit("degC")
    ('mm a year each year', '°C')
    """
    return re.sub(r"/(day|month|season|year)\b", r" a \1", unit).replace("degC", "°C")


def _ramp(style: Sequential | Diverging) -> tuple[LinearSegmentedColormap, Normalize]:
    stops, colours = zip(*style.stops(), strict=True)
    return LinearSegmentedColormap.from_list(style.ramp, colours), Normalize(stops[0], stops[-1])


def _draw_outline(ax: Axes, valid: np.ndarray, transform: Any) -> None:
    """Pale cells would otherwise melt into the page."""
    areas = shapes(valid.astype(np.uint8), valid, transform=transform)
    rings = [ring for area, _ in areas for ring in area["coordinates"]]
    ax.add_collection(LineCollection(rings, colors=INK, linewidths=0.5), autolim=False)


def _draw_graticule(ax: Axes, crs: Any, bounds: tuple[float, float, float, float]) -> None:
    ax.grid(False)
    ax.spines[:].set(visible=True, color=FAINT, linewidth=0.6)
    project = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    west, south, east, north = project.transform_bounds(*bounds, direction="INVERSE")
    east += 360 * (east < west)
    ticks: tuple[dict[float, str], dict[float, str]] = ({}, {})
    if np.isfinite([west, south, east, north]).all():
        lines = 5 if ax.bbox.width / ax.figure.dpi > 2 else 4
        spans = ((west, east), (south, north))
        for axis, letters in enumerate(("WE", "SN")):
            along = np.linspace(*spans[1 - axis], 50) + np.ptp(spans[1 - axis]) * np.linspace(-0.1, 0.1, 50)
            for degrees in MaxNLocator(lines, steps=[1, 2, 5, 10]).tick_values(*spans[axis]):
                level = np.full_like(along, degrees)
                line = project.transform(*((along, level) if axis else (level, along.clip(-90, 90))))
                ax.plot(*line, color=FAINT, linewidth=0.5, zorder=-1, scalex=False, scaley=False)
                crossing = np.interp(bounds[1 - axis], line[1 - axis], line[axis], np.nan, np.nan)
                clear = 0.05 * (bounds[axis + 2] - bounds[axis])  # of a neighbouring panel's labels
                if bounds[axis] + clear <= crossing <= bounds[axis + 2] - clear:
                    degrees = round((degrees + 180) % 360 - 180, 6)
                    ticks[axis][crossing] = (
                        f"{abs(degrees):g}°{letters[int(degrees > 0)] * bool(degrees % 180)}"
                    )
    ax.set_xticks(list(ticks[0]), list(ticks[0].values()))
    ax.set_yticks(list(ticks[1]), list(ticks[1].values()))
    ax.tick_params(length=0, colors=INK, labelsize=TEXT_POINTS)
