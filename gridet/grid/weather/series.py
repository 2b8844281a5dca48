"""One quantity through time, from however many files, in gridet's units and on one window."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.compiled import kernel
from gridet.errors import InputError
from gridet.grid.rasters.opening import describe
from gridet.grid.rasters.source import Source
from gridet.units import Conversion, UnitError, conversion, parse_water_unit

HOUR, DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")
GRAVITY = 9.80665
# The variable of gridet's vocabulary whose units a quantity takes.
_UNITS_OF = {"wind_east": "wind", "wind_north": "wind", "cloud": "rh"}

# Some layers of a source, as (layer, y, x) on the common window.
Reader = Callable[[Source, Sequence[int]], np.ndarray]


@dataclass(frozen=True)
class QuantitySeries:
    """Step i, at `times[i]`, is layer `layers[i]` of source `owners[i]`."""

    quantity: str
    sources: Sequence[Source]
    times: np.ndarray
    owners: np.ndarray
    layers: np.ndarray

    @classmethod
    def of(cls, quantity: str, sources: Sequence[Source]) -> Self:
        for source in sources:
            if source.times is None:
                raise InputError(f"{source.name}: '{source.variable}' has no dates. Give it a time axis.")
        stamps = np.concatenate([np.asarray(source.times) for source in sources])
        times, firsts = np.unique(stamps, return_index=True)
        if len(times) < len(stamps) and len({(one.variable, one.geometry.key) for one in sources}) > 1:
            raise InputError(
                f"{describe(sources)} give {quantity} twice for the same dates, under other names or on "
                "other grids. Give one product, with files that each cover the whole region."
            )
        counts = [len(source.labels) for source in sources]
        owners, layers = np.repeat(range(len(counts)), counts), np.concatenate(list(map(np.arange, counts)))
        return cls(quantity, sources, times, owners[firsts], layers[firsts])

    @cached_property
    def step_days(self) -> float:
        """The usual length of a step. A lone layer is a month."""
        gaps = np.diff(self.times) / DAY
        days = float(np.median(gaps)) if len(gaps) else 30.0
        if 1.1 < days < 27 or days > 32:
            raise InputError(
                f"{describe(self.sources)} has {self.quantity} every {days:g} days. "
                "Give hours, days or months."
            )
        return days

    @property
    def monthly(self) -> bool:
        return self.step_days > 2

    @cached_property
    def is_amount(self) -> bool:
        """Whether a value is what gathered over a time, as mm or J m-2, and no rate."""
        unit = str(self.sources[0].attrs.get("units"))
        if self.quantity == "precip":
            return (parse_water_unit(unit) or (0, 1))[1] is None
        return self.quantity == "radiation" and bool(re.fullmatch(r"(?i)[km]?j\W*c?m\W*2", unit))

    @cached_property
    def periods(self) -> np.ndarray:
        """The day or month of each step. An amount of hours is stamped at its end."""
        stamps = self.times - np.timedelta64(int(self.is_amount and self.step_days < 0.9), "s")
        return stamps.astype("datetime64[M]" if self.monthly else "datetime64[D]")

    @cached_property
    def conversions(self) -> list[Conversion]:
        """From each source's unit."""
        return [unit_change(self.quantity, source, self.is_amount) for source in self.sources]

    def runs(self, steps: slice, unit: str, most: float) -> list[slice]:
        """`steps` in runs of whole days ("D") or months ("M"), of about `most` steps each."""
        _, starts = np.unique(self.periods[steps].astype(f"datetime64[{unit}]"), return_index=True)
        firsts = steps.start + starts[np.unique(starts // most, return_index=True)[1]]
        return [slice(*ends) for ends in pairwise([*firsts, steps.stop])]

    def read(self, steps: slice, reader: Reader) -> np.ndarray:
        """(step, y, x). Rain is in mm and radiation in MJ m-2, a day or, if `is_amount`, as stored."""
        owners, layers = self.owners[steps], self.layers[steps]
        parts = []
        for run in np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1):
            source, change = self.sources[owners[run[0]]], self.conversions[owners[run[0]]]
            values = reader(source, layers[run].tolist())
            if change.scale != 1:
                values *= change.scale
            if change.offset:
                values += change.offset
            parts.append(values)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def daily_rates(self, steps: slice, values: np.ndarray) -> np.ndarray:
        """The amounts of `steps` as rates a day, so that their mean is that of the period.

        Running totals give one layer a day.
        """
        attrs, times = self.sources[0].attrs, self.times[steps]
        from_grib = "GRIB_stepType" in attrs or self.sources[0].variable in ("tp", "ssrd")
        if self.monthly:
            # ERA5's monthly files hold the amount of a mean day.
            days = pd.DatetimeIndex(times).days_in_month.to_numpy(np.float32)[:, None, None]
            return values if from_grib and "/mo" not in str(attrs.get("units")) else values / days
        if self.step_days > 0.9:
            return values
        same_day = self.periods[steps][1:] == self.periods[steps][:-1]
        rises, falls = _rises_and_falls(values.reshape(len(values), -1), same_day)
        # What falls in an hour comes and goes. A running total only rises, but for rounding.
        if from_grib and falls <= 0.2 * rises:
            # ERA5-Land adds up from midnight, so a day's last step holds its total.
            last = np.flatnonzero(np.r_[~same_day, True])
            whole = (times[last] - self.periods[steps][last]) / HOUR >= 23
            return np.where(whole[:, None, None], values[last], np.nan)
        # ERA5's amounts are each of one hour, whichever hours were downloaded.
        return values * np.float32(24 if from_grib else 1 / self.step_days)


@kernel(fastmath={"reassoc"})
def _rises_and_falls(values: np.ndarray, counted: np.ndarray) -> tuple[float, float]:
    """How far (step, pixel) `values` go up and down in all, from each `counted` step to the next."""
    rises = falls = 0.0
    for step in np.flatnonzero(counted):
        for pixel in range(values.shape[1]):
            change = values[step + 1, pixel] - values[step, pixel]
            rises += change if change > 0 else 0
            falls -= change if change < 0 else 0
    return rises, falls


def unit_change(quantity: str, source: Source, is_amount: bool = False) -> Conversion:
    """From the source's unit to gridet's."""
    unit = str(source.attrs.get("units") or "")
    try:
        if not unit and quantity != "specific_humidity":
            raise UnitError(unit)
        if quantity == "precip":
            if (water := parse_water_unit(unit)) is None:
                raise UnitError(unit)
            return Conversion(water[0] / (water[1] or 1))
        if quantity == "specific_humidity":
            return Conversion(1e-3 if unit.startswith("g") else 1)
        if quantity == "elevation" and re.search(r"s\W*2", unit):  # a geopotential
            return Conversion(1 / GRAVITY)
        unit = {"percentage": "%", "(0 - 1)": "1"}.get(unit, unit).replace("**", "")
        return conversion(f"{unit} day-1" if is_amount else unit, _UNITS_OF.get(quantity, quantity))
    except UnitError:
        given = f"is in '{unit}', which is no unit of {quantity}" if unit else "has no unit"
        raise InputError(
            f"{source.name}: '{source.variable}' {given}. State it with --weather-unit {quantity}=UNIT, or "
            f"name another variable with --weather-variable {quantity}=NAME."
        ) from None
