"""Land cover, irrigation and other water, from the run itself."""

from functools import partial

import numpy as np
import pandas as pd

from gridet.grid import cell_areas
from gridet.mapping import Run
from gridet.mapping.run.means import LAND_COVER
from gridet.report.layers import total_unit
from gridet.report.parts import Columns, Section, Table
from gridet.report.thinning import open_map
from gridet.report.wording import capital, number, percent, rough

MAPS = ("landcover", "irrigated", "et_mean", "rain_minus_et", "extra_water")


def land_section(run: Run) -> Section | None:
    """None for a run whose model knows no land cover."""
    settings, unit = run.settings, total_unit(run)
    if (
        "landcover" not in run.dataset
        or settings.model.method == "bc2021"
        or settings.map.features == "paper"
    ):
        return None
    sums = _sums_by_cover(run)
    if sums.empty:
        return None
    sums = sums.rename(index={code: label for code, label, _ in LAND_COVER.entries()})
    sums.loc["whole region"] = whole = sums.sum()
    table = sums.div(sums["area"], axis=0).assign(area=sums["area"], volume=sums["extra_water"] / 1000)
    span = unit.removeprefix("mm ")
    irrigated = float(f"{whole['irrigated']:.3g}")
    finding = (
        f"About {number(irrigated)} km², or {percent(whole['irrigated'] / whole['area'])} of "
        f"the region, is {'declared' if settings.irrigated else 'inferred'} to be irrigated. "
        if whole["irrigated"] >= 0.5
        else f"No irrigated land was {'declared' if settings.irrigated else 'found'}. "
    )
    finding += (
        f"Water other than rain supplies {percent(whole['extra_water'] / (whole['et_mean'] or np.nan))} of "
        f"the region's ET: {rough(whole['extra_water'] / 1000)} hm³ {span}."
    )
    note = (
        "Other water is what irrigated land, wetlands and lakes evaporate beyond their own rain. It is water "
        "consumed, which is less than water withdrawn. The map above shows where."
    )
    columns: Columns = {
        "landcover": ("Commonest cover", capital),
        "area": ("Area (km²)", number),
        "irrigated": ("Irrigated share", percent),
        "rain": (f"Rain ({unit})", number),
        "et_mean": (f"ET ({unit})", number),
        "extra_water": (f"Other water ({unit})", number),
        "volume": (
            f"Other water (hm³ {span})",
            partial(number, decimals=0 if whole["extra_water"] > 1e5 else 2),
        ),
    }
    caption = (
        "Water by land cover. A cell counts whole under its commonest class, with all else that it holds."
    )
    return Section(finding, [note], [Table.of(table.reset_index(), caption, columns)], [])


def _sums_by_cover(run: Run) -> pd.DataFrame:
    """For each class, largest first: its area in km², and each map's sum over it, weighted by area."""
    maps = {}
    for name in MAPS:
        with open_map(run.folder / "geotiff" / f"{name}.tif") as file:
            maps[name] = file.read(1)
    known = np.logical_and.reduce([~np.isnan(values) for values in maps.values()])
    covers, areas = maps.pop("landcover")[known].astype(int), cell_areas(run.dataset["elevation"])
    areas = np.broadcast_to(areas, known.shape)[known] / 1e6
    sums = pd.DataFrame({name: np.bincount(covers, areas * values[known]) for name, values in maps.items()})
    sums = sums.assign(area=np.bincount(covers, areas), rain=sums["et_mean"] + sums["rain_minus_et"])
    return sums[sums["area"] > 0].sort_values("area", ascending=False).rename_axis("landcover")
