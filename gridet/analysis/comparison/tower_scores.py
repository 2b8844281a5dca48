"""Maps scored at flux towers, all on the same months."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from gridet.analysis.comparison.score_rows import period_of, score_row, series_moments
from gridet.analysis.extraction.series import at_points
from gridet.errors import InputError
from gridet.grid.geometry import Geometry
from gridet.tables.towers import Closure, tower_et
from gridet.wording import listing

TOWER = "tower"
ALL_TOWERS = "all towers"
ENOUGH_MONTHS = 12


def tower_series(
    products: Mapping[str, xr.DataArray], towers: pd.DataFrame, closure: Closure
) -> tuple[pd.DataFrame, list[str]]:
    """Station, date, `tower` and a column for each product, in the months that all have; and notes.

    The first product must meet a tower. Another is left out at a tower where it would leave fewer than
    twelve months and under half of them.
    """
    sites = towers.reindex(columns=["station", "lon", "lat"]).groupby("station", as_index=False).first()
    unplaced = sites.loc[sites.isna().any(axis=1), "station"]
    if len(unplaced) == len(sites):
        raise InputError(
            f"The place of tower {listing(list(unplaced))} is not in its file. Give --lon and --lat for "
            "one tower, or a table of station, lon and lat with --sites."
        )
    sites = sites.dropna()
    notes = [f"Left out for want of a place: {listing(list(unplaced))}."] if len(unplaced) else []
    series = towers[["station", "date"]].assign(**{TOWER: tower_et(towers, closure)})
    main = next(iter(products))
    for name, stack in products.items():
        span = stack.sel(time=slice(towers["date"].min(), towers["date"].max())).rename(name)
        found = at_points(span, sites).drop(columns=["lon", "lat"]).astype({"station": "str"})
        series = series.merge(found.astype({"date": series["date"].dtype}), how="left")
        met = series[name].notna()
        by_tower = met.groupby(series["station"])
        enough = (by_tower.transform("sum") >= ENOUGH_MONTHS) | (by_tower.transform("mean") >= 0.5)
        reached = by_tower.transform("any") if name == main else enough
        series[name] = series[name].where(reached)
        if name == main and not met.any():
            raise InputError(_no_overlap(stack, towers, sites))
        if not reached.all():
            notes.append(
                f"{name} is not scored at {listing(list(series['station'][~reached].unique()))}: "
                "it has no data there, or for too few of the months."
            )
        series = series[met if name == main else met | ~reached]
    return series.reset_index(drop=True), notes


def tower_scores(series: pd.DataFrame) -> pd.DataFrame:
    """A row for each tower and product, and for the towers together where a product has them all."""
    groups = dict(list(series.groupby("station")))
    groups |= {ALL_TOWERS: series} if len(groups) > 1 else {}
    rows = []
    for station, part in groups.items():
        months = part.groupby(["station", part["date"].dt.month]).ngroup()
        for product in part.columns[3:]:
            if part[product].notna().all():
                moments = series_moments(part[TOWER], part[product], months)
                about = {"reference": station, "product": product}
                rows.append(about | score_row(*moments) | period_of(part["date"]))
    return pd.DataFrame(rows)


def _no_overlap(stack: xr.DataArray, towers: pd.DataFrame, sites: pd.DataFrame) -> str:
    where = [f"{site.station} at {site.lon:g}, {site.lat:g}" for site in sites.itertuples()]
    dates = stack.indexes["time"]
    return (
        f"The stack has no value at a tower in a month that the tower measured. It spans "
        f"{Geometry.of(stack).describe()}, {dates[0]:%Y-%m} to {dates[-1]:%Y-%m}; the towers "
        f"({listing(where)}) span "
        f"{towers['date'].min():%Y-%m} to {towers['date'].max():%Y-%m}. Check their places and years."
    )
