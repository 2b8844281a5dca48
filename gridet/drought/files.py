"""The folder that `gridet drought` writes."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from gridet.drought import classes
from gridet.drought.events import MAPS
from gridet.drought.figures import drought_figures
from gridet.drought.maps import class_map, months_of, read_periods, telling_months
from gridet.drought.results import Drought
from gridet.output import write_geotiff, write_netcdf
from gridet.output.figures import save_figure
from gridet.output.styles import Sequential
from gridet.output.tables import write_csv


def write_drought(
    result: Drought, folder: Path, figures: str | None = "png", maps: Iterable[str] = ()
) -> None:
    """Write all but a grid's drought.nc and fit.nc, which `assess_drought` writes to its `out`.

    `figures` is their format, or None for none. `maps` adds months or years, as 2005-08 or 2005.
    """
    asked = {period: months_of(result, period) for period in read_periods(maps)}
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
    if result.table is None:
        _write_geotiffs(result, folder, asked)
    else:
        write_netcdf(result.fit, folder / "fit.nc")
    for name, figure in drought_figures(result, list(asked)) if figures else ():
        save_figure(figure, folder / f"{name}.{figures}")


def _write_geotiffs(result: Drought, folder: Path, asked: dict[pd.Period, pd.DatetimeIndex]) -> None:
    for name in result.areas["index"].unique():
        telling = telling_months(result.regional, result.areas, name)
        layers = {word: class_map(result, name, month, word) for word, month in telling.items()}
        for period, months in asked.items():
            layers[str(period)] = class_map(result, name, months[0] if period.freqstr == "M" else months)
        for word, layer in layers.items():
            write_geotiff(layer, folder / "geotiff" / f"{name}_{word}.tif", classes.STYLE)
        for what in MAPS:
            write_geotiff(
                result.maps[f"{name}_{what}"],
                folder / "geotiff" / f"{name}_{what}.tif",
                Sequential(ramp="heat"),
            )
