"""The pieces that the page's sections are made of.

A section is a function from an analysis's folder to a `Section` of `Table.of(...)` and `figures(...)`, which
save as CSV, print, and fit a phone. Its reader has only the page: name no file, option or raw variable.
"""

import base64
import codecs
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd
from PIL import Image

from gridet.output.figures import SCREEN_DPI, preview_of
from gridet.output.tables import write_csv
from gridet.report.wording import number, signed

MOST_ROWS = 200

# Each column's heading, and what turns its values into text.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
SCORE_COLUMNS: Columns = {
    "r": ("r", partial(number, decimals=2)),
    "r_anomaly": ("r of anomalies", partial(number, decimals=2)),
    "r2": ("R²", partial(number, decimals=2)),
    "rmse": ("RMSE", partial(number, decimals=1)),
    "mae": ("MAE", partial(number, decimals=1)),
    "bias": ("Bias", partial(signed, decimals=1)),
    "months": ("Months", number),
}


@dataclass(frozen=True)
class Table:
    """`numeric` says which columns hold numbers. `left_out` counts the rows that only the `csv` holds."""

    caption: str
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    left_out: int
    csv: str

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str, columns: Columns) -> Self:
        """The named columns of `frame`. Headings carry their units, since they head the CSV as well."""
        shown = frame.head(MOST_ROWS)
        numeric = [pd.api.types.is_numeric_dtype(frame[name]) for name in columns]
        # A spreadsheet takes a number with a typographer's minus for text.
        texts = [
            [write(value).replace("−", "-") for value in shown[name]] for name, (_, write) in columns.items()
        ]
        headings = [heading for heading, _ in columns.values()]
        saved = {
            heading: frame[name] if is_number else frame[name].map(write)
            for (name, (heading, write)), is_number in zip(columns.items(), numeric, strict=True)
        }
        rows = list(zip(*texts, strict=True))
        return cls(caption, headings, numeric, rows, len(frame) - len(shown), _csv(pd.DataFrame(saved)))


@dataclass(frozen=True)
class Figure:
    """`image` is a WebP in base64, and `width` and `height` are its pixels. A map has no `csv`."""

    caption: str
    image: str
    width: int
    height: int
    csv: str

    @classmethod
    def read(cls, path: Path, caption: str, numbers: pd.DataFrame | None = None) -> Self:
        with Image.open(path) as printed:
            scale = min(1, SCREEN_DPI / printed.info.get("dpi", [SCREEN_DPI])[0])
            size = round(printed.width * scale), round(printed.height * scale)
            screen = printed.convert("RGB").resize(size, Image.Resampling.HAMMING)
        screen.save(content := io.BytesIO(), "webp", quality=85, method=2)
        csv = "" if numbers is None else _csv(numbers)
        return cls(caption, base64.b64encode(content.getvalue()).decode(), *size, csv)


@dataclass(frozen=True)
class Section:
    """`finding` opens it, and `notes` qualify that. The screen folds `more` away, and print shows it."""

    finding: str
    notes: list[str]
    parts: list[Table | Figure]
    more: list[Table | Figure]


def figures(
    folder: Path, captions: Mapping[str, str], numbers: Mapping[str, pd.DataFrame] | None = None
) -> list[Table | Figure]:
    """Those of the named figures that the analysis drew, in any format.

    Args:
        folder: The analysis's folder.
        captions: By the figure's name, without its suffix.
        numbers: What each chart shows, by the same name, for the reader to save. Headings carry units.
    """
    found: list[Table | Figure] = []
    for name, caption in captions.items():
        png = folder / f"{name}.png"
        if (path := png if png.is_file() else preview_of(png)).is_file():
            found.append(Figure.read(path, caption, (numbers or {}).get(name)))
    return found


def _csv(frame: pd.DataFrame) -> str:
    """The file in base64, with the mark by which Excel knows UTF-8."""
    rounded = frame.apply(
        lambda column: column.map("{:.6g}".format).astype(float) if column.dtype.kind == "f" else column
    )
    with TemporaryDirectory() as folder:
        write_csv(rounded, path := Path(folder) / "table.csv", step="month")
        return base64.b64encode(codecs.BOM_UTF8 + path.read_bytes()).decode()
