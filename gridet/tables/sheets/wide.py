"""Tables with a column for each month, day, year or station, as sheets with one row a station and date."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from gridet.errors import InputError
from gridet.tables.aliases import compact, parse_heading
from gridet.tables.columns import DATE_PARTS, KNOWN, date_columns, match_columns, meaning_of, named_columns
from gridet.tables.dates import month_in_heading
from gridet.tables.limits import described
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.header import holds_values
from gridet.tables.sheets.sheet import SUMMARY, FrameSheet, Sheet
from gridet.tables.values import as_number
from gridet.units import is_unit_of
from gridet.variables import LAND, PLACE, WEATHER

_LABELS = ("station", "date", *DATE_PARTS, *PLACE, "wind_height", *LAND)
_VARIABLE_COLUMNS = ("parameter", "variable", "element")


class LongSheet(FrameSheet):
    """A wide sheet turned long. `spread` says what its columns stood for, such as months or stations."""

    def __init__(self, frame: pd.DataFrame, wide: Sheet, spread: str) -> None:
        super().__init__(frame, wide.label, wide.title, wide.preamble)
        self.wide, self.spread = wide, spread


def lengthened(sheet: Sheet, settings: TableSettings, keep: Sequence[str]) -> Sheet:
    """The sheet with one row a station and date: itself, unless it is wide.

    What a wide sheet holds is named by a column such as PARAMETER, else by `settings.variable`, else by
    the sheet's name or title. `keep` is as in `read_stations`.
    """
    columns = match_columns(sheet, named_columns(settings, keep), _LABELS)
    labels = sorted({column.index for column in columns.values()})
    others = {index: name for index, name in enumerate(sheet.names) if name and index not in labels}
    variable = _variable(sheet, settings, keep)
    spread, keys = _periods(sheet.label, others, set(columns))
    if not keys and date_columns(columns) and "station" not in columns and described(variable or ""):
        spread, keys = "station", _stations(sheet, others, settings, [*keep, str(variable)])
    if not keys:
        return sheet
    naming = next((index for index, name in others.items() if compact(name) in _VARIABLE_COLUMNS), None)
    if naming is None and variable is None:
        raise InputError(
            f"{sheet.label} has a column for each {spread}, and does not say what they hold. Name it, as in "
            "--variable precip."
        )
    cells = sheet.cells(dict.fromkeys([*labels, *keys, *([] if naming is None else [naming])], "text"))
    if spread == "station":  # a column of remarks is not a station
        keys = {
            index: name for index, name in keys.items() if holds_values(cells[index].cat.categories)
        } or keys
    rows = np.tile(np.arange(len(cells[next(iter(keys))])), len(keys))
    long = pd.DataFrame({sheet.names[index]: cells[index].array[rows] for index in labels})
    long[spread] = pd.Categorical(list(keys.values())).repeat(len(rows) // len(keys))
    values = pd.Series(union_categoricals([cells[index] for index in keys]))
    given = np.asarray(values.cat.categories.str.strip() != "")[values.cat.codes]
    if spread == "day":
        given &= _day_exists(long[columns["year"].heading], long[columns["month"].heading], long["day"])
    units = {sheet.names[index]: sheet.units[index] for index in labels}
    if naming is None:
        units[str(variable)] = _shared_unit(sheet, keys, str(variable))
        long = long.assign(**{str(variable): values})[given]
    else:
        long = _by_variable(long[given], cells[naming].array[rows][given], values[given])
    if long.empty:
        raise InputError(f"{sheet.label}: the columns for each {spread} are all empty.")
    result = LongSheet(long.reset_index(drop=True), sheet, spread)
    result.units = [units.get(name, "") for name in result.names]
    return result


def _variable(sheet: Sheet, settings: TableSettings, keep: Sequence[str]) -> str | None:
    if settings.variable:
        return meaning_of(settings.variable, keep) or settings.variable
    titled = parse_heading(sheet.title).meaning
    return titled if titled in WEATHER else sheet.preamble.variable


def _periods(label: str, others: dict[int, str], labels: set[str]) -> tuple[str, dict[int, str]]:
    """Which part of the date the columns stand for, and its value in each such column."""

    def matching(pattern: str) -> dict[int, str]:
        found = {index: re.fullmatch(pattern, name, re.IGNORECASE) for index, name in others.items()}
        return {index: match[1] for index, match in found.items() if match}

    dating = labels & {"date", *DATE_PARTS}
    if dating == {"year"}:
        months = {index: month for index, name in others.items() if (month := month_in_heading(name))}
        order = list(months.values())
        if len(order) >= 3 and order[0] > 1 and order == [(order[0] + n - 1) % 12 + 1 for n in range(12)]:
            raise InputError(
                f"{label}: the months start with {others[next(iter(months))]}, so a row may span two years. "
                "Give each calendar year a row, from January to December."
            )
        # A few columns called 1, 2 and 3, or Marbella and Mayorga, are more likely stations than months.
        least = 3 if all(len(others[index]) == 3 for index in months) else 10
        if least <= len(order) == len(set(order)) and len(matching(r"(\d+)")) <= 13:
            return "month", {index: str(month) for index, month in months.items()}
    days = matching(r"(?:[dx]|day)?[ _]?(0?[1-9]|[12]\d|3[01])日?")
    if dating == {"year", "month"} and len(days) >= 28 and len(matching(r"(\d+)")) <= 31:
        return "day", days
    if dating == {"month"} and len(years := matching(r"((?:1[89]|20)\d\d)年?")) > max(2, len(others) - 4):
        return "year", years
    dates = matching(r"x?((?:1[89]|20)\d\d[-/]\d\d?(?:[-/]\d\d?)?)(?: 00:00:00)?")
    return "date", dates if not dating and len(dates) >= 3 else {}


def _stations(
    sheet: Sheet, others: dict[int, str], settings: TableSettings, wanted: Sequence[str]
) -> dict[int, str]:
    """Each column's station, unless the columns are variables."""
    asked = {compact(name) for name in (*wanted, *settings.column.values())}
    headings = {index: parse_heading(name) for index, name in others.items()}
    if any({compact(heading.name), heading.meaning} & asked for heading in headings.values()):
        return {}
    if 10 * sum(heading.meaning in KNOWN for heading in headings.values()) > len(others):
        return {}
    stations = {
        index: re.sub(r"\s*[(\[].*", "", name) if _unit_of(sheet, index, wanted[-1]) else name
        for index, name in others.items()
        if not re.fullmatch(SUMMARY, name, re.IGNORECASE)
    }
    return stations if len(stations) > 1 else {}


