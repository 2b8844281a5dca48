"""GeoTIFFs, and other images that GDAL reads.

rasterio opens them, and not rioxarray, which takes 2 ms more for each: 30 s for forty years of daily images.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import xarray as xr
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from gridet.errors import InputError
from gridet.grid.geometry import Geometry, crs_from_text
from gridet.grid.rasters.axes import read_times
from gridet.grid.rasters.files import unreadable
from gridet.grid.rasters.lazy import CHUNK_VALUES
from gridet.grid.rasters.naming import date_in, is_pku_gimms
from gridet.grid.rasters.source import Layout, Packing, Source, block_layout, missing_crs
from gridet.grid.settings import RasterSettings

# Listing a folder of thousands of images at each opening takes longer than reading one.
_NO_LISTING = {"GDAL_DISABLE_READDIR_ON_OPEN": True}


def open_image(address: str, names: Sequence[str], settings: RasterSettings) -> Source:
    """`names` picks a band by its description, where bands hold different quantities."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(**_NO_LISTING),
            rasterio.open(address) as image,
        ):
            return _describe(address, image, names, settings)
    except RasterioError as error:
        raise unreadable(address, error) from error


@dataclass(frozen=True)
class _Bands:
    address: str
    numbers: tuple[int, ...]
    masked: bool

    def __call__(self, layers: Sequence[int], rows: slice, columns: slice) -> np.ndarray:
        bands = [self.numbers[layer] for layer in layers]
        try:
            with rasterio.Env(**_NO_LISTING), rasterio.open(self.address) as image:
                values = image.read(bands, window=Window.from_slices(rows, columns), masked=self.masked)
        except RasterioError as error:
            raise unreadable(self.address, error.__cause__ or error) from error
        return values.astype(np.float32).filled(np.nan) if self.masked else values


def _describe(address: str, image: Any, names: Sequence[str], settings: RasterSettings) -> Source:
    descriptions = [text or "" for text in image.descriptions]
    numbers = _choose_bands(address, image, descriptions, names, settings)
    first = numbers[0] - 1
    tags = image.tags() | image.tags(numbers[0])
    scale, offset = image.scales[first], image.offsets[first]
    if (scale, offset) == (1, 0):
        scale, offset = _number(tags, "scale_factor", 1.0), _number(tags, "add_offset", 0.0)
    fills = (image.nodatavals[first], _number(tags, "_FillValue", None))
    packing = Packing(
        None if scale == 1 else scale, offset, tuple(fill for fill in fills if fill is not None)
    )
    labels = tuple(descriptions[number - 1] for number in numbers)
    attrs = {"units": image.units[first] or tags.get("units"), "long_name": tags.get("long_name")}
    return Source(
        name=address,
        variable=tags.get("variable", ""),
        geometry=_geometry(address, image, settings),
        fetch=_Bands(address, numbers, MaskFlags.per_dataset in image.mask_flag_enums[first]),
        dtype=np.dtype(image.dtypes[first]),
        packing=packing,
        labels=labels,
        times=_band_dates(image, numbers, labels),
        attrs={key: value for key, value in attrs.items() if value},
        layout=_layout(image),
    )


def _layout(image: Any) -> Layout:
    height, width = image.block_shapes[0]
    if width == image.width and height * width * image.count <= CHUNK_VALUES:
        return "rows"
    # Where each block holds all bands, one map costs as much as all of them.
    return "tiles" if image.profile.get("interleave") == "pixel" else block_layout(height, width, image.count)


def _band_dates(image: Any, numbers: tuple[int, ...], labels: tuple[str, ...]) -> np.ndarray | None:
    """From the bands' names, or from the tags that GDAL leaves when it converts a NetCDF file."""
    tags = image.tags()
    if "time#units" in tags and "NETCDF_DIM_time" in image.tags(numbers[0]):
        values = [float(image.tags(number)["NETCDF_DIM_time"]) for number in numbers]
        attrs = {"units": tags["time#units"], "calendar": tags.get("time#calendar", "standard")}
        return read_times(xr.Dataset(coords={"time": ("time", values, attrs)}), "time", image.name)
    dates = [date[0] for label in labels if (date := date_in(label))]
    return np.array(dates) if len(set(dates)) == len(labels) else None


def _choose_bands(
    address: str, image: Any, descriptions: list[str], names: Sequence[str], settings: RasterSettings
) -> tuple[int, ...]:
    if image.count == 0:
        raise InputError(f"{address} holds no bands of its own. Convert it to GeoTIFF with gdal_translate.")
    if settings.band is not None:
        if settings.band > image.count:
            raise InputError(f"{address} has {image.count} bands, so band {settings.band} cannot be read.")
        return (settings.band,)
    if is_pku_gimms(Path(address).name) and image.count == 2:  # the second band holds quality flags
        return (1,)
    for name in names:
        named = [number for number, text in enumerate(descriptions, 1) if name.lower() in text.lower()]
        if len(name) > 2 and named and len(named) <= image.count / 2:
            return tuple(named)
    colours = image.colorinterp
    if image.count in (3, 4) and colours[0] == ColorInterp.red and image.dtypes[0] == "uint8":
        raise InputError(f"{address} is a colour picture, not measurements. Download the data version of it.")
    return tuple(
        number for number, colour in enumerate(colours, 1) if colour != ColorInterp.alpha or image.count > 2
    )


def _geometry(address: str, image: Any, settings: RasterSettings) -> Geometry:
    transform = image.transform
    if transform.is_identity:
        raise InputError(
            f"{address} does not say where it lies. Export it again as a georeferenced GeoTIFF, "
            "or place it with `gdal_edit -a_ullr` and `-a_srs`."
        )
    if abs(transform.b) + abs(transform.d) > 1e-9 * abs(transform.a):
        raise InputError(f"{address} is rotated, or has x and y swapped. Make it north-up with `gdalwarp`.")
    if settings.crs is None and not (image.crs and (image.crs.is_geographic or image.crs.is_projected)):
        raise missing_crs(address)
    wkt = crs_from_text(settings.crs).to_wkt() if settings.crs else image.crs.to_wkt()
    return Geometry.from_transform(wkt, transform, image.shape)


def _number(tags: dict[str, str], key: str, default: Any) -> Any:
    try:
        return float(tags[key])
    except (KeyError, ValueError):
        return default
