"""The one reader of station tables."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.settings import suggestion
from gridet.tables.aliases import parse_heading
from gridet.tables.columns import find_heading, named_columns
from gridet.tables.converting import unit_applies
from gridet.tables.coordinates import complete_places
from gridet.tables.dates import DATE_TYPES, DAY
from gridet.tables.formats import read_source
from gridet.tables.land import cover_codes
from gridet.tables.limits import described
from gridet.tables.merging import merge_rows
from gridet.tables.rows import POWER_RAIN, RAIN_SHARES, Rows
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.opening import check_size, find_files
from gridet.tables.sheets.sheet import FrameSheet, Sheet
from gridet.tables.sheets.wide import lengthened
from gridet.tables.sites import read_sites
from gridet.tables.sorting import sort_out
from gridet.tables.spellings import join_spellings, lookalikes, loose_id
from gridet.tables.strays import stray_rows
from gridet.timesteps import Step
from gridet.variables import LAND, PLACE, VARIABLES, WEATHER
from gridet.wording import listing

__all__ = ["Readings", "Source", "TableSettings", "read_stations"]

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame


@dataclass(frozen=True)
class Readings:
    """Station records in gridet's names and units, not yet checked.

    `table` has one row for each station and date, in that order. `columns` says where each variable came
    from: `column`, `meaning`, `unit` and `how` the unit was settled. `notes` are sentences for the user.
    `unused` lists the columns that were not read. A station's `cover` is an IGBP code and `irrigated` a
    share, unless they are among `kept`, the series asked for. `accepted` has the entries of `--accept`.
    """

    table: pd.DataFrame
    step: Step
    columns: pd.DataFrame
    notes: list[str]
    files: list[Path]
    unused: list[str] = field(default_factory=list)
    accepted: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()

    def accepts(self, station: str, variable: str) -> bool:
        """Whether `--accept` vouches for this station's `variable`, or for its "place"."""
        entries = (entry.rpartition(":") for entry in self.accepted)
        return any(name == variable and whose in ("", str(station)) for whose, _, name in entries)

    @property
    def series(self) -> list[str]:
        """The columns that hold measurements, not the station, its place or the date."""
        # A column called cover is a series, of cloud perhaps, only where it was asked for and has numbers.
        land = [name for name in LAND if name in self.table and name not in self.kept]
        others = ("station", "date", "wind_height", POWER_RAIN, *RAIN_SHARES, *PLACE, *land)
        return [name for name in self.table if name not in others]

    @property
    def has_temperature(self) -> bool:
        """Whether there is a mean temperature, or both extremes."""
        return "tmean" in self.table or {"tmax", "tmin"} <= set(self.table)


