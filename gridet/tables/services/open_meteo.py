"""Open-Meteo's downloads, as CSV or JSON. One file may hold days and hours, for several places."""

import io
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from gridet.tables.aliases import parse_heading
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import TextSheet
from gridet.tables.sheets.sheet import FrameSheet, Sheet
from gridet.variables import WEATHER

_STEPS = ["daily", "hourly"]
_TABLE_START = re.compile(r'(?im)^(?=[" ]*(?:location_id\W+)?time\b)')


def is_open_meteo(first_line: str) -> bool:
    """Whether a file starts with Open-Meteo's list of places."""
    return "utc_offset_seconds" in first_line.lower()


def open_meteo_tables(text: str, label: str, title: str, settings: TableSettings) -> list[Sheet]:
    """The sheets in the `text` of a CSV download, each under the file's list of places."""
    places, *tables = _TABLE_START.split(text)
    # The current weather is a table of one moment.
    series = [table for table in tables if len(set(re.findall(r"-\d\dT\d\d:\d\d", table[:20_000]))) != 1]
    sheets = [TextSheet(label, title, partial(io.StringIO, places + table), settings) for table in series]
    return _days_first(sheets[::-1] or [TextSheet(label, title, partial(io.StringIO, text), settings)])


def open_meteo_sheets(replies: list[dict[str, Any]], label: str, title: str) -> list[Sheet]:
    """The sheets in the JSON `replies`, one for each place."""

    def rows(reply: dict[str, Any], step: str) -> pd.DataFrame:
        frame, units = pd.DataFrame(reply[step]), reply[f"{step}_units"]
        if units["time"] == "unixtime":
            frame["time"] = pd.to_datetime(frame["time"] + reply["utc_offset_seconds"], unit="s")
        frame.columns = [name if name == "time" else f"{name} ({units[name]})" for name in frame]
        return frame.assign(lon=reply["longitude"], lat=reply["latitude"], elevation=reply.get("elevation"))

    steps = [step for step in _STEPS if step in replies[0]] or ["minutely_15"]
    frames = [pd.concat([rows(reply, step) for reply in replies], ignore_index=True) for step in steps]
    return _days_first([FrameSheet(frame, label, title) for frame in frames])


def _days_first(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Each variable from the first sheet that has it, but precipitation before rain alone."""
    has_total = any(
        name.lower().startswith(("precipitation ", "precipitation_sum"))
        for sheet in sheets
        for name in sheet.names
    )
    given: set[str | None] = set()
    for sheet in sheets:
        is_part = [has_total and name.lower().startswith("rain") for name in sheet.names]
        meanings = [parse_heading(name).meaning for name in sheet.names]
        sheet.names = [
            "" if part or meaning in given else name
            for name, meaning, part in zip(sheet.names, meanings, is_part, strict=True)
        ]
        given |= {parse_heading(name).meaning for name in sheet.names} & set(WEATHER)
    return list(sheets)
