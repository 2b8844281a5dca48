"""The run folder's tables and outlines."""

import json
from pathlib import Path

import pandas as pd
import shapely

from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.weather.network import Network
from gridet.output.tables import write_csv

DECIMALS = 4


def write_station_files(inputs: Inputs, stations: pd.DataFrame, network: Network, folder: Path) -> None:
    write_csv(stations, folder / "stations.csv", step="month", decimals=DECIMALS)
    write_csv(inputs.weather.changes, folder / "changes.csv", step=inputs.readings.step, decimals=DECIMALS)
    outline = shapely.orient_polygons(inputs.boundary.geometry.iloc[0])
    _write_features(folder / "boundary.geojson", [(outline, {"name": inputs.config.title})])
    points = shapely.points(network.stations.lon, network.stations.lat)
    details = (
        {"station": name, "elevation": height}
        for name, height in zip(network.names, network.stations.elevation, strict=True)
    )
    _write_features(folder / "stations.geojson", list(zip(points, details, strict=True)))


def _write_features(path: Path, features: list[tuple[shapely.Geometry, dict]]) -> None:
    entries = [
        {"type": "Feature", "properties": details, "geometry": shape.__geo_interface__}
        for shape, details in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": entries}), encoding="utf-8")
