"""Basin ET against rain minus runoff."""

import pandas as pd
import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.analysis.runoff import check_runoff, require_mapped, runoff_in
from gridet.analysis.zones import zone_means, zones_on
from gridet.grid import read_boundary
from gridet.grid.vectors.features import Vectors
from gridet.mapping import Run
from gridet.tables import TableSettings
from gridet.tables.runoff import Runoff, read_runoff


def water_balance(
    run: Run, runoff: Runoff, basin: Vectors | None = None, settings: TableSettings | None = None
) -> pd.DataFrame:
    """`et`, `precip`, `runoff` and their balance, in mm, for each whole year that map and table share.

    The table has `runoff` in mm a row or `discharge` in m3/s, for days, months or years.
    """
    zones = zones_on(run.grid, run.boundary if basin is None else read_boundary(basin))
    means, areas = zone_means(run.dataset[["et", "precip", "extra_water"]], zones)
    if basin is not None:
        require_mapped(float(areas["et"].max().fillna(0) / zones.sizes[0]))
    years, gauge = Periods.years(means.indexes["time"]), read_runoff(runoff, zones.sizes[0], settings)
    totals = xr.Dataset({name: years.totals(series[0], "month") for name, series in means.items()})
    totals["runoff"] = runoff_in(years, gauge)
    check_runoff(totals["runoff"], totals["precip"], gauge.name)
    balance = totals.reset_coords(drop=True).to_dataframe().dropna().rename(index=int)
    balance["rain_minus_runoff"] = balance["precip"] - balance["runoff"]
    return (
        balance.assign(error=balance["et"] - balance["rain_minus_runoff"]).rename_axis("year").reset_index()
    )
