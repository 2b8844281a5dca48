"""Cloud-optimised GeoTIFFs with dated bands and a QGIS style."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pandas as pd
import rasterio
import xarray as xr

from gridet.disk import batches, spilling_zeros
from gridet.errors import InputError
from gridet.grid.georeference import north_up, placement
from gridet.output import tiff
from gridet.output.qml import write_qml
from gridet.output.streaming import Region, aligned, stream
from gridet.output.styles import Sequential, Style, shown_unit
from gridet.output.tiff import TILE, Tiles
from gridet.timesteps import Step, infer_step, period_ends, period_labels

MAX_BANDS = 65_535
IN_MEMORY_BYTES = 2**25
# Maps wider than this have overviews. The first takes every fourth cell: every second would add a third
# to the file, and spare a viewer only milliseconds.
MOST_WITHOUT_OVERVIEWS, FIRST_OVERVIEW = 512, 4
SAMPLE_VALUES, SAMPLE_BANDS = 200_000, 47


def write_geotiff(array: xr.DataArray, path: Path | str, style: Style | None = None) -> Path:
    """Write an `array` of (y, x) or (bands, y, x) to `path` as float32, and `style` to a .qml beside it.

    Bands along `time` or `year` are dated; others are named by their coordinate. Lazy data is streamed.
    Compression loses nothing, so round the values first (`gridet.rounding`) for a small file.
    """
    path = Path(path)
    array = north_up(array if array.ndim > 2 else array.expand_dims("_band"))
    style = style or Sequential()
    style = replace(style, unit=style.unit or shown_unit(array.attrs))
    labels, periods = _bands(array)
    images = _images(array, labels, style)
    with _compressed(array, path) as (levels, sample):
        tiff.write_tiff(path, images, [[tiles] for tiles in levels])
    write_qml(path.with_suffix(".qml"), style.fitted(sample), periods)
    return path


def can_extend(source: Path) -> bool:
    """Whether a GeoTIFF of gridet's has the tiles that `write_geotiff` makes. Those before 0.3.0 do not."""
    with source.open("rb") as file:
        return tiff.FLOAT_PREDICTOR in tiff.read_images(file)[0].get(tiff.PREDICTOR, ())


def extend_geotiff(source: Path, later: xr.DataArray, path: Path, style: Style) -> None:
    """Write the dated bands of `source` that come before the (time, y, x) maps `later`, and then those.

    `source` is from `write_geotiff`, on the same grid. Its tiles are copied as bytes.
    """
    with rasterio.open(source) as file:
        dates = pd.DatetimeIndex(pd.to_datetime(list(file.descriptions), format="ISO8601"))
    dates = dates[dates < later.indexes["time"][0]]
    times = dates.append(later.indexes["time"])
    labels, periods = _bands(xr.DataArray(times, {"time": times}))
    with source.open("rb") as earlier, _compressed(later, path) as (levels, _):
        tiles = []
        for tags, added in zip(tiff.read_images(earlier), levels, strict=True):
            kept = slice(len(dates) * added.offsets[0].size)
            tiles.append([Tiles(earlier, tags[tiff.OFFSETS][kept], tags[tiff.LENGTHS][kept]), added])
        tiff.write_tiff(path, _images(later, labels, style), tiles)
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


def _overview_factors(shape: tuple[int, ...]) -> list[int]:
    """Each overview takes every so many cells, until one is about a tile wide."""
    side = max(shape[-2:])
    factors = (FIRST_OVERVIEW * 2**level for level in range(16) if side > MOST_WITHOUT_OVERVIEWS)
    return [factor for factor in factors if side > factor * TILE]


