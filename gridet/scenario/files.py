"""The folder that `gridet scenario` writes."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from gridet.analysis.zones import Zones, ZoneSource
from gridet.mapping.run.means import FAMILIARITY
from gridet.output.figures import save_figure
from gridet.output.geotiff import write_geotiff
from gridet.output.netcdf import write_netcdf
from gridet.output.panels import map_grid
from gridet.output.styles import Diverging, Sequential, Style
from gridet.output.tables import write_csv
from gridet.scenario.table import scenario_table

MAPS, TABLE = "scenario.nc", "scenario.csv"
YEARLY = "mm/year"
# Each map's title in the figure, and its colours.
_SHOWN: dict[str, tuple[str, Style]] = {
    "mean_et": ("ET in the scenario", Sequential(YEARLY)),
    "mean_et_change": ("Change in ET", Diverging(YEARLY)),
    "mean_extra_water_change": ("Change in other water", Diverging(YEARLY)),
    "unfamiliar": ("Beyond the stations", FAMILIARITY),
}


def write_scenario(
    maps: xr.Dataset,
    folder: Path | str,
    zones: Zones | ZoneSource | None = None,
    figures: str | None = "png",
    **naming: Any,
) -> pd.DataFrame:
    """Write the result of `scenario`, and return its `scenario_table`. `figures` is their format, or None."""
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    # Read back, since lazy maps would be worked out again.
    with xr.open_dataset(write_netcdf(maps, folder / MAPS), engine="netcdf4", decode_coords="all") as written:
        means = written.drop_dims("time").load()
    table = scenario_table(means, zones, **naming)
    write_csv(table, folder / TABLE, decimals=4)
    for name, (_, style) in _SHOWN.items():
        write_geotiff(means[name], folder / "geotiff" / f"{name}.tif", style)
    if figures:
        save_figure(scenario_figure(means), folder / f"scenario.{figures}")
    return table


def scenario_figure(maps: xr.Dataset) -> Figure:
    """Four maps of the result of `scenario`."""
    groups = [([(title, maps[name])], style) for name, (title, style) in _SHOWN.items()]
    return map_grid(groups, 2, f"Scenario: {maps.attrs['scenario']}")
