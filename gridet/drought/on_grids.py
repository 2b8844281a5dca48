"""Drought on a grid, a tile at a time."""

import uuid
from pathlib import Path

import dask.array as da
import numpy as np
import xarray as xr

from gridet.analysis.completeness import Completeness
from gridet.analysis.periods import leave_out_filled, regional_mean
from gridet.disk import DiskArray
from gridet.drought.classes import class_areas
from gridet.drought.events import MAPS, event_maps
from gridet.drought.indices import apply_fit, fit_drought, index_names, label
from gridet.drought.results import Drought, area_table, filled_window_notes, regional_indices
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.grid.cell_series import TILE_VALUES, map_series
from gridet.grid.geometry import Geometry
from gridet.output.streaming import stream

# The weather, the fit and the indices may each take this much.
BYTES_IN_MEMORY = 2**29


def grid_drought(
    data: xr.Dataset,
    areas: np.ndarray,
    settings: DroughtSettings,
    saved: Path | str | xr.Dataset | None,
    scratch: Path | None,
) -> Drought:
    """`areas` (y, x) are those within the region. `saved` is an earlier fit."""
    months, geometry = data.indexes["time"], Geometry.of(data)
    data = _computed(data, len(months), scratch)
    completeness = Completeness.of(data["precip"], data.get("filled"), settings.most_filled)
    if not completeness.cells:
        raise InputError("The stack has no rain in the region. Check its variable and the boundary.")
    means = xr.Dataset(
        {name: ("time", regional_mean(data[name], areas).values) for name in data}, {"time": months}
    )
    settings = settings if saved is not None else settings.within(months[completeness.measured > 0])
    reused = None if saved is None else reuse_fit(saved, data, settings)
    if reused is None:
        fit = _computed(fit_drought(data, settings), len(months), scratch)
    else:
        fit = reused[index_names(reused)]
    notes = [*completeness.notes("month"), *filled_window_notes(completeness.filled_count, "cell", settings)]
    notes += fit_notes(fit)
    indices = _computed(apply_fit(data, fit, settings.most_filled), len(months), scratch)
    regional, regional_fit, events = regional_indices(means, settings, reused)
    maps, by_class = {}, {}
    for name in index_names(indices):
        layers, class_area = map_series(_summarise, [indices[name]], areas)
        by_class[name] = class_area / (areas[np.isfinite(layers[0])].sum() or 1)
        for (what, (title, unit)), layer in zip(MAPS.items(), layers, strict=True):
            attributes = {"long_name": f"{title}, {label(name)}", "units": unit}
            maps[f"{name}_{what}"] = geometry.wrap(layer, attrs=attributes)
    rain = leave_out_filled(data["precip"], data.get("filled"), settings.most_filled)
    return Drought(
        indices=data.assign(indices).assign(precip=rain),
        fit=joined(fit, regional_fit),
        regional=regional,
        areas=area_table(by_class, months),
        events=events,
        regional_events=events,
        maps=xr.Dataset(maps),
        notes=notes,
    )


def _computed(dataset: xr.Dataset, months: int, scratch: Path | None) -> xr.Dataset:
    """Computed once, with each cell's whole series in one chunk: in memory or, if large, in `scratch`.

    With no `scratch`, a large one stays lazy.
    """
    side = max(int(np.sqrt(TILE_VALUES / months)) // 32 * 32, 16)
    tiled = dataset.chunk(dict.fromkeys(dataset.dims, -1) | {"y": side, "x": side})
    if dataset.nbytes <= BYTES_IN_MEMORY:
        return tiled.persist()
    if scratch is None:
        return tiled
    stored = {
        name: DiskArray.zeros(array.shape, array.dtype, scratch / f"{name}-{uuid.uuid4().hex}.npy")
        for name, array in dataset.items()
    }
    stream([dataset[name].data for name in stored], [array.__setitem__ for array in stored.values()])
    return tiled.copy(
        data={
            name: da.from_array(array, tiled[name].chunks, array.path.stem) for name, array in stored.items()
        }
    )


def _summarise(areas: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return event_maps(index), class_areas(index, areas)
