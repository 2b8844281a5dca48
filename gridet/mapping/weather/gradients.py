"""What interpolation learns from the baseline: the change of temperature with height, and mean rain."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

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
        covariance = _covariance(positions, heights, positions, heights) + RAIN_NUGGET * np.eye(len(logs))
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
        covariance = _covariance(places.positions, heights, self.positions, self.heights)
        logs = self.level + np.einsum("ps,s->p", covariance, self.coefficients)
        return np.exp(np.clip(logs, *self.limits)).astype(np.float32)


def _covariance(
    places: np.ndarray, heights: np.ndarray, stations: np.ndarray, station_heights: np.ndarray
) -> np.ndarray:
    middle = station_heights.mean()
    drift = np.outer(RAIN_DRIFT_VARIANCE * (heights - middle), station_heights - middle)
    return np.exp(cdist(places, stations) / -RAIN_RANGE_KM) + drift + MEAN_VARIANCE
