"""What `gridet explain` found."""

import json
from functools import partial
from pathlib import Path

import pandas as pd

from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import capital, joined, number, percent

# Shares this close are a tie.
TIE = 0.02
# Below this R², the imitation has not learned how a cell's years differ.
LEARNED = 0.3
MAIN_FIGURES = {
    "leading_driver": (
        "The driver that moves ET most in each cell. The first map counts the swing from winter to summer; "
        "the second shows what makes the years and places differ."
    ),
    "contributions": "Where each driver raises ET above the map's mean, and where it lowers it.",
}
MORE_FIGURES = {
    "beeswarm": (
        "Each input's effects, seasons included. A dot is one place and month. Dots to the right raised ET, "
        "and red ones had a high value of that input."
    ),
    "main_effects": "Each input's own effect on ET. Where a curve flattens, more of it adds little.",
}


def explain_section(folder: Path) -> Section:
    drivers = read_csv(folder / "drivers.csv").sort_values("anomaly_share", ascending=False)
    ranked = list(drivers.head(3).itertuples())
    first = ranked[0]
    leading = [row.driver for row in ranked if first.anomaly_share - row.anomaly_share < TIE]
    shares = joined(f"{row.driver} has {percent(row.anomaly_share)}" for row in ranked)
    finding = (
        f"{capital(joined(leading))} {'do' if len(leading) > 1 else 'does'} most to make years and places "
        f"differ. Of the credit for that, {shares}."
    )
    if (overall := drivers.loc[drivers["share"].idxmax()])["driver"] not in leading:
        finding += (
            f" If the swing of the seasons is counted too, {overall['driver']} leads, with "
            f"{percent(overall['share'])}."
        )
    effect = partial(number, decimals=1)
    columns: Columns = {
        "driver": ("Driver", capital),
        "anomaly_share": ("Share without the seasons", percent),
        "mean_abs_anomaly": ("Effect without the seasons (mm a month)", effect),
        "share": ("Share with the seasons", percent),
        "mean_abs_shap": ("Effect with the seasons (mm a month)", effect),
    }
    caption = (
        "How far each driver moves a month's ET, up or down. An effect is the mean absolute SHAP value. "
        "Without the seasons, each calendar month's mean effect is first taken out."
    )
    record = json.loads((folder / "explain.json").read_text(encoding="utf-8"))
    notes = record["notes"]
    if (record["fidelity"] or {}).get("r2_cell_anomaly", 1) < LEARNED:
        notes[0] += " In this run the ranking speaks for how places differ, and hardly for how years do."
    return Section(
        finding,
        [notes[0], " ".join(notes[1:])],
        [Table.of(drivers, caption, columns), *figures(folder, MAIN_FIGURES)],
        figures(folder, MORE_FIGURES, dict.fromkeys(MORE_FIGURES, _inputs(folder, record.get("labels", {})))),
    )


def _inputs(folder: Path, labels: dict[str, str]) -> pd.DataFrame:
    """The numbers behind the SHAP plots, with a row for each input."""
    features = read_csv(folder / "features.csv")
    features = features[features["model"] == features["model"][0]]
    headings = {
        "feature": "Input",
        "mean_abs_shap": "Mean absolute SHAP value (mm a month)",
        "sign_change": "Input at which it changes sign",
        "mean_abs_main_effect": "Mean absolute main effect (mm a month)",
        "main_effect_sign_change": "Input at which the main effect changes sign",
    }
    return features.assign(feature=features["feature"].replace(labels))[list(headings)].rename(
        columns=headings
    )
