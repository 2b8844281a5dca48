"""The named points and zones at which a stack is extracted."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.grid.vectors.features import attribute, is_vector, read_features
from gridet.tables.settings import TableSettings
from gridet.tables.sites import read_places

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


def named_points(
    source: Path | str | pd.DataFrame, select: str | None, field: str | None, table: TableSettings | None
) -> pd.DataFrame:
    """Station, lon and lat, from a table or a layer of points."""
    if hasattr(source, "crs") or (not isinstance(source, pd.DataFrame) and is_vector(Path(source))):
        return _points_of_layer(read_features(source, select, "points")[1], field)
    if select:
        raise InputError("--select picks among a layer's features. Leave it out, or shorten the table.")
    table = table or TableSettings()
    named = table.model_copy(update={"column": table.column | {"station": field}}) if field else table
    return read_places(source, named)


def _points_of_layer(layer: "GeoDataFrame", field: str | None) -> pd.DataFrame:
    import shapely

    if layer.crs is None or not (shapely.get_num_coordinates(layer.geometry.values) == 1).all():
        raise InputError(
            "--points needs a layer of single points with a coordinate system. For areas, use --zones."
        )
    lon, lat = shapely.get_coordinates(layer.to_crs(4326).geometry.values).T
    return read_places(pd.DataFrame({"station": _names(layer, field).to_numpy(), "lon": lon, "lat": lat}))


def named_zones(source: "Path | str | GeoDataFrame", select: str | None, field: str | None) -> "GeoDataFrame":
    """One row for each name, so that a district drawn as several features is one zone."""
    from gridet.grid import read_zones

    zones = read_zones(source, select)
    named = type(zones)({"name": _names(zones, field)}, geometry=zones.geometry)
    return named if named["name"].is_unique else named.dissolve("name", as_index=False, sort=False)


def _names(layer: "GeoDataFrame", field: str | None) -> pd.Series:
    """The stated attribute, else the likeliest one that tells the features apart, else their numbers."""
    if field is not None:
        return attribute(layer, field, "The layer").convert_dtypes().astype("str").fillna("unnamed")
    fields = {str(name).lower(): name for name in layer.columns if name != layer.geometry.name}
    ranked = sorted(
        fields, key=lambda key: (key != "name", "name" not in key, layer[fields[key]].dtype.kind != "O")
    )
    for key in ranked:
        column = layer[fields[key]]
        telling = column.dtype.kind == "O" or (
            column.dtype.kind == "i" and key.endswith(("id", "code", "zone"))
        )
        if telling and column.notna().all() and column.astype("str").is_unique:
            return column.astype("str")
    return pd.Series(np.arange(1, len(layer) + 1), layer.index).astype("str")
