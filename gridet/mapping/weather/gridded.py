"""A grid as a source of weather."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.disk import DiskArray
from gridet.grid.bilinear import Bilinear
from gridet.grid.geometry import Geometry
from gridet.mapping.places import Places
from gridet.mapping.weather.gradients import STANDARD_LAPSE, rise_of_rain
from gridet.mapping.weather.interpolation import Interpolated
from gridet.mapping.weather.source import Fields
from gridet.physics import fao56

# Assumed: how far a product's mean rain is from the truth, as a 90% half-width of its logarithm.
PRODUCT_RAIN_DOUBT = 0.25


@dataclass(frozen=True)
class WeatherGrid:
    """`means` are (month, y, x) arrays without holes, of which `steps` are the months `times`.

    `heights` are the pixels' in metres. With a climatology of rain, `rain_normal` is each pixel's own mean
    rain over the climatology's mean in the region.
    """

    times: pd.DatetimeIndex
    geometry: Geometry
    means: Mapping[str, Any]
    heights: np.ndarray
    steps: np.ndarray
    height_aware: bool = True
    rain_normal: np.ndarray | None = None

    def at(self, places: Places) -> Fields:
        return _Downscaled(self, places)

    def during(self, steps: slice | np.ndarray) -> Self:
        return replace(self, times=self.times[steps], steps=self.steps[steps])

    def stored(self, folder: Path) -> Self:
        """With its maps in files, which the workers of a cluster can read."""
        means = {
            name: DiskArray.store(maps, folder / f"weather-{name}.npy") for name, maps in self.means.items()
        }
        return replace(self, means=means)


class _Downscaled(Interpolated):
    """Bilinear between the pixels' centres, so that no blocks show."""

    def __init__(self, grid: WeatherGrid, places: Places) -> None:
        self._grid, self._pixels = grid, Bilinear.to(grid.geometry, places.lon, places.lat)
        values = {name: self._pixels.window(maps)[grid.steps] for name, maps in grid.means.items()}
        lapse = np.full(12, STANDARD_LAPSE, np.float32) if grid.height_aware else None
        super().__init__(grid.times, places, values, self._pixels.window(grid.heights), self._pixels, lapse)

    def work_out(self, name: str) -> np.ndarray:
        match name:
            case "precip" if name in self.values:
                return self.weights(self.values[name]) * self._rain_factor()
            case "precip_doubt":
                extrapolated = 0 if self._grid.rain_normal is not None else np.log(self._rain_factor())
                return np.hypot(PRODUCT_RAIN_DOUBT, extrapolated)
            case "tmax" | "tmin" if name not in self.values:
                return self["tmean"]
            case "rh":
                return relative_humidity(self)
            case "pixel_elevation":
                return self.weights(self.heights)
            case "distance":
                return np.zeros(1)
            case "filled":
                return np.isnan(self["tmean"] + self["precip"])
            case "reanalysis":
                return np.ones(1)
        return super().work_out(name) if name in self.values else np.full(1, np.nan)

    def _rain_factor(self) -> np.ndarray:
        if (normal := self._grid.rain_normal) is not None:
            return self.places.yearly_rain_normal / self.weights(self._pixels.window(normal))
        rise = self.places.elevation - self["pixel_elevation"][0]
        return rise_of_rain(rise if self._grid.height_aware else 0 * rise)


def relative_humidity(weather: Fields) -> np.ndarray:
    saturation = fao56.mean_saturation_pressure(weather["tmax"], weather["tmin"])
    return np.minimum(100 * weather["vapour_pressure"] / saturation, 100)
