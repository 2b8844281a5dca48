"""What `gridet forecast` found."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.periods import regional_mean
from gridet.forecast.models.model import HINDCAST
from gridet.forecast.output.figures import shown_name, shown_step_unit
from gridet.forecast.output.maps import forecast_maps, regional_chart
from gridet.grid.cell_series import map_series
from gridet.mapping import Run
from gridet.output.tables import read_csv
from gridet.physics.years import calendar_means
from gridet.report.parts import Columns, Figure, Part, Section, Table, figures
from gridet.report.sections.outlook import outlook_section
from gridet.report.wording import capital, month, number, percent, rough, signed

# A forecast that beats climatology by less than this is of no more use than it.
USEFUL_SKILL = 0.05
SHOWN_LEADS = (0, 1, 3, 6, 10, 12)
LEADS = (
    "The backtest at each lead. Climatology forecasts the usual season, and persistence that the latest "
    "value stays. Where skill reaches zero, a forecast is no better than climatology."
)
MORE_FIGURES = {
    "skill": "Skill in each cell. Above zero, the forecast beats the usual season there.",
    "scatter": "Forecasts against the run's own later values. The nearer the diagonal, the better.",
}


def forecast_section(folder: Path) -> Section:
    sentences, notes, parts, more = [], [], list[Part](), list[Part]()
    unit, step = _unit_and_step(folder)
    if (folder / "forecast.nc").exists():
        stored = xr.load_dataset(folder / "forecast.nc", engine="netcdf4", decode_coords="all")
        variable = stored.attrs["title"].removeprefix("Forecast of ")
        sentence, parts = _of_maps(stored.isel(model=0, missing_dims="ignore"), variable, folder, unit, step)
        sentences.append(sentence)
        notes.append(
            stored.attrs.get("weather", "The forecast follows from the past, with no weather forecast in it.")
        )
        if "chance_low" in stored:
            outlook = outlook_section(stored, variable)
            sentences.append(outlook.finding)
            notes, parts, more = notes + outlook.notes, parts + outlook.parts, outlook.more
    elif (folder / "forecast.csv").exists():
        table = read_csv(folder / "forecast.csv")
        sentences.append(f"The forecast runs from {table['date'].min()} to {table['date'].max()}.")
        caption = "The forecast with its interval, after the end of the record."
        parts += figures(folder, {"forecast": caption}, {"forecast": table.rename(columns=capital)})
    if (folder / "scores.csv").exists():
        scores = read_csv(folder / "scores.csv")
        sentences.append(_skill(scores[scores["model"] == scores["model"][0]], step))
        columns = _score_columns(unit, step)
        numbers = Table.of(scores, "", columns)
        parts += figures(folder, {"leads": LEADS}, {"leads": numbers})
        shown = scores[scores["lead"].isin([*SHOWN_LEADS, scores["lead"].max()])]
        caption = "Scores of the backtest. Skill is 1 − RMSE / RMSE of climatology."
        more += [Table.of(shown, caption, columns), *figures(folder, MORE_FIGURES, {"scatter": numbers})]
        notes.append(
            "The backtest forecasts the last 20% of the record from its past alone. It scores the forecast "
            "against the run's own modelled values, so neither its scores nor its intervals hold the "
            "map's error."
        )
        if scores["model"].str.endswith(HINDCAST).any():
            notes.append("A hindcast has seen the future, and no forecast can reach its scores.")
    else:
        notes.append("Its skill has not been tested.")
    if not sentences:
        raise FileNotFoundError(folder / "forecast.nc")
    return Section(" ".join(sentences), notes, parts, more)


def _unit_and_step(folder: Path) -> tuple[str, str]:
    """The forecast's unit and time step, as far as its files say. A station's forecast states no unit."""
    unit, step = "", "step"
    if (folder / "forecast.nc").exists():
        with xr.open_dataset(folder / "forecast.nc", engine="netcdf4") as maps:
            unit = maps["forecast"].attrs.get("units", "")
            step = "month" if maps.indexes["time"].is_month_start.all() else "day"
    elif (folder / "forecast.csv").exists():
        step = "month" if len(read_csv(folder / "forecast.csv")["date"][0]) == len("YYYY-MM") else "day"
    return shown_step_unit(unit, step), step


def _of_maps(maps: xr.Dataset, variable: str, folder: Path, unit: str, step: str) -> tuple[str, list[Part]]:
    level = maps.attrs["level"]
    if step == "month" and "usual" not in maps:
        maps = _with_usual(maps, variable, Run.open(folder.parent))
    names = [name for name in ("forecast", "lower", "upper", "usual") if name in maps]
    means = pd.DataFrame({name: regional_mean(maps[name]).to_series() for name in names})
    dates = pd.DatetimeIndex(means.index).strftime("%Y-%m" if step == "month" else "%Y-%m-%d")
    ends = dict.fromkeys(dates[[0, -1]])
    span = " to ".join(map(month, ends) if step == "month" else ends)
    is_depth, name = unit.startswith("mm"), shown_name(variable)
    totals = means.sum(skipna=False) if is_depth else means.mean()
    amount = (
        f"{number(totals['forecast'])} mm in all" if is_depth else f"{rough(totals['forecast'])} on average"
    )
    if "usual" in means:
        amount += f", against a usual {number(totals['usual']) if is_depth else rough(totals['usual'])}"
        amount += " mm" * is_depth

    decimals, within = 1 if is_depth else 2, f" ({unit})" * bool(unit)
    write = partial(number, decimals=decimals)
    columns: Columns = {
        "date": (capital(step), str),
        "forecast": (f"Forecast{within}", write),
        "lower": (f"{level:.0%} interval from", write),
        "upper": (f"{level:.0%} interval to", write),
    }
    if "usual" in means:
        means["anomaly"] = means["forecast"] - means["usual"]
        anomaly = partial(signed, decimals=decimals)
        columns = {
            **columns,
            "usual": (f"Usual{within}", write),
            "anomaly": ("Forecast minus usual", anomaly),
        }
    caption = (
        f"The forecast of the region's mean {name}. The interval is that of a typical cell, not of the mean."
    )
    table = Table.of(means.assign(date=dates), caption, columns)
    chart = Figure.of(
        regional_chart(means, name, unit, level),
        f"The forecast of {name} over the region. The band is a typical cell's interval.",
        table.csv,
    )
    caption = "The first, middle and last of the forecast's maps. Each row has one colour scale."
    drawn = Figure.of(forecast_maps(maps, variable, step), caption)
    return f"For {span}, the region's {name} is forecast at {amount}.", [chart, table, drawn]


def _with_usual(maps: xr.Dataset, variable: str, run: Run) -> xr.Dataset:
    """Add each calendar month's mean up to the forecast's origin, if the run maps that variable."""
    with run.dataset as record:
        if variable not in record or record[variable].shape[1:] != maps["forecast"].shape[1:]:
            return maps
        past = record[variable].sel(time=slice(maps.attrs["origin"]))
        months = past.indexes["time"].month
        usual, _ = map_series(partial(_mean_year, months), [past], np.ones(past.shape[1:]))
        return maps.assign(usual=(maps["forecast"].dims, usual[maps.indexes["time"].month - 1]))


def _mean_year(months: pd.Index, areas: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return calendar_means(values, months), np.zeros(1)


def _skill(scores: pd.DataFrame, step: str) -> str:
    def ahead(lead: int) -> str:
        return f"{lead} {step}{'s' * int(lead != 1)} ahead"

    first = scores.iloc[0]
    if not first["skill"] >= USEFUL_SKILL:
        return f"In the backtest it was no clear gain over the usual season, even {ahead(first['lead'])}."
    useful = int((scores["skill"] >= USEFUL_SKILL).cummin().sum())
    fading = f"; by {ahead(scores['lead'].iloc[useful])} the gain has faded" if useful < len(scores) else ""
    return (
        f"In the backtest its error {ahead(first['lead'])} was {percent(first['skill'])} smaller than that "
        f"of the usual season{fading}."
    )


def _score_columns(unit: str, step: str) -> Columns:
    return {
        "model": ("Model", capital),
        "lead": (f"Lead ({step}s)", number),
        "rmse": ("RMSE" + f" ({unit})" * bool(unit), rough),
        "r2": ("R²", partial(number, decimals=2)),
        "skill": ("Skill", partial(number, decimals=2)),
        "picp": ("Share inside the interval", percent),
    }
