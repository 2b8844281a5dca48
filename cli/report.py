"""gridet report"""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from gridet import InputError
from gridet_cli.options import EXISTING, PATH, execution_options


@click.command("report", short_help="Write report.html and project.qgs with a run's analyses.")
@click.argument("run", type=EXISTING)
@click.option(
    "--all", "run_all", is_flag=True, help="First run the missing analyses that need no further input."
)
@click.option("--out", type=PATH, help="Folder for the two files. Default: the run folder.")
@click.option("--zones", type=EXISTING, help="Polygons to draw on the maps, which readers can find by name.")
@click.option("--name-field", metavar="FIELD", help="The attribute that names each zone.")
@execution_options
def command(
    run: Path, run_all: bool, out: Path | None, workers: int | None, scheduler: str | None, **zones: Any
) -> None:
    """Write report.html and project.qgs again, with the analyses that RUN holds.

    Those are the results of balance, trend, attribute, explain, scenario, compare, validate, forecast and
    drought. One that was made before the run's maps is left out. --all runs each but scenario and compare,
    which need further input.
    """
    from gridet.mapping import Run
    from gridet.parallel import execution
    from gridet.report import find_analyses, report_run
    from gridet.report.analyses import NEEDS

    Run.open(run)
    refusals = {}
    for analysis in find_analyses(run) if run_all else ():
        if analysis.state != "current" and analysis.name not in NEEDS:
            try:
                _analyse(analysis.name, run, workers, scheduler)
            except InputError as error:
                refusals[analysis.name] = f"It could not be run: {error}"
    with execution(workers):
        analyses = report_run(run, out, **zones)
    click.echo(f"Wrote report.html and project.qgs to {out or run}")
    for analysis in analyses:
        state = "Included." if analysis.state == "current" else refusals.get(analysis.name, analysis.absence)
        click.echo(f"  {analysis.title:<12}{state}")


def _analyse(name: str, run: Path, workers: int | None, scheduler: str | None) -> None:
    """Run `gridet NAME RUN`. A forecast is backtested, so that the report can say how good it is."""
    other: click.Command = import_module(f"{__package__}.{name}").command
    given = {"workers": workers, "scheduler": scheduler}
    options = [
        f"--{option.name}={given[option.name]}"
        for option in other.params
        if option.name and given.get(option.name)
    ]
    options += ["--backtest"] * (name == "forecast")
    click.echo(" ".join([f"gridet {name} {run}", *options]))
    with other.make_context(name, [*options, "--", str(run)], click.get_current_context()) as context:
        other.invoke(context)
    click.echo()
