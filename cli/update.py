"""gridet update"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gridet_cli.options import EXISTING, PATH, FileLists, execution_options
from gridet_cli.printing import wrapped

if TYPE_CHECKING:
    from gridet.update import Update


@click.command("update", cls=FileLists, short_help="Add the months that have arrived to a run.")
@click.argument("run", type=EXISTING)
@click.option("--stations", type=PATH, multiple=True, help="Station table: all of it, or only the new rows.")
@click.option("--weather", type=PATH, multiple=True, help="Gridded weather: all, or only the new months.")
@click.option("--ndvi", type=PATH, multiple=True, help="Dated NDVI: all, or only the new months.")
@click.option("--rain", type=PATH, multiple=True, help="Gridded rain: all, or only the new months.")
@click.option(
    "--from", "from_month", metavar="MONTH", help="Take in changed inputs from this month on, as in 2024-03."
)
@click.option(
    "--accept",
    metavar="[STATION:]VARIABLE",
    multiple=True,
    help="Take an odd record as real, as in 1428:precip.",
)
@click.option("--out", type=PATH, help="Write the updated run here, and leave RUN as it is.")
@execution_options
def command(run: Path, **options: Any) -> None:
    """Add the months that have arrived to RUN. Earlier months stay as they are, unless --from revises them.

    An input that is not given is read again from the run's own files.
    """
    from gridet.update import update_run

    click.echo("\n".join(_summary(update_run(run, **options))))


def _summary(update: "Update") -> list[str]:
    from gridet.analysis.omissions import spans
    from gridet.report.analyses import find_analyses
    from gridet.report.credits import provisional_from
    from gridet.update.changes import describe
    from gridet.wording import listing

    run, left = update.run, update.left
    used, written = run.record["used"], len(update.added) or len(update.revised)
    stale = [analysis.name for analysis in find_analyses(run.folder) if analysis.state == "stale"]
    lines = {"Added": f"Nothing: no month after {used['last_month']} has arrived"}
    if len(update.added) and run.means is not None:
        et = run.means["region_et"].to_series().iloc[-1]
        mean = f"; mean ET in {used['last_month']} is {et:.1f} mm" if et >= 0 else ""
        lines["Added"] = spans(update.added, "month") + mean
    if len(update.revised):
        causes = " ".join(describe(update.taken, used["station_step"]))
        lines["Revised"] = f"{spans(update.revised, 'month')}, for these changes. {causes}"
    if len(left):
        mapped = left["date"][left["date"] >= used["first_month"]]
        fix = f" To take them in and revise the maps, add --from {mapped.min():%Y-%m}." if len(mapped) else ""
        found = " ".join(describe(left, used["station_step"]))
        lines["Changed"] = f"Inputs of earlier months have changed, and were not taken in. {found}{fix}"
    provisional = provisional_from(run)
    lines |= {
        "Baseline": "{first_month} to {last_month}, as before".format(**run.record["baseline"])
        if written
        else "",
        "Read": listing(update.read, 4)
        or "No file: the run's inputs are gone, so give --stations or --weather",
        "Note": " ".join(update.notes + [f"Months from {provisional} are provisional."] * bool(provisional)),
        "Stale": f"{', '.join(stale)}: run {'them' if len(stale) > 1 else 'it'} again"
        if stale and written
        else "",
        "Written": f"{run.folder}, now {used['first_month']} to {used['last_month']}" if written else "",
    }
    paragraphs = (wrapped(text, f"  {label:<11}", 13) for label, text in lines.items() if text)
    return [f"Update of {run.record['title']}", *paragraphs]
