"""From a station table to one record for each station, without looking past any row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridet.analysis.measured_tables import without_filled
from gridet.errors import InputError
from gridet.forecast.series.history import (
    MONTH,
    TIMESCALES,
    History,
    Timescale,
    covariate_values,
    even_axis,
    index_scale,
    last_whole_month,
)
from gridet.forecast.settings import ForecastSettings
from gridet.settings import suggestion
from gridet.stations import measured_weather
from gridet.tables.reading import Readings, Source, TableSettings, read_stations
from gridet.variables import PLACE, WEATHER


@dataclass(frozen=True)
class SeriesTable:
    """`frame` has a row for each station and date; `column` is the variable, or the rain behind an SPI."""

    frame: pd.DataFrame
    variable: str
    column: str
    covariates: list[str]
    step: Timescale
    origin: pd.Timestamp | None
    notes: list[str]

    def history(self, rows: pd.DataFrame, where: str, settings: ForecastSettings) -> History:
        rows = rows.set_index("date")
        times = even_axis(
            pd.DatetimeIndex(rows.index[rows[self.column].notna()]), self.step, self.origin, where
        )
        rows = rows.reindex(times)
        values = rows[[self.column]].to_numpy(float, copy=True)
        weather = covariate_values(
            {name: rows[[name]].to_numpy(float) for name in self.covariates}, values.shape
        )
        hargreaves = None
        if settings.same_day:
            values[np.isnan(weather).any(-1)] = np.nan
            if "eto_hargreaves" in rows:
                hargreaves = rows[["eto_hargreaves"]].to_numpy(float)
                values[np.isnan(hargreaves)] = np.nan
        scale = index_scale(self.variable) if self.column != self.variable else None
        return History(
            self.variable, self.step, times, values, weather, hargreaves, scale, settings.most_filled
        )


def read_series(
    source: Source,
    variable: str | None,
    origin: pd.Timestamp | None,
    table: TableSettings | None,
    settings: ForecastSettings,
) -> SeriesTable:
    """The variable and its covariates up to `origin`, checked, with gaps left open."""
    asked = [name for name in settings.same_day or settings.covariates if name != "all"]
    variable = variable or ("eto" if settings.same_day else None)
    keep = [*([variable] if variable else ["et", "eto", "*"]), *asked]
    if variable and index_scale(variable):
        keep.insert(0, "precip")
    table = (table or TableSettings()).holding(keep[0] if variable else None)
    readings = read_stations(source, table, keep=keep, need_place=False, until=origin)
    readings = without_filled(readings, settings.most_filled)
    given = readings.series
    variable = variable or (given[0] if len(given) == 1 else "et" if "et" in given else "eto")
    column = "precip" if index_scale(variable) and "precip" in given else variable
    computed = column == "eto" and column not in given and readings.has_temperature
    if computed and not _placed(readings):
        read_stations(source, table, keep=keep, until=origin)  # this says which place is lacking
    if column not in given and not computed:
        raise _no_column(variable, given + readings.unused)
    covariates = _covariates(settings.same_day or settings.covariates, given, readings.unused, column)

    frame, step, notes = readings.table, TIMESCALES[readings.step], list(readings.notes)
    if column != variable and step != MONTH:
        step, origin = MONTH, last_whole_month(origin)
    if computed or {column, *covariates} & set(WEATHER):
        hargreaves = bool(settings.same_day) and column == "eto" and _placed(readings)
        wanted = [name for name in (column, *covariates) if name in WEATHER]
        frame, more = _checked(readings, step, wanted + ["eto"] * computed + ["eto_hargreaves"] * hargreaves)
        notes += more
        covariates = [name for name in covariates if name in frame]
    return SeriesTable(frame, variable, column, covariates, step, origin, notes)


def _checked(readings: Readings, step: Timescale, wanted: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table with the `wanted` columns checked or computed."""
    weather = measured_weather(readings)
    checked = weather.monthly if step == MONTH or weather.daily is None else weather.daily
    wanted = [
        name
        for name in wanted
        if name in checked and (name != "eto_hargreaves" or checked[name].notna().any())
    ]
    frame = checked[["station", "date", *wanted]]
    if step.name == readings.step:
        frame = readings.table.drop(columns=wanted, errors="ignore").merge(frame, "left", ["station", "date"])
    if "eto" in wanted:
        return frame, [*weather.notes, *weather.estimated.values()]
    return frame, weather.notes


def _covariates(asked: tuple[str, ...], given: list[str], unused: list[str], column: str) -> list[str]:
    names = [
        name
        for entry in asked
        for name in ([*filter(WEATHER.__contains__, given)] if entry == "all" else [entry])
    ]
    for name in names:
        if name not in given:
            raise _no_column(name, given + unused)
    names = [name for name in dict.fromkeys(names) if name != column]
    if asked and not names:
        raise InputError(
            f"The table has no weather beside {column}. Name other columns, or leave out the option."
        )
    return names


def _no_column(name: str, known: list[str]) -> InputError:
    if index_scale(name):
        fix = "It is computed from rain; name that column with --column precip=NAME."
    elif name == "et":
        fix = "Compute it with `gridet stations` and forecast that file, or choose another --variable."
    elif name == "eto":
        fix = f"It cannot be computed without temperatures. Choose a --variable from: {', '.join(known)}."
    else:
        fix = suggestion(name, known)
    return InputError(f"The table has no values of '{name}'. {fix}")


def _placed(readings: Readings) -> bool:
    return all(name in readings.table and readings.table[name].notna().all() for name in PLACE)
