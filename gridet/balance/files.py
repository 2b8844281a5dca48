"""The folder that `gridet balance` writes."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import xarray as xr

from gridet.balance.accounts import MEAN
from gridet.balance.figures import STYLES, maps_figure, periods_figure, zones_figure
from gridet.output.figures import save_figure
from gridet.output.geotiff import write_geotiff
from gridet.output.tables import write_csv

TABLE, ABOUT = "balance.csv", "balance.json"
FORMAT_VERSION = 1
DECIMALS = 2


def write_balance(
    table: pd.DataFrame, folder: Path | str, maps: Iterable[xr.Dataset] = (), figures: str | None = "png"
) -> None:
    """Write the results of `balance` and `balance_maps`. `figures` is their format, or None for none."""
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    # Areas and volumes keep more, since a zone may be one field.
    digits = {name: 6 if name.endswith(("_hm3", "_km2")) else DECIMALS for name in table} | {"coverage": 4}
    write_csv(table.round(digits), folder / TABLE)
    mapped = {}
    for period in maps:
        mapped[name := period.attrs["period"]] = period.attrs["span"]
        for key, layer in period.items():
            write_geotiff(layer, folder / "geotiff" / f"{key}_{name}.tif", STYLES.get(str(key), STYLES["et"]))
        if figures:
            save_figure(maps_figure(period), folder / f"maps_{name}.{figures}")
    about = {"format_version": FORMAT_VERSION, **table.attrs, "maps": mapped}
    (folder / ABOUT).write_text(json.dumps(about, indent=2), encoding="utf-8")
    if figures:
        save_figure(periods_figure(table), folder / f"balance.{figures}")
        if table["et"][table["period"] == MEAN].count() > 1:
            save_figure(zones_figure(table), folder / f"zones.{figures}")
