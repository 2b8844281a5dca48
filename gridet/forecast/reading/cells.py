"""A stack's cells as records: a sample to train on, and tiles to forecast."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.completeness import (
    Completeness,
    filled_notes,
    reanalysis_notes,
    reanalysis_share,
)
from gridet.analysis.intervals import no_bound
from gridet.analysis.periods import find_filled, leave_out_filled
from gridet.errors import InputError
from gridet.forecast.learners.predictors import evenly
from gridet.forecast.outlook.ensemble import Ensemble
from gridet.forecast.outlook.run_model import RunModel
from gridet.forecast.series.history import (
    GAP_TREATMENT,
    TIMESCALES,
    History,
    Timescale,
    covariate_values,
    even_axis,
    index_scale,
    last_whole_month,
    require_length,
    shortest_past,
)
from gridet.forecast.settings import ForecastSettings
from gridet.grid import ET_NAMES, RAIN_NAMES, RasterSettings, monthly_totals, open_stack, step_of
from gridet.grid.cell_series import map_series
from gridet.progress import dask_progress
from gridet.timesteps import period_labels

TILE_VALUES = 500_000
TRAINING_ROWS = 20_000
FEWEST_TRAINING_CELLS = 6
NO_VALUE = np.float32(1e30)
ROWS_AT_ONCE = 20_000
# Clouds often hide a cell in a satellite's last few maps. It is forecast if it has a value in any of this
# many.
RECENT_STEPS = 3

# A function from the history of some cells to their maps (layer, cell) and to sums over them.
CellFunction = Callable[[History], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class TileLayout:
    """What is needed to make a `History` of a tile's arrays. It is small, so each task gets a copy."""

    variable: str
    step: Timescale
    times: pd.DatetimeIndex
    covariates: tuple[str, ...]
    scale: int | None
    most_filled: float
    run: RunModel | None = None

    def history(self, *parts: np.ndarray) -> History:
        """From some cells of each of `Cells.stacks`, as (time or layer, cell)."""
        known = [np.where(np.abs(part) < NO_VALUE, part, np.nan) for part in parts]
        ensemble = partial(Ensemble, self.run, self.run.places(known.pop())) if self.run else None
        values, *others = (part.astype(float) for part in known)
        covariates = covariate_values(dict(zip(self.covariates, others, strict=True)), values.shape)
        return History(
            self.variable,
            self.step,
            self.times,
            values,
            covariates,
            scale=self.scale,
            most_filled=self.most_filled,
            ensemble=ensemble,
        )


