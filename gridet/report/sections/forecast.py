"""What `gridet forecast` found."""

from pathlib import Path

import pandas as pd
import xarray as xr

from gridet.analysis.periods import regional_mean
from gridet.forecast.models.model import HINDCAST
from gridet.forecast.output.season import season_sentences
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Figure, Section, Table, figures
from gridet.report.wording import month, number, percent, rough, variable

# A forecast that beats climatology by less than this is of no more use than it.
USEFUL_SKILL = 0.05
SHOWN_LEADS = (0, 1, 3, 6, 10, 12)
MAIN_FIGURES = {
    "forecast": "The forecast. Beyond any weather forecast that was given, it follows from the past alone.",
    "leads": (
        "The backtest at each lead. Where skill reaches zero, the forecast is no better than the usual "
        "season."
    ),
}
MORE_FIGURES = {
    "skill": "Skill in each cell. Above zero, the forecast beats the usual season there.",
    "scatter": "Forecasts against what came. The nearer the diagonal, the better.",
}


def forecast_section(folder: Path) -> Section:
    sentences, notes, tables, more = [], [], list[Table](), list[Table | Figure]()
    if (folder / "forecast.nc").exists():
        sentence, table = _region_forecast(folder / "forecast.nc")
        sentences.append(sentence)
        tables.append(table)
    elif (folder / "forecast.csv").exists():
        dates = read_csv(folder / "forecast.csv")["date"]
        sentences.append(
            f"The forecast runs from {dates.min()} to {dates.max()}; forecast.csv has its values."
        )
    if (folder / "scores.csv").exists():
        scores = read_csv(folder / "scores.csv")
        sentences.append(_skill(scores[scores["model"] == scores["model"][0]]))
        more.append(_score_table(scores))
        notes.append(
            "The backtest forecasts the last 20% of the record from its past alone. It scores the forecast "
            "against the run's own values, so neither its scores nor its intervals hold the map's error."
        )
        if scores["model"].str.endswith(HINDCAST).any():
            notes.append("A hindcast has seen the future, and no forecast can reach its scores.")
    else:
        notes.append("Its skill has not been tested: add `--backtest` to `gridet forecast`.")
    if not sentences:
        raise FileNotFoundError(folder / "forecast.nc")
    main = figures(folder, MAIN_FIGURES)
    return Section(
        " ".join(sentences), notes, [*main[:1], *tables, *main[1:]], more + figures(folder, MORE_FIGURES)
    )


def _region_forecast(path: Path) -> tuple[str, Table]:
    with xr.open_dataset(path, engine="netcdf4", decode_coords="all", chunks={}) as stored:
        maps = stored.isel(model=0, missing_dims="ignore")
        means = pd.DataFrame(
            {name: regional_mean(maps[name]).to_series() for name in ("forecast", "lower", "upper")}
        )
        name, level = variable(stored.attrs["title"].removeprefix("Forecast of ")), stored.attrs["level"]
        unit = maps["forecast"].attrs.get("units", "1")
        outlook = [stored.attrs["weather"]] if "weather" in stored.attrs else []
        if "chance_low" in stored:
            outlook += season_sentences(stored, "extra_water" if "et" in stored else "et")
    times = pd.DatetimeIndex(means.index)
    means["date"] = times.strftime("%Y-%m" if times.is_month_start.all() else "%Y-%m-%d")
    ends = dict.fromkeys(means["date"].iloc[[0, -1]])
    span = " to ".join(map(month, ends) if times.is_month_start.all() else ends)
    amount = (
        f"{number(means['forecast'].sum(skipna=False))} mm in all"
        if unit == "mm"
        else f"{rough(means['forecast'].mean())} on average"
    )
    columns: Columns = {"date": ("Date", str)} | {
        column: (column.capitalize(), lambda value: number(value, 1 if unit == "mm" else 2))
        for column in ("forecast", "lower", "upper")
    }
    caption = (
        f"The region's mean{'' if unit == '1' else f' in {unit}'}, with the mean {level:.0%} interval of "
        "one cell."
    )
    sentences = [f"For {span}, the region's {name} is forecast at {amount}.", *outlook]
    return " ".join(sentences), Table.of(means, caption, columns)


def _skill(scores: pd.DataFrame) -> str:
    first = scores.iloc[0]
    if not first["skill"] >= USEFUL_SKILL:
        return f"In the backtest it was no clear gain over the usual season, even at lead {first['lead']}."
    useful = scores["lead"][(scores["skill"] >= USEFUL_SKILL).cummin()]
    fading = (
        f"; the gain has faded by a lead of {scores['lead'].iloc[len(useful)]}"
        if len(useful) < len(scores)
        else ""
    )
    return (
        f"In the backtest its error was {percent(first['skill'])} smaller than that of the usual season at "
        f"a lead of {first['lead']}{fading}."
    )


def _score_table(scores: pd.DataFrame) -> Table:
    columns: Columns = {
        "model": ("Model", str),
        "lead": ("Lead", number),
        "rmse": ("RMSE", rough),
        "skill": ("Skill", lambda skill: number(skill, 2)),
        "picp": ("Inside the interval", percent),
    }
    caption = "A lead counts steps ahead. Skill is 1 − RMSE / RMSE of climatology, the usual season."
    return Table.of(scores[scores["lead"].isin([*SHOWN_LEADS, scores["lead"].max()])], caption, columns)
