"""Stations or cells, with all that is known about them before any weather comes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr
from propcache import cached_property
from scipy.spatial import KDTree

from gridet.grid import Grid
from gridet.physics.sphere import on_sphere

MOST_CELLS_SEARCHED = 50_000


@dataclass(frozen=True)
class Places:
    """`land` holds the layers of `gridet.mapping.land.LAYERS`, each with `place` as its last axis."""

    lon: np.ndarray
    lat: np.ndarray
    land: Mapping[str, xr.Variable]

    @classmethod
    def of(cls, lon: np.ndarray, lat: np.ndarray, elevation: np.ndarray, **land: xr.Variable) -> Self:
        return cls(lon, lat, {"elevation": xr.Variable("place", elevation), **land})

    def __len__(self) -> int:
        return len(self.lon)

    @property
    def elevation(self) -> np.ndarray:
        return self.land["elevation"].values

    @property
    def yearly_rain_normal(self) -> np.ndarray:
        """The mean of the climatology's layers."""
        return np.atleast_2d(self.land["rain_normal"].values).mean(axis=0)

    @cached_property
    def positions(self) -> np.ndarray:
        return on_sphere(self.lon, self.lat)

    def take(self, chosen: np.ndarray | slice) -> Self:
        land = {name: layer.isel(place=chosen) for name, layer in self.land.items()}
        return replace(self, lon=self.lon[chosen], lat=self.lat[chosen], land=land)

    def during(self, steps: np.ndarray | slice) -> Self:
        land = {name: layer.isel(time=steps, missing_dims="ignore") for name, layer in self.land.items()}
        return replace(self, land=land)


def nearest_cells(grid: Grid, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The km to each place's nearest cell, and its row and column. A large grid is thinned for this."""
    stride = max(1, int(grid.inside.sum()) // MOST_CELLS_SEARCHED)
    rows, columns = (axis[::stride] for axis in np.nonzero(grid.inside))
    km, nearest = KDTree(on_sphere(grid.lon[rows, columns], grid.lat[rows, columns])).query(
        on_sphere(lon, lat)
    )
    return km, rows[nearest], columns[nearest]