@dataclass(frozen=True)
class Cells:
    """`stacks` holds the series and then its covariates, on an even time axis that ends at the origin.

    With a run behind them, the layers that its model needs come last.
    A cell is forecast if it has a value in one of the last `recent` steps.
    """

    layout: TileLayout
    stacks: list[xr.DataArray]
    recent: int
    notes: list[str]

    @classmethod
    def open(
        cls,
        source: Any,
        variable: str | None,
        origin: pd.Timestamp | None,
        raster: RasterSettings | None,
        settings: ForecastSettings,
    ) -> "Cells":
        stack, scale = _open_series(source, variable, raster)
        step, covariates, most_filled = step_of(stack), settings.covariates, settings.most_filled
        if step not in TIMESCALES:
            raise InputError(f"The stack has one map a {step}. Forecasts need daily or monthly maps.")
        if "all" in covariates or (covariates and isinstance(source, xr.DataArray)):
            raise InputError(
                "A stack's covariates are other variables of its file or Dataset. "
                "Name each, as in --covariates precip,epa."
            )
        placing = RasterSettings(crs=raster.crs if raster else None)
        stacks = [stack, *(open_stack(source, name, placing) for name in covariates)]
        stacks = [
            part.sel(time=slice(origin)).assign_coords(time=lambda cut: cut["time"].dt.floor("D"))
            for part in stacks
        ]
        if scale and step == "day":
            step, origin = "month", last_whole_month(origin)
        if scale and len(stacks[0]):
            stacks[0] = monthly_totals(stacks[0]).sel(time=slice(origin))
        times = even_axis(stacks[0].indexes["time"], TIMESCALES[step], origin, "The stack")
        filled = find_filled(source, stacks[0]) if step == "month" else None
        completeness = Completeness.of(stacks[0], filled, most_filled)
        notes = [*stack.attrs.get("notes", []), *completeness.notes(step)]
        if filled is not None:
            notes += filled_notes(completeness.filled_count, most_filled)
            notes += reanalysis_notes(reanalysis_share(source, stacks[0]))
        stacks[0] = leave_out_filled(stacks[0], filled, most_filled)
        for number, part in enumerate(stacks[1:], 1):
            stacks[number] = leave_out_filled(
                part, None if filled is None else find_filled(source, part), most_filled
            )
        last, times = (
            times[-1],
            even_axis(_with_values(completeness.measured), TIMESCALES[step], origin, "The stack"),
        )
        if times[-1] < pd.date_range(last, origin or last, freq=times.freq)[-1]:
            notes.append(
                f"The forecast starts from {period_labels(times, step)[-1]}, the last {step} with values."
            )
        # Tiles follow from the shape alone, so the source's chunks cannot change a bit of the result.
        side = max(2, math.isqrt(TILE_VALUES // len(times)))
        stacks = [part.chunk(y=side, x=side).reindex(time=times) for part in stacks]
        name = variable if scale and variable else str(stack.name or variable or "value")
        layout = TileLayout(name, TIMESCALES[step], times, covariates, scale, most_filled)
        return cls(layout, stacks, RECENT_STEPS if filled is None else 1, notes)

    def with_run(self, model: RunModel, layers: xr.DataArray) -> "Cells":
        """These cells with their run's model and its (layer, y, x), so that they have an outlook."""
        series = self.stacks[0]
        layers = layers.sel(y=series["y"].values, x=series["x"].values)
        layers = layers.chunk(layer=-1, y=series.chunksizes["y"], x=series.chunksizes["x"])
        return replace(self, layout=replace(self.layout, run=model), stacks=[*self.stacks, layers])

    def sample(self, cut: int, backtest: bool, notes: list[str]) -> tuple[History, np.ndarray]:
        """Cells spread over the map, and a map of those with enough past to forecast. Adds to `notes`."""
        counter, everywhere = partial(_count, cut, self.recent), np.ones(self.stacks[0].shape[1:])
        with dask_progress("Reading"):
            counts, recent = np.nan_to_num(map_series(counter, self.stacks[:1], everywhere)[0])
        needed = shortest_past(self.layout.step, self.layout.scale)
        require_length(int(counts.max()), needed, self.layout.step, "The stack", backtest)
        usable = counts >= needed
        if short := np.count_nonzero(counts[~usable]):
            notes.append(
                f"{short:,} cells have fewer than {needed} values to learn from, and are left empty."
            )
        if (counts[usable] < cut).any():
            notes.append(GAP_TREATMENT)
        if not backtest and (ended := np.count_nonzero(usable & (recent == 0))):
            notes.append(f"{ended:,} cells have no measured value at the origin, and are left empty.")
        cells = np.argwhere(usable)
        rows, columns = cells[evenly(len(cells), max(TRAINING_ROWS // cut, FEWEST_TRAINING_CELLS))].T
        values = dask.compute(*(stack.data.vindex[:, rows, columns].T for stack in self.stacks))
        sample = self.layout.history(*values)
        if "ndvi" in self.layout.variable.lower() and (np.abs(sample.values[:cut]) > 1.001).any():
            raise InputError(
                "The stack's NDVI has values outside -1 to 1. State how it is stored, as with "
                "--scale 0.0001 --fill -3000 for MODIS."
            )
        return sample, usable if backtest else usable & (recent > 0)

    def map(
        self, function: CellFunction, layers: int, usable: np.ndarray, origins: int, label: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Maps (layer, y, x) and sums, from the usable cells. `origins` sets how many go in a batch."""
        in_batches = partial(_in_batches, function, layers, self.layout, max(1, ROWS_AT_ONCE // origins))
        # Tiles leave out the cells where any stack is all NaN, but an empty covariate is no reason to.
        stacks = [self.stacks[0], *(stack.fillna(NO_VALUE) for stack in self.stacks[1:])]
        with dask_progress(label):
            return map_series(in_batches, stacks, usable)


def _with_values(counts: pd.Series) -> pd.DatetimeIndex:
    """The steps that have values, without any at the end that have under half the recent number of cells."""
    counts = counts[counts > 0]
    final = counts.tail(12)
    return pd.DatetimeIndex(counts.index[counts.index <= final.index[final >= final.max() / 2].max()])


def _count(cut: int, recent: int, areas: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's values before the `cut`, and in the last `recent` steps."""
    known = np.isfinite(values)
    return np.array([known[:cut].sum(0), known[-recent:].sum(0)], np.float32), np.zeros(1)


def _in_batches(
    function: CellFunction,
    layers: int,
    layout: TileLayout,
    batch: int,
    usable: np.ndarray,
    *values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    cells = np.flatnonzero(usable)
    maps, sums = np.full((layers, len(usable)), np.nan, np.float32), np.zeros(())
    for start in range(0, len(cells), batch):
        chosen = cells[start : start + batch]
        maps[:, chosen], own = function(layout.history(*(part[:, chosen] for part in values)))
        sums = sums + own
    return maps, sums


def _open_series(
    source: Any, variable: str | None, raster: RasterSettings | None
) -> tuple[xr.DataArray, int | None]:
    """For an SPI, the rain and the scale; but the index itself where it comes without rain."""
    if not (variable and (scale := index_scale(variable))):
        return no_bound(open_stack(source, variable, raster)), None
    stack = open_stack(source, (*RAIN_NAMES, variable), raster)
    if str(stack.name).lower() in map(str.lower, ET_NAMES):
        raise InputError(
            f"{variable} is computed from rain, and the stack holds '{stack.name}'. Give one of rain."
        )
    return stack, None if index_scale(str(stack.name)) else scale
