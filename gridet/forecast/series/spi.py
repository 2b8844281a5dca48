"""SPI at any scale. Months of its window that are already known are used as they fell.

Models forecast only the others, through SPI-1. Climatology knows the same months, so overlap earns no skill.
"""

import numpy as np
from propcache import cached_property

from gridet.drought import BOUND, fit_index, rolling_totals
from gridet.forecast.series.history import History
from gridet.forecast.series.problem import Problem
from gridet.physics.years import by_year

MEMBERS = 10  # past years' rain is sorted, and averaged into this many members
SLICES = 12  # ranks that are averaged into each member


def pose(history: History, cut: int, leads: range) -> Problem:
    """The problem of forecasting `history` at these `leads`, with a climate from its first `cut` steps."""
    return IndexProblem(history, cut, leads) if history.scale else Problem(history, cut, leads)


class IndexProblem(Problem):
    def _prepare(self) -> None:
        assert self.history.scale is not None
        rain, self.scale = self.history.values, self.history.scale
        self.months = self.dates.month.to_numpy()
        seen, past = self.months[: len(rain)], self.months[: self.cut]
        totals = rolling_totals(rain, self.scale)
        self.fit = fit_index(totals[: self.cut], past)
        self.observed = self.fit.standardise(totals, seen).astype(float)
        self.series = fit_index(rain[: self.cut], past).standardise(rain, seen).astype(float)
        monthly = self._members(1)
        self.rain = np.where(np.isnan(rain), monthly.mean(0)[seen - 1], rain)
        self.rain_spread = np.nan_to_num(monthly.std(0))[self.months - 1]
        self.expected: dict[range, tuple[np.ndarray, np.ndarray]] = {}
        super()._prepare()

    @cached_property
    def limits(self) -> tuple[float, float]:
        return -BOUND, BOUND

    def climatology(self, origins: range) -> tuple[np.ndarray, np.ndarray]:
        """The mean and spread of the index if the months to come bring the rain of a past year."""
        if origins not in self.expected:
            moments = []
            for lead in self.leads:
                unknown = min(lead, self.scale)
                known = np.zeros(1)
                if unknown < self.scale:
                    gaps = rolling_totals(np.isnan(self.history.values), self.scale - unknown)[origins]
                    known = rolling_totals(self.rain, self.scale - unknown)[origins]
                    known = np.where(gaps > self.history.most_filled * self.scale + 1e-6, np.nan, known)
                months = self.months[np.asarray(origins) + lead]
                index = self.fit.standardise(known + self._members(unknown)[:, months - 1], months)
                moments.append([index.mean(0, dtype=float), index.std(0, dtype=float)])
            centre, spread = np.stack(moments, axis=-1)
            self.expected[origins] = centre, spread
        return self.expected[origins]

    def departures(self, origins: range, anomalies: np.ndarray) -> np.ndarray:
        """The anomaly of the rain still to come, weighting each month by the spread of its rain."""
        leads = np.asarray(self.leads)
        in_window = ((leads[:, None] <= leads) & (leads[:, None] > leads - self.scale)).astype(float)
        spreads = self.ahead(self.rain_spread, origins)
        return (spreads * anomalies) @ in_window / np.sqrt(spreads**2 @ in_window + 1e-12)

    def _members(self, length: int) -> np.ndarray:
        """Past totals of `length` months, as (member, calendar month in which they end, place)."""
        totals = rolling_totals(self.history.values[: self.cut], length)
        ordered = np.sort(by_year(totals, self.dates), axis=0)
        shares = (np.arange(MEMBERS * SLICES)[:, None, None] + 0.5) / (MEMBERS * SLICES)
        ranks = (shares * np.isfinite(ordered).sum(0)).astype(int)
        return np.take_along_axis(ordered, ranks, axis=0).reshape(MEMBERS, SLICES, 12, -1).mean(1)
