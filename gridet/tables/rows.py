"""One sheet's rows in gridet's names and units."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.aliases import plain
from gridet.tables.clock import clock_columns, minutes_in, split_stamps
from gridet.tables.columns import DATE_PARTS, Column, date_columns
from gridet.tables.converting import Converter
from gridet.tables.coordinates import add_places, stated_places
from gridet.tables.dates import ORDERS, assemble_dates, month_number, parse_dates
from gridet.tables.gathering import Gathering, into_days, into_months
from gridet.tables.land import read_land
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import SUMMARY, Sheet, another_table, is_text, rows_where, select_rows
from gridet.tables.values import numbers_in, station_ids, usual_mark
from gridet.timesteps import Step
from gridet.variables import VARIABLES, WEATHER

# The column that is 1 where a table from `gridet fetch` has rain from NASA POWER, wholly or in part.
POWER_RAIN = "rain_from_power"
# In a table that gridet wrote: the shares of the rain that no gauge measured.
RAIN_SHARES = ("filled", "reanalysis")


@dataclass
class Rows:
    """Rows from one file or sheet. In each of `notes`, {n} stands for its count.

    `sources` has a heading, meaning, unit and reason for each column. `kept` names those read as numbers.
    """

    label: str
    stations: pd.Categorical
    dates: np.ndarray
    step: Step
    columns: dict[str, np.ndarray]
    sources: list[tuple[str, str, str, str]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    unused: list[str] = field(default_factory=list)
    has_ids: bool = True
    kept: tuple[str, ...] = ()


def one_station(name: str, rows: int) -> pd.Categorical:
    """The ids of `rows` rows that are all of the station `name`."""
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), [name])


def read_rows(
    sheet: Sheet,
    columns: dict[str, Column],
    settings: TableSettings,
    sites: pd.DataFrame | None = None,
    until: np.datetime64 | None = None,
    *,
    land: dict[str, Column] | None = None,
    keep: Collection[str] = (),
    gather: bool = True,
) -> Rows:
    """Read the matched `columns`, and those for `land`. `until` and `keep` are as in `read_stations`.

    Hours become days, and composites months. Without `gather` they stay, with a column `minute` of the day.
    """
    dating = date_columns(columns)
    measured = {
        name: column
        for name, column in columns.items()
        if name not in ("station", POWER_RAIN, "date", *DATE_PARTS)
    }
    labels = [name for name in ("station", *dating, POWER_RAIN) if name in columns]
    types = {column.index: number_type(name) for name, column in measured.items()}
    kinds = {columns[name].index: "text" for name in labels}
    clock = clock_columns(sheet, types | kinds)
    kinds |= dict.fromkeys([*clock.values(), *(column.index for column in (land or {}).values())], "text")
    uses = Counter(column.index for column in columns.values())
    if dating == ["date"] and (at := columns["date"].index) in sheet.iso_dates and uses[at] == 1:
        kinds[at] = "date32"
    cells = sheet.cells(types | kinds)

    notes: Counter[str] = Counter()
    cells = select_rows(cells, _dated_rows(sheet, cells, columns, list(types), notes))
    dates, step, minutes = _times(sheet, columns, clock, cells, settings)
    if settings.monthly and minutes is None and len(dates) and dates.min() == dates.max():
        dates, step = dates.astype("datetime64[M]").astype(dates.dtype), "month"
    if until is not None:
        early = dates <= until
        cells, dates, minutes = (
            select_rows(cells, early),
            dates[early],
            minutes if minutes is None else minutes[early],
        )
        if not len(dates):
            return Rows(sheet.label, one_station(sheet.title, 0), dates, step, {})
    usual = usual_mark({index: cells[index] for index in types}, settings)
    values = {}
    for name, column in measured.items():
        numbers = numbers_in(sheet, column.index, cells[column.index], name, settings, usual)
        with np.errstate(over="ignore"):
            values[name] = numbers.astype(number_type(name), copy=uses[column.index] > 1)
    ids = _stations(sheet, columns, cells)
    title = sites["station"].iloc[0] if sites is not None and len(sites) == 1 else sheet.title
    stations = one_station(title, len(dates)) if ids is None else ids
    from_power = POWER_RAIN in columns and rows_where(cells[columns[POWER_RAIN].index], r"(?:gsod\+)?power")
    site = read_land(sheet, land or {}, cells, notes)
    del cells

    placing = Converter(sheet.label, settings)
    site |= placing.places(values, measured)
    if "wind" in measured and measured["wind"].height and "wind_height" not in site:
        site["wind_height"] = np.full(len(dates), measured["wind"].height, np.float32)
    sources = [
        (columns[name].heading, name, "", "--column" if columns[name].named else "its name")
        for name in labels
    ]
    for name, stated in stated_places(sheet.preamble.sites, stations).items():
        if name not in site:
            site[name] = stated
            sources.append((name, name, VARIABLES[name].unit, "the lines above the header"))
    add_places(site, stations, sites, settings)
    if np.any(from_power) and "precip" in values:
        site[POWER_RAIN] = np.asarray(from_power, np.float32)

    gathering = None
    if not gather:
        site["minute"] = np.zeros(len(dates)) if minutes is None else minutes
    elif step == "day":
        gathering = _gathering(
            sheet.label, stations if ids is not None else None, site, dates, minutes, values
        )
    if gathering:
        step, dates, stations = gathering.step, gathering.dates, stations[gathering.firsts]
        site = {name: column[gathering.firsts] for name, column in site.items()}
        notes[f"Rows were gathered into {step}s."] = 1
    converter = Converter(sheet.label, settings, dates, step == "month", gathering)
    series = converter.series(values, measured, site, keep)
    if gathering and series and all(np.isnan(column).all() for column in series.values()):
        raise InputError(
            f"{sheet.label}: the rows are parts of a {step}, but no {step} has enough of them. A total needs "
            f"them all. Give whole {step}s."
        )
    sources += placing.sources + converter.sources
    notes += placing.notes + converter.notes
    return Rows(
        sheet.label,
        stations,
        dates,
        step,
        site | series,
        sources,
        notes,
        [],
        ids is not None,
        tuple(measured),
    )


def _gathering(
    label: str,
    ids: pd.Categorical | None,
    site: dict[str, np.ndarray],
    dates: np.ndarray,
    minutes: np.ndarray | None,
    values: dict[str, np.ndarray],
) -> Gathering | None:
    """How to gather the rows into days or months; None if none is needed. Without `ids`, places are ids."""
    stations = np.zeros(len(dates), np.int8) if ids is None else ids.codes
    if ids is None and {"lon", "lat"} <= site.keys():
        stations = pd.factorize(pd.Series(site["lon"]).ffill() + 1j * pd.Series(site["lat"]).ffill())[0]
    hours = None if minutes is None else into_days(label, stations, dates, minutes, values.values())
    return hours or into_months(label, stations, dates)


def number_type(meaning: str) -> str:
    """The type to read a column in. Weather is float32 to halve its memory, and the rest is float64."""
    return "float32" if meaning in (*WEATHER, "wind_height", "ndvi", POWER_RAIN) else "float64"


def _dated_rows(
    sheet: Sheet,
    cells: dict[int, pd.Series],
    columns: dict[str, Column],
    measured: list[int],
    notes: Counter[str],
) -> np.ndarray:
    """The rows that are not empty, footnotes or totals."""
    dating = [cells[columns[name].index] for name in date_columns(columns)]
    if not is_text(dating[0]):
        return np.ones(len(dating[0]), bool)
    undated = rows_where(dating[0], r"\D*")
    summary = np.logical_or.reduce([rows_where(text, SUMMARY) for text in dating])
    if undated.any():
        summary |= undated & np.any(
            [rows_where(text, SUMMARY) for text in cells.values() if is_text(text)], axis=0
        )
        for column in (cells[index] for index in measured):
            undated &= rows_where(column, r"\D*") if is_text(column) else column.isna().to_numpy()
    notes["Rows of totals or means were left out ({n})."] += int(summary.sum())
    if (summary | undated).all():
        raise InputError(
            f"{sheet.label}: no row has a date. Name the column of dates with --column date=NAME."
        )
    records = ~(summary | undated)
    if "station" not in columns and undated.any():
        titles = undated & ~summary & ~rows_where(dating[0], "")
        if titles.any() and records[titles.argmax() :].any():
            index = columns[date_columns(columns)[0]].index
            raise another_table(sheet.locate(index, dating[0].iloc[titles.argmax()]))
    return records


def _times(
    sheet: Sheet,
    columns: dict[str, Column],
    clock: dict[str, int],
    cells: dict[int, pd.Series],
    settings: TableSettings,
) -> tuple[np.ndarray, Step, np.ndarray | None]:
    """The rows' dates, their step, and the minutes since midnight where there is a time of day."""
    texts = {name: cells[columns[name].index] for name in date_columns(columns)}
    minutes = [minutes_in(key, cells[index]) for key, index in clock.items()]
    if "date" in texts and is_text(texts["date"]):
        texts["date"], stamped = split_stamps(texts["date"])
        minutes = [stamped] if stamped is not None and stamped.any() else minutes
    return *_dates(sheet, columns, texts, settings), np.sum(minutes, axis=0) if minutes else None


