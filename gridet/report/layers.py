"""The layers of the map that readers explore."""

from typing import Any

import numpy as np
import pandas as pd

from gridet.mapping import Run
from gridet.mapping.run.means import LAND_COVER
from gridet.output.styles import Classes, Diverging, Sequential, Style
from gridet.report.overview import Overview
from gridet.report.thinning import Thinned, pack

# A share of the rain that varies by less than this makes no map.
LEAST_PERCENT = 0.5


def explored_layers(run: Run, overview: Overview, cells: Thinned) -> dict[str, dict[str, Any]]:
    """Each layer's name, values and key. A `timed` one has a map for each step of the region's series.

    Those that an older run lacks, or that would be blank, are left out.
    """
    folder, total = run.folder / "geotiff", total_unit(run)

    def stored(name: str) -> np.ndarray:
        return cells.read(folder / f"{name}.tif")[0][0]

    def has(name: str) -> bool:
        return (folder / f"{name}.tif").exists()

    steps, mean, balance = _steps(run, overview, cells), stored("et_mean"), stored("rain_minus_et")
    unit = "mm a year" if overview.yearly else "mm a month"
    layers = {"steps": layer("ET", steps, Sequential(unit)) | {"timed": True}}
    if overview.yearly:  # the page subtracts the mean, which halves the file
        anomaly = key(steps - mean, Diverging(unit))
        layers["anomaly"] = {"name": "ET minus its mean", "timed": True, **anomaly}
    layers["rain"] = layer("Mean rain", mean + balance, Sequential(total))
    layers["balance"] = layer("Mean rain minus ET", balance, Diverging(total))
    if has("rain_minus_et_lower"):
        lower, upper = stored("rain_minus_et_lower"), stored("rain_minus_et_upper")
        layers["balance"]["interval"] = [pack(lower), pack(upper)]
        width = Sequential(f"{total}, across the 90% interval", ramp="heat")
        layers["doubt"] = layer("Doubt in rain minus ET", upper - lower, width)
    if np.nansum(extra := stored("extra_water")) > 0:
        layers["extra"] = layer("Mean other water", extra, Sequential(total, low=0, ramp="purple"))
    if has("irrigated") and np.nansum(irrigated := 100 * stored("irrigated")) > 0:
        layers["irrigated"] = layer("Irrigated land", irrigated, Sequential("%", low=0, ramp="green"))
    if has("landcover"):
        layers["landcover"] = layer("Commonest land cover", stored("landcover"), LAND_COVER)
    return layers | _rain_layers(run, cells)


def total_unit(run: Run) -> str:
    """The unit of a run's mean totals, which span less than a year if it lacks a calendar month."""
    months = run.record["summary"].get("months_in_mean", 12)
    return "mm a year" if months == 12 else f"mm in {months} months"


def layer(name: str, values: np.ndarray, style: Style) -> dict[str, Any]:
    return {"name": name, "values": pack(values), **key(values, style)}


def key(values: np.ndarray, style: Style) -> dict[str, Any]:
    if isinstance(style, Classes):
        return {"classes": {code: words for code, *words in style.entries() if code in values}}
    stops, colours = zip(*style.fitted(values).stops(), strict=True)
    return {"low": stops[0], "high": stops[-1], "colours": colours, "unit": style.unit}


def _steps(run: Run, overview: Overview, cells: Thinned) -> np.ndarray:
    name = "et_annual.tif" if overview.yearly else "et_monthly.tif"
    bands, labels = cells.read(run.folder / "geotiff" / name)
    steps = pd.DataFrame(bands, labels).reindex(overview.series.index).to_numpy(copy=True)
    steps[overview.filled_steps] = np.nan
    return steps


def _rain_layers(run: Run, cells: Thinned) -> dict[str, dict[str, Any]]:
    """How well the rain is known in each cell, and how much of it was not measured."""
    layers: dict[str, dict[str, Any]] = {}
    if (means := run.means) is None:
        return layers
    if "precip_doubt" in means and np.nansum(doubt := means["precip_doubt"].values[cells.cells]) > 0:
        style = Sequential("% of mean rain, as its 90% margin", ramp="heat")
        layers["rain_doubt"] = layer("Doubt in the rain", 100 * np.expm1(doubt), style)
    for name, words in {"filled": "Filled rain", "reanalysis": "Rain from reanalysis"}.items():
        if name in means and 100 * (means[name].max() - means[name].min()) >= LEAST_PERCENT:
            shares = 100 * means[name].values[cells.cells]
            layers[name] = layer(words, shares, Sequential("% of the months' rain", low=0, ramp="heat"))
    return layers
