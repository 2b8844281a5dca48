"""Sheets of text with a separator: files, and workbooks turned into text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.tables.aliases import compact, parse_heading, plain
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.header import HEAD_LINES, Header, find_header, holds_values, is_comment, split_row
from gridet.tables.sheets.opening import (
    WORKBOOKS,
    check_size,
    find_files,
    open_bytes,
    open_text,
    stem,
    workbook_texts,
)
from gridet.tables.sheets.preamble import read_preamble
from gridet.tables.sheets.sheet import Sheet, another_table, is_text, select_rows

HEAD_CHARACTERS = 1 << 18
BLOCK_BYTES = 16 << 20
_TEXT = pa.dictionary(pa.int32(), pa.string())
_IRREGULAR = r'^\s*["#]|\n|\r'


class NoTableError(InputError):
    """The file holds nothing that looks like a table."""


class TextSheet(Sheet):
    """Arrow's reader parses every file. One with comments, footers or ragged rows is first made regular."""

    def __init__(
        self,
        label: str,
        title: str,
        open_lines: Callable[[], AbstractContextManager[TextIO]],
        settings: TableSettings,
        path: Path | None = None,
    ) -> None:
        self.label, self.title, self._open = label, title, open_lines
        with open_lines() as text:
            head = text.read(HEAD_CHARACTERS)
        lines = list(islice(io.StringIO(head), HEAD_LINES + 100))
        header = find_header(lines, {plain(name) for name in settings.column.values()})
        if header is None:
            raise NoTableError(
                f"{label}: no table found. It needs a row of column names, such as "
                "station,date,precip,tmean, and under it one row of values for each station and day or month."
            )
        self.header: Header = header
        self.names, self.units = header.names, header.units
        self._above = lines[: header.start]
        self.preamble = read_preamble(lines[: header.line], header.separator)
        rows = "".join(lines[header.start :])
        self.first_row = split_row(lines[header.start : header.start + 20], header.separator)
        self.iso_dates = [
            at for at, cell in enumerate(self.first_row) if re.fullmatch(r"\d{4}-\d\d-\d\d", cell)
        ]
        self._quoted = '"' in rows
        commas = header.separator != "," and re.search(r"\d,(\d\d?|\d{4,})(?!\d)", rows)
        self._decimal = settings.decimal or ("," if commas else ".")
        self._path = path if header.separator != " " and settings.encoding in (None, "utf-8") else None
        self._is_large = path is not None and path.stat().st_size > BLOCK_BYTES
        if path is not None:
            check_size(path.stat().st_size / len(rows.encode()) * (len(lines) - header.start), label)

    def cells(self, types: dict[int, str]) -> dict[int, pd.Series]:
        as_text = dict.fromkeys(types, "text")
        table = None
        if self._path is not None:
            table = self._parse_file(self._path, types) or self._parse_file(self._path, as_text)
        if table is None:
            regular = self._regular(max(types))
            table = self._parse(pa.BufferReader(regular), types)
            table = self._parse(pa.BufferReader(regular), as_text) if table is None else table
        if not table:
            raise InputError(
                f"{self.label}: the rows cannot be read. Check that every quotation mark is closed."
            )
        check_size(table.num_rows, self.label)
        columns = {index: table[str(index)] for index in types}
        del table
        workers = None if sum(column.nbytes for column in columns.values()) > BLOCK_BYTES else 1
        released = thread_map(lambda index: _release(columns.pop(index)), types, workers)
        cells = dict(zip(types, released, strict=True))
        if all(map(_has_empty_cells, cells.values())):
            empty = [column == "" if is_text(column) else column.isna() for column in cells.values()]
            return select_rows(cells, ~np.all(empty, axis=0)) if not np.all(empty) else cells
        return cells

    def _parse_file(self, path: Path, types: dict[int, str]) -> pa.Table | None:
        # Also read the unwanted columns in which a comment or an unclosed quotation could hide.
        watched = range(len(self.names)) if self._quoted else [0]
        try:
            with open_bytes(path) as stream:
                table = self._parse(stream, dict.fromkeys(watched, "string") | types, raw=True)
        except OSError:
            return None  # reading it as lines names the fault
        if not table:
            return None
        columns = table.columns
        texts = [column.chunk(0).dictionary for column in columns if column.type == _TEXT]
        texts += [chunk for column in columns if column.type == pa.string() for chunk in column.chunks]
        return None if texts and _is_irregular(pa.chunked_array(texts, pa.string()), self.names) else table

    def _parse(self, stream: pa.NativeFile, types: dict[int, str], raw: bool = False) -> pa.Table | None:
        separator = self.header.separator.replace(" ", "\t")
        try:
            return pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(index) for index in range(len(self.names))],
                    skip_rows=self.header.start if raw else 0,
                    block_size=BLOCK_BYTES,
                    use_threads=self._is_large,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char='"' if self._quoted or not raw else False,
                    newlines_in_values=not raw,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={
                        str(index): _TEXT if kind == "text" else kind for index, kind in types.items()
                    },
                    include_columns=[str(index) for index in types],
                    null_values=["", "NA"],
                    decimal_point=self._decimal,
                ),
            ).unify_dictionaries()
        except pa.ArrowInvalid:
            return None

    def _rows(self) -> Iterator[tuple[int, str, Iterator[str]]]:
        """Each row's line number and first line, and the lines after it, which a quoted cell may take."""
        with self._open() as text:
            numbered = enumerate(text, 1)
            following = (line for _, line in numbered)
            for number, line in islice(numbered, self.header.start, None):
                if not is_comment(line):
                    yield number, line, following

    def _split(self, number: int, line: str, following: Iterator[str]) -> list[str]:
        separator = self.header.separator
        try:
            cells = split_row(chain([line], following), separator)
            if not any("\n" in cell and cell.count(separator) >= len(self.names) - 1 for cell in cells):
                return cells
        except csv.Error:
            pass
        raise InputError(
            f"{self.label}, line {number}: a quotation mark is not closed. Close it or remove it."
        )

    def _regular(self, last_wanted: int) -> pa.Buffer:
        """The rows alone, all as wide as the header, without comments, footers or repeated headers."""
        separator, width = self.header.separator, len(self.names)
        least = max(index for index, name in enumerate(self.names) if name) + 1
        written = separator.replace(" ", "\t")
        sink = pa.BufferOutputStream()
        text = io.TextIOWrapper(sink, "utf-8", "replace", newline="")
        writer = csv.writer(text, delimiter=written, lineterminator="\n")
        short: Counter[tuple[int, int]] = Counter()
        trims = separator != " "
        has_number = re.compile(rf"[{written}] *-?\d").search
        stray = None
        for number, line, following in self._rows():
            if separator == " " and '"' not in line:
                line = "\t".join(line.split()) + "\n"
            whole = '"' not in line and line.count(written) == width - 1
            if whole and not stray and line[-1] == "\n" and has_number(line):
                trims = trims and (least < width or line[-2] != separator)
                text.write(line)
                continue
            cells = self._split(number, line, following)
            filled = [cell for cell in cells if cell]
            if not holds_values(cells) or (len(filled) == 1 and not filled[0][0].isdigit()):
                stray = stray or (number if self._starts_another_table(filled) else None)
                continue
            if stray:
                raise another_table(f"{self.label}, line {stray}")
            if any(cells[width:]):
                raise self._ragged(number, len(cells))
            if len(cells) < least and (separator == " " or len(cells) <= last_wanted):
                short[(number, len(cells)) if not short else next(iter(short))] += 1
            trims = trims and (len(cells) < least or bool(cells[least - 1]))
            writer.writerow((cells + [""] * width)[:width])
        # Some programs leave out the empty cells that end a row. But if only a row or two are short, they
        # have more likely lost a cell.
        if short and not (trims and short.total() >= 3):
            raise self._ragged(*next(iter(short)))
        text.detach()
        return sink.getvalue()

    def _starts_another_table(self, words: list[str]) -> bool:
        """Whether rows under this line of words could be another station's, or have other columns."""
        written = compact("".join(words))
        if not written or any(written == compact(line) for line in self._above):
            return False
        return len(words) > 1 or not any(parse_heading(name).meaning == "station" for name in self.names)

    def _ragged(self, number: int, count: int) -> InputError:
        fix = (
            "Give each empty cell its separator, or write NA in it. If the line is a note, start it with #."
            if count < len(self.names)
            else "Put quotation marks around a name or a number that holds the separator."
        )
        return InputError(
            f"{self.label}, line {number} has {count} cells, but the header has {len(self.names)}. {fix}"
        )

    def locate(self, column: int, text: str) -> str:
        for number, line, following in self._rows():
            if text in line or '"' in line:
                cells = self._split(number, line, following)
                if cells[column : column + 1] == [text.strip()] and (text or holds_values(cells)):
                    return f"{self.label}, line {number}, column '{self.names[column]}'"
        return super().locate(column, text)


