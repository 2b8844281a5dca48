"""What `gridet stations` does: as much of weather, reference ET and actual ET as the inputs allow."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from gridet.errors import InputError
from gridet.physics import ModelSettings, TowerForest
from gridet.stations.actual import add_actual_et, add_daily_et
from gridet.stations.panel import in_years
from gridet.stations.settings import WeatherSettings
from gridet.stations.weather import Years, prepare_weather
from gridet.tables.reading import Readings, Source, TableSettings, read_stations
from gridet.wording import listing

AddNdvi = Callable[[pd.DataFrame], pd.DataFrame]
ChooseForest = Callable[[pd.DataFrame], TowerForest | None]


@dataclass(frozen=True)
class StationResults:
    """`table` has no column that is empty throughout, and `notes` say what was estimated or left out."""

    table: pd.DataFrame
    changes: pd.DataFrame
    notes: list[str]
    step: str

    def summary(self) -> list[str]:
        dates, stations = self.table["date"], self.table["station"].nunique()
        form, per_year = ("%Y-%m-%d", 365.25) if self.step == "day" else ("%Y-%m", 12)
        lines = [
            f"{stations:,} station{'s' * (stations > 1)}, {dates.min():{form}} to {dates.max():{form}}, "
            f"{len(dates):,} row{'s' * (len(dates) > 1)}, one a {self.step}."
        ]
        if len(dates) >= int(per_year) * stations:
            names = [name for name in ("precip", "eto", "et") if name in self.table]
            means = (f"{name} {self.table[name].mean() * per_year:,.0f}" for name in names)
            lines.append(f"Means in mm a year: {', '.join(means)}.")
        counts = self.changes["action"][self.changes["date"].notna()].value_counts()
        changed = ", ".join(f"{count:,} {action}" for action, count in counts.items() if count)
        return [*lines, f"Values changed: {changed or 'none'}."]


def station_et(
    source: Source,
    *,
    table: TableSettings | None = None,
    weather: WeatherSettings | None = None,
    model: ModelSettings | None = None,
    baseline: Years | None = None,
    years: Years | None = None,
    daily: bool = False,
    add_ndvi: AddNdvi | None = None,
    forest: TowerForest | ChooseForest | None = None,
) -> pd.DataFrame:
    """The table that `gridet stations` writes, with its notes in `attrs["notes"]`.

    Args:
        source: Files, folders or patterns of station weather, or a DataFrame.
        table: How to read them.
        weather: Checks and gap filling.
        model: The station model.
        baseline: The first and last year that fix the climate. By default, the whole record.
        years: The first and last year to return. It changes no value.
        daily: One row a day, with depths in mm a day, instead of one a month.
        add_ndvi: Gives the monthly table an `ndvi` column.
        forest: A forest in place of the bundled one, or what chooses it from the monthly table.
    """
    results = station_results(
        read_stations(source, table),
        weather=weather,
        model=model,
        baseline=baseline,
        years=years,
        daily=daily,
        add_ndvi=add_ndvi,
        forest=forest,
    )
    results.table.attrs["notes"] = results.notes
    return results.table


def station_results(
    readings: Readings,
    *,
    weather: WeatherSettings | None = None,
    model: ModelSettings | None = None,
    baseline: Years | None = None,
    years: Years | None = None,
    daily: bool = False,
    add_ndvi: AddNdvi | None = None,
    forest: TowerForest | ChooseForest | None = None,
) -> StationResults:
    """The table with its changes and notes. `add_ndvi` gives the monthly table an `ndvi` column."""
    prepared = prepare_weather(readings, weather, baseline=baseline, daily=daily)
    table = prepared.monthly if prepared.daily is None else prepared.daily
    if table.empty:
        raise InputError("No station covers half of any month, so there are no monthly totals. Use --daily.")
    for option, asked in (("years", years), ("baseline", baseline)):
        if asked and not table["date"].dt.year.between(*asked).any():
            raise InputError(
                f"The stations have no weather from {asked[0]} to {asked[1]}. Their table runs from "
                f"{table['date'].min():%Y} to {table['date'].max():%Y}; check its columns with "
                f"`gridet check`, or choose another --{option}."
            )
    notes = [*readings.notes, *prepared.notes, *prepared.estimated.values()]
    if table["eto"].isna().all():
        notes.append("There is no eto and no et: they need tmean, or both tmax and tmin.")
    elif prepared.monthly.empty:
        notes.append("There is no et: it needs a record of about a year.")
    elif table["precip"].isna().all() and not ("cover" in table and (table["cover"] == "WAT").any()):
        notes.append("There is no et: it needs rain (a precip column).")
    else:
        given = add_ndvi(prepared.monthly) if add_ndvi else prepared.monthly
        monthly = add_actual_et(
            given, model or ModelSettings(), baseline, forest(given) if callable(forest) else forest
        )
        table = add_daily_et(table, monthly) if daily else monthly
        notes += _land_notes(given, monthly)
        notes += _stations_without_et(in_years(table, years), daily)
    table, changes = in_years(table, years), in_years(prepared.changes, years)
    empty = table.columns[table.isna().all()]
    return StationResults(table.drop(columns=empty), changes, notes, "day" if daily else "month")


def _land_notes(given: pd.DataFrame, used: pd.DataFrame) -> list[str]:
    """Which stations' `cover` and `irrigated` the table did not state."""
    if "irrigated" not in used:
        return []
    stated = (
        given.reindex(columns=["station", "cover", "irrigated"]).groupby("station", observed=True).count() > 0
    )
    by_station = used.groupby("station", observed=True)
    mapped = [
        f"{name} ({cover})" for name, cover in by_station["cover"].first()[~stated["cover"]].dropna().items()
    ]
    shares = by_station["irrigated"].mean()[~stated["irrigated"]]
    inferred = [f"{name} ({share:.0%})" for name, share in shares[shares >= 0.005].items()]
    notes = []
    if mapped:
        notes.append(f"Land cover is MODIS's of 2019 at {listing(mapped)}. A cover column overrides it.")
    if inferred:
        notes.append(f"Irrigation is inferred at {listing(inferred)}. An irrigated column overrides it.")
    return notes


def _stations_without_et(table: pd.DataFrame, daily: bool) -> list[str]:
    lacking = list(table["station"][table["et"].isna()].unique())
    if not lacking:
        return []
    needed = "rain and temperature for the day's whole month" if daily else "rain and temperature"
    return [f"et is missing at {listing(lacking)}: it needs {needed}, and a record of about a year."]
