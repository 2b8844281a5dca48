"""The main job.

stations or a grid ► weather at places ─┐
                                        ├─► baseline ─► step the months ─► maps ─► run folder
DEM, NDVI, cover ──► land at places ────┘
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gridet.analysis.days import DAILY_FILES
from gridet.config import Config, load_config
from gridet.errors import InputError
from gridet.forest import Forest, train_forest
from gridet.forest.rows import TrainingRows
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.land import Land
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.checkpoints import Checkpoints
from gridet.mapping.model.months import GridModel
from gridet.mapping.model.training import borrowed_forest, station_rows, tower_forest, tower_rows
from gridet.mapping.run.averaging import tile_sums
from gridet.mapping.run.daily import daily_maps
from gridet.mapping.run.maps import assemble
from gridet.mapping.run.provenance import fingerprint, input_files, provenance
from gridet.mapping.run.writing import RUN_FILES, write_run
from gridet.mapping.tiles import Tiling, widened
from gridet.parallel import execution
from gridet.physics.tower_forest import as_tower_forest
from gridet.publishing import publish
from gridet.report import write_report
from gridet.stations import add_actual_et, in_years

LOADED_BYTES = 2**30


def simulate(config: Path | str | None = None, *, resume: bool = False, **settings: Any) -> xr.Dataset:
    """Map monthly actual ET, as `gridet simulate` does.

    Args:
        config: A config.toml.
        resume: Go on from a run into `out` that was cut short.
        **settings: The keys of config.toml, which override the file, as in `simulate(region="imsyrb",
            years="1991-2018", model={"w": 2.6}, out="run")`. Each input may be a path, or a pandas,
            geopandas or xarray object. Without `out`, no files are made.

    Returns:
        The content of et.nc, with depths in mm a month; with `daily=True` also `et_daily`, `eto` and
        `precip_daily` in mm a day, on the axis `day`. Maps of over 1 GB that were written to `out` come back
        lazily. `validate` and `explain_run` take this Dataset.
    """
    chosen = load_config(config, **settings)
    if chosen.out:
        run = make_run(chosen, chosen.out, resume)
        maps = _with_days(run)
        if maps.nbytes <= LOADED_BYTES:
            with run.dataset:
                maps = maps.compute()
        maps.encoding["run"] = Run.open(chosen.out)
        return maps
    if chosen.scheduler:
        raise InputError("With a scheduler, give out= a folder that the workers can reach.")
    with execution(chosen.workers), tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs.read(chosen)
        run = compute_run(inputs, provenance(inputs), Checkpoints(Path(scratch)), in_memory=True).loaded()
    maps = _with_days(run)
    maps.encoding["run"] = run
    return maps


def make_run(config: Config, out: Path, resume: bool = False) -> Run:
    """Write the run folder `out`. With `resume`, finished tiles of the same job are not made again."""
    with execution(config.workers):
        inputs = Inputs.read(config)
        record, sources = provenance(inputs), [path for _, path in input_files(inputs)]
        record["folders"] = {"work": str(Path.cwd()), "run": str(Path(out).resolve())}
        with publish(out, "simulate", (config.maps_file("et"), *RUN_FILES), inputs=sources) as stage:
            checkpoints = Checkpoints.open(out, fingerprint(record), resume)
            write_run(compute_run(inputs, record, checkpoints), stage)
            del inputs  # a continent's layers take gigabytes
            write_report(Run.open(stage), stage)
            checkpoints.clear()
    return Run.open(out)


def compute_run(
    inputs: Inputs, record: dict[str, Any], checkpoints: Checkpoints, in_memory: bool = False
) -> Run:
    """The run, whose maps are read lazily from `checkpoints` unless they are wanted `in_memory`."""
    config, grid = inputs.config, inputs.grid

    land = Land.of(inputs.layers)
    stations, baseline, forest, rows = _fit_baseline(inputs, land, checkpoints)

    model = GridModel(baseline, config.model, config.layers)
    tiling = Tiling(grid, widened(config.map.tile, len(inputs.period.record)))
    sums = partial(tile_sums, inputs.period.months)
    with execution(scheduler=config.scheduler):
        tiles = None if in_memory else checkpoints.map_tiles(model, forest, land, tiling, sums)
    maps, cell_baseline = assemble(inputs, tiles.layers if tiles else model.in_memory(forest, land, tiling))
    daily = daily_maps(inputs, baseline.weather, maps, checkpoints.folder) if config.daily else None

    facts = {
        "forest": {"trees": forest.tree_count, "features": forest.feature_names, "rows": len(rows.labels)},
        "tiles": {"all": len(tiling.tiles), "resumed": tiles.resumed if tiles else 0},
    }
    return Run.in_memory(
        record | facts,
        settings=config,
        boundary=inputs.boundary,
        stations=in_years(stations, config.years),
        changes=in_years(inputs.weather.prepared.changes, config.years),
        readings=inputs.weather.stations,
        baseline=baseline,
        cell_baseline=cell_baseline,
        forest=forest,
        training_rows=rows,
        dataset=maps,
        daily=daily,
        tiles=tiles,
    )


def _fit_baseline(
    inputs: Inputs, land: Land, checkpoints: Checkpoints
) -> tuple[pd.DataFrame, Baseline, Forest, TrainingRows]:
    """The stations with their ET, the baseline, and the forest with its rows.

    The towers' forest is part of the station model, so it comes first. The paper's learns from that model.
    """
    config = inputs.config
    forest = borrowed_forest(config)
    if config.map.features == "physical":
        rows = tower_rows(inputs.monthly, config)
        forest = forest or checkpoints.keep_forest(lambda: tower_forest(rows, config))
    stations = add_actual_et(inputs.monthly, config.model, config.baseline, as_tower_forest(forest))
    weather = inputs.weather_source(stations, land)
    baseline = Baseline.fit(weather, config, forest)
    if not as_tower_forest(forest):
        rows = station_rows(weather, config, forest)
    kept = checkpoints.keep_forest(
        lambda: forest or train_forest(rows.features, rows.labels, config.forest, config.seed)
    )
    return stations, baseline, kept, rows


def _with_days(run: Run) -> xr.Dataset:
    maps = run.dataset
    if run.daily is None:
        return maps.copy()
    return maps.assign(run.daily.rename(DAILY_FILES | {"time": "day"}).data_vars)
