"""A stack's means and volumes over zones."""

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.extraction.rows import Convert, refuse_too_many, row_labels
from gridet.analysis.zones import Zones, zone_means

VOLUME = "volume_m3"


def over_zones(stack: xr.DataArray, zones: Zones, convert: Convert, volumes: bool) -> pd.DataFrame:
    """A row for each zone and date: the mean, with `volumes` volume_m3, and the area that had data."""
    zones, rows, columns = zones.cropped()
    window = convert(stack[:, rows, columns])
    refuse_too_many(len(zones), len(window))
    mean, area = (part["values"].values for part in zone_means({"values": window}, zones))
    frame = pd.DataFrame(row_labels("zone", zones.names, window.indexes["time"]))
    frame[stack.name] = mean.ravel().astype(np.float32)
    if volumes:
        frame[VOLUME] = pd.array((mean * area / 1000).ravel().round(), "Int64")
    coverage = np.nan_to_num(area / zones.sizes[:, None])
    return frame.assign(area_km2=(area / 1e6).ravel().round(6), coverage=coverage.ravel().round(4))


def commonest(layer: xr.DataArray, zones: Zones, classes: np.ndarray) -> np.ndarray:
    """The class that covers most of each zone, in a stack of one map."""
    values = layer[0].compute()
    members = (values == xr.DataArray(classes, dims="class")).where(values.notnull())
    shares = zone_means({"shares": members}, zones)[0]["shares"].to_numpy()
    return np.where(np.isnan(shares).all(axis=1), np.nan, classes[shares.argmax(axis=1)])
