"""The four data checks: physical limits, consistency in time and between variables, climate extremes."""

import numpy as np

from gridet.stations.consistency import remove_contradictions, remove_repeats
from gridet.stations.extremes import Extremes
from gridet.stations.limits import remove_impossible
from gridet.stations.records import Records
from gridet.stations.settings import WeatherSettings

MANY_FAULTS = 0.1


def check_records(records: Records, settings: WeatherSettings) -> None:
    """Remove or correct faulty values in place.

    Row by row, a row's fate depends on no later row, which leaves out the checks that need the
    station's climate or the following days.
    """
    before = _counts(records)
    remove_impossible(records)
    if settings.checks and not records.row_by_row:
        remove_repeats(records)
        extremes = Extremes(records, settings.neighbour_km)
        remove_contradictions(records, extremes.score)
        extremes.remove_outliers()
        extremes.remove_spikes()
        extremes.remove_false_floods()
    elif settings.checks:
        remove_contradictions(records, lambda name, rows: np.zeros(len(rows)))
    for name, count in _counts(records).items():
        suspects = np.flatnonzero(before[name] - count > np.maximum(MANY_FAULTS * before[name], 2))
        if len(suspects):
            records.notes.append(
                f"Over {MANY_FAULTS:.0%} of {name} fails the checks at {records.naming(suspects)}. That "
                "points to a wrong unit, column, latitude or elevation; see the list of changes."
            )


def _counts(records: Records) -> dict[str, np.ndarray]:
    shown = records.is_shown()
    return {name: records.count(~np.isnan(values) & shown) for name, values in records.values.items()}
