"""The folder that `gridet compare` writes."""

import re
from collections.abc import Iterable
from pathlib import Path

from gridet.analysis.comparison.result import Comparison
from gridet.analysis.comparison_figures import MAP_STYLES, comparison_figures
from gridet.output import write_geotiff, write_netcdf
from gridet.output.figures import save_figure
from gridet.output.tables import write_csv

NOTES = "notes.txt"


def write_comparison(result: Comparison, folder: Path, figures: str | None = "png") -> None:
    """Write the result of `compare`. `figures` is their format, or None to leave them out."""
    for name in ("scores", "series", "tower_scores", "tower_series"):
        if len(table := getattr(result, name)):
            write_csv(table, folder / f"{name}.csv", step="month", decimals=4)
    if result.notes:
        (folder / NOTES).write_text("\n".join([*result.notes, ""]), encoding="utf-8")
    stems = file_stems(result.scores["reference"])
    for name, maps in result.maps.items():
        write_netcdf(maps, folder / f"{stems[name]}.nc")
        for score, (_, style) in MAP_STYLES.items():
            write_geotiff(maps[score], folder / "geotiff" / f"{stems[name]}_{score}.tif", style)
    for kind, name, figure in comparison_figures(result) if figures else ():
        save_figure(figure, folder / f"{kind}_{stems[name]}.{figures}")


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """Names come from users' files, so they are made safe and distinct before they become paths."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"\W+", "_", name.lower()).strip("_")[-60:] or "reference"
        while stem in stems.values():
            stem += "_"
        stems[name] = stem
    return stems
