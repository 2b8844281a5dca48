"""`gridet extract`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, PATH, execution_options
from gridet_cli.stack_options import (
    most_filled_option,
    raster_options,
    raster_settings,
    ten_day_option,
    years_option,
)
from gridet_cli.table_options import some_table_options, table_values


@click.command()
@click.argument("stack", nargs=-1, required=True)
@click.option("--points", type=EXISTING, help="A table of station, lon and lat, or a layer of points.")
@click.option("--zones", type=EXISTING, help="Polygons, or a raster of classes.")
@click.option("--name-field", metavar="FIELD", help="The attribute that names each zone or point.")
@click.option("--select", metavar="FIELD=VALUE", help="Only these features. layer=NAME picks a layer.")
@click.option("--annual", is_flag=True, help="A row a year instead of one for each step of the stack.")
@click.option("--daily", is_flag=True, help="Take a run's days in place of its months.")
@ten_day_option
@years_option
@most_filled_option
@click.option("--out", type=PATH, default="gridet-extract.csv", show_default=True, help="The CSV to write.")
@click.option(
    "--variable",
    "variables",
    multiple=True,
    metavar="NAME,...",
    callback=lambda context, option, lists: [
        name.strip() for names in lists for name in names.split(",") if name
    ],
    help="The variables, with or without dates; repeatable. Default: ET, or the only one.",
)
@raster_options(variable=None)
@some_table_options("column", "decimal", "encoding", "sheet")
@execution_options
def command(
    stack: tuple[str, ...], out: Path, workers: int | None, scheduler: str | None, **options: Any
) -> None:
    """Write series at points, or means and volumes over zones.

    STACK is a run folder, or NetCDF, Zarr or GeoTIFF files of days, months or years.
    """
    from gridet.analysis import extract
    from gridet.grid import raster_files
    from gridet.output.tables import write_csv
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish_file
    from gridet.tables.settings import TableSettings

    settings, table = raster_settings(options), TableSettings.parse(table_values(options))
    inputs = [*raster_files(stack), *filter(None, [options["points"], options["zones"]])]
    with (
        execution(workers, scheduler),
        publish_file(out, inputs, "extract") as partial,
        dask_progress("Extracting"),
    ):
        frame = extract(list(stack), settings=settings, table=table, **options)
        write_csv(frame, partial, step=frame.attrs["step"])
    step = frame.attrs["step"]
    unit = f", with water in mm for each {step}" if step and frame.attrs["units"] == "mm" else ""
    places = frame.iloc[:, 0].nunique()
    done = f"Wrote {out}: {len(frame):,} rows for {places:,} {frame.columns[0]}{'s' * (places > 1)}{unit}."
    click.echo("\n".join([*frame.attrs["notes"], done]))
