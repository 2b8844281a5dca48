"""gridet explain"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, execution_options, figures_option, out_option, result_folder
from gridet_cli.printing import wrapped

COUNT = click.IntRange(1)


@click.command("explain")
@click.argument("run", type=EXISTING)
@click.option(
    "--months",
    type=COUNT,
    default=24,
    show_default=True,
    help="Months that the maps average, rounded up to whole years.",
)
@click.option("--sample", type=COUNT, default=1000, show_default=True, help="Rows for the main effects.")
@click.option(
    "--map-trees", type=COUNT, default=100, show_default=True, help="The most trees that the maps use."
)
@figures_option
@execution_options
@out_option("explain")
def command(run: Path, out: Path | None, figures: str | None, **options: Any) -> None:
    """Rank and map the drivers of ET with exact SHAP.

    RUN is a folder that `gridet simulate` wrote. SHAP explains the model, not nature.
    """
    import matplotlib

    from gridet.explain import explain_run, write_explained
    from gridet.explain.files import MAIN_FILES
    from gridet.mapping import Run
    from gridet.publishing import publish
    from gridet.report.wording import rough

    matplotlib.use("agg")  # shap draws through pyplot, which would otherwise look for a screen
    opened, folder = Run.open(run), result_folder(out, run, "explain")
    with publish(folder, "explain", MAIN_FILES) as stage:
        explained = explain_run(opened, **options)
        write_explained(explained, stage, figures)

    click.echo(f"Drivers of ET in {explained.title}, by mean absolute SHAP value")
    click.echo(f"  {'':<12}{'mm a month':>10}{'share':>7}{'share with the seasons taken out':>34}")
    for row in explained.drivers.itertuples():
        click.echo(f"  {row.driver:<12}{row.mean_abs_shap:10.2f}{row.share:7.0%}{row.anomaly_share:6.0%}")
    changes = explained.features.drop_duplicates("feature").dropna(subset="sign_change").set_index("feature")
    main = changes["sign_change"].filter(["tmean", "precip", "ndvi"])
    said = ["Effects change sign at " + ", ".join(f"{name} {rough(at)}" for name, at in main.items()) + "."]
    for note in [*said * bool(len(main)), *explained.notes]:
        click.echo(wrapped(note, "", 0))
    click.echo(f"Written to {folder}: shap.csv, drivers.csv, features.csv and more")
