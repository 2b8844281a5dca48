"""What `gridet validate` found."""

from pathlib import Path

from gridet.output.tables import read_csv
from gridet.report.parts import SCORE_COLUMNS, Columns, Figure, Section, Table, figures
from gridet.report.wording import capital, number, percent, variable

MAIN_FIGURES = {
    "held_out": (
        "Each series' months as predicted without it. The nearer the diagonal, the less the map loses "
        "between series."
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
    balance = _balance_notes(folder)
    if not (folder / "scores.csv").exists() and not (folder / "held_out.csv").exists():
        finding = "The run has no stations, so its gridded weather could not be tested against any."
        return Section(finding, balance, figures(folder, MAIN_FIGURES), figures(folder, MORE_FIGURES))
    scores = read_csv(folder / "scores.csv")
    held_out = scores.iloc[0]
    finding = (
        f"Where there is no weather series, gridding adds an error of about {number(held_out['rmse'], 1)} "
        f"mm a month (RMSE), and its share of the 90% interval covered {percent(held_out['coverage'])} of "
        "the months."
    )
    notes = [
        "Each series was held out and predicted from the others. The reference is the station model, so the "
        "model's own error against measured ET comes on top of this."
    ]
    notes += balance
    columns: Columns = {name: SCORE_COLUMNS[name] for name in ("rmse", "mae", "bias", "r2", "months")}
    caption = "In mm a month. The first row is the map's."
    if scores["method"].str.contains("random split").any():
        caption += " A random split shows only that the forest can imitate a formula."
    table = Table.of(scores, caption, {"method": ("Method", capital), **columns})
    weather = read_csv(folder / "interpolation.csv")
    if weather.set_index("variable")["estimated"]["precip"]:
        notes[0] += " All the rain is reanalysis, which is smoother than real rain, so these scores flatter."
    more: list[Table | Figure] = [
        Table.of(
            read_csv(folder / "stations.csv").sort_values("rmse", ascending=False),
            "Each series held out, worst first, in mm a month. The map is weakest in places like the first.",
            {"station": ("Series", str), **columns},
        ),
        Table.of(
            weather[~weather["estimated"]],
            "How well the weather itself is interpolated, each variable in its own unit.",
            {"variable": ("Variable", lambda name: capital(variable(name))), **columns},
        ),
    ]
    if (folder / "sources.csv").exists():
        sources: Columns = {
            name: (capital(name), SCORE_COLUMNS["rmse"][1]) for name in ("blend", "grid", "stations")
        }
        caption = "RMSE at series held out, of the grid as the others correct it, and of each alone."
        named: Columns = {"variable": ("Variable", lambda name: capital(variable(name)))}
        more.insert(0, Table.of(read_csv(folder / "sources.csv"), caption, {**named, **sources}))
    return Section(
        finding, notes, [table, *figures(folder, MAIN_FIGURES)], more + figures(folder, MORE_FIGURES)
    )


def _balance_notes(folder: Path) -> list[str]:
    if not (folder / "balance.csv").exists():
        return []
    balance = read_csv(folder / "balance.csv")
    return [
        f"Over {len(balance)} years the basin's ET is {number(balance['et'].mean())} mm a year, and its "
        f"rain minus runoff {number(balance['rain_minus_runoff'].mean())} mm."
    ]
