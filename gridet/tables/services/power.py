"""NASA POWER's downloads for a point or a region: hours, days or months, as CSV or JSON."""

from typing import Any

import pandas as pd

from gridet.tables.aliases import compact
from gridet.tables.services.presets import Preset
from gridet.tables.sheets.preamble import Preamble
from gridet.tables.sheets.sheet import FrameSheet, Sheet
from gridet.tables.sheets.wide import LongSheet

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC", "ANN")
_PARAMETERS = (
    "T2M",
    "T2M_MAX",
    "PRECTOTCORR",
    "PRECTOTCORR_SUM",
    "ALLSKY_SFC_SW_DWN",
    "RH2M",
    "WS2M",
    "WS10M",
)


def power_preset(sheet: Sheet) -> Preset | None:
    """What the names in a POWER download leave unsaid; None for any other sheet."""
    if not any(map(sheet.has, _PARAMETERS)):
        return None
    # Here HR is the hour, and must not be read as humidity.
    if sheet.has("YEAR", "MO", "DY", "HR"):
        return Preset(column={"rh": "RH2M" if sheet.has("RH2M") else ""})
    if not (isinstance(sheet, LongSheet) and sheet.wide.has("PARAMETER", "YEAR", *_MONTHS)):
        return None
    rain = "PRECTOTCORR" if sheet.has("PRECTOTCORR") else "PRECTOTCORR_SUM"
    extremes = (
        "POWER's monthly T2M_MAX and T2M_MIN are single hours, not means of days, so they were not read."
    )
    return Preset(
        column={"precip": rain, "tmax": "", "tmin": ""},
        unit={"PRECTOTCORR": "mm/day", "PRECTOTCORR_SUM": "mm"},
        note=extremes if sheet.has("T2M_MAX") or sheet.has("T2M_MIN") else None,
    )


def power_sheets(reply: dict[str, Any], label: str, title: str) -> list[Sheet]:
    """The sheet in a JSON `reply` for a point, laid out as the CSV download is."""
    values = pd.DataFrame(reply["properties"]["parameter"], dtype=float)
    values = values.mask(values == reply.get("header", {}).get("fill_value", -999))
    frame = values.rename_axis("date")
    if len(values.index[0]) == len("YYYYMM"):
        frame = values.set_axis([values.index.str[:4], values.index.str[4:]]).unstack().stack(0)
        frame = frame.rename(columns=lambda month: _MONTHS[int(month) - 1]).reindex(columns=_MONTHS)
        frame = frame.rename_axis(["YEAR", "PARAMETER"])
    site = dict(zip(("lon", "lat", "elevation"), map(float, reply["geometry"]["coordinates"]), strict=False))
    units = {compact(name): [entry["units"]] for name, entry in reply["parameters"].items()}
    return [FrameSheet(frame, label, title, Preamble(pd.DataFrame([site]), units))]
