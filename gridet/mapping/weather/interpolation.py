"""Weather carried from points to places of another height."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from gridet.mapping.places import Places
from gridet.mapping.weather.source import Fields
from gridet.physics import fao56


class Interpolated(Fields):
    """`values` are (time, point), at points of `heights`, and `weights` makes that (time, place).

    What is interpolated is what changes least with height. Without `lapse`, in °C a km for each calendar
    month, height is ignored.
    """

    def __init__(
        self,
        times: pd.DatetimeIndex,
        places: Places,
        values: Mapping[str, np.ndarray],
        heights: np.ndarray,
        weights: Callable[[np.ndarray], np.ndarray],
        lapse: np.ndarray | None,
    ) -> None:
        super().__init__(times, places, {})
        self.values, self.heights, self.weights, self.lapse = values, heights, weights, lapse

    def work_out(self, name: str) -> np.ndarray:
        weights, values, both = self.weights, self.values, (self.heights, self.places.elevation)
        match name:
            case "tmean" if self.lapse is not None:
                lapse = self.lapse[self.times.month - 1, None]
                here, there = ((heights / 1000).astype(np.float32) for heights in both)
                return weights(values[name] - lapse * here) + lapse * there
            case "tmax" | "tmin":
                return self["tmean"] + weights(values[name] - values["tmean"])
            case "vapour_pressure":
                share = values[name] / fao56.saturation_pressure(values["tmean"])
                return weights(share) * fao56.saturation_pressure(self["tmean"])
            case "pressure" if self.lapse is not None:
                here, there = (np.asarray(fao56.pressure_at(heights), np.float32) for heights in both)
                return weights(values[name] / here) * there
        return weights(values[name])
