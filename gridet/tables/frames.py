"""Series that come as pandas, geopandas or xarray objects, as the plain table that the reader takes."""

from typing import Any

import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.errors import InputError
from gridet.variables import PLACE


def as_table(source: Any, name: str = "value") -> Any:
    """A DataFrame for a Series, a GeoDataFrame, or an xarray object of (time) or (time, station).

    Paths, DataFrames and maps come back as they are. `name` heads values that have no name of their own.

    >>> as_table(pd.Series([3.0], pd.to_datetime(["2001-05-01"])), "precip")
            date  precip
    0 2001-05-01     3.0
    """
    if isinstance(source, xr.DataArray | xr.Dataset):
        return _from_xarray(source, name)
    if isinstance(source, pd.Series):
        source = source.rename(name if source.name is None else source.name)
        return (source.rename_axis("date") if source.index.nlevels == 1 else source).reset_index()
    if isinstance(source, GeoDataFrame):
        return _from_points(source)
    return source


def _from_xarray(source: xr.DataArray | xr.Dataset, name: str) -> Any:
    arrays = {source.name or name: source} if isinstance(source, xr.DataArray) else dict(source.data_vars)
    dated = [dim for dim in source.dims if dim in source.coords and source[dim].dtype.kind == "M"]
    time = next(iter(dated), "time" if "time" in source.dims else None)
    series = {key: array for key, array in arrays.items() if time in array.dims and "bnds" not in array.dims}
    others = {dim for array in series.values() for dim in array.dims} - {time}
    if not series or len(others) > 1:
        return source
    series |= {key: array for key, array in arrays.items() if key in PLACE}
    names = {time: "date"} | dict.fromkeys(others, "station")
    table = xr.Dataset(series).to_dataframe([*others, time]).reset_index().rename(columns=names)
    units = {key: array.attrs.get("units", "1") for key, array in series.items() if key not in PLACE}
    kept = [key for key in table if key in ("station", "date", "longitude", "latitude", *PLACE, *series)]
    return table[kept].rename(columns={key: f"{key} ({unit})" for key, unit in units.items() if unit != "1"})


def _from_points(source: GeoDataFrame) -> pd.DataFrame:
    table = pd.DataFrame(source.drop(columns=source.geometry.name))
    if {"lon", "lat"} <= set(table) or not (source.geom_type.dropna() == "Point").all():
        return table
    if source.crs is None:
        raise InputError("The table's points have no coordinate system. Give it one with `set_crs`.")
    points = source.geometry.to_crs(4326)
    return table.assign(lon=points.x, lat=points.y)
