"""Every station's record laid end to end, one row a day or month, with no date left out."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.physics import fao56
from gridet.physics.years import after
from gridet.stations.changes import ChangeLog
from gridet.tables.dates import DATE_TYPES
from gridet.tables.reading import Readings
from gridet.variables import PLACE, VARIABLES, WEATHER

DAYS = 366
DAY_NUMBERS = np.arange(1, DAYS + 1, dtype=np.float32)
# FAO-56's day of the year for the middle of each month, counted from 0.
MID_MONTH = (30.4 * np.arange(1, 13) - 15).astype(np.int32) - 1
# A station that reports nothing for longer was closed, and its gap is not filled.
LONGEST_SILENCE = {"day": 366, "month": 12}
# The baseline shows a station's climate if it holds this many of its rows: most of a year.
FEWEST_IN_BASELINE = {"day": 300, "month": 10}
MAX_ROWS = 300_000_000
# Rows worked on at a time, so that temporary arrays stay in the processor's cache.
BLOCK_ROWS = 150_000
TEMPERATURES = ("tmean", "tmax", "tmin")

Result = TypeVar("Result")
Years = tuple[int, int]


def runs(mask: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and stops of each run of True. No run crosses one of `offsets`."""
    opens, closes = mask.copy(), mask.copy()
    opens[1:] &= ~mask[:-1]
    closes[:-1] &= ~mask[1:]
    opens[offsets[:-1]] = mask[offsets[:-1]]
    closes[offsets[1:] - 1] = mask[offsets[1:] - 1]
    return np.flatnonzero(opens), np.flatnonzero(closes) + 1


