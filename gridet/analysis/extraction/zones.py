"""A stack's means and volumes over named polygons."""

import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.analysis.extraction.rows import Convert, feature_names, refuse_too_many, row_labels, window_span
from gridet.grid import read_zones
from gridet.grid.geometry import Geometry
from gridet.grid.vectors.boundary import outline_in
from gridet.grid.vectors.features import Vectors
from gridet.grid.zones import Weights, polygon_weights, weighted_sums

VOLUME = "volume_m3"


def named_zones(source: Vectors, select: str | None, field: str | None, encoding: str | None) -> GeoDataFrame:
    """One row for each name, so that a district drawn as several features is one zone."""
    zones = read_zones(source, select, encoding=encoding)
    named = GeoDataFrame({"name": feature_names(zones, field)}, geometry=zones.geometry)
    return named if named["name"].is_unique else named.dissolve("name", as_index=False, sort=False)


def over_zones(stack: xr.DataArray, zones: GeoDataFrame, convert: Convert, volumes: bool) -> pd.DataFrame:
    """A row for each zone and date: the mean, with `volumes` volume_m3, and the area that had data."""
    geometry = Geometry.of(stack)
    shares, sizes = polygon_weights(geometry, outline_in(zones, geometry.crs))
    down, across = window_span(shares.row), window_span(shares.column)
    window, cells = convert(stack[:, down, across]), (shares.row - down.start, shares.column - across.start)
    refuse_too_many(len(zones), len(window))
    areas = shares.weight * geometry.window(down, across).areas()[cells]
    totals, covered = weighted_sums(window, Weights(shares.place, *cells, areas), len(zones))
    frame = pd.DataFrame(row_labels("zone", zones["name"], window.indexes["time"]))
    in_grid = (
        np.bincount(shares.place, shares.weight, len(zones)),
        np.bincount(shares.place, areas, len(zones)),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        frame[stack.name] = (totals / covered).ravel().astype(np.float32)
        coverage = np.nan_to_num(covered * (in_grid[0] / sizes / in_grid[1])[:, None])
    if volumes:
        frame[VOLUME] = pd.array(np.where(covered > 0, totals / 1000, np.nan).ravel().round(), "Int64")
    return frame.assign(area_km2=(covered / 1e6).ravel().round(6), coverage=coverage.ravel().round(4))
