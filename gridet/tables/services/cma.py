"""The China Meteorological Administration's daily files, SURF_CLI_CHN_MUL_DAY V3.0."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridet.errors import InputError
from gridet.tables.codes import decode_cma_rain
from gridet.tables.coordinates import check_places
from gridet.tables.dates import assemble_dates
from gridet.tables.sheets.opening import open_text
from gridet.units import conversion
from gridet.variables import PLACE

# Element: how many values a line holds, their unit, and the position of each that is read.
_ELEMENTS: dict[str, tuple[int, str, dict[str, int]]] = {
    "TEM": (3, "0.1 °C", {"tmean": 0, "tmax": 1, "tmin": 2}),
    "PRE": (3, "0.1 mm", {"precip": 2}),
    "RHU": (2, "%", {"rh": 0}),
    "WIN": (5, "0.1 m/s", {"wind": 0}),
    "PRS": (3, "0.1 hPa", {"pressure": 0}),
    "SSD": (1, "0.1 h", {"sunshine": 0}),
}
CMA_SOURCES = [(element, name, unit) for element, (_, unit, names) in _ELEMENTS.items() for name in names]
WIND_HEIGHT = 10
_NAME = re.compile(r"(?:^|[-_])(TEM|PRE|RHU|WIN|PRS|SSD|EVP|GST)-\d{5}(?:-\d{6})?.*\.TXT(\.GZ)?$")
_LEAD = 7  # station, latitude, longitude, altitude, year, month, day
_MISSING = (32744, 32766)
_REJECTED = (2, 7, 8)  # flags: wrong, not observed, missing


def cma_element(path: Path) -> str | None:
    """The element that the file's name gives, such as TEM; None if it is not named like CMA's files."""
    found = _NAME.search(path.name.upper())
    return found[1] if found else None


def read_cma(path: Path | str) -> pd.DataFrame:
    """One element's file, in gridet's names and units. Elements that gridet has no use for are empty."""
    element = cma_element(Path(path))
    if element is None:
        raise InputError(
            f"{path}: a CMA file keeps its name, such as SURF_CLI_CHN_MUL_DAY-TEM-12001-201409.TXT."
        )
    if element not in _ELEMENTS:
        return pd.DataFrame({"station": pd.Series(dtype="str"), "date": pd.Series(dtype="datetime64[s]")})
    count, unit, positions = _ELEMENTS[element]
    fields = _whole_numbers(Path(path), _LEAD + 2 * count)
    station, lat, lon, altitude, year, month, day = fields[:_LEAD]
    # An estimated altitude has 100000 added.
    metres = np.where(altitude >= 90_000, altitude - 100_000, altitude) / 10
    columns = {"lon": _degrees(lon), "lat": _degrees(lat), "elevation": metres}
    for name, coded in zip(PLACE, (lon, lat, altitude), strict=True):
        columns[name][np.isin(coded, _MISSING)] = np.nan
    check_places(columns, {"lon": "longitude", "lat": "latitude", "elevation": "altitude"}, str(path))
    for name, position in positions.items():
        coded, flags = fields[_LEAD + position], fields[_LEAD + count + position]
        values = np.where(np.isin(coded, _MISSING) | np.isin(flags, _REJECTED), np.nan, coded)
        if name == "precip":
            values = decode_cma_rain(values)
        elif name == "wind":
            values[values >= 1000] -= 1000  # over the instrument's range
            columns["wind_height"] = np.full(len(values), float(WIND_HEIGHT))
        columns[name] = conversion(unit, name).apply(values)
    codes, ids = pd.factorize(station)
    dates, _ = assemble_dates(str(path), year, month, day, daily=True)
    return pd.DataFrame(
        {"station": pd.Categorical.from_codes(codes, ids.astype(str)), "date": dates} | columns
    )


def _degrees(coded: np.ndarray) -> np.ndarray:
    """From degrees and minutes run together."""
    return np.round(np.sign(coded) * (abs(coded) // 100 + abs(coded) % 100 / 60), 5)


def _whole_numbers(path: Path, width: int) -> np.ndarray:
    """The file's `width` columns. Twice as fast as pandas.read_csv: 20 s less for 40 years of China."""
    with open_text(path) as text:
        lines = pc.split_pattern(pa.array([text.read().replace("\x1a", "")], pa.large_string()), "\n").values
    lines = pc.ascii_trim_whitespace(lines)
    fields = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    with suppress(pa.ArrowInvalid):
        if len(fields):
            numbers = fields.cast(pa.list_(pa.int32(), width)).values.to_numpy()
            return numbers.reshape(-1, width).T.copy()
    whole = pc.match_substring_regex(lines, rf"^(?:(?:-?[0-9]{{1,9}}(?:\s+|$)){{{width}}})?$")
    number = whole.to_numpy(zero_copy_only=False).argmin() + 1
    raise InputError(
        f"{path}, line {number} is not {width} whole numbers, as in CMA's V3.0 layout. Use the file as it "
        "came, or rename it if it is a table with a header."
    )
