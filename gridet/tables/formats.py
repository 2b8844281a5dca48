"""Tell weather services' files by their names or first lines, and read every file into parts."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.tables.aliases import parse_heading
from gridet.tables.clock import clock_columns
from gridet.tables.columns import (
    DATE_PARTS,
    KNOWN,
    Column,
    date_columns,
    find_heading,
    match_columns,
    named_columns,
)
from gridet.tables.coordinates import add_places
from gridet.tables.rows import POWER_RAIN, RAIN_SHARES, Rows, number_type, read_rows
from gridet.tables.services.climate_data_online import export_preset
from gridet.tables.services.cma import CMA_SOURCES, cma_element, read_cma
from gridet.tables.services.fluxnet import FLUXNET_SOURCES, ameriflux_preset, is_fluxnet, read_fluxnet
from gridet.tables.services.noaa import GHCN_SOURCES, GSOD_SOURCES, is_ghcn, is_gsod, read_ghcn, read_gsod
from gridet.tables.services.open_meteo import is_open_meteo, open_meteo_sheets, open_meteo_tables
from gridet.tables.services.power import power_preset, power_sheets
from gridet.tables.services.presets import marked_preset
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import NoTableError, open_sheets
from gridet.tables.sheets.header import holds_values
from gridet.tables.sheets.opening import WORKBOOKS, open_text, stem
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.sheets.wide import LongSheet
from gridet.timesteps import Step
from gridet.variables import LAND, PLACE, VARIABLES
from gridet.wording import listing


def open_file(path: Path, settings: TableSettings) -> list[Sheet] | Path:
    """The file's sheets, or the path again if it has a layout without a header."""
    if cma_element(path):
        return path
    if path.suffix.lower() not in WORKBOOKS:
        with open_text(path, settings.encoding) as text:
            first = text.readline(1000)
            if is_ghcn(first):
                return path
            if re.match(r'\s*(\[\s*)?(\{\s*("|$)|(?<=\[)\s*$)', first):
                return _json_sheets(first + text.read(), path)
            if is_open_meteo(first):
                return open_meteo_tables(first + text.read(), str(path), stem(path), settings)
    return open_sheets(path, settings)


def _json_sheets(text: str, path: Path) -> list[Sheet]:
    try:
        reply = json.loads(text)
        if "properties" in reply:
            return power_sheets(reply, str(path), stem(path))
        return open_meteo_sheets(reply if isinstance(reply, list) else [reply], str(path), stem(path))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise NoTableError(
            f"{path} is not a whole JSON reply of NASA POWER or Open-Meteo ({error!r:.100}). Download it "
            "again, or give a CSV table."
        ) from error


def has_dates(sheet: Sheet, settings: TableSettings, keep: Sequence[str]) -> bool:
    """Whether the sheet has columns that give a date."""
    return bool(date_columns(match_columns(sheet, named_columns(settings, keep), ["date", *DATE_PARTS])))


def read_source(
    source: Sheet | Path,
    settings: TableSettings,
    sites: pd.DataFrame | None,
    keep: Sequence[str],
    until: np.datetime64 | None,
) -> Rows:
    """One sheet, or one file without a header. The other arguments are as in `read_stations`."""
    step: Step = "day"
    if isinstance(source, Path) and cma_element(source):
        table, sources, service = read_cma(source), CMA_SOURCES, "CMA V3.0"
    elif isinstance(source, Path):
        table, sources, service = read_ghcn(source), GHCN_SOURCES, "GHCN-Daily"
    elif is_gsod(source):
        table, sources, service = read_gsod(source, settings, whole_days=True), GSOD_SOURCES, "GSOD"
    elif is_fluxnet(source) and not any(find_heading(source, name) for name in keep):
        (table, step), sources, service = read_fluxnet(source, settings), FLUXNET_SOURCES, "FLUXNET"
    else:
        return _read_sheet(source, settings, sites, keep, until)
    table = table if until is None else table[table["date"] <= until]
    left_out = {name for name, heading in named_columns(settings, keep).items() if not heading}
    names = [name for name in table if name in VARIABLES and name not in left_out]
    with np.errstate(over="ignore"):
        columns = {name: table[name].to_numpy(number_type(name), copy=True) for name in names}
    batch = Rows(
        str(source) if isinstance(source, Path) else source.label,
        pd.Categorical(table["station"]).remove_unused_categories(),
        table["date"].to_numpy("datetime64[s]"),
        step,
        columns,
        [
            (heading, name, unit, f"the {service} format")
            for heading, name, unit in sources
            if name in columns
        ],
    )
    add_places(batch.columns, batch.stations, sites, settings)
    return batch


