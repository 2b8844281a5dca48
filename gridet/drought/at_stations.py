"""Drought at stations."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.drought import classes
from gridet.drought.events import MAPS, event_maps, event_table
from gridet.drought.gauges import Gauges
from gridet.drought.indices import apply_fit, fit_drought, index_names
from gridet.drought.results import Drought, area_table, regional_indices
from gridet.drought.satellite import compare_rain
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit
from gridet.drought.settings import DroughtSettings
from gridet.drought.thiessen import Thiessen
from gridet.grid import RasterSettings
from gridet.grid.rasters.opening import Rasters
from gridet.wording import listing


def station_drought(
    gauges: Gauges,
    settings: DroughtSettings,
    saved: Path | str | xr.Dataset | None,
    boundary: GeoDataFrame | None,
    satellites: Mapping[str, Rasters],
    raster: RasterSettings | None,
) -> Drought:
    data = gauges.data.drop_vars("listed")
    months, stations = data.indexes["time"], data.indexes["station"]
    reused = None if saved is None else reuse_fit(saved, data, settings)
    fit = fit_drought(data, settings) if reused is None else reused[index_names(reused)]
    notes = [*gauges.notes, *fit_notes(fit)]
    indices = apply_fit(data, fit, settings.most_filled)
    values = {name: indices[name].to_numpy() for name in index_names(indices)}
    thiessen = Thiessen(data["lon"].to_numpy(), data["lat"].to_numpy(), boundary)
    means = xr.Dataset(
        {name: ("time", thiessen.mean(data[name].to_numpy())) for name in data}, {"time": months}
    )
    regional, regional_fit, regional_events = regional_indices(means, settings, reused)
    measured = data
    if "filled" in data:
        measured = data.drop_vars("filled").assign(
            precip=data["precip"].where(data["filled"] <= settings.most_filled)
        )
    measured = measured.assign(indices)
    notes += _notes(data, values, thiessen, boundary, settings)
    compared = {}
    for name, product in satellites.items():
        compared[name] = compare_rain(measured["precip"], product, raster, thiessen, settings)
    events = [event_table(name, index, months, stations) for name, index in values.items()]
    maps = {
        f"{name}_{what}": ("station", layer)
        for name, index in values.items()
        for what, layer in zip(MAPS, event_maps(index), strict=True)
    }
    weights = data[["lon", "lat"]].to_dataframe().reset_index()
    return Drought(
        indices=measured,
        fit=joined(fit, regional_fit),
        regional=regional,
        areas=area_table(
            {name: classes.class_areas(z, thiessen.weights(z)) for name, z in values.items()}, months
        ),
        events=pd.concat(events, ignore_index=True),
        regional_events=regional_events,
        maps=xr.Dataset(maps, data.drop_dims("time").coords),
        notes=notes,
        table=_table(measured, gauges.data["listed"].notnull().to_numpy()),
        weights=weights.assign(weight=thiessen.shares(np.ones(len(stations), bool))),
        changes=gauges.changes,
        satellites=compared,
    )


def _table(indices: xr.Dataset, listed: np.ndarray) -> pd.DataFrame:
    station, month = np.nonzero(listed.T)
    columns = {
        "station": pd.Categorical.from_codes(station, indices.indexes["station"]),
        "date": indices.indexes["time"][month],
    }
    columns |= {
        name: indices[name].to_numpy()[station] for name in ("lon", "lat") if indices[name].notnull().any()
    }
    columns |= {str(name): array.to_numpy()[month, station] for name, array in indices.items()}
    for name in index_names(indices):
        codes = classes.class_codes(columns[name])
        ranks = np.where(codes == classes.NO_CLASS, -1, codes - classes.CODES[0])
        columns[f"class_{name}"] = pd.Categorical.from_codes(ranks, classes.NAMES, ordered=True)
    return pd.DataFrame(columns)


def _notes(
    data: xr.Dataset,
    values: dict[str, np.ndarray],
    thiessen: Thiessen,
    boundary: GeoDataFrame | None,
    settings: DroughtSettings,
) -> list[str]:
    notes = []
    if "filled" in data and (count := int((data["filled"] > settings.most_filled + 1e-6).sum())):
        notes.append(
            f"Rain was gap-filled in {count:,} station-months. An index is missing where over "
            f"{settings.most_filled:.0%} of its window was filled; --most-filled 1 computes it all the same."
        )
    blank = data.indexes["station"][np.all([np.isnan(z).all(axis=0) for z in values.values()], axis=0)]
    if len(blank):
        notes.append(f"There is no index at {listing(list(blank))}: no rain there, or no fit.")
    if data.sizes["station"] > 1:
        if thiessen.equal:
            notes.append("The stations have no places, so they weigh the same in the region's mean.")
        elif boundary is None:
            notes.append("The region is the area around the stations. Give --boundary for its true outline.")
    return notes
