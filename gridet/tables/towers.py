"""Flux-tower files as monthly ET: FLUXNET2015, AmeriFlux BASE, or any table with an LE or ET column."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.coordinates import site_rows
from gridet.tables.gathering import number_periods
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import open_sheets
from gridet.tables.sheets.opening import find_files
from gridet.tables.sheets.sheet import FrameSheet
from gridet.tables.sites import read_sites
from gridet.tables.spellings import join_spellings
from gridet.tables.tower_fluxes import read_fluxes
from gridet.wording import listing

Towers: TypeAlias = Path | str | Sequence[Path | str] | pd.DataFrame
Closure = Literal["measured", "closed", "mean"]

# FLUXNET's flag for a half hour is 0 if measured and 1 if well filled; for longer steps, the share of those.
WORST_FLAG = 1
LEAST_QUALITY = 0.8
LEAST_OF_DAY = 0.5
LEAST_OF_MONTH = 0.8


def read_towers(source: Towers, settings: TableSettings | None = None) -> pd.DataFrame:
    """A row for each tower and month with enough good data: station, date, lon, lat, et and et_closed.

    ET is in mm; `et_closed` is corrected for energy-balance closure. What is unknown is NaN.
    `settings.column` and `settings.unit` take the keys `le` and `et`.
    """
    settings = settings or TableSettings()
    if isinstance(source, pd.DataFrame):
        sheets: list = [FrameSheet(source)]
    else:
        files = find_files([source] if isinstance(source, Path | str) else source)
        sheets = [open_sheets(path, settings)[0] for path in files]
    months = [_monthly(sheet.label, *read_fluxes(sheet, settings)) for sheet in sheets]
    towers = pd.concat(months, ignore_index=True)
    join_spellings(towers)
    towers = towers.sort_values(["station", "date"], ignore_index=True)
    labels = listing([sheet.label for sheet in sheets])
    if towers.empty:
        raise InputError(
            f"{labels}: no month has good data on {LEAST_OF_MONTH:.0%} of its days. Give half-hourly, "
            "daily or monthly records (not weekly or yearly ones) that cover at least one month."
        )
    _refuse_repeats(labels, towers, ["station", "date"])
    if settings.sites is not None:
        sites = site_rows(read_sites(settings.sites, settings), pd.Index(towers["station"]))
        towers.update(sites[["lon", "lat"]].reset_index(drop=True))
    if settings.lon is not None and towers["station"].nunique() > 1:
        raise InputError(
            f"--lon and --lat place one tower, but {labels} hold "
            f"{listing(list(towers['station'].unique()))}. "
            "Give a table of station, lon and lat with --sites."
        )
    return towers


def tower_et(towers: pd.DataFrame, closure: Closure = "mean") -> pd.Series:
    """ET as measured, closed, or the mean of the two; as measured where there is no closed value."""
    share = {"measured": 0.0, "closed": 1.0, "mean": 0.5}[closure]
    return towers["et"] + share * (towers["et_closed"] - towers["et"]).fillna(0)


def _monthly(label: str, fluxes: pd.DataFrame, step: str) -> pd.DataFrame:
    join_spellings(fluxes, ["date", "minute"])
    calendar = _Calendar(fluxes)
    good = ~pd.Index(calendar.day * calendar.width + calendar.minute).duplicated()
    if not good.all():
        _refuse_repeats(label, fluxes.drop_duplicates(), ["station", "date", "minute"])
    if "quality" in fluxes:
        quality = fluxes["quality"].to_numpy()
        good &= quality <= WORST_FLAG if step == "part of a day" else quality >= LEAST_QUALITY
    table: dict = {"station": np.asarray(fluxes["station"].array[calendar.firsts]), "date": calendar.months}
    for name in ("lon", "lat"):
        places = fluxes[name].groupby(calendar.station).transform("first") if name in fluxes else None
        table[name] = np.nan if places is None else places.to_numpy()[calendar.firsts]
    for name in ("et", "et_closed"):
        table[name] = calendar.totals(np.where(good, fluxes[name], np.nan), by_days=step != "month")
    return pd.DataFrame(table).dropna(subset="et")


class _Calendar:
    """Numbers for each row's `station`, `minute` of the day, and that station's `day`.

    `firsts` has a row of each station's month, and `months` its date.
    """

    def __init__(self, fluxes: pd.DataFrame) -> None:
        self.station, self.minute = (fluxes[name].factorize()[0] for name in ("station", "minute"))
        self.width, dates = self.minute.max() + 1, fluxes["date"].to_numpy().astype("datetime64[D]")
        self.day, days = number_periods(self.station, dates)
        self.month_of_day, first_days = number_periods(
            self.station[days], dates[days].astype("datetime64[M]")
        )
        self.firsts = days[first_days]
        self.months = pd.DatetimeIndex(dates[self.firsts].astype("datetime64[M]"))
        in_use = np.zeros((self.station.max() + 1, self.width), bool)
        in_use[self.station, self.minute] = True
        self.rows_a_day = in_use.sum(axis=1)[self.station[self.firsts]]

    def totals(self, rates: np.ndarray, by_days: bool) -> np.ndarray:
        """The mean of a month's mean daily cycle, so that gaps at night do not raise it, times its days."""
        known, lengths = ~np.isnan(rates), self.months.days_in_month.to_numpy()
        slots = (self.month_of_day[self.day] * self.width + self.minute)[known]
        sums, counts = (
            np.bincount(slots, weights, len(lengths) * self.width).reshape(-1, self.width)
            for weights in (rates[known], None)
        )
        whole = (counts > 0).sum(axis=1) == self.rows_a_day
        if by_days:
            full_days = np.bincount(self.day, known) >= LEAST_OF_DAY * self.rows_a_day[self.month_of_day]
            whole &= np.bincount(self.month_of_day, full_days) >= LEAST_OF_MONTH * lengths
        means = (sums / np.maximum(counts, 1)).sum(axis=1) / self.rows_a_day
        return np.where(whole, means * lengths, np.nan)


def _refuse_repeats(label: str, table: pd.DataFrame, keys: list[str]) -> None:
    repeated = table[table.duplicated(keys)]
    if len(repeated):
        row = repeated.iloc[0]
        raise InputError(
            f"{label}: {row['station']} has two values for {row['date']:%Y-%m-%d}. Give each period once, "
            "a station column for several towers, and a column called time, or hour and minute, within a day."
        )
