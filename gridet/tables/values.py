"""A sheet's cells as numbers and station ids."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.numerals import TRACES, NumberError, decimal_mark, to_numbers
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet, is_text


def usual_mark(columns: Mapping[int, pd.Series], settings: TableSettings) -> str | None:
    """The decimal mark of the numbers in the columns that came as text."""
    texts = [text for cells in columns.values() if is_text(cells) for text in cells.cat.categories[:200]]
    return settings.decimal or (decimal_mark(texts) if texts else None)


def numbers_in(
    sheet: Sheet, index: int, cells: pd.Series, meaning: str, settings: TableSettings, usual: str | None
) -> np.ndarray:
    """A column of `Sheet.cells` as an array that may be written to. Numeric codes are still in it."""
    if not is_text(cells):
        numbers = cells.to_numpy()
        numbers.flags.writeable = True  # nothing else uses the cells, and a copy would be large
        return numbers
    texts = cells.cat.categories
    try:
        distinct = to_numbers(
            texts.str.rstrip("% ") if meaning in ("rh", "rhmax", "rhmin") else texts,
            stated=settings.decimal,
            usual=usual,
            missing=[code for code in settings.missing if as_number(code) is None],
            zero=[*TRACES, *settings.trace] if meaning in ("precip", "sunshine") else [],
            angles=meaning in ("lon", "lat"),
        )
    except NumberError as error:
        text = " ".join(error.text.split())[:60]
        fault = (
            "has either a decimal comma or a comma between thousands. Give --decimal , or --decimal ."
            if error.ambiguous
            else f"is not a number. Correct it or, if it marks a missing value, give --missing '{text}'."
        )
        raise InputError(f"{sheet.locate(index, error.text)}: '{text}' {fault}") from error
    return distinct[cells.cat.codes.to_numpy()]


def as_number(code: str) -> float | None:
    """The number in a typed code, with either decimal mark; None for a word."""
    try:
        return float(code.replace(",", "."))
    except ValueError:
        return None


def station_id(text: str) -> str:
    """An id without padding, the .0 of a spreadsheet, or the apostrophe that guards a formula."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())
    return re.sub(r"^'(?=['\s]*[=+\-@])|^(\d+)\.0$", r"\1", text)


def station_ids(cells: pd.Series) -> pd.Categorical:
    """A text column as tidied ids."""
    written = cells.array
    ids: dict[str, int] = {}
    codes = np.array(
        [ids.setdefault(station_id(text), len(ids)) for text in written.categories.tolist()], np.int32
    )
    if list(ids) == written.categories.tolist():
        return written
    return pd.Categorical.from_codes(codes[written.codes], pd.Index(list(ids), dtype="str"), validate=False)
