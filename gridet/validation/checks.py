"""Every test of a run, as tables."""

from pathlib import Path

import pandas as pd

from gridet.grid.vectors.features import Vectors
from gridet.mapping import Run, RunLike
from gridet.physics import TowerForest
from gridet.tables import TableSettings
from gridet.validation.balance import water_balance
from gridet.validation.holdout import METHODS, hold_out_stations, score_row
from gridet.validation.imitation import hyperparameter_curves, random_split
from gridet.validation.sources import compare_sources

RANDOM_SPLIT = "forest, random split"


def validate(
    run: RunLike,
    *,
    folds: int = 10,
    curves: bool = False,
    runoff: Path | str | pd.DataFrame | pd.Series | None = None,
    basin: Vectors | None = None,
    table: TableSettings | None = None,
) -> dict[str, pd.DataFrame]:
    """Tables of `scores`, `stations`, `held_out` and `interpolation`; on request, `curves` and `balance`.

    Scores are in mm a month against the station model's own ET, so they hold the error of gridding alone.
    Stations beside gridded weather add `sources`. A run without stations has only the tables on request.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        folds: The groups in which stations are held out.
        curves: Also score the forest against each hyperparameter.
        runoff: A table of `date` or `year`, with `runoff` in mm a row or `discharge` in m3/s.
        basin: The polygon that the runoff drains. By default, the whole region.
        table: How to read `runoff`.
    """
    run = Run.of(run)
    tables = {"balance": water_balance(run, runoff, basin, table)} if runoff is not None else {}
    if curves:
        tables["curves"] = hyperparameter_curves(run, folds)
    if not run.record["used"]["stations"]:
        return tables
    if run.settings.gridded_weather:
        tables["sources"] = compare_sources(run, folds)
    held_out = hold_out_stations(run, folds)
    months = held_out.months()
    scores = [
        {"method": label} | score_row(months["station_et"], months[name]) for name, label in METHODS.items()
    ]
    scores[0]["coverage"] = (
        (months["forest"] - months["station_et"]).abs() <= months["gridding_error"]
    ).mean()
    if not isinstance(run.forest, TowerForest):
        scores.append({"method": RANDOM_SPLIT} | random_split(run))
    stations = [
        {"station": name} | score_row(rows["station_et"], rows["forest"])
        for name, rows in months.groupby("station")
    ]
    return {
        "scores": pd.DataFrame(scores),
        "stations": pd.DataFrame(stations),
        "held_out": months,
        "interpolation": held_out.interpolation(),
        **tables,
    }
