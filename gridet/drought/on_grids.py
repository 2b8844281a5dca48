"""Drought on a grid, a tile at a time."""

from pathlib import Path

import numpy as np
import xarray as xr

from gridet.analysis.periods import regional_mean
from gridet.drought.classes import class_areas
from gridet.drought.events import MAPS, event_maps
from gridet.drought.grids import Keeper
from gridet.drought.indices import apply_fit, fit_drought, index_names, label
from gridet.drought.results import Drought, area_table, regional_indices
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.grid.cell_series import map_series
from gridet.grid.geometry import Geometry


def grid_drought(
    data: xr.Dataset,
    areas: np.ndarray,
    settings: DroughtSettings,
    saved: Path | str | xr.Dataset | None,
    scratch: Path | None,
) -> Drought:
    months, geometry = data.indexes["time"], Geometry.of(data)
    keeper = Keeper(len(months), scratch)
    data = keeper.keep(data, "weather")
    means = xr.Dataset(
        {name: ("time", regional_mean(data[name], areas).values) for name in data}, {"time": months}
    )
    if means["precip"].isnull().all():
        raise InputError("The stack has no rain in the region. Check its variable and the boundary.")
    reused = None if saved is None else reuse_fit(saved, data, settings)
    fit = keeper.keep(fit_drought(data, settings), "fit") if reused is None else reused[index_names(reused)]
    notes = fit_notes(fit)
    indices = keeper.keep(apply_fit(data, fit, settings.most_filled), "indices")
    regional, regional_fit, events = regional_indices(means, settings, reused)
    maps, by_class = {}, {}
    for name in index_names(indices):
        layers, by_class[name] = map_series(_summarise, [indices[name]], areas)
        for (what, (title, unit)), layer in zip(MAPS.items(), layers, strict=True):
            attributes = {"long_name": f"{title}, {label(name)}", "units": unit}
            maps[f"{name}_{what}"] = geometry.wrap(layer, attrs=attributes)
    return Drought(
        indices=data.assign(indices),
        fit=joined(fit, regional_fit),
        regional=regional,
        areas=area_table(by_class, months),
        events=events,
        regional_events=events,
        maps=xr.Dataset(maps),
        notes=notes,
    )


def _summarise(areas: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return event_maps(index), class_areas(index, areas)
