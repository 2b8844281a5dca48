"""The weather in FLUXNET2015 files, in later releases with the same columns, and in AmeriFlux BASE files."""

import re

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.physics.fao56 import saturation_pressure
from gridet.tables.clock import split_stamps
from gridet.tables.dates import days_in_month, parse_dates
from gridet.tables.gathering import Gathering, into_days
from gridet.tables.services.presets import Preset
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import numbers_in, usual_mark
from gridet.timesteps import Step
from gridet.units import conversion

FLUXNET_SOURCES = [
    ("P_F", "precip", "mm/day"),
    ("TA_F", "tmean", "°C"),
    ("VPD_F", "rh", "hPa of deficit"),
    ("WS_F", "wind", "m/s"),
    ("PA_F", "pressure", "kPa"),
    ("SW_IN_F", "radiation", "W/m2"),
]


_BASE = {
    "precip": ("P", "mm"),
    "tmean": ("TA", "°C"),
    "rh": ("RH", "%"),
    "wind": ("WS", "m/s"),
    "pressure": ("PA", "kPa"),
    "radiation": ("SW_IN", "W/m2"),
}


def site_id(title: str) -> str | None:
    """The tower's id in a file's name, such as US-CRT."""
    found = re.search(r"(?:^|_)([A-Z]{2}-\w{3})(?:_|$)", title)
    return found[1] if found else None


def ameriflux_preset(sheet: Sheet) -> Preset | None:
    """Of each variable, the filled column, else the plain one, else that of the first sensor."""
    if not sheet.has("TIMESTAMP_START", "TIMESTAMP_END"):
        return None
    preset = Preset(station=site_id(sheet.title))
    for meaning, (name, unit) in _BASE.items():
        forms = (rf"{name}_PI_F(_\d+)*", name, rf"{name}(_PI)?(_\d+)+(_A)?")
        if found := [at for form in forms for at in sorted(sheet.names) if re.fullmatch(form, at.upper())]:
            preset.column[meaning], preset.unit[found[0]] = found[0], unit
    return preset


def is_fluxnet(sheet: Sheet) -> bool:
    """Whether the sheet has FLUXNET's stamps and filled weather."""
    return sheet.has("TA_F", "TIMESTAMP") or sheet.has("TA_F", "TIMESTAMP_START")


def read_fluxnet(sheet: Sheet, settings: TableSettings) -> tuple[pd.DataFrame, Step]:
    """Days or months in gridet's names and units. Half-hours and hours are gathered into whole days."""
    stamp = sheet.position("TIMESTAMP" if sheet.has("TIMESTAMP") else "TIMESTAMP_START")
    at = {name: sheet.position(heading) for heading, name, _ in FLUXNET_SOURCES if sheet.has(heading)}
    cells = sheet.cells(dict.fromkeys(at.values(), "float64") | {stamp: "text"})
    digits = cells[stamp].cat.categories.str.strip().str.len().max()
    if digits == 4 or (not sheet.has("TIMESTAMP") and digits == 8):
        raise InputError(
            f"{sheet.label} holds weeks or years. Use the site's daily (DD) or monthly (MM) file."
        )
    stamps, minutes = split_stamps(cells[stamp])
    dates, step = parse_dates(stamps, lambda text: sheet.locate(stamp, text), settings.date_order)
    usual = usual_mark({index: cells[index] for index in at.values()}, settings)
    table = pd.DataFrame(
        {name: numbers_in(sheet, at[name], cells[at[name]], name, settings, usual) for name in at}
    )
    table = table.where(np.isfinite(table) & (table > -999)).set_axis(pd.Index(dates, name="date"))
    columns = [column.to_numpy() for _, column in table.items()]
    if minutes is not None and (
        hours := into_days(sheet.label, np.zeros(len(dates)), dates, minutes, columns)
    ):
        table = _days(table, hours)
    elif step == "month" and "precip" in table:
        table["precip"] *= days_in_month(dates)
    if "rh" in table:
        table["rh"] = (100 * (1 - table["rh"] / saturation_pressure(table["tmean"].clip(-90, 60)))).clip(
            0, 100
        )
    for name, unit in [("pressure", "kPa"), ("radiation", "W/m2")]:
        if name in table:
            table[name] = conversion(unit, name).apply(table[name].to_numpy())
    return table.reset_index().assign(station=site_id(sheet.title) or sheet.title), step


def _days(table: pd.DataFrame, hours: Gathering) -> pd.DataFrame:
    days = {name: hours.mean(table[name].to_numpy(), whole=name == "radiation") for name in table}
    days |= {f"t{which}": hours.extreme(table["tmean"].to_numpy(), which) for which in ("max", "min")}
    if "precip" in table:
        days["precip"] = hours.total(table["precip"].to_numpy())
    return pd.DataFrame(days, pd.Index(hours.dates, name="date"))
