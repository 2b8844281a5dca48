"""A stack's series at named points."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from geopandas import GeoDataFrame

from gridet.analysis.extraction.rows import Convert, refuse_too_many, row_labels, window_span
from gridet.errors import InputError
from gridet.grid.geometry import Geometry
from gridet.grid.vectors.features import feature_names, is_vector, read_features
from gridet.tables.settings import TableSettings
from gridet.tables.sites import read_places


def named_points(
    source: Path | str | pd.DataFrame, select: str | None, field: str | None, table: TableSettings
) -> pd.DataFrame:
    """Station, lon and lat, from a table or a layer of points."""
    if hasattr(source, "crs") or (not isinstance(source, pd.DataFrame) and is_vector(Path(source))):
        return _points_of_layer(read_features(source, select, "points", table.encoding)[1], field)
    if select:
        raise InputError("--select picks among a layer's features. Leave it out, or shorten the table.")
    named = table.model_copy(update={"column": table.column | {"station": field}}) if field else table
    return read_places(source, named)


def _points_of_layer(layer: GeoDataFrame, field: str | None) -> pd.DataFrame:
    if layer.crs is None or not (shapely.get_num_coordinates(layer.geometry.values) == 1).all():
        raise InputError(
            "--points needs a layer of single points with a coordinate system. For areas, use --zones."
        )
    lon, lat = shapely.get_coordinates(layer.to_crs(4326).geometry.values).T
    return read_places(
        pd.DataFrame({"station": feature_names(layer, field).to_numpy(), "lon": lon, "lat": lat})
    )


def values_at(
    stack: xr.DataArray, lon: np.ndarray, lat: np.ndarray, convert: Convert | None = None
) -> pd.DataFrame:
    """The series of the cell that holds each point, as dates by points; NaN outside the stack."""
    inside, rows, columns = Geometry.of(stack).pixels_at(lon, lat)
    down, across = window_span(rows), window_span(columns)
    window = convert(stack[:, down, across]) if convert else stack[:, down, across]
    refuse_too_many(len(lon), len(window))
    series = np.full((len(window), len(lon)), np.nan, np.float32)
    if len(inside) and len(window):
        cells = np.s_[:, rows - down.start, columns - across.start]
        series[:, inside] = window.data.vindex[cells].T.compute() if window.chunks else window.data[cells]
    return pd.DataFrame(series, window.indexes["time"], copy=False)


def at_points(stack: xr.DataArray, points: pd.DataFrame, convert: Convert | None = None) -> pd.DataFrame:
    """`values_at` `points` (station, lon, lat), with a row for each point and date."""
    series = values_at(stack, points["lon"].to_numpy(), points["lat"].to_numpy(), convert)
    where = {name: points[name].to_numpy().repeat(len(series)) for name in ("lon", "lat")}
    rows = row_labels("station", points["station"], series.index)
    return pd.DataFrame(rows | where | {stack.name: series.to_numpy().T.ravel()})
