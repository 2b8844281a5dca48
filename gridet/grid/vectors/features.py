"""Features of shapefiles, GeoPackages and GeoJSON, picked by layer and attribute."""

import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyogrio
import shapely
from geopandas import GeoDataFrame, GeoSeries
from pyogrio.errors import DataLayerError, DataSourceError

from gridet.errors import InputError
from gridet.grid.settings import WGS84
from gridet.settings import suggestion

Vectors: TypeAlias = Path | str | GeoDataFrame | GeoSeries | shapely.Geometry
Selection = str | Mapping[str, Any] | None
Kind = Literal["polygons", "points"]

VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".fgb", ".gml")
# A layer's geometry type may be "unknown", so layers are picked by ruling out these other types.
_OTHER_KINDS = {"polygons": ("Point", "Line"), "points": ("Polygon", "Line")}


def read_features(
    source: Vectors, select: Selection = None, kind: Kind = "polygons", encoding: str | None = None
) -> tuple[str, GeoDataFrame]:
    """The source's name in messages, and its selected features as they are stored.

    `kind` picks among a file's layers. `encoding` is that of a shapefile's attributes; without it they are
    in the one that the file declares, else UTF-8. A bare shapely geometry is in degrees of WGS84.
    """
    wanted = _parse_selection(select)
    if isinstance(source, shapely.Geometry):
        source = GeoSeries([source], crs=WGS84)
    if isinstance(source, GeoSeries):
        source = GeoDataFrame(geometry=source)
    if isinstance(source, pd.DataFrame):
        name, features = "The boundary", source
    else:
        name, features = str(source), _read_layer(Path(source), wanted, kind, encoding)
    for field, values in wanted.items():
        features = _pick(features, field, values, name)
    return name, features


def attribute(features: GeoDataFrame, field: str, name: str) -> pd.Series:
    """The values of `field`, which may be typed in any case."""
    fields = {str(column).lower(): column for column in features.columns if column != features.geometry.name}
    if field.lower() not in fields:
        known = ", ".join(map(str, fields.values())) or "none"
        raise InputError(f"{name} has no attribute '{field}'. It has: {known}.")
    return features[fields[field.lower()]]


def feature_names(layer: GeoDataFrame, field: str | None) -> pd.Series:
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


def is_vector(source: Any) -> bool:
    """Whether a path or an object holds features, rather than a raster or a table."""
    if not isinstance(source, str | Path):
        return isinstance(source, GeoDataFrame | GeoSeries | shapely.Geometry)
    path = Path(source)
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        return bool(_addresses(path))
    return path.suffix.lower() in VECTOR_SUFFIXES


def _parse_selection(select: Selection) -> dict[str, Any]:
    if not isinstance(select, str):
        return dict(select or {})
    field, equals, value = select.partition("=")
    if not equals:
        raise InputError(f"Cannot pick a feature by '{select}'. Write FIELD=VALUE, such as NAME=Ebro.")
    return {field.strip(): value.strip()}


def _read_layer(path: Path, wanted: dict[str, Any], kind: Kind, encoding: str | None) -> GeoDataFrame:
    """The file's one layer of that kind, or the one that `wanted` names; that key is used up."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path of the {kind}.")
    try:
        layers = {
            str(layer): address
            for address in _addresses(path)
            for layer, geometry in pyogrio.list_layers(address)
            if geometry is not None
        }
        if len(layers) > 1:
            layers = _choose_layer(path, layers, wanted.pop("layer", None), kind)
        if not layers:
            raise InputError(f"{path} holds no {kind}. Give a shapefile, GeoPackage or GeoJSON of them.")
        [(layer, address)] = layers.items()
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            encoding = _attribute_encoding(address, layer, encoding)
            return pyogrio.read_dataframe(address, layer, encoding, force_2d=True, on_invalid="fix")
    except UnicodeDecodeError as error:
        raise InputError(
            f"The attributes of {path} are not in {encoding or 'the encoding that it declares'}. State the "
            "true one, as in --encoding gbk or --encoding cp1252, or write it in the shapefile's .cpg."
        ) from error
    except (DataSourceError, DataLayerError, zipfile.BadZipFile) as error:
        reason = str(error).partition(";")[0].rstrip(".")
        raise InputError(
            f"Cannot read {path} as a shapefile, GeoPackage or GeoJSON: {reason}. "
            "A shapefile needs its .shx, .dbf and .prj files beside it; a broken download needs repeating."
        ) from error


def _attribute_encoding(address: str, layer: str, stated: str | None) -> str | None:
    """The encoding to read a shapefile in. Without one, GDAL would take Latin-1 and garble the text."""
    info = pyogrio.read_info(address, layer, encoding=stated if address.lower().endswith(".shp") else None)
    if info["driver"] != "ESRI Shapefile":
        return None
    return stated.upper() if stated else None if info["encoding"] == "UTF-8" else "UTF-8"


def _addresses(path: Path) -> list[str]:
    """The addresses to open. People zip whole folders, but GDAL looks only at the top of a zip file."""
    if path.suffix.lower() != ".zip":
        return [str(path)]
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
    return [f"/vsizip/{path}/{name}" for name in members if name.lower().endswith(VECTOR_SUFFIXES)]


def _choose_layer(path: Path, layers: dict[str, str], chosen: str | None, kind: Kind) -> dict[str, str]:
    if chosen is not None:
        if chosen not in layers:
            raise InputError(f"{path} has no layer '{chosen}'. {suggestion(chosen, layers)}")
        return {chosen: layers[chosen]}
    fitting = {
        layer: address
        for layer, address in layers.items()
        if not any(word in pyogrio.read_info(address, layer)["geometry_type"] for word in _OTHER_KINDS[kind])
    }
    if len(fitting) > 1:
        raise InputError(
            f"{path} holds several layers: {', '.join(fitting)}. "
            f"Select one, as in layer={next(iter(fitting))}."
        )
    return fitting


def _pick(features: GeoDataFrame, field: str, values: Any, name: str) -> GeoDataFrame:
    column = attribute(features, field, name)
    text = column.astype(str).str.strip()
    if isinstance(values, str):
        values = [values] if (text == values).any() else values.split(",")
    keep = np.zeros(len(features), bool)
    for value in (str(value).strip() for value in np.atleast_1d(values)):
        if pd.api.types.is_numeric_dtype(column):
            matches = column == pd.to_numeric(value, errors="coerce")
        else:
            matches = text.str.casefold() == value.casefold()
        if not matches.any():
            known = text.dropna().unique()
            raise InputError(
                f"{name} has no feature with {field} = {value}. Its values include: {', '.join(known[:20])}."
            )
        keep |= matches.to_numpy()
    return features[keep]
