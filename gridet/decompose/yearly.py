"""Tables with one row a year, which are no station weather but may be decomposed."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.aliases import parse_heading
from gridet.tables.codes import remove_codes
from gridet.tables.columns import DATE_PARTS, match_columns, named_columns
from gridet.tables.limits import described, limits
from gridet.tables.plain import read_table
from gridet.tables.reading import Source, TableSettings
from gridet.tables.sheets.opening import stem
from gridet.tables.sheets.sheet import FrameSheet
from gridet.tables.strays import stray_rows
from gridet.units import Conversion
from gridet.variables import PLACE
from gridet.wording import listing

_YEAR = r"^([12]\d{3})(?:\.0|-01-01|-12-31)?$"


def read_years(source: Source, variable: str | None, settings: TableSettings) -> pd.DataFrame | None:
    """`station`, `date` and the variable, with `attrs["notes"]`; None for no table of years."""
    if isinstance(source, pd.DataFrame):
        sheet, title = FrameSheet(source, "The table"), "1"
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        if len(paths) != 1 or not (path := Path(paths[0])).is_file():
            return None
        sheet, title = FrameSheet(read_table(path, settings), str(path)), stem(path)
    wanted = [variable] if variable else []
    columns = match_columns(
        sheet, named_columns(settings, wanted), ["station", "date", *DATE_PARTS, *PLACE, *wanted]
    )
    cells = {meaning: sheet.frame.iloc[:, column.index] for meaning, column in columns.items()}
    dating = [meaning for meaning in ("date", *DATE_PARTS) if meaning in cells]
    others = sheet.frame.drop(columns=sheet.frame.columns[[column.index for column in columns.values()]])
    if dating not in (["date"], ["year"]) or others.shape[1] >= 12:  # perhaps a column for each month
        return None
    years = cells[dating[0]].astype("str").str.extract(_YEAR)[0]
    if years.isna().mean() >= 0.5:
        return None
    if years.hasnans:
        raise InputError(f"{sheet.label}: a row has no year. Give it one, or remove it if it is a total.")

    numeric = others.select_dtypes("number")
    if variable is None and (only := others if numeric.empty else numeric).shape[1] == 1:
        variable = parse_heading(str(only.columns[0])).name
        cells[variable] = only.iloc[:, 0]
    if variable is None or variable not in cells:
        raise InputError(
            f"Name the column to decompose with --variable. {sheet.label} has: {', '.join(map(str, others))}."
        )
    values = pd.to_numeric(cells[variable], errors="coerce").astype(float)
    if len(words := cells[variable][values.isna()].dropna()):
        raise InputError(
            f"{sheet.label}: {variable} holds '{words.iloc[0]}'. Correct it, or declare it with --missing."
        )
    stations = cells["station"].astype("str").fillna(title) if "station" in cells else title
    dates = years.to_numpy(str).astype("datetime64[s]")
    frame = pd.DataFrame({"station": stations, "date": dates, variable: values}).drop_duplicates()
    if frame.duplicated(["station", "date"]).any():
        return None
    return _without_slips(frame.sort_values(["station", "date"], ignore_index=True), variable)


def _without_slips(frame: pd.DataFrame, variable: str) -> pd.DataFrame:
    """`frame` without stray years, missing-value codes and impossible values. `attrs["notes"]` names them."""
    stray = stray_rows(frame.astype({"station": "category"}))
    values = frame[variable].to_numpy(copy=True)
    remove_codes(values, "", Conversion(), monthly=True)
    if known := described(variable):
        low, high = np.multiply(limits(known, monthly=True), 12 if known.is_total else 1)
        # Many values past a limit show another unit, such as m3, which does not matter here.
        for impossible in (values < low, values > high):
            values[impossible & (impossible.mean() < 0.25)] = np.nan
    slips = {
        "Rows dated years away from all the others were left out": stray,
        f"Impossible values of {variable} were read as missing": np.isnan(values) & frame[variable].notna(),
    }
    years = frame["date"].dt.year
    frame = frame.assign(**{variable: values})[~stray]
    frame.attrs["notes"] = [
        f"{what}: {listing(list(years[rows]))}." for what, rows in slips.items() if rows.any()
    ]
    return frame
