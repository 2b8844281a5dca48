"""A change of temperature, rain or NDVI: one number, one for each calendar month, or a raster of either."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from gridet.errors import InputError
from gridet.grid import Grid, RasterSettings
from gridet.grid.layers.layering import cycle_or_single_map
from gridet.grid.layers.on_grid import filled_maps, means_on_grid, require_cover
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.physics.years import YEAR

Amount: TypeAlias = float | Sequence[float] | np.ndarray | Rasters


class Shift(NamedTuple):
    """One entry of `SHIFTS`. `names` are what rasters call it, and the first is its name in `VARIABLES`."""

    option: str
    names: tuple[str, ...]
    neutral: float
    limits: tuple[float, float]
    wording: str
    meaning: str

    def read(self, amount: Amount, grid: Grid) -> xr.DataArray:
        """As (month,) or (month, y, x), with one step along `month` if it is the same all year."""
        numbers = as_numbers(amount)
        values = self._raster(amount, grid) if numbers is None else xr.DataArray(numbers, dims="month")
        if values.sizes["month"] not in (1, YEAR):
            raise InputError(
                f"{self.option} has {values.sizes['month']} numbers. Give one, or twelve from January, with "
                "points for decimals and commas between them."
            )
        used = values.values if numbers is not None else values.values[:, grid.inside]
        (low, high), least, most = self.limits, used.min(), used.max()
        if not low <= least <= most <= high:
            found = f"is {least:g}" if not least < most else f"runs from {least:g} to {most:g}"
            raise InputError(f"{self.option} {found}. Give {self.meaning}, from {low:g} to {high:g}.")
        return values.astype(np.float32)

    def describe(self, values: xr.DataArray) -> str:
        """The change that `read` gave, in a few words."""
        least, most = (self.wording.format(float(end)) for end in (values.min(), values.max()))
        by = " and ".join(["month"] * (values.sizes["month"] > 1) + ["place"] * (values.ndim > 1))
        return least if least == most else f"{least} to {most.partition(' ')[2]}, by {by}"

    def _raster(self, rasters: Amount, grid: Grid) -> xr.DataArray:
        sources = open_sources(rasters, (*self.names, "change", "delta", "factor"), RasterSettings())  # type: ignore[arg-type]
        fix = f"Give {self.option} one layer, or one for each calendar month."
        layering = cycle_or_single_map(sources, f"{describe(sources)} is no raster of changes. {fix}")
        means = means_on_grid(sources, layering, grid)
        require_cover(sources, means, grid)
        maps = filled_maps(self.names[0], sources, layering, means.values, grid)
        return maps if layering.dim else maps.expand_dims("month")


SHIFTS = {
    "temperature": Shift(
        "--temperature", ("tmean", "tas", "t2m"), 0, (-15, 15), "temperature {:+.3g} °C", "a change in °C"
    ),
    "rain_factor": Shift(
        "--rain-factor", ("precip", "pr", "tp"), 1, (0, 5), "rain ×{:.3g}", "a factor, as 0.9 for 10% less"
    ),
    "ndvi_change": Shift("--ndvi-change", ("ndvi",), 0, (-1, 1), "NDVI {:+.3g}", "what to add to NDVI"),
}


def as_numbers(amount: object) -> np.ndarray | None:
    """A number, a list of them, or their text as typed; None for anything else, such as a file.

    >>> as_numbers("1.5, 2"), as_numbers(3), as_numbers("warming.tif")
    (array([1.5, 2. ]), array([3.]), None)
    """
    if isinstance(amount, xr.Dataset) or getattr(amount, "ndim", 1) > 1:
        return None
    try:
        return np.array(
            re.split(r"[,;\s]+", amount.strip()) if isinstance(amount, str) else amount, float, ndmin=1
        )
    except (TypeError, ValueError):
        return None
