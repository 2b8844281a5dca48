"""From a station table as it was read to checked, complete weather."""

from dataclasses import dataclass

import pandas as pd

from gridet.errors import InputError
from gridet.stations.checks import check_records
from gridet.stations.estimates import (
    Estimates,
    derive_humidity,
    derive_mean_temperature,
    list_reanalysis_rain,
)
from gridet.stations.filling import fill_gaps, fill_temperatures
from gridet.stations.records import Records
from gridet.stations.settings import WeatherSettings
from gridet.stations.totals import tabulate
from gridet.tables.reading import Readings

Years = tuple[int, int]


@dataclass(frozen=True)
class StationWeather:
    """`estimated` has a sentence for each variable that was estimated, and `notes` what else to tell."""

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

    `baseline` (first, last year) gives each station's climate, by default the whole record. `years` only cuts
    the result.
    """
    settings = settings or WeatherSettings()
    if daily and readings.step != "day":
        raise InputError("The station table has one row a month, so it gives no days. Leave out --daily.")
    records = Records(readings)
    check_records(records, settings)
    list_reanalysis_rain(records)
    estimates = Estimates(records, settings)
    fill_temperatures(records, settings)
    derive_mean_temperature(records)
    derive_humidity(records)
    estimates.radiation_from_sunshine(only_gaps=True)
    fill_gaps(records, ("precip", "rh", "wind", "pressure", "sunshine", "radiation", "ndvi"), settings)
    derive_humidity(records)
    estimates.radiation_from_sunshine()
    estimates.complete()
    return _result(records, estimates, years, daily, look_ahead=True)


def measured_weather(
    readings: Readings, settings: WeatherSettings | None = None, *, look_ahead: bool = False
) -> StationWeather:
    """Checked weather with its gaps left open, and reference ET wherever the row allows it.

    For forecasts: by default no row depends on a later one, so the result can be cut at any origin. A
    month of a daily table has a value only if all its days do.
    """
    settings = settings or WeatherSettings()
    records = Records(readings)
    check_records(records, settings, look_ahead=look_ahead)
    estimates = Estimates(records, settings, look_ahead=False)
    derive_mean_temperature(records)
    derive_humidity(records)
    estimates.radiation_from_sunshine()
    estimates.complete()
    return _result(records, estimates, None, readings.step == "day", look_ahead=False)


def _result(
    records: Records, estimates: Estimates, years: Years | None, daily: bool, look_ahead: bool
) -> StationWeather:
    year = records.calendar.year.to_numpy()
    first, last = years or (year[0], year[-1])
    chosen = (year >= first) & (year <= last)
    if not any((records.by_date(chosen, rows) & records.inside[rows]).any() for rows in records.blocks):
        raise InputError(
            f"The stations have no weather from {first} to {last}. Their table runs from {year[0]} to "
            f"{year[-1]}; check its columns with `gridet check`, or choose other --years."
        )
    monthly, days = tabulate(records, chosen, daily, look_ahead)
    changes = records.changes.frame(records.names, records.calendar)
    if years:
        outside = (changes["date"].dt.year < first) | (changes["date"].dt.year > last)
        changes = changes[~outside].reset_index(drop=True)
    return StationWeather(monthly, days, changes, estimates.said, records.notes)
