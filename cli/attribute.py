"""`gridet attribute`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, execution_options, figures_option, out_option, result_folder
from gridet_cli.printing import wrapped
from gridet_cli.stack_options import most_filled_option, years_option, zone_options

MOST_SHOWN = 20


@click.command("attribute", short_help="Split a run's trend among rain, temperature, vegetation and more.")
@click.argument("run", type=EXISTING)
@out_option("attribute")
@years_option
@most_filled_option
@zone_options
@figures_option
@execution_options
def command(
    run: Path,
    out: Path | None,
    zones: Path | None,
    name_field: str | None,
    select: str | None,
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Give each driver's part of the trend in RUN's annual ET, for the region, zones and every cell.

    A driver's part is the trend that is lost when the model runs with that driver held at its mean year.
    """
    from gridet.analysis.zones import REGION, zones_on
    from gridet.attribution import attribute, write_attribution
    from gridet.attribution.files import MAPS, TABLE
    from gridet.attribution.maps import PARTS
    from gridet.mapping import Run
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish

    opened, folder = Run.open(run), result_folder(out, run, "attribute")
    parts = zones_on(opened.grid, zones, name_field=name_field, select=select)
    with execution(workers, scheduler), publish(folder, "attribute", [MAPS, TABLE], [zones]) as stage:
        with dask_progress("Holding each driver"):
            maps = attribute(opened, **options)
        table = write_attribution(maps, stage, parts if zones else None, figures)

    click.echo(f"The trend in annual ET, {maps.attrs['period']}, in mm a year each year")
    names = [REGION, *parts.names] if zones else [REGION]
    width = max(map(len, names[:MOST_SHOWN]))
    click.echo(" " * width + "".join(f"{part:>12}" for part in PARTS))
    for name, trends in zip(
        names[:MOST_SHOWN], table["trend"].to_numpy().reshape(len(names), -1), strict=False
    ):
        click.echo(
            f"{name:<{width}}" + "".join(f"{trend:+z12.3f}" if trend else f"{0:12}" for trend in trends)
        )
    for note in maps.attrs["notes"].splitlines():
        click.echo(wrapped(note, "", 0))
    click.echo(f"Wrote {folder}.")
