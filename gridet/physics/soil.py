"""Soil water, which sets BC2021's βc month by month."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import float32

from gridet.compiled import kernel
from gridet.physics import bc2021

STEPS = 3  # in a month
# Mean years before a record: those of the search for the deep store's level, then some to settle.
SEARCH_YEARS, SETTLING_YEARS = 7, 2
CAUGHT = float32(0.3)  # the most of a month's rain that leaves and litter hold
HALF_STRESS = float32(0.3)
POINTS = 2048  # in the table of Fu's curve
ZERO, ONE, TWO, THIRD, TINY = map(float32, (0, 1, 2, 1 / STEPS, bc2021.TINY))


class Drivers(NamedTuple):
    """Arrays of (month, place); depths are in mm a month."""

    rain: np.ndarray
    epa: np.ndarray
    energy: np.ndarray  # stands for Ee
    drying: np.ndarray  # what can evaporate from wet leaves and litter
    plants: np.ndarray  # the plants' part of βc on wet soil
    ground: np.ndarray  # bare ground's part


class Stores(NamedTuple):
    """Water in the upper and the deep soil, in mm, as (place,)."""

    top: np.ndarray
    deep: np.ndarray


class Account(NamedTuple):
    """Where each month's ET came from, and the water at its end; mm as (month, place)."""

    caught: np.ndarray  # rain that never reached the soil
    ground: np.ndarray
    roots: np.ndarray
    water: np.ndarray


def step(
    drivers: Drivers,
    water: Stores,
    sizes: Stores,
    w: float,
    idle: np.ndarray | None = None,
    account: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, Stores]:
    """ET in mm and βc as (month, place), and the water that is left. In `idle` months the soil rests.

    `account` is filled with the fields of `Account`, if it is given.
    """
    shape = drivers.rain.shape
    et, beta_c = np.empty((2, *shape), np.float32)
    left = Stores(*(np.array(store, np.float32) for store in water))
    drivers = Drivers(*(np.ascontiguousarray(values, np.float32) for values in drivers))
    sizes = Stores(*(np.array(size, np.float32) for size in sizes))
    idle = np.zeros(shape, bool) if idle is None else idle
    _step_through(drivers, sizes, idle, _soaking_shares(w), left, et, beta_c, account)
    return et, beta_c, left


def equilibrium(mean_year: Drivers, sizes: Stores, w: float) -> Stores:
    """The water in January that the mean year leaves unchanged."""
    # The deep store takes decades to settle, which would pass for a trend. Bisection finds its level.
    level = sizes.deep / 2
    *_, water = step(mean_year, Stores(np.zeros_like(level), level), sizes, w)
    for year in range(SEARCH_YEARS):
        *_, water = step(mean_year, Stores(water.top, level), sizes, w)
        level = level + np.sign(water.deep - level) * sizes.deep * 0.5 ** (year + 2)
    water = Stores(water.top, level)
    for _ in range(SETTLING_YEARS):
        *_, water = step(mean_year, water, sizes, w)
    return water


@lru_cache
def _soaking_shares(w: float) -> np.ndarray:
    """F(x)/x of Fu's curve, for x from 0 to just past 1. Its two powers would cost most of the model's time.

    >>> _soaking_shares(2.41)[[0, POINTS // 2, POINTS]].round(4)
    array([1.    , 0.8517, 0.6668], dtype=float32)
    """
    ratios = np.arange(1, POINTS + 2) / POINTS
    return np.r_[1, bc2021.fu_curve(ratios, w) / ratios].astype(np.float32)


# The kernels keep to float32 and do not branch, so that the processor takes eight places at once.


@kernel(inline="always")
def _soaked(rain: float32, room: float32, shares: np.ndarray) -> float32:
    """`room` · F(`rain` / `room`), which is the same with the two swapped."""
    less, more = min(rain, room), max(rain, room)
    position = less / more * float32(POINTS)
    position = position if position >= 0 else float32(0)  # NaN must not index
    point = np.uint32(min(position, float32(POINTS)))
    return less * (shares[point] + (position - float32(point)) * (shares[point + 1] - shares[point]))


@kernel(inline="always")
def _ease(fullness: float32) -> float32:
    """How freely roots draw on the upper store: 0 when it is empty, 1 when full."""
    return fullness * (ONE + HALF_STRESS) / (fullness + HALF_STRESS)


@kernel()
def _step_through(
    drivers: Drivers,
    sizes: Stores,
    idle: np.ndarray,
    shares: np.ndarray,
    water: Stores,
    et: np.ndarray,
    beta_c: np.ndarray,
    account: np.ndarray | None,
) -> None:
    """Fill `et` and `beta_c`, and bring `water` to the end of the last month."""
    months, places = et.shape
    soaked, most = np.empty(places, float32), np.empty(places, float32)
    for month in range(months):
        rain, epa, drying = drivers.rain[month], drivers.epa[month], drivers.drying[month]
        total, beta_mean, rests = et[month], beta_c[month], idle[month]
        for place in range(places):
            wetting = CAUGHT * rain[place]
            caught = wetting * drying[place] / (wetting + drying[place] + TINY)
            total[place], beta_mean[place] = ZERO if rests[place] else caught, ZERO
            most[place] = ZERO if rests[place] else (epa[place] - caught) * THIRD
        for place in range(places):
            room = (sizes.top[place] - water.top[place]) + (sizes.deep[place] - water.deep[place])
            entering = _soaked(rain[place] - total[place], room + epa[place] + TINY, shares)
            soaked[place] = ZERO if rests[place] else entering * THIRD
        if account is not None:  # without one, numba compiles these branches away
            account[0, month] = total

        energy, plants, ground = drivers.energy[month], drivers.plants[month], drivers.ground[month]
        for _ in range(STEPS):
            for place in range(places):
                top_size, deep_size, demand = sizes.top[place], sizes.deep[place], epa[place] + TINY
                top = water.top[place] + soaked[place]
                deep = min(water.deep[place] + max(top - top_size, ZERO), deep_size)
                top = min(top, top_size)
                wetness = top / top_size
                ease, bare = _ease(wetness), ground[place] * wetness
                upper = plants[place] * ease + bare
                beta = upper + plants[place] * (ONE - ease) * deep / deep_size
                x = min(beta * energy[place] / demand, ONE)
                wanted = min(demand * x * x * (TWO - x) * THIRD, most[place])  # BC2021's curve
                from_top = min(wanted * upper / (beta + TINY), top)
                from_deep = min(wanted - from_top, deep)
                water.top[place], water.deep[place] = top - from_top, deep - from_deep
                total[place] += from_top + from_deep
                beta_mean[place] += beta * THIRD
                if account is not None:
                    account[1, month, place] += from_top * bare / (upper + TINY)
        if account is not None:
            account[2, month] = total - account[0, month] - account[1, month]
            account[3, month] = water.top + water.deep
