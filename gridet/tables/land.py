"""A station's land: its cover as an IGBP class, and the share of it that is irrigated."""

from collections import Counter

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.codes import is_measurement
from gridet.tables.columns import Column
from gridet.tables.numerals import NOTHING
from gridet.tables.sheets.sheet import Sheet
from gridet.tables.values import as_number
from gridet.variables import COVERS

_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_EXPECTED = {"cover": f"an IGBP code ({', '.join(COVERS)})", "irrigated": "a share from 0 to 1, yes or no"}


def read_land(
    sheet: Sheet, columns: dict[str, Column], cells: dict[int, pd.Series], notes: Counter[str]
) -> dict[str, np.ndarray]:
    """`cover`, as a position in `COVERS`, and `irrigated`, from the text `cells` of those `columns`.

    A column of such a name may hold something else, such as cloud cover. It is then left out, with a note.
    """
    land = {}
    for name, column in columns.items():
        texts = cells[column.index].cat
        words = texts.categories.str.strip().str.lower()
        values = np.array([_cover(word) if name == "cover" else _share(word) for word in words], float)
        strange = np.isnan(values) & np.array([not _is_unknown(word) for word in words], bool)
        if strange.any():
            text = texts.categories[strange.argmax()]
            fault = f"'{text[:60]}' is not {_EXPECTED[name]}"
            if column.named:
                raise InputError(
                    f"{sheet.locate(column.index, text)}: {fault}. Correct it, or leave it empty."
                )
            # Leave the whole column out. If it holds amounts of irrigation, even its 0s and 1s are not
            # shares. A cover column with any valid code is real, and is not left out.
            if name == "irrigated" or np.isnan(values).all():
                notes[f"'{column.heading}' was not read as {name}: {fault}."] = 1
                continue
            notes[f"In '{column.heading}', {fault}, so that cover is unknown."] = 1
        if not np.isnan(values).all():
            land[name] = values[texts.codes.to_numpy()]
    return land


def cover_codes(positions: pd.Series) -> pd.Categorical:
    """The IGBP codes at these positions in `COVERS`."""
    return pd.Categorical.from_codes(positions.fillna(-1).astype(np.int8), COVERS)


def _cover(word: str) -> float:
    return COVERS.index(word.upper()) if word.upper() in COVERS else np.nan


def _share(word: str) -> float:
    number = _ANSWERS.get(word, as_number(word.rstrip("% ")))
    share = np.nan if number is None else number / (100 if word.endswith("%") else 1)
    return share if 0 <= share <= 1 else np.nan


def _is_unknown(word: str) -> bool:
    number = as_number(word)
    return word in (*NOTHING, "unknown") if number is None else not is_measurement(np.array([number]))[0]
