"""baseline.nc: what a run learned, the stations' whole record, and each cell's climate and state."""

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.familiarity import Familiarity
from gridet.mapping.period import Period
from gridet.mapping.places import Places
from gridet.mapping.weather.gradients import Gradients
from gridet.mapping.weather.network import COLUMNS, Network

_GRADIENT_AXES = {"gauged": "station", "lapse": "month", "rain_normals": "station"}


def baseline_dataset(baseline: Baseline, cells: xr.Dataset) -> xr.Dataset:
    network, familiarity = baseline.weather, baseline.familiarity
    stations = network.stations
    variables = {f"station_{name}": (("time", "station"), values) for name, values in network.values.items()}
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
    at_stations = at_stations.assign_coords(time=network.times, station=network.names.to_numpy(object))
    return cells.merge(at_stations).assign_attrs(title="The baseline and state of a gridet run")


def read_baseline(stored: xr.Dataset, config: Config) -> Baseline:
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
        pd.Index(values("station"), dtype=str),
        Places(values("station_lon"), values("station_lat"), land),
        {name: values(f"station_{name}") for name in COLUMNS},
        config.map,
        Gradients(values("gauged") > 0, lapse, normals),
    )
    familiarity = Familiarity(
        values("familiar_traits"), values("familiar_spreads"), float(values("familiar_reach"))
    )
    period = Period(network.times, config.years, config.baseline)
    return Baseline(period, network, float(values("gridding_factor")), familiarity)
