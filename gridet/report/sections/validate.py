"""What `gridet validate` found."""

from pathlib import Path

import pandas as pd

from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Part, Section, Table, figures, score_columns
from gridet.report.wording import capital, number, percent, variable

MOST_POINTS = 5000
SCORES = ("rmse", "mae", "bias", "r2", "months")
UNITS = {
    **dict.fromkeys(("precip", "epa", "et"), "mm a month"),
    "tmean": "°C",
    "rh": "%",
    "wind": "m/s",
    "pressure": "hPa",
    "radiation": "MJ/m² a day",
}
MAIN_FIGURES = {
    "held_out": (
        "Each series' months as predicted without it. The nearer the diagonal, the less the map loses "
        f"between series. The CSV holds an even sample of up to {MOST_POINTS:,} months."
    ),
    "balance": (
        "The basin's ET beside rain minus runoff. A steady gap points to a bias, or to water brought in or "
        "taken out."
    ),
}
MORE_FIGURES = {
    "curves": "Skill against each of the forest's settings. On a flat curve the choice matters little."
}


def validate_section(folder: Path) -> Section:
    balance, numbers = _balance_notes(folder), _numbers(folder)
    main, curves = (figures(folder, captions, numbers) for captions in (MAIN_FIGURES, MORE_FIGURES))
    if not (folder / "scores.csv").exists() and not (folder / "held_out.csv").exists():
        finding = "The run has no stations, so its gridded weather could not be tested against any."
        return Section(finding, balance, main, curves)
    scores = read_csv(folder / "scores.csv")
    held_out = scores.iloc[0]
    finding = (
        f"Where there is no weather series, gridding adds an error of about {number(held_out['rmse'], 1)} "
        f"mm a month (root mean squared error, RMSE), and its share of the 90% interval covered "
        f"{percent(held_out['coverage'])} of the months."
    )
    notes = [
        "Each series was held out and predicted from the others. The reference is the station model, so the "
        "model's own error against measured ET comes on top of this."
    ]
    notes += balance
    columns = score_columns(SCORES)
    caption = "Scores with series held out. The first row is the map's."
    if scores["method"].str.contains("random split").any():
        caption += " A random split shows only that the forest can imitate a formula."
    table = Table.of(scores, caption, {"method": ("Method", capital), **columns})
    weather = read_csv(folder / "interpolation.csv")
    if weather.set_index("variable")["estimated"]["precip"]:
        notes[0] += " All the rain is reanalysis, which is smoother than real rain, so these scores flatter."
    named: Columns = {"variable": ("Variable", _weather_name)}
    more: list[Part] = [
        Table.of(
            read_csv(folder / "stations.csv").sort_values("rmse", ascending=False),
            "Each series held out, worst first. The map is weakest in places like the first.",
            {"station": ("Series", str), **columns},
        ),
        Table.of(
            weather[~weather["estimated"]],
            "How well the weather itself is interpolated.",
            {**named, **score_columns(SCORES, "")},
        ),
    ]
    if (folder / "sources.csv").exists():
        sources: Columns = {
            name: (capital(name), columns["rmse"][1]) for name in ("blend", "grid", "stations")
        }
        caption = "RMSE at series held out, of the grid as the others correct it, and of each alone."
        more.insert(0, Table.of(read_csv(folder / "sources.csv"), caption, {**named, **sources}))
    return Section(finding, notes, [table, *main], more + curves)


def _weather_name(name: str) -> str:
    return f"{capital(variable(name))} ({UNITS[name]})" if name in UNITS else capital(variable(name))


def _numbers(folder: Path) -> dict[str, pd.DataFrame]:
    """What the figures show. Of a large network, that is an even sample of the months held out."""
    et = {"forest": "Held out (mm)", "model_et": "Station model (mm)", "idw_et": "IDW of ET (mm)"}
    headings = {
        "held_out": {"station": "Series", "date": "Month", "station_et": "From its own weather (mm)", **et},
        "balance": {"year": "Year", "et": "ET (mm)", "rain_minus_runoff": "Rain minus runoff (mm)"},
        "curves": {"setting": "Setting", "value": "Value", "rmse": "RMSE (mm a month)", "r2": "R²"},
    }
    tables = {
        name: read_csv(folder / f"{name}.csv") for name in headings if (folder / f"{name}.csv").exists()
    }
    return {
        name: table[:: 1 + len(table) // MOST_POINTS]
        .filter(headings[name])
        .rename(columns=headings[name])
        .round(3)
        for name, table in tables.items()
    }


def _balance_notes(folder: Path) -> list[str]:
    if not (folder / "balance.csv").exists():
        return []
    balance = read_csv(folder / "balance.csv")
    return [
        f"Over {len(balance)} years the basin's ET is {number(balance['et'].mean())} mm a year, and its "
        f"rain minus runoff {number(balance['rain_minus_runoff'].mean())} mm."
    ]
