"""What nearby stations measured on the same date."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gridet.physics.sphere import on_sphere
from gridet.stations.records import DAYS, Records

COUNT = 8
ALIKE_KM = 50


class Reports(NamedTuple):
    """Arrays of (neighbour, row). `values` is NaN where a neighbour has none."""

    values: np.ndarray
    rows: np.ndarray
    season: np.ndarray
    km: np.ndarray


class Neighbours:
    """Each station's nearest stations among those that had measured `name` by the baseline's end.

    `stations` and `km` are arrays of (neighbour, station), and `km` is infinite where there is none.
    `donors` marks other stations to choose among.
    """

    def __init__(
        self, records: Records, name: str, within_km: float, donors: np.ndarray | None = None
    ) -> None:
        self._records, self._values = records, records.values[name]
        placed = np.flatnonzero(np.isfinite(records.lon + records.lat))
        donors = placed[(records.has_by(name, records.baseline.stop) if donors is None else donors)[placed]]
        count = min(COUNT + 1, len(donors))
        self.stations = np.zeros((max(count, 1), len(records.names)), np.int32)
        self.km = np.full(self.stations.shape, np.inf, np.float32)
        if count and len(placed) > 1:
            points = on_sphere(records.lon, records.lat)
            km, nearest = KDTree(points[donors]).query(points[placed], range(1, count + 1))
            usable = (km <= within_km) & (donors[nearest] != placed[:, None])
            self.stations[:, placed], self.km[:, placed] = donors[nearest].T, np.where(usable, km, np.inf).T

    def total(self, values: np.ndarray, weighted: bool = False) -> np.ndarray:
        """The sum over each station's neighbours of `values`, which are (station, month) and never NaN.

        `weighted` divides each by its squared distance, which counts as no less than `ALIKE_KM`.
        """
        total = np.zeros(values.shape, np.float32)
        for others, km in zip(self.stations, self.km, strict=True):
            weight = np.maximum(km, ALIKE_KM) ** -2 if weighted else km < np.inf
            total += values[others] * weight[:, None]
        return total

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of those neighbours' `values` that are not NaN, as (station, month)."""
        weight = self.total(~np.isnan(values), weighted=True)
        return self.total(np.nan_to_num(values), weighted=True) / np.where(weight > 0, weight, np.nan)

    def each(self, per_station: np.ndarray) -> np.ndarray:
        """As (neighbour, station), a fact about each neighbour; NaN where there is none."""
        return np.where(self.km < np.inf, per_station[self.stations], np.nan)

    def reports(self, rows: np.ndarray) -> Reports:
        """What the neighbours of each row's station measured on the row's date."""
        records = self._records
        own = records.station[rows]
        others, km = self.stations.take(own, axis=1), self.km.take(own, axis=1)
        theirs = records.origin.take(others) + records.tick[rows]
        theirs_clipped = np.clip(theirs, 0, len(records) - 1)
        present = (
            (theirs == theirs_clipped) & (records.station.take(theirs_clipped) == others) & (km < np.inf)
        )
        values = np.where(present, self._values.take(theirs_clipped), np.nan)
        return Reports(values, theirs_clipped, others * DAYS + records.season[rows] % DAYS, km)
