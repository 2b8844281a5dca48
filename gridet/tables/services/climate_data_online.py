"""NOAA's Climate Data Online exports, which do not say which of three systems of units they are in.

Standard units are hundredths of an inch, whole °F and mph. Metric ones are tenths of a mm and of a degree.
The archive's own are whole numbers of those tenths.
"""

import re
import shlex
from contextlib import suppress

import numpy as np

from gridet.errors import InputError
from gridet.tables.codes import without_codes
from gridet.tables.converting import unit_applies
from gridet.tables.services.presets import Preset
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import numbers_in, usual_mark
from gridet.units import UnitError, conversion

_TEMPERATURES = {"TMAX": "tmax", "TMIN": "tmin", "TAVG": "tmean"}
_ELEMENTS = {"PRCP": "precip", **_TEMPERATURES, "AWND": "wind"}
# Rain, temperature and wind.
_SYSTEMS = {
    "standard": ("inches", "°F", "mph"),
    "metric": ("mm", "°C", "m/s"),
    "tenths": ("0.1 mm", "0.1 °C", "0.1 m/s"),
}


def export_preset(sheet: Sheet, settings: TableSettings) -> Preset | None:
    """The units of an export, from one that is stated or else from its digits; None for any other sheet."""
    if not _is_export(sheet):
        return None
    at = {name: sheet.position(name) for name in ("PRCP", *_TEMPERATURES) if sheet.has(name)}
    cells = sheet.cells(dict.fromkeys(at.values(), "float64")) if at else {}
    usual = usual_mark(cells, settings)
    values = {
        name: np.unique(
            without_codes(numbers_in(sheet, index, cells[index], _ELEMENTS[name], settings, usual))
        )
        for name, index in at.items()
    }
    rain, degrees = values.pop("PRCP", np.array([])), np.concatenate([[], *values.values()])
    is_monthly = len(sheet.first_row[sheet.position("DATE")]) == len("YYYY-MM")
    is_celsius = _has_decimals(degrees, 1) and not is_monthly
    stated = _stated_system(settings)
    system = stated or _shown_system(rain, is_celsius)
    if system is None and (rain.any() or len(degrees)):
        name, kind = ("precip", 0) if sheet.has("PRCP") else (_ELEMENTS[next(iter(values))], 1)
        options = " or ".join(f"--unit {shlex.quote(f'{name}={units[kind]}')}" for units in _SYSTEMS.values())
        raise InputError(
            f"{sheet.label}: NOAA exports standard units, metric units or tenths, and this file does not "
            f"show which. Give {options}; the other columns follow."
        )
    units = {"ELEVATION": "m", "TSUN": "minutes"}
    if system and (system == "metric" or not is_celsius):  # otherwise some columns were converted by hand
        depth, temperature, speed = _SYSTEMS[system]
        units |= {"PRCP": depth, "AWND": speed} | dict.fromkeys(_TEMPERATURES, temperature)
    humidity = {"rh": "RHAV", "rhmax": "RHMX", "rhmin": "RHMN"}
    note = (
        None
        if stated or not system
        else f"NOAA's units are {', '.join(_SYSTEMS[system])}, as the digits show."
    )
    return Preset(humidity, units, note=note)


def _is_export(sheet: Sheet) -> bool:
    if not sheet.has("STATION", "DATE") or len(sheet.first_row) <= sheet.position("DATE"):
        return False
    given = {name: meaning for name, meaning in _ELEMENTS.items() if sheet.has(name)}
    if not given or any(
        sheet.units[sheet.position(name)] or sheet.preamble.unit(name, given[name]) for name in given
    ):
        return False
    has_name = sheet.has("NAME") or sheet.has("STATION_NAME") or sheet.has("PRCP_ATTRIBUTES")
    has_id = any(re.fullmatch(r"(GHCND:)?[A-Z]{2}[\w-]{9}", cell) for cell in sheet.first_row)
    as_written = {"STATION", "DATE"} <= set(sheet.names)
    return has_id and as_written or (has_name and sheet.has("PRCP") and (has_id or as_written))


def _has_decimals(values: np.ndarray, step: float) -> bool:
    return bool((np.abs(values / step - np.round(values / step)) > 0.01).any())


def _stated_system(settings: TableSettings) -> str | None:
    for heading, meaning, kind in [("PRCP", "precip", 0), *((*pair, 1) for pair in _TEMPERATURES.items())]:
        for unit in (unit for name, unit in settings.unit.items() if unit_applies(name, meaning, heading)):
            with suppress(UnitError):  # the error is reported when the column is read
                for system, units in _SYSTEMS.items():
                    if conversion(unit, meaning) == conversion(units[kind], meaning):
                        return system
            return "metric"
    return None


def _shown_system(rain: np.ndarray, is_celsius: bool) -> str | None:
    """The system of units that the decimals of `rain` show, or None. A few values may be round by chance."""
    if _has_decimals(rain, 0.1):
        return None if is_celsius or _has_decimals(rain, 0.01) else "standard"
    if is_celsius or (len(rain) > 5 and _has_decimals(rain, 1)):
        return "metric"
    return "tenths" if len(rain) > 5 else None
