"""Sentences on the zones and periods that a balance could not give whole."""

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.analysis.omissions import omissions
from gridet.analysis.zones import Zones
from gridet.balance.accounts import is_whole
from gridet.grid import Grid
from gridet.wording import listing

# Cells are whole, so a zone along the region's edge always loses a little.
NEARLY_WHOLE = 0.98


def zone_notes(zones: Zones, grid: Grid) -> list[str]:
    """On the zones that lie off the maps, wholly or in part."""
    place, row, column, area = zones.weights
    mapped = np.nan_to_num(np.bincount(place, area * grid.inside[row, column], len(zones)) / zones.sizes)
    notes = (
        []
        if mapped.all()
        else [f"Left out for lying off the maps: {listing(list(zones.names[mapped == 0]))}."]
    )
    partly = [
        f"{name} ({share:.0%})"
        for name, share in zip(zones.names, mapped, strict=True)
        if 0 < share < NEARLY_WHOLE
    ]
    return notes + [f"Depths and volumes are for the mapped part of {listing(partly)}."] * bool(partly)


def period_notes(
    totals: xr.Dataset, kept: xr.Dataset, periods: Periods, monthly: bool, most_filled: float
) -> list[str]:
    """On the periods that some zone lacks in `totals`, or lost in `kept` for being filled."""
    missing, lost = totals["et"].isnull(), kept["et"].isnull()
    lacking, filled = (periods.names[gaps.any("zone").to_numpy()] for gaps in (missing, lost & ~missing))
    what = "the balance" if (lost.all("zone") == lost.any("zone")).all() else "the balance of some zones"
    notes = omissions(what, "month" if monthly else "year", lacking, filled, most_filled)
    if not monthly and (months := periods.steps("month")[-1].item()) < 12 and not lost.isel(period=-1).all():
        notes.append(
            f"{periods.names[-1]} is the year so far: {months} month{'s' * (months > 1)}, to "
            f"{periods.ends[-1] - pd.Timedelta(days=1):%Y-%m}. The mean leaves it out."
        )
    return notes


def gauge_notes(years: xr.Dataset) -> list[str]:
    """If the gauge lacks some of the whole `years`, the mean row does not add up, and this says why."""
    whole, gauged = (
        int(kept.sum()) for kept in (is_whole(years), is_whole(years) & years["runoff"].notnull())
    )
    note = f"Mean runoff, and what is left over, are for the gauge's {gauged} of the {whole} years."
    return [note] if gauged < whole else []
