"""The data that the page draws its maps and charts from."""

from typing import Any

import numpy as np
import pandas as pd

from gridet.mapping import Run
from gridet.output.styles import Diverging, Sequential
from gridet.report.basemap import Basemap
from gridet.report.overview import SEASON_NAMES, Overview
from gridet.report.thinning import Thinned, open_map, pack

# These two hold the page near a megabyte and a half.
MOST_MEAN_CELLS = 60_000
MOST_VALUES = 400_000
OTHER_LAYERS = 10
YEARLY = "mm a year"


def drawing_data(run: Run, overview: Overview) -> dict[str, Any]:
    """Maps come from the run's GeoTIFFs, so the page and QGIS show the same numbers."""
    folder = run.folder / "geotiff"
    with open_map(folder / "et_mean.tif") as file:
        whole, basemap = file.read(1), Basemap(file.crs.to_wkt(), file.transform, file.shape)
    inside = np.isfinite(whole)
    fine = Thinned.to(inside, MOST_MEAN_CELLS)
    coarse = Thinned.to(inside, MOST_VALUES // (len(overview.series) + OTHER_LAYERS))

    def layer(name: str) -> np.ndarray:
        return coarse.read(folder / f"{name}.tif")[0][0]

    bands, labels = coarse.read(folder / ("et_annual.tif" if overview.yearly else "et_monthly.tif"))
    steps = pd.DataFrame(bands, labels).reindex(overview.series.index).to_numpy(copy=True)
    steps[overview.filled_steps] = np.nan
    seasons = np.full((len(SEASON_NAMES), len(steps[0])), np.nan)
    for index in np.flatnonzero(overview.seasons.notna()):
        seasons[index] = layer(f"et_{overview.seasons.index[index].lower()}")
    rows, columns = coarse.cells
    lon, lat = basemap.lon_lat(columns + 0.5, rows + 0.5)
    return {
        "basemap": {
            "frame": basemap.frame,
            "cellKm": run.settings.resolution / 1000,
            "outline": basemap.outline(run.folder),
            "stations": basemap.stations(run.folder),
            "graticule": basemap.graticule(),
        },
        "fine": fine.layout(),
        "coarse": coarse.layout(),
        "mean": _coloured(whole[fine.cells], Sequential(YEARLY)),
        "seasons": _coloured(seasons, Sequential("mm a season", low=0)),
        "layers": {
            "steps": _coloured(steps, Sequential(YEARLY if overview.yearly else "mm a month")),
            "balance": _coloured(layer("rain_minus_et"), Diverging(YEARLY)),
            "extra": _coloured(layer("extra_water"), Sequential(YEARLY, low=0, ramp="purple")),
        },
        "anomaly": _scale(steps - whole[coarse.cells], Diverging(YEARLY)) if overview.yearly else None,
        "cell": {
            "mean": pack(whole[coarse.cells]),
            "unfamiliar": pack(layer("unfamiliar")),
            "lon": pack(lon),
            "lat": pack(lat),
        },
        "series": _columns(overview.series),
        "cycle": _columns(overview.cycle),
        "trend": _trend(overview) if overview.yearly else None,
    }


def _coloured(values: np.ndarray, style: Sequential | Diverging) -> dict[str, Any]:
    return {"values": pack(values), **_scale(values, style)}


def _scale(values: np.ndarray, style: Sequential | Diverging) -> dict[str, Any]:
    stops, colours = zip(*style.fitted(values).stops(), strict=True)
    return {"low": stops[0], "high": stops[-1], "colours": colours, "unit": style.unit}


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    known = table.astype(float).round(2).astype(object).where(table.notna(), None)
    return {"labels": table.index.tolist(), **known.to_dict("list")}


def _trend(overview: Overview) -> list[float]:
    return (
        (overview.line.intercept + overview.line.slope * overview.series.index.astype(int)).round(2).tolist()
    )
