"""How each variable is compared between months and stations, and the units that it may be written in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from gridet.physics import fao56
from gridet.stations.estimates import USUAL_WIND_HEIGHT
from gridet.stations.history.months import Months
from gridet.stations.records import TEMPERATURES

# From gridet's unit to another: a factor, or (factor, offset).
Unit = float | tuple[float, float]
SHORTEST_DAY = 7  # hours; in darker months sunlight says little


def log(values: np.ndarray) -> np.ndarray:
    """A logarithm that takes 0."""
    return np.log(np.maximum(values, np.float32(1e-4)))


def converted(values: np.ndarray, unit: Unit) -> np.ndarray:
    """`values` in gridet's unit, if they were written in `unit`.

    >>> converted(np.array([50.0]), DEGREES["degF"]).tolist()
    [10.0]
    """
    factor, offset = unit if isinstance(unit, tuple) else (unit, 0)
    return (values - offset) / factor


def direction(unit: Unit) -> str:
    """Whether values in `unit` are too "high" or too "low"."""
    return "low" if np.ravel(unit)[0] < 1 else "high"


@dataclass(frozen=True)
class Scale:
    """How one variable is compared between months, years and stations.

    `even` transforms values so that their scatter is about the same at any size. `least_spread` is the
    smallest scatter that is assumed after that.

    A year's level is the logarithm of its mean, or for temperature the mean itself. Years in the same unit
    lie within `same_unit` of their median, and a station's level lies within `alike` of its neighbours'.
    """

    even: Callable[[np.ndarray], np.ndarray]
    least_spread: float
    same_unit: float
    alike: float
    units: Mapping[str, Unit]

    def explain(self, values: np.ndarray, expected: np.ndarray) -> str:
        """The cause of `values`, as the unit that brings them nearest to those `expected`."""
        measure = np.positive if self is HEAT else log

        def misfit(unit: str) -> float:
            return np.nansum(np.abs(measure(converted(values, self.units[unit])) - measure(expected)))

        return f"another unit ({min(self.units, key=misfit)})"


DEGREES: dict[str, Unit] = {
    "degF": (1.8, 32),
    "tenths of a degree": 10,
    "kelvin": (1, 273.15),
    "degC, and the rest in degF": (1 / 1.8, -32 / 1.8),
}
DEPTHS = {
    "tenths of a mm": 10,
    "tenths of a mm, or mm taken for inches": 25.4,
    "cm or inches, or the rest in tenths of a mm": 0.1,
    "inches, or mm a day": 1 / 25.4,
}
SPEEDS = {"knots or mph": 2, "km/h": 3.6, "tenths of a m/s": 10, "m/s, and the rest in km/h": 1 / 3.6}
HEAT = Scale(np.positive, 1.5, 8, 14, DEGREES)
RAIN = Scale(np.sqrt, 0.3, 1.15, 1.5, DEPTHS)
WIND = Scale(log, 0.13, 0.35, 0.85, SPEEDS)
HUMIDITY = Scale(log, 0.2, 1.1, 1.6, {"fractions": 0.01, "tenths of a percent": 10})
SCALES = {
    "precip": RAIN,
    **dict.fromkeys((*TEMPERATURES, "dewpoint"), HEAT),
    **dict.fromkeys(("rh", "rhmax", "rhmin"), HUMIDITY),
    "vapour_pressure": Scale(log, 0.2, 1.1, 1.5, {"kPa": 0.1, "tenths of a hPa": 10, "Pa": 100}),
    "wind": WIND,
    "sunshine": Scale(log, 0.25, 1.1, 1.4, {"tenths of an hour": 10, "minutes": 60, "hours a day": 1 / 30}),
    "radiation": Scale(log, 0.15, 0.6, 0.9, {"W/m2": 11.57, "J/cm2": 100, "kWh/m2": 1 / 3.6}),
}


def comparable(months: Months, name: str, means: np.ndarray) -> np.ndarray:
    """Monthly `means` in a form that stations share: wind at 2 m, and sunlight as a share of the most."""
    if name == "wind":
        return fao56.wind_at_2m(means, np.nan_to_num(months.place("wind_height"), nan=USUAL_WIND_HEIGHT))
    if name in ("radiation", "sunshine"):
        radiation, daylight = months.sky
        return means / np.where(
            daylight > SHORTEST_DAY, radiation if name == "radiation" else daylight, np.nan
        )
    return np.where(means < 0, np.nan, means) if name == "precip" else means.copy()
