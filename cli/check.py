"""gridet check"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import PATH, FileLists
from gridet_cli.run_options import config_option, run_options, run_values

ROWS_SHOWN = 40


@click.command("check", cls=FileLists, short_help="Show what a run would use, without running it.")
@config_option
@click.option("--out", type=PATH, help="Also write the whole tables to this folder, as CSV.")
@run_options
def command(config: Path | None, out: Path | None, **options: Any) -> None:
    """Show each column's meaning and unit, coverage, flagged values, the rasters and the size of the job.

    It takes the options of `gridet simulate`, or --stations alone. With neither, it reads ./config.toml.
    """
    from gridet.mapping.inputs.preview import check_inputs
    from gridet.output.tables import write_csv
    from gridet.publishing import publish

    if (
        not (config or options["region"] or options["stations"] or options["gridded_weather"])
        and Path("config.toml").is_file()
    ):
        config = Path("config.toml")
    tables = check_inputs(config, **run_values(options))
    for name, table in tables.items():
        click.secho(f"\n{name.capitalize()}", bold=True)
        if name == "coverage":
            click.echo(_coverage_chart(table))
        elif name == "notes":
            click.echo("\n".join(f"- {note}" for note in table["note"]) or "none")
        else:
            shown = table.head(ROWS_SHOWN).to_string(index=False, na_rep="", float_format="{:.6g}".format)
            click.echo(shown if len(table) else "none")
        if len(table) > ROWS_SHOWN and name != "notes":
            click.echo(f"... and {len(table) - ROWS_SHOWN:,} more; --out FOLDER writes them all")
    if out:
        with publish(out, "check", inputs=[config, *options["stations"]]) as stage:
            for name, table in tables.items():
                write_csv(table, stage / f"{name}.csv")


def _coverage_chart(table: Any) -> str:
    shares = table.head(ROWS_SHOWN).set_index("station")
    width = max(map(len, shares.index))
    years = [int(year) for year in shares.columns]
    axis = "".join(f"{year:<10}" for year in years[::10])
    marks = (
        "".join(
            "#" if share >= 0.95 else "." if share == 0 else str(max(1, int(10 * share))) for share in row
        )
        for row in shares.to_numpy()
    )
    rows = [f"{station:<{width}}  {line}" for station, line in zip(shares.index, marks, strict=True)]
    key = "Rows with rain and temperature, one mark a year: # all, 1 to 9 tenths, . none"
    return "\n".join([key, f"{'':<{width}}  {axis}", *rows])
