"""The files of a stack's forecast and of its skill."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from gridet import output
from gridet.forecast.output.figures import shown_name, shown_step_unit
from gridet.forecast.output.tables import ForecastTables
from gridet.output.figures import INK, TEXT_POINTS, TWO_COLUMNS, new_figure, save_figure
from gridet.output.panels import lettered, map_grid
from gridet.output.styles import CATEGORIES, Diverging, Sequential, Style
from gridet.timesteps import period_labels


def write_maps(result: ForecastTables, folder: Path, figures: str | None) -> None:
    """All leads go into the NetCDF files and GeoTIFFs; the first, middle and last into the figures."""
    if isinstance(result.forecast, xr.Dataset):
        output.write_netcdf(result.forecast, folder / "forecast.nc")
        maps = result.forecast.isel(model=0, drop=True, missing_dims="ignore")
        style = Diverging() if result.variable.startswith("spi_") else Sequential()
        output.write_geotiff(maps["forecast"], folder / "forecast.tif", style)
        if figures:
            save_figure(forecast_maps(maps, result.variable, result.step), folder / f"forecast.{figures}")
    if result.skill is not None:
        output.write_netcdf(result.skill, folder / "skill.nc")
        model = result.skill.attrs["shown_model"]
        skill = result.skill["skill"].sel(model=model, drop=True).drop_attrs(deep=False)
        limit = max(Diverging().fitted(skill.to_numpy()).limit or 0, 0.05)
        output.write_geotiff(skill, folder / "skill.tif", Diverging(limit=limit))
        if figures:
            titles = [
                f"{lead} {result.step}{'s' * (lead != 1)} ahead" for lead in skill["lead"].values.tolist()
            ]
            group = _some(titles, skill), Diverging("1 − RMSE / RMSE of climatology", limit)
            title = f"Skill in forecasting {shown_name(result.variable)} ({model})"
            save_figure(map_grid([group], title=title), folder / f"skill.{figures}")


def forecast_maps(maps: xr.Dataset, variable: str, step: Any) -> Figure:
    """One model's forecast, its anomaly from any `usual`, and its interval's width, each on one scale."""
    dates, is_index = period_labels(maps.indexes["time"], step), variable.startswith("spi_")
    unit = shown_step_unit(maps["forecast"].attrs.get("units", ""), step) or " "
    rows: dict[str, tuple[xr.DataArray, Style]] = {
        "Forecast": (maps["forecast"], Diverging(unit) if is_index else Sequential(unit))
    }
    if "usual" in maps and not is_index:
        rows["Minus the usual"] = maps["forecast"] - maps["usual"], Diverging(unit)
    width = maps["upper"] - maps["lower"]
    rows[f"Width of {maps.attrs['level']:.0%} interval"] = width, Sequential(unit, low=0, ramp="purple")
    groups = [
        (_some([f"{words}, {date}" for date in dates], layers), style)
        for words, (layers, style) in rows.items()
    ]
    return map_grid(groups, title=f"Forecast of {shown_name(variable)}")


def regional_chart(means: pd.DataFrame, name: str, unit: str, level: float) -> Figure:
    """`means` has `forecast`, `lower` and `upper` by date. With `usual`, a second panel has the anomaly."""
    panels = {f"Forecast of {name}": means}
    if "usual" in means:
        panels["The same minus the usual"] = means.sub(means["usual"], axis=0)
    figure, axes = new_figure(1, len(panels), (TWO_COLUMNS, 2.5), squeeze=False)
    for ax, shown in zip(axes.flat, panels.values(), strict=True):
        band: dict[str, Any] = {"alpha": 0.2, "color": CATEGORIES[0], "label": f"{level:.0%} interval"}
        ax.fill_between(
            shown.index, shown["lower"], shown["upper"], linewidth=0 if len(shown) > 1 else 8, **band
        )
        ax.plot(shown["forecast"], marker="o", markersize=2.5, linewidth=1, label="forecast")
        if "usual" in shown:
            ax.plot(shown["usual"], color=INK, linestyle="--", marker="_", linewidth=0.8, label="usual")
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
        ax.set_ylabel(unit)
    lettered(list(axes.flat), list(panels))
    key = axes[0, 0].get_legend_handles_labels()
    figure.legend(*key, loc="outside lower center", ncols=3, frameon=False, fontsize=TEXT_POINTS)
    return figure


def _some(titles: list[str], maps: xr.DataArray) -> list[tuple[str, xr.DataArray]]:
    return [(titles[index], maps[index]) for index in sorted({0, (len(maps) - 1) // 2, len(maps) - 1})]
