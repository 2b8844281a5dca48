"""What `gridet drought` does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr
from geopandas import GeoDataFrame

from gridet import grid
from gridet.drought.at_stations import station_drought
from gridet.drought.gauges import OWN_COLUMNS, monthly_gauges
from gridet.drought.grids import monthly_grids
from gridet.drought.on_grids import grid_drought
from gridet.drought.results import Drought
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.grid.rasters.opening import Rasters
from gridet.physics import ModelSettings
from gridet.stations import TableSettings, WeatherSettings
from gridet.tables import read_stations
from gridet.tables.frames import as_table


def assess_drought(
    source: Any,
    settings: DroughtSettings | None = None,
    *,
    fit: Path | str | xr.Dataset | None = None,
    boundary: Path | str | GeoDataFrame | None = None,
    select: str | None = None,
    pet: Rasters | None = None,
    satellites: Mapping[str, Rasters] | None = None,
    table: TableSettings | None = None,
    raster: grid.RasterSettings | None = None,
    weather: WeatherSettings | None = None,
    model: ModelSettings | None = None,
    scratch: Path | None = None,
    out: Path | None = None,
) -> Drought:
    """Indices, classes, areas and events for a station table, a run or gridded rain.

    Parameters
    ----------
    source
        Paths, a run folder, or a pandas, geopandas or xarray object. Water is in mm a step unless it says
        otherwise.
    settings
        The indices, their scales in months, and how they are fitted.
    fit
        The `fit` or fit.nc of an earlier result, to use in place of fitting.
    boundary, select
        The region, and which of its features, as in "NAME=Ebro".
    pet
        Gridded potential ET, which adds SPEI to gridded rain.
    satellites
        Gridded rain products by name, to compare with a table's gauges.
    table, raster
        What tables, and stacks of rain, leave unsaid. The table's `encoding` is also the boundary's.
    weather, model
        How a table's weather is checked and filled, and how its actual ET is computed.
    scratch
        A folder through which grids pass if they are too large for memory. Their indices then come
        rounded to 1/64, as in drought.nc.
    out
        A folder to which a grid's drought.nc and fit.nc are written. The result reads from them.
    """
    settings, source = settings or DroughtSettings(), as_table(source, "precip")
    encoding = table.encoding if table else None
    region = None if boundary is None else grid.read_boundary(boundary, select, encoding=encoding)
    if grid.is_stack(source):
        if satellites:
            raise InputError("--satellite is compared with gauges. Give a station table as the input.")
        data, areas, notes = monthly_grids(
            source, raster, region, pet, rain_only=set(settings.indices) == {"spi"}
        )
        return grid_drought(data, areas, settings, fit, notes, scratch, out)
    if pet is not None:
        raise InputError("--pet is for gridded rain. In a table, give temperature or an eto column.")
    readings = read_stations(source, table, keep=["precip", *OWN_COLUMNS], need_place=False)
    if satellites and "precip" not in readings.table:
        raise InputError("--satellite is compared with the gauges' rain, and the table has no precip column.")
    gauges = monthly_gauges(readings, settings, weather, model)
    return station_drought(gauges, settings, fit, region, satellites or {}, raster)
