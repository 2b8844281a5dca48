"""Options that choose the method, for the commands that run the station model."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gridet_cli.options import combine

if TYPE_CHECKING:
    from gridet.config import Config
    from gridet.stations.results import AddNdvi

model_options = combine(
    click.option("--preset", type=click.Choice(["default", "paper"]), help="paper: the published method."),
    click.option(
        "--method", type=click.Choice(["gridet", "bc2021"]), help="The station model, apart from the preset."
    ),
    click.option("--w", type=float, help="The parameter of Fu's curve."),
    click.option(
        "--beta-period",
        type=click.Choice(["yearly", "running", "long-term"]),
        help="The period that BC2021's coefficient comes from.",
    ),
    click.option("--window", type=int, metavar="YEARS", help="The length of the running period."),
)
year_options = combine(
    click.option("--years", metavar="A-B", help="The years to write, as 1991-2020. It changes no value."),
    click.option(
        "--baseline", metavar="A-B", help="The years that fix the climate. Default: the whole record."
    ),
)


def model_values(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `ModelSettings` options out of a command's `options`. --preset stays."""
    return {name: options.pop(name) for name in ("method", "w", "beta_period", "window")}


def ndvi_adder(settings: "Config") -> "AddNdvi | None":
    """What gives stations their NDVI from the rasters of `settings`, if it names any."""
    if not settings.ndvi:
        return None
    from gridet.mapping.vegetation import ndvi_at_stations

    return partial(ndvi_at_stations, config=settings)
