"""A finished run folder, opened for the commands that follow `simulate`."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.errors import InputError, damaged_run_file
from gridet.forest import Forest
from gridet.grid import Grid
from gridet.mapping.land import Land
from gridet.mapping.model.features import Features
from gridet.mapping.model.training import TrainingRows
from gridet.mapping.run.provenance import FORMAT_VERSION
from gridet.mapping.tiles import Tile, mosaic, opaque, split
from gridet.mapping.weather.network import Network
from gridet.output.tables import read_csv
from gridet.physics import ModelSettings
from gridet.publishing import recover

DRIVERS = ("precip", "tmean", "rh", "wind", "pressure", "radiation", "ndvi", "elevation")


@dataclass(frozen=True)
class Run:
    """`record` is the content of run.json."""

    folder: Path
    record: dict[str, Any]

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        recover(folder)
        try:
            record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
            stored = record["format_version"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} is not a finished run: its run.json cannot be read ({error}). "
                "Give the folder that `gridet simulate` wrote."
            ) from error
        if stored != FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {stored}, from a later gridet. Upgrade gridet to open it."
            )
        return cls(folder, record)

    @cached_property
    def settings(self) -> Config:
        return Config.parse(self.record["settings"], str(self.folder / "run.json"))

    @property
    def input_names(self) -> dict[str, list[str]]:
        """The names of the input files, by role, wherever the run was made."""
        names: dict[str, list[str]] = {}
        for entry in self.record["inputs"]:
            names.setdefault(entry["role"], []).append(PureWindowsPath(entry["path"]).name)
        return names

    @cached_property
    def dataset(self) -> xr.Dataset:
        """The maps, as dask arrays in tiles with the whole time axis."""
        import rioxarray  # noqa: F401

        path = self._file("et.zarr" if self.settings.format == "zarr" else "et.nc")
        try:
            maps = xr.open_dataset(
                path, engine="zarr" if path.is_dir() else "netcdf4", decode_coords="all", cache=False
            )
        except (OSError, ValueError) as error:
            raise damaged_run_file(path, error) from error
        chunked = maps.chunk(time=-1, y=2 * self.settings.map.tile, x=2 * self.settings.map.tile)
        chunked.set_close(maps.close)
        return chunked

    @cached_property
    def forest(self) -> Forest:
        return Forest.load(self._file("forest.npz"))

    @cached_property
    def stations(self) -> pd.DataFrame:
        return self._table("stations.csv")

    @cached_property
    def changes(self) -> pd.DataFrame:
        return self._table("changes.csv")

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.dataset["elevation"])

    @cached_property
    def land(self) -> Land:
        maps = self.dataset
        rain = maps["precip"].data if self.settings.rain else None
        return Land(maps["elevation"].values, "time", maps["ndvi"].data, rain)

    @cached_property
    def network(self) -> Network:
        network = Network.of(self.stations, self.settings.map)
        return replace(network, stations=self.land.with_rain(self.grid, network.stations))

    @cached_property
    def training_rows(self) -> TrainingRows:
        return TrainingRows.load(self._file("training.npz"))

    def training(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The features and labels that the forest learned from."""
        return self.training_rows.features, self.training_rows.labels

    def features(self, months: Any = None, names: tuple[str, ...] | None = None) -> xr.Dataset:
        """The forest's features and the weather behind them, as lazy grids for `months` or for all."""
        from dask.delayed import delayed

        names = names or tuple(dict.fromkeys(self.forest.feature_names + DRIVERS))
        times = self.network.times
        steps = np.arange(len(times)) if months is None else times.get_indexer(pd.DatetimeIndex(months))
        if (steps < 0).any():
            raise InputError(
                f"{self.folder} covers only the months from {times[0]:%Y-%m} to {times[-1]:%Y-%m}."
            )
        network, model, side = opaque(self.network), opaque(self.settings.model), self.settings.map.tile

        def block(tile: Tile) -> Any:
            window = (..., tile.rows, tile.columns)
            rain = None if self.land.rain is None else self.land.rain[window]
            layers = self.land.elevation[window], self.land.ndvi[window], rain
            return delayed(_feature_block)(network, model, opaque(tile), *layers, names, steps)

        data = mosaic(self.grid, side, split(self.grid, side), block, (len(names), len(steps)))
        layers = {name: self.grid.wrap(layer, ("time",)) for name, layer in zip(names, data, strict=True)}
        return xr.Dataset(layers).assign_coords(time=times[steps])

    def _file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder / name} is missing. Put it back, or run `gridet simulate` again.")
        return self.folder / name

    def _table(self, name: str) -> pd.DataFrame:
        path = self._file(name)
        try:
            table = read_csv(path)
            return table.assign(date=pd.to_datetime(table["date"], format="ISO8601"))
        except (ValueError, KeyError) as error:
            raise damaged_run_file(path, "it has no column of dates like 2014-07") from error


def _feature_block(
    network: Network,
    model: ModelSettings,
    tile: Tile,
    elevation: np.ndarray,
    ndvi: np.ndarray,
    rain: np.ndarray | None,
    names: tuple[str, ...],
    steps: np.ndarray,
) -> np.ndarray:
    places = Land(elevation, "time", ndvi, rain).places(replace(tile, rows=slice(None), columns=slice(None)))
    features = Features(network, places, model)
    return tile.spread(np.stack([features[name][steps] for name in names]))
