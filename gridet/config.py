"""The settings of a run: typed, read from TOML, and written back with a comment on each."""

import os
import textwrap
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomlkit
from pydantic import Field, PrivateAttr, field_validator, model_validator
from pydantic_core import to_jsonable_python

from gridet.errors import InputError
from gridet.forest import ForestSettings
from gridet.grid import RasterSettings, WeatherGridSettings
from gridet.physics import ModelSettings
from gridet.publishing import publish_file
from gridet.settings import Settings, suggestion
from gridet.stations import WeatherSettings
from gridet.tables import TableSettings

FORMAT_VERSION = 1
INPUT_KEYS = (
    "stations",
    "gridded_weather",
    "rain_normals",
    "boundary",
    "dem",
    "ndvi",
    "rain",
    "landcover",
    "irrigated",
    "mask",
    "towers",
    "saved_forest",
)
PARTS_OF_ET = ("transpiration", "soil_evaporation", "interception", "open_water")
OPTIONAL_LAYERS = (*PARTS_OF_ET, "soil_water")
PATH_KEYS = (*INPUT_KEYS, "out")


class MapSettings(Settings):
    """How station weather becomes the forest's features on the grid."""

    features: Literal["physical", "paper"] = Field(
        "physical",
        description='"physical" runs the station model in each cell; "paper" learns it from twelve features.',
    )
    height_aware: bool = Field(True, description="Let interpolated weather change with height.")
    power: float = Field(2.0, gt=0, le=6, description="The power of inverse-distance weighting.")
    neighbours: int = Field(12, ge=1, le=200, description="How many of the nearest stations a cell draws on.")
    margin_km: float = Field(
        500.0, ge=0, description="Stations farther than this from the region are not used."
    )
    tile: int = Field(
        32, ge=4, le=512, description="Cells along the side of one chunk. It sets memory, not results."
    )


