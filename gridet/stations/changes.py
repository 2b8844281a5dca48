"""The list of every value that was removed, corrected, filled or estimated."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

WHOLE_RECORD = -1


class _Entry(NamedTuple):
    station: np.ndarray
    tick: np.ndarray
    old: np.ndarray
    new: np.ndarray
    variable: str
    action: str
    reason: str


class ChangeLog:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def add(
        self,
        station: np.ndarray,
        tick: np.ndarray,
        variable: str,
        old: np.ndarray,
        new: np.ndarray,
        action: str,
        reason: str,
    ) -> None:
        if len(station):
            self._entries.append(_Entry(station, tick, old, new, variable, action, reason))

    def add_whole_records(self, stations: np.ndarray, variable: str, action: str, reason: str) -> None:
        """List a change to the whole record of each of `stations` as one line without a date."""
        blank = np.full(len(stations), np.nan, np.float32)
        ticks = np.full(len(stations), WHOLE_RECORD, np.int32)
        self.add(stations.astype(np.int32), ticks, variable, blank, blank, action, reason)

    def frame(self, names: pd.Index, calendar: pd.DatetimeIndex) -> pd.DataFrame:
        """By station and date, and for one value in the order that the changes were made."""
        rows, values = np.empty(0, np.int32), np.empty(0, np.float32)
        empty = _Entry(rows, rows, values, values, "", "", "")
        entries = self._entries or [empty]
        station, tick, old, new = (np.concatenate([entry[field] for entry in entries]) for field in range(4))
        order = np.argsort(station.astype(np.int64) * (len(calendar) + 1) + tick, kind="stable")
        entry_of = np.repeat(np.arange(len(entries), dtype=np.int16), [len(e.station) for e in entries])[
            order
        ]

        def words(field: str) -> pd.Categorical:
            distinct, codes = np.unique([getattr(entry, field) for entry in entries], return_inverse=True)
            return pd.Categorical.from_codes(codes.astype(np.int16)[entry_of], distinct, validate=False)

        columns = {
            "station": pd.Categorical.from_codes(station[order], names),
            "date": np.append(calendar.to_numpy(), np.datetime64("NaT", "s"))[tick[order]],
            "variable": words("variable"),
            "old": old[order],
            "new": new[order],
            "action": words("action"),
            "reason": words("reason"),
        }
        return pd.DataFrame(columns, copy=False)


def filled_share(
    changes: pd.DataFrame,
    variable: str,
    step: str,
    months: pd.DatetimeIndex,
    stations: pd.Index,
    actions: Collection[str] = ("filled",),
) -> np.ndarray:
    """As (month, station), the share of the values of `variable` that `changes` lists under `actions`.

    `step` is that of the station table, "day" or "month".
    """
    listed = changes[(changes["variable"] == variable) & changes["action"].isin(actions)]
    dates = listed["date"].to_numpy("datetime64[s]")
    month = months.get_indexer(dates.astype("datetime64[M]").astype(dates.dtype))
    station = stations.get_indexer(listed["station"])
    share = np.zeros((len(months), len(stations)))
    within = (month >= 0) & (station >= 0)
    np.add.at(share, (month[within], station[within]), 1)
    if step == "day":
        share /= months.days_in_month.to_numpy()[:, None]
    share[:, station[np.isnat(dates) & (station >= 0)]] = 1  # a line without a date is for the whole record
    return share
