"""baseline.nc: what a run learned, the stations' whole record, and each cell's climate and state."""

from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.grid.geometry import Geometry
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.familiarity import Familiarity
from gridet.mapping.period import Period
from gridet.mapping.places import Places
from gridet.mapping.weather.blend import CORRECTED, Blend
from gridet.mapping.weather.gradients import Gradients
from gridet.mapping.weather.gridded import WeatherGrid
from gridet.mapping.weather.network import COLUMNS, Network

CHUNK_MONTHS = 24
_GRADIENT_AXES = {"gauged": "station", "lapse": "month", "rain_normals": "station"}


def baseline_dataset(baseline: Baseline, cells: xr.Dataset) -> xr.Dataset:
    network, familiarity = baseline.weather, baseline.familiarity
    stations = network.stations
    variables = {f"station_{name}": (("time", "station"), values) for name, values in network.values.items()}
    if isinstance(network, Blend):
        variables |= {
            f"gauge_{name}": (("time", "station"), values) for name, values in network.gauges.items()
        }
    land = {f"station_land_{name}": layer.to_base_variable() for name, layer in stations.land.items()}
    gradients = {
        name: (_GRADIENT_AXES[name], values)
        for name, values in network.gradients._asdict().items()
        if values is not None
    }
    learned = {
        "gridding_factor": baseline.gridding_factor,
        "familiar_traits": (("familiar", "trait"), familiarity.known),
        "familiar_spreads": ("trait", familiarity.spreads),
        "familiar_reach": familiarity.reach,
    }
    places = {"station_lon": ("station", stations.lon), "station_lat": ("station", stations.lat)}
    at_stations = (
        xr.Dataset(land).rename_dims(place="station").assign(variables | places | gradients | learned)
    )
    # As bytes: NetCDF's own strings can crash its library when a file is open twice.
    names = np.char.encode(network.names.to_numpy(str), "utf-8")
    at_stations = at_stations.assign_coords(time=network.times, station=names)
    return cells.merge(at_stations).assign_attrs(title="The baseline and state of a gridet run")


def weather_dataset(weather: Blend) -> xr.Dataset:
    """weather.nc: the monthly window of a run's gridded weather."""
    grid = weather.grid

    def lazily(maps: Any) -> da.Array:
        return da.from_array(maps, (CHUNK_MONTHS, -1, -1), name=False, meta=np.empty((0, 0, 0), np.float32))

    layers = {
        name: grid.geometry.wrap(lazily(maps)[grid.steps], ("time",)) for name, maps in grid.means.items()
    }
    layers["elevation"] = grid.geometry.wrap(grid.heights)
    if grid.rain_normal is not None:
        layers["rain_normal"] = grid.geometry.wrap(grid.rain_normal)
    return xr.Dataset(layers, {"time": grid.times}, {"title": "The monthly gridded weather of a gridet run"})


def _read_grid(stored: xr.Dataset, config: Config) -> WeatherGrid:
    means = {str(name): maps.variable for name, maps in stored.items() if "time" in maps.dims}
    normal = stored["rain_normal"].values if "rain_normal" in stored else None
    times, heights = pd.DatetimeIndex(stored["time"].values), stored["elevation"].values
    return WeatherGrid(
        times, Geometry.of(stored), means, heights, np.arange(len(times)), config.map.height_aware, normal
    )


def read_baseline(stored: xr.Dataset, gridded: xr.Dataset | None, config: Config) -> Baseline:
    def values(name: str) -> np.ndarray:
        return stored[name].values

    land = {
        str(name).removeprefix("station_land_"): layer.rename(station="place").variable.load()
        for name, layer in stored.items()
        if str(name).startswith("station_land_")
    }
    lapse, normals = (values(name) if name in stored else None for name in ("lapse", "rain_normals"))
    network = Network(
        pd.DatetimeIndex(values("time")),
        pd.Index(np.char.decode(values("station"), "utf-8"), dtype=str),
        Places(values("station_lon"), values("station_lat"), land),
        {name: values(f"station_{name}") for name in COLUMNS},
        config.map,
        Gradients(values("gauged") > 0, lapse, normals),
    )
    if gridded is not None:
        gauges = {name: values(f"gauge_{name}") for name in CORRECTED if f"gauge_{name}" in stored}
        network = Blend.over(_read_grid(gridded, config), network, gauges).fitted(config.baseline)
    familiarity = Familiarity(
        values("familiar_traits"), values("familiar_spreads"), float(values("familiar_reach"))
    )
    period = Period(network.times, config.years, config.baseline)
    return Baseline(period, network, float(values("gridding_factor")), familiarity)
