"""The one reader of stacks: maps through time, lazy and north-up, whatever they were stored as."""

import math
import uuid
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any, Literal

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.rasters.cubes import Cube
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.timeline import Timeline
from gridet.grid.rasters.view import Bounds, View, span_and_order
from gridet.grid.rasters.windows import CHUNK_VALUES, lazy_windows, series_tiles
from gridet.grid.settings import RasterSettings
from gridet.timesteps import Step, infer_step, period_starts
from gridet.units import parse_water_unit, to_millimetres

ET_NAMES = ("et", "E", "Evap_tavg", "aet", "eta", "ET_500m", "evap", "evspsbl", "eto")
PET_NAMES = ("eto", "pet", "et0", "epa", "Ep", "PotEvap_tavg")
RAIN_NAMES = (
    "precip",
    "precipitation",
    "Rainf_f_tavg",
    "pr",
    "pre",
    "prcp",
    "prec",
    "ppt",
    "tp",
    "rr",
    "rain",
)
FILES_PER_CHUNK = 48
# A month with fewer of its days than this has no total.
LEAST_SHARE = 0.8

_COMPOSITE_MEANS = "time: mean (of composites)"


def open_stack(
    rasters: Rasters,
    variable: str | Sequence[str] | None = None,
    settings: RasterSettings | None = None,
    *,
    within: xr.DataArray | Grid | Bounds | None = None,
    chunks: Literal["series", "maps"] | None = None,
) -> xr.DataArray:
    """A stack as a lazy (time, y, x) array: north-up, with a CRS, each step stamped on its first day.

    `variable` is a name, or names to try in order. `within` (an array, a grid, or west, south, east
    and north in degrees) reads only the pixels around it. `chunks` keeps each cell's "series" whole,
    or each of the "maps"; by default it follows the file. Composites, such as 8 days, become months.
    """
    settings = settings or RasterSettings()
    if isinstance(variable, str):
        settings = settings.model_copy(update={"variable": variable})
    names = (*ET_NAMES, *RAIN_NAMES) if variable is None or isinstance(variable, str) else variable
    sources = open_sources(rasters, names, settings)
    first, timeline = sources[0], Timeline.of(sources)
    _refuse_mixtures(sources)
    if tuple(names) == RAIN_NAMES:
        refuse_evaporation(first, settings)
    view = View.of(first.geometry, within.geometry if isinstance(within, Grid) else within, first.name)
    order = np.argsort(np.concatenate(timeline.periods))
    if isinstance(rasters, xr.DataArray | xr.Dataset):
        data = _from_array(first, order, view)
    else:
        layers = [(source, layer) for source in sources for layer in range(len(source.labels))]
        data = _from_files([layers[index] for index in order], view, chunks, len(sources))
    stack = view.geometry.wrap(data, ("time",), coords={"time": timeline.dates}, attrs=dict(first.attrs))
    stack.name = first.variable or settings.variable or "values"
    return stack if timeline.step else _months_of_composites(stack, timeline, describe(sources))


def step_of(stack: xr.DataArray) -> Step:
    """Whether the stack holds days, months or years."""
    step = infer_step(stack["time"].values)
    if step is None:
        raise InputError("The stack's steps are not days, months or years. Read it with `open_stack`.")
    return step


def monthly_totals(stack: xr.DataArray) -> xr.DataArray:
    """Water in mm a month, from daily or monthly amounts or rates. A stack without a unit is in mm a step.

    A month that lacks a few days is scaled up from the rest; with under 80% of its days it is NaN.
    """
    step, name = step_of(stack), f"'{stack.name}'"
    if step == "year":
        raise InputError(
            f"{name} holds one map a year, and months are needed. Give a monthly or daily stack."
        )
    if stack.attrs.get("cell_methods") == _COMPOSITE_MEANS and not stack.attrs.get("units"):
        raise InputError(
            f"{name} holds composites with no unit. State it: mm for totals, or mm/day for rates."
        )
    starts = period_starts(stack["time"].values, step)
    days = np.ones(len(starts)) if step == "day" else starts.days_in_month.to_numpy()
    factors = to_millimetres(stack.attrs.get("units"), days, name)
    totals = stack.transpose("time", ...).assign_coords(time=starts)
    if (factors != 1).any():
        totals = totals * xr.DataArray(factors.astype(np.result_type(stack.dtype, np.float32)), dims="time")
    if step == "day":
        numbers = starts.values.astype("datetime64[D]").astype(int)
        totals = _monthly_means(totals, Timeline(step, numbers, numbers + 1, []), LEAST_SHARE)
        totals = totals * totals["time"].dt.days_in_month.astype(totals.dtype)
    kept = {key: value for key, value in stack.attrs.items() if key not in ("standard_name", "cell_methods")}
    return totals.rename(stack.name).drop_attrs(deep=False).assign_attrs(kept | {"units": "mm"})


