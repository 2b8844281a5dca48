"""Which of the files that users give hold weather, which list sites, and which are no table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gridet.errors import InputError
from gridet.tables.formats import has_dates, open_file
from gridet.tables.services.noaa import read_ghcn_sites
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import NoTableError
from gridet.tables.sheets.opening import WORKBOOKS
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.sheets.wide import lengthened
from gridet.tables.sites import has_places, sites_in
from gridet.wording import listing


def sort_out(
    found: dict[Path, bool], settings: TableSettings, keep: Sequence[str], notes: list[str]
) -> tuple[list[Path], list[Sheet | Path], pd.DataFrame | None]:
    """The files used, their sheets of dated rows, and the sites that were listed among them.

    `found` comes from `find_files`. A file without a header stands for its own sheet. What is skipped goes
    into `notes`.
    """
    files, sheets, sites, skipped = [], list[Sheet | Path](), [], []
    fault = InputError(
        f"{next(iter(found))} lists sites, but no file has dates. Give the station records too."
    )
    for path, asked in found.items():
        if path.name.lower().startswith("ghcnd-stations") and (listed := read_ghcn_sites(path)) is not None:
            sites.append(listed)
            files.append(path)
            continue
        try:
            opened = open_file(path, settings)
        except NoTableError as error:
            if asked:
                raise
            fault = error
            skipped.append(str(path))
            continue
        used = len(sheets) + len(sites)
        for sheet in (
            [opened] if isinstance(opened, Path) else [lengthened(one, settings, keep) for one in opened]
        ):
            if isinstance(sheet, Path) or has_dates(sheet, settings, keep):
                sheets.append(sheet)
            elif has_places(sheet, settings) and (len(found) > 1 or path.suffix.lower() in WORKBOOKS):
                sites.append(sites_in(sheet, settings))
            elif asked and not isinstance(opened, Path) and len(opened) == 1:
                sheets.append(sheet)  # reading it says what it lacks
            else:
                skipped.append(sheet.label)
                fault = InputError(f"{sheet.label} has no date column. Name it with --column date=NAME.")
        files += [path] if len(sheets) + len(sites) > used else []
    if not sheets:
        raise fault
    if skipped:
        notes.append(f"Not read, as they hold no dated table: {listing(skipped)}.")
    return files, sheets, pd.concat(sites, ignore_index=True).drop_duplicates() if sites else None
