"""`gridet calibrate`: the station model against flux towers."""

from pathlib import Path
from typing import Any

import click

from gridet_cli.model_options import land_adder, land_options, model_options, model_values
from gridet_cli.options import EXISTING, PATH
from gridet_cli.table_options import table_options, table_values


@click.command("calibrate")
@click.argument("files", nargs=-1, metavar="WEATHER...")
@click.option(
    "--tower", multiple=True, required=True, metavar="FILE", help="Measured ET or latent heat. Repeatable."
)
@click.option("--fit", is_flag=True, help="Also calibrate the parameters, and write model.toml for --config.")
@click.option(
    "--closure",
    type=click.Choice(["measured", "closed", "mean"]),
    default="mean",
    show_default=True,
    help="Tower ET as measured, corrected for energy closure, or the mean of the two.",
)
@click.option(
    "--out", type=PATH, default="gridet-calibrate", show_default=True, help="Folder for the results."
)
@click.option("--years", metavar="FIRST-LAST", help="Only these years, as 1991-2020.")
@click.option("--ndvi", type=EXISTING, multiple=True, help="NDVI rasters, for stations with no ndvi column.")
@land_options
@model_options
@click.option("--config", type=EXISTING, help="A config.toml; options given here win over it.")
@table_options
def command(
    files: tuple[str, ...], tower: tuple[str, ...], fit: bool, closure: Any, out: Path, **options: Any
) -> None:
    """Score the station model against flux towers, and calibrate it.

    WEATHER is a station table with the weather at the towers. A tower takes the station of its name, or else
    the nearest within 30 km. With le or et, --column and --unit describe the towers' files.
    """
    from gridet.analysis.calibration import FILES, MODEL_FILE, calibrate
    from gridet.config import load_config
    from gridet.errors import InputError
    from gridet.publishing import publish

    config, table, model = options.pop("config"), table_values(options), model_values(options)
    settings = load_config(config, stations=files, table=table, model=model, **options)
    if not settings.stations:
        raise InputError("No weather is given. Name its table: gridet calibrate WEATHER --tower FILE.")
    if not fit and (out / MODEL_FILE).exists():
        raise InputError(
            f"{out} holds a calibration, which these scores would replace. Choose another --out."
        )
    inputs = [*settings.stations, *tower, *settings.ndvi, settings.table.sites, config]
    inputs += [settings.landcover, settings.irrigated]
    with publish(out, "calibrate", [*FILES, MODEL_FILE], inputs) as stage:
        result = calibrate(
            list(settings.stations),
            list(tower),
            fit=fit,
            closure=closure,
            table=settings.table,
            weather=settings.weather,
            model=settings.model,
            years=settings.years,
            add_ndvi=land_adder(settings),
        )
        result.write(stage)
    scores = result.scores.to_string(index=False, float_format="{:.2f}".format, na_rep="-")
    usage = f" Use it with --config {out / MODEL_FILE}." if fit else ""
    click.echo("\n".join(["Errors in mm a month:", scores, *result.notes, f"Wrote {out}.{usage}"]))