def _read_sheet(
    sheet: Sheet,
    settings: TableSettings,
    sites: pd.DataFrame | None,
    keep: Sequence[str],
    until: np.datetime64 | None,
) -> Rows:
    named = named_columns(settings, keep)
    preset = (
        marked_preset(sheet)
        or ameriflux_preset(sheet)
        or power_preset(sheet)
        or export_preset(sheet, settings)
    )
    if preset:
        named, settings = preset.apply(named, settings)
        sheet.title = preset.station or sheet.title
    if sheet.preamble.missing:
        settings = settings.model_copy(update={"missing": [*settings.missing, *sheet.preamble.missing]})
    columns = match_columns(sheet, named, list(dict.fromkeys([*keep, *KNOWN])))
    if not date_columns(columns):
        raise NoTableError(
            f"{sheet.label}: none of the columns ({listing([name for name in sheet.names if name], 12)}) is "
            "a date. Call it 'date', give --column date=NAME, or use columns year, month and day. Each row "
            "holds one station's day or month."
        )
    if "precip" in columns and sheet.has("origin"):
        index = sheet.position("origin")
        if all(column.index != index for column in columns.values()):
            columns[POWER_RAIN] = Column(index, sheet.names[index], None, None, named=False)
    if "precip" in columns:
        columns |= match_columns(sheet, {}, [name for name in RAIN_SHARES if sheet.has(name)])
    read = {column.index for column in columns.values()}
    read |= set(clock_columns(sheet, read).values()) if "*" not in keep or len(sheet.names) > 2 else set()
    others = [name for index, name in enumerate(sheet.names) if name and index not in read]
    if "*" in keep and others and columns.keys() <= {"station", "date", *DATE_PARTS, *PLACE}:
        series = others if len(others) == 1 else _with_numbers(sheet, others)
        if len(series) == 1:
            others.remove(only := series[0])
            columns |= match_columns(sheet, {}, [parse_heading(only).name])
    land = match_columns(sheet, named, [name for name in LAND if name not in columns])
    batch = read_rows(sheet, columns, settings, sites, until, land=land, keep=keep)
    if "precip" in batch.columns and columns["precip"].heading.upper().startswith("PRECTOT"):  # NASA POWER's
        batch.columns.setdefault(POWER_RAIN, np.ones(len(batch.dates), np.float32))
    if preset and preset.note:
        batch.notes[preset.note] = 1
    if isinstance(sheet, LongSheet) and sheet.spread == "station":
        batch.notes[f"Each column of {sheet.label} was read as a station."] = 1
    for name, column in land.items():
        if name in batch.columns and column.heading in others:
            others.remove(column.heading)
            batch.sources.append((column.heading, name, "", "--column" if column.named else "its name"))
    if preset is not None:
        batch.sources = [
            (heading, name, unit, how if name in settings.column else "the service's format")
            for heading, name, unit, how in batch.sources
        ]
    else:
        batch.unused = others
    return batch


def _with_numbers(sheet: Sheet, names: list[str]) -> list[str]:
    """Those of the columns that are not remarks or flags."""
    cells = sheet.cells({sheet.names.index(name): "text" for name in names})
    return [sheet.names[index] for index, column in cells.items() if holds_values(column.cat.categories)]