def _images(array: xr.DataArray, labels: list[str], style: Style) -> list[tiff.Tags]:
    """The tags of the maps and of their overviews, as GDAL gives them to an empty file."""
    if len(labels) > MAX_BANDS:
        raise InputError(
            f"A GeoTIFF holds at most {MAX_BANDS:,} bands, not {len(labels):,}. Use fewer years."
        )
    (crs, transform), (height, width) = placement(array), array.shape[1:]
    place = {"count": len(labels), "height": height, "width": width, "crs": crs, "transform": transform}
    tiles = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "interleave": "band", "sparse_ok": True}
    values = {"dtype": "float32", "nodata": np.nan, "compress": "deflate", "predictor": tiff.FLOAT_PREDICTOR}
    words = {key: array.attrs.get(key) for key in ("long_name", "units", "comment")} | {
        "variable": array.name
    }
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", bigtiff="yes", **place, **tiles, **values) as empty:
            empty.descriptions, empty.units = labels, [style.unit] * len(labels)
            empty.update_tags(**{key: str(value) for key, value in words.items() if value})
        (tags,) = tiff.read_images(BytesIO(memory.getbuffer()))
    shapes = [(-(-height // factor), -(-width // factor)) for factor in _overview_factors(array.shape)]
    return [tags, *(tiff.overview_tags(tags, shape) for shape in shapes)]


@contextmanager
def _compressed(array: xr.DataArray, path: Path) -> Iterator[tuple[list[Tiles], np.ndarray]]:
    """The tiles of the maps and of each overview, kept beside `path` for now, and a sample of the values."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = array.shape
    factors, lock = _overview_factors(array.shape), threading.Lock()
    # The thinned maps give the overviews, and the sample from which the colours are set.
    thinning = FIRST_OVERVIEW if factors or array.size > FIRST_OVERVIEW**2 * SAMPLE_VALUES else 1
    coarse = spilling_zeros((count, -(-height // thinning), -(-width // thinning)), one_of=4)
    with SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(path.parent)) as spool:
        levels = [_no_tiles(spool, array.shape)]

        def write(region: Region, encoded: tuple[list[bytes], np.ndarray]) -> None:
            with lock:
                _add_tiles(levels[0], (region[0], *_every(TILE, region[1:])), encoded[0])
            coarse[region[0], *_every(thinning, region[1:])] = encoded[1]

        encode = partial(_encode, fill=array.attrs.get("_FillValue", np.nan), thinning=thinning)
        stream([aligned(array.data, (1, TILE, TILE))], [write], [encode])
        for step in (factor // FIRST_OVERVIEW for factor in factors):
            levels.append(_no_tiles(spool, (count, *(-(-size // step) for size in coarse.shape[1:]))))
            for bands in batches(count, coarse.shape[1] * coarse.shape[2]):
                _add_tiles(levels[-1], (bands,), tiff.compress_tiles(coarse[bands, ::step, ::step]))
        stride = int(np.ceil(np.sqrt(np.prod(coarse.shape) / SAMPLE_VALUES)))
        yield levels, np.concatenate([coarse[band, ::stride, ::stride].ravel() for band in range(count)])


def _encode(block: np.ndarray, fill: float, thinning: int) -> tuple[list[bytes], np.ndarray]:
    """A block's tiles, and its thinned maps."""
    values = np.asarray(block if np.isnan(fill) else np.where(block == fill, np.nan, block), np.float32)
    return tiff.compress_tiles(values), values[:, ::thinning, ::thinning]


def _every(step: int, spans: Region) -> Region:
    return tuple(slice(span.start // step, -(-span.stop // step)) for span in spans)


def _no_tiles(spool: IO[bytes], shape: tuple[int, ...]) -> Tiles:
    return Tiles(spool, *np.zeros((2, *tiff.tile_grid(shape)), int))


def _add_tiles(tiles: Tiles, place: Region, contents: list[bytes]) -> None:
    lengths = np.reshape([len(content) for content in contents], tiles.lengths[place].shape)
    tiles.lengths[place] = lengths
    tiles.offsets[place] = tiles.file.tell() + lengths.cumsum().reshape(lengths.shape) - lengths
    tiles.file.write(b"".join(contents))
