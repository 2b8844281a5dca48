"""The files of `gridet decompose`. Each writer returns sentences for the summary.

`figures` is the format of the figure, or None to leave it out.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gridet import output
from gridet.decompose.figure import draw_components
from gridet.errors import InputError
from gridet.output.tables import write_csv

TABLE, MAPS = "components.csv", "components.nc"


def write_table(result: pd.DataFrame, method: str, folder: Path, figures: str | None) -> list[str]:
    """Write a table's components. The figure shows the station with the most values."""
    write_csv(result, folder / TABLE, step=result.attrs["step"])
    sizes, variable = result.groupby("station", observed=True).size(), result.columns[2]
    name = f"{method.upper()} of {variable}"
    shown = result[result["station"] == sizes.idxmax()].set_index("date").iloc[:, 2:]
    if figures:
        title = name + (f" at station {sizes.idxmax()}" if len(sizes) > 1 else "")
        draw_components(shown, title, folder / f"components.{figures}")
    return [*result.attrs["notes"], f"{name}: {len(sizes):,} series in {shown.shape[1]} components."]


def write_maps(result: xr.Dataset, folder: Path, figures: str | None) -> list[str]:
    """Write a stack's components. The figure shows the most central of the most complete cells."""
    with xr.open_dataset(output.write_netcdf(result, folder / MAPS), engine="netcdf4") as written:
        used = written["values_used"].values
        if not used.any():
            raise InputError("The stack has no values. Choose another --variable, or another file.")
        cells = np.argwhere(used == used.max())
        row, column = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
        cell = written.isel(y=row, x=column)
        names = [name for name in result.data_vars if name != "values_used"]
        shown = pd.DataFrame({name: cell[name].values for name in names}, cell["time"].values)
    if figures:
        title = f"{result.title} in the cell at x {cell.x.item():.7g}, y {cell.y.item():.7g}"
        draw_components(shown, title, folder / f"components.{figures}")
    used = used[used > 0]
    summary = [f"{result.title}: {len(used):,} cells in {len(names)} components."]
    if lacking := (result.steps - used.astype(np.int64)).sum():
        summary.insert(0, f"{lacking:,} missing values stay missing in the results. Gaps were bridged.")
    return [*filter(None, [result.comment]), *summary]
