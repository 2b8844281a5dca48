"""`gridet balance`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import EXISTING, execution_options, figures_option, out_option, result_folder
from gridet_cli.printing import wrapped
from gridet_cli.stack_options import most_filled_option, ten_day_option, years_option, zone_options
from gridet_cli.table_options import table_options, table_values

MOST_SHOWN = 20
# The columns that the terminal shows, with their headings.
MEAN_YEAR = {
    "area_km2": "km2",
    "years": "years",
    "precip": "rain",
    "et": "ET",
    "interval": "90% interval",
    "extra_water": "other water",
    "rain_minus_et": "rain - ET",
    "runoff": "runoff",
    "residual": "left over",
    "et_hm3": "ET in hm3",
}
YEAR_SO_FAR = {"precip": "rain", "precip_normal": "normal", "et": "ET", "et_normal": "normal"}


@click.command("balance", short_help="Account for rain and ET by zone and year, with intervals.")
@click.argument("run", type=EXISTING)
@out_option("balance")
@zone_options
@click.option("--by", type=click.Choice(["landcover"], False), help="Split each zone among these classes.")
@click.option(
    "--water-year",
    type=click.IntRange(1, 12),
    default=1,
    metavar="MONTH",
    help="The month in which a year starts, as 10. It is named for the year in which it ends.",
)
@click.option("--monthly", is_flag=True, help="A row a month instead of a row a year.")
@ten_day_option
@click.option("--daily", is_flag=True, help="A row a day. It needs a run made with --daily.")
@years_option
@click.option(
    "--runoff",
    "--discharge",
    type=EXISTING,
    help="One zone's gauge: dates, and runoff (mm) or discharge (m3/s).",
)
@click.option(
    "--map",
    "mapped",
    multiple=True,
    metavar="PERIOD",
    help="A year or month to map, as 2014 or 2014-07; repeatable. Default: the last whole year.",
)
@most_filled_option
@figures_option
@execution_options
@table_options
def command(
    run: Path,
    out: Path | None,
    mapped: tuple[str, ...],
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Write RUN's rain, ET, other water and rain minus ET, in mm and hm3, with 90% intervals.

    The table options describe the --runoff file.
    """
    from gridet.balance import balance, balance_maps, write_balance
    from gridet.balance.files import TABLE
    from gridet.mapping import Run
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish
    from gridet.tables import TableSettings

    opened, folder = Run.open(run), result_folder(out, run, "balance")
    settings, inputs = TableSettings.parse(table_values(options)), [options["zones"], options["runoff"]]
    shared = {name: options[name] for name in ("water_year", "most_filled")}
    with execution(workers, scheduler), publish(folder, "balance", [TABLE], inputs) as stage:
        with dask_progress("Adding up"):
            table = balance(opened, table=settings, **options)
            periods = ",".join(mapped).split(",") if mapped else table.attrs["whole_years"][-1:]
            maps = [balance_maps(opened, period, **shared) for period in periods]
        write_balance(table, stage, maps, figures)
    click.echo("\n".join([*_summary(table), *(wrapped(note, "", 0) for note in table.attrs["notes"])]))
    click.echo(f"Wrote {folder}.")


def _summary(table: Any) -> list[str]:
    """The mean year, and the year so far beside its normal."""
    table = table.dropna(subset="et").sort_values("area_km2", ascending=False, kind="stable")
    table["interval"] = [f"{row.et_lower:,.0f} to {row.et_upper:,.0f}" for row in table.itertuples()]
    means = table[table["period"] == "mean"]
    so_far = table[table["period"].str.isdecimal() & (table["months"] < 12)]
    lines = _shown("The mean year", means, MEAN_YEAR) or ["There is no whole year, and so no mean."]
    return lines + _shown("The year so far", so_far, YEAR_SO_FAR)


def _shown(title: str, rows: Any, headings: dict[str, str]) -> list[str]:
    which = f", for the {MOST_SHOWN} largest of {len(rows):,} zones" * (len(rows) > MOST_SHOWN)
    shown = (
        rows.head(MOST_SHOWN).set_index("zone").rename_axis(None).filter(headings).rename(columns=headings)
    )
    return [f"{title}, in mm{which}", shown.to_string(float_format=_number, na_rep="")] if len(rows) else []


def _number(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 10 else f"{value:z.1f}"
