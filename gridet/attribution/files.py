"""The folder that `gridet attribute` writes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from gridet.analysis.zones import Zones, ZoneSource
from gridet.attribution.holding import DRIVERS
from gridet.attribution.maps import LEADERS, PARTS
from gridet.attribution.table import attribution_table
from gridet.output.figures import FAINT, INK, TWO_COLUMNS, draw_map, new_figure, save_figure
from gridet.output.geotiff import write_geotiff
from gridet.output.netcdf import write_netcdf
from gridet.output.panels import lettered, map_grid
from gridet.output.styles import CATEGORIES, Classes, Diverging
from gridet.output.tables import write_csv

MAPS, TABLE, ZONE_TABLE = "attribution.nc", "attribution.csv", "attribution_zones.csv"
UNIT = "mm a year each year"
COLOURS = dict(zip(DRIVERS, (CATEGORIES[number] for number in (0, 5, 4, 6, 3, 2)), strict=True))
LEADING = Classes({number: (name, COLOURS.get(name, FAINT)) for number, name in enumerate(LEADERS)})


def write_attribution(
    maps: xr.Dataset,
    folder: Path | str,
    zones: Zones | ZoneSource | None = None,
    figures: str | None = "png",
    **naming: Any,
) -> pd.DataFrame:
    """Write the result of `attribute`, and return its table. `figures` is their format, or None."""
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    write_netcdf(maps, folder / MAPS)
    table = attribution_table(maps, zones, **naming)
    write_csv(table.head(len(PARTS))[["driver", "trend", "share"]], folder / TABLE, decimals=6)
    if zones is not None:
        write_csv(table, folder / ZONE_TABLE, decimals=6)
    style = _shared_colours(maps)
    for name in (*PARTS, "leading"):
        write_geotiff(maps[name], folder / "geotiff" / f"{name}.tif", LEADING if name == "leading" else style)
    if figures:
        save_figure(attribution_figure(maps), folder / f"attribution.{figures}")
        save_figure(_parts_figure(maps), folder / f"parts.{figures}")
    return table


def attribution_figure(maps: xr.Dataset) -> Figure:
    """The region's parts of the trend, beside the map of the leading driver."""
    figure, (bars, leading) = new_figure(1, 2, (TWO_COLUMNS, 2.9), width_ratios=(2, 3))
    trends = attribution_table(maps).set_index("driver")["trend"]
    colours = [{"total": INK, **COLOURS}.get(name, FAINT) for name in PARTS]
    drawn = bars.barh([name.capitalize() for name in PARTS], trends, color=colours)
    bars.bar_label(drawn, [f"{trend:+z.2f}" if trend else "0" for trend in trends], padding=2)
    bars.axvline(0, color=INK, linewidth=0.6)
    bars.grid(False)
    bars.margins(x=0.25)
    bars.use_sticky_edges = False
    bars.invert_yaxis()
    bars.set_xlabel(UNIT)
    draw_map(leading, maps["leading"], LEADING)
    lettered([bars, leading], [f"The region's trend, {maps.attrs['period']}", "Leading driver"])
    return figure


def _parts_figure(maps: xr.Dataset) -> Figure:
    """The parts that are not zero throughout, in rows of two."""
    shown = [name for name in PARTS if np.nanmax(abs(maps[name])) or name in ("interaction", "total")]
    spare = [name for name in PARTS if name not in shown][: len(shown) % 2]
    titled = [(name.capitalize(), maps[name]) for name in PARTS if name in (*shown, *spare)]
    return map_grid([(titled[row : row + 2], _shared_colours(maps)) for row in range(0, len(titled), 2)])


def _shared_colours(maps: xr.Dataset) -> Diverging:
    return Diverging(UNIT).fitted(abs(maps[list(PARTS)]).to_dataarray().max("variable").values)
