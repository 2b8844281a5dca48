"""A grid of cells under a header, from a text file, a workbook's sheet or a DataFrame."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from propcache import cached_property

from gridet.errors import InputError
from gridet.tables.aliases import compact
from gridet.tables.sheets.preamble import Preamble

# What a row or a column of totals is called.
SUMMARY = r"(?:grand )?(?:totals?|sum|summe|mean|average|avg|annual|max|min|合计|总计|平均):?"


def is_text(cells: pd.Series) -> bool:
    """Whether a column of `Sheet.cells` came as text."""
    return isinstance(cells.dtype, pd.CategoricalDtype)


def rows_where(text: pd.Series, pattern: str) -> np.ndarray:
    """The rows of a text column that match `pattern` as a whole, in any case."""
    found = pc.match_substring_regex(
        pa.array(text.cat.categories), rf"^\s*(?:{pattern})\s*$", ignore_case=True
    )
    matches = found.to_numpy(zero_copy_only=False)
    return matches[text.cat.codes.to_numpy()] if matches.any() else np.zeros(len(text), bool)


def select_rows(cells: dict[int, pd.Series], rows: np.ndarray) -> dict[int, pd.Series]:
    """The cells of the `rows` that are true."""
    if rows.all():
        return cells
    chosen = {index: column[rows].reset_index(drop=True) for index, column in cells.items()}
    return {
        index: column.cat.remove_unused_categories() if is_text(column) else column
        for index, column in chosen.items()
    }


def another_table(where: str) -> InputError:
    """The fault of a second table in one file, at the line `where`."""
    return InputError(
        f"{where} seems to start another table. Put each table in its own file or, if the line is a note, "
        "start it with #."
    )


class Sheet(ABC):
    """`label` names it in messages, and `title` is the station's name where no column gives one.

    The columns in `iso_dates` start with a day such as 2014-07-31.
    """

    label: str
    title: str
    names: list[str]
    units: list[str]
    first_row: list[str]
    preamble: Preamble
    iso_dates: Collection[int] = ()

    @abstractmethod
    def cells(self, types: dict[int, str]) -> dict[int, pd.Series]:
        """The columns at these positions, as "text", "float32", "float64" or, of `iso_dates`, "date32".

        Text is categorical. Numbers and dates come as text too, unless all are plainly written.
        """

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {compact(name): index for index, name in enumerate(self.names)}

    def position(self, name: str) -> int:
        """Of the column called `name`, whatever its case and punctuation."""
        return self._positions[compact(name)]

    def has(self, *names: str) -> bool:
        """Whether it has all these columns, whatever their case and punctuation."""
        return all(compact(name) in self._positions for name in names)

    def locate(self, column: int, text: str) -> str:
        """Where `text` first stands in a column, for a message."""
        return f"{self.label}, column '{self.names[column]}'"


class FrameSheet(Sheet):
    """A DataFrame, with its index as columns where that has names or dates."""

    def __init__(
        self,
        frame: pd.DataFrame,
        label: str = "The table",
        title: str = "1",
        preamble: Preamble | None = None,
    ) -> None:
        if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
            frame = frame.rename_axis("date")
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.frame = frame.reset_index(levels) if levels else frame
        self.label, self.title, self.preamble = label, title, preamble or Preamble()
        self.first_row = [str(cell) for cell in self.frame[:1].to_numpy().ravel()]
        self.names = [str(name).strip() for name in self.frame.columns]
        self.units = [""] * len(self.names)

    def cells(self, types: dict[int, str]) -> dict[int, pd.Series]:
        return {index: self._column(self.frame.iloc[:, index], kind) for index, kind in types.items()}

    @staticmethod
    def _column(values: pd.Series, kind: str) -> pd.Series:
        if kind != "text" and values.dtype.kind in "fiu":
            return pd.Series(values.to_numpy(kind, copy=True, na_value=float("nan")), copy=False)
        codes, distinct = values.factorize(use_na_sentinel=False)
        merged, texts = pd.Series(distinct).astype("str").fillna("").factorize()
        return pd.Series(pd.Categorical.from_codes(merged[codes], texts))