def _is_irregular(texts: pa.ChunkedArray, names: Collection[str]) -> bool:
    repeats_header = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array([name for name in names if name]))
    return bool(pc.any(pc.or_(pc.match_substring_regex(texts, _IRREGULAR), repeats_header)).as_py())


def _has_empty_cells(column: pd.Series) -> bool:
    return "" in column.cat.categories if is_text(column) else column.hasnans


def _release(column: pa.ChunkedArray) -> pd.Series:
    """The column in pandas, with Arrow's memory handed back so that a large table is not held twice."""
    large = column.nbytes > BLOCK_BYTES
    if column.type == pa.date32():
        column = (
            column.cast(pa.string()).fill_null("").dictionary_encode()
            if column.null_count
            else column.cast(pa.timestamp("s"))
        )
    if column.type == _TEXT:
        codes = np.concatenate([chunk.indices for chunk in column.chunks])
        texts = pd.Index(column.chunk(0).dictionary, dtype="str")
        values = pd.Series(pd.Categorical.from_codes(codes, texts, validate=False), copy=False)
    else:
        numbers = column.to_numpy()
        values = pd.Series(numbers, copy=not numbers.flags.writeable)
    del column
    if large:
        pa.default_memory_pool().release_unused()
    return values


def open_sheets(path: Path, settings: TableSettings) -> list[Sheet]:
    """The table in a text file, or those in a workbook."""
    if path.suffix.lower() not in WORKBOOKS:
        return [TextSheet(str(path), stem(path), partial(open_text, path, settings.encoding), settings, path)]
    sheets: list[Sheet] = []
    texts = {name: text for name, text in workbook_texts(path, settings.sheet).items() if text.strip()}
    fault = NoTableError(f"{path}: the workbook is empty.")
    for name, text in texts.items():
        try:
            title = name if len(texts) > 1 else stem(path)
            sheets.append(TextSheet(f"{path}, sheet '{name}'", title, partial(io.StringIO, text), settings))
        except NoTableError as error:
            fault = error
    if not sheets:
        raise fault
    return sheets


def sheets_of_one(path: Path | str, settings: TableSettings) -> list[Sheet]:
    """As `open_sheets`, for a name that must match one file."""
    files = list(find_files([path]))
    if len(files) > 1:
        raise InputError(f"{path} names {len(files)} files. Give one table.")
    return open_sheets(files[0], settings)
