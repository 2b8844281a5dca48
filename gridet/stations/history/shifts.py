"""Spans that lie far from the station's own past and from its neighbours: another unit, or no rain at all.

A month is evidence for another unit if converting from that unit brings it nearer to the expected value.
"""

from typing import NamedTuple

import numpy as np

from gridet.stations.climate import DECILE, quantiles
from gridet.stations.history.levels import DESERT, STRONG_WIND, Levels
from gridet.stations.history.months import by_year, median
from gridet.stations.history.scales import HEAT, RAIN, SCALES, WIND, converted, direction
from gridet.stations.history.spans import faulty_months
from gridet.stations.neighbours import Neighbours

FEWEST_YEARS = 3
# The log-likelihood that a span needs to count as faulty: with no neighbour to compare it with, and with
# `ENOUGH_WITNESSES` neighbours or more.
ALONE, WITNESSED, ENOUGH_WITNESSES = 24, 11, 7
# The most evidence that one month can give. Rain has three limits: in a desert, elsewhere, and where it is
# steadiest.
HEAVIEST, HEAVIEST_RAIN = 6, (2.5, 5, 8)
# Another unit must fit a value better than its own does, by this ratio of squared errors. Rain cannot fall
# far below its normal, so a stricter ratio there would hide every unit that makes it too low.
CAUTION, RAIN_CAUTION = 0.3, {"high": 0.5, "low": 1}
# Half a year can pass almost without rain, so a dry month gives at most `DRY_MONTH` of evidence. With this
# many neighbours, or months of record, it gives twice that, and four months are enough.
DRY_MONTH, DENSE_NETWORK, LONG_RECORD = 0.16, 6, 120
# Rain that falls in this share of months is steady, however little it is.
STEADY = 0.85


class Evidence(NamedTuple):
    """For each kind of shift ("high", "low", and for rain "zero"), evidence as `faulty_months` takes it.

    `own` and `witnessed` are (station, month), and `shared` is (1, month), for the network as a whole.
    """

    own: dict[str, np.ndarray]
    witnessed: np.ndarray
    shared: dict[str, np.ndarray]


