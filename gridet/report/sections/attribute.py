"""What `gridet attribute` found."""

from functools import partial
from pathlib import Path

import xarray as xr

from gridet.analysis.zones import REGION
from gridet.output.tables import read_csv
from gridet.report.parts import Columns, Part, Section, Table, figures
from gridet.report.wording import capital, joined, number, signed

MAIN_FIGURES = {
    "attribution": "Each driver's part of the region's trend, and the driver that leads in each cell."
}
MORE_FIGURES = {"parts": "The parts in each cell, on one scale. They add up to the total."}
METHOD = (
    "A driver's part is the trend that is lost when the model runs with that driver held at its mean year. "
    "The interaction is what the drivers do only together."
)
TREND = partial(signed, decimals=2)
COLUMNS: Columns = {
    "driver": ("Driver", capital),
    "trend": ("Part of the trend (mm a year each year)", TREND),
    "share": ("Share (%)", number),
}


def attribute_section(folder: Path) -> Section:
    with xr.open_dataset(folder / "attribution.nc", engine="netcdf4") as maps:
        period, notes = maps.attrs["period"].replace("-", " to "), maps.attrs.get("notes", "").splitlines()
    table = read_csv(folder / "attribution.csv")
    trends = table.set_index("driver")["trend"]
    drivers = trends[trends != 0].drop("total", errors="ignore").rename({"interaction": "the interaction"})
    largest = drivers.sort_values(key=abs, ascending=False).head(3)
    finding = f"From {period}, the region's ET changed by {TREND(trends['total'])} mm a year each year."
    if len(largest):
        finding += f" Of that, {joined(f'{name} gave {TREND(part)}' for name, part in largest.items())}."
    caption = "The parts of the region's trend. One that works against the total has a negative share."
    parts: list[Part] = [region := Table.of(table.assign(share=100 * table["share"]), caption, COLUMNS)]
    if (path := folder / "attribution_zones.csv").is_file():
        parts.append(_zone_table(path, list(trends.index)))
    return Section(
        finding,
        [METHOD, " ".join(notes)],
        [*figures(folder, MAIN_FIGURES, {"attribution": region}), *parts],
        figures(folder, MORE_FIGURES),
    )


def _zone_table(path: Path, drivers: list[str]) -> Table:
    rows = read_csv(path).astype({"zone": "str"})
    zones = rows.loc[:: len(drivers), ["zone"]].replace(REGION, capital(REGION))
    zones[drivers] = rows["trend"].to_numpy().reshape(-1, len(drivers))
    columns: Columns = {"zone": ("Zone", str), **{name: (capital(name), TREND) for name in drivers}}
    return Table.of(zones, "Parts by zone in mm a year each year.", columns)
