"""gridet simulate"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gridet_cli.model_options import forest_options
from gridet_cli.options import PATH, FileLists, execution_options
from gridet_cli.printing import wrapped
from gridet_cli.run_options import config_option, run_options, run_values

if TYPE_CHECKING:
    from gridet.mapping import Run


@click.command("simulate", cls=FileLists, short_help="Map monthly actual ET over a region.")
@config_option
@click.option("--out", type=PATH, help="The run folder. Default: gridet-REGION or gridet-run.")
@run_options
@forest_options
@click.option("--daily", is_flag=True, default=None, help="Also write each day's ET, reference ET and rain.")
@click.option(
    "--layers",
    metavar="NAME,...",
    multiple=True,
    help="Add to et.nc: transpiration, soil_evaporation, interception, soil_water, or all.",
)
@click.option(
    "--format", type=click.Choice(["netcdf", "zarr"]), help="zarr writes et.zarr in place of et.nc."
)
@click.option("--seed", type=int, help="The seed of everything random. Default: 0.")
@click.option("--resume", is_flag=True, help="Go on from a run that was cut short.")
@execution_options
def command(config: Path | None, resume: bool, **options: Any) -> None:
    """Map monthly actual ET: give --region, a --config, or weather with --boundary, --dem and --ndvi."""
    from gridet.config import load_config
    from gridet.pipeline import make_run

    settings = load_config(config, **run_values(options))
    run = make_run(settings, settings.out or Path(f"gridet-{settings.region or 'run'}".lower()), resume)
    click.echo("\n".join(_summary(run, resume)))


def _summary(run: "Run", resume: bool) -> list[str]:
    from gridet.publishing import published_files
    from gridet.report.quality import changed_values
    from gridet.wording import listing

    record = run.record
    used, figures, tiles = record["used"], record["summary"], record["tiles"]
    trend = f"{figures['trend']:+.2f} mm a year (p = {figures['trend_p']:.2g})" if "trend" in figures else ""
    files = [listing(names, 2) for names in run.input_names.values()]
    written = sorted({"".join(name.partition("/")[:2]) for name in published_files(run.folder, "simulate")})
    series = f"{used['stations']} weather series"
    weather = {
        "stations": series,
        "grid": "Gridded weather",
        "blend": f"Gridded weather, corrected by {series}",
    }[used["weather"]]
    lines = {
        "Mean ET": _mean_et(figures),
        "Trend": trend or "needs three whole years",
        "Map": f"{used['cells']:,} cells of {run.settings.resolution / 1000:g} km, {used['first_month']} to "
        f"{used['last_month']}; {figures['unfamiliar_share']:.0%} of the area is unlike every station",
        "Baseline": "{first_month} to {last_month}".format(**record["baseline"]),
        "Missing": _missing(figures["missing_months"]),
        "Inputs": f"{weather}; NDVI is {used['ndvi']} ({', '.join(files)})",
        "Changed": f"{changed_values(run):,} values removed, corrected or filled (see changes.csv)",
        "Estimated": " ".join(record["estimated"].values()),
        "Resumed": (f"{tiles['resumed']} of {tiles['all']} tiles were already done" if resume else "")
        + ("; work is kept only for the same inputs and settings" if resume and not tiles["resumed"] else ""),
        "Note": " ".join(record["caveats"] + record["notes"]),
        "Written": f"{run.folder}: {', '.join(written)}",
    }
    paragraphs = (wrapped(text, f"  {label:<11}", 13) for label, text in lines.items() if text)
    return [f"Actual ET for {record['title']}", *paragraphs]


def _mean_et(figures: dict[str, Any]) -> str:
    count, other = figures["months_in_mean"], figures["mean_extra_water"]
    if not count:
        return ""
    span = "a year" if count == 12 else f"in {count} month{'s' * (count > 1)}, so no yearly total"
    interval = f"90%: {figures['mean_et_lower']:.0f} to {figures['mean_et_upper']:.0f}"
    text = f"{figures['mean_et']:.0f} mm {span} ({interval}), with {figures['mean_precip']:.0f} mm of rain"
    return text + (f"; {other:.0f} mm come from other water" if other >= 0.5 else "")


def _missing(shares: dict[str, float]) -> str:
    if not shares:
        return ""
    first, *_, last = [*shares, max(shares)]
    where = "anywhere" if min(shares.values()) == 1 else f"in up to {max(shares.values()):.0%} of the area"
    return (
        f"No rain was measured within reach {where} in {len(shares)} month{'s' * (len(shares) > 1)}, from "
        f"{first} to {last}. The maps leave them out, and their years have no total."
    )
