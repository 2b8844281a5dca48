"""Soil water, which sets BC2021's βc month by month."""

from typing import NamedTuple

import numpy as np

from gridet.compiled import kernel
from gridet.physics import bc2021

STEPS = 3  # in a month
# Mean years before a record: those of the search for the deep store's level, then some to settle.
SEARCH_YEARS, SETTLING_YEARS = 7, 2
CAUGHT = 0.3  # the most of a month's rain that leaves and litter hold
HALF_STRESS = 0.3

_fu_curve, _complementary_curve = kernel()(bc2021.fu_curve), kernel()(bc2021.complementary_curve)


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
    et, beta_c = np.zeros((2, *shape), np.float32)
    left = Stores(*(np.array(store, np.float32) for store in water))
    arrays = (np.ascontiguousarray(values, np.float32) for values in (*drivers, *sizes))
    idle = np.zeros(shape, bool) if idle is None else idle
    _step_through(*arrays, idle, float(w), *left, et, beta_c, account)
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


@kernel()
def _ease(fullness: float) -> float:
    """How freely roots draw on a store: 0 when it is empty, 1 when full."""
    return fullness * (1 + HALF_STRESS) / (fullness + HALF_STRESS)


@kernel()
def _step_through(
    rain: np.ndarray,
    epa: np.ndarray,
    energy: np.ndarray,
    drying: np.ndarray,
    plants: np.ndarray,
    ground: np.ndarray,
    top_size: np.ndarray,
    deep_size: np.ndarray,
    idle: np.ndarray,
    w: float,
    tops: np.ndarray,
    deeps: np.ndarray,
    et: np.ndarray,
    beta_c: np.ndarray,
    account: np.ndarray | None,
) -> None:
    """Fill `et` and `beta_c`, and bring `tops` and `deeps` to the end of the last month."""
    months, places = rain.shape
    for month in range(months):
        for place in range(places):
            here = month, place
            if idle[here]:
                continue
            top, deep = np.float64(tops[place]), np.float64(deeps[place])
            caught = CAUGHT * rain[here]
            caught *= drying[here] / (caught + drying[here] + bc2021.TINY)
            demand = epa[here] + bc2021.TINY
            room = top_size[place] - top + deep_size[place] - deep + demand
            soaked = room * _fu_curve((rain[here] - caught) / room, w) / STEPS
            total, beta_sum, from_ground = caught, 0.0, 0.0
            for _ in range(STEPS):
                top += soaked
                deep = min(deep + max(top - top_size[place], 0.0), deep_size[place])
                top = min(top, top_size[place])
                wetness = top / top_size[place]
                ease = _ease(wetness)
                upper = plants[here] * ease + ground[here] * wetness
                beta = upper + plants[here] * (1 - ease) * _ease(deep / deep_size[place])
                wanted = demand / STEPS * _complementary_curve(beta * energy[here] / demand)
                wanted = min(wanted, (demand - caught) / STEPS)
                from_top = min(wanted * upper / (beta + bc2021.TINY), top)
                from_deep = min(wanted - from_top, deep)
                top -= from_top
                deep -= from_deep
                total += from_top + from_deep
                beta_sum += beta
                if account is not None:  # without one, numba compiles these branches away
                    from_ground += from_top * ground[here] * wetness / (upper + bc2021.TINY)
            tops[place], deeps[place] = top, deep
            et[here], beta_c[here] = total, beta_sum / STEPS
            if account is not None:
                account[:, month, place] = caught, from_ground, total - caught - from_ground, top + deep
