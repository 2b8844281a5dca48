"""What the analyses ask of a stack: whether it adds up over time, and its months or depths."""

import re
from typing import Literal

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid import monthly_totals, step_of
from gridet.timesteps import period_days
from gridet.units import parse_water_unit, to_millimetres
from gridet.variables import VARIABLES

Aggregate = Literal["total", "mean"]

# These share their units with fluxes of water, but a year of them is not their sum.
_STORES = re.compile(
    r"moist|soilmoi|storage|^(soil|swe|tws|lwe)\b|^swe_|snow.?(water|depth)|level|height", re.IGNORECASE
)


def is_total(stack: xr.DataArray, aggregate: Aggregate | None = None) -> bool:
    """Whether the values add up over time, like ET and rain, or are averaged, like NDVI and temperature."""
    name, unit = str(stack.name).lower(), str(stack.attrs.get("units") or "")
    if aggregate is not None:
        return aggregate == "total"
    if name in VARIABLES and not unit:
        return VARIABLES[name].is_total
    if _STORES.search(f"{name} {stack.attrs.get('long_name', '')}") or re.match(r"spe?i(_|$)", name):
        return name in VARIABLES and VARIABLES[name].is_total
    return not unit or (parse_water_unit(unit) is not None and not unit.upper().startswith("W"))


def is_water(stack: xr.DataArray) -> bool:
    """Whether the stack can be given in mm. Without a unit, only gridet's own names say so."""
    known = VARIABLES.get(str(stack.name).lower())
    return parse_water_unit(stack.attrs.get("units") or (known.unit if known else "")) is not None


def to_depths(stack: xr.DataArray) -> xr.DataArray:
    """Water in mm for each of the stack's own steps. Other quantities are left as they are."""
    if not is_water(stack):
        return stack
    days = period_days(stack.indexes["time"], step_of(stack))
    factors = to_millimetres(stack.attrs.get("units"), days, f"'{stack.name}'").astype(stack.dtype)
    depths = stack.copy(data=stack.data * factors[:, None, None]) if (factors != 1).any() else stack
    return depths.assign_attrs(units="mm")


def to_months(stack: xr.DataArray, *, mean: bool) -> xr.DataArray:
    """A daily or monthly stack as monthly totals (in mm, if it is water) or as monthly means."""
    if not mean and is_water(stack):
        return monthly_totals(stack)
    if step_of(stack) == "month":
        return stack
    # One rule for months that lack days serves every quantity.
    months = monthly_totals(stack.assign_attrs(units="mm"))
    days = months["time"].dt.days_in_month.to_numpy().astype(np.float32)[:, None, None] if mean else 1
    return months.copy(data=months.data / days).assign_attrs(units=stack.attrs.get("units", ""))


def within_years(stack: xr.DataArray, years: tuple[int, int] | None) -> xr.DataArray:
    """The steps from the first to the last of `years`."""
    if years is None:
        return stack
    held = stack.indexes["time"].year
    start, stop = held.searchsorted([years[0], years[1] + 1])
    if start == stop:
        raise InputError(
            f"The stack spans {held[0]} to {held[-1]}, not {years[0]} to {years[1]}. Change --years."
        )
    return stack.isel(time=slice(start, stop))
