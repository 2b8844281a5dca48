"""Gap filling: short gaps linearly, longer ones from neighbours and the station's own climate."""

from functools import partial

import numpy as np

from gridet.parallel import thread_map
from gridet.stations.climate import Normals
from gridet.stations.limits import limits
from gridet.stations.neighbours import Neighbours
from gridet.stations.records import TEMPERATURES, Records, runs
from gridet.stations.settings import WeatherSettings

# These depart from their normal by a factor, the others by a difference.
BY_RATIO = ("precip", "wind", "sunshine", "radiation")
LARGEST_RATIO = 4
# The station's own normal counts as much as a neighbour this many km away.
REACH = dict.fromkeys((*TEMPERATURES, "pressure"), 500.0) | {"wind": 100.0}
USUAL_REACH = 250.0
NEAREST_KM = 10.0
BLOCK_ROWS = 20_000
FROM_CLIMATE = "gap: from the station's climate"

# One way of filling: the rows that it fills, their values, and the reason that is logged.
Fill = tuple[np.ndarray, np.ndarray, str]


def fill_temperatures(records: Records, settings: WeatherSettings) -> None:
    """Fill the three temperatures so that they stay in order. A mean never measured is the extremes' mean."""
    names = records.present(*TEMPERATURES)
    gaps = {name: _fillable(records, name) for name in names}
    if any(map(len, gaps.values())):
        normal = records.for_each(partial(Normals, records), names)

        def work_out(name: str) -> list[Fill]:
            from_siblings = _from_siblings(records, name, gaps[name], normal)
            return _fills(records, name, gaps[name], settings, normal[name], from_siblings)

        for name, fills in records.for_each(work_out, names).items():
            for rows, values, reason in fills:
                records.change(name, rows, _in_order(records, name, rows, values), "filled", reason)


def fill_gaps(records: Records, names: tuple[str, ...], settings: WeatherSettings) -> None:
    """Fill each variable at the stations that measure it. A season never measured there stays empty."""

    def work_out(name: str) -> list[Fill]:
        gaps = _fillable(records, name)
        return _fills(records, name, gaps, settings, Normals(records, name)) if len(gaps) else []

    for name, fills in records.for_each(work_out, names).items():
        if fills:
            _put_in(records, name, fills)


def _put_in(records: Records, name: str, fills: list[Fill]) -> None:
    ceiling = dict(zip(("radiation", "sunshine"), records.sky, strict=True)).get(name)
    for rows, values, reason in fills:
        if ceiling is not None:
            values = np.where(
                values > (top := records.by_season(ceiling, rows) * records.span(name, rows)), top, values
            )
        records.change(name, rows, np.clip(values, *limits(records, name)), "filled", reason)
        if (name, reason) != ("precip", FROM_CLIMATE):
            continue
        if len(rows := rows[~np.isnan(values) & records.is_shown(rows)]):
            where = records.naming(records.stations_shown(rows))
            records.notes.append(
                f"Missing rain is the station's normal, as no neighbour reported, in {len(rows):,} "
                f"station-{records.step}{'s' * (len(rows) > 1)} at {where}."
            )


def _fillable(records: Records, name: str) -> np.ndarray:
    if name not in records.values:
        return np.empty(0, int)
    gaps = records.gaps(name)
    return gaps[records.measures(name, gaps)] if len(gaps) else gaps


def _fills(
    records: Records,
    name: str,
    gaps: np.ndarray,
    settings: WeatherSettings,
    normal: Normals,
    from_siblings: np.ndarray | None = None,
) -> list[Fill]:
    """Each way of filling, best first. All come from measured values alone."""
    fills = []
    if from_siblings is not None:
        found = ~np.isnan(from_siblings)
        fills.append((gaps[found], from_siblings[found], "gap: from the station's other temperatures"))
        gaps = gaps[~found]
    # One day's rain says too little of the next: a line between them would invent or lose a storm.
    if records.step == "day" and name != "precip":
        linear = _linear(records, name, gaps, settings.short_gap)
        found = ~np.isnan(linear)
        fills.append((gaps[found], linear[found], "short gap: linear in time"))
        gaps = gaps[~found]
    if len(gaps):
        values, helped = _from_neighbours(records, name, gaps, normal, settings.neighbour_km)
        fills.append((gaps[helped], values[helped], "gap: from neighbours and the station's climate"))
        fills.append((gaps[~helped], values[~helped], FROM_CLIMATE))
    return fills


def _linear(records: Records, name: str, gaps: np.ndarray, longest: int) -> np.ndarray:
    values = records.values[name]
    starts, stops = runs(np.isnan(values), records.offsets)
    run = np.searchsorted(starts, gaps, side="right") - 1
    short = (stops - starts <= longest) & ~np.isin(starts, records.offsets) & ~np.isin(stops, records.offsets)
    before, after = starts[run] - 1, np.minimum(stops[run], len(values) - 1)
    share = (gaps - before) / (stops[run] - before)
    bridged = short[run] & records.sees(gaps, stops[run])
    return np.where(bridged, values[before] + (values[after] - values[before]) * share, np.nan)


def _from_neighbours(
    records: Records, name: str, gaps: np.ndarray, normal: Normals, within_km: float
) -> tuple[np.ndarray, np.ndarray]:
    """The station's normal, moved as its neighbours moved from theirs; and whether any of them reported."""
    neighbours = Neighbours(records, name, within_km)

    def fill(start: int) -> tuple[np.ndarray, np.ndarray]:
        rows = gaps[start : start + BLOCK_ROWS]
        own, reports = normal.at(rows), neighbours.reports(rows)
        theirs = normal.table.take(reports.season)
        if name in BY_RATIO:
            ratio = np.clip((own + 1e-3) / (theirs + 1e-3), 1 / LARGEST_RATIO, LARGEST_RATIO)
            departure = (reports.values - theirs) * ratio
        else:
            departure = reports.values - theirs
        silent = np.isnan(departure)
        departure[silent] = 0
        weight = ~silent / np.maximum(reports.km, NEAREST_KM) ** 2
        shift = (weight * departure).sum(axis=0) / (weight.sum(axis=0) + REACH.get(name, USUAL_REACH) ** -2)
        return own + shift, ~silent.all(axis=0)

    values, helped = zip(*thread_map(fill, range(0, len(gaps), BLOCK_ROWS)), strict=True)
    return np.concatenate(values), np.concatenate(helped)


def _from_siblings(records: Records, name: str, gaps: np.ndarray, normal: dict[str, Normals]) -> np.ndarray:
    """Fill a temperature by assuming that it departs from its normal as the row's other two do.

    The minimum alone says little about the same day's maximum, or the reverse, so both need the mean.
    """
    departure = {other: records.at(other, gaps) - normal[other].at(gaps) for other in normal}
    mean, high, low = (departure.get(other, np.full(len(gaps), np.nan)) for other in TEMPERATURES)
    if name == "tmean":
        shift = (high + low) / 2
    else:
        opposite = low if name == "tmax" else high
        shift = np.where(np.isnan(opposite), mean, mean + 0.7 * (mean - opposite))
    return normal[name].at(gaps) + shift


def _in_order(records: Records, name: str, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = ("tmin", "tmean", "tmax")
    for other in order:
        limit = records.at(other, rows)
        if other != name:
            crossed = values < limit if order.index(other) < order.index(name) else values > limit
            values = np.where(crossed, limit, values)
    return values
