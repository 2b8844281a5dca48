"""The pieces that the page's sections are made of.

A section is a function from an analysis's folder to a `Section` of `Table.of(...)` and `figures(...)`, which
save as CSV, print, and fit a phone. Its reader has only the page: name no file, option or raw variable.
"""

import base64
import codecs
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd
from matplotlib.figure import Figure as Drawing
from PIL import Image

from gridet.output.figures import SCREEN_DPI, preview_of
from gridet.output.tables import write_csv
from gridet.parallel import thread_map
from gridet.report.wording import number, signed

MOST_ROWS = 200

# Each column's heading, and what turns its values into text.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]


def score_columns(names: Iterable[str], unit: str = "mm a month") -> Columns:
    """The named scores' columns, with the errors in `unit`."""
    within, tenths, hundredths = (
        f" ({unit})" * bool(unit),
        partial(number, decimals=1),
        partial(number, decimals=2),
    )
    columns: Columns = {
        "r": ("r", hundredths),
        "r_anomaly": ("r of anomalies", hundredths),
        "r2": ("R²", hundredths),
        "rmse": (f"RMSE{within}", tenths),
        "mae": (f"MAE{within}", tenths),
        "bias": (f"Bias{within}", partial(signed, decimals=1)),
        "months": ("Months", number),
    }
    return {name: columns[name] for name in names}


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
    def of(cls, frame: pd.DataFrame, caption: str, columns: Columns, most_rows: int = MOST_ROWS) -> Self:
        """The named columns of `frame`. Headings carry their units, since they head the CSV as well."""
        shown = frame.head(most_rows)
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
        return cls(caption, headings, numeric, rows, len(frame) - len(shown), csv_file(pd.DataFrame(saved)))


@dataclass(frozen=True)
class Figure:
    """`image` is a WebP in base64, and `width` and `height` are its pixels. A map has no `csv`."""

    caption: str
    image: str
    width: int
    height: int
    csv: str

    @classmethod
    def read(cls, file: Path | io.BytesIO, caption: str, csv: str = "") -> Self:
        with Image.open(file) as printed:
            scale = min(1, SCREEN_DPI / printed.info.get("dpi", [SCREEN_DPI])[0])
            size = round(printed.width * scale), round(printed.height * scale)
            screen = printed.convert("RGB").resize(size, Image.Resampling.HAMMING)
        screen.save(content := io.BytesIO(), "webp", quality=85, method=2)
        return cls(caption, base64.b64encode(content.getvalue()).decode(), *size, csv)

    @classmethod
    def of(cls, drawing: Drawing, caption: str, csv: str = "") -> Self:
        """A figure that is drawn for the page alone."""
        drawing.savefig(content := io.BytesIO(), format="tiff", dpi=SCREEN_DPI)
        return cls.read(content, caption, csv)


Part = Table | Figure


@dataclass(frozen=True)
class Section:
    """One analysis on the page. `finding` is its opening sentence, and `notes` qualify it.

    The parts in `more` are folded away on the screen, and shown in print.
    """

    finding: str
    notes: list[str]
    parts: list[Part]
    more: list[Part]


def figures(
    folder: Path, captions: Mapping[str, str], numbers: Mapping[str, pd.DataFrame | Table] | None = None
) -> list[Part]:
    """Those of the named figures that the analysis drew, in any format.

    Args:
        folder: The analysis's folder.
        captions: By the figure's name, without its suffix.
        numbers: What each chart shows, by the same name, to save: a `Table`, or a frame with units.
    """
    found = []
    for name, caption in captions.items():
        png = folder / f"{name}.png"
        if (path := png if png.is_file() else preview_of(png)).is_file():
            shown = (numbers or {}).get(name)
            csv = "" if shown is None else shown.csv if isinstance(shown, Table) else csv_file(shown)
            found.append((path, caption, csv))
    return list(thread_map(lambda each: Figure.read(*each), found))


def csv_file(frame: pd.DataFrame) -> str:
    """The file in base64, with the mark by which Excel knows UTF-8."""
    rounded = frame.apply(
        lambda column: column.map("{:.6g}".format).astype(float) if column.dtype.kind == "f" else column
    )
    with TemporaryDirectory() as folder:
        write_csv(rounded, path := Path(folder) / "table.csv", step="month")
        return base64.b64encode(codecs.BOM_UTF8 + path.read_bytes()).decode()
