"""Join batches into one table, sorted by station and date, with each pair once."""

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.tables.dates import DATE_TYPES, DAY
from gridet.tables.rows import Rows, number_type
from gridet.wording import listing

# How far two files may differ on one station's place: rounding, a survey, or an airport beside a town.
_SAME_PLACE = {"lon": 0.2, "lat": 0.2, "elevation": 200}


def merge_rows(batches: list[Rows], names: list[str]) -> tuple[pd.DataFrame, int]:
    """The table with the columns `names`, and how many rows merely repeated others. It empties the batches.

    Rows of one station and date complete each other, so each variable may come in its own file.
    """
    table, slots = _stations_and_dates(batches)
    ends = np.cumsum([len(batch.dates) for batch in batches])
    repeated = int(ends[-1]) - len(table)
    shapes = {frozenset(batch.columns) for batch in batches}

    def merged(name: str) -> np.ndarray:
        if slots is None and len(batches) == 1:
            return batches[0].columns.pop(name)
        column, given = np.full(len(table), np.nan, number_type(name)), []
        for batch, end in zip(batches, ends, strict=True):
            if name not in batch.columns:
                continue
            values, rows = batch.columns.pop(name), slice(end - len(batch.dates), end)
            if slots is None or not repeated:
                column[rows if slots is None else slots[rows]] = values
            else:
                known = ~np.isnan(values)
                column[slots[rows][known]] = values[known]
                given.append((batch.label, slots[rows], values))
        _refuse_conflicts(table, name, column, given, batches[0].step)
        return column

    columns = dict(
        zip(names, thread_map(merged, names, 1 if len(batches) == 1 and slots is None else None), strict=True)
    )
    return pd.DataFrame(dict(table.items()) | columns, copy=False), repeated if len(shapes) == 1 else 0


def _stations_and_dates(batches: list[Rows]) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Each pair once, and the slot of each of the batches' rows among them: None if they are in order."""
    stations = sorted({name for batch in batches for name in batch.stations.categories.tolist()})
    number = {name: np.int32(position) for position, name in enumerate(stations)}
    codes = np.concatenate(
        [
            np.array([number[name] for name in batch.stations.categories.tolist()])[batch.stations.codes]
            for batch in batches
        ]
    )
    dates = np.concatenate([batch.dates for batch in batches]) if len(batches) > 1 else batches[0].dates
    slots, later = None, dates.view(np.int64)[1:] > dates.view(np.int64)[:-1]
    if not ((codes[1:] > codes[:-1]) | ((codes[1:] == codes[:-1]) & later)).all():
        first = dates.min()
        keys = (dates - first) // DAY
        span = keys.max() + 1
        keys += codes * span
        distinct, slots = _ranks(keys, len(stations) * span)
        codes, dates = distinct // span, first + distinct % span * DAY
    ids = pd.Categorical.from_codes(codes, pd.Index(stations, dtype="str"), validate=False)
    return pd.DataFrame({"station": ids, "date": dates}, copy=False), slots


def _ranks(keys: np.ndarray, possible: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and each key's place among them."""
    if possible > 10 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(possible, bool)
    present[keys] = True
    return np.flatnonzero(present), np.cumsum(present, dtype=np.int32)[keys] - 1


def _refuse_conflicts(
    table: pd.DataFrame,
    name: str,
    merged: np.ndarray,
    given: list[tuple[str, np.ndarray, np.ndarray]],
    step: str,
) -> None:
    for label, slots, values in given:
        differs = np.abs(merged[slots] - values) > _SAME_PLACE.get(name, 1e-4) + 1e-6 * np.abs(values)
        if not differs.any():
            continue
        clashes = pd.unique(slots[differs])
        rows = table.iloc[clashes]
        dates = rows["date"].to_numpy().astype(DATE_TYPES[step])
        places = [f"{station} on {date}" for station, date in zip(rows["station"], dates, strict=True)]
        other = next(label for label, at, found in reversed(given) if clashes[0] in at[~np.isnan(found)])
        fix = "Remove the wrong rows."
        if len(clashes) > len(table) / 2:
            fix = (
                "Each station needs one row a day or month. Name the columns that tell rows apart with "
                "--column station=NAME or --column day=NAME. Call a column with the time of day "
                "'time'."
            )
        raise InputError(
            f"{label if label == other else f'{label} and {other}'}: station {places[0]} has two values of "
            f"{name}, {values[differs][0]:g} and {merged[clashes[0]]:g}"
            + (f", and so do {listing(places[1:])}" if len(places) > 1 else "")
            + f". {fix}"
        )
