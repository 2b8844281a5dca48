"""gridet forecast"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import FileLists, execution_options, figures_option, out_option, result_folder
from gridet_cli.run_options import weather_grid_options, weather_grid_values
from gridet_cli.stack_options import raster_options, raster_settings
from gridet_cli.table_options import table_options_but_variable, table_values


@click.command("forecast", cls=FileLists, short_help="Forecast stations or cells, with intervals.")
@click.argument("sources", metavar="SERIES_OR_STACK...", nargs=-1, required=True)
@raster_options("the input", unit="--stack-unit")
@click.option("--horizon", type=int, help="Steps ahead. Default: 10 days or 12 months.")
@click.option("--daily", is_flag=True, help="Forecast a run's days in place of its months.")
@click.option("--origin", metavar="DATE", help="The last day or month that is read. Default: the end.")
@click.option("--station", help="One station of a table. Default: each.")
@click.option(
    "--model",
    "models",
    multiple=True,
    help="A learner (ridge, rf, svr, gpr, mlp, xgboost, abc-ann, lstm, bilstm, cnn, cnn-lstm, cnn-bilstm), "
    "alone or after a decomposition, as in emd-lstm. 'all' may stand for either part. For a run, "
    "outlook steps its own model through past years' weather. Repeatable.",
)
@click.option(
    "--weather", multiple=True, metavar="FILE", help="A weather forecast for the outlook: a table or a grid."
)
@weather_grid_options
@click.option(
    "--covariates",
    multiple=True,
    metavar="NAMES",
    help="Also use the past of these, as in tmax,rh, or 'all' weather.",
)
@click.option("--backtest", is_flag=True, help="Score the models' forecasts over the last 20% of the record.")
@click.option(
    "--protocol",
    type=click.Choice(["causal", "paper"]),
    help="With --backtest, 'paper' adds a hindcast that decomposes the whole series, future included.",
)
@click.option(
    "--same-day",
    multiple=True,
    metavar="NAMES",
    help="Estimate eto from these columns of the same day, and score it.",
)
@click.option(
    "--interval",
    type=click.Choice(["conformal", "lube", "gpr"]),
    help="How intervals are learnt. Default: conformal.",
)
@click.option("--level", type=float, help="The share of values that intervals should hold. Default: 0.9.")
@click.option("--denoise", is_flag=True, help="Denoise each window with wavelets first.")
@click.option("--regroup", is_flag=True, help="Merge the components into three groups by their entropy.")
@click.option("--second", metavar="METHOD", help="Decompose the fastest component again, as with vmd.")
@click.option("--search", is_flag=True, help="Choose each learner's settings on time-ordered folds.")
@click.option(
    "--components", type=int, help="How many, counting the residual. Default: 5 for days, 4 for months."
)
@click.option("--lags", type=int, help="Past steps that a learner sees. Default: 14 days or 12 months.")
@click.option("--repeats", type=int, help="Seeds that a backtest tries for each random learner. Default: 3.")
@click.option(
    "--most-filled", type=float, help="The share of a month's rain that may be filled. Default: 0.2."
)
@click.option("--seed", type=int, help="The seed of everything random. Default: 0.")
@out_option("forecast")
@figures_option
@execution_options
@table_options_but_variable
def command(
    sources: tuple[str, ...],
    weather: tuple[str, ...],
    out: Path | None,
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Forecast each station of a table, or each cell of a stack, without ever seeing the future.

    --variable may be any column or variable, such as eto, et or ndvi, or an SPI, such as spi_24.
    """
    from gridet.forecast import forecast
    from gridet.forecast.output.summary import summarise
    from gridet.grid.weather.settings import WeatherGridSettings
    from gridet.parallel import execution
    from gridet.publishing import publish
    from gridet.tables.reading import TableSettings

    raster = raster_settings(options)
    grid = WeatherGridSettings.parse(weather_grid_values(options))
    given = table_values(options)
    table = TableSettings.parse(given) if given else None
    folder = result_folder(out, sources[0], "forecast")
    with execution(workers, scheduler), publish(folder, "forecast", inputs=(*sources, *weather)) as stage:
        result = forecast(
            list(sources),
            raster.variable,
            weather=list(weather) or None,
            weather_grid=grid,
            table=table,
            raster=raster.model_copy(update={"variable": None}),
            **options,
        )
        result.write(stage, figures)
        names = sorted(path.name for path in stage.iterdir() if path.suffix in (".csv", ".nc"))
    written = ", ".join(names) + (" and figures" if figures else "")
    click.echo("\n".join([*summarise(result), f"Wrote {written} to {folder}"]))
