"""The folder that `gridet drought` writes."""

from pathlib import Path

import pandas as pd

from gridet.drought import classes
from gridet.drought.events import MAPS
from gridet.drought.figures import class_maps, drought_figures
from gridet.drought.results import Drought
from gridet.output import write_geotiff, write_netcdf
from gridet.output.figures import save_figure
from gridet.output.styles import Sequential
from gridet.output.tables import write_csv


def write_drought(result: Drought, folder: Path, figures: str | None = "png") -> None:
    """`figures` is their format, or None to leave them out."""
    scores = [agreement.scores.assign(product=name) for name, agreement in result.satellites.items()]
    tables = {
        "drought": result.table,
        "regional": result.regional,
        "areas": result.areas,
        "events": result.events,
        "regional_events": None if result.table is None else result.regional_events,
        "thiessen": result.weights,
        "satellite": pd.concat(scores).set_index("product").reset_index() if scores else None,
    }
    for name, table in tables.items():
        if table is not None:
            write_csv(table, folder / f"{name}.csv", step="month", decimals=4)
    if result.changes is not None:
        write_csv(result.changes, folder / "changes.csv", step=result.changes.attrs["step"], decimals=4)
    write_netcdf(result.fit, folder / "fit.nc")
    if result.table is None:
        _write_grids(result, folder)
    for name, figure in drought_figures(result) if figures else ():
        save_figure(figure, folder / f"{name}.{figures}")


def _write_grids(result: Drought, folder: Path) -> None:
    codes = {f"class_{name}": classes.classify(result.indices[name]) for name in result.names}
    attributes = {
        "title": "Drought indices",
        "reference_period": result.fit.attrs["reference"],
        "comment": result.notes,
    }
    write_netcdf(result.indices.assign(codes).assign_attrs(attributes), folder / "drought.nc")
    for name in result.areas["index"].unique():
        for word, (_, layer) in zip(("latest", "driest"), class_maps(result, name), strict=True):
            write_geotiff(layer, folder / "geotiff" / f"{name}_{word}.tif", classes.STYLE)
        for what in MAPS:
            write_geotiff(
                result.maps[f"{name}_{what}"],
                folder / "geotiff" / f"{name}_{what}.tif",
                Sequential(ramp="heat"),
            )
