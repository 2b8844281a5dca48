"""From a station table as it was read to checked, complete weather."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.stations.checks import check_records
from gridet.stations.estimates import Estimates, derive_humidity, derive_mean_temperature
from gridet.stations.filling import fill_gaps, fill_temperatures
from gridet.stations.origins import rain_origins, reopen_gaps
from gridet.stations.records import Records, Years
from gridet.stations.settings import WeatherSettings
from gridet.stations.totals import tabulate
from gridet.tables.reading import Readings

__all__ = ["StationWeather", "Years", "measured_weather", "prepare_weather"]


@dataclass(frozen=True)
class StationWeather:
    """Weather and evaporation in the columns and units of docs/stations.md.

    `changes` lists every value that was removed, corrected, filled or estimated. `estimated` has a sentence
    for each variable that was estimated, and `notes` what else to tell.
    """

    monthly: pd.DataFrame
    daily: pd.DataFrame | None
    changes: pd.DataFrame
    estimated: dict[str, str]
    notes: list[str]


def prepare_weather(
    readings: Readings,
    settings: WeatherSettings | None = None,
    *,
    baseline: Years | None = None,
    years: Years | None = None,
    daily: bool = False,
) -> StationWeather:
    """Check, fill and estimate the weather, and add reference and potential evaporation.

    Parameters
    ----------
    readings
        The table, from `read_stations`.
    settings
        How to check, fill and estimate.
    baseline
        The first and last year that give each station's climate, by default the whole record. A later month
        depends on these years and on the months up to itself, so adding rows changes no earlier month.
    years
        The first and last year to return. They only cut the result.
    daily
        Whether to return a daily table's days as well as its months.
    """
    settings = settings or WeatherSettings()
    if daily and readings.step != "day":
        raise InputError("The station table has one row a month, so it gives no days. Leave out --daily.")
    records = Records(readings, baseline, years)
    reopen_gaps(records)
    check_records(records, settings)
    shares = rain_origins(records)
    estimates = Estimates(records, settings)
    fill_temperatures(records, settings)
    derive_mean_temperature(records)
    derive_humidity(records)
    estimates.radiation_from_sunshine(only_gaps=True)
    fill_gaps(records, ("precip", "rh", "wind", "pressure", "sunshine", "radiation", "ndvi"), settings)
    derive_humidity(records)
    estimates.radiation_from_sunshine()
    estimates.complete()
    return _result(records, estimates, shares, daily)


def measured_weather(
    readings: Readings, settings: WeatherSettings | None = None, *, look_ahead: bool = False
) -> StationWeather:
    """Checked weather with its gaps left open, and reference ET wherever the row allows it.

    For forecasts: by default no row depends on a later one, so the result can be cut at any origin. A
    month of a daily table has a value only if all its days do. With `look_ahead` the record is judged as a
    whole, as by `prepare_weather`.
    """
    settings = settings or WeatherSettings()
    records = Records(readings, row_by_row=not look_ahead)
    reopen_gaps(records)
    check_records(records, settings)
    estimates = Estimates(records, settings, keep_gaps=True)
    derive_mean_temperature(records)
    derive_humidity(records)
    estimates.radiation_from_sunshine()
    estimates.complete()
    return _result(records, estimates, {}, readings.step == "day")


def _result(
    records: Records, estimates: Estimates, shares: dict[str, np.ndarray], daily: bool
) -> StationWeather:
    monthly, days = tabulate(records, shares, daily)
    changes = records.changes.frame(records.names, records.calendar)
    first, last = records.calendar[records.shown][[0, -1]]
    if (outside := (changes["date"] < first) | (changes["date"] > last)).any():
        changes = changes[~outside].reset_index(drop=True)
    return StationWeather(monthly, days, changes, estimates.said, records.notes)
