"""The figures of a forecast and of a backtest."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from gridet.analysis.statistics.scores import Moments
from gridet.forecast.learners.predictors import evenly
from gridet.forecast.models.model import HINDCAST
from gridet.forecast.output.tables import ForecastTables
from gridet.output.figures import FAINT, INK, TEXT_POINTS, TWO_COLUMNS, new_figure, save_figure
from gridet.output.panels import lettered
from gridet.output.styles import CATEGORIES

MOST_PANELS = 6
MOST_POINTS = 3000
NAMES = {"et": "ET", "eto": "reference ET", "precip": "rain", "ndvi": "NDVI", "extra_water": "other water"}
MARKERS = "os^DvP"


def shown_name(variable: str) -> str:
    """A variable as a figure names it.

    >>> shown_name("et"), shown_name("spi_9"), shown_name("soil_water")
    ('ET', 'SPI-9', 'soil water')
    """
    return NAMES.get(variable) or variable.replace("spi_", "SPI-").replace("_", " ")


def shown_step_unit(unit: str, step: str) -> str:
    """The unit of one step's value; none for a pure number."""
    return {"1": "", "mm": f"mm a {step}", "degC": "°C"}.get(unit, unit)


def draw_figures(result: ForecastTables, folder: Path, suffix: str) -> None:
    drawings = []
    if isinstance(result.forecast, pd.DataFrame):
        drawings += [_forecast]
    if result.backtest is not None:
        drawings += [_taylor, _violin, _scatter, _leads if result.correlations is None else _correlations]
    for draw in drawings:
        save_figure(draw(result), folder / f"{draw.__name__.removeprefix('_')}.{suffix}")


def _quantity(result: ForecastTables) -> str:
    return _with_unit(shown_name(result.variable), result)


def _with_unit(words: str, result: ForecastTables) -> str:
    return f"{words} ({unit})" if (unit := shown_step_unit(result.unit, result.step)) else words


def _record(result: ForecastTables) -> str:
    """The figures' word for the true values. It is not "observed", since ET is usually modelled."""
    return "recorded" if result.skill is None else "mapped"


