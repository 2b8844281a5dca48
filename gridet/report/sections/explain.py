"""What `gridet explain` found."""

import json
from functools import partial
from pathlib import Path

from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import capital, joined, number, percent

MAIN_FIGURES = {
    "beeswarm": (
        "Each dot is one place and month. Dots to the right raised ET, and red ones had a high value of "
        "that input."
    ),
    "contributions": "Where each driver raises ET above the map's mean, and where it lowers it.",
}
MORE_FIGURES = {
    "main_effects": "Each input's own effect on ET. Where a curve flattens, more of it adds little.",
    "leading_driver": "The driver that moves ET most in each cell.",
}


def explain_section(folder: Path) -> Section:
    drivers = read_csv(folder / "drivers.csv")
    first, *others = drivers.head(3).itertuples()
    after = joined(f"{row.driver} ({percent(row.share)})" for row in others)
    finding = f"{capital(first.driver)} moves the mapped ET most, with {percent(first.share)} of the credit"
    finding += f", followed by {after}." if others else "."
    columns: Columns = {
        "driver": ("Driver", capital),
        "mean_abs_shap": ("Mean effect (mm a month)", partial(number, decimals=1)),
        "share": ("Share", percent),
    }
    table = Table.of(
        drivers, "The mean absolute SHAP value: how far a driver moves a month's ET, up or down.", columns
    )
    notes = json.loads((folder / "explain.json").read_text(encoding="utf-8"))["notes"]
    return Section(
        finding,
        [notes[0], " ".join(notes[1:])],
        [table, *figures(folder, MAIN_FIGURES)],
        figures(folder, MORE_FIGURES),
    )
