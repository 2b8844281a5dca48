"""Anomalies that outlast their month: those of greenness, and of the air's demand for water."""

import numpy as np

from gridet.physics.years import calendar_means

LONGEST_MEMORY = 0.95  # the most of an anomaly that one month hands to the next
LEAST_SPREAD = 1e-3  # as a share of the mean, so that rounding errors do not count as anomalies


class Persistence:
    """It learns from the first `known` of `values` (month, place). `calendar` months count from 0."""

    def __init__(self, values: np.ndarray, normal: np.ndarray, calendar: np.ndarray, known: int) -> None:
        anomalies = values - normal[calendar]
        spread = np.sqrt(calendar_means(anomalies[:known] ** 2, calendar[:known] + 1), dtype=np.float32)
        self._spread = np.nan_to_num(spread) + LEAST_SPREAD * np.abs(normal).mean(0)
        self._anomalies = np.nan_to_num(anomalies / self._spread[calendar])
        past = self._anomalies[:known]
        self._memory = ((past[1:] * past[:-1]).sum(0) / ((past**2).sum(0) + 1)).clip(0, LONGEST_MEMORY)

    def shift(self, today: np.ndarray, then: np.ndarray, place: np.ndarray, ahead: np.ndarray) -> np.ndarray:
        """What to add to the months after past step `then`, so that they start from `today`'s anomaly.

        The difference between the two anomalies fades with the lead.

        The result is (lead, column), for the calendar months `ahead`. A step below 0 had no anomaly.
        """
        start = self._anomalies[today, place] - self._anomalies[then, place] * (then >= 0)
        leads = np.arange(1, len(ahead) + 1, dtype=np.float32)[:, None]
        return start * (self._spread[ahead] * self._memory**leads)[:, place]
