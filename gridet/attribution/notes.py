"""How to read an attribution, in sentences for the terminal, the file and the report."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from gridet.analysis.omissions import omissions
from gridet.analysis.statistics.lines import fit_line
from gridet.attribution.holding import DRIVERS
from gridet.attribution.origins import Origins
from gridet.mapping import Run
from gridet.report.wording import SIGNIFICANT, capital, joined, p_phrase

_SOURCES = {"temperature": "temperature", "regression": "rain and temperature"}


def year_notes(maps: xr.Dataset, most_filled: float) -> list[str]:
    """Whether the region's `et` has a trend at all, and which years are `lacking` or `too_filled`."""
    years = maps["time"].values
    notes = omissions(
        "some cells' trends", "year", years[maps["lacking"]], years[maps["too_filled"]], most_filled
    )
    if (p := fit_line(maps["time"].dt.year, maps["et"]).p) >= SIGNIFICANT:
        chance = (
            f"The region's trend could be chance ({p_phrase(p)}), so its shares may change with a year more."
        )
        return [chance, *notes]
    return notes


def method_notes(run: Run, origins: Mapping[str, Origins], maps: xr.Dataset) -> list[str]:
    """What was credited to another driver, and what could get no part."""
    notes = []
    for origin, sources in _SOURCES.items():
        if estimated := [driver for driver, shares in origins.items() if getattr(shares, origin).any()]:
            notes.append(
                f"Where {' or '.join(estimated)} was estimated from {sources}, the credit goes there."
            )
    static = [name for name in DRIVERS if not np.nanmax(abs(maps[name]))]
    static = [name for name in static if name not in origins or origins[name].measured.any()]
    if run.settings.model.method == "bc2021":
        static.remove("vegetation")
        notes.append("The published model's ET follows from the weather alone, so vegetation has no part.")
    if static:
        said = (
            "has the same input every year, and so"
            if len(static) == 1
            else "have the same inputs every year, and so"
        )
        notes.append(f"{capital(joined(static))} {said} no part.")
    if run.record["format_version"] == 1:
        notes.append("An earlier release made the run. The interaction also holds how today's model differs.")
    elif run.settings.map.features != "physical":
        notes.append(
            "The parts are those of the equations that the run's forest imitates. The interaction also holds "
            "how the forest's trend differs from theirs."
        )
    return notes
