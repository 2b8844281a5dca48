"""The rasters of a run, held so that any worker can cut a tile from them in little memory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from gridet.grid import Grid
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.places import Places
from gridet.mapping.tiles import Tile, split
from gridet.mapping.vegetation import Vegetation, kind_of
from gridet.progress import track

VALUES_AT_ONCE = 2**24
SCAN_SIDE = 128


@dataclass(frozen=True)
class StoredLayer:
    """A (layer, y, x) array in a file, indexed as numpy indexes. The file is mapped only while it is read."""

    path: Path

    @classmethod
    def store(cls, layer: xr.DataArray, path: Path) -> Self:
        layer = layer.expand_dims("layer") if layer.ndim == 2 else layer
        if not path.exists():
            partial = path.with_suffix(".partial")
            step = max(1, VALUES_AT_ONCE // (layer.shape[1] * layer.shape[2]))
            with partial.open("wb") as file:
                header = {"descr": "<f4", "fortran_order": False, "shape": layer.shape}
                np.lib.format.write_array_header_1_0(file, header)
                for start in track(range(0, len(layer), step), f"Regridding {path.stem}"):
                    file.write(np.ascontiguousarray(layer[start : start + step].values, "<f4").data)
            partial.replace(path)
        return cls(path)

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.array(np.load(self.path, mmap_mode="r")[index])


@dataclass(frozen=True)
class Land:
    """Layers over the whole grid: `elevation` is (y, x); `ndvi` and `rain` are (layer, y, x)."""

    elevation: Any
    ndvi_kind: str
    ndvi: Any
    rain: Any = None

    @classmethod
    def store(cls, inputs: Inputs, folder: Path) -> Self:
        rain = None if inputs.rain is None else StoredLayer.store(inputs.rain, folder / "rain.npy")
        ndvi = StoredLayer.store(inputs.ndvi, folder / "ndvi.npy")
        return cls(inputs.elevation.values, kind_of(inputs.ndvi), ndvi, rain)

    def places(self, tile: Tile) -> Places:
        vegetation = Vegetation(self.ndvi_kind, tile.cut(self.ndvi))
        rain = None if self.rain is None else tile.cut(self.rain)
        return Places(tile.lon, tile.lat, tile.cut(self.elevation), vegetation, rain)

    def sample(self, grid: Grid, chosen: np.ndarray) -> Places:
        """The cells where the (y, x) mask `chosen` is true, in the order of the grid's rows."""
        parts, positions = [], []
        numbers = np.arange(chosen.size).reshape(chosen.shape)
        for tile in split(grid, SCAN_SIDE):
            if (wanted := tile.cut(chosen)).any():
                parts.append(self.places(tile).take(wanted))
                positions.append(tile.cut(numbers)[wanted])
        return Places.join(parts).take(np.argsort(np.concatenate(positions)))

    def greenness(self, grid: Grid) -> np.ndarray:
        """Each cell's highest NDVI, as (y, x)."""
        peak = np.full(grid.shape, np.nan, np.float32)
        for tile in split(grid, SCAN_SIDE):
            peak[tile.rows, tile.columns] = tile.spread(tile.cut(self.ndvi).max(axis=0))
        return peak

    def with_rain(self, grid: Grid, stations: Places) -> Places:
        """The stations with the user's gridded rain, if any, of their cells; NaN outside the region."""
        if self.rain is None:
            return stations
        rain = np.full((len(self.rain[:, 0, 0]), len(stations.lon)), np.nan, np.float32)
        for station, row, column in zip(*grid.geometry.pixels_at(stations.lon, stations.lat), strict=True):
            if grid.inside[row, column]:
                rain[:, station] = self.rain[:, row, column]
        return replace(stations, rain=rain)
