"""Fit how errors are shared between months and cells, and print what the interval of totals covers, held out.

    python scripts/fit_shared_errors.py ../shared/data/towers [--write]

--write stores the result in gridet/analysis/shared_errors.json. Run it again after fit_station_model.py.
"""

import argparse
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import measured_et
import numpy as np
import pandas as pd
from fit_station_model import COVERAGE, fold_fits, held_out, show
from scipy.optimize import brentq, minimize
from scipy.spatial.distance import cdist, pdist

from gridet.analysis.calibration.fitting import FOLDS
from gridet.analysis.calibration.sites import Sites
from gridet.analysis.intervals import SHARING_FILE, Sharing
from gridet.physics import ModelSettings, model_error

START = Sharing(lasting=0.5, memory=0.5, recurring=0.5, everywhere=0.5, reach_km=50)
# Assumed: the data give no outlines, so each catchment is a square of a size that is usual among them.
CATCHMENT_KM2 = 2000
# Towers this far apart share no local cause, yet could lie in one large basin.
FAR_KM = 100, 500
FEWEST_YEARS = 3
GROUP_DEGREES, FEWEST_IN_GROUP = 4, 3


@dataclass(frozen=True)
class Errors:
    """The model's months at sites that it never saw: `layers` are (month, site), NaN where not measured."""

    sites: Sites
    fold: np.ndarray
    layers: dict[str, np.ndarray]

    @classmethod
    def of(cls, sites: Sites, fold: np.ndarray, run: dict[str, np.ndarray]) -> "Errors":
        et, error = run["et"], run["et"] - sites.observed
        reach = model_error(
            et=et, epa=sites.inputs["epa"], extra_water=run["inferred"], settings=ModelSettings()
        )
        layers = {"error": error, "et": et, "et_upper": et + reach, "extra_water": run["extra_water"]}
        return cls(
            sites, fold, {name: np.where(np.isnan(error), np.nan, each) for name, each in layers.items()}
        )

    def totals(self, months: int) -> pd.DataFrame:
        """A row for each site and each span of so many `months` that it has whole, counted from January."""
        dates = self.sites.months
        spans = [dates.year.rename("year"), pd.Index((dates.month - 1) // months, name="part")]
        sums = {
            name: pd.DataFrame(layer).groupby(spans).sum(min_count=months).rename_axis(columns="site").stack()
            for name, layer in self.layers.items()
        }
        return self._with_folds(pd.DataFrame(sums).dropna().assign(months=months, years=1))

    def means(self, months: int) -> pd.DataFrame:
        """The same, as the mean of all of a site's years."""
        spans = self.totals(months).groupby(["site", "part"])
        means = spans[[*self.layers, "months"]].mean().assign(years=spans.size())
        return self._with_folds(means[means["years"] >= FEWEST_YEARS])

    def long_term(self) -> pd.DataFrame:
        """Each site's mean year, from all its months."""
        means = {name: 12 * np.nanmean(layer, axis=0) for name, layer in self.layers.items()}
        table = pd.DataFrame(means).rename_axis("site").assign(months=12, years=self.sites.counts / 12)
        return self._with_folds(table)

    def _with_folds(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.reset_index()
        return table.assign(fold=self.fold[table["site"]])


def cross_validate(folder: Path) -> tuple[Errors, Errors]:
    towers, catchments = measured_et.towers(folder), measured_et.catchments(folder)
    fold, other_fold, fits = fold_fits(towers, catchments)
    return (
        Errors.of(towers, fold, held_out(towers, fold, fits)),
        Errors.of(catchments, other_fold, held_out(catchments, other_fold, fits)),
    )


def reach(sharing: Sharing, rows: pd.DataFrame, cells: float = 1) -> np.ndarray:
    columns = {name: column.to_numpy() for name, column in rows.items()}
    return sharing.half_width(columns, columns["months"], columns["years"], cells)


def within_catchment(sharing: Sharing) -> float:
    """The mean correlation between the cells of a catchment."""
    side = np.linspace(-0.5, 0.5, 41)[1::2] * np.sqrt(CATCHMENT_KM2)
    return sharing.between_places(pdist(np.reshape(np.meshgrid(side, side), (2, -1)).T)).mean()


def fit_months(kinds: list[pd.DataFrame]) -> Sharing:
    """Quantile regression, in which each kind of total counts alike."""
    summed = [(rows["et_upper"] - rows["et"]).to_numpy() for rows in kinds]
    spans = [(rows["months"].to_numpy(), rows["years"].to_numpy()) for rows in kinds]
    sizes = [rows["error"].abs().to_numpy() / total for rows, total in zip(kinds, summed, strict=True)]

    def at(values: np.ndarray) -> Sharing:
        return replace(START, **dict(zip(("lasting", "memory", "recurring"), values, strict=True)))

    def pinball(values: np.ndarray) -> float:
        overs = (
            size - np.sqrt(at(values).between_months(*span)) for size, span in zip(sizes, spans, strict=True)
        )
        return sum(np.maximum(COVERAGE * over, (COVERAGE - 1) * over).mean() for over in overs)

    return at(minimize(pinball, [0.5] * 3, method="Nelder-Mead", bounds=[(0, 0.95)] * 3).x)


def fit_cells(
    sharing: Sharing, towers: pd.DataFrame, positions: np.ndarray, catchments: pd.DataFrame
) -> Sharing:
    """What distant towers share is `everywhere`. The rest fades so that 90% of the catchments are covered."""
    scaled, apart = (
        towers["error"].to_numpy() / reach(sharing, towers),
        cdist(*[positions[towers["site"]]] * 2),
    )
    far = np.outer(scaled, scaled)[(apart > FAR_KM[0]) & (apart < FAR_KM[1])]
    sharing = replace(sharing, everywhere=max(far.mean() / np.mean(scaled**2), 0))

    def excess(km: float) -> float:
        trial = replace(sharing, reach_km=km)
        return (
            np.quantile(
                catchments["error"].abs() / reach(trial, catchments, within_catchment(trial)), COVERAGE
            )
            - 1
        )

    return replace(sharing, reach_km=brentq(excess, 0.1, 10_000))


def group_coverage(catchments: Errors, fits: dict[int, Sharing]) -> dict[str, float]:
    """The mean of the catchments in each box of some degrees stands for a large basin."""
    rows, positions = catchments.long_term(), catchments.sites.positions
    x, y, z = positions.T
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    found = []
    for _, members in rows.groupby(list(degrees // GROUP_DEGREES)):
        if len(members) >= FEWEST_IN_GROUP:
            sharing, places = fits[members["fold"].iloc[0]], positions[members["site"]]
            cells = np.minimum(
                sharing.between_places(cdist(places, places)), within_catchment(sharing)
            ).mean()
            mean = members.mean().to_frame().T
            found.append(mean.assign(reach=reach(sharing, mean, cells)))
    return scores(pd.concat(found))


def scores(rows: pd.DataFrame) -> dict[str, float]:
    return {
        "totals": len(rows),
        "covers": (rows["error"].abs() <= rows["reach"]).mean(),
        "half-width": rows["reach"].mean(),
        "summed bounds": (rows["et_upper"] - rows["et"]).mean(),
        "ET": rows["et"].mean(),
    }


def fit_and_score(towers: Errors, catchments: Errors) -> tuple[Sharing, dict[str, dict[str, float]]]:
    """The fit to all sites, and the scores of each fold from the fit to the others."""
    kinds = {
        "towers' quarters": towers.totals(3),
        "towers' half years": towers.totals(6),
        "towers' years": towers.totals(12),
        "towers' mean months": towers.means(1),
        "towers' mean years": towers.means(12),
    }
    each_tower, basins = towers.long_term(), catchments.long_term()

    def without(fold: int | None) -> Sharing:
        *seen, own, other = (rows[rows["fold"] != fold] for rows in (*kinds.values(), each_tower, basins))
        return fit_cells(fit_months(seen), own[own["years"] >= 1], towers.sites.positions, other)

    fits = {fold: without(fold) for fold in range(FOLDS)}

    def tested(rows: pd.DataFrame, basin: bool = False) -> dict[str, float]:
        parts = (
            own.assign(reach=reach(fits[fold], own, within_catchment(fits[fold]) if basin else 1))
            for fold, own in rows.groupby("fold")
        )
        return scores(pd.concat(parts))

    years = kinds["towers' years"]
    table = {name: tested(rows) for name, rows in kinds.items()}
    table["dryland towers' years"] = tested(years[towers.sites.dry[years["site"]]])
    table["catchments' mean years"] = tested(basins, basin=True)
    table["groups of catchments"] = group_coverage(catchments, fits)
    return without(None), table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()

    sharing, table = fit_and_score(*cross_validate(arguments.folder))
    show("The 90% interval of totals, held out, in mm", table)
    text = json.dumps({name: float(f"{value:.3g}") for name, value in asdict(sharing).items()}, indent=2)
    print(f"\n{text}")
    if arguments.write:
        SHARING_FILE.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
