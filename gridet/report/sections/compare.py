"""What `gridet compare` found."""

from pathlib import Path

import pandas as pd

from gridet.analysis.comparison.files import NOTES, file_stems
from gridet.analysis.comparison.tower_scores import TOWER
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Part, Section, Table, figures, score_columns
from gridet.report.wording import number

MOST_SENTENCES = 3
MOST_FIGURES = 6
FEW_CELLS = 10
SCORES = ("r", "r_anomaly", "rmse", "mae", "bias")
NAMED: Columns = {"reference": ("Reference", str)}
PERIOD: Columns = {"start": ("From", str), "end": ("To", str), "months": ("Months", number)}


def compare_section(folder: Path) -> Section:
    scores = read_csv(folder / "scores.csv")
    stems = file_stems(scores["reference"])
    gridded = scores["cells"].notna() if "cells" in scores else pd.Series(False, scores.index)
    products, towers = scores[gridded], scores[~gridded]
    sentences, notes, parts, more = [], [], list[Part](), list[Part]()
    if len(products):
        regional = products.assign(**{name: products[f"regional_{name}"] for name in SCORES})
        sentences += [
            _sentence(row, f"Against {row.reference}, the region's mean")
            for row in regional.head(MOST_SENTENCES).itertuples()
        ]
        notes.append(_on_products(products))
        parts += [_regional_table(regional), *_series(folder, products, stems), _cell_table(products)]
        caption = (
            "Scores against {} in each of the cells compared, which show where the two part ways. The slope "
            "is of this map on the other, and for it, r and KGE, 1 is perfect."
        )
        shown = products["reference"].head(MOST_FIGURES)
        more += figures(folder, {f"maps_{stems[name]}": caption.format(name) for name in shown})
    if len(towers):
        *_, last = towers.itertuples()  # all the towers together, or the only one
        sentences.append(
            _sentence(last, f"At {'the towers' if len(towers) > 1 else f'tower {last.reference}'}, the map")
        )
        caption = (
            "Scores at flux towers, which measure ET. A tower sees a few hundred metres, a cell much more."
        )
        drawn = _at_towers(folder, stems)
        parts += [
            Table.of(towers, caption, {"reference": ("Tower", str), **PERIOD, **score_columns(SCORES)}),
            *drawn[:1],
        ]
        more += drawn[1:]
    notes.insert(
        0,
        "The seasons alone give a high correlation (r), so judge by that of the anomalies: what is left when "
        "each calendar month's mean is taken out. A bias is this map minus the reference.",
    )
    if (folder / NOTES).exists():
        notes.append(" ".join((folder / NOTES).read_text(encoding="utf-8").splitlines()))
    return Section(" ".join(sentences), notes, parts, more)


def _sentence(row: pd.Series, opening: str) -> str:
    anomalies = f", and {number(row.r_anomaly, 2)} without the seasons" if pd.notna(row.r_anomaly) else ""
    return (
        f"{opening} is {number(abs(row.bias), 1)} mm a month {'higher' if row.bias >= 0 else 'lower'}; "
        f"r is {number(row.r, 2)}{anomalies}."
    )


def _on_products(products: pd.DataFrame) -> str:
    few = [
        f" Only {row.cells:.0f} {'cell' if row.cells == 1 else 'cells'} of {row.reference}, about "
        f"{number(row.cell_km)} km wide, could be scored, so its maps say little of the pattern."
        for row in products[products["cells"] < FEW_CELLS].itertuples()
    ]
    return (
        "Gridded products are models too: agreement with them is reassurance, not proof. There are two sets "
        "of scores. Those of the region's mean, in the first table and the charts, are the kinder, because "
        "errors of opposite sign cancel in a mean. Those cell by cell also test the pattern." + "".join(few)
    )


def _regional_table(regional: pd.DataFrame) -> Table:
    return Table.of(regional, "Scores of the region's mean.", {**NAMED, **PERIOD, **score_columns(SCORES)})


def _cell_table(products: pd.DataFrame) -> Table:
    cells: Columns = {"cells": ("Cells", number), "cell_km": ("Their width (km)", number)}
    caption = "Scores cell by cell, over all months shared."
    return Table.of(products, caption, {**NAMED, **cells, **score_columns(SCORES)})


def _series(folder: Path, products: pd.DataFrame, stems: dict[str, str]) -> list[Part]:
    series, captions, numbers = read_csv(folder / "series.csv"), {}, {}
    for name in products["reference"].head(MOST_FIGURES):
        captions[stem := f"series_{stems[name]}"] = (
            f"The region's mean beside {name}. The dashed lines mark equality, at which NSE would be 1."
        )
        headings = {"date": "Month", "et": "This map (mm a month)", "reference_et": f"{name} (mm a month)"}
        numbers[stem] = series.loc[series["reference"] == name, list(headings)].rename(columns=headings)
    return figures(folder, captions, numbers)


def _at_towers(folder: Path, stems: dict[str, str]) -> list[Part]:
    captions, numbers = {}, {}
    for name, months in list(read_csv(folder / "tower_series.csv").groupby("station"))[:MOST_FIGURES]:
        captions[stem := f"tower_{stems[str(name)]}"] = (
            f"The map at tower {name}. The dashed line marks equality, at which NSE would be 1."
        )
        values = months.drop(columns="station").set_index("date").dropna(axis=1, how="all")
        values = values.rename(columns={TOWER: "Tower"}).add_suffix(" (mm a month)")
        numbers[stem] = values.rename_axis("Month").reset_index()
    return figures(folder, captions, numbers)
