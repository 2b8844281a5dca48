"""What `gridet balance` found."""

import calendar
import json
from pathlib import Path

import pandas as pd

from gridet.analysis.zones import REGION
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Part, Section, Table, figures
from gridet.report.wording import capital, number, rough, signed

FIGURES = {
    "balance": "Rain and ET through time. Most of the error is common to all years.",
    "zones": "The mean year of each zone. Where ET exceeds rain, other water makes up the difference.",
}
SHOWN_PERIODS = 45
COLUMNS: Columns = {
    "precip": ("Rain (mm)", number),
    "et": ("ET (mm)", number),
    "et_lower": ("ET, 90% from", number),
    "et_upper": ("ET, 90% to", number),
    "extra_water": ("Other water (mm)", number),
    "rain_minus_et": ("Rain minus ET (mm)", signed),
    "runoff": ("Runoff (mm)", number),
    "residual": ("Left over (mm)", signed),
    "et_hm3": ("ET (hm³)", rough),
}
SO_FAR: Columns = {
    "zone": ("Zone", str),
    "months": ("Months", number),
    "precip": ("Rain (mm)", number),
    "precip_normal": ("Its normal (mm)", number),
    "et": ("ET (mm)", number),
    "et_normal": ("ET's normal (mm)", number),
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
    length = "days" if "days" in table else "months"
    periods: Columns = {**zone, "period": ("Period", str), length: (capital(length), number), **columns}
    each = Table.of(
        table[~is_mean].sort_values("period", ascending=False, kind="stable"),
        "The water of each period, latest first.",
        periods,
        SHOWN_PERIODS,
    )
    captions = {
        f"maps_{name}": f"Rain, ET, other water and rain minus ET in {span}."
        for name, span in about["maps"].items()
    }
    maps = figures(folder, captions)
    if means.empty:
        return Section("The record has no whole year, and so no mean.", notes, [each], maps)
    caption = "The water of the mean year. A hm³ is a million m³."
    mean_year = Table.of(means, caption, {**zone, "area_km2": ("Area (km²)", number), **columns})
    parts: list[Part] = [mean_year]
    so_far = table[table["period"].str.isdecimal() & (table["months"] < 12)].dropna(subset="et")
    if len(so_far):
        caption = f"{so_far['period'].iloc[0]} so far, beside the normal of the same months."
        parts.append(Table.of(so_far, caption, SO_FAR))
    parts += figures(folder, FIGURES, {"balance": each, "zones": mean_year})
    return Section(_finding(means), notes, parts, [each, *maps])


def _finding(means: pd.DataFrame) -> str:
    row = means.iloc[0]
    where = "the region" if row["zone"] == capital(REGION) else row["zone"]
    where += f", the largest of {len(means):,} zones," * (len(means) > 1)
    return (
        f"In a mean year {where} uses {number(row['et'])} mm of water (90%: "
        f"{number(row['et_lower'])} to {number(row['et_upper'])}), or {rough(row['et_hm3'])} million m³, and "
        f"receives {number(row['precip'])} mm of rain."
    )
