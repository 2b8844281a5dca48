"""The weather in FLUXNET2015 files, and in later releases with the same columns."""

import re

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.physics.fao56 import saturation_pressure
from gridet.tables.dates import Step, days_in_month, parse_dates
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import numbers_in, usual_mark
from gridet.units import conversion

FLUXNET_SOURCES = [
    ("P_F", "precip", "mm/day"),
    ("TA_F", "tmean", "°C"),
    ("VPD_F", "rh", "hPa of deficit"),
    ("WS_F", "wind", "m/s"),
    ("PA_F", "pressure", "kPa"),
    ("SW_IN_F", "radiation", "W/m2"),
]


def is_fluxnet(sheet: Sheet) -> bool:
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
    stamps = cells[stamp].astype("str").str.strip().str[:8] if digits == 12 else cells[stamp]
    dates, step = parse_dates(stamps, lambda text: sheet.locate(stamp, text), settings.date_order)
    usual = usual_mark({index: cells[index] for index in at.values()}, settings)
    table = pd.DataFrame(
        {name: numbers_in(sheet, at[name], cells[at[name]], name, settings, usual) for name in at}
    )
    table = table.where(np.isfinite(table) & (table > -999)).set_axis(pd.Index(dates, name="date"))
    if digits == 12:
        table = _whole_days(table)
    elif step == "month" and "precip" in table:
        table["precip"] *= days_in_month(dates)
    if "rh" in table:
        table["rh"] = (100 * (1 - table["rh"] / saturation_pressure(table["tmean"].clip(-90, 60)))).clip(
            0, 100
        )
    for name, unit in [("pressure", "kPa"), ("radiation", "W/m2")]:
        if name in table:
            table[name] = conversion(unit, name).apply(table[name].to_numpy())
    site = re.search(r"_([A-Za-z]{2}-\w{3})_", sheet.title)
    return table.reset_index().assign(station=site[1] if site else sheet.title), step


def _whole_days(table: pd.DataFrame) -> pd.DataFrame:
    days = table.groupby("date")
    steps = 24 if days.size().max() <= 24 else 48
    daily = days.mean().where(days.count() == steps)
    if "precip" in daily:
        daily["precip"] *= steps
    whole = daily["tmean"].notna()
    return daily.assign(tmax=days["tmean"].max().where(whole), tmin=days["tmean"].min().where(whole))
