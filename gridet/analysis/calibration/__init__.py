"""Score the station model against users' own flux towers, and calibrate it to them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.analysis.calibration import fitting
from gridet.analysis.calibration.sites import NEAR_KM, Sites
from gridet.output.tables import write_csv
from gridet.physics import ModelSettings
from gridet.physics.fitted import FITTED
from gridet.stations import TableSettings, WeatherSettings, prepare_weather, read_stations
from gridet.stations.results import AddNdvi
from gridet.tables.reading import Source
from gridet.tables.towers import Closure, Towers, read_towers, tower_et
from gridet.wording import listing

PARAMETERS = {"gridet": ("w", *FITTED["model"], "green_limit"), "bc2021": ("w",)}
TOWER_COLUMNS = ("le", "et")
MODEL_FILE = "model.toml"
FILES = ("scores.csv", "towers.csv", "series.csv")


@dataclass(frozen=True)
class Calibration:
    """Scores in mm a month, for `paper` (BC2021), `model` (as given) and `calibrated` (held out).

    `model` holds the settings to use: the calibrated ones if they won on held-out data, else those given.
    """

    scores: pd.DataFrame
    towers: pd.DataFrame
    series: pd.DataFrame
    model: ModelSettings
    notes: list[str]

    def write(self, folder: Path) -> None:
        """The tables, and after a fit the `[model]` that `--config` takes."""
        import tomlkit

        for name, table in zip(FILES, (self.scores, self.towers, self.series), strict=True):
            write_csv(table, folder / name, step="month", decimals=3)
        if "calibrated" in self.series:
            text = tomlkit.dumps({"format_version": 1, "model": self.model.model_dump()})
            (folder / MODEL_FILE).write_text(f"# {self.notes[-1]}\n{text}", encoding="utf-8")


def calibrate(
    source: Source,
    towers: Towers,
    *,
    fit: bool = False,
    closure: Closure = "mean",
    table: TableSettings | None = None,
    weather: WeatherSettings | None = None,
    model: ModelSettings | None = None,
    years: tuple[int, int] | None = None,
    add_ndvi: AddNdvi | None = None,
) -> Calibration:
    """Score the station model, run on the weather in `source`, against `towers`; with `fit`, calibrate it.

    In `table`, the columns and units `le` and `et` describe the towers' files, and the rest the weather's.
    """
    model = model or ModelSettings()
    weather_table, tower_table = _split(table or TableSettings())
    measured = read_towers(towers, tower_table)
    readings = read_stations(source, weather_table)
    prepared = prepare_weather(readings, weather, years=years)
    monthly = add_ndvi(prepared.monthly) if add_ndvi else prepared.monthly
    sites = Sites.of(monthly, measured.assign(et=tower_et(measured, closure)))
    notes = [*readings.notes, *prepared.notes, *prepared.estimated.values(), *_pairing_notes(sites, measured)]
    runs = {"paper": sites.run(ModelSettings.paper()).et, "model": sites.run(model).et}
    if fit:
        runs["calibrated"], model, verdict = _calibrated(sites, model)
        notes.append(verdict)
    towers_scores = (
        _scores(sites, runs, by_tower=True).rename(columns={"sites": "tower"}).drop(columns="towers")
    )
    return Calibration(_scores(sites, runs), towers_scores, _series(sites, runs), model, notes)


def _split(table: TableSettings) -> tuple[TableSettings, TableSettings]:
    def named(for_towers: bool) -> dict[str, dict[str, str]]:
        return {
            field: {
                key: value for key, value in pairs.items() if (key.lower() in TOWER_COLUMNS) == for_towers
            }
            for field, pairs in (("column", table.column), ("unit", table.unit))
        }

    weather_only = dict.fromkeys(("sites", "lon", "lat", "elevation", "sheet"))
    return table.model_copy(update=named(False)), table.model_copy(update=named(True) | weather_only)


def _calibrated(sites: Sites, start: ModelSettings) -> tuple[np.ndarray, ModelSettings, str]:
    names = PARAMETERS[start.method]
    fold, unit = fitting.folds(sites)
    et = fitting.held_out(sites, fold, fitting.fits_without(sites, fold, start, names)).et
    before, after = (sites.scores(values)["rmse"].iloc[0] for values in (sites.run(start).et, et))
    test = (
        f"With whole {unit} held out, calibration takes the RMSE from {before:.1f} to {after:.1f} mm a month"
    )
    if after >= before:
        return et, start, f"{test}. That is no gain, so the parameters stay as they were."
    caution = " That tests other years at these towers, not other places." if unit == "years" else ""
    return et, fitting.fit(sites, start, names), f"{test}.{caution}"


def _pairing_notes(sites: Sites, measured: pd.DataFrame) -> list[str]:
    pairs = zip(sites.names, sites.stations, strict=True)
    borrowed = [f"{tower} from {station}" for tower, station in pairs if tower != station]
    unused = sorted(set(measured["station"]) - set(sites.names))
    notes = (
        [f"Towers take their weather from stations of other names: {listing(borrowed)}."] if borrowed else []
    )
    if unused:
        notes.append(f"Left out, with no weather for their months within {NEAR_KM} km: {listing(unused)}.")
    return notes


def _scores(sites: Sites, runs: dict[str, np.ndarray], by_tower: bool = False) -> pd.DataFrame:
    tables = {name: sites.scores(et, by_tower) for name, et in runs.items()}
    table = pd.concat(tables, names=["model"]).reset_index("model")
    return table.sort_index(kind="stable", ignore_index=True)


def _series(sites: Sites, runs: dict[str, np.ndarray]) -> pd.DataFrame:
    tower, month = np.nonzero(np.isfinite(sites.observed.T))
    columns = {name: et[month, tower] for name, et in {"observed": sites.observed, **runs}.items()}
    return pd.DataFrame({"tower": sites.names[tower], "date": sites.months[month], **columns})
