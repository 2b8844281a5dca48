"""From what users name (files, folders, patterns) to lines of text."""

import csv
import glob
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from gridet.errors import InputError

MAX_ROWS = 100_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".prn", ".dly", *WORKBOOKS)


def find_files(sources: Iterable[str | os.PathLike[str]]) -> dict[Path, bool]:
    """Each file once, and whether it was asked for, as opposed to lying in a folder that was."""
    found: dict[Path, bool] = {}
    for source in sources:
        name = os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
        matches = [name] if os.path.lexists(name) else sorted(glob.glob(name, recursive=True))  # noqa: PTH207
        if not matches:
            raise InputError(
                f"{source}: there is no such file. Check the name, and the folder that you are in."
            )
        for path in map(Path, matches):
            if not path.is_dir():
                found[path] = True
                continue
            inside = [file for file in sorted(path.rglob("*")) if _is_table(file.relative_to(path))]
            inside = inside or sorted(path.glob("*.json"))  # beside other tables, JSON is only metadata
            if not inside:
                raise InputError(f"{path}: the folder holds no table ({', '.join(_TABLES)}).")
            found |= {file: found.get(file, False) for file in inside if file.is_file()}
    if not found:
        raise InputError("No station file was given.")
    return found


def _is_table(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return not hidden and path.name.lower().removesuffix(".gz").endswith(_TABLES)


def stem(path: Path) -> str:
    """The file's name without .csv, .csv.gz and the like."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def open_bytes(path: Path) -> pa.NativeFile:
    """The file's bytes, unpacked if it is compressed."""
    return pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else "detect")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """The file as text, with faults in reading it raised as `InputError`."""
    try:
        with io.TextIOWrapper(
            open_bytes(path), "utf-8-sig" if encoding in (None, "utf-8") else encoding
        ) as text:
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Name its encoding with --encoding: cp1252 for "
            "Western European Windows, gbk for Chinese, utf-16 for Excel's 'Unicode Text'. Unpack a zip "
            "file first."
        ) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def workbook_texts(path: Path, only: str | None = None) -> dict[str, str]:
    """Each visible sheet, or the sheet `only`, as tab-separated text."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            visible = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            if only is not None and only not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet '{only}'. Its sheets are: {', '.join(book.sheet_names)}."
                )
            return {
                name: _as_text(
                    book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                )
                for name in (visible if only is None else [only])
            }
    except (CalamineError, OSError) as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again as .xlsx, or, if it is text, "
            "name it .csv."
        ) from error


def _as_text(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row] for row in rows
    )
    return text.getvalue()


def check_size(rows: float, where: str) -> None:
    """Refuse a table of more than `MAX_ROWS` rows. `where` names it."""
    if rows > MAX_ROWS:
        raise InputError(
            f"{where}: about {rows:,.0f} rows is more than the limit of {MAX_ROWS:,}. Give daily or monthly "
            "rows, for the stations in and around the region only."
        )
