"""`gridet compare`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import FileLists, execution_options, figures_option, out_option, result_folder
from gridet_cli.stack_options import (
    most_filled_option,
    raster_options,
    raster_settings,
    years_option,
)
from gridet_cli.table_options import some_table_options, table_values

_SHOWN = ["r", "r_anomaly", "rmse", "mae", "bias"]


@click.command(
    cls=FileLists, short_help="Score maps against GLEAM, GLDAS and flux towers.", options_metavar=""
)
@click.argument("stack", nargs=-1, required=True, metavar="STACK [OPTIONS]")
@click.option("--gleam", multiple=True, metavar="FILE...", help="GLEAM 3 or 4 files of E.")
@click.option(
    "--gldas", multiple=True, metavar="FILE...", help="GLDAS Noah files; 2.0 and 2.1 are kept apart."
)
@click.option("--terraclimate", multiple=True, metavar="FILE...", help="TerraClimate files of aet.")
@click.option(
    "--reference", "references", multiple=True, metavar="STACK", help="Any other stack. Repeatable."
)
@click.option(
    "--tower", "towers", multiple=True, metavar="FILE...", help="FLUXNET, AmeriFlux, or LE or ET tables."
)
@out_option("compare")
@years_option
@click.option("--preset", type=click.Choice(["paper"]), help="Compare at 5 km, not on the coarser grid.")
@click.option(
    "--min-cover",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The share of a coarse cell that the finer grid must cover for it to be scored.",
)
@click.option(
    "--closure",
    type=click.Choice(["measured", "closed", "mean"]),
    default="measured",
    show_default=True,
    help="Tower ET as measured, corrected for energy-balance closure, or the mean of the two.",
)
@most_filled_option
@click.option("--name", help="What to call STACK. Default: gridet for a run, else the file's name.")
@figures_option
@raster_options(unit="--stack-unit")
@raster_options("--reference", "reference-")
@some_table_options(
    "sites", "lon", "lat", "column", "unit", "missing", "date_order", "decimal", "encoding", "sheet"
)
@execution_options
def command(
    stack: tuple[str, ...],
    out: Path | None,
    name: str | None,
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Score ET maps against GLEAM, GLDAS, other products and flux towers.

    STACK is a run folder, or NetCDF, Zarr or GeoTIFF files of days or months. Options for tables describe
    the towers' files, as in --column le=LE_1_1_1 or --unit et=mm/day.
    """
    from gridet.analysis import compare, write_comparison
    from gridet.analysis.comparison.products import named_sources
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish
    from gridet.tables.settings import TableSettings

    settings = {
        "settings": raster_settings(options),
        "reference_settings": raster_settings(options, "reference-"),
        "table": TableSettings.parse(table_values(options)),
    }
    in_run = result_folder(None, stack[0], "compare") != Path("gridet-compare")
    name = name or ("gridet" if in_run else next(iter(named_sources(stack[:1]))))
    folder = result_folder(out, stack[0], "compare")
    others = (
        path for key in ("gleam", "gldas", "terraclimate", "references", "towers") for path in options[key]
    )
    inputs = [*stack, *others, settings["table"].sites]
    with execution(workers, scheduler), publish(folder, "compare", ["scores.csv"], inputs) as stage:
        with dask_progress("Comparing"):
            result = compare(list(stack), name=name, **settings, **options)
        write_comparison(result, stage, figures)
    click.echo("\n".join([*_summary(result), *result.notes, f"Wrote {folder}."]))


def _summary(result: Any) -> list[str]:
    tables = {}
    if result.maps:
        grids = result.scores.iloc[: len(result.maps)].set_index("reference")
        tables["Over cells and months"] = grids[[*_SHOWN, "months", "cells"]].astype({"cells": int})
        tables["Of the region's mean series"] = grids[[f"regional_{name}" for name in _SHOWN]].set_axis(
            _SHOWN, axis=1
        )
    if len(result.tower_scores):
        last = result.tower_scores["reference"].iloc[-1]
        rows = result.tower_scores[result.tower_scores["reference"] == last]
        tables[f"At {last}"] = rows.set_index("product")[[*_SHOWN, "months"]]
    lines = [f"Scores of {result.name} in mm a month; a bias is the map minus the reference."]
    for title, table in tables.items():
        lines += [
            "",
            f"{title}:",
            table.rename_axis(None).to_string(float_format="{:.2f}".format, na_rep="-"),
        ]
    return [*lines, ""]
