"""Each station's usual level, which of its years are typical, and whether its neighbours contradict it."""

import numpy as np

from gridet.stations.climate import quantiles
from gridet.stations.history.months import Months, by_year, median
from gridet.stations.history.scales import HEAT, RAIN, SCALES, WIND, log
from gridet.stations.history.signatures import ZEROS_FOR_GAPS
from gridet.stations.neighbours import Neighbours

FEWEST_MONTHS, NEAREST, SHADOW_KM = 9, 5, 200
LAPSE_RATE = 0.006  # degC a metre
# In mm a day. Where a dry year brings less than `DESERT`, a year without rain may be real. Rain above
# `FALSE_CODE` is probably a missing-value code.
DESERT, FALSE_CODE = 100 / 365, 80
# A new mast or a growing hedge can double or halve a light wind. So a shift at one station is a fault only
# above these speeds, in m/s at 2 m: the first if the wind about doubles, and the second if it changes more.
STRONG_WIND = (4.3, 3.4)
# How many times its neighbours' rain a gauge may have, by which of them report only whole numbers. Whole
# numbers may be tenths of a mm, so they are trusted less.
WETTEST = {"only the gauge": 3.7, "both": 4.5, "not the gauge": 6.8}


class Levels:
    """What the months judged `together` show of `name`. `values` are (station, month), from `comparable`.

    `level` is that of each station's typical years, and `typical` marks their months. `wet` is the share of
    months with rain. `contradicted` marks the stations whose level cannot be right, and `confirmed` those of
    them that at least two neighbours contradict.
    """

    def __init__(
        self, months: Months, name: str, values: np.ndarray, neighbours: Neighbours, together: slice
    ) -> None:
        self._scale, self._neighbours, elevation = SCALES[name], neighbours, months.records.elevation
        self._climb = np.nan_to_num(elevation - neighbours.each(elevation))
        seen = np.full(values.shape, np.nan, np.float32)
        seen[:, together] = values[:, together]
        years, known = self._yearly(by_year(seen)), (~np.isnan(seen)).sum(axis=1)
        theirs = self._of_neighbours(median(years)).T
        self._around = (median(theirs) - median(-theirs)) / 2
        self.level = self._typical_level(years)
        self.typical = (np.abs(years - self.level[:, None]) < self._scale.same_unit).repeat(12, axis=1)
        self.typical &= ~np.isnan(seen)
        self.wet = (seen > 0).sum(axis=1) / known.clip(1)
        self.is_desert = ~(quantiles(years, (0.25,))[0][0] > np.log(DESERT))
        if self._scale is not RAIN:
            light = (self._scale is WIND) & (self.level < np.log(STRONG_WIND[1]))
            self._contradict(np.where(light, np.nan, self.level), self._scale.alike, self._scale.alike)
            return
        self._contradict(self._rain_to_judge(seen, known), *self._rain_limits(months, together))
        # No desert beyond the subtropics stays rainless for so many months.
        lat = np.abs(months.records.lat)
        self.contradicted |= (self.wet == 0) & (known >= np.select([lat > 48, lat > 33], [12, 36], np.inf))

    def _yearly(self, values: np.ndarray) -> np.ndarray:
        """Levels as (station, year). A year without rain has none, and a wild month moves none."""
        count = (~np.isnan(values)).sum(axis=2)
        if self._scale is not RAIN:
            return np.where(count >= FEWEST_MONTHS, self._scale.even(median(values)), np.nan)
        false = (values > FALSE_CODE) & (values > 30 * median(values)[..., None])
        rain = np.nan_to_num(np.where(false, 0, values))
        total = np.minimum(rain, 2 * np.sort(rain)[..., -2:-1]).sum(axis=2)
        return np.where((count >= FEWEST_MONTHS) & (total > 0), log(total / count.clip(1)), np.nan)

    def _of_neighbours(self, levels: np.ndarray) -> np.ndarray:
        """The `levels` of the nearest neighbours as (neighbour, station), at the station's height."""
        theirs = self._neighbours.each(levels) - LAPSE_RATE * self._climb * (self._scale is HEAT)
        return np.where(np.cumsum(~np.isnan(theirs), axis=0) > NEAREST, np.nan, theirs)

    def _typical_level(self, years: np.ndarray) -> np.ndarray:
        """Each station's true level: one that many of its years share, and that is like its neighbours'."""
        width = self._scale.same_unit
        company = sum(np.abs(years - year[:, None]) < width / 2 for year in years.T)
        distance = np.nan_to_num(years - self._around[:, None]) / (self._scale.alike / 3.5)
        merit = np.where(np.isnan(years), -np.inf, log(np.asarray(company)) - distance**2 / 2)
        level = np.take_along_axis(years, merit.argmax(axis=1)[:, None], 1)
        for _ in range(2):
            level = median(np.where(np.abs(years - level) < width, years, np.nan))[:, None]
        return level[:, 0]

    def _rain_to_judge(self, seen: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Each gauge's level of rain, or NaN for a desert gauge, which is not judged.

        A desert gauge has few wet months. A gauge in inches is as low, but has as many as its neighbours.
        """
        seldom = self.wet < 0.8 * np.fmin.reduce(self._neighbours.each(self.wet), initial=1)
        rainless_years = (by_year(seen) == 0).all(axis=2).any(axis=1)
        level = np.where((seldom | rainless_years) & (self.level < self._around), np.nan, self.level)
        return np.where((self.wet == 0) & (known >= 12) & (self._around > np.log(2 * DESERT)), -np.inf, level)

    def _rain_limits(self, months: Months, together: slice) -> tuple[np.ndarray, np.ndarray]:
        rain = months.records.values["precip"]
        fractions = months.count(lambda rows: np.abs(rain[rows] - np.rint(rain[rows])) > 0.01)[:, together]
        whole = np.nansum(fractions, axis=1) == 0
        above = np.select(
            [whole & (self._neighbours.each(whole) == 0).any(axis=0), whole, ~whole], [*WETTEST.values()]
        )
        # A gauge in a rain shadow may have a seventh of its neighbours' rain, if a near one is dry too.
        near = np.where(self._neighbours.km < SHADOW_KM, self._neighbours.each(self.level), np.nan)
        shadow = self.level > np.fmin.reduce(near, initial=np.inf) - np.log(2.6)
        drought = 1 + 4 / self.typical.sum(axis=1).clip(1)  # a short record may be one dry year
        return np.where(shadow, np.log(7), self._scale.alike) * drought, np.log(above)

    def _contradict(self, level: np.ndarray, below: np.ndarray | float, above: np.ndarray | float) -> None:
        # Stations that are far apart, or at other heights, may differ more.
        leeway = 1 + np.abs(self._climb) / 4000 + (self._neighbours.km.clip(150, 1000) - 150) / 1500
        excess = (level - self._of_neighbours(self.level)) / leeway
        excess /= np.where(excess < 0, below, above)
        count = (~np.isnan(excess)).sum(axis=0)
        against = np.maximum((excess > 1).sum(axis=0), (excess < -1).sum(axis=0))
        self.confirmed = (against >= 2) & (2 * against > count)
        self.contradicted = self.confirmed | ((count == 1) & (np.abs(excess) > 1.3).any(axis=0))

    def cause(self, station: int) -> str:
        """What would explain a station that is `contradicted`."""
        levels = np.array([self.level[station], self._around[station]])
        if np.isnan(levels[0]):
            return ZEROS_FOR_GAPS
        return self._scale.explain(*(levels if self._scale is HEAT else np.exp(levels)))
