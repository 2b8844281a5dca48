"""The whole explanation of a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError
from gridet.explain.drivers import RAW, driver_of
from gridet.explain.effects import driver_importance, explanation, importance, seasonal_contributions
from gridet.explain.imitation import imitate
from gridet.explain.maps import driver_maps, sample_months
from gridet.mapping import Run, RunLike
from gridet.parallel import execution
from gridet.physics import TowerForest

if TYPE_CHECKING:
    import shap

CAUTION = (
    "SHAP explains the model, not nature. Drivers that move together, such as temperature, radiation and "
    "NDVI, share the credit."
)
# Below this R², the imitation is too unlike the map to speak for it.
FAITHFUL = 0.8


@dataclass(frozen=True)
class Explained:
    """What `explain_run` finds. Contributions are in mm a month.

    `forest` explains the run's forest on all its training rows, which `forest_rows` names. `raw`,
    `main_effects` and `maps` are in terms of raw drivers. They come from the same forest if it has no
    derived features, and `fidelity` is then `None`. Otherwise they come from an imitation of the map,
    `raw_rows` is a sample of the map's cells and months, and `fidelity` holds the held-out scores.
    """

    title: str
    forest: "shap.Explanation"
    forest_rows: pd.DataFrame
    raw: "shap.Explanation"
    raw_rows: pd.DataFrame
    main_effects: "shap.Explanation"
    maps: xr.Dataset
    fidelity: dict[str, float] | None
    notes: tuple[str, ...]

    @property
    def drivers(self) -> pd.DataFrame:
        """How much rain, temperature, vegetation and the rest matter, largest first."""
        return driver_importance(self.raw, self.raw_rows["date"])

    @property
    def features(self) -> pd.DataFrame:
        """Each feature's importance and change of sign, in any imitation and in the forest."""
        main = importance(self.main_effects).set_index("feature")[["mean_abs_shap", "sign_change"]]
        main.columns = pd.Index(["mean_abs_main_effect", "main_effect_sign_change"])
        tables = {
            "forest" if self.fidelity is None else "imitation": importance(self.raw).join(main, on="feature")
        }
        tables.setdefault("forest", importance(self.forest))
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)


def explain_run(
    run: RunLike,
    *,
    months: int = 24,
    sample: int = 1000,
    map_trees: int = 100,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Explained:
    """Each driver's contribution to a run's ET, in mm a month.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        months: How many months the maps average over.
        sample: The rows behind the main effects.
        map_trees: The most trees behind the maps.
        workers: Threads to use. By default, all cores.
        scheduler: The address of a dask cluster.
    """
    if min(months, sample, map_trees) < 1:
        raise InputError("months, sample and map_trees must each be 1 or more.")
    run = Run.of(run)
    training = run.training_rows
    label = "correction" if isinstance(run.forest, TowerForest) else "et"
    forest_rows = pd.DataFrame({"station": training.station, "date": training.date, label: training.labels})
    if run.settings.saved_forest:  # it never saw these labels
        forest_rows[label] = run.forest.predict(training.features)
    with execution(workers, scheduler):
        of_forest = explanation(run.forest, training.features)
        if "derived" in map(driver_of, run.forest.feature_names):
            imitation = imitate(run)
            model, rows, fidelity = imitation.forest, imitation.rows, imitation.fidelity
            raw, raw_rows = explanation(model, rows), rows.drop(columns=list(model.feature_names))
        else:
            model, rows, fidelity = run.forest, training.features, None
            raw, raw_rows = of_forest, forest_rows
        some = rows.sample(min(sample, len(rows)), random_state=run.settings.seed)
        main_effects = explanation(model, some, main_effects=True)
        chosen, seasons = (
            sample_months(_months_with_et(run), months),
            seasonal_contributions(raw, raw_rows["date"]),
        )
        maps = driver_maps(run, model.first_trees(map_trees), chosen, seasons)
    notes = _notes(run, raw, fidelity, maps, model.tree_count)
    maps.attrs["comment"] = " ".join(notes)
    return Explained(
        run.record["title"], of_forest, forest_rows, raw, raw_rows, main_effects, maps, fidelity, notes
    )


def _months_with_et(run: Run) -> pd.DatetimeIndex:
    mapped = run.dataset["et"].notnull().any(("y", "x"))
    return pd.DatetimeIndex(mapped["time"][mapped.values])


def _notes(
    run: Run, raw: "shap.Explanation", fidelity: dict[str, float] | None, maps: xr.Dataset, trees: int
) -> tuple[str, ...]:
    notes = [CAUTION]
    if run.settings.saved_forest:
        notes.append(
            f"The forest is borrowed from {run.input_names['saved_forest'][0]}. It is explained on "
            "this run's rows, against the mean of the rows that trained it."
        )
    if fidelity is not None:
        notes.append(
            "The run's forest needs the station model, so drivers come from a second forest that imitates "
            "the map from weather, NDVI, elevation and land. On held-out data it has an RMSE of "
            f"{fidelity['rmse']:.1f} mm a month and an R² of {fidelity['r2']:.2f}."
        )
        if {"r2_anomaly", "r2_cell_anomaly"} <= fidelity.keys():
            notes[-1] += (
                f" R² is {fidelity['r2_anomaly']:.2f} with the region's seasons taken out, and "
                f"{fidelity['r2_cell_anomaly']:.2f} for a cell's departures from its own usual months."
            )
        if not fidelity["r2"] >= FAITHFUL:
            notes.append("That is a poor imitation, so read its ranking as rough.")
    months = maps.attrs["months"].split()
    some_trees = f", with {maps.attrs['trees']} of the {trees:,} trees" * (maps.attrs["trees"] < trees)
    notes.append(f"Maps are means over {len(months)} months from {months[0]} to {months[-1]}{some_trees}.")
    constant = [name for name in RAW if fidelity is not None and name not in raw.feature_names]
    constant += [
        name for name, values in zip(raw.feature_names, raw.data.T, strict=True) if not np.ptp(values)
    ]
    if constant:
        notes.append(f"What is constant in this run, or nearly so, gets no credit: {', '.join(constant)}.")
    if estimated := [name for name in ("humidity", "radiation") if name in run.record["estimated"]]:
        notes.append(
            f"Where {' or '.join(estimated)} was estimated, its credit belongs to what it was estimated from."
        )
    if run.record["used"]["ndvi"].startswith("static"):
        notes.append(
            "NDVI is static, and its seasons follow warmth and moisture, so vegetation's share includes them."
        )
    return tuple(notes)
