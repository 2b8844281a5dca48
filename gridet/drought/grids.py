"""A run or a gridded product as a Dataset of (time, y, x), ready for the indices."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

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
from gridet.grid.cell_series import TILE_VALUES
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import CUBE_SUFFIXES, Rasters
from gridet.grid.rasters.stack import PET_NAMES
from gridet.grid.rasters.view import Bounds
from gridet.grid.vectors.boundary import outline_in
from gridet.grid.zones import polygon_weights
from gridet.output import write_netcdf

# Regridding leaves rain a hair below zero. Anything lower is a code for a missing value.
LOWEST_RAIN = -0.01
BYTES_IN_MEMORY = 2**30


def read_rain_stack(rasters: Rasters, settings: RasterSettings | None, within: Bounds | None) -> xr.DataArray:
    """Rain in mm a month, with no month left out of the time axis."""
    stack = open_stack(rasters, RAIN_NAMES, settings, within=within)
    rain = monthly_totals(
        stack.copy(data=stack.data.map_blocks(_without_codes, meta=np.empty((0, 0, 0), np.float32)))
    )
    months = pd.date_range(*rain["time"].to_numpy()[[0, -1]], freq="MS")
    return rain if len(months) == rain.sizes["time"] else rain.reindex(time=months)


def _without_codes(rain: np.ndarray) -> np.ndarray:
    return np.where(rain >= LOWEST_RAIN, np.maximum(rain, 0), np.nan).astype(np.float32, copy=False)


def monthly_grids(
    rasters: Rasters,
    settings: RasterSettings | None,
    boundary: GeoDataFrame | None,
    pet: Rasters | None,
    rain_only: bool,
) -> tuple[xr.Dataset, np.ndarray]:
    """The variables, and each cell's area within the region. Cells outside it are missing."""
    within = None if boundary is None else tuple(boundary.total_bounds)
    rain = read_rain_stack(rasters, settings, within)
    others = {}
    if not rain_only and _holds_variables(rasters):
        crs = RasterSettings.parse({"crs": settings.crs if settings else None})
        for name, stored in (("eto", "eto"), ("eto", "pet"), ("epa", "epa"), ("et", "et")):
            with suppress(InputError):  # the file has no such variable
                others[name] = monthly_totals(open_stack(rasters, stored, crs, within=within))
    if pet is not None:
        others["eto"] = area_mean(monthly_totals(open_stack(pet, PET_NAMES, within=rain)), rain)
        if not np.isin(others["eto"]["time"], rain["time"]).any():
            raise InputError("The rain and --pet have no month in common. Give stacks of the same years.")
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
    return data, areas


def _holds_variables(rasters: Rasters) -> bool:
    if isinstance(rasters, xr.DataArray | xr.Dataset):
        return isinstance(rasters, xr.Dataset)
    return Path(raster_files(rasters)[0]).suffix.lower() in (*CUBE_SUFFIXES, ".zarr")


class Keeper:
    """Computes a lazy Dataset once, into memory or, if it is large, into a file in `scratch`.

    What it returns has each cell's whole series in one chunk. With no `scratch` a large one stays lazy.
    """

    def __init__(self, months: int, scratch: Path | None) -> None:
        side = max(int(np.sqrt(TILE_VALUES / months)) // 32 * 32, 16)
        self._tiles, self._scratch, self._room = {"y": side, "x": side}, scratch, BYTES_IN_MEMORY

    def keep(self, dataset: xr.Dataset, name: str) -> xr.Dataset:
        chunks = dict.fromkeys(dataset.dims, -1) | self._tiles
        if dataset.nbytes <= self._room:
            self._room -= dataset.nbytes
            return dataset.chunk(chunks).persist()
        if self._scratch is None:
            return dataset.chunk(chunks)
        path = write_netcdf(dataset, self._scratch / f"{name}.nc")
        stored = xr.open_dataset(path, engine="netcdf4", chunks=chunks)
        return dataset.copy(data={name: stored[name].data for name in dataset})