def _look(index: int) -> dict[str, Any]:
    return {
        "color": CATEGORIES[index % len(CATEGORIES)],
        "marker": MARKERS[index // len(CATEGORIES) % len(MARKERS)],
    }


def _legend(figure: Any, ax: Any) -> None:
    lines, labels = ax.get_legend_handles_labels()
    figure.legend(
        lines,
        labels,
        loc="outside right upper",
        frameon=False,
        fontsize=TEXT_POINTS,
        ncols=1 + len(labels) // 24,
    )


def _panels(count: int, size: tuple[float, float], **options: Any) -> tuple[Any, list[Any]]:
    columns = min(count, 3)
    rows = -(-count // columns)
    figure, axes = new_figure(
        rows, columns, (1 + size[0] * columns, 0.5 + size[1] * rows), squeeze=False, **options
    )
    for ax in axes.flat[count:]:
        ax.remove()
    return figure, list(axes.flat[:count])


def _first_lead(result: ForecastTables) -> tuple[dict[str, pd.DataFrame], str]:
    """Each model's rows at the shortest lead, and words for that lead."""
    assert result.backtest is not None
    lead = result.backtest["lead"].min()
    groups = result.backtest[result.backtest["lead"] == lead].groupby("model", sort=False)
    return {
        str(label): rows for label, rows in groups
    }, f"{lead} {result.step} ahead" if lead else f"same {result.step}"


def _forecast(result: ForecastTables) -> Any:
    assert isinstance(result.forecast, pd.DataFrame) and result.history is not None
    ahead, past = (
        frame.assign(station=frame.get("station", "")) for frame in (result.forecast, result.history)
    )
    stations = ahead["station"].unique()[:MOST_PANELS]
    figure, axes = _panels(len(stations), (8, 3) if len(stations) == 1 else (4.2, 3))
    for ax, station in zip(axes, stations, strict=True):
        seen, own = past[past["station"] == station], ahead[ahead["station"] == station]
        ax.plot(seen["date"], seen["observed"], color=INK, linewidth=1, label=_record(result))
        for index, (label, rows) in enumerate(
            own.assign(model=own.get("model", "forecast")).groupby("model", sort=False)
        ):
            ax.plot(rows["date"], rows["forecast"], markersize=3, label=label, **_look(index))
            if not index:
                band = {
                    "color": CATEGORIES[0],
                    "alpha": 0.2,
                    "linewidth": 0,
                    "label": f"{result.level:.0%} interval",
                }
                ax.fill_between(rows["date"], rows["lower"], rows["upper"], **band)
        ax.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        ax.set_title(station, loc="left", parse_math=False)
    axes[0].set_ylabel(_quantity(result))
    _legend(figure, axes[0])
    return figure


def _leads(result: ForecastTables) -> Any:
    assert result.scores is not None
    figure, axes = new_figure(1, 3, (TWO_COLUMNS, 2.6))
    labels = {
        "rmse": _with_unit("RMSE", result),
        "skill": "1 − RMSE / RMSE of climatology",
        "picp": "Share of values",
    }
    # Persistence can be bad enough to flatten the rest. Its errors are in the first panel all the same.
    least = result.scores.groupby("model")["skill"].min()
    flattens = least.get("persistence", 0) < least.drop("persistence", errors="ignore").min() - 0.2
    for ax, (column, words) in zip(axes, labels.items(), strict=True):
        for index, (label, rows) in enumerate(result.scores.groupby("model", sort=False)):
            style = "--" if str(label).endswith(HINDCAST) else "-"
            if not (flattens and (column, label) == ("skill", "persistence")):
                ax.plot(
                    rows["lead"], rows[column], style, markersize=2, linewidth=1, label=label, **_look(index)
                )
        ax.set(xlabel=f"Lead ({result.step}s ahead)", ylabel=words)
        ax.xaxis.get_major_locator().set_params(integer=True)
    skill = "Skill, without persistence" if flattens else "Skill"
    lettered(
        axes, [f"Error in {shown_name(result.variable)}", skill, f"Inside the {result.level:.0%} interval"]
    )
    axes[2].axhline(result.level, color=INK, linewidth=0.8)
    low, high = axes[2].get_ylim()
    axes[2].set_ylim(min(low, result.level - 0.05), max(high, result.level + 0.05))
    _legend(figure, axes[0])
    return figure


def _taylor(result: ForecastTables) -> Any:
    models, lead = _first_lead(result)
    figure, plain = new_figure(size=(TWO_COLUMNS, 4))
    plain.remove()
    ax = figure.add_subplot(projection="polar")
    points = {}
    for label, rows in models.items():
        moments = Moments.of(rows["observed"], rows["forecast"])
        ratio = np.sqrt(moments.predicted_variance / (moments.observed_variance or np.nan))
        points[label] = np.arccos(np.nan_to_num(moments.r)), np.nan_to_num(ratio)
    widest, reach = np.max([(np.pi / 2, 1.15), *points.values()], axis=0)
    angles, radii = np.meshgrid(np.linspace(0, widest, 90), np.linspace(0, 1.1 * reach, 60))
    errors = np.sqrt(np.maximum(1 + radii**2 - 2 * radii * np.cos(angles), 0))
    ax.clabel(
        ax.contour(angles, radii, errors, [0.25, 0.5, 0.75, 1], colors="#999999", linewidths=0.6), fontsize=8
    )
    ax.plot(0, 1, "*", color=INK, markersize=12, clip_on=False, label=_record(result))
    for index, (label, point) in enumerate(points.items()):
        ax.plot(*point, linestyle="", clip_on=False, label=label, **_look(index))
    ticks = np.array([-0.9, -0.6, -0.3, 0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99])
    ax.set_xticks(np.arccos(ticks), [f"{tick:g}" for tick in ticks])
    ax.set(xlim=(0, widest), ylim=(0, 1.1 * reach))
    ax.grid(color=FAINT)
    ax.set_xlabel(
        f"Spread, as a share of the {_record(result)}. Angles give r, and arcs the centred RMSE.", labelpad=16
    )
    ax.set_title(f"Taylor diagram, {lead}", loc="left", pad=18)
    _legend(figure, ax)
    return figure


def _violin(result: ForecastTables) -> Any:
    models, lead = _first_lead(result)
    series = {_record(result): next(iter(models.values()))["observed"]} | {
        label: rows["forecast"] for label, rows in models.items()
    }
    figure, ax = new_figure(size=(max(5.5, 2 + 0.45 * len(series)), 3.4))
    ax.violinplot(
        [values.iloc[evenly(len(values), MOST_POINTS)] for values in series.values()],
        showmedians=True,
        points=50,
    )
    ax.set_xticks(range(1, len(series) + 1), list(series), rotation=35, ha="right")
    ax.set_ylabel(_quantity(result))
    ax.set_title(f"The {_record(result)} and the forecast values, {lead}", loc="left")
    return figure


def _scatter(result: ForecastTables) -> Any:
    models, lead = _first_lead(result)
    figure, axes = _panels(min(len(models), 2 * MOST_PANELS), (3.1, 3.2), sharex=True, sharey=True)
    for ax, (label, rows) in zip(axes, models.items(), strict=False):
        shown = rows.iloc[evenly(len(rows), MOST_POINTS)]
        ax.plot(
            shown["observed"],
            shown["forecast"],
            ".",
            markersize=2,
            markeredgewidth=0,
            alpha=0.5,
            rasterized=True,
        )
        ax.axline((rows["observed"].mean(),) * 2, slope=1, color=INK, linewidth=0.8)
        ax.set_title(f"{label}, R² {Moments.of(rows['observed'], rows['forecast']).nse:.2f}", loc="left")
    figure.supxlabel(f"{_record(result).capitalize()} {_quantity(result)}", size=TEXT_POINTS)
    figure.supylabel(_with_unit(f"Forecast, {lead}", result), size=TEXT_POINTS)
    return figure


def _correlations(result: ForecastTables) -> Any:
    assert result.correlations is not None
    matrix = result.correlations.set_index("variable")
    figure, ax = new_figure(size=(3 + 0.55 * len(matrix), 2 + 0.55 * len(matrix)))
    figure.colorbar(ax.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto"), label="Pearson's r")
    for (row, column), value in np.ndenumerate(matrix.to_numpy()):
        ax.text(
            column,
            row,
            f"{value:.2f}",
            ha="center",
            va="center",
            color="white" if abs(value) > 0.6 else INK,
        )
    ax.set_xticks(range(len(matrix)), matrix.columns, rotation=35, ha="right", parse_math=False)
    ax.set_yticks(range(len(matrix)), matrix.index, parse_math=False)
    ax.grid(False)
    return figure
