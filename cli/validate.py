"""gridet validate"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, figures_option, out_option, result_folder, workers_option
from gridet_cli.table_options import table_options, table_values


@click.command("validate", short_help="Score a run with whole stations held out.")
@click.argument("run", type=EXISTING)
@out_option("validate")
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=10,
    show_default=True,
    help="How many groups of stations are left out in turn.",
)
@click.option("--curves", is_flag=True, help="Also score the forest against each hyperparameter.")
@click.option(
    "--runoff", type=EXISTING, help="A table of date or year, with runoff (mm) or discharge (m3/s)."
)
@click.option("--basin", type=EXISTING, help="The polygon that the runoff drains. Default: the whole region.")
@figures_option
@workers_option
@table_options
def command(run: Path, out: Path | None, figures: str | None, workers: int | None, **options: Any) -> None:
    """Score RUN at stations that are left out of it in turn, beside two simpler ways to make a map.

    The table options describe the --runoff file.
    """
    from gridet.mapping import Run
    from gridet.output.tables import write_csv
    from gridet.parallel import execution
    from gridet.publishing import publish
    from gridet.tables import TableSettings
    from gridet.validation import validate
    from gridet.validation.figures import write_figures

    table = TableSettings.parse(table_values(options))
    folder = result_folder(out, run, "validate")
    inputs = [options["runoff"], options["basin"]]
    with execution(workers), publish(folder, "validate", ["scores.csv"], inputs) as stage:
        tables = validate(run, table=table, **options)
        for name, frame in tables.items():
            write_csv(frame, stage / f"{name}.csv", step="month", decimals=4)
        if figures:
            write_figures(tables, stage, figures)
    if "scores" in tables:
        _print_scores(tables, bool(Run.open(run).settings.saved_forest))
    else:
        click.echo(
            "The run has no stations, so none can be held out. To score its gridded weather, give `gridet "
            "simulate` --stations as well; to score its ET, use --runoff, or `gridet compare --tower`."
        )
    if "balance" in tables:
        means = tables["balance"].mean()
        click.echo(
            f"\nOver {len(tables['balance'])} years the basin's ET is {means['et']:.0f} mm a year, "
            f"and rain minus runoff {means['rain_minus_runoff']:.0f}.\n"
            "Storage, and water brought in or taken out, also lie in that difference."
        )
    click.echo(f"\nWritten to {folder}")


def _print_scores(tables: dict[str, Any], borrowed: bool) -> None:
    scores = tables["scores"]
    shown = {"index": False, "float_format": "{:.2f}".format}
    click.echo(
        f"ET against the station model, in mm a month\n{scores.drop(columns='coverage').to_string(**shown)}"
    )
    click.echo(
        f"\nBelieve the first row, {scores['rmse'][0]:.1f} mm: "
        "it is the error of gridding where there is no station.\n"
        "No row holds the station model's own error, which `gridet calibrate` scores against towers.\n"
        f"The gridding part of the 90% interval covered {scores['coverage'][0]:.0%} of the held-out months."
    )
    if scores["method"].str.contains("random split").any():
        click.echo(
            "The random split knows each station's weather, and shows only that a forest can copy a formula."
        )
    if borrowed:
        click.echo("The forest is the run's borrowed one. If these stations trained it, its scores flatter.")
    if tables["interpolation"].set_index("variable")["estimated"]["precip"]:
        click.echo("All the rain is reanalysis, which is smoother than real rain, so these scores flatter.")
    click.echo(f"\nInterpolation, stations held out\n{tables['interpolation'].to_string(**shown)}")
    if "sources" in tables:
        sources = tables["sources"]
        wins = sources["variable"][sources["blend"] < sources[["grid", "stations"]].min(axis=1)]
        click.echo(f"\nRMSE by source of weather, stations held out\n{sources.to_string(**shown)}")
        click.echo(
            f"The blend beats both the grid and the stations alone for: {', '.join(wins) or 'nothing'}."
        )
