"""One pass over a run's months, for each cell's means and the region's months."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import dask
import numpy as np
import pandas as pd
import xarray as xr
from dask.array.core import slices_from_chunks

from gridet.analysis.intervals import DEPTHS, SHARES
from gridet.analysis.periods import LEAST_COVER, SEASONS, annual_totals, too_filled
from gridet.grid import cell_areas
from gridet.mapping.tiles import opaque, widened
from gridet.physics.years import YEAR, by_year, calendar_means, mean_of_known
from gridet.progress import dask_progress

YEARLY = ("precip", *DEPTHS)
REGIONAL = ("et", "precip", "et_lower", "et_upper", "filled")
FIXED = ("unfamiliar", "landcover", "irrigated", "precip_doubt")
BLOCK_SIDE = 64


def mean_maps(maps: xr.Dataset) -> xr.Dataset:
    """The content of means.nc. Beside each mean stands the count of its years or months."""
    maps = maps.assign(filled=filled_share(maps))
    monthly = maps[[name for name in maps if name in (*YEARLY, *REGIONAL, *SHARES)]]
    side = widened(BLOCK_SIDE, maps.sizes["time"])
    monthly = monthly.chunk(time=-1, y=side, x=side)
    names, et = list(map(str, monthly)), monthly["et"]
    sums = _Sums(names, pd.DatetimeIndex(et["time"]), np.asarray(cell_areas(et)))
    blocks = zip(*(layer.data.to_delayed().ravel() for layer in monthly.values()), strict=True)
    windows = slices_from_chunks(et.chunks[1:])  # type: ignore[index]
    add = opaque(sums.add)
    with dask_progress("Adding up years"):
        tasks = [add(window, *layers) for window, layers in zip(windows, blocks, strict=True)]
        regional: Any = sum(dask.compute(*tasks, scheduler="threads"))
    means = {name: (("season", "y", "x")[-each.ndim :], each) for name, each in sums.maps.items()}
    means |= {name: (("date",), each) for name, each in _regional_means(regional).items()}
    coords = {**et.drop_vars("time").coords, "season": list(SEASONS), "date": et["time"].values}
    found = xr.Dataset(means, coords)
    for name, layer in found.items():
        source = {"seasons": "et"}.get(str(name), str(name).removeprefix("region_"))
        layer.attrs = dict(maps[source].attrs) if source in maps else {}
    return found.assign({name: maps[name].compute() for name in FIXED if name in maps})


class _Sums:
    """Takes the blocks of the layers `names`, and fills `maps` with their cells' means and counts."""

    def __init__(self, names: list[str], months: pd.DatetimeIndex, areas: np.ndarray) -> None:
        self.names, self.months, self.areas = names, months, areas
        self.maps: dict[str, np.ndarray] = {}
        for name in (*(name for name in names if name in (*YEARLY, *SHARES)), "seasons"):
            shape = (len(SEASONS), *areas.shape) if name == "seasons" else areas.shape
            self.maps[name] = np.full(shape, np.nan, np.float32)
            self.maps[f"{name}_count"] = np.zeros(shape, np.int16)

    def add(self, window: tuple[slice, slice], *blocks: np.ndarray) -> Any:
        """Returns the block's part of what `_regional_means` takes."""
        given = dict(zip(self.names, blocks, strict=True))
        inside = ~np.isnan(given["filled"]).all(axis=0)
        if not inside.any():
            return 0
        layers = {
            name: block.reshape(len(block), -1).compress(inside.ravel(), axis=1)
            for name, block in given.items()
        }
        for name, values in self._of_cells(layers).items():
            self.maps[name][..., *window][..., inside] = values
        areas, gaps = self.areas[window][inside], np.isnan(layers["et"])
        mapped = areas * ~gaps.all(axis=0)
        missing = np.where(np.isnan(layers["filled"]), np.float32(np.nan), gaps)
        return np.stack(
            [*(_area_sums(layers[name], mapped) for name in REGIONAL), _area_sums(missing, areas)]
        )

    def _of_cells(self, layers: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        months, et = self.months, layers["et"]
        years, quarters = (_Periods.of(months, length, layers["filled"]) for length in (YEAR, 3))
        steps = {name: years.totals(layers[name]) for name in YEARLY if name in layers}
        steps |= {name: layers[name] + 0 * et for name in SHARES if name in layers}
        steps["seasons"] = np.roll(quarters.totals(et).reshape(-1, 4, et.shape[1]), -1, axis=1)
        means = {
            name: _mean_year(values, layers[name], months) if name in YEARLY else mean_of_known(values)
            for name, values in steps.items()
        }
        return means | {f"{name}_count": (~np.isnan(values)).sum(axis=0) for name, values in steps.items()}


@dataclass(frozen=True)
class _Periods:
    """Years or seasons as `analysis.periods` has them, without the cost of xarray for each block."""

    months: pd.DatetimeIndex
    length: int
    left_out: np.ndarray | bool = False

    @classmethod
    def of(cls, months: pd.DatetimeIndex, length: int, filled: np.ndarray) -> Self:
        # Moved on by a month, the seasons are quarters.
        periods = cls(months if length == YEAR else months + pd.offsets.MonthBegin(), length)
        if not too_filled(filled).any():
            return periods
        days = months.days_in_month.to_numpy(np.float32)[:, None]
        return replace(
            periods, left_out=too_filled(periods.totals(np.fmax(filled, 0) * days) / periods.totals(days))
        )

    def totals(self, values: np.ndarray) -> np.ndarray:
        totals = by_year(values, self.months).reshape(-1, self.length, values.shape[1]).sum(axis=1)
        return np.where(self.left_out, np.nan, totals)


def _area_sums(values: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each month: the sum by area, the area with a value, and the area that ever has one."""
    total, known, whole = np.einsum("tc,c", values, areas), *np.full((2, len(values)), areas.sum())
    if (with_gaps := np.isnan(total)).any():
        present = ~np.isnan(values[with_gaps])
        total[with_gaps] = np.einsum("tc,c", np.nan_to_num(values[with_gaps]), areas)
        known[with_gaps] = np.einsum("tc,c", present, areas)
        if with_gaps.all():
            whole[:] = areas[present.any(axis=0)].sum()
    return np.stack([total, known, whole])


def _regional_means(sums: np.ndarray) -> dict[str, np.ndarray]:
    """As `regional_mean` gives them: a month in which too little of the region has a value has none."""
    total, known, whole = sums.swapaxes(0, 1)
    means = total / np.where((known > 0) & (known >= LEAST_COVER * whole * (1 - 1e-9)), known, np.nan)
    return dict(zip((*(f"region_{name}" for name in REGIONAL), "missing"), means, strict=True))


def filled_share(maps: xr.Dataset) -> xr.DataArray:
    """The first releases did not map it."""
    return maps["filled"] if "filled" in maps else 0 * maps["et"]


def whole_years(layer: xr.DataArray, filled: xr.DataArray | None) -> xr.DataArray:
    """The totals of the calendar years that lie within the record."""
    _, months = np.unique(layer.indexes["time"].year, return_counts=True)
    return annual_totals(layer, filled=filled).isel(time=months == 12)


def mean_annual(values: np.ndarray, months: pd.DatetimeIndex, filled: np.ndarray) -> np.ndarray:
    """The mean total of the whole years of (month, cell); without one, the total of each month's mean."""
    return _mean_year(_Periods.of(months, YEAR, filled).totals(values), values, months)


def _mean_year(totals: np.ndarray, values: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    means = mean_of_known(totals)
    if (lacking := np.isnan(means)).any():
        cycle = calendar_means(values[:, lacking], months.month)
        means[lacking] = np.where(np.isnan(cycle).all(axis=0), np.nan, np.nansum(cycle, axis=0))
    return means
