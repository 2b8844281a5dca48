"""Whether stations improve a grid of weather, and the grid improves the stations."""

import numpy as np
import pandas as pd

from gridet.mapping import Run
from gridet.mapping.model.features import Features
from gridet.mapping.weather.blend import Blend
from gridet.validation.holdout import fold_numbers, score_row


def compare_sources(run: Run, folds: int) -> pd.DataFrame:
    """The RMSE at stations held out of the `blend`, the `grid` alone and the `stations` alone.

    There is a row for each variable that the stations measure, and one for the station model's `et`.
    """
    blend, config = run.baseline.weather, run.settings
    assert isinstance(blend, Blend)
    truth = {"et": np.where(blend.measured, blend.values["et"], np.nan), **blend.gauges}
    estimates = {
        (name, source): np.full(blend.measured.shape, np.nan)
        for name in truth
        for source in ("blend", "grid", "stations")
    }
    fold_of = fold_numbers(len(blend.names), folds, config.seed)
    for unseen in (fold_of == fold for fold in np.unique(fold_of)):
        rest, places = blend.only(~unseen).fitted(config.baseline), blend.stations.take(unseen)
        for source, weather in (("blend", rest), ("grid", rest.grid), ("stations", rest.stations_alone)):
            features = Features(weather.at(places), config.model, config.baseline, forest=run.forest)
            for name in truth:
                estimates[name, source][:, unseen] = features["model_et" if name == "et" else name]
    rows, steps = [], run.baseline.period.mapped
    for name, measured in truth.items():
        own = {source: values[steps] for (key, source), values in estimates.items() if key == name}
        scored = np.isfinite(measured[steps] + sum(own.values()))
        scores = {
            source: score_row(measured[steps][scored], values[scored])["rmse"]
            for source, values in own.items()
        }
        rows.append({"variable": name, **scores, "months": int(scored.sum())})
    return pd.DataFrame(rows)
