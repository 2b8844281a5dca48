"""What series at points and over zones share: their rows, and the window that is read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError

# What turns a window of a stack into the steps and units that are wanted.
Convert = Callable[[xr.DataArray], xr.DataArray]

MAX_ROWS = 100_000_000


def window_span(numbers: np.ndarray) -> slice:
    """Cut before it is converted, a stack is read only there."""
    return slice(numbers.min(), numbers.max() + 1) if len(numbers) else slice(0, 1)


def refuse_too_many(places: int, dates: int) -> None:
    if places * dates > MAX_ROWS:
        raise InputError(
            f"{places:,} places and {dates:,} dates would give more than {MAX_ROWS:,} rows. "
            "Use --annual or --years, or split the places."
        )


def row_labels(key: str, names: pd.Series | pd.Index, dates: pd.Index) -> dict[Any, Any]:
    places = pd.Categorical.from_codes(np.arange(len(names)).repeat(len(dates)), pd.Index(names))
    return {key: places, "date": np.tile(dates, len(names))}
