"""The region as a whole: its months, years, seasons and trend."""

import calendar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.analysis.periods import annual_totals, seasonal_totals
from gridet.analysis.statistics.lines import FEWEST_VALUES, Line, fit_line
from gridet.grid import cell_areas
from gridet.mapping import Run

LAYERS = ("et", "precip", "et_lower", "et_upper")
SEASON_NAMES = {
    "MAM": "March–May",
    "JJA": "June–August",
    "SON": "September–November",
    "DJF": "December–February",
}


@dataclass(frozen=True)
class Overview:
    """`months` holds the region's mean of each of `LAYERS`, in mm."""

    months: pd.DataFrame
    area_km2: float

    @classmethod
    def of(cls, run: Run) -> Self:
        maps = run.dataset
        areas = np.where(np.isnan(maps["elevation"].values), 0, cell_areas(maps["elevation"]))
        months = pd.DataFrame(
            {name: _mean_by_tiles(maps[name].data, areas) for name in LAYERS}, maps.indexes["time"]
        )
        return cls(months, float(areas.sum() / 1e6))

    @cached_property
    def years(self) -> pd.DataFrame:
        """Totals of ET and rain, by year; NaN in one that lacks a month."""
        totals = {name: annual_totals(self.months[name].to_xarray()).to_series() for name in ("et", "precip")}
        return pd.DataFrame(totals).rename(index=lambda start: start.year)

    @cached_property
    def whole_years(self) -> pd.Series:
        return self.years["et"].dropna()

    @property
    def yearly(self) -> bool:
        """Whether the record is shown by years. A shorter one is shown by months."""
        return len(self.whole_years) >= FEWEST_VALUES

    @cached_property
    def series(self) -> pd.DataFrame:
        """What the page steps through, under the labels of the GeoTIFF's bands."""
        if self.yearly:
            return self.years.loc[self.whole_years.index[0] : self.whole_years.index[-1]].rename(index=str)
        return self.months.rename(index=lambda start: f"{start:%Y-%m}")

    @cached_property
    def line(self) -> Line:
        return fit_line(self.years.index, self.years["et"])

    @property
    def slope_range(self) -> tuple[float, float]:
        """The 95% confidence interval of the trend."""
        from scipy.special import stdtrit

        reach = stdtrit(self.line.count - 2, 0.975) * self.line.error
        return self.line.slope - reach, self.line.slope + reach

    @cached_property
    def cycle(self) -> pd.DataFrame:
        """The mean of each calendar month."""
        means = self.months.groupby(self.months.index.month).mean().reindex(range(1, 13))
        return means.rename(index=lambda number: calendar.month_name[number])

    @cached_property
    def seasons(self) -> pd.Series:
        """Mean totals; NaN for a season that the record never holds whole."""
        return seasonal_totals(self.months["et"].to_xarray()).to_pandas().mean(axis=1)


def _mean_by_tiles(layer: Any, areas: np.ndarray) -> np.ndarray:
    """The region's monthly mean of a dask array, with one tile in memory at a time and empty tiles unread.

    `regional_mean` holds whole rows of tiles, which would make the report the peak of a run's memory.
    """
    from dask.array.core import slices_from_chunks

    total, covered = np.zeros((2, len(layer)))
    for months, rows, columns in slices_from_chunks(layer.chunks):
        if (inside := areas[rows, columns] > 0).any():
            values = layer[months, rows, columns].compute(scheduler="synchronous")[:, inside]
            known, weights = np.isfinite(values), areas[rows, columns][inside]
            values[~known] = 0
            total[months] += np.einsum("tc,c", values, weights)
            covered[months] += np.einsum("tc,c", known, weights)
    return total / np.where(covered > 0, covered, np.nan)
