"""What a run adds to the forecast of a stack: its outlook, and the layers that only an outlook has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.forecast.models.model import Outlook, Prediction
from gridet.forecast.outlook.members import CLASSES, DEPTHS, chances
from gridet.forecast.outlook.run_model import NoOutlookError, RunModel, run_behind
from gridet.forecast.outlook.weather import WeatherForecast, read_weather_forecast
from gridet.forecast.reading.cells import Cells
from gridet.forecast.series.problem import Problem
from gridet.forecast.settings import DEFAULT, OUTLOOK, ForecastSettings
from gridet.grid.weather.settings import WeatherGridSettings
from gridet.tables.reading import TableSettings

OTHER_MODEL = (
    "The run's maps are not those of today's station model, so the outlook is shifted to their mean year."
)


@dataclass(frozen=True)
class GivenWeather:
    """A weather forecast as the user gave it, with what its table or its grid leaves unsaid."""

    source: Any
    table: TableSettings | None
    grid: WeatherGridSettings | None


def with_outlook(
    cells: Cells, source: Any, given: GivenWeather | None, settings: ForecastSettings
) -> tuple[Cells, WeatherForecast | None]:
    """The cells with their run's model, where a model needs it. The default does without if it must."""
    asked, times = settings.asks_for(OUTLOOK), cells.layout.times
    if not (asked or settings.asks_for(DEFAULT) or settings.backtest):
        return cells, None
    try:
        run = run_behind(source, cells.stacks[0])
        model, layers = RunModel.open(run, times)
    except InputError as error:
        if asked:
            raise
        if not isinstance(error, NoOutlookError):
            cells.notes.append(f"The default model has no outlook in it: {error}")
        return cells, None
    if asked and not model.made_the_maps:
        cells.notes.append(OTHER_MODEL)
    weather = None
    if given:
        months = pd.date_range(times[-1], periods=settings.leads(cells.layout.step).stop, freq="MS")[1:]
        weather = read_weather_forecast(given.source, run, model, layers, months, given.table, given.grid)
        cells.notes.append(weather.describe())
    return cells.with_run(model, layers), weather


def outlook_attributes(variable: str, level: float) -> dict[str, dict[str, str]]:
    """The layers that an outlook adds to forecast.nc, in the order of `outlook_layers`."""
    (other,) = set(DEPTHS) - {variable}
    layers = {other: {"long_name": f"outlook of {other}", "units": "mm"}}
    for side in ("lower", "upper"):
        name = f"{side} bound of the {level:.0%} interval for {other}"
        layers[f"{other}_{side}"] = {"long_name": name, "units": "mm"}
    for depth in DEPTHS:
        for kind in CLASSES:
            name = f"chance that the total of {depth}, from the first month through this one, is {kind}"
            prefix = "" if depth == variable else f"{depth}_"
            layers[f"{prefix}chance_{kind}"] = {"long_name": name, "units": "1"}
    return layers


def outlook_layers(outlook: Outlook, problem: Problem) -> np.ndarray:
    """(layer, place, lead), from the end of the record."""
    origin, horizon = problem.cut - 1, len(problem.leads)
    members = problem.ensemble.members(range(origin, origin + 1), horizon, outlook.weather)[:, :, 0]
    other = Prediction.of_members(members[:, 1 - DEPTHS.index(problem.history.variable)], outlook.level)
    odds = chances(members.cumsum(-1), problem.ensemble.past_years(origin, horizon).cumsum(-1))
    return np.concatenate([other, *odds.swapaxes(0, 1)])
