"""The 90% interval of ET that is added up over months, or averaged over cells.

Errors are shared only in part, so a total's half-width is less than the sum of the months', and a basin's is
less than the mean of its cells'. `scripts/fit_shared_errors.py` fits how much.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridet.analysis.zones import Zones
from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid.geometry import transformer
from gridet.grid.settings import WGS84
from gridet.physics.error import EXTRA_WATER_DOUBT, FILLED_DOUBT, REANALYSIS_DOUBT
from gridet.physics.sphere import on_sphere

ET_BOUNDS = ("et_lower", "et_upper")
# What the interval is built from: depths that are added up, and shares of the rain that are averaged.
DEPTHS, SHARES = ("et", "et_upper", "extra_water"), ("filled", "reanalysis")
SHARING_FILE = Path(__file__).with_name("shared_errors.json")

# Pairs of numbers from 0 to 1 that fill the square evenly: multiples of powers of the plastic number.
_PAIRS = (0.5 + np.arange(2048) * 1.324717957244746 ** -np.array([[1.0], [2.0]])) % 1


@dataclass(frozen=True)
class Sharing:
    """How the errors of cells' months are correlated. Shares are of the variance, from 0 to 1.

    Attributes:
        lasting: The share that a place keeps in every month.
        memory: The correlation of the rest between one month and the next.
        recurring: The share of that rest which comes back in the same month of every year.
        everywhere: The share that all the places of a region have in common.
        reach_km: The distance over which the correlation of the rest falls to 1/e.
    """

    lasting: float
    memory: float
    recurring: float
    everywhere: float
    reach_km: float

    def between_months(self, months: Any, years: Any = 1) -> Any:
        """The mean correlation within a span of `months` in a row, taken in each of `years`.

        >>> sharing = Sharing(lasting=0.3, memory=0, recurring=0, everywhere=0, reach_km=1)
        >>> print(round(sharing.between_months(1), 2), round(sharing.between_months(7), 2))
        1.0 0.4
        """
        fade = 1 - self.memory
        passing = (1 + self.memory) / (fade * months)
        passing = passing - 2 * self.memory * (1 - self.memory**months) / (fade * months) ** 2
        return self.lasting + (1 - self.lasting) * passing * (self.recurring + (1 - self.recurring) / years)

    def between_places(self, km: Any) -> Any:
        """The correlation between places that lie `km` apart."""
        return self.everywhere + (1 - self.everywhere) * np.exp(-km / self.reach_km)

    def between_cells(self, zones: Zones) -> xr.DataArray:
        """For each zone, the mean correlation between its cells, from pairs spread evenly over its area."""
        place, row, column, area = zones.weights
        geometry, reached = zones.geometry, np.cumsum(area)
        sizes, means = np.bincount(place, area, len(zones)), np.ones(len(zones))
        positions = on_sphere(
            *transformer(geometry.wkt, WGS84).transform(geometry.x[column], geometry.y[row])
        )
        present, before = np.flatnonzero(sizes), np.cumsum(sizes) - sizes
        for batch in batches(len(present), 3 * _PAIRS.size):
            own = present[batch]
            one, other = positions[
                reached[:-1].searchsorted(before[own, None] + sizes[own, None] * _PAIRS[:, None])
            ]
            means[own] = self.between_places(np.linalg.norm(one - other, axis=-1)).mean(axis=1)
        return xr.DataArray(means, {"zone": zones.names})

    def half_width(self, totals: Mapping[Any, Any], months: Any, years: Any = 1, cells: Any = 1) -> Any:
        """The half-width, in mm, of the 90% interval of a total of ET.

        Args:
            totals: A run's `DEPTHS` added up, and any of its `SHARES` averaged, over the months and cells.
            months: The months in the total.
            years: The years that it is the mean of.
            cells: The result of `between_cells`; 1 for a single cell.
        """
        et, summed = totals["et"], totals["et_upper"] - totals["et"]
        # No catchment tests these, and each comes of one cause over a wide area: they do not cancel there.
        unmeasured = FILLED_DOUBT * totals.get("filled", 0) + REANALYSIS_DOUBT * totals.get("reanalysis", 0)
        widespread = np.hypot(et * unmeasured, EXTRA_WATER_DOUBT * totals.get("extra_water", 0))
        variance = cells * summed**2 + (1 - cells) * np.minimum(widespread, summed) ** 2
        return np.sqrt(variance * self.between_months(months, years))


SHARING = Sharing(**json.loads(SHARING_FILE.read_text(encoding="utf-8")))


def et_bounds(et: Any, half_width: Any) -> dict[str, Any]:
    """`et_lower` and `et_upper`, in mm."""
    return {"et_lower": np.maximum(et - half_width, 0), "et_upper": et + half_width}


def rain_minus_et_bounds(precip: Any, precip_doubt: Any, et: Any, half_width: Any) -> dict[str, Any]:
    """The ends of its 90% interval, in mm. `precip_doubt` is the half-width of the rain's logarithm.

    >>> ends = rain_minus_et_bounds(400, np.log(1.1), 300, 30)
    >>> print(ends["rain_minus_et_upper"].round())
    150.0
    """
    return {
        f"rain_minus_et_{end}": precip
        - et
        + sign * np.hypot(precip * np.expm1(sign * precip_doubt), half_width)
        for end, sign in (("lower", -1), ("upper", 1))
    }


def is_bound(layer: xr.DataArray) -> bool:
    """Whether a layer is an end of one of gridet's intervals."""
    return layer.name in ET_BOUNDS or "end of the 90% interval" in str(layer.attrs.get("long_name"))


def no_bound(layer: xr.DataArray) -> xr.DataArray:
    """`layer`, unless it is the end of an interval."""
    if is_bound(layer):
        raise bound_refusal(layer)
    return layer


def bound_refusal(layer: xr.DataArray) -> InputError:
    """For the end of an interval that was about to be added up, or averaged over an area."""
    return InputError(
        f"{layer.name} is the end of an interval for one cell. Added up over months or averaged over cells, "
        "it would be far too wide. `gridet balance RUN` gives ET's totals with their own interval."
    )
