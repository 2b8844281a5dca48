"""The data that the page draws its maps and charts from."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from gridet.mapping import Run
from gridet.output.styles import Sequential
from gridet.report.basemap import Basemap
from gridet.report.layers import explored_layers, layer, total_unit
from gridet.report.overview import SEASON_NAMES, Overview
from gridet.report.thinning import Thinned, open_map, pack

# These two limits keep the page near 1.5 MB.
MOST_MEAN_CELLS = 60_000
MOST_VALUES = 400_000
OTHER_LAYERS = 14


def drawing_data(run: Run, overview: Overview, zones: GeoSeries | None = None) -> dict[str, Any]:
    """The page's data. Maps come from the run's GeoTIFFs, so the page and QGIS show the same numbers."""
    folder = run.folder / "geotiff"
    with open_map(folder / "et_mean.tif") as file:
        whole, basemap = file.read(1), Basemap(file.crs.to_wkt(), file.transform, file.shape)
    with open_map(folder / "unfamiliar.tif") as file:
        unfamiliar = file.read(1, masked=True).filled(0) == 1
    inside = np.isfinite(whole)
    fine = Thinned.to(inside, MOST_MEAN_CELLS)
    coarse = Thinned.to(inside, MOST_VALUES // (len(overview.series) + OTHER_LAYERS))

    def layout(cells: Thinned) -> dict[str, Any]:
        hatched = replace(cells, kept=cells.kept & cells.middles(unfamiliar))
        return cells.layout() | {"unfamiliar": hatched.layout()["runs"]}

    seasons = np.full((len(SEASON_NAMES), coarse.kept.sum()), np.nan)
    for index in np.flatnonzero(overview.seasons.notna()):
        seasons[index] = coarse.read(folder / f"et_{overview.seasons.index[index].lower()}.tif")[0][0]
    return {
        "basemap": {
            "frame": basemap.frame,
            "cellKm": run.settings.resolution / 1000,
            "outline": basemap.outline(run.folder),
            "stations": basemap.stations(run.folder),
            "zones": [] if zones is None else basemap.zones(zones),
            "graticule": basemap.graticule(),
            "lattice": [pack(degrees) for degrees in basemap.lattice()],
        },
        "fine": layout(fine),
        "coarse": layout(coarse),
        "mean": layer("Mean ET", whole[fine.cells], Sequential(total_unit(run))),
        "coarseMean": pack(whole[coarse.cells]),
        "seasons": layer("ET", seasons, Sequential("mm a season", low=0)),
        "layers": explored_layers(run, overview, coarse),
        "series": _columns(overview.series),
        "cycle": _columns(overview.cycle),
        "trend": _trend(overview) if overview.yearly else None,
    }


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    known = table.astype(float).round(2).astype(object).where(table.notna(), None)
    return {"labels": table.index.tolist(), **known.to_dict("list")}


def _trend(overview: Overview) -> list[float]:
    return (
        (overview.line.intercept + overview.line.slope * overview.series.index.astype(int)).round(2).tolist()
    )
