"""Adding one month, beside the run that it is added to."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from harness import SPAIN, Row, command, flags


def compare(scratch: Path) -> Iterator[Row]:
    table, run = pd.read_csv(SPAIN["stations"], dtype=str), scratch / "run"
    early, month = scratch / "early.csv", scratch / "month.csv"
    table[table["date"] < "2020-11"].to_csv(early, index=False)
    table[table["date"] == "2020-11"].to_csv(month, index=False)
    whole, _ = command("simulate", *flags(SPAIN | {"stations": early, "resolution": 2000}), "--out", run)
    seconds, memory = command("update", run, "--stations", month)
    yield Row("`update`, one month of Spain at 2 km", seconds, "the whole run", whole, 5, memory)