def _unit_of(sheet: Sheet, index: int, variable: str) -> str:
    """The unit in a column's heading or under it. Brackets may hold something else, such as a province."""
    stated = (parse_heading(sheet.names[index]).unit, sheet.units[index])
    return next((unit for unit in stated if unit and is_unit_of(unit, variable)), "")


def _shared_unit(sheet: Sheet, keys: dict[int, str], variable: str) -> str:
    stated = sorted({_unit_of(sheet, index, variable) for index in keys} - {""})
    if len(stated) > 1:
        raise InputError(
            f"{sheet.label}: the columns differ in unit ({', '.join(stated)}). Give a table for each unit."
        )
    return "".join(stated)


def _day_exists(years: pd.Series, months: pd.Series, days: pd.Series) -> np.ndarray:
    """False for the cells, such as 30 February, that only fill out a row."""
    year, month, day = (
        np.asarray(part.map(number), float)
        for part, number in [(years, as_number), (months, month_in_heading), (days, int)]
    )
    return ~(((month == 2) & (day > 28 + (year % 4 == 0))) | (np.isin(month, (4, 6, 9, 11)) & (day > 30)))


def _by_variable(long: pd.DataFrame, names: pd.Categorical, values: pd.Series) -> pd.DataFrame:
    """A column for each of `names`. Repeated rows stay, to be merged or refused as in any table."""
    keys = long.astype("str").assign(_name=pd.Series(names, long.index).astype("str").str.strip())
    keys["_repeat"] = keys.groupby(list(keys)).cumcount()
    wide = values.astype("str").set_axis(pd.MultiIndex.from_frame(keys)).unstack("_name")
    return wide.droplevel("_repeat").reset_index()
