"""From what a user names (files, folders, globs, zips or arrays) to dated sources."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.cubes import Wanted, array_sources, cube_variables, open_cube
from gridet.grid.rasters.files import CUBE_SUFFIXES, is_zarr, raster_addresses
from gridet.grid.rasters.images import open_image
from gridet.grid.rasters.naming import dates_of_layers
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.units import parse_water_unit

Rasters = Path | str | Iterable[Path | str] | xr.DataArray | xr.Dataset


def open_sources(rasters: Rasters, names: Sequence[str], settings: RasterSettings) -> list[Source]:
    """Read the headers only. `names` are what the wanted quantity is usually called."""
    found = (
        array_sources(rasters, names, settings)
        if isinstance(rasters, xr.DataArray | xr.Dataset)
        else _open_files(rasters, names, settings)
    )
    shared: dict[object, Geometry] = {}  # thousands of files would each hold a copy of the same axes
    sources = [
        _restate(source, shared.setdefault(source.geometry.key, source.geometry), settings)
        for source in found
    ]
    if settings.start and len(sources) > 1:
        raise InputError("The setting `start` dates the bands of one file. Put each file's date in its name.")
    return sources


def open_variables(rasters: Rasters, wanted: Wanted, settings: RasterSettings) -> list[Source]:
    """As `open_sources`, for NetCDF and Zarr that hold several quantities: each variable that is `wanted`."""
    if isinstance(rasters, xr.DataArray | xr.Dataset):
        cubes: Sequence[str | xr.Dataset] = [
            rasters if isinstance(rasters, xr.Dataset) else rasters.to_dataset()
        ]
    else:
        cubes = raster_addresses(rasters, "")
    found = (source for cube in cubes for source in cube_variables(cube, wanted, settings.crs))
    return [_restate(source, source.geometry, settings) for source in found]


def describe(sources: Sequence[Source]) -> str:
    """The input's name in messages."""
    names = list(dict.fromkeys(source.name for source in sources))
    return names[0] if len(names) == 1 else f"{names[0]} (with {len(names) - 1} more)"


def _open_files(
    paths: Path | str | Iterable[Path | str], names: Sequence[str], settings: RasterSettings
) -> Iterator[Source]:
    words = [settings.variable] if settings.variable else names
    for address in raster_addresses(paths, words[0] if words else ""):
        if address.lower().endswith(CUBE_SUFFIXES) or is_zarr(Path(address)):
            yield from open_cube(address, names, settings)
        else:
            yield open_image(address, words, settings)


def _restate(source: Source, geometry: Geometry, settings: RasterSettings) -> Source:
    """Apply the user's settings, and date undated layers by the name of their file or its folder."""
    count, times, path = len(source.labels), source.times, Path(source.name)
    if settings.start:
        times = np.datetime64(settings.start) + np.arange(count)
    if times is None:
        times = dates_of_layers(path.stem, count)
    if times is None and count == 1 and path.parent.name.isdecimal():
        last_word = path.stem.replace("-", "_").rpartition("_")[2]
        times = dates_of_layers(f"{path.parent.name}/{last_word}", count)
    unit = settings.unit or source.attrs.get("units")
    if (
        not settings.unit
        and source.attrs.get("GRIB_stepType") == "avgad"
        and parse_water_unit(str(unit)) == (1000, None)
    ):
        unit = "m/day"  # ERA5's monthly files say so: each value is the mean of daily totals
    return replace(
        source,
        geometry=geometry,
        packing=source.packing.restated(settings, str(unit)),
        times=None if times is None else times.astype("datetime64[s]"),
        attrs=source.attrs | ({"units": unit} if unit else {}),
    )
