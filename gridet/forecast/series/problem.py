"""A record as models see it: anomalies from a climate that is fitted on the first `cut` steps alone.

Whatever is derived here for step t depends only on that fit and on the steps up to t. Arrays for
forecasts are (origin, place, lead); an origin is the index of the last step seen.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
from propcache import cached_property

from gridet.compiled import kernel
from gridet.forecast.outlook.members import DEPTHS
from gridet.forecast.series.history import MONTH, History, shortest_past
from gridet.forecast.series.seasons import seasonal_course, standardise
from gridet.physics.years import calendar_means, mean_of_known
from gridet.variables import VARIABLES

if TYPE_CHECKING:
    from gridet.forecast.outlook.ensemble import Ensemble
    from gridet.forecast.outlook.weather import WeatherForecast

WILDEST = 10.0  # the largest anomaly, in spreads, so that a fault in the data cannot wreck a forecast
EVAPORATION = re.compile(r"e|[ap]?et([o0rcap_].*)?|evap.*", re.IGNORECASE)


class Problem:
    def __init__(self, history: History, cut: int, leads: range) -> None:
        self.history, self.step, self.cut, self.leads = history, history.step, cut, leads
        self.dates = history.dates(leads[-1])
        self.series = self.observed = history.values
        self._earlier: dict[int, Problem] = {}
        self._prepare()

    def _prepare(self) -> None:
        count = len(self.series)
        self.mean, self.spread = seasonal_course(self.series[: self.cut], self.dates, self.step)
        self.anomalies = standardise(self.series, self.mean[:count], self.spread[:count])
        self.filled, self.memory = _fade_over_gaps(self.anomalies, self.cut)

    @cached_property
    def weather(self) -> np.ndarray:
        """The covariates' anomalies (time, place, covariate), without gaps."""
        shape = self.history.weather.shape
        if not shape[-1]:
            return self.history.weather
        flat = self.history.weather.reshape(shape[0], -1)
        mean, spread = seasonal_course(flat[: self.cut], self.history.times, self.step)
        return _fade_over_gaps(standardise(flat, mean, spread), self.cut)[0].reshape(shape)

    @cached_property
    def ensemble(self) -> Ensemble:
        assert self.history.ensemble is not None
        return self.history.ensemble(self.cut)

    def outlook(self, origins: range, weather: WeatherForecast | None = None) -> np.ndarray:
        """The members (member, origin, place, lead) of the run's outlook."""
        return self.ensemble.members(origins, len(self.leads), weather)[
            :, DEPTHS.index(self.history.variable)
        ]

    @cached_property
    def outlook_bias(self) -> np.ndarray:
        """By how much the outlook's model exceeds the series in the mean year, as (date, place)."""
        usual = self._mean_year if self.ensemble.repeats_series else self._model_year
        return usual[self.dates.month - 1] - self.mean

    @property
    def is_the_models(self) -> bool:
        """Whether the run's model, stepped through the record today, gives the series' mean year."""
        return np.allclose(self._model_year, self._mean_year, rtol=1e-3, atol=0.05, equal_nan=True)

    @property
    def _mean_year(self) -> np.ndarray:
        return calendar_means(self.series[: self.cut], self.dates.month[: self.cut])

    @property
    def _model_year(self) -> np.ndarray:
        usual = self.ensemble.usual(np.isfinite(self.series[: self.cut]))
        return usual[:, DEPTHS.index(self.history.variable)]

    def outlook_anomalies(self, origins: range) -> np.ndarray:
        expected = mean_of_known(self.outlook(origins)) - self.ahead(self.outlook_bias, origins)
        return np.nan_to_num(standardise(expected, *self.climatology(origins))).clip(-WILDEST, WILDEST)

    @cached_property
    def limits(self) -> tuple[np.ndarray | float, np.ndarray | float]:
        """ET is never negative. Other limits hold where the past kept to them, since the unit may differ."""
        name, past = self.history.variable, self.observed[: self.cut]
        if EVAPORATION.fullmatch(name):
            return 0.0, np.inf
        known = VARIABLES.get(name.lower())
        low, high = (known.low, np.inf if known.is_total else known.high) if known else (0.0, np.inf)
        return np.where((past < low).any(0), -np.inf, low)[:, None], np.where(
            (past > high).any(0), np.inf, high
        )[:, None]

    @property
    def earliest_cut(self) -> int:
        """The first cut before which some place has enough values to fit a climate."""
        counts = np.isfinite(self.history.values[: self.cut]).cumsum(0).max(1)
        return int(np.searchsorted(counts, 2 * shortest_past(self.step, self.history.scale) // 3)) + 1

    def cut_at(self, cut: int) -> Problem:
        """The same record, with its climate fitted to the first `cut` steps."""
        if cut not in self._earlier:
            self._earlier[cut] = type(self)(self.history, cut, self.leads)
        return self._earlier[cut]

    def origins_for(self, start: int, stop: int) -> range:
        """The origins whose first leads are the steps from `start` to `stop`."""
        return range(start - self.leads[0], stop - self.leads[0])

    def steps_ahead(self, origins: range) -> np.ndarray:
        """The index (origin, lead) of each step that is forecast."""
        return np.add.outer(np.asarray(origins), np.asarray(self.leads))

    def ahead(self, values: np.ndarray, origins: range, end: int | None = None) -> np.ndarray:
        """`values` (time, place, ...) at each lead, as (origin, place, ..., lead); NaN from `end` on."""
        steps, end = self.steps_ahead(origins), len(values) if end is None else end
        picked = values[np.minimum(steps, end - 1)]
        picked[steps >= end] = np.nan
        return np.moveaxis(picked, 1, -1)

    def climatology(self, origins: range) -> tuple[np.ndarray, np.ndarray]:
        """What to expect with no model, and the spread about it."""
        return self.ahead(self.mean, origins), self.ahead(self.spread, origins)

    def departures(self, origins: range, anomalies: np.ndarray) -> np.ndarray:
        """Forecast anomalies as departures from `climatology`, in its spreads."""
        return anomalies

    def persistence(self, origins: range) -> np.ndarray:
        return _latest(self.observed)[0][origins][..., None]

    def persistent_anomalies(self, origins: range) -> np.ndarray:
        """The anomalies that the series would have if it kept its last value."""
        last = _latest(self.series)[0][origins][..., None]
        return np.nan_to_num(
            standardise(last, self.ahead(self.mean, origins), self.ahead(self.spread, origins))
        )

    @property
    def difficulty(self) -> np.ndarray:
        """The likely size of errors (place, lead), in spreads.

        It is less where anomalies last, and more where each month's climate rests on few years.
        """
        sizes = np.sqrt(1 - self.memory[:, None] ** (2 * np.maximum(self.leads, 1)))
        if self.step == MONTH:
            years = np.maximum(np.isfinite(self.series[: self.cut]).sum(0) / 12, 2)
            sizes *= 1 + 2 / (years[:, None] - 1) ** 2
        return sizes


@kernel()
def running_mean(values: np.ndarray, half_life: int) -> np.ndarray:
    """An exponential mean of (time, place) that starts at zero and stands still in gaps."""
    means = np.zeros(values.shape)
    rate = 1 - 0.5 ** (1 / half_life)
    for time in range(values.shape[0]):
        for place in range(values.shape[1]):
            mean = means[time - 1, place] if time else 0.0
            value = values[time, place]
            means[time, place] = mean if np.isnan(value) else mean + rate * (value - mean)
    return means


def _latest(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last known value at each step, and its age."""
    steps = np.arange(len(values))[:, None]
    source = np.maximum.accumulate(np.where(np.isfinite(values), steps, 0), axis=0)
    return np.take_along_axis(values, source, axis=0), steps - source


def _fade_over_gaps(anomalies: np.ndarray, cut: int) -> tuple[np.ndarray, np.ndarray]:
    """In a gap the last anomaly fades by the place's autocorrelation, which is also returned."""
    anomalies = np.clip(anomalies, -WILDEST, WILDEST)
    products = anomalies[1:cut] * anomalies[: cut - 1]
    squares = np.where(np.isfinite(products), anomalies[: cut - 1] ** 2, 0.0)
    memory = np.clip(np.nansum(products, axis=0) / (squares.sum(0) + 1), 0, 0.99)
    if not np.isnan(anomalies).any():
        return anomalies, memory
    last, age = _latest(anomalies)
    return np.nan_to_num(last * memory**age), memory
