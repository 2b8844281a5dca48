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
    if (folder / "balance.csv").exists():
        balance = read_csv(folder / "balance.csv")
        notes.append(
            f"Over {len(balance)} years the basin's ET is {number(balance['et'].mean())} mm a year, and its "
            f"rain minus runoff {number(balance['rain_minus_runoff'].mean())} mm."
        )
    columns: Columns = {name: SCORE_COLUMNS[name] for name in ("rmse", "mae", "bias", "r2", "months")}
    caption = (
        "In mm a month. Believe the first row: a random split shows only that the forest can imitate a "
        "formula."
    )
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
    return Section(
        finding, notes, [table, *figures(folder, MAIN_FIGURES)], more + figures(folder, MORE_FIGURES)
    )
