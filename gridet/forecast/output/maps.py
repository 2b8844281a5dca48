"""The files of a stack's forecast and of its skill."""

from pathlib import Path

import xarray as xr

from gridet.forecast.output.tables import ForecastTables
from gridet.output import write_geotiff, write_netcdf
from gridet.output.figures import draw_map, new_figure, save_figure
from gridet.output.styles import Diverging, Sequential, Style
from gridet.timesteps import period_labels


def write_maps(result: ForecastTables, folder: Path, figures: str | None) -> None:
    if isinstance(result.forecast, xr.Dataset):
        write_netcdf(result.forecast, folder / "forecast.nc")
        maps = result.forecast["forecast"]
        maps = maps.isel(model=0, drop=True) if "model" in maps.dims else maps
        style = Diverging() if result.variable.startswith("spi_") else Sequential()
        dates = period_labels(maps.indexes["time"], result.step)
        _write_layers(
            maps, style, [f"{result.variable}, {date}" for date in dates], folder / "forecast", figures
        )
    if result.skill is not None:
        write_netcdf(result.skill, folder / "skill.nc")
        maps = result.skill["skill"].sel(model=result.skill.attrs["shown_model"], drop=True)
        titles = [
            f"Skill of {result.skill.attrs['shown_model']} at lead {lead}" for lead in maps["lead"].values
        ]
        limit = max(Diverging().fitted(maps.to_numpy()).limit or 0, 0.05)
        _write_layers(maps.drop_attrs(deep=False), Diverging(limit=limit), titles, folder / "skill", figures)


def _write_layers(
    maps: xr.DataArray, style: Style, titles: list[str], stem: Path, figures: str | None
) -> None:
    """All leads as a GeoTIFF, and the first, middle and last as a figure."""
    write_geotiff(maps, stem.with_suffix(".tif"), style)
    if not figures:
        return
    shown = sorted({0, (len(maps) - 1) // 2, len(maps) - 1})
    figure, axes = new_figure(1, len(shown), squeeze=False)
    for ax, index in zip(axes.flat, shown, strict=True):
        draw_map(ax, maps[index], style, titles[index])
    save_figure(figure, stem.with_suffix(f".{figures}"))
