"""What series at points and over zones share: their names, their rows, and the window that is read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.errors import InputError
from gridet.grid.vectors.features import attribute

# What turns a window of a stack into the steps and units that are wanted.
Convert = Callable[[xr.DataArray], xr.DataArray]

MAX_ROWS = 100_000_000


def feature_names(layer: GeoDataFrame, field: str | None) -> pd.Series:
    """The stated attribute, else the likeliest one that tells the features apart, else their numbers."""
    if field is not None:
        return attribute(layer, field, "The layer").convert_dtypes().astype("str").fillna("unnamed")
    fields = {str(name).lower(): name for name in layer.columns if name != layer.geometry.name}
    ranked = sorted(
        fields, key=lambda key: (key != "name", "name" not in key, layer[fields[key]].dtype.kind != "O")
    )
    for key in ranked:
        column = layer[fields[key]]
        telling = column.dtype.kind == "O" or (
            column.dtype.kind == "i" and key.endswith(("id", "code", "zone"))
        )
        if telling and column.notna().all() and column.astype("str").is_unique:
            return column.astype("str")
    return pd.Series(np.arange(1, len(layer) + 1), layer.index).astype("str")


def window_span(numbers: np.ndarray) -> slice:
    """Cut before it is converted, a stack is read only there."""
    return slice(numbers.min(), numbers.max() + 1) if len(numbers) else slice(0, 1)


def refuse_too_many(places: int, dates: int) -> None:
    if places * dates > MAX_ROWS:
        raise InputError(
            f"{places:,} places and {dates:,} dates would give more than {MAX_ROWS:,} rows. "
            "Use --annual or --years, or split the places."
        )


def row_labels(key: str, names: pd.Series, dates: pd.Index) -> dict[Any, Any]:
    places = pd.Categorical.from_codes(np.arange(len(names)).repeat(len(dates)), pd.Index(names))
    return {key: places, "date": np.tile(dates, len(names))}
