"""A place's climate: what the station model learns from the baseline years, and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gridet.physics import greenness, years

# The length of record that the WMO asks of a climate normal.
FULL_YEARS = 30


class Forcing(NamedTuple):
    """What drives the model, as (month, place): depths in mm a month, `tmean` in °C, and NDVI."""

    precip: np.ndarray
    ee: np.ndarray
    epa: np.ndarray
    tmean: np.ndarray
    ndvi: np.ndarray

    def months(self, chosen: slice | np.ndarray) -> "Forcing":
        return Forcing(*(field[chosen] for field in self))


@dataclass(frozen=True)
class Climate:
    """`normal` is the mean year, from January; the other fields are (place,).

    `years` is how much record stands behind it. `closure`, at most 1, scales rain-fed ET so that over the
    baseline it does not exceed the rain.
    """

    normal: Forcing
    years: np.ndarray
    has_ndvi: np.ndarray
    closure: np.ndarray

    @classmethod
    def of(cls, months: pd.DatetimeIndex, forcing: Forcing, learned: np.ndarray) -> Self:
        """From the (month, place) values that are `learned`. Without NDVI, rain sets the greenness."""
        precip, ee, epa, tmean, ndvi = (years.mean_year(field, months, learned) for field in forcing)
        has_ndvi = ~np.isnan(ndvi).all(axis=0)
        ndvi = np.where(np.isnan(ndvi), greenness.natural_cycle(tmean, precip, epa), ndvi)
        normal = Forcing(precip, ee, epa, tmean, ndvi.astype(np.float32))
        length = (learned.sum(axis=0) / years.YEAR).astype(np.float32)
        return cls(normal, length, has_ndvi, np.ones_like(length))

    @property
    def doubt(self) -> np.ndarray:
        return doubt_after(self.years)

    def in_gaps(self, months: pd.DatetimeIndex, forcing: Forcing) -> Forcing:
        """`forcing` with the calendar month's normal wherever a value is missing."""
        normals = self.normal.months(months.month - 1)
        return Forcing(*(np.where(np.isnan(a), b, a) for a, b in zip(forcing, normals, strict=True)))


def doubt_after(length: np.ndarray | float) -> np.ndarray:
    """The standard error of a mean of `length` years beyond that of 30, in one year's standard deviations.

    >>> doubt_after(np.array([1, 4, 30, 50])).round(2)
    array([0.82, 0.32, 0.  , 0.  ])
    """
    return np.maximum(np.maximum(length, 1) ** -0.5 - FULL_YEARS**-0.5, 0)