def rows_between(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Every row from each of `starts` up to its stop.

    >>> rows_between(np.array([1, 7]), np.array([3, 8])).tolist()
    [1, 2, 7]
    """
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def within(offsets: np.ndarray, rows: slice) -> np.ndarray:
    """The offsets that bound the pieces of `rows`, counted from its start."""
    return offsets[slice(*np.searchsorted(offsets, [rows.start, rows.stop + 1]))] - rows.start


class Records:
    """The working copy of the records, which checks, filling and estimates change in place.

    `values` holds one float32 array for each variable. A month's rain and sunshine are totals. Station `s`
    has the rows from `offsets[s]` to `offsets[s + 1]`, in whole months. `blocks` are runs of whole stations.

    Each row has a `tick`, its position in `calendar`, and a `season`, its position in any table of (station,
    day of the year). Its `source` is its line in `table`, or the line before if the table lacks it.

    New data must not change old results, so a row may depend only on the rows before its `horizon`. Within
    the `baseline` (first and last year, by default the whole record), that is the baseline's end. For a later
    row, it is the end of the row's own month. With `row_by_row` there is no baseline, and no row depends on a
    later one.

    `years` are the years that the results and the notes cover.
    """

    def __init__(
        self,
        readings: Readings,
        baseline: Years | None = None,
        years: Years | None = None,
        *,
        row_by_row: bool = False,
    ) -> None:
        self.table, self.step, self.row_by_row = readings.table, readings.step, row_by_row
        self.changes = ChangeLog()
        self.notes: list[str] = []
        self._accepts = readings.accepts
        codes = self.table["station"].cat.codes.to_numpy()
        lines = np.r_[0, np.flatnonzero(codes[1:] != codes[:-1]) + 1, len(codes)]
        self.names = self.table["station"].cat.categories[codes[lines[:-1]]]
        self._lay_out(lines)
        self._copy_table(lines)
        self.baseline = slice(0, 0) if row_by_row else self._ticks(baseline)
        self.shown = self._ticks(years)
        self.inside = self._inside()
        for option, chosen in (("--baseline", baseline), ("--years", years)):
            self._require_weather(chosen, option)
        # A station stands where it stood at the baseline's end, or else where it opened.
        last = np.clip(self.origin + self.baseline.stop, self.offsets[:-1] + 1, self.offsets[1:]) - 1
        self.lon, self.lat, self.elevation = (self.place(name, last) for name in PLACE)
        self._first_reported = {name: self._first_rows(name) for name in self.values}

    def _ticks(self, years: Years | None) -> slice:
        if years is None:
            return slice(0, len(self.calendar))
        return slice(int((self.calendar.year < years[0]).sum()), int((~after(self.calendar, years)).sum()))

    def _require_weather(self, years: Years | None, option: str) -> None:
        if not any(self.inside[rows].any() for rows in self.rows_of(self._ticks(years))):
            opens, closes = self.calendar.year[[0, -1]]
            first, last = years or (opens, closes)
            raise InputError(
                f"The stations have no weather from {first} to {last}. Their table runs from {opens} to "
                f"{closes}; check its columns with `gridet check`"
                + (f", or choose other {option}." if years else ".")
            )

    def _lay_out(self, lines: np.ndarray) -> None:
        """Give each station its rows. `lines` are the offsets of the stations in the table."""
        dates = self.table["date"].to_numpy()
        opens = dates[lines[:-1]].astype("datetime64[M]").astype(DATE_TYPES[self.step])
        closes = (dates[lines[1:] - 1].astype("datetime64[M]") + 1).astype(DATE_TYPES[self.step])
        lengths = (closes - opens).astype(np.int64)
        if lengths.sum() > MAX_ROWS:
            raise InputError(
                f"The stations' records span {lengths.sum():,} {self.step}s in all, and the limit is "
                f"{MAX_ROWS:,}. Look for a mistyped year between {opens.min()} and {closes.max() - 1}, or "
                "split the table by region."
            )
        self.calendar = pd.DatetimeIndex(np.arange(opens.min(), closes.max()).astype("datetime64[s]"))
        self.offsets = np.r_[0, np.cumsum(lengths)]
        self.origin = (self.offsets[:-1] - (opens - opens.min()).astype(np.int64)).astype(np.int32)
        edges = self.offsets[np.searchsorted(self.offsets, np.r_[0 : len(self) : BLOCK_ROWS, len(self)])]
        self.blocks = [slice(start, stop) for start, stop in pairwise(np.unique(edges))]

    def _copy_table(self, lines: np.ndarray) -> None:
        dates, first = (
            self.table["date"].to_numpy(),
            self.calendar.to_numpy()[0].astype(DATE_TYPES[self.step]),
        )
        columns = {name: self.table[name].to_numpy() for name in (*WEATHER, "ndvi") if name in self.table}
        days = self.calendar.day_of_year - 1 if self.step == "day" else MID_MONTH[self.calendar.month - 1]
        self.station, self.tick, self.season, self.source = np.empty((4, len(self)), np.int32)
        self.values = {name: np.empty(len(self), np.float32) for name in columns}

        def copy(rows: slice) -> None:
            own = np.arange(*np.searchsorted(self.offsets, [rows.start, rows.stop]))
            lengths, given = self.offsets[own + 1] - self.offsets[own], lines[own + 1] - lines[own]
            self.station[rows] = np.repeat(own, lengths)
            self.tick[rows] = np.arange(rows.start, rows.stop) - np.repeat(self.origin[own], lengths)
            self.season[rows] = self.station[rows] * DAYS + self.by_date(days, rows)
            read = slice(lines[own[0]], lines[own[-1] + 1])
            at = (dates[read].astype(first.dtype) - first).view(np.int64) + np.repeat(self.origin[own], given)
            self.source[rows] = np.repeat(lines[own], lengths)
            self.source[at] = np.arange(read.start, read.stop)
            np.maximum.accumulate(self.source[rows], out=self.source[rows])
            for name, values in self.values.items():
                values[rows] = np.nan
                values[at] = columns[name][read]

        list(thread_map(copy, self.blocks))

    def _inside(self) -> np.ndarray:
        """The rows of the times when each station was open."""
        silent = np.ones(len(self), bool)
        for name in self.present(*WEATHER):
            silent &= np.isnan(self.values[name])
        starts, stops = runs(silent, self.offsets)
        closed = stops - starts > LONGEST_SILENCE[self.step]
        closed |= np.isin(starts, self.offsets) | np.isin(stops, self.offsets)
        inside = np.ones(len(self), bool)
        inside[rows_between(starts[closed], stops[closed])] = False
        if self.row_by_row or self.baseline.stop == len(self.calendar):
            return inside
        # Missing rows count as a gap only if the station is known to report again within their horizon, or
        # after the baseline if most of their month was reported. Otherwise the station may have closed.
        rows = rows_between(starts[~closed], stops[~closed])
        inside[rows] = self.sees(rows, stops[~closed].repeat((stops - starts)[~closed]))
        return inside | (self._by_row(self._mostly(inside)) & (self.tick >= self.baseline.stop))

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def _horizons(self) -> np.ndarray:
        """For each date of `calendar`, the position of the first date that it may not depend on."""
        if self.row_by_row:
            return np.arange(len(self.calendar)) + 1
        months = self.calendar.to_numpy().astype("datetime64[M]")
        return np.maximum(np.searchsorted(months, months, side="right"), self.baseline.stop)

    def horizon(self, rows: np.ndarray | slice) -> np.ndarray:
        """For each row, the first of its station's rows that it may not depend on."""
        return self.origin[self.station[rows]] + self.by_date(self._horizons, rows)

    def sees(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether each of `rows` may depend on the matching one of `others`, a row of the same station."""
        return others < self.horizon(rows)

    def rows_of(self, ticks: slice) -> list[slice]:
        """Each station's rows within a stretch of `calendar`."""
        starts, stops = (
            np.clip(self.origin + tick, self.offsets[:-1], self.offsets[1:])
            for tick in (ticks.start, ticks.stop)
        )
        return list(map(slice, starts.tolist(), stops.tolist()))

    def is_shown(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether each row is of the `years` asked for."""
        ticks = self.tick[rows]
        return (ticks >= self.shown.start) & (ticks < self.shown.stop)

    def accepted(self, name: str) -> np.ndarray:
        """Whether the user vouches for each station's variable `name`, or for its "place"."""
        return np.array([self._accepts(station, name) for station in self.names])

    def gather(self, function: Callable[[slice], np.ndarray]) -> np.ndarray:
        """The results of `function` for each of `blocks`, end to end."""
        return np.concatenate(list(thread_map(function, self.blocks)))

    def for_each(self, function: Callable[[str], Result], names: Sequence[str]) -> dict[str, Result]:
        """The result of `function` for each variable, on threads if the records are long enough to gain."""
        return dict(zip(names, thread_map(function, names, None if len(self.blocks) > 1 else 1), strict=True))

    def where(self, test: Callable[[slice], np.ndarray]) -> np.ndarray:
        """The rows that pass `test`, which is given one block at a time."""
        return self.gather(lambda rows: np.flatnonzero(test(rows)) + rows.start)

    def blank(self) -> np.ndarray:
        return np.full(len(self), np.nan, np.float32)

    def present(self, *names: str) -> list[str]:
        """Those of `names` that have values, in the order given."""
        return [name for name in names if name in self.values]

    def column(self, name: str) -> np.ndarray:
        """The values of `name`, added as all missing if there are none yet."""
        if name not in self.values:
            self.values[name] = self.blank()
        return self.values[name]

    def at(self, name: str, rows: np.ndarray | slice) -> np.ndarray:
        """The values of `name` in `rows`, all missing if there are none."""
        if name in self.values:
            return self.values[name][rows]
        return np.full(self.tick[rows].shape, np.nan, np.float32)

    def place(self, name: str, rows: np.ndarray | slice) -> np.ndarray:
        """A column that describes the station, such as its elevation. Stations move, so it goes by row."""
        if name not in self.table:
            return np.full(self.tick[rows].shape, np.nan)
        return self.table[name].to_numpy().take(self.source[rows])

    def by_date(self, per_date: np.ndarray | pd.Index, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Look rows up in an array that follows `calendar`."""
        return np.asarray(per_date)[self.tick[rows]]

    def by_season(self, table: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Look rows up in a table of (station, day of the year)."""
        return table.take(self.season[rows])

    def days(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray | int:
        """The length of each row in days."""
        return 1 if self.step == "day" else self.by_date(self.calendar.days_in_month.astype("f4"), rows)

    def span(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray | int:
        """The factor from a daily value of `name` to a row's value: its days for a total, and otherwise 1."""
        return self.days(rows) if VARIABLES[name].is_total else 1

    def count(self, mask: np.ndarray) -> np.ndarray:
        """How many of each station's rows are in `mask`."""
        return np.array([np.count_nonzero(mask[start:stop]) for start, stop in pairwise(self.offsets)])

    def _first_rows(self, name: str) -> np.ndarray:
        """Each station's first row with a value of `name`, or a row past every horizon."""
        first = np.full(len(self.names), 2 * MAX_ROWS)
        for station, (start, stop) in enumerate(pairwise(self.offsets) if name in self.values else ()):
            missing = np.isnan(self.values[name][start:stop])
            if not missing[row := missing.argmin()]:
                first[station] = start + row
        return first

    def has(self, name: str) -> np.ndarray:
        """Whether each station has any value of `name`. It looks past the horizon, so no value may use it."""
        return self._first_rows(name) < len(self)

    def has_by(self, name: str, tick: int) -> np.ndarray:
        """Whether each station has a value of `name` before `tick`."""
        return self._first_rows(name) < self.origin + tick

    def measures(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Whether each row's station has a value of `name` before that row's horizon."""
        return self.sees(rows, self._first_rows(name)[self.station[rows]])

    def reported(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Like `measures`, but for the table as it was read, before any checks or filling."""
        if name not in self._first_reported:
            return np.zeros(len(rows), bool)
        return self.sees(rows, self._first_reported[name][self.station[rows]])

    def usual(self, values: np.ndarray) -> np.ndarray:
        """For each row, the mean of its station's `values`: over the baseline, or else up to its horizon."""
        means = np.empty(len(values), np.float32)
        for (start, stop), baseline in zip(pairwise(self.offsets), self.rows_of(self.baseline), strict=True):
            known = values[baseline][~np.isnan(values[baseline])]
            if len(known) >= FEWEST_IN_BASELINE[self.step]:
                means[start:stop] = known.mean(dtype=float)
                continue
            own = values[start:stop]
            last = np.minimum(self.horizon(slice(start, stop)), stop) - start - 1
            count = np.cumsum(~np.isnan(own))[last]
            means[start:stop] = np.nancumsum(own, dtype=float)[last] / np.where(count, count, np.nan)
        return means

    @cached_property
    def sky(self) -> tuple[np.ndarray, np.ndarray]:
        """Extraterrestrial radiation and hours of daylight, as tables of (station, day of the year)."""
        lat = self.lat[:, None].astype(np.float32)
        return fao56.extraterrestrial_radiation(lat, DAY_NUMBERS), fao56.daylight_hours(lat, DAY_NUMBERS)

    @cached_property
    def month_offsets(self) -> np.ndarray:
        """The first row of each month of each station, and the end."""
        return np.r_[self.where(partial(self.by_date, self.calendar.day == 1)), len(self)]

    def month_sums(self, values: Callable[[slice], np.ndarray], dtype: type) -> np.ndarray:
        """The sum of `values` over each month of each station."""
        offsets = self.month_offsets
        return self.gather(
            lambda rows: np.add.reduceat(values(rows), within(offsets, rows)[:-1], dtype=dtype)
        )

    def _mostly(self, mask: np.ndarray) -> np.ndarray:
        return 2 * self.month_sums(mask.__getitem__, np.int32) >= np.diff(self.month_offsets)

    def _by_row(self, per_month: np.ndarray) -> np.ndarray:
        return np.repeat(per_month, np.diff(self.month_offsets))

    @cached_property
    def open_months(self) -> np.ndarray:
        """Whether each month's station was open for at least half of it."""
        return self._mostly(self.inside)

    @cached_property
    def wanted(self) -> np.ndarray:
        """The rows that need a value: when the station was open, and all of a month when it mostly was."""
        return self.inside | self._by_row(self.open_months)

    def month_totals(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The sum and the number of the values of `name` in each month of each station."""
        values = self.values[name]
        total = self.month_sums(lambda rows: np.where(np.isnan(values[rows]), 0, values[rows]), np.float32)
        return total, self.month_sums(lambda rows: ~np.isnan(values[rows]), np.float32)

    def gaps(self, name: str) -> np.ndarray:
        """The rows that need a value of `name` and lack one."""
        return np.flatnonzero(np.isnan(self.column(name)) & self.wanted)

    def change(self, name: str, rows: np.ndarray, new: np.ndarray | float, action: str, reason: str) -> None:
        """Set values, and log each one that differs from what was there."""
        values = self.column(name)
        old, new = values[rows], np.broadcast_to(np.asarray(new, np.float32), rows.shape)
        differs = ~(np.isnan(old) & np.isnan(new)) & (old != new)
        rows, old, new = rows[differs], old[differs], new[differs]
        values[rows] = new
        self.log(name, rows, old, action, reason)

    def log(self, name: str, rows: np.ndarray, old: np.ndarray | float, action: str, reason: str) -> None:
        """List the values in `rows` as changed from `old`."""
        before, new = np.full(len(rows), old, np.float32), self.values[name][rows]
        self.changes.add(self.station[rows], self.tick[rows], name, before, new, action, reason)

    def remove(self, name: str, rows: np.ndarray, reason: str) -> None:
        """Blank values, and log those that were there."""
        self.change(name, rows, np.nan, "removed", reason)

    def stations_shown(self, rows: np.ndarray) -> np.ndarray:
        """The stations that have any of `rows` in the years asked for."""
        return np.unique(self.station[rows[self.is_shown(rows)]])

    def naming(self, stations: np.ndarray) -> str:
        """Stations as a phrase for a note: the first few by name."""
        if len(stations) == len(self.names) > 1:
            return f"all {len(stations)} stations"
        listed = ", ".join(map(str, self.names[stations[:3]])) + (", ..." if len(stations) > 3 else "")
        return f"station {listed}" if len(stations) == 1 else f"{len(stations)} stations ({listed})"
