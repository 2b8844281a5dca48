"""What `gridet scenario` found."""

from functools import partial
from pathlib import Path

import xarray as xr

from gridet.analysis.zones import REGION
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import capital, number, percent, signed

FIGURES = {"scenario": "The scenario's mean year, its change from the mapped one, and where it extrapolates."}
NO_FORECAST = "This is the model's answer to a change that was given to it, and no forecast."
CHANGE = partial(signed, decimals=1)
COLUMNS: Columns = {
    "zone": ("Zone", str),
    "et_run": ("ET as mapped (mm)", number),
    "et": ("ET in the scenario (mm)", number),
    "et_change": ("Change (mm)", CHANGE),
    "et_change_hm3": ("Change (hm³)", partial(signed, decimals=None)),
    "extra_water_change": ("Change in other water (mm)", CHANGE),
    "rain_minus_et_change": ("Change in rain minus ET (mm)", CHANGE),
    "unfamiliar": ("Share extrapolated", percent),
}


def scenario_section(folder: Path) -> Section:
    with xr.open_dataset(folder / "scenario.nc", engine="netcdf4") as maps:
        what, held = maps.attrs["scenario"], maps.attrs.get("notes", "").splitlines()
    table = read_csv(folder / "scenario.csv").astype({"zone": "str"})
    region = table.iloc[0]
    finding = (
        f"With {what}, the region's ET would be {number(region['et'])} mm a year: a change of "
        f"{CHANGE(region['et_change'])} mm, or {CHANGE(region['et_change_percent'])}%."
    )
    beyond = (
        f"In the scenario {percent(region['unfamiliar'])} of the region is unlike every weather series, "
        "and so is extrapolated, against "
        f"{percent(region['unfamiliar_run'])} as mapped."
    )
    table["zone"] = table["zone"].replace(REGION, capital(REGION))
    parts = [
        Table.of(table, "The mean year in the scenario. A hm³ is a million m³.", COLUMNS),
        *figures(folder, FIGURES),
    ]
    return Section(finding, [" ".join([NO_FORECAST, *held]), beyond], parts, [])
