"""A place's climate: what the station model learns from the baseline years, and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gridet.physics import greenness, years
from gridet.physics.bc2021 import TINY
from gridet.physics.fao56 import Values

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
    """Mean years are (12, place), from January; the other fields are (place,)."""

    normal: Forcing
    years: np.ndarray  # how much record stands behind it
    has_ndvi: np.ndarray
    factor: np.ndarray  # a mean year: what the forest and the water balance make of the soil's ET
    rain_fed: np.ndarray  # the mean year of the ET that results
    deficit: np.ndarray  # mm a year that watering all of the land would add
    lake_from_rain: np.ndarray  # the share of open water's evaporation that its own rain makes good

    @classmethod
    def of(
        cls, months: pd.DatetimeIndex, forcing: Forcing, learned: np.ndarray, irrigated: Values = 0
    ) -> Self:
        """The normals of the (month, place) values that are `learned`, before any ET is known.

        Without NDVI, rain and the share that is `irrigated` set the greenness.
        """
        precip, ee, epa, tmean, ndvi = (years.mean_year(field, months, learned) for field in forcing)
        has_ndvi = ~np.isnan(ndvi).all(axis=0)
        ndvi = np.where(np.isnan(ndvi), greenness.natural_cycle(tmean, precip + irrigated * epa, epa), ndvi)
        normal = Forcing(precip, ee, epa, tmean, ndvi.astype(np.float32))
        length = (learned.sum(axis=0) / years.YEAR).astype(np.float32)
        none = np.zeros_like(length)
        return cls(normal, length, has_ndvi, np.ones_like(precip), np.zeros_like(precip), none, none)

    @property
    def doubt(self) -> np.ndarray:
        return doubt_after(self.years)

    @property
    def ee_over_epa(self) -> np.ndarray:
        """Over the mean year. It is low where the air is dry."""
        return self.normal.ee.sum(axis=0) / (self.normal.epa.sum(axis=0) + TINY)

    def in_gaps(self, months: pd.DatetimeIndex, forcing: Forcing) -> Forcing:
        """`forcing` with the calendar month's normal wherever a value is missing."""
        pairs = zip(forcing, self.normal, strict=True)
        return Forcing(*(_filled(values, normal, months) for values, normal in pairs))


def _filled(values: np.ndarray, normal: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing, normal[months.month - 1], values) if missing.any() else values


def doubt_after(length: np.ndarray | float) -> np.ndarray:
    """The standard error of a mean of `length` years beyond that of 30, in one year's standard deviations.

    >>> doubt_after(np.array([1, 4, 30, 50])).round(2)
    array([0.82, 0.32, 0.  , 0.  ])
    """
    return np.maximum(np.maximum(length, 1) ** -0.5 - FULL_YEARS**-0.5, 0)