def _from_files(layers: list[tuple[Source, int]], view: View, chunks: str | None, files: int) -> Any:
    count, (height, width) = len(layers), view.geometry.shape
    layout = layers[0][0].layout if files == 1 else "maps"
    rows = CHUNK_VALUES // (count * width)
    if chunks == "maps" or (layout == "maps" and chunks is None):
        depth = min(max(CHUNK_VALUES // (height * width), 1), FILES_PER_CHUNK * count // files)
        sizes = (depth - depth % 12 if depth > 12 else depth, max(4 * CHUNK_VALUES // width, 1), -1)
    elif height <= 2 * rows:
        sizes = (count, -1, -1)
    else:
        sizes = (count, rows, -1) if rows and layout != "tiles" else series_tiles(count)
    return lazy_windows(partial(_read, layers, view), (count, height, width), sizes)


def _read(
    layers: list[tuple[Source, int]], view: View, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """`layers` has each step's source, and its number there."""
    parts = [
        view.read(source, [layer for _, layer in group], rows, columns)
        for source, group in groupby((layers[step] for step in steps), key=lambda pair: pair[0])
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _from_array(source: Source, order: np.ndarray, view: View) -> Any:
    import dask.array

    assert isinstance(source.fetch, Cube)
    data = source.fetch.arranged()
    for axis, index in enumerate((order, view.rows, view.columns)):
        for part in span_and_order(index):
            data = data[(slice(None),) * axis + (part,)]
    dtype = np.result_type(source.dtype, np.float32)
    decode, meta = partial(source.packing.decode, dtype=dtype), np.empty((0, 0, 0), dtype)
    if hasattr(data, "dask"):
        return data.map_blocks(decode, meta=meta)
    # Bands of rows, as views: dask's own `from_array` would copy and hash every value.
    name, (count, height, width) = f"stack-{uuid.uuid4().hex}", data.shape
    bands = np.array_split(data, min(math.ceil(data.size / CHUNK_VALUES), height), axis=1)
    graph = {(name, 0, at, 0): (decode, band) for at, band in enumerate(bands)}
    heights = tuple(band.shape[1] for band in bands)
    return dask.array.Array(graph, name, ((count,), heights, (width,)), meta=meta)


def refuse_evaporation(source: Source, settings: RasterSettings) -> None:
    """A file's only variable is taken for rain, unless its name says that it is ET."""
    if not settings.variable and source.variable.lower() in (
        name.lower() for name in (*ET_NAMES, *PET_NAMES)
    ):
        raise InputError(
            f"{source.name} holds '{source.variable}', which is evaporation, and rain is needed. Give a "
            f"file of rain or, if this is one, state that its variable is {source.variable}."
        )


def _refuse_mixtures(sources: Sequence[Source]) -> None:
    first = sources[0]
    units = [str(source.attrs.get("units", "")) for source in sources]
    for source, unit in zip(sources, units, strict=True):
        if not source.geometry.matches(first.geometry):
            raise InputError(
                f"{source.name} and {first.name} are on different grids. Give files of one product, "
                "or bring them to one grid with `gdalwarp`."
            )
        same_unit = unit == units[0] or (parse_water_unit(unit) or unit) == parse_water_unit(units[0])
        if source.variable.lower() != first.variable.lower() or not same_unit:
            raise InputError(
                f"{source.name} holds '{source.variable}' in '{unit}', but {first.name} holds "
                f"'{first.variable}' in '{units[0]}'. Give files of one quantity, in one unit."
            )


def _months_of_composites(stack: xr.DataArray, timeline: Timeline, name: str) -> xr.DataArray:
    unit = stack.attrs.get("units")
    if not unit or parse_water_unit(unit) is None:
        return _monthly_means(stack, timeline, 0).assign_attrs(cell_methods=_COMPOSITE_MEANS)
    days = timeline.ends - timeline.starts
    rates = stack * xr.DataArray((to_millimetres(unit, days, name) / days).astype(np.float32), dims="time")
    return monthly_totals(
        _monthly_means(rates, timeline, LEAST_SHARE).assign_attrs(stack.attrs, units="mm/day")
    )


def _monthly_means(stack: xr.DataArray, timeline: Timeline, least: float) -> xr.DataArray:
    """Means weighted by days, a year of months at a time; NaN where valid layers cover under `least`."""
    months = timeline.months
    shares = timeline.shares(months)
    blocks = []
    for year in np.split(shares, range(12, len(months), 12)):
        used = np.flatnonzero(year.any(axis=0))
        run = slice(used[0], used[-1] + 1) if len(used) else slice(0, 1)
        layers, weights = stack.data[run], year[:, run]
        if hasattr(layers, "dask"):
            layers = layers.rechunk({0: -1} | dict.fromkeys(range(1, layers.ndim), "auto"))
            sizes = (len(year), *layers.chunks[1:])
            blocks.append(layers.map_blocks(_weighted, weights, least, chunks=sizes, meta=layers._meta))
        else:
            blocks.append(_weighted(layers, weights, least))
    coords = {name: axis for name, axis in stack.coords.items() if "time" not in axis.dims}
    return xr.DataArray(
        np.concatenate(blocks), {**coords, "time": months}, stack.dims, attrs=stack.attrs
    ).rename(stack.name)


def _weighted(layers: np.ndarray, weights: np.ndarray, least: float) -> np.ndarray:
    valid = ~np.isnan(layers)
    cover = np.tensordot(weights, valid.astype(np.float32), 1)
    cover[cover <= least * (1 - 1e-4)] = np.nan
    return np.tensordot(weights, np.where(valid, layers, 0), 1) / cover