class Config(Settings):
    """Everything that `gridet simulate` needs."""

    format_version: Literal[1] = Field(1, description="The version of this file's layout.")
    region: str | None = Field(
        None,
        description='A bundled region ("imsyrb"). It supplies whichever of the four inputs are not given.',
    )
    name: str | None = Field(None, description="What to call the region in titles.")
    stations: tuple[Path, ...] = Field((), description="Station tables: files, folders or globs.")
    gridded_weather: tuple[Path, ...] = Field(
        (), description="Gridded weather (--weather), in place of the stations or corrected by them."
    )
    boundary: Path | None = Field(
        None, description="The region: a shapefile (or zip), GeoPackage or GeoJSON."
    )
    select: str | None = Field(None, description='Pick features of the boundary by attribute: "NAME=Ordos".')
    boundary_crs: str | None = Field(None, description="The boundary's coordinate system, if it states none.")
    dem: Path | None = Field(None, description="A raster of heights in metres.")
    ndvi: tuple[Path, ...] = Field(
        (), description="NDVI: a time series, a 12-month cycle, one layer, or a minimum and a maximum."
    )
    rain: tuple[Path, ...] = Field((), description="Gridded rain, to use in place of interpolated rain.")
    rain_normals: Path | None = Field(
        None, description="Mean rain, as 12 months or a year, for the pattern between stations."
    )
    landcover: Path | None = Field(None, description="A raster of classes. Default: the bundled MODIS map.")
    landcover_classes: str | dict[int, str] | None = Field(
        None,
        description='"igbp", "worldcover", "cci", or IGBP codes such as "1=CRO,2=WAT". Default: detected.',
    )
    irrigated: Path | None = Field(
        None, description="Irrigated land: polygons, or a raster of its share. Default: inferred."
    )
    mask: Path | None = Field(
        None, description="Open water to leave out: polygons, or a raster where water is 1."
    )
    towers: tuple[Path, ...] = Field(
        (), description="Your own flux towers, for the forest to learn from too."
    )
    saved_forest: Path | None = Field(None, description="A forest.npz to apply again, without training.")
    fetched: bool = Field(False, description="Set by `gridet fetch`, so that --region finds these inputs.")
    years: tuple[int, int] | None = Field(
        None,
        description='The years to write, as "1991-2020". It changes no value. Default: the whole record.',
    )
    baseline: tuple[int, int] | None = Field(
        None, description='The years that fix the climate, as "1991-2020". Default: the whole record.'
    )
    resolution: float = Field(5000.0, gt=0, description="The side of a cell in metres.")
    crs: str | None = Field(
        None, description="The grid's projection. Default: equal-area, centred on the region."
    )
    preset: Literal["default", "paper"] = Field(
        "default", description='"paper" starts [model], [map] and [forest] from the published method.'
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of everything random.")
    out: Path | None = Field(None, description="The run folder.")
    daily: bool = Field(False, description="Also write et_daily.nc, eto.nc and precip_daily.nc.")
    layers: tuple[str, ...] = Field(
        (), description='More for et.nc: transpiration, soil_evaporation, interception, soil_water, or "all".'
    )
    format: Literal["netcdf", "zarr"] = Field("netcdf", description='"zarr" writes et.zarr, in parallel.')
    workers: int | None = Field(None, ge=1, description="Threads to use. Default: all cores.")
    scheduler: str | None = Field(None, description="The address of a dask cluster that shares these files.")
    table: TableSettings = Field(default_factory=TableSettings, description="How to read the station tables.")
    weather: WeatherSettings = Field(default_factory=WeatherSettings, description="Checks and gap filling.")
    weather_grid: WeatherGridSettings = Field(
        default_factory=WeatherGridSettings, description="How to read the gridded weather."
    )
    model: ModelSettings = Field(default_factory=ModelSettings, description="The station model.")
    map: MapSettings = Field(default_factory=MapSettings, description="Interpolation and features.")
    forest: ForestSettings = Field(default_factory=ForestSettings, description="The random forest.")
    ndvi_raster: RasterSettings = Field(default_factory=RasterSettings, description="How to read the NDVI.")
    dem_raster: RasterSettings = Field(default_factory=RasterSettings, description="How to read the heights.")
    rain_raster: RasterSettings = Field(
        default_factory=RasterSettings, description="How to read gridded rain."
    )
    rain_normals_raster: RasterSettings = Field(
        default_factory=RasterSettings, description="How to read the rain normals."
    )
    mask_raster: RasterSettings = Field(default_factory=RasterSettings, description="How to read the mask.")
    landcover_raster: RasterSettings = Field(
        default_factory=RasterSettings, description="How to read the land cover."
    )
    irrigated_raster: RasterSettings = Field(
        default_factory=RasterSettings, description="How to read the irrigated land."
    )

    # Inputs that were given as objects. Their keys hold a name such as "<stations>" in place of a path.
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("stations", "gridded_weather", "ndvi", "rain", "towers", mode="before")
    @classmethod
    def _one_or_many(cls, paths: Any) -> Any:
        return [paths] if isinstance(paths, str | Path) else paths

    @field_validator("years", "baseline", mode="before")
    @classmethod
    def _years(cls, years: Any) -> tuple[int, int] | None:
        return None if years is None else parse_years(years)

    @field_validator("layers", mode="before")
    @classmethod
    def _layers(cls, names: Any) -> tuple[str, ...]:
        """Open water comes with any part, so that the parts add up."""
        text = ",".join(map(str, names)) if isinstance(names, list | tuple | set) else str(names)
        asked = set(text.lower().replace("-", "_").replace(",", " ").split())
        for name in sorted(asked - {*OPTIONAL_LAYERS, "all"}):
            raise ValueError(f"'{name}' is no layer. {suggestion(name, OPTIONAL_LAYERS)}")
        asked |= {"open_water"} if asked.intersection(PARTS_OF_ET) else set()
        return tuple(name for name in OPTIONAL_LAYERS if asked & {name, "all"})

    @model_validator(mode="after")
    def _refuse_layers_without_soil(self) -> Self:
        if self.layers and self.model.method == "bc2021":
            raise ValueError("the published model has no soil and no leaves. Leave out --layers.")
        return self

    @model_validator(mode="after")
    def _refuse_idle_towers(self) -> Self:
        if self.towers and (
            self.saved_forest or self.model.method == "bc2021" or self.map.features == "paper"
        ):
            raise ValueError(
                "towers train gridet's own forest, so they cannot go with --forest or the paper's method."
            )
        return self

    @property
    def objects(self) -> Mapping[str, Any]:
        return self._objects

    def source(self, key: str) -> Any:
        """One of `INPUT_KEYS` as it was given: paths, or an object."""
        return self._objects[key] if key in self._objects else getattr(self, key)

    def with_input(self, key: str, source: Any) -> Self:
        """These settings, reading one of `INPUT_KEYS` from other paths or an object."""
        config = self.model_copy(update={key: getattr(self, key) or Path(f"<{key}>")})
        config._objects = {**self._objects, key: source}
        return config

    @property
    def grows_forest(self) -> bool:
        """Whether these settings ask for another forest than the bundled one."""
        return bool(self.towers or self.seed) or self.forest.model_dump() != ForestSettings().model_dump()

    def maps_file(self, stem: str) -> str:
        return f"{stem}.zarr" if self.format == "zarr" else f"{stem}.nc"

    @property
    def title(self) -> str:
        if self.name or self.boundary is None or "boundary" in self._objects:
            return self.name or "the region"
        # A file that is just called "boundary" is known by its folder.
        return self.boundary.resolve().parent.name if self.boundary.stem == "boundary" else self.boundary.stem


def parse_years(years: Any) -> tuple[int, int]:
    """The first and last year of "1991-2020", 2003 or (1991, 2020)."""
    words = (
        list(map(str, years)) if isinstance(years, list | tuple) else str(years).replace("–", "-").split("-")
    )
    if (
        len(words) > 2
        or not words
        or not all(word.strip().isdecimal() and len(word.strip()) == 4 for word in words)
    ):
        raise InputError(f"{years!r} is not a span of years. Write it as 1991-2020.")
    first, last = int(words[0]), int(words[-1])
    if first > last:
        raise InputError(f"{years!r} ends before it starts. Write it as {last}-{first}.")
    return first, last


def load_config(path: Path | str | None = None, **overrides: Any) -> Config:
    """Settings from the preset, then the TOML file at `path`, then `overrides`; later ones win.

    Paths in the file are relative to it. An override of `None` or `()` counts as not given.
    """
    if not isinstance(overrides.get("weather"), dict | Settings | None):  # as --weather, not [weather]
        overrides["gridded_weather"] = overrides.pop("weather")
    objects = {key: overrides[key] for key in INPUT_KEYS if not _is_paths(overrides.get(key))}
    overrides |= {key: f"<{key}>" for key in objects}
    values = _merged(_read(Path(path)) if path else {}, overrides)
    if values.get("preset") == "paper":
        paper = {
            "model": ModelSettings.paper().model_dump(),
            "forest": ForestSettings.paper().model_dump(),
            "map": {"features": "paper", "height_aware": False, "neighbours": 48},
        }
        values = _merged(paper, values)
    config = Config.parse(values, str(path) if path else "Settings")
    config._objects = objects
    return config


def _is_paths(value: Any) -> bool:
    entries = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(entry, str | os.PathLike | None) for entry in entries)


