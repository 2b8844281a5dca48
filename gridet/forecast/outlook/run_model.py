"""A run's model as it stood at some month, and the cells' layers that it needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.periods import too_filled
from gridet.errors import InputError
from gridet.forecast.outlook.members import DEPTHS, NEEDS_A_RUN
from gridet.grid import step_of
from gridet.grid.rasters.files import is_run_stack, raster_addresses
from gridet.mapping import Run
from gridet.mapping.model import cell_baseline
from gridet.mapping.model.features import Features
from gridet.mapping.places import Places
from gridet.mapping.vegetation import KINDS
from gridet.mapping.weather.network import Network
from gridet.physics import Climate, ModelSettings, State, TowerForest
from gridet.physics.tower_forest import as_tower_forest
from gridet.physics.years import YEAR, Years


class NoOutlookError(InputError):
    """What is forecast cannot have an outlook. The default model then does without one."""


def run_behind(source: Any, series: xr.DataArray) -> Run:
    """The run that the monthly `series`, opened from `source`, is a layer of."""
    if isinstance(source, xr.Dataset | xr.DataArray):
        given, address = source.encoding.get("run"), source.encoding.get("source", "")
    else:
        given, address = None, raster_addresses(source, "")[0]
    if not (given or is_run_stack(address)) or series.name not in DEPTHS or step_of(series) != "month":
        raise NoOutlookError(NEEDS_A_RUN)
    run = given or Run.open(Path(address).parent)
    if run.settings.model.method == "bc2021":
        raise NoOutlookError(
            "An outlook starts from soil water, and the published model of this run keeps none. Make the "
            "run without --preset paper, or choose another --model."
        )
    if not all(series.indexes[axis].isin(run.dataset.indexes[axis]).all() for axis in ("time", "y", "x")):
        raise NoOutlookError("These maps have other cells or months than their run. Give the run's folder.")
    return run


@dataclass(frozen=True)
class RunModel:
    """All that a worker needs for an outlook, except the cells' own layers. Steps are months of `weather`."""

    weather: Network  # from the run's record, up to the last month that the forecast may see
    settings: ModelSettings
    forest: TowerForest | None
    mapped_from: int  # the step of the run's first map
    series_from: int  # the step at which the series that is forecast begins
    baseline_end: pd.Timestamp | None  # the last month in the stored climate; None if there is none
    ndvi_kind: str
    layers: Mapping[str, Mapping[Any, int]]  # the axes of each layer that `open` stacked
    made_the_maps: bool  # False if an earlier release's model did, or a forest that imitates it
    end: int  # the step after the run's last map, before which the stored end state holds
    repeats_series: bool = False  # True once stepping the record has been seen to give the series itself
    _refitted: dict[Years, Network] = field(default_factory=dict)

    @classmethod
    def open(cls, run: Run, times: pd.DatetimeIndex) -> tuple[Self, xr.DataArray]:
        """The model for a series of these `times`, and the cells' layers as one lazy (layer, y, x) stack."""
        period, land = run.baseline.period, run.land
        stored = {str(name): layer for name, layer in run.cell_baseline.items()}
        land = land.with_layers({n: v for n, v in stored.items() if not n.startswith("land_")})
        land = land.with_layers({"lon": run.grid.wrap(run.grid.lon), "lat": run.grid.wrap(run.grid.lat)})
        if run.record["format_version"] == 1:  # its rain did not yet rise above the gauges
            land = land.with_layers({"precip": run.dataset["precip"]})
        # Gridded rain was kept for the mapped months alone. Otherwise the years before them serve too.
        first = period.mapped.start if "precip" in land.arrays else period.mapped.start % YEAR
        weather = run.baseline.weather.during(slice(first, period.record.get_loc(times[-1]) + 1))
        forest = as_tower_forest(run.forest)
        model = cls(
            weather,
            run.settings.model,
            forest,
            period.mapped.start - first,
            weather.times.get_loc(times[0]),
            period.record[period.in_baseline][-1] if stored else None,
            _ndvi_kind(run),
            {name: dict(zip(land.axes[name], land.arrays[name].shape, strict=False)) for name in land.arrays},
            forest is not None,
            period.mapped.stop - first,
        )
        flat = [da.asarray(array, np.float32).reshape(-1, *run.grid.shape) for array in land.arrays.values()]
        return model, run.grid.wrap(da.concatenate(flat), ("layer",))

    def places(self, stacked: np.ndarray) -> Places:
        """From some cells of the stack that `open` gave, as (layer, cell)."""
        sizes = [int(np.prod(list(axes.values()))) for axes in self.layers.values()]
        parts, land = np.split(stacked, np.cumsum(sizes)[:-1]), {}
        for (name, axes), values in zip(self.layers.items(), parts, strict=True):
            layer = xr.Variable((*axes, "place"), values.reshape(*axes.values(), -1))
            if "time" in axes:
                layer = layer.pad(time=(self.mapped_from, 0))[: len(self.weather.times)]
            land[name] = layer
        return Places(land.pop("lon").values.astype(float), land.pop("lat").values.astype(float), land)

    def knows_baseline(self, steps: int) -> bool:
        """Whether the first `steps` months cover the stored baseline."""
        return self.baseline_end is not None and self.baseline_end <= self.weather.times[steps - 1]

    def knowing(self, steps: int, places: Places) -> tuple[Features, Climate, State]:
        """The weather, climate and starting state, as they were known after the first `steps` months.

        If the run's baseline reaches beyond those months, it is fitted again to the whole years among them.
        """
        times = self.weather.times
        if self.knows_baseline(steps):
            start = cell_baseline.unpack(places.land, "start")
            assert start is not None
            return Features(self.weather.at(places), self.settings), *start
        years = times[0].year, (times[steps - 1] + pd.offsets.MonthBegin()).year - 1
        if years not in self._refitted:
            self._refitted[years] = _as_measured(self.weather).fitted(years)
        weather = self._refitted[years].at(_with_given_ndvi(places, self.ndvi_kind))
        features = Features(weather, self.settings, years, forest=self.forest, pauses=(self.mapped_from,))
        return features, features.station_model.climate, features.station_model.states[0]


def _as_measured(weather: Network) -> Network:
    """The weather without the stations' filled rain, which was made from the run's baseline."""
    rain = np.where(too_filled(weather.values["filled"]), np.nan, weather.values["precip"])
    return replace(weather, values={**weather.values, "precip": rain})


def _ndvi_kind(run: Run) -> str:
    described = run.record.get("used", {}).get("ndvi")
    return next((kind for kind, text in KINDS.items() if text == described), "time")


def _with_given_ndvi(places: Places, kind: str) -> Places:
    """Go back to static NDVI's given extremes, since its seasons came from the run's baseline."""
    if kind not in ("extreme", "static"):
        return places
    low, high = (extreme.reduce(places.land["ndvi"].values) for extreme in (np.fmin, np.fmax))
    given = (
        xr.Variable(("extreme", "place"), [low, high]) if kind == "extreme" else xr.Variable("place", high)
    )
    return Places(places.lon, places.lat, {**places.land, "ndvi": given})
