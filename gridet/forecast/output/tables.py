"""What a forecast or a backtest gives."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from gridet.forecast.models.model import HINDCAST, Model
from gridet.forecast.series.problem import Problem
from gridet.timesteps import Step

WEIGHED = ("hybrid", "ridge", "persistence", "outlook")
SHOWN_LEADS = {"day": (0, 1, 5, 7, 10), "month": (0, 1, 3, 6, 12)}


@dataclass
class ForecastTables:
    """Each table and dataset is the file of that name; what was not asked for is None.

    A table has a `station` column if there are several. For a stack, `backtest` holds the cells that the
    models were trained on, and is not written. `history` is the end of the record, for the figure.
    """

    variable: str
    step: Step
    level: float
    unit: str = ""
    from_rain: bool = False
    forecast: pd.DataFrame | xr.Dataset | None = None
    weights: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
    station_scores: pd.DataFrame | None = None
    backtest: pd.DataFrame | None = None
    holdout: pd.DataFrame | None = None
    correlations: pd.DataFrame | None = None
    search: pd.DataFrame | None = None
    skill: xr.Dataset | None = None
    history: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)

    def comparison(self) -> pd.DataFrame:
        """RMSE of each model at a few leads, with any hindcast beside the honest score."""
        assert self.scores is not None
        scores = self.scores
        if self.station_scores is not None and self.station_scores["station"].nunique() <= 3:
            scores = self.station_scores
        scores = scores[scores["lead"].isin([*SHOWN_LEADS[self.step], scores["lead"].max()])]
        kind = np.where(scores["model"].str.endswith(HINDCAST), "hindcast ", "lead ")
        scores = scores.assign(
            model=scores["model"].str.removesuffix(HINDCAST), column=kind + scores["lead"].astype(str)
        )
        keys = [name for name in ("station", "model") if name in scores]
        return scores.pivot_table("rmse", keys, "column", sort=False, observed=True).reset_index()


def weight_rows(model: Model, problem: Problem) -> pd.DataFrame:
    """What the default model gives to each of its parts. Other models have no rows."""
    if not model.weights:
        return pd.DataFrame()
    parts = {name: model.weights[name] for name in WEIGHED if name in model.weights}
    rest = np.round(1 - np.sum(list(parts.values()), axis=0), 9) + 0
    return pd.DataFrame({"lead": np.asarray(problem.leads), **parts, "climatology": rest})


def search_rows(model: Model) -> pd.DataFrame:
    """The settings that a grid search chose."""
    rows = [(model.label, *choice) for choice in model.options.items()]
    return pd.DataFrame(rows, columns=["model", "setting", "value"])


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame | None:
    frames = [frame for frame in frames if len(frame)]
    return pd.concat(frames, ignore_index=True) if frames else None
