"""The files that say where the inputs came from, and the config that uses them."""

import json
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gridet.config import config_text, load_config
from gridet.report.credits import BUNDLED
from gridet.sources import gimms
from gridet.sources.files import CONFIG, INPUT_FILES, PROVENANCE
from gridet.sources.planning import Plan
from gridet.sources.service import Years, lacking, span_text
from gridet.version import __version__

FORMAT_VERSION = 2
# If the config names the user's own file for one of these, a later fetch leaves it.
OPTIONAL = ("rain_normals", "landcover")


def earlier_settings(folder: Path) -> dict[str, Any]:
    """What the config of an earlier fetch holds, so that the user's edits outlive the next."""
    if not (folder / CONFIG).exists():
        return {}
    load_config(folder / CONFIG)
    return tomllib.loads((folder / CONFIG).read_text(encoding="utf-8-sig"))


def write_fetched_config(stage: Path, plan: Plan, years: Years, earlier: dict[str, Any]) -> None:
    """The inputs in `stage` replace those of an earlier fetch, but not the user's own optional ones."""
    fetched = {key: name for key, name in INPUT_FILES.items() if (stage / name).exists()}
    outdated = {"region", "select"}
    outdated |= {key for key, name in INPUT_FILES.items() if earlier.get(key) in (name, [name])}
    if "landcover" in outdated:
        outdated.add("landcover_classes")
    values = {key: value for key, value in earlier.items() if key not in outdated}
    values |= {key: name for key, name in fetched.items() if not (key in OPTIONAL and key in values)}
    if values.get("landcover") == INPUT_FILES["landcover"]:
        values["landcover_classes"] = (
            "worldcover"  # stated, since a map of only trees (10) would be read as IGBP's grass
        )
    values |= {"name": plan.outline.title, "years": span_text(years), "fetched": True}
    if plan.outline.region:
        values["region"] = plan.outline.region
    if lacking(years, gimms.YEARS):
        values["ndvi_raster"] = values.get("ndvi_raster", {}) | {"repeat": True}
    (stage / CONFIG).write_text(config_text(values), encoding="utf-8")


def write_provenance(stage: Path, plan: Plan, years: Years, used: set[str], facts: dict[str, Any]) -> None:
    """`used` has the titles of the services that delivered. A run's report takes its credits from here."""
    settings, sources = plan.settings, []
    for row, (service, *_, key) in zip(
        plan.sources.drop(columns="bytes").to_dict("records"), plan.downloads, strict=True
    ):
        if service.title in used and (key is None or (stage / INPUT_FILES[key]).exists()):
            credit = service.credit or f"{service.title}. {service.terms}"
            sources.append(row | {"files": [INPUT_FILES[key]] if key else [], "credit": credit})
    if "outline" in facts["failures"]:
        outline = {"source": "The bundled sample", "gives": "the outline", "files": [INPUT_FILES["boundary"]]}
        sources.append(outline | {"credit": BUNDLED[str(plan.outline.region), "boundary"]})
    provenance = {
        "format_version": FORMAT_VERSION,
        "gridet": __version__,
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "region": plan.outline.title,
        "years": years,
        "settings": settings.model_dump(
            include={"gridded", "margin_km", "max_stations", "exclude", "gap_km"}
        ),
        "sources": sources,
        "weather": INPUT_FILES["gridded_weather" if settings.gridded else "stations"],
        "lacking": plan.lacking,
        **facts,
    }
    (stage / PROVENANCE).write_text(
        json.dumps(provenance, indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
    )
