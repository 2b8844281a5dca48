"""The daily and monthly tables. A month that lacks a day is missing, never small."""

import numpy as np
import pandas as pd

from gridet.parallel import thread_map
from gridet.stations.evaporation import RATES, potential_evaporation
from gridet.stations.records import Records, within
from gridet.variables import PLACE, VARIABLES

COLUMNS = (
    *("precip", "tmean", "tmax", "tmin", "rh", "vapour_pressure", "wind", "wind_height", "pressure"),
    *("sunshine", "radiation", "ndvi"),
)
ONLY_IF_GIVEN = ("sunshine", "ndvi")
# What the table says of a station's land is passed on as it is.
LAND = ("cover", "irrigated")


def tabulate(
    records: Records, shares: dict[str, np.ndarray], daily: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The monthly table, and the daily one if asked, for the years shown. This empties `records`.

    `shares` have a value from 0 to 1 for each row, and the monthly table gets the means of any above 0.
    """
    names = [name for name in COLUMNS if name in records.values or name not in ONLY_IF_GIVEN]
    offsets = records.month_offsets
    rates = {name: np.empty(len(records), np.float32) for name in RATES if daily}

    def months_of(rows: slice) -> dict[str, np.ndarray]:
        values = {name: records.at(name, rows) for name in names}
        values |= potential_evaporation(records, rows)
        for name, column in rates.items():
            column[rows] = values[name]
        return values if records.step == "month" else _by_month(values, within(offsets, rows))

    blocks = list(thread_map(months_of, records.blocks))
    kept = records.open_months & records.is_shown(offsets[:-1])
    months = {name: np.concatenate([block[name] for block in blocks])[kept] for name in blocks[0]}
    rain = np.concatenate([block["precip"] for block in blocks])
    for name, share in shares.items():
        mean = records.month_sums(share.__getitem__, np.float32) / np.diff(offsets)
        mean = np.where(np.isnan(rain), np.nan, mean).astype(np.float32)
        if (mean[records.open_months] > 0).any():
            months[name] = mean[kept]
    monthly = _frame(records, offsets[:-1][kept], months)
    if not daily:
        return monthly, None
    shown = records.inside & records.is_shown()
    rows = slice(None) if shown.all() else shown
    days = {}
    for name in names:
        days[name] = records.at(name, rows)
        records.values.pop(name, None)
    return monthly, _frame(records, rows, days | {name: rates.pop(name)[rows] for name in RATES})


def _by_month(days: dict[str, np.ndarray], bounds: np.ndarray) -> dict[str, np.ndarray]:
    months = {}
    for name, values in days.items():
        total = np.add.reduceat(values, bounds[:-1], dtype=np.float64)
        is_total = name in RATES or VARIABLES[name].is_total
        months[name] = (total if is_total else total / np.diff(bounds)).astype(np.float32)
    return months


def _frame(records: Records, rows: np.ndarray | slice, values: dict[str, np.ndarray]) -> pd.DataFrame:
    keys = {
        "station": pd.Categorical.from_codes(records.station[rows], records.names, validate=False),
        "date": records.by_date(records.calendar, rows),
    }
    places = records.for_each(lambda name: records.place(name, rows), PLACE)
    table = records.table
    land = {name: table[name].array.take(records.source[rows]) for name in LAND if name in table}
    return pd.DataFrame(keys | places | land | values, copy=False)
