"""A scenario's mean year, by zone."""

from typing import Any

import pandas as pd
import xarray as xr

from gridet.analysis.zones import Zones, ZoneSource, zone_table, zones_on

DEPTHS = ("et_run", "et", "et_change", "precip_change", "extra_water_change")
SHARES = ("unfamiliar", "unfamiliar_run")


def scenario_table(maps: xr.Dataset, zones: Zones | ZoneSource | None = None, **naming: Any) -> pd.DataFrame:
    """The content of scenario.csv: a row for the region, and one for each zone.

    Args:
        maps: What `scenario` returned.
        zones: Polygons, or a raster of classes.
        **naming: `name_field` and `select`, as `balance` takes them.

    Returns:
        Depths in mm a year, the changes also in hm³ a year, and the shares of the area that are unfamiliar.
    """
    layers = xr.Dataset(
        {name: maps[f"mean_{name}"] for name in DEPTHS} | {name: maps[name] for name in SHARES}
    )
    if zones is not None and not isinstance(zones, Zones):
        zones = zones_on(layers, zones, **naming)
    table = zone_table(layers.compute(), zones)
    percent = 100 * table["et_change"] / table["et_run"].where(table["et_run"] > 0)
    table.insert(list(table).index("et_change") + 1, "et_change_percent", percent)
    table["rain_minus_et_change"] = table["precip_change"] - table["et_change"]
    volumes = {
        f"{name}_hm3": table[name] * table["area_km2"] / 1000 for name in table.filter(regex="_change$")
    }
    return table.drop(columns=list(SHARES)).assign(**volumes, **table[list(SHARES)])
