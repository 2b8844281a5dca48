"""Find a table's separator and header among the titles, comments and unit rows above its data."""

import csv
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gridet.tables.aliases import parse_heading, plain
from gridet.units import is_unit_of
from gridet.variables import VARIABLES, WEATHER

SEPARATORS = ("\t", ";", ",", "|", " ")
HEAD_LINES = 500
MAX_UNIT_ROWS = 2
_VALUE = re.compile(
    r"[-+−]?[.,]?\d[\d.,:/ TZEe+-]*|\d{4}年.*|\d{1,4}[-/ .]?[^\W\d]{3,9}[-/ .]?\d{2,4}|\w{3,9}[-/ ]\d{2,4}"
)
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,:/ TZEe+-]*")
# Neither a station called #5 nor a spreadsheet's error starts a comment.
_COMMENT = re.compile(r'\s*"?#(?!\d{1,4}[",;\t|]|N/A|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)')


@dataclass(frozen=True)
class Header:
    """`line` counts the lines above it, and `start` those above the first row of data.

    A `separator` of " " is any run of blanks.
    """

    separator: str
    names: list[str]
    units: list[str]
    line: int
    start: int


def is_comment(line: str) -> bool:
    """Whether the line is a remark that starts with #."""
    return bool(_COMMENT.match(line))


def split_row(lines: Iterable[str], separator: str) -> list[str]:
    """The cells of the row that starts on the first of `lines`."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(" \t\xa0") for cell in cells]


def holds_values(cells: Iterable[str]) -> bool:
    """Whether any cell looks like a number or a date."""
    return any(_VALUE.fullmatch(cell) for cell in cells)


def find_header(lines: list[str], named: Collection[str] = ()) -> Header | None:
    """The line above data that has the most known names, `named` among them; None if there is none."""
    best, best_score = None, (False, 0, 0)
    for index, line in enumerate(lines[:HEAD_LINES]):
        is_convincing = best_score[0] and best_score[1] > (2 if best and best.separator == " " else 1)
        if best is not None and index >= best.start + (0 if is_convincing else 50):
            break
        separated = False
        for separator in SEPARATORS:
            if separator not in line or (separator == " " and separated):
                continue
            try:
                found = _header_at(lines, index, separator, named)
            except csv.Error:
                continue
            separated |= found is not None
            if found and found[1] > best_score:
                best, best_score = found
    return best


def _headings(lines: list[str], separator: str) -> list[str]:
    first = lines[0].lstrip("# ")
    if separator == " ":
        # A unit in brackets belongs to the name before it.
        first = re.sub(
            r"(?<=[^\])]) ?([(\[][^()\[\]]*[)\]])",
            lambda unit: unit[1].replace(" ", "\xa0"),
            " ".join(first.split()),
        )
    return [" ".join(name.split()) for name in split_row([first, *lines[1:]], separator)]


def _header_at(
    lines: list[str], index: int, separator: str, named: Collection[str]
) -> tuple[Header, tuple[bool, int, int]] | None:
    """The header that would start on this line, and how well it fits."""
    height = next((n for n in range(1, 40) if "".join(lines[index : index + n]).count('"') % 2 == 0), 1)
    names = _headings(lines[index : index + height], separator)
    width = sum(map(bool, names))
    # In a wide table, most columns may be called 0076, 1982 or 1982-01.
    ends = {parse_heading(name).meaning for name in names[:2] + names[-1:]}
    is_wide = width > 2 and bool(ends & {"station", "date", "year", "month"})
    numbers = sum(bool(_NUMBER.fullmatch(name)) for name in names)
    if not width or len(names) < 2 or (2 * numbers > width and not is_wide):
        return None
    meanings = {
        parse_heading(name).meaning or (plain(name) if plain(name) in named else None) for name in names
    }
    meanings.discard(None)
    if holds_values(names) and len(meanings) < 2 and not is_wide:
        return None
    found = _first_row(lines, index + height, separator)
    if found is None:
        return None
    start, cells = found
    if separator == " ":
        values = sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
        if abs(len(cells) - len(names)) > 2 or 2 * values < len(cells) - 1:
            return None
    dated = bool(meanings & {"date", "year", "month"})
    if len(cells) == len(names) + 1 and re.match(r'"1"\W', lines[start]):
        names = ["", *names]  # R gives its row numbers no heading
    elif not dated and not names[0] and re.match(r"\d{4}-\d\d", cells[0]):
        names[0], dated = "date", True  # pandas gives its index of dates no heading
    elif width < 2:
        return None
    above = [_headings([lines[index - 1]], separator)] if index else []
    below = [_headings([line], separator) for line in lines[index + height : start]]
    header = Header(separator, names, _units(names, above, below, separator), index, start)
    return header, (dated, len(meanings), min(width, len(cells)) * (separator != " ") + 1)


def _first_row(lines: list[str], below: int, separator: str) -> tuple[int, list[str]] | None:
    """The first row of data, if no more than comments, rules and units come before it."""
    word_rows = 0
    for start in range(below, min(len(lines), below + 40)):
        cells = split_row(lines[start : start + 20], separator)
        if is_comment(lines[start]) or not any(cell.strip("-=_:") for cell in cells):
            continue
        if holds_values(cells) and not _are_units(cells):
            return (start, cells) if len(cells) > 1 else None
        if (word_rows := word_rows + 1) > MAX_UNIT_ROWS:
            break
    return None


def _units(names: list[str], above: list[list[str]], below: list[list[str]], separator: str) -> list[str]:
    """Each column's unit, from the rows next to the header."""
    meanings = [parse_heading(name).meaning or "" for name in names]
    measured = [index for index, meaning in enumerate(meanings) if meaning in VARIABLES]
    units = [""] * len(names)
    for row in below + above:
        cells = [cell.strip("()[] -=_:") for cell in row]
        if separator == " " and len(cells) != len(names):
            # Blanks leave no cell for a column without a unit, so each unit takes the next column that fits.
            columns, cells, given = iter(measured), [""] * len(names), cells
            for unit in given:
                if (index := next((i for i in columns if is_unit_of(unit, meanings[i])), None)) is not None:
                    cells[index] = unit
        pairs = list(zip(cells, meanings, strict=False))
        # A row under the header that has one known unit is a row of units, known or not.
        is_unit_row = row in below and any(is_unit_of(cell, name) for cell in cells for name in WEATHER)
        for index, (cell, meaning) in enumerate(pairs):
            described = parse_heading(row[index] if len(row) == len(cells) else cell)
            if is_unit_of(cell, meaning) or is_unit_row or (row in below and "/" in cell and len(cell) < 16):
                units[index] = units[index] or cell
            elif meaning and described.meaning == meaning:
                units[index] = units[index] or described.unit or ""
    return units


def _are_units(cells: list[str]) -> bool:
    """Whether a row holds units. It may hold the number 1, for a ratio, or a factor such as 0.1."""
    words = [cell for cell in cells if cell and not _VALUE.fullmatch(cell)]
    return len(words) > 1 and all(cell in ("1", "0.1", "0-1") for cell in cells if _VALUE.fullmatch(cell))
