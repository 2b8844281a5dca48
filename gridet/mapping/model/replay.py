"""A run's months stepped again, with some of their inputs changed."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from gridet.mapping.model.cell_baseline import Start
from gridet.mapping.model.features import Features
from gridet.mapping.places import Places
from gridet.mapping.weather.source import Fields, WeatherSource
from gridet.physics import ModelSettings, fao56

TEMPERATURES = ("tmean", "tmax", "tmin")
# What Ee and Epa follow from.
_AIR = (*TEMPERATURES, "vapour_pressure", "pressure", "radiation", "wind")


class Replay:
    """`unchanged` has the months as they were. `start` is None for the published model, which has no state.

    The arguments are those that `Run.map_cells` gives. Where the run stored no start, it is fitted.
    """

    def __init__(self, model: ModelSettings, weather: WeatherSource, places: Places, start: Start) -> None:
        fields = weather.at(places)
        if start is None and model.method == "gridet":
            fields = Features(fields, model, pauses=(0,))
            start = fields.station_model.climate, fields.station_model.states[0]
        self.start, self.unchanged = start, Features(fields, model, start=start)

    def changed(
        self,
        inputs: Mapping[str, np.ndarray],
        land: Mapping[str, xr.Variable] | None = None,
        start: Start = None,
    ) -> Features:
        """The same months with other (month, place) `inputs`, other layers of `land`, or another `start`."""
        before = self.unchanged
        kept = (*_AIR, "precip", "ndvi", *(() if inputs.keys() & set(_AIR) else ("ee", "epa")))
        places = replace(before.places, land={**before.places.land, **(land or {})})
        fields = Fields(before.times, places, {name: before[name] for name in kept} | dict(inputs))
        return Features(fields, before.model, start=start or self.start)

    def moistening(self, temperatures: Mapping[str, np.ndarray]) -> np.ndarray:
        """The factor on vapour pressure that keeps the relative humidity at other `TEMPERATURES`."""
        return _saturation(temperatures) / _saturation(self.unchanged)


def _saturation(weather: Mapping[str, np.ndarray] | Fields) -> np.ndarray:
    pressure = np.asarray(fao56.mean_saturation_pressure(weather["tmax"], weather["tmin"]))
    if (no_extremes := np.isnan(pressure)).any():
        return np.where(no_extremes, fao56.saturation_pressure(weather["tmean"]), pressure)
    return pressure
