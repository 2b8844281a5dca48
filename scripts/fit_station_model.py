"""Fit the station model to flux towers, and print its scores on towers held out.

    python scripts/fit_station_model.py ../shared/data/towers [--write]

The folder holds weather.csv, a monthly station table with NDVI, and measured.csv with station, date, cover,
et and et_closed. --write stores the result in gridet/physics/fitted.json.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize

from gridet.analysis.calibration.fitting import fit, fits_without, folds, held_out
from gridet.analysis.calibration.sites import Sites
from gridet.physics import ActualET, ModelSettings, greenness, seasonal_ndvi, years
from gridet.physics.error import half_width
from gridet.physics.fitted import FITTED, FITTED_FILE
from gridet.stations import prepare_weather, read_stations
from gridet.tables.plain import read_table
from gridet.tables.towers import read_towers, tower_et

# Round guesses. Starting from the shipped values would leak every tower into every fold.
START = {
    "beta_green": 1.0,
    "beta_sparse": 0.3,
    "beta_soil": 0.3,
    "warmth": 0.01,
    "advection": 0.2,
    "ground_heat": 1.0,
    "interception": 0.5,
    "top_store": 100.0,
    "deep_store": 700.0,
    "air_feedback": 1.0,
    "rain_overlap": 0.0,
}
# Each with its guess and limits.
GREENNESS = {
    "half_warm": (10, -10, 25),
    "warm_spread": (5, 1, 20),
    "rain_memory": (0.5, 0, 1),
    "half_moist": (0.5, 0.01, 5),
    "bend": (1, 0.2, 3),
    "lushest": (0.8, 0.5, 1),
    "half_lush": (0.2, 0.01, 2),
}
SPARSE = "rain, temperature, static NDVI"
SPARSE_COLUMNS = ["station", "date", "lon", "lat", "elevation", "precip", "tmean", "ndvi"]
COVERAGE = 0.9


def load(folder: Path) -> tuple[Sites, Sites]:
    """The towers with all their weather, and with only rain and temperature."""
    towers = read_towers(folder / "measured.csv")
    towers = towers.assign(et=tower_et(towers))
    weather = read_table(folder / "weather.csv")
    full, sparse = (
        Sites.of(prepare_weather(read_stations(table)).monthly, towers)
        for table in (folder / "weather.csv", weather[SPARSE_COLUMNS])
    )
    cover = read_table(folder / "measured.csv").groupby("station")["cover"].first()
    dry = full.dry & ~cover[full.names].isin(["CRO", "WET"]).to_numpy()
    return replace(full, dry=dry), replace(sparse, dry=dry)


def with_ndvi(sites: Sites, ndvi: np.ndarray) -> Sites:
    return replace(sites, inputs=sites.inputs | {"ndvi": ndvi})


def with_static_ndvi(sites: Sites) -> Sites:
    ndvi, climate = sites.inputs["ndvi"], {name: sites.inputs[name] for name in ("tmean", "precip", "epa")}
    low, high = np.fmin.reduce(ndvi), np.fmax.reduce(ndvi)
    return with_ndvi(sites, seasonal_ndvi(months=sites.months, low=low, high=high, **climate))


def fit_greenness(sites: Sites) -> dict[str, float]:
    """The shape of NDVI's seasonal course. It is fitted to NDVI, and never sees ET."""
    names = ("ndvi", "tmean", "precip", "epa")
    ndvi, tmean, precip, epa = (
        years.calendar_means(sites.inputs[name], sites.months.month) for name in names
    )
    low, high = np.fmin.reduce(ndvi), np.fmax.reduce(ndvi)

    def misfit(values: np.ndarray) -> np.ndarray:
        shape = dict(zip(GREENNESS, values, strict=True))
        courses = [greenness.ndvi_cycle(least, high, tmean, precip, epa, shape) for least in (low, None)]
        courses.append(greenness.natural_cycle(tmean, precip, epa, shape))
        return np.nan_to_num((np.array(courses) - ndvi) * np.sqrt(1 + sites.dry)).ravel()

    guess, least, most = np.transpose(list(GREENNESS.values()))
    values = least_squares(misfit, guess, bounds=(least, most)).x
    return dict(zip(GREENNESS, values.round(2).tolist(), strict=True))


def fit_error(errors: np.ndarray, terms: np.ndarray) -> list[float]:
    """Quantile regression of the absolute errors on `terms`: et, epa and extra_water."""

    def pinball(coefficients: list[float]) -> float:
        over = errors - half_width(coefficients, *terms)
        return np.maximum(COVERAGE * over, (COVERAGE - 1) * over).mean()

    limits = [(2, None), (0, 1), (0, 1)]
    found = minimize(pinball, [5, 0.2, 0.05], method="Nelder-Mead", bounds=limits)
    return found.x.round(3).tolist()


def interval(
    cases: dict[str, tuple[Sites, ActualET]], fold: np.ndarray
) -> tuple[list[float], dict[str, np.ndarray]]:
    """One interval for all the cases, and for each case the months that it covers when held out."""
    errors = np.array([np.abs(result.et - sites.observed) for sites, result in cases.values()])
    terms = np.array(
        [[result.et, sites.inputs["epa"], result.extra_water] for sites, result in cases.values()]
    )
    terms, known = terms.swapaxes(0, 1), np.isfinite(errors)
    covered = np.full(errors.shape, np.nan)
    for number in np.unique(fold):
        seen, unseen = known & (fold != number), known & (fold == number)
        covered[unseen] = errors[unseen] <= half_width(
            fit_error(errors[seen], terms[:, seen]), *terms[:, unseen]
        )
    return fit_error(errors[known], terms[:, known]), dict(zip(cases, covered, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()

    full, sparse = load(arguments.folder)
    FITTED["greenness"].update(fit_greenness(full))
    start, names = ModelSettings.parse(START), list(START)
    fold, _ = folds(full)
    fits = fits_without(full, fold, start, names)
    inputs = {
        "all": full,
        "static NDVI": with_static_ndvi(full),
        "no NDVI": with_ndvi(full, full.inputs["ndvi"] * np.nan),
        SPARSE: with_static_ndvi(sparse),
    }
    paper = ModelSettings.paper()
    methods = {
        "bc2021": {name: (inputs[name], inputs[name].run(paper)) for name in ("all", SPARSE)},
        "gridet": {name: (sites, held_out(sites, fold, fits)) for name, sites in inputs.items()},
    }
    tables = {}
    for method, cases in methods.items():
        FITTED["error"][method], covered = interval(cases, fold)
        for name, (sites, result) in cases.items():
            coverage = [np.nanmean(covered[name]), np.nanmean(covered[name][:, sites.dry])]
            tables[method, name] = sites.scores(result.et).assign(coverage=coverage).set_index("sites")
    print(pd.concat(tables, names=["method", "inputs"]).round(3).to_string())

    each = full.scores(methods["gridet"]["all"][1].et, by_tower=True).drop(columns="towers")
    steady = np.sqrt(np.average(each["bias"] ** 2, weights=each["months"]))
    print(f"\nRoot mean square of the towers' own biases: {steady:.1f} mm a month. The worst towers:")
    print(each.nlargest(6, "rmse").round(1).to_string(index=False))

    FITTED["model"] = fit(full, start, names).model_dump(include=set(names))
    text = json.dumps(FITTED, indent=2)
    print(f"\n{text}")
    if arguments.write:
        FITTED_FILE.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
