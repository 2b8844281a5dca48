"""What a scenario holds fixed, in sentences for the terminal, the file and the report."""

from collections.abc import Collection

from gridet.mapping import Run

_HELD = {
    "temperature": "Warming holds relative humidity, the daily range, radiation and wind fixed. It moves "
    "neither the growing season nor the plants' response to CO₂.",
    "rain_factor": "A change of rain holds humidity and radiation fixed.",
    "ndvi_change": "A change of NDVI leaves the depth of the roots as it was.",
    "land cover": "Land cover acts apart from greenness, which changes only with NDVI.",
    "irrigation": "Irrigation waters the green cover that is there, which changes only with NDVI.",
}


def scenario_notes(run: Run, changed: Collection[str]) -> list[str]:
    """`changed` names the parts of the scenario."""
    notes = [note for name, note in _HELD.items() if name in changed]
    if run.settings.model.method == "gridet":
        kept = "The baseline is" if "irrigation" in changed else "The baseline and the irrigated share are"
        notes.append(
            f"{kept} the run's, and irrigated land never lacks water. The change starts in the first month, "
            "from the run's own soil water."
        )
    if run.record["format_version"] == 1:
        notes.append(
            "An earlier release made the run. The change is today's model's, added to the run's maps."
        )
    elif run.settings.map.features != "physical":
        notes.append(
            "The change is that of the equations which the run's forest imitates, added to its maps."
        )
    return notes
