"""Fit the station model and its forest, and print their scores on towers and catchments held out.

    python scripts/fit_station_model.py ../shared/data/towers [--write]

--write stores the result in gridet/physics/fitted.json and gridet/data/towers.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import measured_et
import numpy as np
import pandas as pd
from measured_et import beside, with_irrigated, with_ndvi
from scipy.optimize import least_squares, minimize

from gridet.analysis.calibration.fitting import FOLDS, fit, folds
from gridet.analysis.calibration.growing import error_rows, grow
from gridet.analysis.calibration.sites import NEAR_KM, Sites
from gridet.forest.rows import TrainingRows
from gridet.physics import (
    Climate,
    Forcing,
    ModelSettings,
    Surface,
    TowerForest,
    greenness,
    seasonal_ndvi,
    years,
)
from gridet.physics.error import half_width
from gridet.physics.fitted import FITTED, FITTED_FILE
from gridet.physics.model import fit_and_step
from gridet.physics.other_water import LEAST_RATE, aridity, watered_rate
from gridet.physics.rain_fed import MonthBefore, demand_of
from gridet.physics.tower_forest import BUNDLED

# Round guesses. Starting from the shipped values would leak every tower into every fold.
START = {
    "beta_green": 1.0,
    "beta_sparse": 0.3,
    "beta_soil": 0.3,
    "warmth": 0.01,
    "advection": 0.2,
    "base_energy": 0.0,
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
PRODUCTS = ("gldas", "gleam", "era5_land", "openet")
COVERAGE = 0.9
# The share of each tower's own bias that the physics, and the forest, are not asked to match.
FORGIVEN, FORGIVEN_BY_FOREST = 0.5, 1.0
RESTRAINT = 250  # the parameters trade off against each other, and this keeps them near the guesses
# A catchment gives one number, so a few of its months serve. Leaks and diversions make the largest misfits.
EVERY_NTH_MONTH, CATCHMENT_WEIGHT, MOST_MISFIT = 17, 0.6, 0.25
# The mean of shallow random trees flattens what they learn, and larger labels restore it.
GAIN = 1.55
# Its terms let only fitted numbers ship.
NO_ROWS = ["Gucheng"]


@dataclass(frozen=True)
class Fit:
    settings: ModelSettings
    watered: dict[str, float]
    rows: TrainingRows
    forest: TowerForest

    def run(self, sites: Sites, forest_weight: float = 1) -> dict[str, np.ndarray]:
        FITTED["watered"].update(self.watered)
        settings = self.settings.model_copy(update={"forest_weight": forest_weight})
        run = fit_and_step(sites.months, Forcing(**sites.inputs), sites.surface, settings, None, self.forest)
        return {"et": run.actual.et} | run.other._asdict()


def is_irrigated(sites: Sites) -> np.ndarray:
    return np.nansum(sites.surface.irrigated, axis=0) > 0


def fit_physics(towers: Sites) -> ModelSettings:
    start = ModelSettings.parse(START | {"forest_weight": 0})
    return fit(
        towers.without(is_irrigated(towers) | (towers.surface.share("wetland") > 0)),
        start,
        list(START),
        FORGIVEN,
        RESTRAINT,
    )


def fit_all(towers: Sites, catchments: Sites, settings: ModelSettings) -> Fit:
    shipped = towers.without(towers.names.isin(NO_ROWS))
    rows = TrainingRows.join(
        [error_rows(shipped, settings, FORGIVEN_BY_FOREST), catchment_rows(catchments, settings)]
    )
    rows = replace(rows, labels=GAIN * rows.labels)
    return Fit(settings, fit_watered(towers, settings), rows, grow(rows))


def catchment_rows(catchments: Sites, settings: ModelSettings) -> TrainingRows:
    """Each catchment's long-term error, shared among its months as its ET is."""
    catchments = with_irrigated(catchments.only(catchments.counts > 0), 0)
    et = catchments.run(settings).et
    ratio = np.nanmean(catchments.observed, axis=0) / np.nanmean(et, axis=0)
    balanced = et * np.clip(ratio, 1 - MOST_MISFIT, 1 + MOST_MISFIT)
    rows = error_rows(replace(catchments, observed=balanced), settings)
    rows = rows.only(
        np.flatnonzero((np.argsort(np.lexsort((rows.date, rows.station))) % EVERY_NTH_MONTH) == 0)
    )
    return replace(rows, weights=np.full_like(rows.weights, CATCHMENT_WEIGHT))


