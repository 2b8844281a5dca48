"""A small table under its own column names, for what is no station weather."""

from pathlib import Path

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.aliases import parse_heading, plain
from gridet.tables.codes import remove_codes, stated_codes
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import sheets_of_one
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import numbers_in, station_ids, usual_mark
from gridet.units import Conversion
from gridet.variables import PLACE


def read_table(path: Path | str, settings: TableSettings | None = None) -> pd.DataFrame:
    """A table under its own column names: numbers as float64, and station ids, dates and words as text.

    Of a workbook it reads `settings.sheet`, or else the first sheet with a table.
    """
    settings = settings or TableSettings()
    sheet = sheets_of_one(path, settings)[0]
    names = {index: name for index, name in enumerate(sheet.names) if name}
    if twice := [name for name in names.values() if sheet.names.count(name) > 1]:
        raise InputError(f"{sheet.label}: two columns are called '{twice[0]}'. Rename one.")
    labels = {
        index
        for index, name in names.items()
        if parse_heading(name).meaning in ("station", "date") or plain(name).startswith("timestamp")
    }
    cells = sheet.cells({index: "text" if index in labels else "float64" for index in names})
    usual = usual_mark({index: cells[index] for index in names.keys() - labels}, settings)
    table = pd.DataFrame(
        {
            name: _words(cells[index])
            if index in labels
            else _numbers(sheet, index, cells[index], settings, usual)
            for index, name in names.items()
        }
    )
    return table.dropna(how="all").reset_index(drop=True)


def _words(cells: pd.Series) -> pd.Series:
    return pd.Series(station_ids(cells)).astype("str").replace("", np.nan)


def _numbers(
    sheet: Sheet, index: int, cells: pd.Series, settings: TableSettings, usual: str | None
) -> pd.Series:
    """A column of numbers, or of words if few of its cells look like numbers."""
    meaning = parse_heading(sheet.names[index]).meaning or ""
    try:
        numbers = numbers_in(sheet, index, cells, meaning, settings, usual)
    except InputError:
        if cells.cat.categories.str.fullmatch(r"\s*[-+]?\d*[.,]?\d+\s*").mean() > 0.5:
            raise
        return _words(cells)
    stated_codes(numbers, meaning, settings)
    remove_codes(numbers, meaning if meaning in PLACE else "", Conversion(), monthly=False)
    return pd.Series(numbers)
