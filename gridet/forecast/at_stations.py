"""Forecasts and backtests of a table, each station on its own."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.forecast.backtests.rolling import Backtest, contenders, training_steps
from gridet.forecast.backtests.tally import Tally, score_table
from gridet.forecast.models.model import fit_model
from gridet.forecast.output.result import ForecastResult
from gridet.forecast.output.tables import joined, search_rows, weight_rows
from gridet.forecast.reading.tables import SeriesTable
from gridet.forecast.series.history import (
    GAP_TREATMENT,
    UNSEEN_MONTHS,
    History,
    require_length,
    shortest_past,
)
from gridet.forecast.series.problem import Problem
from gridet.forecast.series.spi import pose
from gridet.forecast.settings import ForecastSettings, ModelName
from gridet.parallel import thread_map
from gridet.progress import track
from gridet.settings import suggestion
from gridet.timesteps import period_labels
from gridet.variables import VARIABLES
from gridet.wording import listing

HISTORY_HORIZONS = 5
# Joins stations' tables, with a column of their names if there are several.
Naming = Callable[[Iterable[tuple[str, pd.DataFrame]]], pd.DataFrame | None]


def forecast_table(table: SeriesTable, settings: ForecastSettings, station: str | None) -> ForecastResult:
    """Backtest and forecast each station, or the one named."""
    unit = VARIABLES[table.variable].unit if table.variable in VARIABLES else ""
    result = ForecastResult(
        table.variable, table.step.name, settings.level, unit, table.column != table.variable
    )
    result.notes += table.notes
    leads = settings.leads(table.step)
    histories = _histories(table, settings, station, result.notes)
    several = station is None and table.frame["station"].nunique() > 1

    def named(frames: Iterable[tuple[str, pd.DataFrame]]) -> pd.DataFrame | None:
        return joined(
            [frame.assign(station=name)[["station", *frame]] if several else frame for name, frame in frames]
        )

    if settings.scored:
        tests = {
            name: Backtest(pose(history, training_steps(len(history.times)), leads), settings)
            for name, history in histories.items()
        }
        tallies = _backtest(tests, contenders(settings, "eto_hargreaves" in table.frame), named, result)
        if several:
            result.station_scores = named(
                (name, score_table(own, settings.level)) for name, own in tallies.items()
            )
    if settings.same_day:
        rows = table.frame.loc[
            table.frame["station"].isin(list(histories)), [table.column, *table.covariates]
        ]
        result.correlations = rows.corr().rename_axis("variable").reset_index()
    if settings.forecasting:
        problems = {name: pose(history, len(history.times), leads) for name, history in histories.items()}
        _forecast(problems, settings, named, result)
    return result


def _backtest(
    tests: dict[str, Backtest], entries: list[tuple[ModelName, bool]], named: Naming, result: ForecastResult
) -> dict[str, dict[str, Tally]]:
    """Returns each station's tally of each model."""
    jobs = list(product(tests, entries))
    trials = track(thread_map(lambda job: tests[job[0]].run(*job[1]), jobs), "Backtests", len(jobs))
    rows, holdouts, weights, searches = [], [], [], []
    tallies = {name: dict[str, Tally]() for name in tests}
    for (name, (_, hindcast)), trial in zip(jobs, trials, strict=True):
        test, tallies[name][trial.model.label] = tests[name], trial.tally
        rows.append((name, test.rows(trial)))
        holdouts += [] if test.settings.same_day else [(name, test.holdout(trial))]
        weights += [] if hindcast else [(name, weight_rows(trial.model, test.problem))]
        searches.append((name, search_rows(trial.model)))
    pooled = {
        label: reduce(operator.add, (own[label] for own in tallies.values())) for label in tallies[jobs[0][0]]
    }
    result.scores = score_table(pooled, result.level)
    result.backtest, result.holdout, result.weights, result.search = map(
        named, (rows, holdouts, weights, searches)
    )
    return tallies


def _forecast(
    problems: dict[str, Problem], settings: ForecastSettings, named: Naming, result: ForecastResult
) -> None:
    jobs = list(product(problems, settings.forecasting))
    tables = track(
        thread_map(lambda job: _from_the_end(problems[job[0]], job[1], settings), jobs),
        "Forecasts",
        len(jobs),
    )
    names = [name for name, _ in jobs]
    result.forecast, weights, search = (
        named(zip(names, own, strict=True)) for own in zip(*tables, strict=True)
    )
    if result.forecast is not None and result.forecast["forecast"].isna().any():
        result.notes.append(UNSEEN_MONTHS)
    result.weights = result.weights if weights is None else weights
    result.search = search if result.search is None else result.search
    result.history = named((name, _history(problem)) for name, problem in problems.items())


def _from_the_end(problem: Problem, name: ModelName, settings: ForecastSettings) -> list[pd.DataFrame]:
    """Tables of the forecast beyond the record, the model's weights, and the settings that a search chose."""
    model, _ = fit_model(problem, name, settings)
    prediction = model.predict(problem, range(problem.cut - 1, problem.cut))
    columns = {name: part[0, 0] for name, part in prediction._asdict().items()}
    frame = pd.DataFrame({"date": problem.dates[problem.cut :], "lead": problem.leads, **columns})
    if len(settings.forecasting) > 1:
        frame["model"] = model.label
    return [frame, weight_rows(model, problem), search_rows(model)]


def _history(problem: Problem) -> pd.DataFrame:
    frame = pd.DataFrame({"date": problem.history.times, "observed": problem.observed[:, 0]})
    return frame.tail(HISTORY_HORIZONS * max(len(problem.leads), 6))


def _histories(
    table: SeriesTable, settings: ForecastSettings, station: str | None, notes: list[str]
) -> dict[str, History]:
    """The stations that can be forecast. The notes say which cannot, and how gaps are treated."""
    groups = {str(name): rows for name, rows in table.frame.groupby("station", observed=True)}
    if station is not None:
        if station not in groups:
            raise InputError(
                f"The table has no station '{station}'. {suggestion(station, list(groups)[:200])}"
            )
        groups = {station: groups[station]}
    histories, faults = {}, {}
    for name, rows in groups.items():
        where = f"The {table.column} of {name}"
        try:
            history = table.history(rows, where, settings)
            cut = training_steps(len(history.times)) if settings.scored else len(history.times)
            count = int(np.isfinite(history.values[:cut]).sum())
            require_length(
                count, shortest_past(history.step, history.scale), history.step, where, settings.scored
            )
            histories[name] = history
        except InputError as error:
            faults[name] = error
    if not histories:
        raise next(iter(faults.values()))
    last = pd.Period(table.origin or table.frame["date"].max(), table.step.frequency[0]).start_time
    if early := [name for name, history in histories.items() if history.times[-1] < last]:
        ends = period_labels(pd.DatetimeIndex([histories[name].times[-1] for name in early]), table.step.name)
        starts = listing([f"{end} for {name}" for name, end in zip(early, ends, strict=True)])
        notes.append(f"Forecasts start from the last {table.step.name} with a measured value: {starts}.")
    if faults:
        notes.append(f"Left out: {listing(list(faults))}. {next(iter(faults.values()))}")
    if gaps := sum(int(np.isnan(history.values).sum()) for history in histories.values()):
        notes.append(f"{gaps:,} {table.step.name}s have no {table.column}. {GAP_TREATMENT}")
    return histories
