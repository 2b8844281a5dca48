"""A run or a gridded product as a Dataset of (time, y, x), ready for the indices."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import xarray as xr
from geopandas import GeoDataFrame

from gridet.analysis.completeness import reanalysis_notes, reanalysis_share
from gridet.analysis.periods import find_filled
from gridet.errors import InputError
from gridet.grid import (
    RAIN_NAMES,
    RasterSettings,
    area_mean,
    cell_areas,
    monthly_totals,
    open_stack,
    raster_files,
)
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import CUBE_SUFFIXES, Rasters
from gridet.grid.rasters.stack import PET_NAMES
from gridet.grid.rasters.view import Bounds
from gridet.grid.vectors.boundary import outline_in
from gridet.grid.zones import polygon_weights
from gridet.timesteps import every_period


def read_rain_stack(rasters: Rasters, settings: RasterSettings | None, within: Bounds | None) -> xr.DataArray:
    """Rain in mm a month, with no month left out of the time axis."""
    stack = open_stack(rasters, RAIN_NAMES, settings, within=within)
    # Packing and regridding leave rain a hair below zero.
    rain = monthly_totals(stack).clip(min=0).astype(np.float32)
    months = every_period(rain["time"].values[0], rain["time"].values[-1], "month")
    return rain if len(months) == rain.sizes["time"] else rain.reindex(time=months)


def monthly_grids(
    rasters: Rasters,
    settings: RasterSettings | None,
    boundary: GeoDataFrame | None,
    pet: Rasters | None,
    rain_only: bool,
) -> tuple[xr.Dataset, np.ndarray, list[str]]:
    """The variables in mm a month, each cell's area within the region, and notes. Others are missing."""
    within = None if boundary is None else tuple(boundary.total_bounds)
    rain = read_rain_stack(rasters, settings, within)
    others = {}
    if not rain_only and _holds_variables(rasters):
        crs = RasterSettings.parse({"crs": settings.crs if settings else None})
        for name, stored in (("eto", "eto"), ("eto", "pet"), ("epa", "epa"), ("et", "et")):
            with suppress(InputError):  # the file has no such variable
                others[name] = monthly_totals(open_stack(rasters, stored, crs, within=within))
    if (filled := find_filled(rasters, rain)) is not None:
        others["filled"] = filled
    if pet is not None:
        others["eto"] = area_mean(monthly_totals(open_stack(pet, PET_NAMES, within=rain)), rain)
        if not np.isin(others["eto"]["time"], rain["time"]).any():
            raise InputError("The rain and --pet have no month in common. Give stacks of the same years.")
    notes = [note for array in (rain, *others.values()) for note in array.attrs.pop("notes", [])]
    variables = {name: array.reindex(time=rain["time"]).variable for name, array in others.items()}
    data = xr.Dataset({"precip": rain.variable, **variables}, rain.coords)
    areas = np.array(cell_areas(rain))
    if boundary is not None:
        geometry = Geometry.of(rain)
        cover, _ = polygon_weights(geometry, outline_in(boundary, geometry.crs))
        shares = np.zeros(areas.shape)
        np.add.at(shares, (cover.row, cover.column), cover.weight)
        if not shares.any():
            raise InputError(f"The boundary lies outside the stack, which spans {geometry.describe()}.")
        areas *= shares
        data = data.where(xr.DataArray(shares > 0, dims=("y", "x")))
    if filled is not None:
        notes += reanalysis_notes(reanalysis_share(rasters, rain))
    return data, areas, notes


def _holds_variables(rasters: Rasters) -> bool:
    if isinstance(rasters, xr.DataArray | xr.Dataset):
        return isinstance(rasters, xr.Dataset)
    return Path(raster_files(rasters)[0]).suffix.lower() in (*CUBE_SUFFIXES, ".zarr")
