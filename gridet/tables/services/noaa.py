"""NOAA's daily files: Global Summary of the Day (GSOD) and GHCN-Daily.

Each reader returns one row a station and day, in gridet's names and units.
"""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.coordinates import check_places
from gridet.tables.dates import assemble_dates, days_in_month, parse_dates
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import open_sheets
from gridet.tables.sheets.opening import open_text
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import numbers_in, station_ids, usual_mark
from gridet.units import conversion
from gridet.variables import PLACE

# Heading: variable, unit, missing code.
_GSOD = {
    "LONGITUDE": ("lon", "degrees", -999),
    "LATITUDE": ("lat", "degrees", -999),
    "ELEVATION": ("elevation", "m", -999),
    "PRCP": ("precip", "inch", 99.99),
    "TEMP": ("tmean", "°F", 9999.9),
    "MAX": ("tmax", "°F", 9999.9),
    "MIN": ("tmin", "°F", 9999.9),
    "DEWP": ("dewpoint", "°F", 9999.9),
    "WDSP": ("wind", "knots", 999.9),
    "STP": ("pressure", "hPa", 9999.9),
}
_GSOD_LABELS = ("STATION", "DATE", "PRCP_ATTRIBUTES", "STP_ATTRIBUTES")
_GHCN = {
    "PRCP": ("precip", "0.1 mm"),
    "TAVG": ("tmean", "0.1 °C"),
    "TMAX": ("tmax", "0.1 °C"),
    "TMIN": ("tmin", "0.1 °C"),
    "RHAV": ("rh", "%"),
    "RHMX": ("rhmax", "%"),
    "RHMN": ("rhmin", "%"),
    "ADPT": ("dewpoint", "0.1 °C"),
    "AWND": ("wind", "0.1 m/s"),
    "ASTP": ("pressure", "0.1 hPa"),
    "TSUN": ("sunshine", "minutes"),
}
GSOD_SOURCES = [(heading, name, unit) for heading, (name, unit, _) in _GSOD.items()]
GHCN_SOURCES = [(element, name, unit) for element, (name, unit) in _GHCN.items()]

MOST_PARTIAL = 0.05  # of a year's reports of rain
_DLY_WIDTH = 269
_DLY_START = re.compile(r"[A-Z]{2}[\w-]{9}\d{6}[A-Z][A-Z\d]{3}[ \d-]{4}\d")
_BY_STATION_START = re.compile(r"ID,DATE,ELEMENT,DATA_VALUE|[A-Z]{2}[\w-]{9},\d{8},[A-Z][A-Z\d]{3},-?\d")
_SITE = re.compile(r"([A-Z]{2}[\w-]{9}) ([ \d-]{2}\d\.\d{4}) ([ \d-]{3}\d\.\d{4}) ([ \d-]{3}\d\.\d)")


def is_gsod(sheet: Sheet) -> bool:
    """Whether the sheet has every GSOD column that is read."""
    return sheet.has(*_GSOD, *_GSOD_LABELS)


def read_gsod(
    source: Path | str | Sheet, settings: TableSettings | None = None, whole_days: bool = False
) -> pd.DataFrame:
    """One GSOD CSV file. Rain that was not reported (flags H and I) is missing, although the file says 0.

    With `whole_days`, so is rain for part of a day, in years when it is common enough to lower the total.
    """
    settings = settings or TableSettings()
    sheet = source if isinstance(source, Sheet) else open_sheets(Path(source), settings)[0]
    if not is_gsod(sheet):
        raise InputError(f"{sheet.label} is not a GSOD file: it lacks columns such as TEMP, DEWP and PRCP.")
    at = {name: sheet.position(name) for name in (*_GSOD, *_GSOD_LABELS)}
    cells = sheet.cells({at[name]: "float64" for name in _GSOD} | {at[name]: "text" for name in _GSOD_LABELS})
    usual = usual_mark({at[name]: cells[at[name]] for name in _GSOD}, settings)
    columns = {}
    for heading, (name, unit, code) in _GSOD.items():
        values = numbers_in(sheet, at[heading], cells[at[heading]], name, settings, usual)
        absent = (values <= code if code < 0 else values == code) | np.isinf(values)
        columns[name] = conversion(unit, name).apply(np.where(absent, np.nan, values))

    def flagged(heading: str, flags: list[str]) -> np.ndarray:
        column = cells[at[heading]].cat
        return column.categories.str.strip().isin(flags)[column.codes]

    columns["precip"][flagged("PRCP_ATTRIBUTES", ["H", "I"])] = np.nan
    # Pressure has no thousands digit, and 999.9 is a real one unless the count of reports is 0.
    columns["pressure"][flagged("STP_ATTRIBUTES", ["0", "0.0", ""])] = np.nan
    columns["pressure"][columns["pressure"] < 100] += 1000
    stations = station_ids(cells[at["STATION"]])
    dates, _ = parse_dates(
        cells[at["DATE"]], lambda text: sheet.locate(at["DATE"], text), settings.date_order, daily=True
    )
    years = [stations.codes, dates.astype("datetime64[Y]").astype(int)]
    if whole_days:
        partial = pd.Series(flagged("PRCP_ATTRIBUTES", ["A", "B", "C", "E"]))
        share = partial.where(~np.isnan(columns["precip"])).astype(float).groupby(years).transform("mean")
        columns["precip"][partial & (share > MOST_PARTIAL)] = np.nan
    # A station without an anemometer reports calm on every day.
    wind = pd.Series(columns["wind"]).groupby(years)
    columns["wind"][(wind.transform("max") == 0) & (wind.transform("count") >= 20)] = np.nan
    check_places(columns, {name: heading for heading, name, _ in GSOD_SOURCES}, sheet.label)
    return pd.DataFrame({"station": stations, "date": dates} | columns)


