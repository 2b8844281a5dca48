"""`gridet forecast` as a Python function."""

import warnings
from typing import Any

from threadpoolctl import threadpool_limits

from gridet.errors import InputError
from gridet.forecast.at_stations import forecast_table
from gridet.forecast.outlook.members import NEEDS_A_RUN
from gridet.forecast.output.result import ForecastResult
from gridet.forecast.reading.tables import read_series
from gridet.forecast.series.history import index_scale, last_day
from gridet.forecast.settings import OUTLOOK, ForecastSettings
from gridet.grid import RasterSettings, is_stack
from gridet.grid.weather.settings import WeatherGridSettings
from gridet.tables.frames import as_table
from gridet.tables.reading import TableSettings

GIVEN_INDEX = (
    "There is no rain, so the index was forecast as given. Its fit may have seen the future, and skill over "
    "climatology then includes the overlap of its windows. Give rain to avoid both."
)


def forecast(
    source: Any,
    variable: str | None = None,
    *,
    origin: Any = None,
    station: str | None = None,
    daily: bool = False,
    weather: Any = None,
    table: TableSettings | None = None,
    raster: RasterSettings | None = None,
    weather_grid: WeatherGridSettings | None = None,
    **options: Any,
) -> ForecastResult:
    """Forecast each station of a table, or each cell of a stack, from `origin` or else from its end.

    Parameters
    ----------
    source
        Paths, a run folder, or a pandas, geopandas or xarray object with daily or monthly values.
    variable
        A column or variable, or an SPI such as "spi_24". `eto` is computed where a table lacks it.
    origin
        The last day or month that is read, as in "2019-06". Forecasts start from the last measured value.
    station
        One station of a table, in place of each.
    daily
        Forecast a run's days in place of its months.
    weather
        A weather forecast for the outlook of a run, as paths or an object that holds a table or a grid.
        It makes "outlook" the model, unless `models` is given.
    table, raster, weather_grid
        What tables, stacks and a grid of `weather` leave unsaid.
    **options
        Fields of `ForecastSettings`. The `horizon` counts the data's own steps.

    Returns
    -------
    Forecasts and their bounds in the variable's unit and, after a backtest, their scores.
    """
    settings = ForecastSettings.parse(options, "forecast")
    given = weather is not None
    if given and not settings.models:
        settings = settings.model_copy(update={"models": (OUTLOOK,)})
    settings.check()
    if given and all(name.label != OUTLOOK for name in settings.forecasting):
        raise InputError("--weather drives the forecast of the outlook alone. Give --model outlook first.")
    station = None if station is None else str(station)
    if variable and (scale := index_scale(variable)):
        variable = f"spi_{scale}"
    if is_stack(source):  # what reads and models maps takes a second to import, which a table is spared
        from gridet.analysis.days import days_of
        from gridet.forecast.of_runs import GivenWeather
        from gridet.forecast.on_grids import forecast_stack

        source = days_of(source) if daily else source
    source = as_table(source, "precip" if variable and index_scale(variable) else variable or "value")
    # One BLAS thread always adds in the same order, so results repeat exactly. scikit-learn warns of limits
    # that the learners reach on purpose.
    with threadpool_limits(1, "blas"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
        if is_stack(source):
            if station or (table and not given):
                raise InputError(
                    "--station and the options that describe a table do not apply to a stack. Leave them out."
                )
            ahead = GivenWeather(weather, table, weather_grid) if given else None
            result = forecast_stack(source, variable, last_day(origin), raster, ahead, settings)
        else:
            if settings.asks_for(OUTLOOK):
                raise InputError(NEEDS_A_RUN)
            if raster and (stated := raster.model_dump(exclude_defaults=True)):
                raise InputError(
                    f"The setting '{next(iter(stated))}' is for stacks, and this is a table. Leave it out."
                )
            result = forecast_table(
                read_series(source, variable, last_day(origin), table, settings), settings, station
            )
    if index_scale(result.variable) and not result.from_rain:
        result.notes.append(GIVEN_INDEX)
    return result
