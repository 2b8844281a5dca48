"""Options that choose the method, for the commands that run the station model."""

from typing import TYPE_CHECKING, Any

import click

from gridet_cli.options import EXISTING, PATH, combine

if TYPE_CHECKING:
    from gridet.config import Config
    from gridet.stations.results import AddNdvi, ChooseForest

model_options = combine(
    click.option(
        "--preset", type=click.Choice(["default", "paper"]), help="'paper' runs the method as published."
    ),
    click.option(
        "--method", type=click.Choice(["gridet", "bc2021"]), help="The ET model, in place of the preset's."
    ),
    click.option("--w", type=float, help="The shape of Fu's Budyko curve: higher gives more ET."),
    click.option(
        "--beta-period",
        type=click.Choice(["yearly", "running", "long-term"]),
        help="The period that BC2021's coefficient comes from.",
    ),
    click.option("--window", type=int, metavar="YEARS", help="The length of the running period."),
)
land_options = combine(
    click.option(
        "--landcover", type=PATH, help="Raster of land-cover classes. Default: the bundled MODIS map."
    ),
    click.option(
        "--landcover-classes",
        metavar="TEXT",
        help='igbp, worldcover, cci, or IGBP codes such as "1=CRO,2=WAT". Default: detected.',
    ),
    click.option(
        "--irrigated", type=PATH, help="Irrigated land: polygons, or a share from 0 to 1. Default: inferred."
    ),
)
forest_options = combine(
    click.option(
        "--tower",
        "towers",
        type=PATH,
        multiple=True,
        help="Your flux towers, for the forest to learn from too. Repeatable.",
    ),
    click.option("--forest", "saved_forest", type=EXISTING, help="Apply this forest.npz, without training."),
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


def land_adder(settings: "Config") -> "AddNdvi | None":
    """What gives stations their NDVI, cover and irrigation from the maps of `settings`, if it names any."""
    if not (settings.ndvi or settings.landcover or settings.irrigated):
        return None
    from gridet.mapping.surface import surface_at_stations
    from gridet.mapping.vegetation import ndvi_at_stations

    return lambda monthly: surface_at_stations(
        ndvi_at_stations(monthly, settings) if settings.ndvi else monthly, settings
    )


def forest_chooser(settings: "Config") -> "ChooseForest | None":
    """What gives stations the forest that a map of `settings` has, if that is not the bundled one."""
    if settings.map.features == "paper" or not (settings.saved_forest or settings.grows_forest):
        return None
    from gridet.mapping.model.training import borrowed_forest, tower_forest, tower_rows
    from gridet.physics.tower_forest import as_tower_forest

    return lambda monthly: as_tower_forest(
        borrowed_forest(settings) or tower_forest(tower_rows(monthly, settings), settings)
    )
