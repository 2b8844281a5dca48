"""Humidity and sunlight for stations that give only rain and mean temperature.

FAO-56's procedures need the temperature extremes. Without them, the best sign of cloud and damp air is
how wet the last month and the climate are.
"""

import numpy as np
from propcache import cached_property

from gridet.physics import fao56
from gridet.physics.years import mean_of_known
from gridet.stations.records import Records

METHOD = "from rain and mean temperature (a regression, less exact than FAO-56's procedures)"
RECENT_DAYS = 30
# Typical values that are used where there is no rain record, and where there is no temperature range (°C).
USUAL_WETNESS, USUAL_RANGE = 0.42, 11.0
# Logistic regressions on `Wetness.predictors`, from scripts/fit_sparse_weather.py.
HUMIDITY = (-0.366, 1.433, 2.267, -0.073, -0.252, -0.452)
CLEARNESS = (0.644, -0.984, -0.82, 0.045, 0.039, 0.185)


def _logistic(predictors: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    return 1 / (1 + np.exp(-(predictors * np.asarray(coefficients, np.float32)).sum(axis=-1)))


def relative_humidity(predictors: np.ndarray) -> np.ndarray:
    """In %, from `Wetness.predictors`."""
    return 100 * _logistic(predictors, HUMIDITY)


def clearness(predictors: np.ndarray) -> np.ndarray:
    """The share of extraterrestrial radiation that reaches the ground."""
    return _logistic(predictors, CLEARNESS)


def monthly_predictors(
    rain: np.ndarray, tmean: np.ndarray, extraterrestrial: np.ndarray, elevation: np.ndarray
) -> np.ndarray:
    """`Wetness.predictors` from (month, place) arrays, with rain in mm a day."""
    demand = fao56.hargreaves_under(extraterrestrial, tmean, np.float32(USUAL_RANGE), np.float32(0)) + 0.01
    usual = mean_of_known(rain) / mean_of_known(rain + demand)
    return _terms(rain / (rain + demand), usual, tmean, extraterrestrial, elevation)


def _terms(
    recent: np.ndarray, usual: np.ndarray, tmean: np.ndarray, above: np.ndarray, elevation: np.ndarray
) -> np.ndarray:
    terms = 1, recent, usual, np.clip(tmean, -10, 35) / 10, above / 40, np.minimum(elevation, 3500) / 1000
    return np.stack(np.broadcast_arrays(*terms), axis=-1, dtype=np.float32)


class Wetness:
    """Rain against the demand for water that temperature alone implies."""

    def __init__(self, records: Records) -> None:
        self._records, self._extraterrestrial = records, records.sky[0]

    @cached_property
    def _rain(self) -> np.ndarray:
        return self._records.at("precip", slice(None)) / self._records.days()

    def _demand(self, tmax: fao56.Values, tmin: fao56.Values) -> np.ndarray:
        """Hargreaves's reference ET, with a little added so that a polar night can be divided by."""
        records = self._records
        above = records.by_season(self._extraterrestrial)
        return fao56.hargreaves_under(above, records.at("tmean", slice(None)), tmax, tmin) + 0.01

    @cached_property
    def aridity_index(self) -> np.ndarray:
        """Long-term rain over reference ET, for each row; NaN without rain."""
        records = self._records
        demand = self._demand(records.at("tmax", slice(None)), records.at("tmin", slice(None)))
        rain, demand = (records.usual(part) for part in (self._rain, demand))
        return rain / demand

    @cached_property
    def _recent_and_usual(self) -> list[np.ndarray]:
        records = self._records
        demand = self._demand(np.float32(USUAL_RANGE), np.float32(0))
        pairs = (
            [self._recent(part) for part in (self._rain, demand)],
            [records.usual(part) for part in (self._rain, demand)],
        )
        return [np.nan_to_num(rain / (rain + demand), nan=USUAL_WETNESS) for rain, demand in pairs]

    def _recent(self, values: np.ndarray) -> np.ndarray:
        records = self._records
        if records.step == "month":
            return values
        rows = np.arange(len(records))
        first = np.maximum(rows + 1 - RECENT_DAYS, records.offsets[records.station])
        total, count = (np.r_[0, np.nancumsum(part, dtype=float)] for part in (values, ~np.isnan(values)))
        days = count[1:] - count[first]
        return ((total[1:] - total[first]) / np.where(days > 0, days, np.nan)).astype(np.float32)

    def predictors(self, rows: np.ndarray) -> np.ndarray:
        """As (row, term): 1, recent and usual wetness, temperature, sunlight and elevation, each near 1."""
        records = self._records
        recent, usual = (part[rows] for part in self._recent_and_usual)
        above = records.by_season(self._extraterrestrial, rows)
        return _terms(recent, usual, records.at("tmean", rows), above, records.place("elevation", rows))
