"""The main job: station table → station model → random forest → interpolated grids → monthly maps."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from gridet.config import Config, load_config
from gridet.errors import InputError
from gridet.forest import Forest, train_forest
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.land import Land
from gridet.mapping.model.checkpoints import Checkpoints
from gridet.mapping.model.daily import daily_reference_et
from gridet.mapping.model.maps import assemble
from gridet.mapping.model.months import Painter
from gridet.mapping.model.training import TrainingRows, cells_to_label, training_rows
from gridet.mapping.model.uncertainty import Trust
from gridet.mapping.run.means import Digest
from gridet.mapping.run.provenance import fingerprint, provenance, write_record
from gridet.mapping.run.writing import write_station_files
from gridet.mapping.tiles import split
from gridet.mapping.weather.network import Network
from gridet.output.netcdf import write_netcdf
from gridet.parallel import execution
from gridet.publishing import publish
from gridet.report import write_report
from gridet.stations import add_actual_et

RUN_FILES = (
    "run.json",
    "stations.csv",
    "changes.csv",
    "forest.npz",
    "boundary.geojson",
    "report.html",
    "project.qgs",
)
LOADED_BYTES = 2**30


def simulate(config: Path | str | None = None, *, resume: bool = False, **settings: Any) -> xr.Dataset:
    """Map monthly actual ET, as `gridet simulate` does, and return the content of et.nc.

    `settings` are the keys of config.toml, and override the file `config`: for example
    `simulate(region="imsyrb", years="1991-2018", model={"w": 2.6}, out="run")`. Without `out` no
    files are kept. With it, maps of over 1 GB come back lazily.
    """
    chosen = load_config(config, **settings)
    if chosen.out is None and chosen.scheduler:
        raise InputError("With a scheduler, give out= a folder that the workers can reach.")
    with tempfile.TemporaryDirectory() as scratch:
        maps = make_run(chosen, chosen.out or Path(scratch), resume).dataset
        if chosen.out and maps.nbytes > LOADED_BYTES:
            return maps
        with maps:
            return maps.load()


def make_run(config: Config, out: Path, resume: bool = False) -> Run:
    """Write the run folder `out`. With `resume`, finished tiles of the same job are not made again."""
    with execution(config.workers):
        inputs = Inputs.read(config)
        config, grid = inputs.config, inputs.grid
        record = provenance(inputs)
        maps_file = "et.zarr" if config.format == "zarr" else "et.nc"
        with publish(out, "simulate", (maps_file, *RUN_FILES)) as stage:
            checkpoints = Checkpoints.open(out, fingerprint(record), resume)
            stations = add_actual_et(inputs.monthly, config.model)
            land = Land.store(inputs, checkpoints.folder)
            network = Network.of(stations, config.map)
            network = replace(network, stations=land.with_rain(grid, network.stations))

            rows = training_rows(network, cells_to_label(land, grid, config), config.model, config.seed)
            forest = _forest(config, rows, checkpoints)

            tiles = split(grid, config.map.tile)
            painter = Painter(network, land, config.model, Trust.fit(network, config))
            maps = assemble(inputs, tiles, checkpoints)
            with execution(scheduler=config.scheduler):
                reused = checkpoints.paint(painter, forest, tiles, remote=bool(config.scheduler))
                if config.daily:
                    write_netcdf(daily_reference_et(inputs, tiles), stage / maps_file.replace("et.", "eto."))
            with execution(scheduler=config.scheduler if config.format == "zarr" else None):
                write_netcdf(maps, stage / maps_file)

            digest = Digest.of(maps)
            digest.write_geotiffs(stage / "geotiff")
            write_station_files(inputs, stations, network, stage)
            rows.save(stage / "training.npz")
            forest_facts = {
                "trees": forest.tree_count,
                "features": forest.feature_names,
                "rows": len(rows.labels),
            }
            facts = {"forest": forest_facts, "tiles": {"all": len(tiles), "resumed": reused}}
            write_record(record | facts | {"summary": digest.summary()}, stage / "run.json")
            write_report(Run.open(stage), stage)
            checkpoints.hand_over(stage)
    return Run.open(out)


def _forest(config: Config, rows: TrainingRows, checkpoints: Checkpoints) -> Forest:
    if checkpoints.forest.exists():
        return Forest.load(checkpoints.forest)
    if config.saved_forest is None:
        forest = train_forest(rows.features, rows.labels, config.forest, config.seed)
    elif (forest := Forest.load(config.saved_forest)).feature_names != tuple(rows.features):
        raise InputError(
            f"{config.saved_forest} takes {', '.join(forest.feature_names)}, but this run gives "
            f"{', '.join(rows.features)}. Use the --preset that trained it, or leave out --forest."
        )
    checkpoints.keep_forest(forest)
    return forest
