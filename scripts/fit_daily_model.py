"""Fit how a month's ET is shared among its days, and print the scores at towers held out.

    python scripts/fit_daily_model.py ../shared/data/towers [--write]

A tower's fold is hidden from the monthly model too. --write stores the result in gridet/physics/days.json.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import fit_station_model as monthly_model
import measured_et
import numpy as np
import pandas as pd
from fit_station_model import COVERAGE, rmse, show
from scipy.optimize import brentq

from gridet.analysis.calendars import Periods
from gridet.analysis.calibration.fitting import FOLDS
from gridet.analysis.calibration.sites import Sites
from gridet.physics import ModelSettings, days
from gridet.physics.days import KINDS, SIGNALS, DailyWeather, daily_et
from gridet.physics.error import half_width
from gridet.physics.fitted import FITTED
from gridet.stations import Panel, prepare_weather, read_stations
from gridet.tables.towers import read_towers, tower_et

# The ridge that holds the coefficients near 0, and the Gauss-Newton steps that find them.
RESTRAINT, STEPS = 0.01, 6
# A long record's days count less, since its errors repeat. Shorter records than this count alike.
SHORT_RECORD = 300
WETTING_RAIN = 10.0  # mm


@dataclass(frozen=True)
class Towers:
    """Arrays are (day, tower). `sites` holds the same towers' months."""

    sites: Sites
    days: pd.DatetimeIndex
    weather: DailyWeather
    eto: np.ndarray
    observed: np.ndarray

    @classmethod
    def read(cls, folder: Path, columns: list[str] | None = None) -> Self:
        land = pd.read_csv(folder / "sites.csv")[["station", "cover", "irrigated"]]
        table = pd.read_csv(folder / "daily_weather.csv.gz").merge(land)
        prepared = prepare_weather(read_stations(table[columns or table.columns]), daily=True)
        monthly = read_towers(folder / "daily_measured.csv.gz")
        sites = Sites.of(prepared.monthly, monthly.assign(et=tower_et(monthly)))
        measured = pd.read_csv(folder / "daily_measured.csv.gz", parse_dates=["date"])
        measured = measured.assign(et=tower_et(measured)).pivot(index="date", columns="station", values="et")
        panel = Panel.of(prepared.daily, "day")
        order = panel.names.get_indexer(sites.names)
        *weather, eto = (panel.spread(name)[:, order] for name in (*DailyWeather._fields, "eto"))
        observed = measured.reindex(index=panel.times, columns=sites.names).to_numpy()
        return cls(sites, panel.times, DailyWeather(*weather), eto, observed)

    @property
    def dekads(self) -> np.ndarray:
        return Periods.ten_days(self.days).ends.searchsorted(self.days, "right")

    def by_month(self, values: np.ndarray) -> np.ndarray:
        """For each day, the total of its month's known values."""
        return pd.DataFrame(values).groupby(self.days.to_period("M")).transform("sum").to_numpy()

    def shared_by(self, weights: np.ndarray, et: np.ndarray) -> np.ndarray:
        weights = np.maximum(weights, 0) + 0.01
        months = self.sites.months.get_indexer(self.days.to_period("M").start_time)
        return et[months] * weights / np.maximum(self.by_month(weights), 0.01)

    def with_measured_months(self, et: np.ndarray) -> np.ndarray:
        """Daily `et`, scaled to what was measured in each month."""
        both = np.isfinite(et + self.observed)
        measured, modelled = (self.by_month(np.where(both, side, 0)) for side in (self.observed, et))
        return et * measured / np.maximum(modelled, 1e-6)


@dataclass(frozen=True)
class Rows:
    """One for each measured day. `month` numbers the towers' months."""

    terms: np.ndarray
    observed: np.ndarray
    tower: np.ndarray
    month: np.ndarray

    @classmethod
    def of(cls, towers: Towers, et: np.ndarray) -> Self:
        """The kind of each month comes from the modelled `et`, as it does in use."""
        parts = []
        for step, within, weather in days.each_month(towers.days, towers.weather, towers.sites.months):
            count, observed = within.stop - within.start, towers.observed[within]
            signals = np.array(days.signals(weather))[:, -count:]
            signals -= signals.mean(axis=1, keepdims=True)
            terms = np.einsum("sdt,kt->dtsk", signals, days.kinds_of_month(weather, count, et[step]))
            day, tower = np.nonzero(np.isfinite(observed + terms.sum(axis=(2, 3))))
            terms = terms[day, tower].reshape(-1, len(SIGNALS) * len(KINDS))
            parts.append((terms, observed[day, tower], tower, step * et.shape[1] + tower))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def fit(self, towers: np.ndarray) -> np.ndarray:
        """Least squares on the days of the chosen `towers`, given each month's measured total."""
        terms, observed, tower, month = (values[towers[self.tower]] for values in vars(self).values())
        weights = np.maximum(np.bincount(tower)[tower], SHORT_RECORD) ** -0.5
        found = np.zeros(terms.shape[1])
        for _ in range(STEPS):
            share = np.exp(terms @ found)
            share /= np.bincount(month, share)[month]
            et = share * np.bincount(month, observed)[month]
            usual = pd.DataFrame(terms * share[:, None]).groupby(month).transform("sum").to_numpy()
            slopes = (terms - usual) * (et * weights)[:, None]
            pull = slopes.T @ ((observed - et) * weights) - RESTRAINT * found
            found += np.linalg.solve(slopes.T @ slopes + RESTRAINT * np.eye(len(found)), pull)
        return found.reshape(len(SIGNALS), len(KINDS)).round(3).astype(np.float32)


