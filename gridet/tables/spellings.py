"""One station's id, written in more than one way."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from gridet.tables.aliases import compact

SAME_DEGREES = 0.01


def loose_id(station: str) -> str:
    """An id without case, punctuation or leading zeros, which people and spreadsheets often change."""
    return compact(station).lstrip("0") or station


def lookalikes(stations: pd.Index) -> list[str]:
    """Ids that differ from another only by case, punctuation or leading zeros."""
    ids = stations.tolist()
    counts = Counter(map(loose_id, ids))
    return [station for station in ids if counts[loose_id(station)] > 1]


def join_spellings(table: pd.DataFrame, times: Sequence[str] = ("date",)) -> dict[str, str]:
    """Give ids that look alike their commonest spelling, in place. Returns what was changed to what.

    Ids stay apart where both have a row for one time, or where their places differ.
    """
    alike = lookalikes(table["station"].astype("category").cat.categories.astype("str"))
    if not alike:
        return {}
    rows = table.loc[table["station"].isin(alike)].reindex(columns=["station", *times, "lon", "lat"])
    rows["station"] = rows["station"].astype("str")
    changes: dict[str, str] = {}
    for _, group in rows.groupby(rows["station"].map(loose_id)):
        places = group.groupby("station")[["lon", "lat"]].median()
        shares_times = group.drop_duplicates(["station", *times]).duplicated(list(times)).any()
        if not shares_times and not (places.max() - places.min() > SAME_DEGREES).any():
            usual, *others = group["station"].value_counts().index
            changes |= dict.fromkeys(others, usual)
    if changes:
        stations = table["station"]
        kind = "category" if stations.dtype == "category" else "str"
        table["station"] = stations.map(lambda name: changes.get(name, name)).astype(kind)
    return changes
