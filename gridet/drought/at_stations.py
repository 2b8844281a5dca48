"""Drought at stations."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.analysis.completeness import spans
from gridet.analysis.periods import leave_out_filled
from gridet.drought import classes
from gridet.drought.events import MAPS, event_maps, event_table
from gridet.drought.gauges import Gauges
from gridet.drought.indices import apply_fit, fit_drought
from gridet.drought.recipes import index_names, split_name
from gridet.drought.results import Drought, area_table, filled_window_notes, regional_indices
from gridet.drought.satellite import compare_rain
from gridet.drought.saved_fit import fit_notes, joined, reuse_fit, tally_fits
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
    """`saved` is an earlier fit. The other parameters are those of `assess_drought`."""
    data = gauges.data.drop_vars("listed")
    months, stations = data.indexes["time"], data.indexes["station"]
    filled = data.get("filled", xr.zeros_like(gauges.data["listed"]))
    measured_months = (
        leave_out_filled(data[next(iter(data))], filled, settings.most_filled).notnull().any("station")
    )
    if saved is None:
        settings = settings.within(months[measured_months.values])
    # Windows may bridge a gap, but they do not run on past the last measurement.
    ended = data["time"] > months[measured_months.values].max()
    data = data.assign({name: data[name].where(~ended) for name in data if name != "filled"})
    reused = None if saved is None else reuse_fit(saved, data, settings)
    fit = fit_drought(data, settings) if reused is None else reused[index_names(reused)]
    notes = [
        *gauges.notes,
        *fit_notes(fit, tally_fits({name: fit[name].values for name in index_names(fit)})),
    ]
    if "precip" in data and not measured_months.all():
        notes.append(f"No station measured rain in {spans(~measured_months.to_series(), 'month')}.")
    indices = apply_fit(data, fit, settings.most_filled)
    values = {name: indices[name].to_numpy() for name in index_names(indices)}
    thiessen = Thiessen(data["lon"].to_numpy(), data["lat"].to_numpy(), boundary)
    means = xr.Dataset(
        {name: ("time", thiessen.mean(data[name].to_numpy())) for name in data}, {"time": months}
    )
    regional, regional_fit, regional_events = regional_indices(means, settings, reused)
    measured = data
    if "filled" in data:
        measured = data.drop_vars("filled")
    if "precip" in data:
        measured = measured.assign(precip=leave_out_filled(data["precip"], filled, settings.most_filled))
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
            {name: _class_shares(indices[name], filled, thiessen, settings) for name in values}, months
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


def _class_shares(
    index: xr.DataArray, filled: xr.DataArray, thiessen: Thiessen, settings: DroughtSettings
) -> np.ndarray:
    """Each class's share of the region, as (month, class). They add up to the share that was measured."""
    values, scale = index.to_numpy(), split_name(index.name)[1]
    invented = leave_out_filled(xr.ones_like(filled), filled, settings.most_filled, scale).isnull().to_numpy()
    invented_share = (thiessen.weights(np.where(invented, 0, values)) * invented).sum(1, keepdims=True)
    return classes.class_areas(values, thiessen.weights(values)) * (1 - invented_share)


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
    count = int((data["filled"] > settings.most_filled + 1e-6).sum()) if "filled" in data else 0
    notes = filled_window_notes(count, "station", settings)
    blank = data.indexes["station"][np.all([np.isnan(z).all(axis=0) for z in values.values()], axis=0)]
    if len(blank):
        notes.append(f"There is no index at {listing(list(blank))}: no rain there, or no fit.")
    if data.sizes["station"] > 1:
        if thiessen.equal:
            notes.append("The stations have no places, so they weigh the same in the region's mean.")
        elif boundary is None:
            notes.append("The region is the area around the stations. Give --boundary for its true outline.")
    return notes
