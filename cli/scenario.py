"""`gridet scenario`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, execution_options, figures_option, out_option, result_folder
from gridet_cli.printing import wrapped
from gridet_cli.stack_options import zone_options

MOST_SHOWN = 20
# The columns that the terminal shows, with their headings.
SHOWN = {
    "et_run": "ET in the run",
    "et": "in the scenario",
    "et_change": "change",
    "et_change_percent": "%",
    "et_change_hm3": "hm3",
    "extra_water_change": "other water",
    "rain_minus_et_change": "rain - ET",
}


@click.command("scenario", short_help="Map a run's ET if it were warmer, drier, greener or watered.")
@click.argument("run", type=EXISTING)
@out_option("scenario")
@click.option("--temperature", metavar="CHANGE", help="Degrees C to add, at the same relative humidity.")
@click.option("--rain-factor", metavar="CHANGE", help="What rain is multiplied by, as 0.9 for 10% less.")
@click.option("--ndvi-change", metavar="CHANGE", help="What to add to NDVI, as 0.1.")
@click.option("--landcover", metavar="FILE|CODE", help="A raster of classes, or one IGBP code such as GRA.")
@click.option("--landcover-classes", metavar="TEXT", help="The raster's legend, as for simulate.")
@click.option(
    "--irrigated", metavar="FILE|SHARE", help="Polygons, or a share from 0 to 1, in place of the run's."
)
@click.option("--within", type=EXISTING, help="Polygons, outside which nothing changes.")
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
    **changes: Any,
) -> None:
    """Map RUN's ET in other weather or on other land, and its change.

    A CHANGE is one number, twelve from January with commas between them, or a raster of one or twelve
    layers. The baseline, the irrigation and all that is not named stay as they were in the run.
    """
    from gridet.analysis.zones import zones_on
    from gridet.mapping import Run
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish
    from gridet.scenario import scenario, write_scenario
    from gridet.scenario.files import MAPS, TABLE

    opened, folder = Run.open(run), result_folder(out, run, "scenario")
    parts = zones_on(opened.grid, zones, name_field=name_field, select=select)
    inputs = [zones, *changes.values()]
    with (
        execution(workers, scheduler),
        publish(folder, "scenario", [MAPS, TABLE], inputs) as stage,
        dask_progress("Mapping the scenario"),
    ):
        maps = scenario(opened, **changes)
        table = write_scenario(maps, stage, parts if zones else None, figures)

    shown = table.head(MOST_SHOWN).set_index("zone").rename_axis(None)[list(SHOWN)].rename(columns=SHOWN)
    click.echo(f"Scenario: {maps.attrs['scenario']}. The mean year and its changes, in mm")
    click.echo(shown.to_string(float_format="{:z,.1f}".format, na_rep=""))
    beyond = "{unfamiliar:.0%} of the region is unlike every station; in the run, {unfamiliar_run:.0%} is."
    for note in (beyond.format(**table.iloc[0]), *maps.attrs["notes"].splitlines()):
        click.echo(wrapped(note, "", 0))
    click.echo(f"Wrote {folder}.")
