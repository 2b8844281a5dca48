"""run.json: what a run used, so that it can be cited and repeated."""

import hashlib
import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dask.tokenize import tokenize

from gridet.config import INPUT_KEYS
from gridet.grid import raster_files
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.vegetation import KINDS, kind_of
from gridet.stations import in_years
from gridet.version import __version__

FORMAT_VERSION = 2
PACKAGES = (
    "numpy",
    "scipy",
    "pandas",
    "xarray",
    "dask",
    "numba",
    "scikit-learn",
    "rasterio",
    "pyproj",
    "geopandas",
)
# Settings that change where and how fast a run is made, but no tile of it.
INCIDENTAL = {"out", "workers", "scheduler", "format", "daily", "name"}
RASTER_SIDECARS = (".prj", ".tfw", ".wld", ".hdr")


def provenance(inputs: Inputs) -> dict[str, Any]:
    """The part of run.json that is known before the work starts."""
    config = inputs.config
    return {
        "format_version": FORMAT_VERSION,
        "title": config.title,
        "seed": config.seed,
        "settings": config.model_dump(mode="json"),
        "inputs": input_entries(input_files(inputs), config.objects),
        "versions": {"gridet": __version__, "python": platform.python_version()}
        | {name: version(name) for name in PACKAGES},
        **usage(inputs),
        "caveats": inputs.caveats,
        "notes": inputs.notes,
    }


def input_entries(files: Iterable[tuple[str, Path]], objects: Mapping[str, Any]) -> list[dict[str, str]]:
    """Each file and object, with its role and what tells it from any other."""
    return [
        *({"role": role, "path": str(path), "sha256": _checksum(path)} for role, path in files),
        *({"role": role, "path": f"<{role}>", "token": tokenize(given)} for role, given in objects.items()),
    ]


def usage(inputs: Inputs) -> dict[str, Any]:
    """What run.json says of the months, the stations and what was done to their values."""
    readings = inputs.weather.stations
    config, months = inputs.config, inputs.period.months
    changes, stations = (
        in_years(table, config.years) for table in (inputs.weather.prepared.changes, inputs.monthly)
    )
    counts = changes.groupby(["variable", "action"], observed=True).size()
    return {
        "used": {
            "stations": int(stations["station"].nunique()) if readings else 0,
            "weather": "stations" if not config.gridded_weather else "blend" if readings else "grid",
            "station_step": readings.step if readings else "month",
            "cells": int(inputs.grid.inside.sum()),
            "months": len(months),
            "first_month": f"{months[0]:%Y-%m}",
            "last_month": f"{months[-1]:%Y-%m}",
            "ndvi": KINDS[kind_of(inputs.layers["ndvi"])],
            "rain": "the given grid"
            if config.rain or config.gridded_weather
            else "interpolated from the stations",
            "crs": inputs.grid.crs.name,
        },
        "baseline": inputs.period.facts(),
        "estimated": inputs.weather.prepared.estimated,
        "changes": [
            {"variable": key[0], "action": key[1], "count": int(count)} for key, count in counts.items()
        ],
    }


def fingerprint(record: dict[str, Any]) -> str:
    """A name that changes with anything that could change the map."""
    settings = {key: value for key, value in record["settings"].items() if key not in INCIDENTAL}
    content = json.dumps([settings, record["inputs"], record["versions"]], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def write_record(record: dict[str, Any], path: Path) -> None:
    stamped = {**record, "created": datetime.now(UTC).isoformat(timespec="seconds")}
    path.write_text(json.dumps(stamped, indent=2, ensure_ascii=False), encoding="utf-8")


def input_files(inputs: Inputs) -> Iterator[tuple[str, Path]]:
    """Each file that the run reads, with its role."""
    config = inputs.config
    if inputs.weather.stations:
        yield from (("stations", path) for path in inputs.weather.stations.files)
    for role in (role for role in INPUT_KEYS if role != "stations" and role not in config.objects):
        given = getattr(config, role)
        for path in given if isinstance(given, tuple) else filter(None, [given]):
            yield from ((role, file) for file in files_of(path))


def files_of(path: Path) -> Iterator[Path]:
    """What is read for the file, folder or glob of a raster or vector."""
    for file in [path] if path.is_file() else map(Path, raster_files(path)):
        yield from _with_sidecars(file)


def _with_sidecars(path: Path) -> list[Path]:
    """The file, and those beside it from which GDAL takes its place, CRS, scale or attributes."""
    suffixes = (".shx", ".dbf", ".prj", ".cpg") if path.suffix.lower() == ".shp" else RASTER_SIDECARS
    lower = map(path.with_suffix, suffixes)
    beside = [file if file.is_file() else file.with_suffix(file.suffix.upper()) for file in lower]
    return [path, *filter(Path.is_file, [*beside, path.with_name(f"{path.name}.aux.xml")])]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
