"""The region's series, added up from its cells, and what it leaves out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gridet.analysis.omissions import omissions, spans
from gridet.analysis.periods import LEAST_COVER, too_filled

# Departures carry over to the cells that lack a year, so the series needs less area than a plain mean.
LEAST_AREA = 0.5


@dataclass(frozen=True)
class RegionalSums:
    """Sums over cells, weighted by area, as (period, year). The first period is the whole year.

    Cells enter as departures from their own mean, so that a gap in a wet cell is not a dry year.
    """

    departures: NDArray
    means: NDArray
    filled: NDArray
    area_with_value: NDArray
    area_too_filled: NDArray
    area: NDArray

    @staticmethod
    def of_cells(series: NDArray, filled: NDArray, areas: NDArray, most_filled: float) -> NDArray:
        """The fields as one array, for values and filled shares of (period, cell, year)."""
        known = np.isfinite(series)
        values, count = np.where(known, series, 0), known.sum(-1, keepdims=True)
        means = values.sum(-1, keepdims=True) / np.maximum(count, 1)
        filled = np.where(known, filled, 0)
        parts = values - means * known, means, filled, known, too_filled(filled, most_filled), count > 0
        return np.stack(np.broadcast_arrays(*(np.einsum("c,pct->pt", areas, part) for part in parts)))

    def series(self, most_filled: float) -> NDArray:
        """The region's mean, as (period, year)."""
        with np.errstate(invalid="ignore", divide="ignore"):
            means = self.departures / self.area_with_value + self.means / self.area
        return np.where(self._lacking | self._too_filled(most_filled), np.nan, means)

    def notes(self, years: NDArray, most_filled: float) -> list[str]:
        """Which of the `years` the annual series and the maps leave out, and why."""
        dates = (years - 1970).astype("datetime64[Y]").astype("datetime64[s]")
        lacking, filled = self._lacking[0], self._too_filled(most_filled)[0] & ~self._lacking[0]
        notes = omissions("the region's series", "year", dates[lacking], dates[filled], most_filled)
        kept = ~lacking & ~filled
        cover = self.area_with_value[0] / self.area[0]
        if (partly := kept & (cover < LEAST_COVER)).any():
            notes.append(
                f"Up to {1 - cover[partly].min():.0%} of the area has no value in "
                f"{spans(dates[partly], 'year')}; the series takes it to depart from its own mean as "
                "the rest does."
            )
        in_cells = dates[kept & (self.area_too_filled[0] > 0)]
        return notes + omissions("some cells' trends", "year", [], in_cells, most_filled)

    @property
    def _lacking(self) -> NDArray:
        return (self.area_with_value < LEAST_AREA * self.area) | (self.area == 0)

    def _too_filled(self, most_filled: float) -> NDArray:
        return too_filled(self.filled / np.where(self._lacking, np.inf, self.area_with_value), most_filled)