def _dates(
    sheet: Sheet, columns: dict[str, Column], texts: dict[str, pd.Series], settings: TableSettings
) -> tuple[np.ndarray, Step]:
    for name, text in texts.items():
        if is_text(text) and (text.cat.categories.str.strip() == "").any():
            raise InputError(
                f"{sheet.locate(columns[name].index, '')}: the row has values but no {name}. Fill it in, or "
                "remove the row."
            )
    # Beside a year and a month, 'date' may be the whole date or the day of the month.
    if "date" in texts and (len(texts) == 1 or texts["date"].cat.categories.str.strip().str.len().max() > 4):
        texts = {"date": texts["date"]}
    if len(texts) == 1:
        ((name, text),) = texts.items()
        # A heading such as "date (dd/mm/yyyy)" states the order.
        hint = "".join(dict.fromkeys(filter(str.isalpha, (columns[name].unit or "").lower())))
        order = settings.date_order or (hint if hint in ORDERS else None)
        return parse_dates(text, lambda found: sheet.locate(columns[name].index, found), order)
    numbers = {}
    for name, text in texts.items():
        if name == "month":
            text = text.map(
                {word: str(month_number(plain(word)) or word) for word in text.cat.categories}
            ).astype("category")
        numbers[name] = numbers_in(sheet, columns[name].index, text, name, settings, None)
    day = next((numbers[name] for name in ("day", "date", "day_of_year") if name in numbers), None)
    return assemble_dates(sheet.label, numbers["year"], numbers.get("month"), day)


def _stations(sheet: Sheet, columns: dict[str, Column], cells: dict[int, pd.Series]) -> pd.Categorical | None:
    stations = station_ids(cells[columns["station"].index]) if "station" in columns else None
    if stations is None or list(stations.categories) == [""]:
        return None
    if "" in stations.categories:
        raise InputError(f"{sheet.locate(columns['station'].index, '')}: the row has no station. Fill it in.")
    return stations
