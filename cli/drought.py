"""`gridet drought`: SPI, SPEI and the ET anomaly, with classes, areas and events."""

import tempfile
from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, execution_options, figures_option, out_option, result_folder
from gridet_cli.table_options import table_options_but_variable, table_values


def _listed(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return " ".join(given).lower().replace(",", " ").split() if given else None


def _named(products: tuple[str, ...]) -> dict[str, str]:
    """Each product under its file's name, or its whole path if names clash."""
    short = {Path(product).name: product for product in products}
    return short if len(short) == len(products) else {product: product for product in products}


@click.command("drought", short_help="Compute SPI, SPEI and an ET drought index.")
@click.argument("inputs", nargs=-1, required=True, metavar="TABLE_OR_STACK...")
@out_option("drought")
@click.option(
    "--scales",
    multiple=True,
    callback=_listed,
    metavar="N,...",
    help="Window lengths in months. Default: 1,9,24.",
)
@click.option(
    "--index",
    "indices",
    multiple=True,
    callback=_listed,
    metavar="NAME,...",
    help="spi, spei or esi (actual over potential ET). Default: all that the input allows.",
)
@click.option(
    "--distribution",
    type=click.Choice(["gamma", "pearson3"]),
    help="The distribution of SPI. Default: gamma.",
)
@click.option(
    "--estimator",
    type=click.Choice(["pwm", "ml"]),
    help="Fit gamma by probability-weighted moments (the default) or maximum likelihood.",
)
@click.option(
    "--zeros",
    type=click.Choice(["centre", "top", "ignore"]),
    help="Which part of the zeros' probability a rainless window takes. Default: centre.",
)
@click.option("--reference", metavar="FIRST-LAST", help="The years to fit on. Default: the whole record.")
@click.option("--fit", type=EXISTING, help="The fit.nc of an earlier result, to use in place of fitting.")
@click.option(
    "--most-filled", type=float, help="The share of a window's rain that may be filled. Default: 0.2."
)
@click.option("--boundary", type=EXISTING, help="The region, for its mean and its areas.")
@click.option("--select", metavar="FIELD=VALUE", help="Pick features of the boundary.")
@click.option("--satellite", multiple=True, help="Gridded rain to compare with the gauges. Repeatable.")
@click.option("--pet", help="Gridded potential ET, for SPEI from gridded rain.")
@click.option(
    "--variable", help="The name of rain in a stack; `precip` for a table with a column a month or station."
)
@click.option("--rain-unit", help="The rain's unit, such as mm/day, if the file has none or a wrong one.")
@click.option("--crs", help="The stack's coordinate system, if the file has none.")
@click.option("--start", metavar="YYYY-MM", help="The first month of a GeoTIFF whose bands have no dates.")
@click.option(
    "--config", type=EXISTING, help="A config.toml, for [table], [weather], [model] and [rain_raster]."
)
@click.option(
    "--map",
    "maps",
    multiple=True,
    callback=_listed,
    metavar="MONTH_OR_YEAR,...",
    help="Also map these, as 2005-08, or 2005 for each month of a year.",
)
@figures_option
@table_options_but_variable
@execution_options
def command(inputs: tuple[str, ...], out: Path | None, figures: str | None, **options: Any) -> None:
    """Compute drought indices from a station table, a run folder or gridded rain.

    Writes the indices, the drought classes, the share of the area in each, the events, the region's
    series, the fit, maps and figures.
    """
    from gridet.config import load_config, parse_years
    from gridet.drought import DroughtSettings, assess_drought
    from gridet.drought.files import write_drought
    from gridet.drought.maps import read_periods
    from gridet.errors import InputError
    from gridet.grid import is_stack
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish

    maps = [str(period) for period in read_periods(options.pop("maps") or ())]
    raster = {name: options[name] for name in ("variable", "crs", "start")} | {"unit": options["rain_unit"]}
    rain = options.pop("variable")
    table = table_values(options)
    if is_stack(inputs):
        for name in sorted(table.keys() - {"encoding"}):
            fix = " --rain-unit states a stack's unit." * (name == "unit")
            raise InputError(
                f"{inputs[0]} is a stack, to which --{name.replace('_', '-')} does not apply.{fix}"
            )
    elif not options["satellite"]:  # then these speak of the table
        table["variable"] = rain
        if options["rain_unit"]:
            table["unit"] = {"precip": options["rain_unit"]} | table.get("unit", {})
    config = load_config(options["config"], table=table, rain_raster=raster)
    if options["reference"]:
        options["reference"] = parse_years(options["reference"])
    settings = DroughtSettings.parse({name: options[name] for name in DroughtSettings.model_fields})
    folder = result_folder(out, inputs[0], "drought")
    read = [*inputs, *options["satellite"], *(options[name] for name in ("fit", "boundary", "pet"))]
    with (
        execution(options["workers"], options["scheduler"]),
        publish(folder, "drought", ["regional.csv", "areas.csv", "events.csv", "fit.nc"], read) as stage,
        tempfile.TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch,
        dask_progress("Drought indices"),
    ):
        result = assess_drought(
            list(inputs),
            settings,
            **{name: options[name] for name in ("fit", "boundary", "select", "pet")},
            satellites=_named(options["satellite"]),
            table=config.table,
            raster=config.rain_raster,
            weather=config.weather,
            model=config.model,
            scratch=Path(scratch).resolve(),
            out=stage,
        )
        with result.indices, result.fit:  # an open file cannot be moved on Windows
            write_drought(result, stage, figures, maps)
    main_file = folder / ("drought.nc" if result.table is None else "drought.csv")
    click.echo("\n".join([*result.summary(), *result.notes, f"Wrote {main_file}, and more beside it."]))
