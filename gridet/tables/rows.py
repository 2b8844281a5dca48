"""One sheet's rows in gridet's names and units."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridet.errors import InputError
from gridet.tables.aliases import plain
from gridet.tables.columns import DATE_PARTS, Column
from gridet.tables.converting import Converter
from gridet.tables.coordinates import add_places
from gridet.tables.dates import ORDERS, Step, assemble_dates, month_number, parse_dates
from gridet.tables.land import read_land
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet, another_table, is_text, select_rows, start_with_digits
from gridet.tables.values import numbers_in, station_ids, usual_mark
from gridet.variables import WEATHER

# The column that is 1 where a table from `gridet fetch` has rain from NASA POWER, wholly or in part.
POWER_RAIN = "rain_from_power"
_SUMMARY = r"(?:grand )?(?:totals?|sum|summe|mean|average|avg|annual|max|min|合计|总计|平均):?"


@dataclass
class Rows:
    """Rows from one file or sheet. In each of `notes`, {n} stands for its count."""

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
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), [name])


def date_columns(columns: dict[str, Column]) -> list[str]:
    """The meanings that together give the date; none if the sheet has no dates."""
    if "date" in columns and columns["date"].named:
        return ["date"]
    for layout in (["year", "month", "day"], ["year", "month", "date"], ["date"], ["year", "day_of_year"],
                   ["year", "month"], ["year", "day"], ["day"], ["month"]):  # fmt: skip
        if all(meaning in columns for meaning in layout):
            return layout
    return []


def read_rows(
    sheet: Sheet,
    columns: dict[str, Column],
    settings: TableSettings,
    sites: pd.DataFrame | None = None,
    until: np.datetime64 | None = None,
    land: dict[str, Column] | None = None,
) -> Rows:
    """Read the matched `columns`. Rows after `until` go before any value is judged."""
    dating = date_columns(columns)
    measured = {
        name: column
        for name, column in columns.items()
        if name not in ("station", POWER_RAIN, "date", *DATE_PARTS)
    }
    labels = [name for name in ("station", *dating, POWER_RAIN) if name in columns]
    types = {column.index: number_type(name) for name, column in measured.items()}
    kinds = {columns[name].index: "text" for name in labels}
    kinds |= {column.index: "text" for column in (land or {}).values()}
    uses = Counter(column.index for column in columns.values())
    if dating == ["date"] and (at := columns["date"].index) in sheet.iso_dates and uses[at] == 1:
        kinds[at] = "date32"
    cells = sheet.cells(types | kinds)

    notes: Counter[str] = Counter()
    cells = select_rows(cells, _records(sheet, cells, columns, list(types), notes))
    dates, step = _dates(sheet, columns, {name: cells[columns[name].index] for name in dating}, settings)
    if until is not None:
        cells, dates = select_rows(cells, dates <= until), dates[dates <= until]
        if not len(dates):
            return Rows(sheet.label, one_station(sheet.title, 0), dates, step, {})
    usual = usual_mark({index: cells[index] for index in types}, settings)
    values = {}
    for name, column in measured.items():
        numbers = numbers_in(sheet, column.index, cells[column.index], name, settings, usual)
        with np.errstate(over="ignore"):
            values[name] = numbers.astype(number_type(name), copy=uses[column.index] > 1)
    stations = _stations(sheet, columns, cells)
    from_power = POWER_RAIN in columns and rows_where(cells[columns[POWER_RAIN].index], r"(?:gsod\+)?power")
    of_land = read_land(sheet, land or {}, cells, notes)
    del cells
    batch = Rows(
        sheet.label,
        one_station(sheet.title, len(dates)) if stations is None else stations,
        dates,
        step,
        {},
        [
            (columns[name].heading, name, "", "--column" if columns[name].named else "its name")
            for name in labels
        ],
        notes,
        has_ids=stations is not None,
        kept=tuple(measured),
    )
    converter = Converter(sheet.label, settings, dates, step == "month")
    batch.columns = converter.places(values, measured) | of_land
    if "wind" in measured and measured["wind"].height and "wind_height" not in batch.columns:
        batch.columns["wind_height"] = np.full(len(dates), measured["wind"].height, np.float32)
    if sites is not None and len(sites) == 1 and stations is None:
        batch.stations = one_station(sites["station"].iloc[0], len(dates))
    add_places(batch.columns, batch.stations, sites, settings)
    batch.columns |= converter.weather(values, measured, batch.columns.get("lat"))
    if np.any(from_power) and "precip" in batch.columns:
        batch.columns[POWER_RAIN] = np.asarray(from_power, np.float32)
    batch.sources += converter.sources
    batch.notes += converter.notes
    return batch


def number_type(meaning: str) -> str:
    return "float32" if meaning in (*WEATHER, "wind_height", "ndvi", POWER_RAIN) else "float64"


def rows_where(text: pd.Series, pattern: str) -> np.ndarray:
    """The rows whose whole text matches `pattern`, a pattern without digits."""
    texts = pa.array(text.cat.categories)
    if start_with_digits(texts):
        return np.zeros(len(text), bool)
    found = pc.match_substring_regex(texts, rf"^\s*(?:{pattern})\s*$", ignore_case=True)
    matches = found.to_numpy(zero_copy_only=False)
    return matches[text.cat.codes.to_numpy()] if matches.any() else np.zeros(len(text), bool)


def _records(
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
    summary = np.logical_or.reduce([rows_where(text, _SUMMARY) for text in dating])
    if undated.any():
        summary |= undated & np.any(
            [rows_where(text, _SUMMARY) for text in cells.values() if is_text(text)], axis=0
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
