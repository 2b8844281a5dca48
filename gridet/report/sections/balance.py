"""What `gridet balance` found."""

import calendar
import json
from pathlib import Path

import pandas as pd

from gridet.analysis.zones import REGION
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import capital, number, rough, signed

FIGURES = {
    "balance": "Rain and ET through time. Most of the error is common to all years.",
    "zones": "The mean year of each zone. Where ET exceeds rain, other water makes up the difference.",
}
COLUMNS: Columns = {
    "precip": ("Rain (mm)", number),
    "et": ("ET (mm)", number),
    "et_lower": ("90% from (mm)", number),
    "et_upper": ("90% to (mm)", number),
    "extra_water": ("Other water (mm)", number),
    "rain_minus_et": ("Rain minus ET (mm)", signed),
    "runoff": ("Runoff (mm)", number),
    "residual": ("Left over (mm)", signed),
    "et_hm3": ("ET (million m³)", rough),
}


def balance_section(folder: Path) -> Section:
    about = json.loads((folder / "balance.json").read_text(encoding="utf-8"))
    table = read_csv(folder / "balance.csv").astype({"period": "str"})
    table["zone"] = table["zone"].replace(REGION, capital(REGION))
    is_mean = table["period"] == "mean"
    means = table[is_mean].dropna(subset="et").sort_values("area_km2", ascending=False)
    notes = list(about["notes"])
    if (first := about["water_year"]) > 1:
        notes.insert(
            0, f"Years start in {calendar.month_name[first]}, and are named for the year of their end."
        )
    zone: Columns = {"zone": ("Zone", str)}
    columns = {name: column for name, column in COLUMNS.items() if name in table}
    periods: Columns = {**zone, "period": ("Period", str), "months": ("Months", number), **columns}
    more = [Table.of(table[~is_mean], "The water of each period.", periods)]
    maps = {f"maps_{name}": f"The water of {span}." for name, span in about["maps"].items()}
    if means.empty:
        return Section("The record has no whole year, and so no mean.", notes, [*more], figures(folder, maps))
    mean_year = Table.of(means, "The mean year.", {**zone, "area_km2": ("Area (km²)", number), **columns})
    parts = [mean_year, *figures(folder, FIGURES)]
    return Section(_finding(means), notes, parts, [*more, *figures(folder, maps)])


def _finding(means: pd.DataFrame) -> str:
    row = means.iloc[0]
    where = "the region" if row["zone"] == capital(REGION) else row["zone"]
    where += f", the largest of {len(means):,} zones," * (len(means) > 1)
    return (
        f"In a mean year {where} uses {number(row['et'])} mm of water, or {rough(row['et_hm3'])} million m³ "
        f"(90%: {number(row['et_lower'])} to {number(row['et_upper'])} mm), and receives "
        f"{number(row['precip'])} mm of rain."
    )
