"""Tables that gridet wrote say which months were filled. Read again, those are no measurements."""

from dataclasses import replace

import numpy as np

from gridet.analysis.completeness import filled_notes, reanalysis_notes
from gridet.analysis.periods import too_filled
from gridet.stations.origins import FILLED, REANALYSIS
from gridet.tables.reading import Readings
from gridet.tables.rows import POWER_RAIN


def without_filled(readings: Readings, most_filled: float) -> Readings:
    """With a gap, and a note, where over `most_filled` (0 to 1) of a row's rain was filled.

    NDVI stays, since filled weather does not touch it.
    """
    shares = readings.table.reindex(columns=[FILLED, REANALYSIS, POWER_RAIN]).astype(float)
    readings = replace(readings, table=readings.table.drop(columns=[FILLED, REANALYSIS], errors="ignore"))
    rows, names = (
        too_filled(shares[FILLED], most_filled),
        [name for name in readings.series if name != "ndvi"],
    )
    table = readings.table.assign(**{name: readings.table[name].mask(rows) for name in names})
    notes = filled_notes(int(rows.sum()), most_filled)
    notes += reanalysis_notes(np.fmax(shares[REANALYSIS], shares[POWER_RAIN]).fillna(0).mean())
    return replace(readings, table=table, notes=[*readings.notes, *notes])