def read_stations(
    source: Source,
    settings: TableSettings | None = None,
    *,
    need_place: bool = True,
    keep: Sequence[str] = (),
    until: pd.Timestamp | str | None = None,
) -> Readings:
    """Read files, folders, patterns or a DataFrame as one station table.

    Hours are gathered into days and composites into months; wide tables become long. Values come in the
    units of `gridet.variables`. `settings` state what the files leave open.

    `keep` names further numeric columns to read where they exist; "*" stands for the one column of a table
    that has nothing else. With `need_place`, every station must have a lon, a lat and an elevation.
    Rows after `until` are left out before any value is judged, so they cannot affect the result.
    """
    settings = settings or TableSettings()
    notes: list[str] = []
    if isinstance(source, pd.DataFrame | pd.Series):
        if source.empty:
            raise InputError("The table has no rows.")
        files: list[Path] = []
        sheets: list[Sheet | Path] = [lengthened(FrameSheet(pd.DataFrame(source)), settings, keep)]
        sites = None
    else:
        found = find_files([source] if isinstance(source, str | os.PathLike) else source)
        files, sheets, sites = sort_out(found, settings, keep, notes)
    if settings.sites is not None:
        sites = read_sites(settings.sites, settings.model_copy(update={"sheet": None}))
        files = list(dict.fromkeys([*files, settings.sites]))

    where = listing([sheet.label if isinstance(sheet, Sheet) else str(sheet) for sheet in sheets], 1)
    last = None if until is None else pd.Timestamp(until).to_datetime64()
    batches, rows = [], 0
    read = partial(read_source, settings=settings, sites=sites, keep=keep, until=last)
    for batch in thread_map(read, sheets):
        batches += [batch] if len(batch.dates) else []
        check_size(rows := rows + len(batch.dates), where)
    if not batches:
        raise InputError(
            f"{where}: there are no weather records{'' if until is None else f' up to {last!s:.10}'}."
        )
    unused = list(dict.fromkeys(name for batch in batches for name in batch.unused))
    present = dict.fromkeys(name for batch in batches for name in batch.columns)
    names = [name for name in dict.fromkeys([*PLACE, "wind_height", *WEATHER, *present]) if name in present]
    columns = pd.DataFrame(
        list(dict.fromkeys(source for batch in batches for source in batch.sources)),
        columns=["column", "meaning", "unit", "how"],
    )
    _check_settings(settings, keep, sheets, columns, unused, where)
    kept = tuple(name for name in LAND if name in names and any(name in batch.kept for batch in batches))
    if not set(names) - {*PLACE, "wind_height", *LAND} and not kept:
        raise _nothing_to_read(where, keep, unused)
    step = _common_step(batches)
    _name_stations(batches)
    notes += _gather_notes(batches, unused)
    table, repeated = merge_rows(batches, names)
    if repeated:
        notes.append(f"Rows that repeat another were merged ({repeated:,}).")
    if respelled := join_spellings(table):
        table = table.sort_values(["station", "date"], ignore_index=True)
        pairs = [f"'{written}' as '{usual}'" for written, usual in respelled.items()]
        notes.append(f"Ids written in two ways were joined: {listing(pairs, 8)}.")
    if alike := lookalikes(table["station"].cat.categories):
        notes.append(
            f"These ids were read as different stations, although they look alike: {listing(alike, 8)}."
        )
    if (stray := stray_rows(table)).any():
        dates = table["date"].to_numpy()[stray].astype(DATE_TYPES[step])
        slips = [f"{station} on {date}" for station, date in zip(table["station"][stray], dates, strict=True)]
        notes.append(f"Rows dated years away from all the others were left out: {listing(slips)}.")
        table = table[~stray].reset_index(drop=True)
        table["station"] = table["station"].cat.remove_unused_categories()
    _check_table(table, step, settings, where)
    complete_places(table, [name for name in LAND if name not in kept], need_place, where)
    if "cover" in table and "cover" not in kept:
        table["cover"] = cover_codes(table["cover"])
    accepted = accepted_entries(settings.accept, table["station"].cat.categories, where)
    return Readings(table, step, columns, notes, files, unused, accepted, kept)


def accepted_entries(entries: list[str], stations: pd.Index, where: str) -> tuple[str, ...]:
    """The entries of --accept, with each station under its id in the table."""
    ids = {loose_id(station): station for station in stations} if entries else {}
    accepted = []
    for whose, colon, name in (entry.rpartition(":") for entry in entries):
        station = whose if not whose or whose in stations else ids.get(loose_id(whose))
        if station is None:
            raise InputError(
                f"--accept {whose}:{name}: {where} has no station '{whose}'. Its stations are "
                f"{listing(list(stations))}."
            )
        accepted.append(f"{station}{colon}{name}")
    return tuple(accepted)


def _check_settings(
    settings: TableSettings,
    keep: Sequence[str],
    sheets: list[Sheet | Path],
    columns: pd.DataFrame,
    unused: list[str],
    where: str,
) -> None:
    """Refuse a setting that had no effect. It is a mistake, and what it meant to fix would be misread."""
    headed = [sheet for sheet in sheets if isinstance(sheet, Sheet)]
    headings = list(dict.fromkeys(name for sheet in headed for name in sheet.names if name))
    for meaning, heading in named_columns(settings, keep).items():
        in_sites = settings.sites is not None and meaning in ("station", *PLACE, *LAND)
        if heading and not in_sites and not any(find_heading(sheet, heading) for sheet in headed):
            raise InputError(
                f"{where} has no column '{heading}', for {meaning}. Its columns are {listing(headings, 25)}."
            )
    for name, unit in settings.unit.items():
        pairs = zip(columns["meaning"], columns["column"], strict=True)
        is_harmless = name in PLACE or (name in VARIABLES and not unused)
        if not is_harmless and not any(unit_applies(name, *pair) and described(pair[0]) for pair in pairs):
            fix = (
                f"Name its column with --column {name}=NAME."
                if name in VARIABLES
                else suggestion(name, VARIABLES)
            )
            raise InputError(f"--unit {name}={unit}: no column of {where} was read as '{name}'. {fix}")


