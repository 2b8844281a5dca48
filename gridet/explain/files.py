"""The files of `gridet explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gridet.explain import plots
from gridet.explain.drivers import label
from gridet.explain.maps import LEADERS
from gridet.explain.result import Explained
from gridet.output.styles import Diverging, Sequential
from gridet.output.tables import write_csv

if TYPE_CHECKING:
    import shap

FORMAT_VERSION = 1
DECIMALS = 5
MAIN_FILES = ("shap.csv", "drivers.csv", "features.csv", "drivers.nc", "explain.json")


def write_explained(explained: Explained, folder: Path | str, figures: str | None = "png") -> None:
    """Write the tables, maps and figures into `folder`. `figures` is their format, or None for none."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _write_tables(explained, folder)
    _write_maps(explained, folder)
    if figures:
        _write_figures(explained, folder, figures)


def _write_tables(explained: Explained, folder: Path) -> None:
    tables = {
        "shap.csv": _by_row(explained.forest, explained.forest_rows),
        "drivers.csv": explained.drivers,
        "features.csv": explained.features,
    }
    if explained.fidelity is not None:
        tables["imitation_shap.csv"] = _by_row(explained.raw, explained.raw_rows)
    for name, table in tables.items():
        write_csv(table, folder / name, step="month", decimals=DECIMALS)
    record = {
        "format_version": FORMAT_VERSION,
        "fidelity": explained.fidelity,
        "map_months": explained.maps.attrs["months"].split(),
        "map_trees": explained.maps.attrs["trees"],
        "main_effect_rows": len(explained.main_effects),
        "labels": {name: label(name) for name in explained.raw.feature_names},
        "notes": explained.notes,
    }
    (folder / "explain.json").write_text(json.dumps(record, indent=1), encoding="utf-8")


def _by_row(explained: "shap.Explanation", rows: pd.DataFrame) -> pd.DataFrame:
    names = explained.feature_names
    totals = {
        "base": explained.base_values,
        "prediction": explained.base_values + explained.values.sum(axis=1),
    }
    effects = pd.DataFrame(explained.values, columns=[f"shap_{name}" for name in names])
    return pd.concat([rows.assign(**totals), effects, pd.DataFrame(explained.data, columns=names)], axis=1)


def _write_maps(explained: Explained, folder: Path) -> None:
    from gridet.output import write_geotiff, write_netcdf

    maps = explained.maps
    write_netcdf(maps, folder / "drivers.nc")
    write_geotiff(maps["contribution"], folder / "contribution.tif", Diverging(plots.UNIT))
    write_geotiff(maps["strength"], folder / "strength.tif", Sequential(plots.UNIT, ramp="purple"))
    for name in LEADERS:
        write_geotiff(maps[name], folder / f"{name}.tif", plots.leading_style(maps, name))


def _write_figures(explained: Explained, folder: Path, kind: str) -> None:
    title = f"Drivers of ET in {explained.title}"
    if explained.fidelity is not None:
        own = f"Features of the forest for {explained.title}"
        plots.plot_ranking(explained.forest, own, folder / f"forest_ranking.{kind}")
        plots.plot_beeswarm(explained.forest, own, folder / f"forest_beeswarm.{kind}")
        title += f" (imitation of the map, R² {explained.fidelity['r2']:.2f})"
    plots.plot_ranking(explained.raw, title, folder / f"ranking.{kind}")
    plots.plot_beeswarm(explained.raw, title, folder / f"beeswarm.{kind}")
    plots.plot_dependence(explained.raw, title, "SHAP value", folder / f"dependence.{kind}")
    plots.plot_dependence(explained.main_effects, title, "Main effect", folder / f"main_effects.{kind}")
    months = f"over {len(explained.maps.attrs['months'].split())} months"
    plots.plot_contributions(
        explained.maps, f"{title}\nMean contribution {months}", folder / f"contributions.{kind}"
    )
    plots.plot_leading(explained.maps, f"{title}\nMeans {months}", folder / f"leading_driver.{kind}")
