"""A second forest that learns the finished map from raw drivers alone.

The default forest only corrects the station model, so its SHAP values say little about what drives ET.
This one has only the weather and the land to go on.
"""

from dataclasses import dataclass

import dask
import dask.array as da
import numpy as np
import pandas as pd

from gridet.analysis.statistics.scores import nse, rmse
from gridet.explain.drivers import RAW, feature_grids
from gridet.forest import Forest, ForestSettings, train_forest
from gridet.forest.trees import Trees, join_trees
from gridet.mapping import Run

# Many small trees, because the credit among related drivers swings with each tree's first splits.
ROUNDS, TREES_A_ROUND = 12, 4
# How many times over, at most, a round is asked to make up what the earlier ones missed.
MOST_PUSH = 8
ROWS_A_TREE = 5000
LEAVES_A_TREE = 625
CELLS = 500
TRAINING_ROWS = 20_000
EXPLAINED_ROWS = 5000
HELD_OUT_ONE_IN = 5
# Interpolating a constant leaves rounding noise, which differs by cell and so could stand in for position.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Imitation:
    """`rows` is a random sample of the map: date, lon, lat, et and the features."""

    forest: Forest
    rows: pd.DataFrame
    fidelity: dict[str, float]


def imitate(run: Run) -> Imitation:
    random = np.random.default_rng(run.settings.seed)
    table = _sample_cells(run, random)
    size = table[list(RAW)].abs().max()
    varies = table[list(RAW)].max() - table[list(RAW)].min() > ROUNDING * size
    names = list(varies.index[varies])

    years = table["date"].dt.year
    new_time = _hold_out(years if years.nunique() >= HELD_OUT_ONE_IN else table["date"], random)
    if table["cell"].nunique() >= HELD_OUT_ONE_IN:
        new_place = _hold_out(table["cell"], random)
        learned, tested = ~new_time & ~new_place, new_time & new_place
    else:
        learned, tested = ~new_time, new_time
    training = _sample(table[learned], TRAINING_ROWS, random)
    forest = _grow(training[names], training["et"].to_numpy(), run.settings.seed)

    mapped, imitated = table.loc[tested, "et"].to_numpy(), forest.predict(table[tested])
    fidelity = {
        "r2": float(nse(mapped, imitated)),
        "rmse": float(rmse(mapped, imitated)),
        "rows": len(mapped),
    }
    month = table["date"].dt.month
    # The seasons alone give a high R², so it is also taken without the region's, and each cell's own.
    for name, groups in {"r2_anomaly": [month], "r2_cell_anomaly": [month, table["cell"]]}.items():
        usual = table.groupby(groups)["et"].transform("mean")[tested].to_numpy()
        if np.isfinite(score := float(nse(mapped - usual, imitated - usual))) and years.nunique() > 1:
            fidelity[name] = score
    rows = _sample(table, EXPLAINED_ROWS, random)[["date", "lon", "lat", "et", *names]]
    return Imitation(forest, rows.reset_index(drop=True), fidelity)


def _grow(rows: pd.DataFrame, et: np.ndarray, seed: int) -> Forest:
    """Trees in rounds, each leaning against the errors of the mean so far. The first ones alone still serve.

    A plain forest spends its splits on seasons and places, and blurs what sets one year apart from another.
    """
    trees: list[tuple[np.ndarray, np.ndarray]] = []
    mean = np.zeros(len(rows))
    for done in range(ROUNDS):
        labels = et + min(done, MOST_PUSH) * (et - mean)
        forest = train_forest(rows, labels, _settings(len(rows)), seed * ROUNDS + done)
        mean += (forest.predict(rows) - mean) / (done + 1)
        trees += map(forest.trees.tree, range(forest.tree_count))
    single = (Trees(nodes, np.array([0, len(nodes)]), weights) for nodes, weights in trees)
    return Forest(join_trees(single, sum(len(nodes) for nodes, _ in trees)), forest.feature_names)


def _settings(rows: int) -> ForestSettings:
    drawn = min(rows, ROWS_A_TREE)
    leaf = max(1, drawn // LEAVES_A_TREE)
    return ForestSettings(
        trees=TREES_A_ROUND, max_features=0.5, max_depth=100, min_samples_leaf=leaf, sample_share=drawn / rows
    )


def _sample_cells(run: Run, random: np.random.Generator) -> pd.DataFrame:
    """Every month of some cells."""
    inside = np.flatnonzero(run.grid.inside)
    cells = np.sort(random.choice(inside, min(CELLS, len(inside)), replace=False))
    y, x = np.unravel_index(cells, run.grid.shape)
    grids = feature_grids(run, RAW)
    features, et = dask.compute(
        grids.data.vindex[:, y, x], da.asarray(run.dataset["et"].data).vindex[:, y, x]
    )
    months = grids["time"].values
    table = pd.DataFrame(features.reshape(-1, len(RAW)), columns=list(RAW))
    places = {"cell": cells, "lon": run.grid.lon[y, x], "lat": run.grid.lat[y, x]}
    table = table.assign(**{name: np.repeat(values, len(months)) for name, values in places.items()})
    return table.assign(date=np.tile(months, len(cells)), et=et.ravel()).dropna()


def _hold_out(groups: pd.Series, random: np.random.Generator) -> pd.Series:
    return groups.isin(random.permutation(groups.unique())[::HELD_OUT_ONE_IN])


def _sample(table: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    return table.sample(min(count, len(table)), random_state=random).sort_index()
