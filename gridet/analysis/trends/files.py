"""The folder that `gridet trend` writes."""

from pathlib import Path

import xarray as xr

from gridet.analysis.trend_figures import map_styles, trend_figures
from gridet.analysis.trends.tables import ANNUAL, class_areas, each_period, regional_series, regional_trends
from gridet.output import write_geotiff, write_netcdf
from gridet.output.figures import save_figure
from gridet.output.tables import write_csv


def write_trend(result: xr.Dataset, folder: Path, figures: str | None = "png") -> None:
    """Write the result of `trend`. `figures` is their format, or None to leave them out."""
    write_netcdf(result, folder / "trend.nc")
    write_csv(class_areas(result), folder / "areas.csv", decimals=4)
    write_csv(regional_series(result), folder / "regional_series.csv", decimals=5)
    write_csv(regional_trends(result), folder / "regional_trends.csv")
    for label, period in each_period(result):
        for name, style in map_styles(result).items():
            if label == ANNUAL:
                write_geotiff(period[name], folder / "geotiff" / f"{name}.tif", style)
            elif not name.endswith("_p"):
                write_geotiff(period[name], folder / "geotiff" / f"{name}_{label}.tif", style)
    for name, figure in trend_figures(result) if figures else ():
        save_figure(figure, folder / f"{name}.{figures}")
