"""Forecasts and backtests of a stack. One model learns from a sample of cells and then serves them all."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError
from gridet.forecast.backtests.rolling import Backtest, contenders, training_steps
from gridet.forecast.backtests.tally import SUMS, origin_gains, place_sums, score_table, scores_of
from gridet.forecast.models.model import Model, Outlook, Prediction, fit_model
from gridet.forecast.of_runs import GivenWeather, outlook_attributes, outlook_layers, with_outlook
from gridet.forecast.outlook.weather import WeatherForecast
from gridet.forecast.output.result import ForecastResult
from gridet.forecast.output.tables import joined, search_rows, weight_rows
from gridet.forecast.reading.cells import Cells
from gridet.forecast.series.history import UNSEEN_MONTHS, History
from gridet.forecast.series.spi import pose
from gridet.forecast.settings import ForecastSettings
from gridet.grid import RasterSettings
from gridet.parallel import thread_map
from gridet.progress import track

MAPPED_SCORES = {
    "skill": "1 - RMSE / RMSE of climatology",
    "rmse": "root mean squared error",
    "r2": "coefficient of determination",
    "picp": "share of values inside the interval",
}


def forecast_stack(
    source: Any,
    variable: str | None,
    origin: pd.Timestamp | None,
    raster: RasterSettings | None,
    given: GivenWeather | None,
    settings: ForecastSettings,
) -> ForecastResult:
    """Backtest and forecast each cell. The parameters are those of `forecast`."""
    if settings.same_day:
        raise InputError("--same-day works on station tables, and this is a stack. Leave it out.")
    cells = Cells.open(source, variable, origin, raster, settings)
    cells, weather = with_outlook(cells, source, given, settings)
    layout = cells.layout
    unit = "1" if layout.scale else str(cells.stacks[0].attrs.get("units", ""))
    result = ForecastResult(layout.variable, layout.step.name, settings.level, unit, bool(layout.scale))
    if settings.backtest:
        _backtest(cells, settings, result)
    if settings.forecasting:
        _forecast(cells, weather, settings, result)
    result.notes = list(dict.fromkeys([*result.notes, *cells.notes]))
    return result


def _forecast(
    cells: Cells, weather: WeatherForecast | None, settings: ForecastSettings, result: ForecastResult
) -> None:
    leads, cut = settings.leads(cells.layout.step), len(cells.layout.times)
    sample, usable = cells.sample(cut, False, result.notes)
    problem = pose(sample, cut, leads)
    fits = thread_map(lambda name: fit_model(problem, name, settings)[0], settings.forecasting)
    models = list(track(fits, "Training", len(settings.forecasting)))
    shape = (len(Prediction._fields), len(models), len(leads))
    models = [replace(model, weather=weather) if isinstance(model, Outlook) else model for model in models]
    outlooks = any(isinstance(model, Outlook) for model in models)
    more = outlook_attributes(result.variable, settings.level) if outlooks else {}
    count = int(np.prod(shape))
    if (run := cells.layout.run) and problem.is_the_models:
        cells = replace(cells, layout=replace(cells.layout, run=replace(run, repeats_series=True)))
    layers, _ = cells.map(
        partial(_forecast_cells, [model.pruned() for model in models], leads),
        count + len(more) * len(leads),
        usable,
        4,
        "Forecasting",
    )
    maps, more_maps = layers[:count], layers[count:].reshape(len(more), len(leads), *usable.shape)

    if np.isnan(maps[:, usable]).any():
        result.notes.append(UNSEEN_MONTHS)
    template = cells.stacks[0].isel(time=0, drop=True)
    names = (
        f"forecast of {result.variable}",
        *(f"{side} bound of the {settings.level:.0%} interval" for side in ("lower", "upper")),
    )
    units = {"units": result.unit} if result.unit else {}
    variables = {
        name: (("model", "time", "y", "x"), values, {"long_name": long_name, **units})
        for name, long_name, values in zip(
            Prediction._fields, names, maps.reshape(*shape, *usable.shape), strict=True
        )
    }
    labels = [model.label for model in models]
    coords = {
        **template.coords,
        "model": labels,
        "time": problem.dates[cut:],
        "lead": ("time", np.asarray(leads)),
    }
    attributes = {
        "title": names[0].capitalize(),
        "model": ", ".join(labels),
        "origin": f"{problem.dates[cut - 1]:%Y-%m-%d}",
        "level": settings.level,
    }
    dataset = xr.Dataset(variables, coords, attributes)
    for (name, own), values in zip(more.items(), more_maps, strict=True):
        dataset[name] = ("time", "y", "x"), values, own
    if weather:
        dataset.attrs["weather"] = weather.describe()
    if (weights := joined([weight_rows(model, problem) for model in models])) is not None:
        result.weights = weights
        dataset["hybrid_weight"] = (
            "time",
            weights["hybrid"].to_numpy(),
            {"long_name": "weight that the hybrid kept"},
        )
    result.forecast = dataset if len(models) > 1 else dataset.isel(model=0, drop=True)
    if result.search is None:
        result.search = joined([search_rows(model) for model in models])


def _forecast_cells(models: list[Model], leads: range, history: History) -> tuple[np.ndarray, np.ndarray]:
    cut = len(history.times)
    problem = pose(history, cut, leads)
    values = np.stack([model.predict(problem, range(cut - 1, cut)) for model in models], axis=1)[:, :, 0]
    layers = [*values, *(outlook_layers(model, problem) for model in models if isinstance(model, Outlook))]
    return np.concatenate(layers).swapaxes(-1, -2).reshape(-1, values.shape[2]), np.zeros(())


def _backtest(cells: Cells, settings: ForecastSettings, result: ForecastResult) -> None:
    """Test scores come from every cell; training scores, seeds, the holdout and the plots from the sample."""
    leads, cut = settings.leads(cells.layout.step), training_steps(len(cells.layout.times))
    sample, usable = cells.sample(cut, True, result.notes)
    test, entries = Backtest(pose(sample, cut, leads), settings), contenders(settings)
    trials = list(track(thread_map(lambda entry: test.run(*entry), entries), "Training", len(entries)))
    models = [trial.model for trial in trials]
    shape = (len(MAPPED_SCORES), len(models), len(leads))
    score = partial(_score_cells, models, cut, settings)
    maps, sums = cells.map(score, int(np.prod(shape)), usable, len(test.origins), "Backtests")

    tallies = {}
    for trial, own in zip(trials, sums, strict=True):
        totals, gains, seconds = np.split(own, [len(SUMS), -1])
        dated = pd.DataFrame(gains, trial.tally.gains.index, leads)
        tallies[trial.model.label] = replace(
            trial.tally, test=totals, gains=dated, seconds=trial.tally.seconds + seconds[0, 0]
        )
    result.scores = score_table(tallies, settings.level)
    result.backtest = joined([test.rows(trial).query("lead == 1") for trial in trials])
    result.holdout = joined([test.holdout(trial) for trial in trials])
    result.weights = joined([weight_rows(models[0], test.problem)])
    result.search = joined([search_rows(model) for model in models])
    variables = {
        name: (
            ("model", "lead", "y", "x"),
            values,
            {"long_name": long_name, "units": result.unit if name == "rmse" else "1"},
        )
        for (name, long_name), values in zip(
            MAPPED_SCORES.items(), maps.reshape(*shape, *usable.shape), strict=True
        )
    }
    coords = {
        **cells.stacks[0].isel(time=0, drop=True).coords,
        "model": list(tallies),
        "lead": np.asarray(leads),
    }
    attributes = {"title": f"Skill of forecasts of {result.variable}", "shown_model": settings.names[0].label}
    result.skill = xr.Dataset(variables, coords, attributes)


def _score_cells(
    models: list[Model], cut: int, settings: ForecastSettings, history: History
) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the scores; and for each model its sums, its gains at each origin and its seconds, by lead."""
    test = Backtest(pose(history, cut, settings.leads(history.step)), settings)
    maps, sums = {}, []
    for model in models:
        start = time.perf_counter()
        prediction = model.predict(test.problem, test.origins)
        seconds = np.full(len(test.problem.leads), time.perf_counter() - start)
        own = place_sums(test.observed, prediction, settings.level)
        maps[model.label] = scores_of(own, settings.level)
        sums.append(
            np.vstack([own.sum(1), origin_gains(test.observed, prediction.forecast, test.baseline), seconds])
        )
    baseline = maps["climatology"]["rmse"]
    for scores in maps.values():
        scores["skill"] = 1 - scores["rmse"] / np.where(baseline > 0, baseline, np.nan)
    layers = [scores[name].T for name in MAPPED_SCORES for scores in maps.values()]
    return np.concatenate(layers), np.stack(sums)
