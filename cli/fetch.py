"""`gridet fetch`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gridet.errors import InputError
from gridet_cli.options import EXISTING, PATH
from gridet_cli.printing import wrapped

if TYPE_CHECKING:
    from gridet.sources import Fetched, Plan


@click.command("fetch", short_help="Download open inputs for a region.")
@click.option("--region", metavar="NAME", help="A region known by name: imsyrb.")
@click.option("--boundary", type=EXISTING, help="Your region: shapefile, GeoPackage or GeoJSON.")
@click.option("--select", metavar="FIELD=VALUE", help="Use only these features of the boundary.")
@click.option("--encoding", metavar="NAME", help="The boundary's text encoding, such as gbk.")
@click.option("--basin", metavar="LON,LAT", help="The river basin in which this point lies.")
@click.option("--province", metavar="NAME", help="A province or state; with --basin, its part of the basin.")
@click.option(
    "--years", metavar="A-B", help="As in 1991-2020, up to last month. Default for imsyrb: 1982-2020."
)
@click.option("--out", type=PATH, help="Folder for the inputs. Default: gridet-inputs.")
@click.option("--dry-run", is_flag=True, help="List the sources, sizes and terms, without using the network.")
@click.option(
    "--gridded",
    is_flag=True,
    help="Take NASA POWER's grids instead of stations: quicker, and open to commercial use.",
)
@click.option(
    "--margin",
    "margin_km",
    type=float,
    metavar="KM",
    help="Take stations this far beyond the region. Default: 100.",
)
@click.option(
    "--gap",
    "gap_km",
    type=float,
    metavar="KM",
    help="Add a NASA POWER point where no gauge is this near. Default: 100.",
)
@click.option("--exclude", multiple=True, metavar="STATION", help="A GSOD station to leave out. Repeatable.")
@click.option("--max-stations", type=int, help="Thin a denser network to this many. Default: 400.")
@click.option(
    "--ghcn/--no-ghcn", default=True, help="Take GHCN-Daily's rain where it is better. Default: on."
)
@click.option("--rain-normals/--no-rain-normals", default=True, help="Get mean rain by month. Default: on.")
@click.option("--landcover/--no-landcover", default=True, help="Get land cover and water. Default: on.")
@click.option("--terraclimate/--no-terraclimate", default=True, help="Get TerraClimate's ET. Default: on.")
@click.option("--gldas", is_flag=True, help="Also get GLDAS, with your Earthdata login.")
@click.option(
    "--cache", type=PATH, help="Folder for downloads. Default: in GRIDET_CACHE, or your user cache."
)
@click.option(
    "--address", "addresses", multiple=True, metavar="NAME=URL", help="Another base address for a service."
)
@click.option("--contact", metavar="ADDRESS", help="Your e-mail, for the services. Default: GRIDET_CONTACT.")
@click.option("--attempts", type=int, help="Tries for each request. Default: 6.")
@click.option("--backoff", type=float, metavar="SECONDS", help="The first wait between tries. Default: 1.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="How long a server may stay silent. Default: 120."
)
def command(out: Path | None, dry_run: bool, addresses: tuple[str, ...], **options: Any) -> None:
    """Download weather, heights, NDVI and land cover, and write a config for them. No account is needed."""
    from gridet.parallel import execution
    from gridet.sources import fetch, plan

    todo = plan(addresses=dict(address.partition("=")[::2] for address in addresses), **options)
    click.echo("\n".join(_announcement(todo)))
    if dry_run:
        click.echo("Nothing was downloaded (--dry-run).")
        return
    with execution():
        fetched = fetch(todo, out=out, on_step=lambda step: click.echo(f"Getting {step}", err=True))
    click.echo("\n".join(_summary(todo, fetched)))
    if "gldas" in fetched.failures:
        raise InputError(f"The inputs are complete, but GLDAS is not. {fetched.failures['gldas']}")


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def _announcement(todo: "Plan") -> list[str]:
    from gridet.sources.service import span_text

    sources = todo.sources
    lines = [f"Inputs for {todo.outline.title}, {span_text(todo.years)}", ""]
    for row in sources.itertuples():
        lines += [f"  {row.source:<18}{_size(row.bytes):>7}  {row.gives}", wrapped(row.terms, " " * 29, 29)]
    guess = " The region's size is a guess until its outline is downloaded." * (todo.outline.known is None)
    total = (
        f"About {_size(sources['bytes'].sum())} in all, less what {todo.settings.cache} already holds.{guess}"
    )
    return [*lines, "", *map(wrapped, [total, *todo.lacking, *todo.hints]), ""]


def _summary(todo: "Plan", fetched: "Fetched") -> list[str]:
    checks, folder = fetched.checks, fetched.config.parent
    compare = [
        word for product, files in fetched.references.items() for word in (f"--{product}", *map(str, files))
    ]
    run = f"gridet-{todo.outline.region or 'run'}"
    wrote, notes = f"Wrote {folder}: {fetched.area_km2:,.0f} km2.", fetched.notes
    if not todo.settings.gridded:
        stations = checks["source"] == "GSOD"
        wrote += f" Stations used: {(stations & checks['used']).sum()} of {stations.sum()} nearby."
        wrote += f" NASA POWER points: {(~stations).sum()}."
        notes = [*notes, "station_checks.csv says what became of each station."]
    openings = {"terraclimate": "Warning: the inputs are complete, but there is no TerraClimate file."}
    warnings = [
        f"{openings.get(source, 'Warning:')} {failure}"
        for source, failure in fetched.failures.items()
        if source != "gldas"
    ]
    lines = [wrote, *map(wrapped, [*notes, *warnings])]
    lines += ["Next:", f"  gridet simulate --config {shlex.quote(str(fetched.config))}"]
    return lines + [f"  gridet compare {run} {shlex.join(compare)}"] * bool(compare)
