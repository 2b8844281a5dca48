"""The files' steps as days or months, a few at a time so that hourly files never fill the memory."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from gridet.disk import BLOCK_VALUES
from gridet.errors import InputError
from gridet.grid.rasters.opening import describe
from gridet.grid.weather.months import LEAST_STEPS, Means
from gridet.grid.weather.series import QuantitySeries, Reader
from gridet.physics import fao56
from gridet.variables import VARIABLES

# What a thread reads in one go: a second or two of work, at whose ends a chunk may be unpacked twice.
JOB_VALUES = 2**27
CACHED_VALUES = 2**16
# What gusts and turning add to a mean wind vector at 10 m, in m/s: within a day, and within a month.
UNSEEN_WIND = {"day": 1.3, "month": 2.5}
# The range of any one step. Hours can outdo a day's limits.
_POSSIBLE = {
    "precip": (-0.1, 10_000),
    "radiation": (-0.5, 130),
    "specific_humidity": (0, 0.05),
    "rh": (0, 110),
    "cloud": (0, 101),
    "wind_east": (-100, 100),
    "wind_north": (-100, 100),
}
MOST_IMPOSSIBLE = 0.6


def daily_jobs(
    name: str,
    series: Mapping[str, QuantitySeries],
    pixels: int,
    new_reader: Callable[[], Reader],
) -> Iterator[Iterator[Means]]:
    """The means of one of the `series`, as jobs that share no month and read when iterated.

    A dew point gives `vapour_pressure`, and the wind's two components `wind`. Hours of temperature also give
    `tmax` and `tmin`, unless the files have those.
    """
    _ = series[name].conversions  # here, since threads cannot share pint
    if name == "wind_north":
        return
    own, north = series[name], series["wind_north"] if name == "wind_east" else None
    if north is not None and not np.array_equal(own.times, north.times):
        raise InputError(
            f"{describe(north.sources)}: the wind's two components have other dates. Give both whole."
        )

    def job(steps: slice) -> Iterator[Means]:
        reader, north_reader = new_reader(), new_reader()
        for batch in own.runs(steps, "D", BLOCK_VALUES / pixels):
            values, known_as = _possible(own, batch, reader), name
            if north is not None:
                values, known_as = _speed(own, values, _possible(north, batch, north_reader)), "wind"
            elif name == "dewpoint":
                values, known_as = _in_place(fao56.saturation_pressure, values), "vapour_pressure"
            extremes = {"tmax": np.max, "tmin": np.min} if name == "tmean" and "tmax" not in series else {}
            yield from _by_period(own, batch, values, known_as, extremes)

    yield from map(job, own.runs(slice(0, len(own.times)), "M", JOB_VALUES / pixels))


def _by_period(
    series: QuantitySeries, steps: slice, values: np.ndarray, name: str, extremes: Mapping[str, Callable]
) -> Iterator[Means]:
    periods, starts, counts = np.unique(series.periods[steps], return_index=True, return_counts=True)
    if series.step_days > 0.9:
        yield Means(name, periods, values[starts])
        return
    whole = counts * series.step_days >= LEAST_STEPS
    hours = np.split(values, len(periods) if len(values) == len(periods) else starts[1:])
    reductions: dict[str, Callable] = {name: np.mean, **extremes}
    for key, reduction in reductions.items():
        yield Means(key, periods[whole], np.stack([reduction(day, axis=0) for day in hours])[whole])


def _speed(series: QuantitySeries, east: np.ndarray, north: np.ndarray) -> np.ndarray:
    unseen = UNSEEN_WIND["month" if series.monthly else "day"] * (series.step_days > 0.9)
    return _in_place(lambda u, v: np.sqrt(u**2 + v**2 + unseen**2), east, north)


def _in_place(formula: Callable, values: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """`formula`, for few enough layers at a time that they stay in the processor's cache."""
    count = max(CACHED_VALUES // values[0].size, 1)
    for start in range(0, len(values), count):
        part = slice(start, start + count)
        values[part] = formula(values[part], *(other[part] for other in others))
    return values


def _possible(series: QuantitySeries, steps: slice, reader: Reader) -> np.ndarray:
    """The steps as rates, without fill codes."""
    name, values = series.quantity, series.read(steps, reader)
    if series.is_amount:
        if np.fmin.reduce(values, None) < -0.1:
            values[values < -0.1] = np.nan
        values = series.daily_rates(steps, values)
    low, high = _POSSIBLE.get(name) or (VARIABLES[name].low, VARIABLES[name].high)
    if np.fmin.reduce(values, None) < low or np.fmax.reduce(values, None) > high:
        impossible = (values < low) | (values > high)
        if impossible.sum() > MOST_IMPOSSIBLE * (~np.isnan(values)).sum() and np.ptp(values[impossible]):
            source = series.sources[0]
            raise InputError(
                f"{source.name}: '{source.variable}' cannot be {name} in {source.attrs.get('units')}. "
                f"State its true unit with --weather-unit {name}=UNIT, or name another variable."
            )
        values[impossible] = np.nan
    return np.maximum(values, 0, out=values) if -1 < low < 0 else values
