"""A finished run, for the commands that follow `simulate`."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, Self

import dask.array as da
import numpy as np
import pandas as pd
import rioxarray  # noqa: F401
import xarray as xr
from geopandas import GeoDataFrame
from propcache import cached_property

from gridet.analysis.days import DAILY_FILES
from gridet.config import Config
from gridet.errors import InputError, damaged_run_file
from gridet.forest import Forest
from gridet.forest.rows import TrainingRows
from gridet.grid import Grid, read_boundary
from gridet.grid.rasters.own_files import open_own_file
from gridet.mapping.land import LAYERS, Land
from gridet.mapping.model import cell_baseline
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.cell_baseline import Start
from gridet.mapping.model.checkpoints import MappedTiles
from gridet.mapping.model.features import Features
from gridet.mapping.places import Places
from gridet.mapping.run.baseline_file import read_baseline
from gridet.mapping.run.provenance import FORMAT_VERSION
from gridet.mapping.run.readings_file import READINGS, read_readings
from gridet.mapping.surface import with_surface
from gridet.mapping.tiles import Tiling, widened
from gridet.mapping.weather.network import Network
from gridet.mapping.weather.source import WeatherSource
from gridet.output.tables import read_csv
from gridet.physics import ModelSettings
from gridet.physics.tower_forest import load_forest
from gridet.physics.years import Years, years_between
from gridet.publishing import recover
from gridet.stations import add_actual_et
from gridet.tables.reading import Readings

DAYS_AT_ONCE = 720
DRIVERS = ("precip", "tmean", "rh", "wind", "pressure", "radiation", "ndvi", "elevation")


@dataclass(frozen=True)
class Run:
    """Its parts are read from `location` when first used. `record` is the content of run.json."""

    location: Path | None
    record: dict[str, Any]

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        """The run that `gridet simulate` wrote to `folder`."""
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
        if stored not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} has format version {stored}, from a later gridet. Upgrade gridet to open it."
            )
        return cls(folder, record)

    @classmethod
    def of(cls, run: "RunLike") -> "Run":
        """From a run, its folder, the Dataset that `simulate` returned, or its et.nc as xarray opened it."""
        if isinstance(run, Run):
            return run
        if not isinstance(run, xr.Dataset | xr.DataArray):
            return cls.open(run)
        if "run" in run.encoding:
            return run.encoding["run"]
        if "source" in run.encoding:
            return cls.open(Path(run.encoding["source"]).parent)
        raise InputError(
            "These maps no longer say which run they are from. Give the Dataset as `simulate` returned it, "
            "or the run's folder."
        )

    @classmethod
    def in_memory(cls, record: dict[str, Any], **parts: Any) -> Self:
        """A run without a folder, whose `parts` are the values of the properties below."""
        run = cls(None, record)
        vars(run).update(parts)
        return run

    def loaded(self) -> Self:
        """The same run, with its maps read into memory."""
        for maps in (self.dataset, self.cell_baseline, self.daily):
            if maps is not None:
                maps.load()
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # copies of the maps share their run

    def __str__(self) -> str:
        return str(self.location or "The run")

    @property
    def folder(self) -> Path:
        if self.location is None:
            raise InputError("This run kept no files. Give `simulate` a folder as out=.")
        return self.location

    @cached_property
    def settings(self) -> Config:
        """Once months have been added, `baseline` is the one that the run began with."""
        settings = Config.parse(self.record["settings"], str(self.folder / "run.json"))
        if "updates" not in self.record:
            return settings
        return settings.model_copy(update={"baseline": self.baseline_span})

    @property
    def baseline_span(self) -> Years:
        """The years of the baseline, which may end part-way through the last."""
        span = self.record.get("baseline", self.record["used"])
        return years_between(pd.Timestamp(span["first_month"]), pd.Timestamp(span["last_month"]))

    @property
    def input_names(self) -> dict[str, list[str]]:
        """The names of the input files, by role, wherever the run was made."""
        names: dict[str, list[str]] = {}
        for entry in self.record["inputs"]:
            names.setdefault(entry["role"], []).append(PureWindowsPath(entry["path"]).name)
        return names

    @cached_property
    def tiles(self) -> MappedTiles | None:
        """The checkpoints that hold the maps, while the run is being made."""
        return None

    @property
    def tile_side(self) -> int:
        """Cells along the side of the tiles that `map_cells` takes."""
        return widened(self.settings.map.tile, self.record["used"]["months"])

    @cached_property
    def dataset(self) -> xr.Dataset:
        """The maps, as dask arrays in tiles with the whole time axis."""
        return self._open(self.settings.maps_file("et"))

    @cached_property
    def daily(self) -> xr.Dataset | None:
        """The daily `et`, `eto` and `precip`, if the run made any. Format 1 has only `eto`."""
        if not self.settings.daily:
            return None
        names = DAILY_FILES if self.record["format_version"] > 1 else ["eto"]
        files = {
            name: self._open(self.settings.maps_file(DAILY_FILES[name]), chunked=False) for name in names
        }
        side = 2 * self.settings.map.tile
        days = xr.Dataset({name: file[name] for name, file in files.items()})
        return days.chunk(time=DAYS_AT_ONCE, y=side, x=side)

    @cached_property
    def forest(self) -> Forest:
        return load_forest(self._file("forest.npz"))

    @cached_property
    def training_rows(self) -> TrainingRows:
        return TrainingRows.load(self._file("training.npz"))

    @cached_property
    def stations(self) -> pd.DataFrame:
        return self._table("stations.csv")

    @cached_property
    def changes(self) -> pd.DataFrame:
        return self._table("changes.csv")

    @cached_property
    def readings(self) -> Readings | None:
        """The stations' rows as they were read. Format 1 stored none, and a grid alone has none."""
        stored = self.record["format_version"] > 1 and self.settings.stations
        return read_readings(self._file(READINGS)) if stored else None

    @cached_property
    def means(self) -> xr.Dataset | None:
        """The mean maps and the region's months, where the folder holds them."""
        if self.location is None or not (self.folder / "means.nc").exists():
            return None
        with self._open("means.nc", chunked=False) as stored:
            return stored.load()

    @cached_property
    def boundary(self) -> GeoDataFrame:
        return read_boundary(self._file("boundary.geojson"))

    @cached_property
    def baseline(self) -> Baseline:
        """Format 1 stored none, so there it is fitted to the run's own stations."""
        if self.record["format_version"] > 1:
            with self._open("baseline.nc") as stored:
                gridded = self._open("weather.nc", chunked=False) if self.settings.gridded_weather else None
                return read_baseline(stored, gridded, self.settings)
        network = Network.of(add_actual_et(self.stations, self.settings.model), self.settings.map)
        stations = self.land.at_stations(with_surface(network.stations, self.stations, None), self.grid)
        return Baseline.fit(replace(network, stations=stations), self.settings, self.forest)

    @cached_property
    def cell_baseline(self) -> xr.Dataset:
        """Each cell's climate and state. Format 1 stored none, so there they are fitted when needed."""
        if self.record["format_version"] == 1:
            return xr.Dataset()
        stored = self._open("baseline.nc")
        return stored[[name for name in stored.data_vars if str(name).startswith(cell_baseline.PREFIXES)]]

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.dataset["elevation"])

    @cached_property
    def land(self) -> Land:
        """The layers that the run was given, over its mapped months."""
        kept = {str(name).removeprefix("land_"): layer for name, layer in self.cell_baseline.items()}
        stored = kept | {str(name): layer for name, layer in self.dataset.items()}
        given = (
            name for name, layer in LAYERS.items() if layer.bundled or getattr(self.settings, layer.setting)
        )
        return Land.of({name: stored[name] for name in given if name in stored})

    def training(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The features and labels that the forest learned from."""
        return self.training_rows.features[list(self.forest.feature_names)], self.training_rows.labels

    def features(self, months: Any = None, names: tuple[str, ...] | None = None) -> xr.Dataset:
        """The forest's features and the weather behind them, as lazy grids.

        Args:
            months: The first day of each month that is wanted. By default, all of the run's.
            names: The variables. By default, the forest's features and the weather.
        """
        names = names or tuple(dict.fromkeys(self.forest.feature_names + DRIVERS))
        times = self.dataset.indexes["time"]
        steps = np.arange(len(times)) if months is None else times.get_indexer(pd.DatetimeIndex(months))
        if (steps < 0).any():
            raise InputError(f"{self} covers only the months from {times[0]:%Y-%m} to {times[-1]:%Y-%m}.")
        data = self.map_cells(partial(_features, self.settings.model, names, steps), (len(names), len(steps)))
        layers = {name: self.grid.wrap(layer, ("time",)) for name, layer in zip(names, data, strict=True)}
        return xr.Dataset(layers).assign_coords(time=times[steps])

    def map_cells(
        self,
        function: Callable[[WeatherSource, Places, Start], np.ndarray],
        leading: tuple[int, ...],
        *,
        weather: WeatherSource | None = None,
        when: Literal["start", "end"] = "start",
        layers: Mapping[str, xr.DataArray] | None = None,
    ) -> da.Array:
        """`function(weather, places, start)` for each tile's cells, as a lazy (*leading, y, x) array.

        Args:
            function: Returns (*leading, place). `start` is the cells' climate and state, as `Features` takes
                them; it is None for the published model, and for runs of format 1.
            leading: The lengths of the result's axes before y and x.
            weather: By default the run's own, over its mapped months.
            when: Whether the state is that at the start or the end of the mapped months.
            layers: More (..., y, x) layers on the run's grid, for `places.land`.
        """
        if weather is None:
            weather = self.baseline.weather.during(self.baseline.period.mapped)
        land = self.land.with_layers(self.cell_baseline)
        if self.record["format_version"] == 1:  # its rain did not yet rise above the gauges
            land = land.with_layers({"precip": self.dataset["precip"]})
        mapping, tiling = partial(_from_start, function, weather, when), Tiling(self.grid, self.tile_side)
        return land.with_layers(layers or {}).map_tiles(mapping, tiling, leading)

    def _file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder / name} is missing. Put it back, or run `gridet simulate` again.")
        return self.folder / name

    def _open(self, name: str, chunked: bool = True) -> xr.Dataset:
        path = self._file(name)
        try:
            maps = open_own_file(path)
        except (OSError, ValueError) as error:
            raise damaged_run_file(path, error) from error
        if not chunked:
            return maps
        tiled = maps.chunk(time=-1, y=2 * self.tile_side, x=2 * self.tile_side)
        tiled.set_close(maps.close)
        return tiled

    def _table(self, name: str) -> pd.DataFrame:
        path = self._file(name)
        try:
            table = read_csv(path)
            return table.assign(date=pd.to_datetime(table["date"], format="ISO8601"))
        except (ValueError, KeyError) as error:
            raise damaged_run_file(path, "it has no column of dates like 2014-07") from error


RunLike = Run | Path | str | xr.Dataset | xr.DataArray


def _from_start(
    function: Callable[..., np.ndarray], weather: WeatherSource, when: str, places: Places
) -> np.ndarray:
    return function(weather, places, cell_baseline.unpack(places.land, when))


def _features(
    model: ModelSettings,
    names: tuple[str, ...],
    steps: np.ndarray,
    weather: WeatherSource,
    places: Places,
    start: Start,
) -> np.ndarray:
    features = Features(weather.at(places), model, start=start)
    return np.stack([features[name][steps] for name in names])
