"""The new months' maps, from the run's climate and state."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.omissions import spans
from gridet.errors import InputError
from gridet.grid.rasters.own_files import open_own_file
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.land import Land
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.checkpoints import Checkpoints
from gridet.mapping.model.months import GridModel
from gridet.mapping.run.daily import daily_maps
from gridet.mapping.run.maps import assemble
from gridet.mapping.tiles import Tiling, widened
from gridet.mapping.weather.days import GridDays
from gridet.mapping.weather.network import Network
from gridet.physics.tower_forest import as_tower_forest


def map_months(run: Run, inputs: Inputs, baseline: Baseline, scratch: Path) -> tuple[xr.Dataset, xr.Dataset]:
    """The maps of `inputs.period.months`, and the cells' climate and state after them; both lazy."""
    period, stored = inputs.period, run.cell_baseline
    first, mapped = period.months[0], run.dataset.indexes["time"]
    if "end_top_water" not in stored or not as_tower_forest(run.forest):
        # The paper's method, and a forest that imitates the physics, hand no state from month to month.
        whole = replace(inputs, weather=replace(inputs.weather, period=replace(period, since=None)))
        maps, cells = _mapped(run, whole, replace(baseline, period=whole.period), inputs.layers, scratch)
        return maps.sel(time=slice(first, None)), cells

    # A revision steps through the earlier months again, since only the first and last states are kept.
    when, start = ("end", first) if first > mapped[-1] else ("start", mapped[0])
    steps = slice(period.record.get_loc(start), None)
    layers = {name: layer.isel(time=steps, missing_dims="ignore") for name, layer in inputs.layers.items()}
    rest = replace(
        baseline, period=replace(period, record=period.record[steps]), weather=baseline.weather.during(steps)
    )
    # Without dask, since each tile reads its own part.
    with open_own_file(run.folder / "baseline.nc") as file:
        for name, layer in file.items():
            kind, _, field = str(name).partition("_")
            if kind in ("normal", "climate", when):
                layers[f"start_{field}" if kind == when else str(name)] = layer
        maps, cells = _mapped(run, inputs, rest, layers, scratch)
    return maps, stored.assign({name: (layer.dims, layer.data) for name, layer in cells.items()})


def map_days(inputs: Inputs, weather: Network, maps: xr.Dataset, scratch: Path) -> xr.Dataset:
    """The days of the monthly `maps`, lazily."""
    days = inputs.weather.grid_days
    months = maps.indexes["time"]
    needed = pd.date_range(months[0] - pd.offsets.MonthBegin(), months[-1] + pd.offsets.MonthEnd())
    if days and needed[needed >= months[0]].isin(days.times).all():
        if needed[0] < days.times[0] and months[0] > weather.times[0]:
            days = _from(needed[0], days)
        inputs = replace(inputs, weather=replace(inputs.weather, grid_days=days))
    elif days or inputs.weather.prepared.daily is None:
        raise InputError(f"The run has daily maps, so give --weather the days of {spans(months, 'month')}.")
    return daily_maps(inputs, weather, maps, scratch)


def _from(first: pd.Timestamp, days: GridDays) -> GridDays:
    """With the days from `first` as missing."""
    before = ((days.times[0] - first).days, 0), (0, 0), (0, 0)
    means = {name: np.pad(maps[:], before, constant_values=np.nan) for name, maps in days.means.items()}
    return replace(days, times=pd.date_range(first, days.times[-1]), means=means)


def _mapped(
    run: Run, inputs: Inputs, baseline: Baseline, layers: dict[str, xr.DataArray], scratch: Path
) -> tuple[xr.Dataset, xr.Dataset]:
    config = inputs.config
    model = GridModel(baseline, config.model, config.layers)
    tiling = Tiling(inputs.grid, widened(config.map.tile, len(baseline.period.record)))
    tiles = Checkpoints(scratch).map_tiles(model, run.forest, Land.of(layers), tiling)
    return assemble(inputs, tiles.layers)
