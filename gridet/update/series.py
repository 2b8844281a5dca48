"""NDVI and gridded rain: the run's own months, with those that have arrived."""

from dataclasses import dataclass
from typing import Any, Self

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.disk import batches
from gridet.grid import RAIN_NAMES, RasterSettings, read_ndvi, read_rain, sample_ndvi
from gridet.grid.rasters.opening import open_sources
from gridet.grid.rasters.timeline import Timeline
from gridet.mapping import Run
from gridet.mapping.model.precision import NDVI
from gridet.rounding import DEPTH
from gridet.update.changes import changed_maps
from gridet.update.sources import GivenInput, located

# For each input: its layer in et.nc, its usual names, its reader, and the least change that counts.
LAYERS: dict[str, tuple[str, tuple[str, ...], Any, float]] = {
    "ndvi": ("ndvi", ("ndvi",), read_ndvi, NDVI.coarsest),
    "rain": ("precip", tuple(RAIN_NAMES), read_rain, DEPTH.coarsest),
}


@dataclass(frozen=True)
class DatedMaps:
    """Dated rasters, and their `maps` on the run's grid."""

    role: str
    rasters: Any
    maps: xr.DataArray

    @classmethod
    def read(
        cls, role: str, source: GivenInput, run: Run, config: Config, since: pd.Timestamp
    ) -> Self | None:
        """The months from `since`. None if there are none, or the rasters have no dates."""
        settings, rasters = getattr(config, f"{role}_raster"), source.content
        held = _months_held(role, rasters, settings)
        if (months := held[held >= since]).empty:
            return None
        # The run's earlier files give the seasonal cycle that fills holes.
        if source.paths and (own := located(run, getattr(run.settings, role))) and own != source.paths:
            earlier = _months_held(role, own, settings)
            if len(earlier) > 1 and earlier[-1] < held[0]:
                rasters = (*own, *rasters)
        maps = LAYERS[role][2](
            rasters, run.grid, months, settings, required=months[:0], baseline=config.baseline
        )
        if "time" not in maps.dims:
            return cls(role, rasters, maps.expand_dims(time=months)) if maps.ndim == 2 else None
        whole = months[~months.strftime("%Y-%m").isin(maps.attrs["filled_months"])]
        return cls(role, rasters, maps.sel(time=whole))

    @property
    def months(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.maps.indexes["time"])

    def changes(self, run: Run) -> list[pd.DataFrame]:
        """The run's months in which these maps are not the ones it used."""
        name, _, _, tolerance = LAYERS[self.role]
        shared = self.months.intersection(run.dataset.indexes["time"])
        parts = [shared[part] for part in batches(len(shared), run.grid.inside.size)]
        return [
            changed_maps(
                self.role,
                name,
                months,
                run.dataset[name].sel(time=months).values,
                self.maps.sel(time=months).values,
                tolerance,
            )
            for months in parts
        ]

    def at(self, lon: np.ndarray, lat: np.ndarray, config: Config) -> pd.DataFrame:
        """NDVI, with a row for each month and a column for each place."""
        months = self.months
        sampled = sample_ndvi(
            self.rasters, lon, lat, months, config.ndvi_raster, required=months[:0], baseline=config.baseline
        )
        return pd.DataFrame(np.atleast_2d(sampled.values), months)


def whole_record(
    stored: xr.DataArray,
    usual: xr.DataArray,
    series: DatedMaps | None,
    record: pd.DatetimeIndex,
    since: pd.Timestamp,
) -> xr.DataArray:
    """Lazy maps for the `record`: the `series` from `since`, else the `stored`, else the month's `usual`."""
    arrays = [da.asarray(usual.data), stored.data]
    origin, step = np.zeros(len(record), int), record.month.to_numpy() - 1
    for number, maps in enumerate([stored, *([series.maps] if series else [])], 1):
        found = maps.indexes["time"].get_indexer(record)
        taken = (found >= 0) & ((record >= since) | (maps is stored))
        origin[taken], step[taken] = number, found[taken]
    arrays += [da.asarray(series.maps.data)] if series else []
    runs = np.split(np.arange(len(record)), np.flatnonzero(np.diff(origin)) + 1)
    data = da.concatenate([arrays[origin[run[0]]][step[run]] for run in runs])
    return xr.DataArray(data, {**stored.drop_vars("time").coords, "time": record}, stored.dims)


def usual_ndvi(run: Run) -> xr.DataArray:
    """The baseline's mean NDVI, as (month, y, x)."""
    if "normal_ndvi" in run.cell_baseline:
        return run.cell_baseline["normal_ndvi"]
    return run.dataset["ndvi"].groupby("time.month").mean().reindex(month=np.arange(1, 13))


def _months_held(role: str, rasters: Any, settings: RasterSettings) -> pd.DatetimeIndex:
    sources = open_sources(rasters, LAYERS[role][1], settings)
    if any(source.times is None for source in sources):
        return pd.DatetimeIndex([])
    dates = np.unique(np.concatenate([np.asarray(source.times) for source in sources]))
    return Timeline.of(sources).months if len(dates) > 1 else pd.DatetimeIndex(dates.astype("M8[M]"))
