"""A scenario's maps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid.rasters.opening import Rasters
from gridet.grid.vectors.features import Vectors, is_vector
from gridet.mapping import Run, RunLike
from gridet.mapping.surface import COVER
from gridet.physics.tower_forest import as_tower_forest
from gridet.scenario.cells import (
    MONTHLY,
    NEW_COVER,
    NEW_IRRIGATED,
    RUN_ET,
    RUN_FILLED,
    RUN_UNFAMILIAR,
    WITHIN,
    YEARLY,
    WhatIf,
)
from gridet.scenario.land import changing_share, cover_of, other_cover, other_irrigation
from gridet.scenario.notes import scenario_notes
from gridet.scenario.shifts import SHIFTS, Amount
from gridet.variables import VARIABLES

LOADED_BYTES = 2**28
_LONG_NAMES = {
    "et_change": "ET in the scenario minus that in the run",
    "mean_et_run": "mean annual ET in the run",
    "mean_et": "mean annual ET in the scenario",
    "mean_et_change": "change in mean annual ET",
    "mean_extra_water_change": "change in the mean annual ET from water other than rain",
    "mean_precip_change": "change in mean annual rain",
}
_UNFAMILIAR = {
    "long_name": "cell that in the scenario is unlike every station in climate, greenness and height",
    "flag_values": np.array([0, 1], np.float32),
    "flag_meanings": "familiar unfamiliar",
}


def scenario(
    run: RunLike,
    *,
    temperature: Amount | None = None,
    rain_factor: Amount | None = None,
    ndvi_change: Amount | None = None,
    landcover: Rasters | None = None,
    landcover_classes: Any = None,
    irrigated: float | Rasters | Vectors | None = None,
    within: Vectors | None = None,
) -> xr.Dataset:
    """A run's ET in other weather or on other land, as `gridet scenario` maps it.

    The baseline, the irrigation and all that is not named stay as they were in the run.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        temperature: °C to add, at the same relative humidity. Like the next two, it is one number, twelve
            from January, or a raster of one or twelve layers.
        rain_factor: What rain is multiplied by.
        ndvi_change: What is added to NDVI.
        landcover: A raster of classes, or one IGBP code such as "GRA".
        landcover_classes: The raster's legend, as `simulate` takes it.
        irrigated: Polygons, or a share from 0 to 1 as a raster or a number. It replaces the run's.
        within: Polygons, outside which nothing changes.

    Returns:
        The content of scenario.nc: `et` and `et_change` in mm a month, their means in mm a year, and
        `unfamiliar`. Maps of over 256 MB come back lazily.
    """
    run = Run.of(run)
    grid, amounts = (
        run.grid,
        {"temperature": temperature, "rain_factor": rain_factor, "ndvi_change": ndvi_change},
    )
    shifts = {name: SHIFTS[name].read(amount, grid) for name, amount in amounts.items() if amount is not None}
    shifts = {name: values for name, values in shifts.items() if abs(values - SHIFTS[name].neutral).max() > 0}
    land = {"land cover": landcover, "irrigation": irrigated}
    land = {name: given for name, given in land.items() if given is not None}
    if run.settings.model.method == "bc2021" and (land or "ndvi_change" in shifts):
        raise InputError(
            f"{run} was made with the published model, whose ET follows from the weather alone. To change "
            "NDVI, land cover or irrigation, make the run without --preset paper."
        )

    layers = {name: values for name, values in shifts.items() if values.ndim > 1}
    layers[WITHIN] = grid.wrap(share := changing_share(within, grid))
    if landcover is not None:
        layers |= {COVER: cover_of(run), NEW_COVER: other_cover(landcover, landcover_classes, run)}
    if irrigated is not None:
        layers[NEW_IRRIGATED] = other_irrigation(irrigated, grid, share)
    what_if = WhatIf(
        run.settings.model,
        run.baseline.familiarity,
        None if landcover is None else as_tower_forest(run.forest),
        {name: values.values for name, values in shifts.items() if name not in layers},
    )

    said = [SHIFTS[name].describe(values) for name, values in shifts.items()]
    said += [f"{name} set to {_named(given)}" for name, given in land.items()]
    maps = _mapped(run, what_if, layers).assign_attrs(
        title=f"A scenario of actual evapotranspiration: {run.record['title']}",
        scenario=(" and ".join(said) or "no change") + (f", within {_named(within)}" * (within is not None)),
        notes="\n".join(scenario_notes(run, [*shifts, *land])),
    )
    return maps.compute() if maps.nbytes <= LOADED_BYTES else maps


def _mapped(run: Run, what_if: WhatIf, layers: Mapping[str, xr.DataArray]) -> xr.Dataset:
    own, months = run.dataset, run.dataset.sizes["time"]
    stored = {RUN_ET: "et", RUN_FILLED: "filled", RUN_UNFAMILIAR: "unfamiliar"}
    layers = {**layers, **{key: own[name] for key, name in stored.items() if name in own}}
    rows = run.map_cells(what_if, (len(MONTHLY) * months + len(YEARLY) + 1,), layers=layers)
    maps = {}
    for number, name in enumerate(MONTHLY):
        about = (
            VARIABLES["et"].attributes if name == "et" else {"long_name": _LONG_NAMES[name], "units": "mm"}
        )
        values = rows[number * months : (number + 1) * months]
        maps[name] = run.grid.wrap(values, ("time",), attrs=about).assign_coords(time=own["time"])
    for row, name in enumerate(YEARLY, len(MONTHLY) * months):
        maps[name] = run.grid.wrap(rows[row], attrs={"long_name": _LONG_NAMES[name], "units": "mm year-1"})
    maps["unfamiliar"] = run.grid.wrap(rows[-1], attrs=_UNFAMILIAR)
    maps["unfamiliar_run"] = own["unfamiliar"].drop_encoding()
    return xr.Dataset(maps)


def _named(given: object) -> str:
    if isinstance(given, str | Path | int | float):
        return Path(str(given)).name
    return "the given polygons" if is_vector(given) else "the given map"
