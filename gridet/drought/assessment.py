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
from gridet.stations import TableSettings, WeatherSettings, read_stations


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
) -> Drought:
    """Indices, classes, areas and events for a station table, a run folder or gridded rain.

    `source` is paths, a DataFrame, or an xarray object. `fit` is an earlier result's, to use again. `pet`
    adds SPEI to gridded rain, and `satellites` are named products to compare with a table's gauges.
    `raster` says how to read gridded rain. Grids too large for memory pass through files in `scratch`.
    """
    settings = settings or DroughtSettings()
    region = None if boundary is None else grid.read_boundary(boundary, select)
    if grid.is_stack(source):
        if satellites:
            raise InputError("--satellite is compared with gauges. Give a station table as the input.")
        data, areas = monthly_grids(source, raster, region, pet, rain_only=set(settings.indices) == {"spi"})
        return grid_drought(data, areas, settings, fit, scratch)
    if pet is not None:
        raise InputError("--pet is for gridded rain. In a table, give temperature or an eto column.")
    readings = read_stations(source, table, need_place=False, keep=["precip", *OWN_COLUMNS])
    if satellites and "precip" not in readings.table:
        raise InputError("--satellite is compared with the gauges' rain, and the table has no precip column.")
    gauges = monthly_gauges(readings, settings, weather, model)
    return station_drought(gauges, settings, fit, region, satellites or {}, raster)