class Shifts:
    """Each month of `name` against the station's typical years. `values` are from `comparable`."""

    def __init__(self, name: str, values: np.ndarray, levels: Levels) -> None:
        self._scale, self._values, self._levels = SCALES[name], values, levels
        self._even = self._scale.even(values)
        typical = np.where(levels.typical, self._even, np.nan)
        (normal,), count = quantiles(by_year(typical).swapaxes(1, 2), (0.5,))
        normal = np.where(count >= FEWEST_YEARS, normal, median(typical)[:, None])
        self._normal = np.tile(normal, values.shape[1] // 12)

    def cause(self, station: int, months: np.ndarray) -> str:
        """The unit that best explains some `months` of a station."""
        values, normal = self._values[station, months], self._normal[station, months]
        if self._scale is RAIN:
            return RAIN.explain(np.nansum(values), np.nansum(normal[~np.isnan(values)] ** 2))
        return self._scale.explain(values, normal if self._scale is HEAT else np.exp(normal))

    def evidence(self, neighbours: Neighbours, together: int) -> Evidence:
        """Judge each month by its station's past. Those that pass then serve to judge the neighbours."""
        spread = self._spread(self._normal)
        alone = {kind: odds / ALONE for kind, odds in self._odds(self._normal, spread).items()}
        anomaly = ((self._even - self._normal) / spread).clip(-3, 3)
        reporting = ~np.isnan(anomaly) & ~self._levels.contradicted[:, None]
        shifted = reporting & np.any([faulty_months(of, together) for of in alone.values()], axis=0)
        witnesses = neighbours.total(reporting & ~shifted)
        witnessed, own = witnesses > neighbours.total(shifted), alone
        if witnessed.any():
            theirs = neighbours.mean(np.where(reporting & ~shifted, anomaly, np.nan))
            expected = self._normal + spread * np.where(witnessed, theirs, np.nan)
            expected = np.maximum(expected, 0) if self._scale is RAIN else expected
            odds = self._odds(expected, np.fmin(self._spread(expected), spread))
            needed = ALONE - (ALONE - WITNESSED) * (witnesses / ENOUGH_WITNESSES).clip(max=1)
            own = {kind: np.where(witnessed, odds[kind] / needed, alone[kind]) for kind in alone}
        # A drought reaches all stations at once, so many of them give little more evidence than one.
        count = reporting.sum(axis=0)
        weight = np.where(count >= 3, np.minimum(count, 9) ** (1 / 3) / count.clip(1), 0)
        shared = {kind: (of * reporting).sum(axis=0)[None] * weight for kind, of in alone.items()}
        return Evidence(
            {kind: self._tempered(kind, of, witnesses) for kind, of in own.items()}, witnessed, shared
        )

    def _tempered(self, kind: str, evidence: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
        """Reduce the evidence for what really happens at single stations: calmer wind, and dry spells."""
        if self._scale is WIND:
            strong = np.where(np.abs(self._even - self._normal) < 1, *np.log(STRONG_WIND))
            return np.where(np.fmax(self._even, self._normal) < strong, evidence.clip(max=0) - 0.05, evidence)
        if self._scale is RAIN and kind != "high":
            long = (kind == "zero") & (self._levels.typical.sum(axis=1, keepdims=True) >= LONG_RECORD)
            return np.minimum(evidence, np.where(long | (witnesses >= DENSE_NETWORK), 2, 1) * DRY_MONTH)
        return evidence

    def _spread(self, expected: np.ndarray) -> np.ndarray:
        """A robust standard deviation about `expected`, as (station, 1)."""
        levels = self._levels
        errors = np.where(levels.typical, np.abs(self._even - expected), np.nan)
        least = np.full(len(errors), self._scale.least_spread)
        if self._scale is RAIN:
            usual = np.exp(levels.level / 2)
            least = np.where(levels.wet > STEADY, np.minimum(least, usual / 3), least)
            errors[expected < 0.7 * usual[:, None]] = np.nan  # a dry season's errors are small
        (error,), count = quantiles(errors, (0.8,))
        return (np.maximum(error / DECILE, least) * (1 + 3 / count.clip(1))).astype(np.float32)[:, None]

    def _odds(self, expected: np.ndarray, spread: np.ndarray) -> dict[str, np.ndarray]:
        """The log-likelihood of each kind of shift against none."""
        scale, values, levels = self._scale, self._values, self._levels
        misfit = ((self._even - expected) / spread) ** 2 / 2
        odds: dict[str, np.ndarray] = {}
        for unit in scale.units.values():
            kind = direction(unit)
            left = ((scale.even(converted(values, unit)) - expected) / spread) ** 2 / 2
            gain = misfit * (RAIN_CAUTION[kind] if scale is RAIN else CAUTION) - left
            odds[kind] = np.fmax(gain, odds.get(kind, np.nan))
        if scale is not RAIN:
            return {kind: np.nan_to_num(of.clip(-HEAVIEST, HEAVIEST)) for kind, of in odds.items()}
        # Rain in tenths scatters ten times as widely, which makes any one amount less likely. A zero is the
        # same in every unit, so it is no evidence for one.
        odds["high"] = np.where(values == 0, -misfit, odds["high"] - np.log(10) / 2)
        odds["low"][(values == 0) | (levels.level < np.log(DESERT))[:, None]] = 0
        odds["zero"] = misfit * ~levels.is_desert[:, None]
        lightest = np.where(levels.is_desert & (levels.wet < STEADY), *HEAVIEST_RAIN[:2])[:, None]
        heaviest = ((expected / spread) ** 2).clip(lightest, HEAVIEST_RAIN[2])
        odds = {kind: np.nan_to_num(of.clip(-HEAVIEST, heaviest)) for kind, of in odds.items()}
        odds["zero"][values > 0] = -2 * ALONE
        return odds