def _nothing_to_read(where: str, keep: Sequence[str], unused: list[str]) -> InputError:
    wanted = [name for name in keep if name != "*"]
    among = f" among {listing(unused, 12)}" if unused else ""
    option = (
        f"--variable {unused[0]}" if "*" in keep and unused else f"--column {[*wanted, 'precip'][0]}=NAME"
    )
    return InputError(
        f"{where}: there is no column of {' or '.join(wanted) or 'weather'}{among}. Name one, as in "
        f"{option}. If each column is a station, say what they hold, as in --variable precip."
    )


def _common_step(batches: list[Rows]) -> Step:
    labels = {batch.step: batch.label for batch in batches}
    if len(labels) > 1:
        raise InputError(
            f"{labels['day']} holds days and {labels['month']} holds months. Give files of one kind; "
            "`gridet stations` turns days into months, and --sheet picks one sheet of a workbook."
        )
    return batches[0].step


def _name_stations(batches: list[Rows]) -> None:
    """Rows without ids are one station for each place, or else for each file, and take the file's name."""
    names: dict[tuple[float, float], str] = {}
    for batch in (batch for batch in batches if not batch.has_ids and {"lon", "lat"} <= batch.columns.keys()):
        places = pd.DataFrame({name: batch.columns[name] for name in ("lon", "lat")}).ffill().bfill()
        if places.isna().any(axis=None):
            continue
        codes, distinct = pd.factorize(places["lon"].to_numpy() + 1j * places["lat"].to_numpy())
        for place in distinct:
            alone = len(distinct) == 1 and batch.stations[0] not in names.values()
            names.setdefault(
                (place.real, place.imag), batch.stations[0] if alone else f"{place.real} {place.imag}"
            )
        batch.stations = pd.Categorical.from_codes(
            codes, [names[place.real, place.imag] for place in distinct]
        )


def _gather_notes(batches: list[Rows], unused: list[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for batch in batches:
        counts.update(+batch.notes)
    notes = [note.replace("{n}", f"{count:,}") for note, count in counts.items()]
    written = (*VARIABLES, *RAIN_SHARES, "provisional")  # by gridet itself
    if strange := [name for name in unused if name not in written and not parse_heading(name).meaning]:
        notes.append(f"Columns not read: {listing(strange, 12)}. To use one, name it with --column.")
    return notes


def _check_table(table: pd.DataFrame, step: Step, settings: TableSettings, where: str) -> None:
    stations = table["station"].cat.categories
    if len(stations) > 1 and any(getattr(settings, name) is not None for name in PLACE):
        raise InputError(
            f"{where}: --lon, --lat and --elevation place one station, but there are {len(stations):,} "
            f"({listing(list(stations))}). List their places in a table, and give it with --sites."
        )
    days = np.sort(pd.unique(table["date"].to_numpy()[:50_000].view(np.int64)))
    if len(stations) == len(table) and len(days) > 5:
        raise InputError(
            f"{where}: each row is another station ({listing(list(stations))}), so these look like row "
            "numbers. Name the stations' column with --column station=NAME, or give --column station= for "
            "one station."
        )
    if step == "day" and len(days) > 3 and (gap := np.timedelta64(np.diff(days).min(), "s") // DAY) >= 5:
        raise InputError(
            f"{where}: the dates are at least {gap} days apart, so the rows are neither days nor months. "
            "Give one row a day or a month, or at least six composites of up to 20 days."
        )