def write_config(path: Path, **settings: Any) -> Path:
    """Write a new commented config that holds `settings`, with their paths relative to it."""
    if objects := load_config(**settings).objects:
        raise InputError(f"A config names files. Save {' and '.join(objects)} first, and give the path.")
    values = _merged({}, settings)

    def relative(entry: Path | str) -> str:
        whole = Path(entry).absolute()
        if whole.anchor != path.absolute().anchor:  # another drive
            return whole.as_posix()
        return Path(os.path.relpath(whole.parent.resolve() / whole.name, path.parent.resolve())).as_posix()

    text = config_text(_with_paths(values, relative))
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or choose another name.")
    with publish_file(path) as partial:
        partial.write_text(text, encoding="utf-8")
    return path


def config_text(values: Mapping[str, Any]) -> str:
    """A TOML file of `values`. Every other setting is there too, commented out at its default."""
    lines = _commented(Config, {"format_version": FORMAT_VERSION, **values})
    for name, field in Config.model_fields.items():
        if isinstance(group := field.annotation, type) and issubclass(group, Settings):
            lines += [f"# {field.description}", f"[{name}]", *_commented(group, values.get(name, {}))]
    return "\n".join(lines)


def _commented(group: type[Settings], values: Mapping[str, Any]) -> list[str]:
    lines = []
    for name, field in group.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, Settings):
            continue
        value = to_jsonable_python(values.get(name, default))
        if isinstance(value, dict):
            entries, value = value, tomlkit.inline_table()
            value.update(entries)
        setting = f"{name} = {'' if value is None else tomlkit.item(value).as_string()}".rstrip()
        comment = textwrap.wrap(field.description or "", 100, initial_indent="# ", subsequent_indent="# ")
        lines += [*comment, setting if name in values else f"# {setting}", ""]
    return lines


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as TOML: {error}. Save it as UTF-8, put text in quotes, and write paths "
            "with / or in 'single quotes'. `gridet init` writes a config to start from."
        ) from error
    return _with_paths(values, lambda entry: path.parent / Path(entry).expanduser())


def _with_paths(values: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    def changed(entry: Any) -> Any:
        if isinstance(entry, list | tuple):
            return [changed(item) for item in entry]
        return change(entry) if isinstance(entry, str | Path) else entry

    values = values | {key: changed(values[key]) for key in PATH_KEYS if key in values}
    if isinstance(table := values.get("table"), dict) and "sites" in table:
        values["table"] = table | {"sites": changed(table["sites"])}
    return values


def _merged(base: dict[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        if isinstance(value, Settings):
            value = value.model_dump(exclude_unset=True)
        if isinstance(value, Mapping):
            below = merged.get(key)
            merged[key] = _merged(below if isinstance(below, dict) else {}, value)
        elif not (value is None or (isinstance(value, tuple) and not value)):
            merged[key] = value
    return merged
