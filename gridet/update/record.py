"""run.json after an update."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.run.provenance import FORMAT_VERSION, usage
from gridet.update.sources import GivenInput
from gridet.version import __version__


def updated_record(
    run: Run, inputs: Inputs, changes: pd.DataFrame, sources: Mapping[str, GivenInput], entry: dict[str, Any]
) -> dict[str, Any]:
    """`changes` is the whole of changes.csv, and `entry` what this update did, for the list `updates`."""
    record, weather = run.record, inputs.weather
    whole = replace(
        weather,
        period=replace(inputs.period, since=None),
        prepared=replace(weather.prepared, changes=changes),
    )
    facts, updates = usage(replace(inputs, weather=whole)), record.get("updates", [])
    facts["used"]["ndvi"] = record["used"]["ndvi"]
    now, number = datetime.now(UTC), len(updates) + 1
    read = [
        line | {"update": number}
        for source in sources.values()
        if not source.among(record["inputs"])
        for line in source.entries
    ]
    caveats, last = list(record["caveats"]), record["used"]["last_month"]
    if record["versions"]["gridet"] != __version__ or record["format_version"] < FORMAT_VERSION:
        mixed = f"The run was begun by gridet {record['versions']['gridet']}, and"
        if not any(caveat.startswith(mixed) for caveat in caveats):
            caveats.append(
                f"{mixed} its months after {last} come from a later model, so a step may show there."
            )
    if revised := entry["revised"]:
        caveats.append(
            f"The months from {revised['from']} to {revised['to']} were revised on {now:%Y-%m-%d}."
        )
    outdated = updates[-1]["notes"] if updates else []
    given = {role: list(map(str, source.paths)) for role, source in sources.items() if source.paths}
    made = {"time": now.isoformat(timespec="seconds"), "gridet": __version__}
    return (
        record
        | facts
        | {
            "format_version": FORMAT_VERSION,
            "settings": record["settings"] | {"years": inputs.config.years},
            "inputs": record["inputs"] + read,
            "last_given": record.get("last_given", {}) | given,
            "caveats": list(dict.fromkeys(caveats)),
            "notes": list(
                dict.fromkeys([note for note in record["notes"] if note not in outdated] + entry["notes"])
            ),
            "updates": [*updates, made | entry],
        }
    )