def monthly_fits(folder: Path, names: pd.Index) -> tuple[np.ndarray, list[monthly_model.Fit]]:
    """The fold of each of the towers `names`, and the monthly model without each fold."""
    towers, catchments = measured_et.towers(folder), measured_et.catchments(folder)
    fold, _, fits = monthly_model.fold_fits(towers, catchments)
    return fold[towers.names.get_indexer(names)], fits


def held_out(towers: Towers, et: np.ndarray, fold: np.ndarray, fits: list[np.ndarray]) -> np.ndarray:
    found = np.full(towers.observed.shape, np.nan)
    for number, coefficients in enumerate(fits):
        chosen = fold == number
        weather = DailyWeather(*(values[:, chosen] for values in towers.weather))
        found[:, chosen] = daily_et(towers.days, weather, towers.sites.months, et[:, chosen], coefficients)
    return found


def scores(towers: Towers, et: np.ndarray) -> dict[str, float]:
    errors = pd.DataFrame(et - towers.observed)
    dekads = errors.groupby(towers.dekads)
    each = rmse(errors.to_numpy(), 0)
    return {
        "all": each.mean(),
        "median": np.median(each),
        "drylands": each[towers.sites.dry].mean(),
        "ten days": np.nanmean(rmse(dekads.mean().where(dekads.count() >= 8).to_numpy(), 0)),
        "given the month": rmse(towers.with_measured_months(et) - towers.observed, 0).mean(),
    }


def covered(towers: Towers, et: np.ndarray, monthly: dict[str, np.ndarray], doubt: float) -> dict[str, float]:
    """The share of measured days, and of whole ten-day periods, that the interval holds."""
    given = monthly["et"], towers.sites.inputs["epa"], monthly["inferred"]
    of_month = towers.shared_by(np.nan_to_num(et), half_width(FITTED["error"]["gridet"], *given))
    terms = [pd.DataFrame(each) for each in (et - towers.observed, et, np.ones_like(et), of_month)]
    dekads = [each.groupby(towers.dekads).sum(skipna=False) for each in terms]
    return {
        name: (errors.abs() <= days.half_width(*rest, doubt)).sum(axis=None) / errors.count().sum()
        for name, (errors, *rest) in {"days": terms, "ten days": dekads}.items()
    }


def pulse(towers: Towers, et: np.ndarray) -> dict[int, float]:
    """Mean ET around a wetting rain that ends ten dry days in drylands."""
    rain = pd.DataFrame(towers.weather.precip)
    storms = (rain >= WETTING_RAIN) & (rain.shift().rolling(10).sum() < 2) & towers.sites.dry
    et = pd.DataFrame(np.where(np.isnan(towers.observed), np.nan, et))
    return {day: np.nanmean(et.shift(-day)[storms]) for day in (-3, -1, 0, 1, 2, 4, 8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()

    towers = Towers.read(arguments.folder)
    fold, months = monthly_fits(arguments.folder, towers.sites.names)
    monthly = monthly_model.held_out(towers.sites, fold, months)
    et = monthly["et"]
    rows = Rows.of(towers, et)
    fits = [rows.fit(fold != number) for number in range(FOLDS)]
    ours = held_out(towers, et, fold, fits)
    sparse = Towers.read(arguments.folder, measured_et.SPARSE_COLUMNS)
    runs = {
        "gridet": ours,
        "from rain, temperature and NDVI": held_out(
            sparse, monthly_model.held_out(sparse.sites, fold, months)["et"], fold, fits
        ),
        "months not held out": held_out(towers, towers.sites.run(ModelSettings()).et, fold, fits),
        "shared by Ee": towers.shared_by(towers.weather.ee, et),
        "shared by ETo": towers.shared_by(towers.eto, et),
        "shared evenly": towers.shared_by(towers.eto * 0, et),
        "only the months' error": towers.observed + ours - towers.with_measured_months(ours),
    }
    count = np.isfinite(ours + towers.observed).sum()
    table = pd.DataFrame({name: scores(towers, run) for name, run in runs.items()}).T.round(3)
    print(f"The mean of each tower's RMSE in mm a day, on {count:,} days at {len(fold)} towers")
    print(table.to_string())
    runs["measured"] = towers.observed
    show(
        "mm a day in drylands, by days since a storm",
        {name: pulse(towers, runs[name]) for name in ("measured", "gridet", "shared by ETo")},
    )

    doubt = round(brentq(lambda each: covered(towers, ours, monthly, each)["days"] - COVERAGE, 0, 1), 3)
    show("What the 90% interval holds", {"gridet": covered(towers, ours, monthly, doubt)})

    final = rows.fit(np.ones(len(fold), bool)).astype(float).round(3)
    lines = ",\n".join(f'    "{name}": {row}' for name, row in zip(SIGNALS, final.tolist(), strict=True))
    text = f'{{\n  "kinds": {json.dumps(KINDS)},\n  "doubt": {doubt},\n  "signals": {{\n{lines}\n  }}\n}}\n'
    print(f"\n{text}")
    if arguments.write:
        days.FITTED_FILE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
