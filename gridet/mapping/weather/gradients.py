"""What interpolation learns from the baseline: the change of temperature with height, and mean rain."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from gridet.compiled import kernel
from gridet.grid.idw import InverseDistance
from gridet.mapping.places import Places

STANDARD_LAPSE = -6.5  # °C a km
# The standard rate weighs as much as four stations that stand 300 m above their neighbours.
LAPSE_PRIOR_WEIGHT = 4 * 0.3**2
LAPSE_LIMITS = (-9.8, 0.0)

# The covariance of log mean rain: close to a linear variogram, with a nugget and a drift with height.
RAIN_RANGE_KM = 500.0
RAIN_NUGGET = 0.03
RAIN_DRIFT_VARIANCE = 1.0  # per km², in units of the sill
MEAN_VARIANCE = 10.0
RAIN_FLOOR = 1.0  # mm a month; keeps the logarithm finite in deserts
PLACES_AT_ONCE = 1024

# How the logarithm of rain rises with height where nothing shows it: a km, and for at most so many km.
RAIN_GRADIENT, MOST_RISE_KM = 0.4, 2.0


def rise_of_rain(metres: np.ndarray) -> np.ndarray:
    """The factor on rain that much higher up.

    >>> rise_of_rain(np.array([0, 1000, 5000])).round(2)
    array([1.  , 1.49, 2.23], dtype=float32)
    """
    return np.exp(RAIN_GRADIENT * np.clip(metres / 1000, -MOST_RISE_KM, MOST_RISE_KM)).astype(np.float32)


class Gradients(NamedTuple):
    """Without `lapse` and `rain_normals`, interpolation ignores height."""

    gauged: np.ndarray  # whether each station measured rain in the baseline
    lapse: np.ndarray | None = None  # °C a km in each calendar month
    rain_normals: np.ndarray | None = None  # each station's mean rain in mm a month, or NaN

    def only(self, chosen: np.ndarray) -> "Gradients":
        normals = None if self.rain_normals is None else self.rain_normals[chosen]
        return Gradients(self.gauged[chosen], self.lapse, normals)


def lapse_rates(
    tmean: np.ndarray, times: pd.DatetimeIndex, stations: Places, others: InverseDistance
) -> np.ndarray:
    """°C a km in each calendar month, from how stations differ from their neighbours."""
    heights = np.where(np.isnan(tmean), np.nan, stations.elevation / 1000)
    rise, warming = heights - others(heights), tmean - others(tmean)
    sums = pd.DataFrame({"cross": np.nansum(rise * warming, axis=1), "square": np.nansum(rise**2, axis=1)})
    means = sums.groupby(times.month).mean().reindex(range(1, 13), fill_value=0)
    rates = (means["cross"] + LAPSE_PRIOR_WEIGHT * STANDARD_LAPSE) / (means["square"] + LAPSE_PRIOR_WEIGHT)
    return rates.clip(*LAPSE_LIMITS).to_numpy(np.float32)


@dataclass(frozen=True)
class RainNormal:
    """Mean monthly rain, kriged as a logarithm. `left_out` is each station's, from the others alone."""

    positions: np.ndarray
    heights: np.ndarray
    coefficients: np.ndarray
    level: float
    limits: tuple[float, float]
    left_out: np.ndarray

    @classmethod
    def fit(cls, normals: np.ndarray, stations: Places) -> Self:
        """`normals` is NaN for stations with too short a record."""
        known = np.isfinite(normals)
        positions, heights = stations.positions[known], stations.elevation[known] / 1000
        logs = np.log(normals[known].astype(float) + RAIN_FLOOR)
        rise = heights - heights.mean()
        covariance = np.exp(cdist(positions, positions) / -RAIN_RANGE_KM) + RAIN_NUGGET * np.eye(len(logs))
        covariance += RAIN_DRIFT_VARIANCE * np.outer(rise, rise) + MEAN_VARIANCE
        precision = np.linalg.inv(covariance)
        coefficients = precision @ (logs - logs.mean())
        # Kriging can overshoot; it may go half as far again as the wettest and driest station.
        limits = logs.min() - np.log(1.5), logs.max() + np.log(1.5)
        left_out = np.full(len(normals), np.nan, np.float32)
        left_out[known] = np.exp(np.clip(logs - coefficients / np.diag(precision), *limits))
        return cls(positions, heights, coefficients, logs.mean(), limits, left_out)

    @property
    def drift(self) -> float:
        """How the stations' own logarithms rise with height, a km."""
        return float(RAIN_DRIFT_VARIANCE * (self.heights - self.heights.mean()) @ self.coefficients)

    def at(self, places: Places) -> np.ndarray:
        # The drift is not carried beyond the heights that stations have seen.
        heights = np.clip(places.elevation / 1000, self.heights.min(), self.heights.max())
        logs = (
            self.level
            + MEAN_VARIANCE * self.coefficients.sum()
            + self.drift * (heights - self.heights.mean())
        )
        scaled = (
            np.array(each.T / RAIN_RANGE_KM, np.float32, order="C")
            for each in (places.positions, self.positions)
        )
        logs = logs + _fading_sums(*scaled, self.coefficients.astype(np.float32))
        return np.exp(np.clip(logs, *self.limits)).astype(np.float32)


@kernel()
def _fading_sums(places: np.ndarray, stations: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """For each of (axis, place), the stations' `coefficients` times exp(-distance), added up.

    As a matrix this takes minutes for a continent. The exponential is the 32nd power of a short series,
    which unlike `exp` is worked out for several places at once.
    """
    sums, one = np.zeros(places.shape[1], np.float32), np.float32(1)
    for first in range(0, len(sums), PLACES_AT_ONCE):
        part = slice(first, first + PLACES_AT_ONCE)
        x, y, z, total = places[0, part], places[1, part], places[2, part], sums[part]
        for station, coefficient in enumerate(coefficients):
            x0, y0, z0 = stations[0, station], stations[1, station], stations[2, station]
            for at in range(len(total)):
                small = np.sqrt((x[at] - x0) ** 2 + (y[at] - y0) ** 2 + (z[at] - z0) ** 2) / np.float32(-32)
                rest = one + small * np.float32(1 / 4) * (one + small * np.float32(1 / 5))
                fall = small * (one + small * np.float32(1 / 2) * (one + small * np.float32(1 / 3) * rest))
                for _ in range(5):  # 1 + fall is squared, without losing the digits of a small fall
                    fall *= fall + np.float32(2)
                total[at] += coefficient * (one + fall)
    return sums
