"""Options of the commands that analyse a stack."""

from typing import Any

import click

from gridet_cli.options import EXISTING, Decorator, combine

_TAGS: dict[str, tuple[type, str]] = {
    "variable": (str, "The variable of {}. Default: ET, or the only one."),
    "unit": (str, "The unit of {}, such as mm/day, if its own is absent or wrong."),
    "scale": (float, "What the stored values of {} are multiplied by."),
    "fill": (float, "The stored value of {} that means no data."),
    "crs": (str, "The coordinate system of {}, such as EPSG:4326."),
    "start": (str, "The date of the first of undated bands in {}: 2001-01 for months, 2001 for years."),
}


def raster_options(what: str = "STACK", prefix: str = "", **flags: str | None) -> Decorator:
    """An option for each tag that a raster may lack. `flags` renames any of them, or drops it."""
    return combine(
        *(
            click.option(
                flag,
                f"{prefix}raster_{tag}".replace("-", "_"),
                type=kind,
                help=text.format(what),
            )
            for tag, (kind, text) in _TAGS.items()
            if (flag := flags.get(tag, f"--{prefix}{tag}"))
        )
    )


def raster_settings(options: dict[str, Any], prefix: str = "") -> Any:
    """Take the options of `raster_options` out of a command's `options`, as `RasterSettings`."""
    from gridet.grid import RasterSettings

    return RasterSettings.parse(
        {tag: options.pop(f"{prefix}raster_{tag}".replace("-", "_"), None) for tag in _TAGS}
    )


def _years(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    from gridet.config import parse_years

    return parse_years(text)


years_option = click.option("--years", metavar="A-B", callback=_years, help="Only these years, as 1991-2020.")
most_filled_option = click.option(
    "--most-filled",
    type=click.FloatRange(0, 1),
    default=0.2,
    show_default=True,
    help="Leave out a run's periods in which over this share of the rain was filled.",
)
zone_options = combine(
    click.option(
        "--zones", type=EXISTING, help="Polygons, or a raster of classes. Default: the whole region."
    ),
    click.option("--name-field", metavar="FIELD", help="The attribute that names each zone."),
    click.option("--select", metavar="FIELD=VALUE", help="Only these polygons. layer=NAME picks a layer."),
)


ten_day_option = click.option(
    "--ten-day",
    "--dekads",
    is_flag=True,
    help="Three rows a month, from the 1st, 11th and 21st. It needs daily maps.",
)
