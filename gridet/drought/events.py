"""Drought events as McKee et al. (1993) define them: a spell below zero that reaches -1."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gridet.compiled import kernel
from gridet.drought.classes import THRESHOLDS
from gridet.stations.records import runs

REGION = "(region)"  # stands for a station's name in rows about the whole region
MAPS = {
    "events": ("number of drought events", "1"),
    "longest": ("longest drought event", "months"),
    "severity": ("severity of the worst drought event", "1"),
}


class Events(NamedTuple):
    """One entry an event. `whole` is false if it touches a missing month or an end of the record."""

    place: np.ndarray
    start: np.ndarray
    length: np.ndarray
    severity: np.ndarray
    peak: np.ndarray
    whole: np.ndarray


def find_events(index: np.ndarray) -> Events:
    """The events in an index of (month, place).

    >>> events = find_events(np.array([[0.3], [-0.5], [-1.5], [0.2], [-0.4], [0.1]]))
    >>> events.start.tolist(), events.length.tolist(), events.severity.tolist()
    ([1], [2], [2.0])
    """
    months, places = index.shape
    padded = np.full((places, months + 2), np.nan, np.float32)
    padded[:, 1:-1] = index.T
    values = padded.ravel()
    starts, stops = runs(values < 0, np.array([0, max(len(values), 1)])) if places else np.empty((2, 0), int)
    bounds = np.c_[starts, stops].ravel()
    peak, total = np.minimum.reduceat(values, bounds)[::2], np.add.reduceat(values, bounds)[::2]
    kept = peak <= -THRESHOLDS[0]
    starts, stops = starts[kept], stops[kept]
    place, start = np.divmod(starts, months + 2)
    whole = ~np.isnan(values[starts - 1] + values[stops])
    return Events(place, start - 1, stops - starts, -total[kept], peak[kept], whole)


def event_table(name: str, index: np.ndarray, months: pd.DatetimeIndex, places: pd.Index) -> pd.DataFrame:
    events = find_events(index)
    return pd.DataFrame(
        {
            "station": places[events.place],
            "index": name,
            "start": months[events.start],
            "end": months[events.start + events.length - 1],
            "length": events.length,
            "severity": events.severity,
            "intensity": events.severity / events.length,
            "peak": events.peak,
            "whole": events.whole,
        }
    )


def event_maps(index: np.ndarray) -> np.ndarray:
    """`MAPS` as (map, place); NaN where the index has no value."""
    _sum_up_events(
        np.require(index, np.float32, ["C", "W"]), maps := np.empty((len(MAPS), index.shape[1]), "f4")
    )
    return maps


@kernel()
def _sum_up_events(index: np.ndarray, maps: np.ndarray) -> None:
    """The spells of all places advance together, ten times as fast as `find_events` lists them."""
    places, zero, one = index.shape[1], np.float32(0), np.float32(1)
    length, severity, reached = np.zeros(places, "f4"), np.zeros(places, "f4"), np.zeros(places, "f4")
    count, longest, worst = np.full(places, np.nan, "f4"), np.zeros(places, "f4"), np.zeros(places, "f4")
    for month in range(len(index)):
        for place in range(places):
            value, before, events = index[month, place], reached[place], count[place]
            now = one if value <= np.float32(-THRESHOLDS[0]) else before if value < zero else zero
            events = zero if np.isnan(events) & ~np.isnan(value) else events
            reached[place], count[place] = now, events + now * (one - before)
        for place in range(places):
            value, longer, deeper = index[month, place], length[place] + one, severity[place]
            length[place], severity[place] = (longer, deeper - value) if value < zero else (zero, zero)
        for place in range(places):
            longest[place] = max(longest[place], length[place] * reached[place])
            worst[place] = max(worst[place], severity[place] * reached[place])
    for place in range(places):
        blank = count[place] * zero  # NaN where the index has no value
        maps[0, place], maps[1, place], maps[2, place] = (
            count[place],
            longest[place] + blank,
            worst[place] + blank,
        )
