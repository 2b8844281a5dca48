"""Sources of daily weather. Their rain says when it fell; how much fell is the months' business."""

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
from gridet.mapping.weather.interpolation import Interpolated
from gridet.mapping.weather.network import Network
from gridet.mapping.weather.source import Fields, WeatherSource
from gridet.physics import fao56
from gridet.stations.panel import Panel

TEMPERATURES = ("tmean", "tmax", "tmin")
COLUMNS = (*TEMPERATURES, "precip", "vapour_pressure", "wind", "pressure", "radiation")


@dataclass(frozen=True)
class StationDays:
    """`values` are (day, station), for the stations of `network`, which says how to interpolate."""

    times: pd.DatetimeIndex
    network: Network
    values: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, daily: pd.DataFrame, network: Network, days: pd.DatetimeIndex) -> Self:
        """From the rows of a daily station table that fall on `days`."""
        rows = daily[daily["date"].between(days[0], days[-1]) & daily["station"].isin(network.names)]
        panel = Panel.of(rows, "day", days)
        panel = replace(panel, names=network.names, stations=network.names.get_indexer(rows["station"]))
        values = {name: panel.spread(name) for name in COLUMNS}
        values["wind"] = np.asarray(fao56.wind_at_2m(values["wind"], panel.spread("wind_height")), np.float32)
        return cls(days, network, values)

    def at(self, places: Places) -> Fields:
        heights, weights = self.network.stations.elevation, self.network.weights(places)
        return Interpolated(self.times, places, self.values, heights, weights, self.network.gradients.lapse)


@dataclass(frozen=True)
class GridDays:
    """`means` are those of `DailyMaps`, without holes, and `times` begin at their step `first`.

    Only the course of the days is to be read from them, as `Levelled` does.
    """

    times: pd.DatetimeIndex
    geometry: Geometry
    means: Mapping[str, Any]
    first: int = 0

    def at(self, places: Places) -> Fields:
        return _Course(self, places)

    def during(self, steps: slice) -> Self:
        return replace(self, times=self.times[steps], first=self.first + steps.indices(len(self.times))[0])

    def stored(self, folder: Path) -> Self:
        """With its maps in files, which the workers of a cluster can read."""
        means = {
            name: DiskArray.store(maps, folder / f"days-{name}.npy") for name, maps in self.means.items()
        }
        return replace(self, means=means)


class _Course(Fields):
    """What the files lack follows what FAO-56 would estimate it from."""

    def __init__(self, grid: GridDays, places: Places) -> None:
        super().__init__(grid.times, places, {})
        self._grid, self._pixels = grid, Bilinear.to(grid.geometry, places.lon, places.lat)

    def work_out(self, name: str) -> np.ndarray:
        given, pixels = self._grid.means, self._pixels
        match name:
            case _ if name in given:
                days = slice(self._grid.first, self._grid.first + len(self.times))
                return pixels(given[name][days, pixels.rows, pixels.columns].reshape(len(self.times), -1))
            case "tmean":
                return (self["tmax"] + self["tmin"]) / 2
            case "tmax" | "tmin":
                return self["tmean"]
            case "vapour_pressure" if "specific_humidity" in given:
                return self["specific_humidity"]
            case "vapour_pressure" if "rh" in given:
                return fao56.vapour_pressure_from_rh(self["rh"], self["tmax"], self["tmin"])
            case "vapour_pressure":
                return fao56.saturation_pressure(self["tmin"])
            case "radiation":
                day = self.times.day_of_year.to_numpy(np.float32)[:, None]
                above = fao56.extraterrestrial_radiation(self.places.lat.astype(np.float32), day)
                if "cloud" in given:
                    return fao56.radiation_from_sunshine(100 - self["cloud"], 100, above)
                return above * np.sqrt(np.maximum(self["tmax"] - self["tmin"], 1))
        return np.full(1, np.nan if name == "precip" else 1)


@dataclass(frozen=True)
class Levelled:
    """The course of `days` about the level of `months`, which know of heights, gauges and estimates.

    The days are those of the months. One that is missing takes its month's mean.
    """

    days: StationDays | GridDays
    months: WeatherSource

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.days.times

    def at(self, places: Places) -> Fields:
        return _Levelled(self.days.at(places), self.months.at(places))


class _Levelled(Fields):
    def __init__(self, days: Fields, months: Fields) -> None:
        super().__init__(days.times, days.places, {})
        self._days, self._months = days, months

    def work_out(self, name: str) -> np.ndarray:
        course = self._days[name]
        if name == "precip":
            return course
        if name in TEMPERATURES:  # stations may have no extremes
            course = np.where(np.isnan(course), self._days["tmean"], course)
        lengths, known = self._months.times.days_in_month.to_numpy(), np.isfinite(course)
        total, count = (
            np.add.reduceat(part, np.cumsum(lengths) - lengths, dtype=float)
            for part in (np.nan_to_num(course), known)
        )
        mean = (total / np.where(count > 0, count, np.nan)).astype(np.float32).repeat(lengths, axis=0)
        course, level = np.where(known, course, mean), self._months[name].repeat(lengths, axis=0)
        return level + course - mean if name in TEMPERATURES else level * (course + 1e-9) / (mean + 1e-9)
