"""The files that say where the inputs came from, and the config that uses them."""

import json
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gridet.config import config_text, load_config
from gridet.sources import gimms
from gridet.sources.planning import Plan
from gridet.sources.service import Years, lacking, span_text
from gridet.version import __version__

FORMAT_VERSION = 1
CONFIG, PROVENANCE, ACCOUNT = "config.toml", "sources.json", "station_checks.csv"
INPUT_FILES = {
    "stations": "stations.csv",
    "boundary": "boundary.geojson",
    "dem": "dem.tif",
    "ndvi": "ndvi.nc",
}


def earlier_settings(folder: Path) -> dict[str, Any]:
    """What the config of an earlier fetch holds, so that the user's edits outlive the next."""
    if not (folder / CONFIG).exists():
        return {}
    load_config(folder / CONFIG)
    return tomllib.loads((folder / CONFIG).read_text(encoding="utf-8-sig"))


def write_fetched_config(stage: Path, plan: Plan, years: Years, earlier: dict[str, Any]) -> None:
    values = {key: value for key, value in earlier.items() if key not in ("region", "select")}
    values |= INPUT_FILES | {"name": plan.outline.title, "years": span_text(years), "fetched": True}
    if plan.outline.region:
        values["region"] = plan.outline.region
    if lacking(years, gimms.YEARS):
        values["ndvi_raster"] = values.get("ndvi_raster", {}) | {"repeat": True}
    (stage / CONFIG).write_text(config_text(values), encoding="utf-8")


def write_provenance(stage: Path, plan: Plan, years: Years, facts: dict[str, Any]) -> None:
    settings = plan.settings
    provenance = {
        "format_version": FORMAT_VERSION,
        "gridet": __version__,
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "region": plan.outline.title,
        "years": years,
        "settings": settings.model_dump(include={"margin_km", "max_stations", "exclude", "gap_km"}),
        "sources": plan.sources.drop(columns="bytes").to_dict("records"),
        "lacking": plan.lacking,
        **facts,
    }
    (stage / PROVENANCE).write_text(
        json.dumps(provenance, indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
    )
