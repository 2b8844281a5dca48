"""Checks against the station's climate. An extreme that other measurements bear out is real, and stays."""

from functools import partial

import numpy as np

from gridet.stations.climate import Normals, Quantiles, Spread
from gridet.stations.consistency import GUILTY_SCORE
from gridet.stations.neighbours import Neighbours
from gridet.stations.records import TEMPERATURES, Records, within

# The smallest standard deviation that is assumed for each variable, for a day and for a month.
LEAST_SPREAD = {
    "tmean": (2.0, 1.2),
    "tmax": (2.5, 1.3),
    "tmin": (2.5, 1.3),
    "dewpoint": (4.0, 2.0),
    "vapour_pressure": (3.0, 1.5),
    "rh": (12.0, 7.0),
    "wind": (2.5, 1.0),
    "pressure": (8.0, 3.0),
    "radiation": (6.0, 2.0),
    "sunshine": (4.0, 35.0),
}
# A value is doubted at the first of these standard deviations from usual. Another measurement supports it if
# that is unusual by the second.
DOUBTED, BORNE_OUT = 6, 2
# Beyond these standard deviations, a temperature stays only if a neighbour supports it. The low limit is
# wider, because tropical cold surges are more extreme than any heat wave.
WILD = (-9, 7)
# The largest jump away from both adjacent rows, for a day and for a month.
SPIKE = dict.fromkeys(TEMPERATURES, (20, 15)) | {"pressure": (45, 35)}
# Heavy rain is this quantile of the station's own record. The limits below it are (multiple of it, plus mm).
HEAVY_RAIN = {"day": 0.99, "month": 0.95}
DOUBTED_RAIN = (5, 100)
WILD_RAIN = {"day": (15, 350), "month": (8, 600)}
SAME_STORM_KM = {"day": 60, "month": 300}


class Extremes:
    """The checks that need the station's climate. Stations within `neighbour_km` are witnesses."""

    def __init__(self, records: Records, neighbour_km: float) -> None:
        self._records, self._quantiles = records, Quantiles(records)
        self._step = ("day", "month").index(records.step)
        self._spreads: dict[str, Spread] = {}
        self._neighbour_km = neighbour_km

    def _spread(self, name: str) -> Spread:
        if name not in self._spreads:
            self._spreads[name] = self._quantiles.spread(name, LEAST_SPREAD[name][self._step])
        return self._spreads[name]

    def score(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Standard deviations from the station's median for the time of year."""
        return self._spread(name).score(self._records.values[name][rows], self._records.season[rows])

    def remove_outliers(self) -> None:
        records = self._records
        names, temperatures = records.present(*LEAST_SPREAD), records.present(*TEMPERATURES)

        def outliers(name: str) -> np.ndarray:
            values, spread = records.values[name], self._spread(name)
            low, high = spread.median - DOUBTED * spread.below, spread.median + DOUBTED * spread.above
            rows = records.where(
                lambda rows: (
                    (values[rows] < records.by_season(low, rows))
                    | (values[rows] > records.by_season(high, rows))
                )
            )
            siblings = [other for other in temperatures if other != name]
            return self._unwitnessed(name, rows, siblings if name in TEMPERATURES else [])

        faults = records.for_each(outliers, names)
        self._remove(faults, "climate extreme: far outside the station's range for the month")

    def remove_spikes(self) -> None:
        records, faults = self._records, {}
        for name in records.present(*SPIKE):
            rows = records.gather(partial(self._spikes, name))
            rows = rows[records.sees(rows, rows + 1)]
            # A jump alone proves nothing. Subarctic winters have real ones, and a sound value between two
            # faulty ones looks like one.
            rows = rows[~(np.abs(self.score(name, rows)) < GUILTY_SCORE)]
            faults[name] = self._unwitnessed(name, rows, [])
        self._remove(faults, "consistency in time: a jump away from the rows before and after")

    def _spikes(self, name: str, block: slice) -> np.ndarray:
        jump, limit = np.diff(self._records.values[name][block]), SPIKE[name][self._step]
        jump[within(self._records.offsets, block)[1:-1] - 1] = np.nan
        rows = np.flatnonzero(np.abs(jump[:-1]) > limit)
        return block.start + 1 + rows[-np.sign(jump[rows]) * jump[rows + 1] > limit]

    def _remove(self, faults: dict[str, np.ndarray], reason: str) -> None:
        """Remove the faulty values. With a temperature go the other unusual temperatures of its row."""
        spoilt = np.concatenate([faults.get(name, np.empty(0, int)) for name in TEMPERATURES])
        for name, rows in faults.items():
            if name in TEMPERATURES:
                rows = np.union1d(rows, spoilt[np.abs(self.score(name, spoilt)) > GUILTY_SCORE])
            self._records.remove(name, rows, reason)

    def _unwitnessed(self, name: str, rows: np.ndarray, siblings: list[str]) -> np.ndarray:
        """The rows that no neighbour supports, nor any of the station's related variables, its `siblings`."""
        if not len(rows):
            return rows
        records, score = self._records, self.score(name, rows)
        reports = Neighbours(records, name, self._neighbour_km).reports(rows)
        theirs = self._spread(name).score(reports.values, reports.season) * np.sign(score)
        witnessed = (theirs > np.maximum(BORNE_OUT, np.abs(score) / 3)).any(axis=0)
        # The station's other variables are no support if its neighbours saw nothing unusual.
        alone = (~np.isnan(theirs)).sum(axis=0) < 2
        for sibling in siblings:
            agrees = self.score(sibling, rows) * np.sign(score) > BORNE_OUT
            witnessed |= agrees & (score > WILD[0]) & (score < WILD[1]) & (alone | (theirs > 1).any(axis=0))
        return rows[~witnessed]

    def remove_false_floods(self) -> None:
        records = self._records
        if "precip" not in records.values:
            return
        rain, heavy = records.values["precip"], self._quantiles.of_station("precip", HEAVY_RAIN[records.step])
        rows = np.flatnonzero(rain > DOUBTED_RAIN[1])
        if not len(rows):
            return
        neighbours = Neighbours(records, "precip", self._neighbour_km)
        # A station that opened after the baseline takes the heavy rain of its wettest neighbour.
        heavy = np.where(np.isnan(heavy), np.fmax.reduce(neighbours.each(heavy), initial=np.nan), heavy)
        rows = rows[rain[rows] > DOUBTED_RAIN[0] * heavy[records.station[rows]] + DOUBTED_RAIN[1]]
        if not len(rows):
            return
        reports = neighbours.reports(rows)
        multiple, plus = WILD_RAIN[records.step]
        wild = rain[rows] > multiple * heavy[records.station[rows]] + plus
        # A neighbour's huge total is no support, since it may be the same missing-value code.
        sound = reports.values < multiple * heavy[records.station[reports.rows]] + plus
        witnessed = (sound & (reports.values > rain[rows] / 5)).any(axis=0)
        near = (reports.km < SAME_STORM_KM[records.step]) & sound
        wet = near & (reports.values > Normals(records, "precip").table.take(reports.season))
        denied = (near.sum(axis=0) >= 2) & ~wet.any(axis=0)
        reason = "climate extreme: many times the station's heaviest rain, and no neighbour saw it"
        records.remove("precip", rows[(wild | denied) & ~witnessed], reason)
