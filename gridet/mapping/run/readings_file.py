"""readings.parquet: the stations' rows as they were read, which an update adds to and compares with."""

from pathlib import Path

import pandas as pd

from gridet.errors import damaged_run_file
from gridet.tables.reading import Readings

READINGS = "readings.parquet"


def write_readings(readings: Readings, path: Path) -> None:
    table = readings.table.copy(deep=False)
    table.attrs = {
        "step": readings.step,
        "columns": readings.columns.to_dict("list"),
        "accepted": list(readings.accepted),
    }
    table.to_parquet(path, index=False)


def read_readings(path: Path) -> Readings:
    try:
        table = pd.read_parquet(path)
        step, columns, accepted = (table.attrs.pop(key) for key in ("step", "columns", "accepted"))
    except (OSError, ValueError, KeyError) as error:
        raise damaged_run_file(path, error) from error
    table["date"] = table["date"].astype("datetime64[s]")
    return Readings(table, step, pd.DataFrame(columns), [], [], accepted=tuple(accepted))
