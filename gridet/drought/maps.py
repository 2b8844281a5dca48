"""Which months are mapped, and their classes."""

import re
from collections.abc import Iterable

import pandas as pd
import xarray as xr

from gridet.drought import classes
from gridet.drought.recipes import label
from gridet.drought.results import DRY_CLASSES, Drought
from gridet.errors import InputError


def telling_months(regional: pd.DataFrame, areas: pd.DataFrame, name: str) -> dict[str, pd.Timestamp]:
    """The "latest" month with a map, and the "driest": that of the region's lowest index.

    Among equals, as at the index's bound, the driest has the deepest and widest dry classes.
    """
    shares = areas[areas["index"] == name].set_index("date")
    ranks = pd.DataFrame(
        {"value": regional.set_index("date")[name], "depth": shares[DRY_CLASSES] @ [-3, -2, -1]}
    ).loc[shares.index]
    return {"latest": shares.index[-1], "driest": ranks.round(4).sort_values(["value", "depth"]).index[0]}


def read_periods(texts: Iterable[str]) -> list[pd.Period]:
    """Months and years as users write them.

    >>> [str(period) for period in read_periods(["2005-8", "2012"])]
    ['2005-08', '2012']
    """
    periods = []
    for text in texts:
        if not (found := re.fullmatch(r"([12]\d{3})(?:[-/.](0?[1-9]|1[0-2]))?", text.strip())):
            raise InputError(f"{text} is neither a month nor a year to map. Write it as 2005-08 or 2005.")
        year, month = found.groups()
        periods.append(pd.Period(year=int(year), month=int(month or 1), freq="M" if month else "Y"))
    return list(dict.fromkeys(periods))


def months_of(result: Drought, period: pd.Period) -> pd.DatetimeIndex:
    """The months of `period` that the record holds."""
    times = result.indices.indexes["time"]
    if not len(months := times[times.to_period(period.freq) == period]):
        raise InputError(
            f"{period} cannot be mapped. Choose a month or year from {times[0]:%Y-%m} to {times[-1]:%Y-%m}."
        )
    return months


def class_map(
    result: Drought, name: str, months: pd.Timestamp | pd.DatetimeIndex, word: str = ""
) -> xr.DataArray:
    """The classes of an index in one month or several, with a title as `long_name`. `word` joins that."""
    # A file's classes are much quicker to read than its index.
    stored = result.indices.get(f"class_{name}", result.indices[name]).sel(time=months, drop=True).compute()
    codes = stored if stored.name != name else stored.copy(data=classes.class_codes(stored.values))
    codes = codes.where(codes != classes.NO_CLASS).drop_attrs(deep=False)
    when = f"{months:%Y-%m}" if isinstance(months, pd.Timestamp) else f"months of {months[0]:%Y}"
    title = f"{label(name)}, {f'{word}: ' * bool(word)}{when}"
    title += " (no values)" * bool(codes.isnull().all())
    return codes.assign_attrs(long_name=title)
