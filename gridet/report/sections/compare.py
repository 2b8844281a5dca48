"""What `gridet compare` found."""

from pathlib import Path

import pandas as pd

from gridet.analysis.comparison.files import NOTES
from gridet.output.tables import read_csv
from gridet.report.parts import SCORE_COLUMNS, Columns, Section, Table, figures
from gridet.report.wording import number

MOST_SENTENCES = 3
MOST_FIGURES = 6
CAPTIONS = {
    "series": "The region's mean beside {}. Agreement without the seasonal cycle is the harder test.",
    "tower": "The map at {}. A tower sees a few hundred metres, and a cell much more.",
    "maps": "Scores against {} in each cell, which show where the two part ways.",
}


def compare_section(folder: Path) -> Section:
    scores = read_csv(folder / "scores.csv")
    gridded = scores["cells"].notna() if "cells" in scores else pd.Series(False, scores.index)
    # The last row is that of all the towers together, or of the only one.
    told = pd.concat([scores[gridded].head(MOST_SENTENCES), scores[~gridded].tail(1)])
    notes = ["The seasonal cycle alone gives a high r, so judge by the r of anomalies."]
    if gridded.any():
        notes[0] += " Gridded products are models too: agreement with them is reassurance, not proof."
    if (folder / NOTES).exists():
        notes.append(" ".join((folder / NOTES).read_text(encoding="utf-8").splitlines()))
    columns: Columns = {"reference": ("Reference", str), "start": ("From", str), "end": ("To", str)}
    chosen = {name: SCORE_COLUMNS[name] for name in ("r", "r_anomaly", "rmse", "mae", "bias", "months")}
    caption = (
        "Scores over every cell and month shared, in mm a month. The bias is this map minus the reference."
    )
    parts = [Table.of(scores, caption, {**columns, **chosen}), *_figures(folder, "series")]
    towers = _figures(folder, "tower")
    return Section(
        " ".join(map(_sentence, told.itertuples())),
        notes,
        parts + towers[:1],
        towers[1:] + _figures(folder, "maps"),
    )


def _sentence(row: pd.Series) -> str:
    anomalies = (
        f", and {number(row.r_anomaly, 2)} without the seasonal cycle" if pd.notna(row.r_anomaly) else ""
    )
    return (
        f"Against {row.reference}, the map is {number(abs(row.bias), 1)} mm a month "
        f"{'higher' if row.bias >= 0 else 'lower'} on average; r is {number(row.r, 2)}{anomalies}."
    )


def _figures(folder: Path, kind: str) -> list:
    stems = sorted({path.stem for path in folder.glob(f"{kind}_*")})[:MOST_FIGURES]
    return figures(folder, {stem: CAPTIONS[kind].format(stem.removeprefix(f"{kind}_")) for stem in stems})
