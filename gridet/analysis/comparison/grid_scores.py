"""One stack scored against another, cell by cell and as the region's mean series."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from geopandas import GeoDataFrame
from numpy.typing import NDArray

from gridet.analysis.comparison.score_rows import SCORES, period_of, score_row, series_moments
from gridet.analysis.periods import LEAST_STATED_COVER
from gridet.analysis.statistics.scores import Moments
from gridet.errors import InputError
from gridet.grid import Grid, area_mean, read_boundary
from gridet.grid.cell_series import map_series
from gridet.grid.geometry import Geometry
from gridet.grid.regridding import means_and_cover

PAPER_METRES = 5000
# The shares of a wholly covered cell add up to 1 only within this.
NEARLY = 0.99
_WHOLE = np.float32(1)
_REGIONAL = (
    *("r", "r_anomaly", "rmse", "mae", "bias", "slope", "kge", "rmse_anomaly"),
    *("mean", "reference_mean"),
)


def score_grids(
    stack: xr.DataArray, reference: xr.DataArray, name: str, min_cover: float, paper: bool
) -> tuple[dict[str, Any], xr.Dataset, pd.DataFrame]:
    """A row of scores, their maps, and the two regional series, for stacks in mm a month."""
    pair = _shared_months(stack, reference, name)
    dates = pair[0].indexes["time"]
    layers, grid = _at_5_km(*pair, min_cover) if paper else _on_coarser_grid(*pair)
    areas = grid.areas()
    work = partial(_on_cells, dates.month.to_numpy(), min_cover)
    maps, (total, reference_total, covered) = map_series(work, layers, areas)
    if not covered.any():
        raise InputError(
            f"The stack and {name} have no values at the same place. The stack spans "
            f"{Geometry.of(stack).describe()}. Check both files' coordinates and no-data values."
        )
    cover = maps[0]
    least = min(min_cover, np.nanmax(cover))
    maps = np.where(cover >= least * NEARLY, maps, np.nan)
    raw, anomaly = (Moments(*part) for part in np.split(maps[1:], 2))
    weights = areas * maps[0]

    met = covered >= LEAST_STATED_COVER * covered.max()
    series = pd.DataFrame(
        {
            "reference": name,
            "date": dates[met],
            "et": total[met] / covered[met],
            "reference_et": reference_total[met] / covered[met],
            "cover": covered[met] / covered.max(),
        }
    )
    regional = score_row(*series_moments(series["reference_et"], series["et"], dates.month[met]))
    r = pd.Series(raw.r.ravel()).dropna()
    row = {
        **score_row(raw.pooled(weights), anomaly.pooled(weights)),
        **period_of(dates[covered > 0].to_series()),
        "cells": int((raw.count > 0).sum()),
        "cell_km": np.sqrt(areas.mean()) / 1000,
        "least_cover": np.nanmin(maps[0]),
        "cell_r_min": r.min(),
        "cell_r_median": r.median(),
        "cell_r_max": r.max(),
        **{f"regional_{score}": regional[score] for score in _REGIONAL},
    }
    described = SCORES | {
        "months": ("months compared", "1"),
        "cover": ("share of the cell that both cover", "1"),
    }
    cells = score_row(raw, anomaly) | {"months": raw.count, "cover": maps[0]}
    variables = {
        score: (("y", "x"), cells[score].astype(np.float32), {"long_name": long_name, "units": unit})
        for score, (long_name, unit) in described.items()
    }
    about = {"reference": name, "start": row["start"], "end": row["end"]}
    rows, columns = (slice(at.min(), at.max() + 1) for at in np.nonzero(np.isfinite(cover)))
    scored = xr.Dataset(variables, grid.coords, about)
    return row, scored if grid.shape == stack.shape[1:] else scored.isel(y=rows, x=columns), series


def _shared_months(
    stack: xr.DataArray, reference: xr.DataArray, name: str
) -> tuple[xr.DataArray, xr.DataArray]:
    own, other = stack.indexes["time"], reference.indexes["time"]
    if not own.isin(other).any():
        raise InputError(
            f"The stack ({own[0]:%Y-%m} to {own[-1]:%Y-%m}) and {name} "
            f"({other[0]:%Y-%m} to {other[-1]:%Y-%m}) share no month. Give files for the stack's years."
        )
    return _steps(stack, own.isin(other)), _steps(reference, other.isin(own))


def _steps(stack: xr.DataArray, wanted: NDArray) -> xr.DataArray:
    """A slice where one will do, which dask turns into a smaller read."""
    at = np.flatnonzero(wanted)
    return stack.isel(time=slice(at[0], at[-1] + 1) if at[-1] - at[0] < len(at) else at)


def _on_coarser_grid(stack: xr.DataArray, reference: xr.DataArray) -> tuple[list[xr.DataArray], Geometry]:
    """The two on the coarser grid, then the share of each cell where the finer had data; and that grid."""
    pair, grids = [stack, reference], [Geometry.of(stack), Geometry.of(reference)]
    if grids[0].matches(grids[1]):
        return pair, grids[0]
    fine = int(grids[1].areas().mean() < grids[0].areas().mean())
    pair[fine], cover = map(xr.DataArray, means_and_cover(pair[fine].data, grids[fine], grids[1 - fine]))
    return [*pair, cover], grids[1 - fine]


def _at_5_km(
    stack: xr.DataArray, reference: xr.DataArray, min_cover: float
) -> tuple[list[xr.DataArray], Geometry]:
    """As `_on_coarser_grid`, but on the paper's cells: the stack's own if they are that size."""
    geometry = Geometry.of(stack)
    if geometry.crs.is_geographic or not np.isclose(geometry.transform.a, PAPER_METRES):
        outline = read_boundary(GeoDataFrame(geometry=[shapely.box(*geometry.bounds)], crs=geometry.crs))
        stack = area_mean(stack, Grid.from_boundary(outline, PAPER_METRES), min_cover)
    return [stack, area_mean(reference, stack, min_cover)], Geometry.of(stack)


def _on_cells(
    months: NDArray,
    min_cover: float,
    areas: NDArray,
    values: NDArray,
    reference: NDArray,
    with_data: Any = _WHOLE,
) -> tuple[NDArray, NDArray]:
    """Each cell's cover and moments, and the sums behind the regional series."""
    both = np.isfinite(values - reference)
    cover = np.where(both, with_data, 0)
    sums = [np.einsum("tc,c->t", cover * np.where(both, side, 0), areas) for side in (values, reference)]
    best = cover.max(0, initial=0)
    scored = np.where(cover >= np.minimum(min_cover, best) * NEARLY, values, np.nan)
    raw, anomaly = series_moments(reference, scored, months)
    layers = np.concatenate([np.where(best > 0, best, np.nan)[None], raw.stacked(), anomaly.stacked()])
    return layers, np.stack([*sums, np.einsum("tc,c->t", cover, areas)])
