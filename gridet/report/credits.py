"""Whose data a run used, in the words that their licences ask for."""

import json
from pathlib import Path
from typing import Any

from gridet.mapping import Run
from gridet.mapping.regions import FETCHED

# By the folder in gridet/data, and the input's role.
BUNDLED = {
    ("imsyrb", "stations"): "Weather: the China Meteorological Forcing Dataset, through cwatqim 0.3.0 "
    "(Shuang Song, doi:10.5281/zenodo.18250318). Apache-2.0.",
    ("imsyrb", "boundary"): "The outline: from the prefectures in cwatqim 0.3.0 (Shuang Song, "
    "doi:10.5281/zenodo.18250318). Apache-2.0.",
    ("imsyrb", "dem"): "Heights: from pvlib. BSD-3-Clause.",
    ("imsyrb", "ndvi"): "NDVI: from bess-jpl 1.28.0. Apache-2.0.",
}
# `gridet fetch` writes it beside the inputs.
SOURCES = "sources.json"
LOST = f"Some inputs were fetched, but their {SOURCES} was not found. Credit the sources that it named."
FIRST_FORMAT_INPUTS = ("stations.csv", "boundary.geojson", "dem.tif", "ndvi.nc")


def data_credits(run: Run) -> list[str]:
    """A line for each bundled or fetched source of the run's inputs."""
    record = run.record
    inputs = [(entry["role"], Path(entry["path"].replace("\\", "/"))) for entry in record["inputs"]]
    bundled = [
        BUNDLED.get((path.parent.name, role), "")
        for role, path in inputs
        if path.parent.match("gridet/data/*")
    ]
    fetched = [
        source.get("credit") or f"{source['source']}. {source['terms']}"
        for provenance, names in _fetches(run)
        for source in provenance["sources"]
        if names.intersection(_files(source))
    ]
    lost = [LOST] * (FETCHED in record["caveats"] and not fetched)
    return list(dict.fromkeys(filter(None, [*bundled, *fetched, *lost])))


def provisional_from(run: Run) -> str | None:
    """The run's first month, as YYYY-MM, whose fetched weather may still be revised."""
    months = [
        provenance["provisional_from"]
        for provenance, names in _fetches(run)
        if provenance.get("provisional_from") and provenance["weather"] in names
    ]
    first, used = min(months, default=None), run.record["used"]
    return max(first, used["first_month"]) if first and first <= used["last_month"] else None


def _fetches(run: Run) -> list[tuple[dict[str, Any], set[str]]]:
    """Each sources.json that lies beside inputs, with their names."""
    paths = [Path(entry["path"]) for entry in run.record["inputs"]]
    return [
        (provenance, {path.name for path in paths if path.parent == folder})
        for folder in dict.fromkeys(path.parent for path in paths)
        if (provenance := _provenance(run, folder))
    ]


def _provenance(run: Run, folder: Path) -> dict[str, Any] | None:
    """The sources.json in `folder`, which may be relative to here or to any folder above the run."""
    for start in (Path(), *run.folder.absolute().parents):
        try:
            provenance = json.loads((start / folder / SOURCES).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            continue
        if isinstance(provenance, dict) and {"gridet", "sources"} <= provenance.keys():
            return provenance
    return None


def _files(source: dict[str, Any]) -> list[str]:
    """The files that a source went into. The first format of sources.json did not record them."""
    return source.get("files", FIRST_FORMAT_INPUTS * (source.get("gives") != "ET to compare with"))
