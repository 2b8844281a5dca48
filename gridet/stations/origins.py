"""Where each row's rain came from: a gauge, a reanalysis, or the filling of a gap."""

import numpy as np

from gridet.stations.records import Records
from gridet.tables.rows import POWER_RAIN

# The shares of a month's days whose rain was filled, and came from a reanalysis.
FILLED, REANALYSIS = "filled", "reanalysis"


def _stated(records: Records, column: str) -> np.ndarray:
    """The share of each row's rain that the table gives in `column`; 0 where it or the rain is missing."""
    share = records.place(column, slice(None)).astype(np.float32)
    return np.where(np.isnan(share + records.values["precip"]), 0, share)


def reopen_gaps(records: Records) -> None:
    """In a table that gridet wrote, make mostly filled rain a gap again, since nobody measured it."""
    if FILLED in records.table and "precip" in records.values:
        records.values["precip"][_stated(records, FILLED) > 0.5] = np.nan


def rain_origins(records: Records) -> dict[str, np.ndarray]:
    """For each row, the share of its rain to be `FILLED`, and that from a `REANALYSIS` if there is any.

    Call it between the checks and the filling. Rain from a reanalysis stays, and is listed as estimated.
    """
    missing = np.isnan(records.at("precip", slice(None)))
    shares = {FILLED: missing}
    if missing.all():
        return shares
    if FILLED in records.table:
        shares[FILLED] = missing + _stated(records, FILLED)
    for column, reason in (
        (POWER_RAIN, "from NASA POWER, as the table says"),
        (REANALYSIS, "from a reanalysis, as the table says"),
    ):
        if column in records.table and (share := _stated(records, column)).any():
            shares[REANALYSIS] = np.maximum(share, shares.get(REANALYSIS, 0))
            _list_as_estimated(records, np.flatnonzero(share > 0.5), ~missing & (share <= 0.5), reason)
    return shares


def _list_as_estimated(records: Records, rows: np.ndarray, gauged: np.ndarray, reason: str) -> None:
    has_gauge = records.count(gauged) > 0
    stations = records.stations_shown(rows)
    records.changes.add_whole_records(stations[~has_gauge[stations]], "precip", "estimated", reason)
    records.log("precip", rows[has_gauge[records.station[rows]]], np.nan, "estimated", reason)
