"""The data checks in their order: whole spans, physical limits, consistency, and climate extremes."""

import numpy as np

from gridet.stations.consistency import remove_contradictions, remove_repeats
from gridet.stations.extremes import Extremes
from gridet.stations.history.verdicts import judge_records
from gridet.stations.limits import remove_impossible, remove_rows_of_zeros
from gridet.stations.records import Records
from gridet.stations.settings import WeatherSettings

# If over this share of a station's values are impossible, and at least this many, the rest are removed too.
MOSTLY_WRONG, FEWEST_WRONG = 0.25, 4
# This share of failures is worth a note.
MANY_FAULTS = 0.1


def check_records(records: Records, settings: WeatherSettings) -> None:
    """Remove or correct faulty values in place, or raise `InputError` for a span that nothing can settle.

    Row by row, the checks that need the station's climate or the following days are left out.
    """
    if settings.checks:
        remove_rows_of_zeros(records)
        judge_records(records, settings.neighbour_km)
    before = _counts(records)
    # Zeros and negative codes are usually gaps, so they do not count toward that share.
    positive = {name: values > 0 for name, values in records.values.items()}
    remove_impossible(records)
    if settings.checks:
        while positive:
            _remove_what_is_left(records, *positive.popitem())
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
                f"Over {MANY_FAULTS:.0%} of {name} fails the checks at {records.naming(suspects)}, and is "
                "not used. Look for a wrong unit, column, latitude or elevation in the list of changes."
            )


def _remove_what_is_left(records: Records, name: str, positive: np.ndarray) -> None:
    """Remove a mostly impossible record: in a wrong unit or column, the possible values are wrong too."""
    failed = positive & np.isnan(records.values[name])
    count = records.count(failed)
    suspects = (count >= FEWEST_WRONG) & ~records.accepted(name)
    if not suspects.any():
        return
    share = records.usual(np.where(positive, failed, np.float32("nan")))
    rows = np.flatnonzero(share > MOSTLY_WRONG)
    rows = rows[suspects[records.station[rows]]]
    proof = np.flatnonzero(failed)[(np.cumsum(count) - count)[records.station[rows]] + FEWEST_WRONG - 1]
    reason = f"record: over {MOSTLY_WRONG:.0%} of it is impossible; likely another unit or column"
    records.remove(name, rows[records.sees(rows, proof)], reason)


def _counts(records: Records) -> dict[str, np.ndarray]:
    shown = records.is_shown()
    return {name: records.count(~np.isnan(values) & shown) for name, values in records.values.items()}
