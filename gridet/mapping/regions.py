"""Regions that gridet knows by name."""

import tomllib
from pathlib import Path

from gridet.config import Config, load_config
from gridet.errors import InputError
from gridet.settings import suggestion

DATA = Path(__file__).resolve().parents[1] / "data"
REGIONS = {"imsyrb": "Inner Mongolia section of the Yellow River Basin"}
BUNDLED = {
    "stations": "stations.csv.gz",
    "boundary": "boundary.geojson",
    "dem": "dem.tif",
    "ndvi": "ndvi_m*.tif",
}
# The settings that say how an input is read, and so come and go with it.
READ_WITH = {"stations": "table", "boundary": "select", "dem": "dem_raster", "ndvi": "ndvi_raster"}
OPTIONS = {"stations": "--stations or --weather"}
# What else a fetch may bring, with the input that it goes with.
FETCHED_WITH = {"stations": ("gridded_weather", "rain_normals", "baseline"), "boundary": ("landcover",)}
CAVEATS = {
    "stations": "The sample's weather is reanalysis series for prefectures, not stations; "
    "its humidity, radiation and wind are estimated.",
    "ndvi": "The sample's NDVI is static, so changes in vegetation are not in the map.",
    "boundary": "The sample's outline is approximate.",
}
FETCHED = (
    "The inputs come from open services, and some of their weather may be reanalysis. "
    "The sources.json beside them says which, and gives the terms that also cover this map."
)


def check_region(name: str) -> str:
    if name.lower() not in REGIONS:
        raise InputError(
            f"There is no region '{name}'. {suggestion(name, REGIONS)} For your own region, give --boundary."
        )
    return name.lower()


def with_inputs(config: Config) -> tuple[Config, list[str]]:
    """The config with all four inputs, and what the user should know about those that a region supplied."""
    lacking = [key for key in BUNDLED if not getattr(config, key)]
    lacking = [key for key in lacking if key != "stations" or not config.gridded_weather]
    if config.region is None:
        if lacking:
            options = ", ".join(OPTIONS.get(key, f"--{key}") for key in lacking)
            raise InputError(
                f"Give {options}, or a --config that names them. "
                "To try the bundled sample: gridet simulate --region imsyrb"
            )
        return config, [FETCHED] * config.fetched
    region = check_region(config.region)
    if "boundary" in lacking and config.name is None:
        config = config.model_copy(update={"name": REGIONS[region]})
    if lacking and (path := _fetched_config(region)):
        fetched = load_config(path)
        keys = [*lacking, *(READ_WITH[key] for key in lacking), "years"]
        keys += [more for key in lacking for more in FETCHED_WITH.get(key, ())]
        keys += ["landcover_classes"] * ("landcover" in keys and not config.landcover)
        unset = Config()
        given = {key: getattr(fetched, key) for key in keys if getattr(config, key) == getattr(unset, key)}
        note = f"Using the fetched inputs of {path} ({', '.join(lacking)}), not the bundled sample."
        return config.model_copy(update=given | {"region": region}), [note, FETCHED]
    files = {key: tuple(sorted((DATA / region).glob(BUNDLED[key]))) for key in lacking}
    inputs = {key: paths if key in ("stations", "ndvi") else paths[0] for key, paths in files.items()}
    caveats = [caveat for key, caveat in CAVEATS.items() if key in lacking] + [FETCHED] * config.fetched
    return config.model_copy(update=inputs | {"region": region}), caveats


def _fetched_config(region: str) -> Path | None:
    """The config that `gridet fetch` wrote for `region`, in this folder or one directly under it."""
    for path in [*Path().glob("config.toml"), *sorted(Path().glob("*/config.toml"))]:
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            continue  # another program's file
        if values.get("fetched") is True and values.get("region") == region:
            return path
    return None
