"""gridet's own CSV files: UTF-8, commas, ISO dates, empty fields for missing values."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridet.parallel import thread_map

BLOCK_ROWS = 100_000
BLOCKS_IN_MEMORY = 16
TAKEN_ROWS = 5_000  # few enough for their text to stay in the processor's cache
_DATE_LENGTHS = {"month": len("YYYY-MM"), "year": len("YYYY")}
_COORDINATES = ("lon", "lat")
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)['\s]*[=+\-@]|'*[\t\r]")
_GUARD = r"^'(?=['\s]*[=+\-@]|'*[\t\r])"
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def read_csv(path: Path) -> pd.DataFrame:
    """One of gridet's own tables, as it was given to `write_csv`.

    Names stay text even if they read `007` or `NA`, and lose the apostrophe that guards a formula.
    """
    names = dict.fromkeys(("station", "zone", "reference", "product"), str)
    frame = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
    for name, column in frame.items():
        if column.dtype == "str" and (guarded := column.str.startswith("'")).any():
            frame.loc[guarded, name] = column[guarded].str.replace(re.compile(_GUARD), "", regex=True)
    return frame.rename(columns=lambda name: re.sub(_GUARD, "", name))


def write_csv(
    frame: pd.DataFrame, path: Path | str, *, step: str | None = None, decimals: int | None = None
) -> None:
    """Write `frame` without its index.

    With `step="month"` dates are written as YYYY-MM, and with "year" as YYYY. `decimals` rounds every float
    column but `lon` and `lat`. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    ends = [","] * (frame.shape[1] - 1) + ["\n"]

    def lines(start: int) -> list[pa.Buffer]:
        # Each distinct value is formatted once, with the mark that ends it, and one `take` lays out the
        # lines. For 11.7 million station days this saves 9 s over pyarrow.csv.write_csv.
        block = frame.iloc[start : start + BLOCK_ROWS]
        pieces: list[pa.Array] = []
        picks = np.empty(block.shape[::-1], np.int32)
        for number, (name, column) in enumerate(block.items()):
            codes, text = _distinct(column, step, None if name in _COORDINATES else decimals)
            picks[number] = codes.astype(np.int32) + 1 + sum(map(len, pieces))
            pieces.append(_fields(text, ends[number]))
        fields = pa.concat_arrays(pieces)
        return [_joined(fields, picks[:, row : row + TAKEN_ROWS]) for row in range(0, len(block), TAKEN_ROWS)]

    starts = range(0, len(frame), BLOCK_ROWS)
    with Path(path).open("wb") as file:
        file.write((",".join(_safe_text(name) for name in frame.columns) + "\n").encode())
        for first in range(0, len(starts), BLOCKS_IN_MEMORY):
            for block in thread_map(lines, starts[first : first + BLOCKS_IN_MEMORY]):
                file.writelines(block)


def _joined(fields: pa.Array, picks: np.ndarray) -> pa.Buffer:
    """The characters of the `fields` that `picks`, of (column, row), names: row by row."""
    taken = pc.take(fields, picks.T.ravel(), boundscheck=False)
    _, bounds, characters = taken.buffers()
    return characters.slice(0, np.frombuffer(bounds, np.int32)[len(taken)])


def _fields(text: pa.Array, end: str) -> pa.Array:
    """The empty field, then the texts, each with the mark that ends it."""
    return pa.concat_arrays([pa.array([end]), pc.binary_join_element_wise(text, end, "")])


def _distinct(column: pd.Series, step: str | None, decimals: int | None) -> tuple[np.ndarray, pa.Array]:
    """The distinct values as text, and each row's position among them: -1 where it is missing."""
    if column.dtype.kind == "f":
        numbers = column.to_numpy(na_value=np.nan)
        starts = np.flatnonzero(np.r_[True, numbers[1:] != numbers[:-1]])  # a station's place repeats
        numbers, repeats = numbers[starts], np.diff(starts, append=len(numbers))
        if decimals is not None:
            numbers = numbers.astype(np.float64).round(decimals).astype(numbers.dtype)
        encoded = pa.array(numbers + 0, from_pandas=True).dictionary_encode()  # adding 0 turns -0 into 0
        return encoded.indices.fill_null(-1).to_numpy().repeat(repeats), encoded.dictionary.cast(pa.string())
    codes, distinct = column.factorize()
    if column.dtype.kind == "M":
        text = _date_text(pd.DatetimeIndex(distinct).tz_localize(None), step)
    elif column.dtype.kind in "iu":
        text = pa.array(distinct).cast(pa.string())
    else:
        text = pa.array([_safe_text(value) for value in distinct], pa.string())
    return codes, text


def _date_text(dates: pd.DatetimeIndex, step: str | None) -> pa.Array:
    if step not in _DATE_LENGTHS and not dates.is_normalized:
        return pa.array(np.datetime_as_string(dates.to_numpy(), "s"), pa.string())
    days = pa.array(dates.to_numpy().astype("datetime64[D]")).cast(pa.string())
    return pc.utf8_slice_codeunits(days, 0, _DATE_LENGTHS[step]) if step in _DATE_LENGTHS else days


def _safe_text(value: Any) -> str:
    text = str(value)
    if isinstance(value, str) and _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
