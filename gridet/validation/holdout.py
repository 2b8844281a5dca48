"""Whole stations held out, with their weather interpolated from the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridet.analysis.statistics.scores import Moments
from gridet.errors import InputError
from gridet.forest import Forest, train_forest
from gridet.forest.rows import TrainingRows
from gridet.mapping import Run
from gridet.mapping.model.features import Features, forest_et
from gridet.mapping.model.training import station_rows
from gridet.mapping.model.uncertainty import fit_gridding_factor, gridding_error
from gridet.mapping.weather.network import FEWEST_STATIONS, Network
from gridet.progress import track
from gridet.stations import filled_share

# More trees than this change a score by under 1%.
MOST_TREES = 100
INTERPOLATED = ("precip", "tmean", "rh", "wind", "pressure", "radiation", "epa")
METHODS = {
    "forest": "forest, stations held out",
    "model_et": "station model on interpolated weather",
    "idw_et": "IDW of station ET",
}
MOST_FILLED = 0.11  # three days of any month
ESTIMATED_AS = {"rh": "vapour_pressure"}


@dataclass(frozen=True)
class HeldOut:
    """`estimates` holds (month, station) arrays, each station's from a fold that never saw it."""

    run: Run
    estimates: dict[str, np.ndarray]

    def months(self) -> pd.DataFrame:
        """A row for each scored station and month."""
        network = _mapped(self.run)
        known = np.isfinite(network.values["et"] + sum(self.estimates[name] for name in METHODS))
        steps, stations = np.nonzero(known & _scorable(self.run, "precip")[0])
        columns = {name: self.estimates[name][steps, stations] for name in (*METHODS, "gridding_error")}
        place = {"station": network.names[stations], "date": network.times[steps]}
        return pd.DataFrame(place | {"station_et": network.values["et"][steps, stations]} | columns)

    def interpolation(self) -> pd.DataFrame:
        """The score of each variable's interpolation."""
        rows = []
        for name in INTERPOLATED:
            scored, estimated = _scorable(self.run, name)
            scores = score_row(_mapped(self.run).values[name][scored], self.estimates[name][scored])
            rows.append({"variable": name} | scores | {"estimated": estimated})
        return pd.DataFrame(rows)


def fold_numbers(stations: int, folds: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(stations) % folds


def score_row(observed: np.ndarray | pd.Series, predicted: np.ndarray | pd.Series) -> dict[str, float]:
    moments = Moments.of(np.asarray(observed), np.asarray(predicted), None)
    scores = {"rmse": moments.rmse, "mae": moments.mae, "bias": moments.bias, "r2": moments.nse}
    return {name: float(value) for name, value in scores.items()} | {"months": int(moments.count)}


def forest_for(run: Run, rows: TrainingRows) -> Forest:
    """A forest made as the run's was: trained on these rows, unless the run borrowed its own."""
    config = run.settings
    if config.saved_forest:
        return run.forest
    settings = config.forest.model_copy(update={"trees": min(config.forest.trees, MOST_TREES)})
    return train_forest(rows.features, rows.labels, settings, config.seed)


def hold_out_stations(run: Run, folds: int) -> HeldOut:
    """Make the map again without each fold of stations: baseline, interpolation, forest and interval."""
    network, period, config = run.baseline.weather, run.baseline.period, run.settings
    count = len(network.names)
    if count < (needed := 2 if config.gridded_weather else FEWEST_STATIONS + 1):
        raise InputError(f"{run} has {count} stations, and holding one out needs {needed}.")
    folds = min(folds, count)
    fold_of = fold_numbers(count, folds, config.seed)
    # Only the paper's forest learns from the stations.
    fixed = run.forest if config.saved_forest or config.map.features == "physical" else None
    names = (*METHODS, "gridding_error", *INTERPOLATED)
    estimates = {name: np.full(network.values["et"].shape, np.nan, np.float32) for name in names}
    for fold in track(range(folds), "Holding out stations"):
        unseen = fold_of == fold
        rest = network.only(~unseen).fitted(config.baseline)
        forest = fixed or forest_for(run, station_rows(rest, config))
        features = Features(
            rest.at(network.stations.take(unseen)), config.model, config.baseline, forest=forest
        )
        factor = fit_gridding_factor(rest, config, fixed)
        own = {
            "forest": forest_et(forest, features),
            "idw_et": features["et"],
            "gridding_error": gridding_error(features, factor),
        }
        for name in names:
            estimates[name][:, unseen] = own[name] if name in own else features[name]
    return HeldOut(run, {name: values[period.mapped] for name, values in estimates.items()})


def _mapped(run: Run) -> Network:
    return run.baseline.weather.during(run.baseline.period.mapped)


def _scorable(run: Run, variable: str) -> tuple[np.ndarray, bool]:
    """The (month, station) values of `variable` to score, and whether they are estimates.

    Filled values come from the neighbours and estimates are smooth, so either would flatter every method.
    Estimates are scored only where nothing was measured.
    """
    network, step = _mapped(run), run.record["used"]["station_step"]

    def share(name: str, action: str) -> np.ndarray:
        return filled_share(run.changes, name, step, network.times, network.names, (action,))

    filled, estimated = share(variable, "filled"), share(ESTIMATED_AS.get(variable, variable), "estimated")
    known = np.isfinite(network.values[variable])
    if (measured := known & (filled + estimated <= MOST_FILLED)).any():
        return measured, False
    return known & (filled <= MOST_FILLED), True
