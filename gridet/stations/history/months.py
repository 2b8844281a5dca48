"""The records as arrays of (station, month), on which whole spans are judged."""

from collections.abc import Callable

import numpy as np
from propcache import cached_property

from gridet.physics import fao56
from gridet.stations.climate import quantiles
from gridet.stations.records import MID_MONTH, Records, rows_between
from gridet.variables import VARIABLES

# A month of a daily table is judged if it has this share of its days.
FEWEST_DAYS = 1 / 3


class Months:
    """The records by station and month, counted from January of the first year, in whole years.

    `together` are the months up to the baseline's end, and `whole` the whole record, both as slices.
    """

    def __init__(self, records: Records) -> None:
        self.records, self._starts = records, records.month_offsets[:-1]
        self._first_year = records.calendar[0].year
        of_date = ((records.calendar.year - self._first_year) * 12 + records.calendar.month - 1).to_numpy()
        self._at = records.station[self._starts], records.by_date(of_date, self._starts)
        self.shape = len(records.names), (of_date[-1] // 12 + 1) * 12
        self.whole = slice(0, self.shape[1])
        self.together = slice(0, int(np.r_[0, of_date[1:], self.shape[1]][records.baseline.stop]))

    def _laid_out(self, per_month: np.ndarray) -> np.ndarray:
        months = np.full(self.shape, np.nan, np.float32)
        months[self._at] = per_month
        return months

    def count(self, test: Callable[[slice], np.ndarray]) -> np.ndarray:
        """How many of each month's rows pass `test`, which is given one block of rows at a time."""
        return self._laid_out(self.records.month_sums(test, np.int8))

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of rows in each month."""
        return self._laid_out(np.diff(self.records.month_offsets))

    def means(self, name: str) -> np.ndarray:
        """The mean day's value of `name`."""
        records = self.records
        total, count = records.month_totals(name)
        rows = np.where(count >= FEWEST_DAYS * np.diff(records.month_offsets), count, np.nan)
        return self._laid_out(total / rows / (records.days(self._starts) if VARIABLES[name].is_total else 1))

    def column(self, name: str) -> np.ndarray:
        """The values of `name` as a monthly table has them."""
        return self._laid_out(self.records.at(name, self._starts))

    def place(self, name: str) -> np.ndarray:
        """A column that describes the station, as it stood when each month began."""
        return self._laid_out(self.records.place(name, self._starts))

    @cached_property
    def sky(self) -> tuple[np.ndarray, np.ndarray]:
        """Extraterrestrial radiation in MJ m-2 a day and hours of daylight, in the middle of each month."""
        return self.sky_at(self.records.lat)

    def sky_at(self, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`sky`, if the stations stood at `lat`."""
        lat, days, years = lat[:, None].astype("f4"), (MID_MONTH + 1).astype("f4"), self.shape[1] // 12
        radiation, daylight = fao56.extraterrestrial_radiation(lat, days), fao56.daylight_hours(lat, days)
        return np.tile(radiation, years), np.tile(daylight, years)

    def rows(self, station: int, months: np.ndarray) -> np.ndarray:
        """The rows of the records in those `months` of a station that are True."""
        own = np.arange(*np.searchsorted(self._at[0], [station, station + 1]))
        own, offsets = own[months[self._at[1][own]]], self.records.month_offsets
        return rows_between(offsets[own], offsets[own + 1])

    def label(self, month: int) -> str:
        """A month as users write it, such as 2011-03."""
        return f"{self._first_year + month // 12}-{month % 12 + 1:02}"


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, without NaN. Of two middle values it is the lower, and never a blend of units."""
    return quantiles(values, (0.5,))[0][0]


def by_year(values: np.ndarray) -> np.ndarray:
    """An array of (station, month) as (station, year, calendar month)."""
    return values.reshape(len(values), -1, 12)