def fit_watered(towers: Sites, settings: ModelSettings) -> dict[str, float]:
    """The rate of irrigated towers, how far 90% of their months lie from it, and what wetlands add."""
    rain_fed = with_irrigated(replace(towers, surface=Surface.unknown(len(towers.names))), 0).run(settings).et
    forcing = Forcing(**towers.inputs)
    climate = Climate.of(towers.months, forcing, np.isfinite(forcing.epa))
    forcing, arid = climate.in_gaps(towers.months, forcing), aridity(climate, towers.surface)
    before = MonthBefore(*(np.vstack([field[:1], field[:-1]]) for field in (forcing.tmean, forcing.ndvi)))
    demand = demand_of(forcing, before, settings)
    known, weights = np.isfinite(towers.observed), np.sqrt(towers.weights)

    def rate(bare: float, green: float, flooded: float = 0) -> np.ndarray:
        cover = demand.cover + flooded * (1 - demand.cover)
        return watered_rate(demand._replace(cover=cover), arid, {"bare": bare, "green": green})

    def best(model: Callable[..., np.ndarray], guess: list[float], chosen: np.ndarray) -> np.ndarray:
        def misfit(values: np.ndarray) -> np.ndarray:
            return ((np.maximum(model(*values), rain_fed) - towers.observed) * weights)[known & chosen]

        return least_squares(misfit, guess, diff_step=1e-3).x

    bare, green = best(rate, [0.3, 1.0], is_irrigated(towers))
    (flooded,) = best(partial(rate, bare, green), [0.3], towers.surface.share("wetland") > 0)
    errors = np.maximum(towers.observed, rain_fed) - np.maximum(rate(bare, green), rain_fed)
    doubt = np.nanquantile(
        (np.abs(errors) / (rate(bare, green) + LEAST_RATE))[:, is_irrigated(towers)], COVERAGE
    )
    found = {"bare": bare, "green": green, "flooded": flooded, "doubt": doubt}
    return {name: round(float(value), 3) for name, value in found.items()}


def catchment_folds(catchments: Sites, towers: Sites, tower_fold: np.ndarray) -> np.ndarray:
    """A group of catchments that comes near a tower shares its fold."""
    groups = catchments.groups()
    fold = groups % FOLDS
    near = np.linalg.norm(catchments.positions[:, None] - towers.positions, axis=-1) <= NEAR_KM
    for catchment, tower in np.argwhere(near):
        fold[groups == groups[catchment]] = tower_fold[tower]
    return fold


def held_out(
    sites: Sites, fold: np.ndarray, fits: list[Fit], forest_weight: float = 1
) -> dict[str, np.ndarray]:
    """Each site from the fit that never saw its fold."""
    runs = [each.run(sites.only(fold == number), forest_weight) for number, each in enumerate(fits)]
    order = np.argsort(np.argsort(fold, kind="stable"))
    return {name: np.hstack([run[name] for run in runs])[:, order] for name in runs[0]}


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
    cases: dict[str, tuple[Sites, dict[str, np.ndarray]]], fold: np.ndarray
) -> tuple[list[float], dict[str, np.ndarray]]:
    """One interval for all the cases, and for each case the months that it covers when held out."""
    errors = np.array([np.abs(run["et"] - sites.observed) for sites, run in cases.values()])
    terms = np.array([[run["et"], sites.inputs["epa"], run["inferred"]] for sites, run in cases.values()])
    terms, known = terms.swapaxes(0, 1), np.isfinite(errors)
    covered = np.full(errors.shape, np.nan)
    for number in np.unique(fold):
        seen, unseen = known & (fold != number), known & (fold == number)
        covered[unseen] = errors[unseen] <= half_width(
            fit_error(errors[seen], terms[:, seen]), *terms[:, unseen]
        )
    return fit_error(errors[known], terms[:, known]), dict(zip(cases, covered, strict=True))


def rmse(errors: np.ndarray, axis: int | None = None) -> np.ndarray:
    return np.sqrt(np.nanmean(errors**2, axis=axis))


def show(title: str, rows: dict) -> None:
    print(f"\n{title}\n{pd.DataFrame.from_dict(rows, orient='index').round(2).to_string()}")


def tower_scores(sites: Sites, et: np.ndarray, monthly: np.ndarray) -> dict[str, float]:
    errors = et - sites.observed
    return {
        "monthly towers": rmse(errors[:, monthly]),
        "their drylands": rmse(errors[:, monthly & sites.dry]),
        "r of anomalies there": sites.only(monthly).scores(et[:, monthly])["r_anomaly"].iloc[1],
        "other towers": rmse(errors[:, ~monthly]),
        "mean of all towers": rmse(errors, 0).mean(),
    }


def show_irrigated(towers: Sites, runs: dict[str, dict[str, np.ndarray]]) -> None:
    """The measured ET above the rain-fed model's stands for the true `extra_water`."""
    irrigated, known, rows = is_irrigated(towers), np.isfinite(towers.observed), {}
    truth = np.maximum(towers.observed - runs["said to be rain-fed"]["et"], 0) * irrigated
    for name, run in runs.items():
        errors = (run["et"] - towers.observed)[:, irrigated]
        ratios = 1 + np.nansum(errors, axis=0) / np.nansum(towers.observed[:, irrigated], axis=0)
        inside = (run["lower"] <= truth) & (truth <= run["upper"])
        rows[name] = {"rmse": rmse(errors), "mean of towers": rmse(errors, 0).mean(), "total": ratios.mean()}
        rows[name] |= {
            "covers": inside[known & irrigated].mean(),
            "covers others": inside[known & ~irrigated].mean(),
        }
        rows[name] |= dict(zip(towers.names[irrigated], ratios, strict=True))
    show("Irrigated towers: RMSE, totals over measured totals, and the interval of extra_water", rows)


