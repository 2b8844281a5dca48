"""A gauge's runoff beside the rain of its basin."""

import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.errors import InputError
from gridet.tables.runoff import RiverGauge

# The share of a basin that the maps must cover for its runoff to be set against them.
LEAST_MAPPED = 0.9
# Rivers that enter a region, and rain that gauges miss, can lift runoff above rain, but not this far.
MOST_OF_RAIN = 3


def require_mapped(share: float) -> None:
    """Refuse a basin of which the maps cover only this `share`, from 0 to 1."""
    if not share >= LEAST_MAPPED:
        raise InputError(
            f"The map covers only {share:.0%} of the basin. Run `gridet simulate` over all of it."
        )


def runoff_in(periods: Periods, gauge: RiverGauge) -> xr.DataArray:
    """In mm for each period; missing where the record lacks any of it."""
    depths = xr.DataArray(gauge.depths.to_numpy(), {"time": gauge.depths.index.to_numpy()})
    if gauge.step != "year":
        return periods.totals(depths, gauge.step)
    whole = periods.starts.is_year_start & periods.ends.is_year_start
    if not whole.any():
        raise InputError(
            f"{gauge.name} has a row a year, which cannot be split into months or water years. "
            "Give the gauge's months or days."
        )
    return periods.sums(depths).where(whole & (periods.sums(depths.notnull()) == 1))


def check_runoff(runoff: xr.DataArray, precip: xr.DataArray, name: str, kind: str = "year") -> None:
    """Refuse a record that shares no period with the rain, or that the rain could not have fed."""
    shared = (runoff := runoff.where(precip.notnull())).notnull()
    if not shared.any():
        first, last = precip["period"].values[[0, -1]]
        raise InputError(
            f"{name} has no whole {kind} of runoff within the run's {first} to {last}. "
            f"A {kind} counts only if none of its rows is missing."
        )
    if (worst := float(runoff.max())) > MOST_OF_RAIN * (wettest := float(precip.max())):
        raise InputError(
            f"{name} gives {worst:,.0f} mm of runoff in {runoff.idxmax('period').item()}, where at most "
            f"{wettest:,.0f} mm of rain fall in a {kind}. Give `runoff` as a depth in mm, or `discharge` in "
            "m3/s with the basin that it drains. Name any code for gaps with --missing."
        )
