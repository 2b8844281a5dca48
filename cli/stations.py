"""`gridet stations`: checked weather and ET at each station."""

from pathlib import Path
from typing import Any

import click

from gridet_cli.model_options import (
    forest_chooser,
    forest_options,
    land_adder,
    land_options,
    model_options,
    model_values,
    year_options,
)
from gridet_cli.options import EXISTING, PATH, workers_option
from gridet_cli.table_options import table_options, table_values

DECIMALS = {"day": 3, "month": 4}


@click.command("stations", short_help="Check station weather, and compute its ET.")
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--out", type=PATH, default="gridet-stations.csv", show_default=True, help="The CSV to write.")
@click.option("--daily", is_flag=True, help="One row a day, instead of one a month.")
@click.option("--ndvi", type=EXISTING, multiple=True, help="NDVI rasters, for stations with no ndvi column.")
@land_options
@year_options
@model_options
@forest_options
@click.option("--config", type=EXISTING, help="A config.toml; options given here win over it.")
@table_options
@workers_option
def command(files: tuple[str, ...], out: Path, daily: bool, config: Path | None, **options: Any) -> None:
    """Check and fill station weather, and compute reference and actual ET.

    FILE is a daily or monthly station table, a folder or a glob. Every changed value is listed beside the
    result, in NAME-changes.csv.
    """
    from gridet.config import load_config
    from gridet.errors import InputError
    from gridet.output.tables import write_csv
    from gridet.parallel import execution
    from gridet.publishing import publish_file
    from gridet.stations import read_stations, station_results

    table, model = table_values(options), model_values(options)
    settings = load_config(config, stations=files, table=table, model=model, **options)
    if not settings.stations:
        raise InputError("No station table is given. Name one: gridet stations FILE.")
    changes_path = out.parent / f"{out.stem}-changes.csv"
    with execution(settings.workers):
        readings = read_stations(list(settings.stations), settings.table)
        inputs = [*readings.files, *settings.ndvi, *settings.towers, config, settings.table.sites]
        inputs += [settings.landcover, settings.irrigated, settings.saved_forest]
        with (
            publish_file(out, inputs, "stations") as table_file,
            publish_file(changes_path, inputs, "stations") as changes_file,
        ):
            results = station_results(
                readings,
                weather=settings.weather,
                model=settings.model,
                baseline=settings.baseline,
                years=settings.years,
                daily=daily,
                add_ndvi=land_adder(settings),
                forest=forest_chooser(settings),
            )
            write_csv(results.table, table_file, step=results.step, decimals=DECIMALS[results.step])
            write_csv(results.changes, changes_file, step=readings.step, decimals=DECIMALS[readings.step])
    click.echo("\n".join([*results.summary(), *results.notes, f"Wrote {out} and {changes_path}."]))
