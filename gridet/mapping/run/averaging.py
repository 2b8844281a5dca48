"""Each cell's means and the region's months, added up tile by tile."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.intervals import DEPTHS, SHARES
from gridet.analysis.periods import SEASONS, annual_totals, is_covered, too_filled
from gridet.disk import spilling_zeros
from gridet.grid import Grid
from gridet.mapping.tiles import Tile, Tiling, widened
from gridet.parallel import thread_map
from gridet.physics.years import YEAR, by_year, calendar_means, mean_of_known
from gridet.progress import track

YEARLY = ("precip", *DEPTHS)
REGIONAL = ("et", "precip", "et_lower", "et_upper", "filled")
FIXED = ("unfamiliar", "landcover", "irrigated", "precip_doubt")
READ_SIDE = 64
ANNUAL_ROWS = 1024

# A tile's `cells` as (mean or count, row, cell), their `annual` ET, and its part of the `region`'s sums.
Sums = Mapping[str, np.ndarray]


def tile_sums(months: pd.DatetimeIndex, tile: Tile, layers: Mapping[str, xr.Variable]) -> Sums:
    """From the tile's `layers` of (month, cell). The rows are those of `_averaged`, and then the seasons."""
    values = {name: layer.values for name, layer in layers.items()}
    et, filled = values["et"], values["filled"]
    years, quarters = (_Periods.of(months, length, filled) for length in (YEAR, 3))
    rows = []
    for name in _averaged(layers):
        steps = years.totals(values[name]) if name in YEARLY else values[name] + 0 * et
        mean = _mean_year(steps, values[name], months) if name in YEARLY else mean_of_known(steps)
        rows.append((mean, (~np.isnan(steps)).sum(axis=0)))
    winter, *others = quarters.totals(et).reshape(-1, 4, et.shape[1]).swapaxes(0, 1)
    rows += [(mean_of_known(steps), (~np.isnan(steps)).sum(axis=0)) for steps in (*others, winter)]

    areas, gaps = tile.geometry.areas()[tile.inside], np.isnan(et)
    mapped, missing = areas * ~gaps.all(axis=0), np.where(np.isnan(filled), np.float32(np.nan), gaps)
    region = [*(_area_sums(values[name], mapped) for name in REGIONAL), _area_sums(missing, areas)]
    cells = np.array(rows, np.float32).swapaxes(0, 1)
    return {"cells": cells, "annual": years.totals(et), "region": np.stack(region)}


def read_sums(maps: xr.Dataset) -> Iterable[tuple[Tile, Sums]]:
    """Those of each tile of stored `maps`."""
    maps, months = maps.assign(filled=filled_share(maps)), pd.DatetimeIndex(maps["time"])
    tiles = Tiling(Grid.of(maps["elevation"]), widened(READ_SIDE, len(months))).tiles
    layers = {name: maps.variables[name] for name in (*_averaged(maps), *REGIONAL)}

    def sums(tile: Tile) -> tuple[Tile, Sums]:
        cut = {name: xr.Variable(("time", "place"), tile.cut(layer)) for name, layer in layers.items()}
        return tile, tile_sums(months, tile, cut)

    return track(thread_map(sums, tiles), "Adding up years", len(tiles))


def mean_maps(maps: xr.Dataset, sums: Iterable[tuple[Tile, Sums]]) -> tuple[xr.Dataset, xr.DataArray]:
    """The content of means.nc, where each mean has the count of its years or months; and whole years' ET."""
    names, et = _averaged({*maps, "filled"}), maps["et"]
    shape = len(names) + len(SEASONS), *et.shape[1:]
    region = np.zeros((len(REGIONAL) + 1, 3, len(et)))
    both: list[np.ndarray] = [np.full(shape, np.nan, np.float32), np.zeros(shape, np.int16)]  # means, counts
    years, months = np.unique(et["time"].values.astype("datetime64[Y]"), return_counts=True)
    annual = spilling_zeros((len(years), *et.shape[1:]), one_of=4)
    for year in range(len(years)):
        annual[year] = np.nan
    for tile, found in sums:
        annual[:, tile.rows, tile.columns] = tile.spread(found["annual"])
        for whole, part in zip(both, found["cells"], strict=True):
            whole[:, tile.rows, tile.columns][:, tile.inside] = part
        region += found["region"]
    layers = {name: xr.Variable("date", series) for name, series in _regional_means(region).items()}
    for suffix, whole in zip(("", "_count"), both, strict=True):
        layers |= {
            name + suffix: xr.Variable(("y", "x"), each) for name, each in zip(names, whole, strict=False)
        }
        layers[f"seasons{suffix}"] = xr.Variable(("season", "y", "x"), whole[len(names) :])
    for name, layer in layers.items():
        source = "et" if name == "seasons" else name.removeprefix("region_")
        layer.attrs = dict(maps[source].attrs) if source in maps else {}
    place = et.drop_vars("time").coords
    means = xr.Dataset(layers, {**place, "season": list(SEASONS), "date": et["time"].values})
    means = means.assign({name: maps[name].compute() for name in FIXED if name in maps})
    lazy = da.from_array(annual, (1, ANNUAL_ROWS, -1), name=False, meta=np.empty((0, 0, 0), np.float32))
    totals = xr.DataArray(lazy, {**place, "time": years.astype("datetime64[ns]")}, et.dims)
    return means, totals[months == YEAR]


def _averaged(layers: Container[str] | xr.Dataset) -> list[str]:
    return [name for name in (*YEARLY, *SHARES) if name in layers]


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
    means = total / np.where(is_covered(known, whole), known, np.nan)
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