def show_products(towers: Sites, et: np.ndarray, folder: Path) -> None:
    kinds = {"all": True, "drylands": towers.dry, "crops": towers.surface.share("crops") > 0}
    rows = {}
    for product in PRODUCTS:
        theirs = beside(towers, folder / "products.csv", product) - towers.observed
        for kind, chosen in (kinds | {"irrigated": is_irrigated(towers)}).items():
            both = np.isfinite(theirs) & chosen
            if (some := both.any(axis=0)).any():
                errors = {"gridet": et - towers.observed, "product": theirs}
                rows[product, kind] = {"towers": some.sum(), "months": both.sum()} | {
                    name: rmse(np.where(both, values, np.nan)[:, some], 0).mean()
                    for name, values in errors.items()
                }
    show("The mean of each tower's RMSE, on the months that a product covers", rows)


def show_catchments(catchments: Sites, runs: dict[str, np.ndarray]) -> None:
    rows = {}
    for name, et in runs.items():
        errors = 12 * np.nanmean(et - catchments.observed, axis=0)
        rows[name] = {"rmse": rmse(errors), "bias": errors.mean(), "median": np.median(np.abs(errors))}
    show("Catchments' long-term ET, in mm a year", rows)


def fold_fits(towers: Sites, catchments: Sites) -> tuple[np.ndarray, np.ndarray, list[Fit]]:
    """The fold of each tower and of each catchment, and the model fitted without each fold."""
    fold = folds(towers)[0][0]
    other_fold = catchment_folds(catchments, towers, fold)
    fits = []
    for number in range(FOLDS):
        seen = towers.without(fold == number)
        fits.append(fit_all(seen, catchments.without(other_fold == number), fit_physics(seen)))
    return fold, other_fold, fits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.folder

    towers, catchments = measured_et.towers(folder), measured_et.catchments(folder)
    sparse = replace(measured_et.towers(folder, measured_et.SPARSE_COLUMNS), dry=towers.dry)
    monthly = towers.names.isin(pd.read_csv(folder / "measured.csv")["station"])
    FITTED["greenness"].update(fit_greenness(towers.only(monthly)))
    fold, other_fold, fits = fold_fits(towers, catchments)

    series = 0.1 + 0.8 * beside(towers, folder / "vegetation.csv", "fapar")
    inputs = {
        "all": towers,
        "irrigation inferred": with_irrigated(towers, np.nan),
        "NDVI series": with_ndvi(
            towers, np.where(np.isnan(series).all(axis=0), towers.inputs["ndvi"], series)
        ),
        "static NDVI": with_static_ndvi(towers),
        "no NDVI": with_ndvi(towers, towers.inputs["ndvi"] * np.nan),
        SPARSE: with_static_ndvi(sparse),
    }
    published = {name: inputs[name].run(ModelSettings.paper()).et for name in ("all", SPARSE)}
    methods = {
        "bc2021": {name: (inputs[name], {"et": et, "inferred": 0 * et}) for name, et in published.items()},
        "gridet": {name: (sites, held_out(sites, fold, fits)) for name, sites in inputs.items()},
    }
    rows = {("physics alone", "all"): tower_scores(towers, held_out(towers, fold, fits, 0)["et"], monthly)}
    for method, cases in methods.items():
        FITTED["error"][method], covered = interval(cases, fold)
        for name, (sites, run) in cases.items():
            coverage = {
                "covers": np.nanmean(covered[name]),
                "in drylands": np.nanmean(covered[name][:, sites.dry]),
            }
            rows[method, name] = tower_scores(sites, run["et"], monthly) | coverage
    show(f"RMSE in mm a month, at {monthly.sum()} monthly towers and {(~monthly).sum()} others", rows)

    declared, inferred = (methods["gridet"][name][1] for name in ("all", "irrigation inferred"))
    rain_fed = held_out(with_irrigated(towers, 0), fold, fits)
    show_irrigated(towers, {"declared": declared, "inferred": inferred, "said to be rain-fed": rain_fed})
    show_products(towers, declared["et"], folder)
    runs = {
        name: held_out(catchments, other_fold, fits, weight)["et"]
        for name, weight in (("gridet", 1), ("physics alone", 0))
    }
    show_catchments(catchments, runs | {"bc2021": catchments.run(ModelSettings.paper()).et})
    each = towers.scores(declared["et"], by_tower=True).drop(columns="towers")
    steady = np.sqrt(np.average(each["bias"] ** 2, weights=each["months"]))
    print(f"\nRoot mean square of the towers' own biases: {steady:.1f} mm a month. The worst towers:")
    print(each.nlargest(6, "rmse").round(1).to_string(index=False))

    final = fit_all(towers, catchments, fit_physics(towers))
    FITTED.update(model=final.settings.model_dump(include=set(START)), watered=final.watered)
    text = json.dumps(FITTED, indent=2)
    print(f"\n{text}")
    if arguments.write:
        FITTED_FILE.write_text(text + "\n", encoding="utf-8")
        final.forest.save(BUNDLED / "forest.npz")
        final.rows.save(BUNDLED / "training.npz", compress=True)


if __name__ == "__main__":
    main()
