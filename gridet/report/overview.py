"""The region as a whole: its months, years, seasons and trend."""

import calendar
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from propcache import cached_property
from scipy.special import stdtrit

from gridet.analysis.omissions import spans
from gridet.analysis.periods import MOST_FILLED, annual_totals, regional_mean, seasonal_totals, too_filled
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
    """`means` holds the region's monthly mean of each of `LAYERS`, in mm, and the share that was `filled`."""

    means: pd.DataFrame
    area_km2: float

    @classmethod
    def of(cls, run: Run) -> Self:
        if (stored := run.means) is not None:
            table = pd.DataFrame({name: stored[f"region_{name}"].to_series() for name in (*LAYERS, "filled")})
            area = cell_areas(stored["et"]).where(stored["filled_count"] > 0).sum()
            return cls(table.rename_axis("time").astype(float).fillna({"filled": 0}), float(area / 1e6))
        maps = run.dataset
        areas = np.where(maps["et"].notnull().any("time"), cell_areas(maps["elevation"]), 0)
        names = [*LAYERS, "filled"]  # older runs lack the last
        means = {name: regional_mean(maps[name], areas).to_series() for name in names if name in maps}
        table = pd.DataFrame(means, columns=names, dtype=float)
        return cls(table.fillna({"filled": 0}), float(areas.sum() / 1e6))

    @cached_property
    def months(self) -> pd.DataFrame:
        """`LAYERS` by month; NaN in one that is missing or too much filled."""
        return self.means[list(LAYERS)].mask(too_filled(self.means["filled"]), axis=0)

    @cached_property
    def years(self) -> pd.DataFrame:
        """Totals of ET and rain, by year; NaN in one that lacks a month or is too much filled."""
        means = self.means.to_xarray()
        totals = {
            name: annual_totals(means[name], filled=means["filled"]).to_series() for name in ("et", "precip")
        }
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
        """The years, or for a short record the months, that the map steps through, named as its bands are."""
        if self.yearly:
            return self.years.loc[self.whole_years.index[0] : self.whole_years.index[-1]].rename(index=str)
        return self.months.rename(index=lambda start: f"{start:%Y-%m}")

    @property
    def filled_steps(self) -> np.ndarray:
        """Which steps of `series` are left out because too much of their rain was filled."""
        shares = self.means["filled"]
        by_step = shares.groupby(shares.index.strftime("%Y" if self.yearly else "%Y-%m")).mean()
        return too_filled(by_step[self.series.index].to_numpy())

    @cached_property
    def line(self) -> Line:
        return fit_line(self.years.index, self.years["et"])

    @property
    def slope_range(self) -> tuple[float, float]:
        """The 95% confidence interval of the trend."""
        reach = stdtrit(self.line.count - 2, 0.975) * self.line.error
        return self.line.slope - reach, self.line.slope + reach

    @cached_property
    def cycle(self) -> pd.DataFrame:
        """The mean of each calendar month."""
        means = self.months.groupby(self.months.index.month).mean().reindex(range(1, 13))
        return means.rename(index=lambda number: calendar.month_name[number])

    @property
    def peak(self) -> str | None:
        """The calendar month of most ET, if any has a mean."""
        return self.cycle["et"].idxmax() if self.cycle["et"].notna().any() else None

    @cached_property
    def seasons(self) -> pd.Series:
        """Mean totals; NaN for a season that the record never holds whole."""
        means = self.means.to_xarray()
        return seasonal_totals(means["et"], filled=means["filled"]).to_pandas().mean(axis=1)

    @property
    def gaps(self) -> list[str]:
        """Sentences on the months and years that the page leaves out."""
        dates, missing = self.means.index, self.means["et"].isna()
        filled = self.months["et"].isna() & ~missing
        reasons = {
            "No rain was measured within reach of all or part of the region in {}.": dates[missing],
            f"Over {MOST_FILLED:.0%} of the region's rain was filled rather than measured in {{}}.": dates[
                filled
            ],
        }
        said = [words.format(spans(months, "month")) for words, months in reasons.items() if len(months)]
        lost = dates[(missing | filled) & ~dates.year.isin(self.whole_years.index)]
        if said:
            said.append("Those months are left out of the mean course through the year.")
        if len(lost):
            said.append(f"The annual totals and the trend leave out {spans(lost, 'year')}.")
        return said
