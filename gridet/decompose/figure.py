"""A series above its components."""

from pathlib import Path

import numpy as np
import pandas as pd

from gridet.output.figures import INK, TWO_COLUMNS, new_figure, save_figure

MOST_PANELS = 16


def draw_components(components: pd.DataFrame, title: str, path: Path) -> None:
    """`components` has dates as its index. Modes that are zero throughout get no panel."""
    panels = [("series", components.sum(axis=1, skipna=False))]
    shown = [name for name in components.columns[:-1] if components[name].any()][: MOST_PANELS - 2]
    panels += [(name.replace("_", " "), components[name]) for name in [*shown, "residual"]]
    height = 0.8 + 0.55 * len(panels)
    figure, axes = new_figure(len(panels), size=(TWO_COLUMNS, height), sharex=True)
    # Fixed margins: fitting so many panels would take as long as drawing them.
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.14, 0.45 / height, 0.98, 1 - 0.3 / height)
    dates, variance = components.index.to_numpy(), panels[0][1].var()
    # A break in the line shows where dates are missing.
    spans = np.diff(dates)
    breaks = np.flatnonzero(spans > 1.5 * spans.min()) + 1 if len(spans) else np.array([], int)
    for ax, (name, values) in zip(axes, panels, strict=True):
        line = np.insert(dates, breaks, dates[breaks]), np.insert(values.to_numpy(), breaks, np.nan)
        ax.plot(*line, linewidth=0.7, color=INK if name == "series" else None)
        share = f"\n{values.var() / variance:.0%}" if name != "series" and variance > 0 else ""
        ax.set_ylabel(name + share, rotation=0, ha="right", va="center", color=INK)
        ax.yaxis.set_label_coords(-0.07, 0.5)
        ax.locator_params(axis="y", nbins=3)
        ax.margins(x=0.005)
    axes[0].set_title(title, loc="left", color=INK, parse_math=False)
    axes[-1].set_xlabel("Percentages: variance as a share of the series' variance", color=INK)
    save_figure(figure, path)
