"""What the lines above a header say of the place, the units and the code for a missing value."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pandas as pd

from gridet.tables.aliases import BRACKETS, compact, parse_heading
from gridet.tables.numerals import NumberError, to_numbers
from gridet.tables.sheets.header import holds_values, split_row
from gridet.units import conversion, is_unit_of
from gridet.variables import PLACE, VARIABLES, WEATHER

_LABELS = {
    "lon": "longitude?|long?|经度",
    "lat": "latitude?|lat|纬度",
    "elevation": "elevation from [^=]*=|elevation|elev|altitude?|alt|海拔(?:高度)?",
}
_LEAD = r"(?<![a-z])(?:{})\.?\s*(?:[(\[](?P<unit>[^)\]]*)[)\]])?[\s:=;,|\"]*"
_ANGLE = (
    r"(?P<value>[-+−]?\d+(?:[.,]\d+)?(?:(?:\s*°\s*| |:)\d\d?(?:[.,]\d+)?(?![\d.,]| ?m\b)){0,1}"
    r"(?:\s*[′':]? ?\d\d?(?:\.\d+)?(?=\s*(?:′′|''|\"|[nsew]\b)))?)(?![\d.]| to )[\s°′'\"]*(?:deg\w*\s*)?"
    r"(?P<suffix>(?:north|south|east|west|[nsewo])\b)?"
)
_LENGTH = r"(?P<value>[-+−]?\d+(?:[.,]\d+)*)\s*(?P<suffix>ft|feet)?"
_MISSING = re.compile(r"(?i)missing.*[\s:=,;](-\d{2,}(?:\.\d+)?)\W*$")
_UNITS = re.compile(r"(?i)(?:\bunits?\b|单位)\s*(?:are|in)?[\s:=,;]*")
# A column's name that starts a line, set off from what describes it.
_DESCRIBED = re.compile(r"(\w+)(?:\s*[:=\t]|\s\s)|([A-Z][A-Z\d_]+)[\s,;]+.*[a-z]")
_IMPERIAL = ["°F", "inches", "mph"]


@dataclass(frozen=True)
class Preamble:
    """`sites` has a row for each place, with a `station` if it has an id.

    `units` has the possible units under a column's name or meaning, and under "" those for any column.
    """

    sites: pd.DataFrame | None = None
    units: dict[str, list[str]] = field(default_factory=dict)
    missing: tuple[str, ...] = ()

    def unit(self, heading: str, meaning: str) -> str | None:
        """The unit that is stated for the column `heading`, which holds `meaning`."""
        keys = [compact(heading), meaning, "tmean" if meaning in ("tmax", "tmin") else "", ""]
        stated = (unit for key in keys for unit in self.units.get(key, []))
        return next((unit for unit in stated if is_unit_of(unit, meaning)), None)

    @property
    def variable(self) -> str | None:
        """The weather variable that is named, if only one is."""
        named = [name for name in WEATHER if name in self.units]
        return named[0] if len(named) == 1 else None


def read_preamble(lines: list[str], separator: str) -> Preamble:
    """Read the `lines` above a header whose cells `separator` parts."""
    lines = [unicodedata.normalize("NFKC", line[:500].replace("º", "°")).strip('#" \n') for line in lines]
    units: dict[str, list[str]] = {}
    for line in lines:
        for key, stated in _units_in(line):
            units.setdefault(key, []).extend(unit.strip(' ."').removeprefix("in ") for unit in stated)
    sites = _listed_sites(lines, separator)
    missing = tuple(found[1] for line in lines if (found := _MISSING.search(line)))
    return Preamble(_described_site("\n".join(lines)) if sites is None else sites, units, missing)


def _units_in(line: str) -> list[tuple[str, list[str]]]:
    """From `T2M  Temperature (C)`, `Rainfall in inches`, `wind: km/h` or `Units: °F, mph`."""
    found = []
    if column := _DESCRIBED.match(line):
        found.append((compact(column[1] or column[2]), BRACKETS.findall(line)[::-1]))
    for number, text in enumerate(_UNITS.split(line)):
        for clause in re.split(r"(?:[;\t|]|,(?!\d)| and )(?![^(\[]*[)\]])", text):
            name, *rest = re.split(r"[:=]| in (?![^(\[]*[)\]])", BRACKETS.sub(" ", clause), maxsplit=1)
            meaning = parse_heading(re.split(r" (?:at|for|from|by) |\d{4}", name)[0]).meaning
            stated = [*BRACKETS.findall(clause), *(unit.strip() for unit in rest)]
            if meaning in WEATHER:
                found.append((meaning, stated))
            elif number and not rest:
                imperial = compact(name) in ("imperial", "english", "us")
                found.append(("", _IMPERIAL if imperial else [name.strip(" ()")]))
    return found


def _described_site(text: str) -> pd.DataFrame | None:
    """From `Latitude: 27°06' S` and the like. A height alone is no place."""
    site = {}
    for name, label in _LABELS.items():
        pattern = _LEAD.format(label) + (_LENGTH if name == "elevation" else _ANGLE)
        values = {
            _coordinate(name, found["value"], found["suffix"] or found["unit"] or "")
            for found in re.finditer(pattern, text.lower())
        }
        site[name] = values.pop() if len(values) == 1 else np.nan
    return None if np.isnan(site["lon"] + site["lat"]) else pd.DataFrame([site])


def _listed_sites(lines: list[str], separator: str) -> pd.DataFrame | None:
    """From a small table of places, as Open-Meteo and KNMI write one."""
    for index, line in enumerate(lines):
        mark = separator if separator in line else " "
        headings = [parse_heading(name) for name in split_row([line], mark)]
        at = {heading.meaning: position for position, heading in reversed(list(enumerate(headings)))}
        if not {"lon", "lat"} <= at.keys() or holds_values(heading.name for heading in headings):
            continue
        rows = list(takewhile(holds_values, (split_row([row], mark) for row in lines[index + 1 :])))
        cells = pd.DataFrame(rows, dtype="str").reindex(columns=range(len(headings))).fillna("").astype("str")
        sites = pd.DataFrame({"station": cells[at["station"]].str.rstrip(":")} if "station" in at else {})
        for name in (name for name in PLACE if name in at):
            unit = (headings[at[name]].unit or "").lower()
            sites[name] = [_coordinate(name, text, unit) for text in cells[at[name]]]
        return sites if rows else None
    return None


def _coordinate(name: str, text: str, unit: str) -> float:
    """In degrees or m; NaN unless it is beyond doubt. An O may be for east (Ost) or for west (oeste)."""
    if name == "elevation" and re.fullmatch(r"[1-8]\.\d{3}", text):
        return np.nan  # the point may group thousands
    try:
        value = to_numbers(pd.Index([text]), usual=".", angles=name != "elevation")[0]
    except NumberError:
        return np.nan
    if name == "elevation" and is_unit_of(unit, name):
        value *= conversion(unit, name).scale
    elif re.search(r"\b(s|w|south|west)\b", unit):
        value = -abs(value)
    value -= 360 * (name == "lon" and 180 < value <= 360)
    return value if unit != "o" and VARIABLES[name].low <= value <= VARIABLES[name].high else np.nan
