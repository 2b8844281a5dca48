"""The parts of the trend, by zone."""

from typing import Any

import pandas as pd
import xarray as xr

from gridet.analysis.zones import Zones, ZoneSource, zone_table, zones_on
from gridet.attribution.maps import PARTS


def attribution_table(
    maps: xr.Dataset, zones: Zones | ZoneSource | None = None, **naming: Any
) -> pd.DataFrame:
    """The area-weighted mean of each part, in mm a year each year, and its share of the total.

    Args:
        maps: What `attribute` returned.
        zones: Polygons, or a raster of classes.
        **naming: `name_field` and `select`, as `balance` takes them.

    Returns:
        `driver`, `trend` and `share` for the region. With `zones`, each zone's rows follow, and the first
        column is `zone`. A part that works against the total has a negative share.
    """
    parts = maps[list(PARTS)]
    if zones is not None and not isinstance(zones, Zones):
        zones = zones_on(parts, zones, **naming)
    trends = zone_table(parts, zones).set_index("zone")[list(PARTS)].rename_axis(columns="driver")
    shares = trends.div(trends["total"].where(trends["total"] != 0).to_numpy(), axis=0)
    table = trends.stack().reset_index(name="trend").assign(share=shares.to_numpy().ravel() + 0)
    return table.drop(columns="zone") if zones is None else table
