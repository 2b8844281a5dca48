"""Cloud-optimised GeoTIFFs with dated bands and a QGIS style."""

import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
import xarray as xr
from rasterio._err import CPLE_BaseError
from rasterio.enums import Interleaving, Resampling
from rasterio.windows import Window

from gridet.errors import InputError
from gridet.grid.georeference import north_up, placement
from gridet.output.qml import write_qml
from gridet.output.streaming import Region, stream
from gridet.output.styles import Classes, Sequential, Style, shown_unit
from gridet.output.tiff_bands import join_bands
from gridet.parallel import thread_count
from gridet.timesteps import Step, infer_step, period_ends, period_labels

MAX_BANDS = 65_535
IN_MEMORY_VALUES = 2**25
IN_MEMORY_BANDS = 1500
CACHE_BYTES = 2**26
TILE = 128
SAMPLE_VALUES, SAMPLE_BANDS = 200_000, 47

_TILES = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "interleave": "band"}


def write_geotiff(array: xr.DataArray, path: Path | str, style: Style | None = None) -> Path:
    """Write an `array` of (y, x) or (bands, y, x) to `path` as float32, and `style` to a .qml beside it.

    Bands along `time` or `year` are dated; others are named by their coordinate. Lazy data is streamed.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    array = north_up(array if array.ndim > 2 else array.expand_dims("_band"))
    style = style or Sequential()
    style = replace(style, unit=style.unit or shown_unit(array.attrs))
    labels, periods = _bands(array)
    if len(labels) > MAX_BANDS:
        raise InputError(
            f"A GeoTIFF holds at most {MAX_BANDS:,} bands, not {len(labels):,}. Use fewer years."
        )
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            sample = _write_cog(array, labels, path, Path(scratch), style)
    except CPLE_BaseError as error:
        raise OSError(str(error)) from error
    write_qml(path.with_suffix(".qml"), style.fitted(sample), periods)
    return path


def extend_geotiff(source: Path, later: xr.DataArray, path: Path, style: Style) -> None:
    """Write the dated bands of `source` that come before the (time, y, x) maps `later`, and then those.

    `source` is from `write_geotiff`, on the same grid.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(source) as file:
        dates = pd.DatetimeIndex(pd.to_datetime(list(file.descriptions), format="ISO8601"))
        dates = dates[dates < later.indexes["time"][0]]
        times = dates.append(later.indexes["time"])
        if file.interleaving != Interleaving.band or file.count == 1 or dates.empty:
            values = np.concatenate([file.read()[: len(dates)], later.values])
            write_geotiff(later.reindex(time=times).copy(data=values), path, style)
            return
    labels, periods = _bands(xr.DataArray(times, {"time": times}))
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            added = Path(scratch) / "added.tif"
            _write_cog(later, labels[len(dates) :], added, Path(scratch), style, by_band=True)
            join_bands(source, len(dates), added, path)
    except CPLE_BaseError as error:
        raise OSError(str(error)) from error
    with rasterio.open(path) as file:
        bands = np.unique(np.linspace(1, file.count, SAMPLE_BANDS).astype(int)).tolist()
        sample = file.read(bands, out_shape=(len(bands), *np.minimum(file.shape, TILE // 2)))
    write_qml(path.with_suffix(".qml"), style.fitted(sample.ravel()), periods)


def _bands(array: xr.DataArray) -> tuple[list[str], tuple[pd.DatetimeIndex, pd.DatetimeIndex] | None]:
    """Each band's name and, if they are dated, when each starts and ends."""
    dim = array.dims[0]
    values = array[dim].values
    step: Step
    if dim == "_band":
        return [str(array.attrs.get("long_name") or array.name or "")], None
    if values.dtype.kind == "M":
        starts = pd.DatetimeIndex(values)
        step = infer_step(starts) or "day"
    elif dim == "year":
        starts, step = pd.to_datetime(values.astype(int).astype(str), format="%Y"), "year"
    else:
        return [str(value) for value in values], None
    return period_labels(starts, step), (starts, period_ends(starts, step))


def _write_cog(
    array: xr.DataArray, labels: list[str], path: Path, scratch: Path, style: Style, by_band: bool = False
) -> np.ndarray:
    """Gather the blocks in a draft and copy it in cloud-optimised order. Returns a sample of the values."""
    crs, transform = placement(array)
    count, height, width = array.shape
    profile = {"count": count, "height": height, "width": width, "crs": crs, "transform": transform}
    small = array.size <= IN_MEMORY_VALUES and count <= IN_MEMORY_BANDS
    storage = (
        {"driver": "MEM"} if small else {"driver": "GTiff", "sparse_ok": True, "bigtiff": "yes", **_TILES}
    )
    with rasterio.open(
        scratch / "draft.tif", "w+", dtype="float32", nodata=np.nan, **profile, **storage
    ) as draft:
        draft.descriptions = labels
        draft.units = [style.unit] * count
        draft.update_tags(**_tags(array))
        sample = _fill(draft, array)
        factors = [2**level for level in range(1, 16) if max(height, width) > 2**level * TILE]
        if factors:
            exact = isinstance(style, Classes) and not style.upper_bounds
            draft.build_overviews(factors, Resampling.nearest if exact else Resampling.average)
        (_copy_small if small and not by_band else _copy_large)(draft, path)
    return sample


def _copy_small(draft: Any, path: Path) -> None:
    """Through memory, because GDAL does not always report a full disk."""
    options = {
        "level": 1,
        "blocksize": TILE,
        "overviews": "force_use_existing",
        "num_threads": thread_count(),
    }
    with rasterio.MemoryFile() as memory:
        rasterio.shutil.copy(draft, memory.name, driver="COG", compress="deflate", **options)
        path.write_bytes(memory.getbuffer())


def _copy_large(draft: Any, path: Path) -> None:
    """Band by band. The COG driver puts all bands in each tile, so showing one month would read them all."""
    options = {"zlevel": 1, "bigtiff": "if_safer", "copy_src_overviews": True, "num_threads": thread_count()}
    rasterio.shutil.copy(draft, path, driver="GTiff", compress="deflate", **options, **_TILES)
    with rasterio.open(path) as written:
        if not np.array_equal(written.read(written.count), draft.read(draft.count), equal_nan=True):
            raise OSError(f"{path.name} was cut short; the disk may be full")


def _tags(array: xr.DataArray) -> dict[str, str]:
    tags = {
        "variable": array.name,
        **{key: array.attrs.get(key) for key in ("long_name", "units", "comment")},
    }
    return {key: str(value) for key, value in tags.items() if value}


def _fill(draft: Any, array: xr.DataArray) -> np.ndarray:
    """Stream the array into the draft, keeping the same sparse sample whatever its chunks."""
    stride = int(np.ceil(np.sqrt(array.size / SAMPLE_VALUES)))
    fill = array.attrs.get("_FillValue", np.nan)
    samples, lock = [], threading.Lock()

    def write(region: Region, block: np.ndarray) -> None:
        bands, rows, columns = region
        values = block.astype(np.float32, copy=False)
        if not np.isnan(fill):
            values = np.where(block == fill, np.nan, values)
        samples.append(values[:, -rows.start % stride :: stride, -columns.start % stride :: stride].flatten())
        with lock:
            draft.write(
                values, list(range(bands.start + 1, bands.stop + 1)), Window.from_slices(rows, columns)
            )

    stream([array.data], [write])
    return np.concatenate(samples)
