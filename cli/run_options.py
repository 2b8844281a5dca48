"""Options that describe a run, shared by `simulate`, `init` and `check`."""

from typing import Any

import click

from gridet_cli.model_options import land_options, model_options, model_values, year_options
from gridet_cli.options import EXISTING, PATH, combine
from gridet_cli.table_options import table_options, table_values

_RASTER_OPTIONS: dict[str, dict[str, type]] = {
    "ndvi": {"variable": str, "scale": float, "offset": float, "fill": float, "crs": str, "start": str},
    "dem": {"crs": str, "fill": float},
    "rain": {"variable": str, "unit": str},
    "irrigated": {"scale": float},
}

config_option = click.option("--config", type=EXISTING, help="A TOML file of settings. Flags override it.")
weather_grid_options = combine(
    click.option(
        "--weather-variable",
        metavar="QUANTITY=NAME",
        multiple=True,
        help="A variable of --weather with another name, as in precip=RR.",
    ),
    click.option(
        "--weather-unit",
        metavar="QUANTITY=UNIT",
        multiple=True,
        help="A unit in --weather, as in precip=mm/day.",
    ),
)
run_options = combine(
    click.option(
        "--region", metavar="NAME", help="A bundled region: imsyrb. It supplies the inputs not given."
    ),
    click.option(
        "--stations", type=PATH, multiple=True, help="Station table: a file, folder or glob. Repeatable."
    ),
    click.option(
        "--weather",
        "gridded_weather",
        type=PATH,
        multiple=True,
        help="Gridded weather: NetCDF files, folders or globs.",
    ),
    click.option("--boundary", type=EXISTING, help="The region: shapefile, GeoPackage or GeoJSON."),
    click.option("--select", metavar="FIELD=VALUE", help="Use only these features of the boundary."),
    click.option(
        "--boundary-crs", metavar="CRS", help="The boundary's CRS, such as EPSG:4326, if it has none."
    ),
    click.option("--dem", type=PATH, help="Raster of heights in metres."),
    click.option("--ndvi", type=PATH, multiple=True, help="NDVI: a file, folder or glob. Repeatable."),
    click.option("--rain", type=PATH, multiple=True, help="Gridded rain, in place of interpolated rain."),
    click.option("--rain-normals", type=EXISTING, help="A map of mean rain, which gives rain its pattern."),
    land_options,
    click.option(
        "--mask", type=EXISTING, help="Open water to leave out: polygons, or a raster where it is 1."
    ),
    year_options,
    click.option("--resolution", type=float, help="Side of a cell in metres. Default: 5000."),
    click.option("--name", help="What to call the region in titles."),
    model_options,
    table_options,
    weather_grid_options,
    *(
        click.option(f"--{raster}-{key}", type=kind, help=f"Replaces the file's own {key} for --{raster}.")
        for raster, keys in _RASTER_OPTIONS.items()
        for key, kind in keys.items()
    ),
)


def weather_grid_values(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `weather_grid_options` out of `options`, as `WeatherGridSettings` fields."""
    stated = {key: options.pop(f"weather_{key}") for key in ("variable", "unit")}
    return {key: dict(entry.partition("=")[::2] for entry in entries) for key, entries in stated.items()}


def run_values(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options, keyed and nested as `Config` has them."""
    options = dict(options)
    groups = {"table": table_values(options), "model": model_values(options)}
    groups["weather_grid"] = weather_grid_values(options)
    for raster, keys in _RASTER_OPTIONS.items():
        groups[f"{raster}_raster"] = {key: options.pop(f"{raster}_{key}") for key in keys}
    return options | groups