def is_ghcn(first_line: str) -> bool:
    """Whether a file starts as GHCN-Daily's .dly or CSV by station does."""
    return bool(_DLY_START.match(first_line) or _BY_STATION_START.match(first_line))


def read_ghcn(path: Path | str) -> pd.DataFrame:
    """One GHCN-Daily file, .dly or CSV by station. Values that failed NOAA's checks are missing.

    The files hold no places: `read_ghcn_sites` reads those.
    """
    with open_text(Path(path)) as text:
        lines = {number: line.rstrip() for number, line in enumerate(text, 1) if line.strip()}
    first = next(iter(lines.values()), "")
    if not is_ghcn(first):
        raise InputError(f"{path} is not a GHCN-Daily file: its first line is '{first[:40]}'.")
    rows = (_dly_rows if _DLY_START.match(first) else _csv_rows)(pd.Series(lines, dtype="str"), str(path))
    rows = rows[rows["element"].isin(_GHCN) & (rows["value"] != -9999) & ~rows["failed"]].drop_duplicates()
    if rows.empty:
        return pd.DataFrame({"station": pd.Series(dtype="str"), "date": pd.Series(dtype="datetime64[s]")})
    if (twice := rows.duplicated(["station", "date", "element"])).any():
        row = rows[twice].iloc[0]
        raise InputError(f"{path}: {row['element']} has two values on {row['date']:%Y-%m-%d}. Remove one.")
    wide = rows.pivot(index=["station", "date"], columns="element", values="value")
    columns = {
        name: conversion(unit, name).apply(wide[element].to_numpy(np.float64))
        for element, name, unit in GHCN_SOURCES
        if element in wide
    }
    return pd.DataFrame(columns, index=wide.index).reset_index()


def _require(lines: pd.Series, pattern: str, where: str) -> None:
    if not (valid := lines.str.fullmatch(pattern)).all():
        raise InputError(f"{where}, line {valid.idxmin()} is damaged or cut short. Download the file again.")


def _dly_rows(lines: pd.Series, where: str) -> pd.DataFrame:
    # pandas.read_fwf parses cell by cell in Python, which takes seconds for each station.
    lines = lines.str.ljust(_DLY_WIDTH)
    value = "|".join(rf" {{{5 - digits}}}[0-9]{{{digits}}}" for digits in range(1, 6))
    value += "".join(rf"| {{{4 - digits}}}-[0-9]{{{digits}}}" for digits in range(1, 5))
    _require(lines, rf"[!-~]{{11}}[0-9]{{6}}[!-~]{{4}}(?:(?:{value})[ -~]{{3}}){{31}}", where)
    lines = lines[lines.str[17:21].isin(_GHCN)]
    months, _ = assemble_dates(where, lines.str[11:15].to_numpy(int), lines.str[15:17].to_numpy(int))
    days = np.frombuffer("".join(lines.str[21:]).encode(), np.uint8).reshape(len(lines), 31, 8)
    digits = np.maximum(days[..., :5].astype(np.int32) - ord("0"), 0)
    values = digits @ 10 ** np.arange(4, -1, -1) * np.where((days[..., :5] == ord("-")).any(axis=-1), -1, 1)
    line, day = np.nonzero(np.arange(31) < days_in_month(months)[:, None])
    return pd.DataFrame(
        {
            "station": lines.str[:11].astype("category").array[line],
            "date": months[line] + day.astype("timedelta64[D]"),
            "element": lines.str[17:21].astype("category").array[line],
            "value": values[line, day],
            "failed": days[line, day, 6] != ord(" "),
        }
    )


def _csv_rows(lines: pd.Series, where: str) -> pd.DataFrame:
    lines = lines[~lines.str.startswith("ID,DATE,")]
    _require(lines, r"[!#-+\--~]{11},[0-9]{8},\w{4},-?[0-9]{1,7},[^,]*,[^,]*,.*", where)
    if lines.empty:
        raise InputError(f"{where} has a header but no rows. Download the file again.")
    rows = pd.read_csv(
        io.StringIO("\n".join(lines)),
        names=["station", "date", "element", "value", "measurement", "quality"],
        usecols=range(6),
        dtype="category",
        quoting=csv.QUOTE_NONE,
        na_filter=False,
    )
    dates, _ = parse_dates(rows["date"], where, daily=True)
    failed = rows["quality"].str.strip() != ""
    return rows[["station", "element"]].assign(date=dates, value=rows["value"].astype(int), failed=failed)


def read_ghcn_sites(path: Path) -> pd.DataFrame | None:
    """The places in NOAA's ghcnd-stations.txt, or None if the file is not laid out like it."""
    # Only the ASCII columns are read, and Latin-1 takes any byte in the names.
    with open_text(path, "latin-1") as text:
        if not _SITE.match(first := text.readline(1000)):
            return None
        rows = [found.groups() for line in [first, *text] if (found := _SITE.match(line))]
    sites = pd.DataFrame(rows, columns=["station", "lat", "lon", "elevation"])
    sites[list(PLACE)] = sites[list(PLACE)].apply(pd.to_numeric, errors="coerce")
    return sites.assign(elevation=sites["elevation"].where(sites["elevation"] > -999))
