"""What has arrived since a run was made, set beside what the run holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from gridet.config import Config
from gridet.disk import batches
from gridet.errors import InputError
from gridet.mapping import Run
from gridet.mapping.inputs.stations import near_region
from gridet.mapping.inputs.weather_grid import complete_days, extended, pixels_from_weather, read_weather_maps
from gridet.mapping.vegetation import KINDS
from gridet.mapping.weather.blend import Blend
from gridet.mapping.weather.days import GridDays
from gridet.mapping.weather.gridded import WeatherGrid
from gridet.tables.reading import Readings, TableSettings, accepted_entries
from gridet.update.changes import change_table, changed_maps
from gridet.update.rows import merged, read_rows, stored_rows
from gridet.update.series import DatedMaps
from gridet.update.sources import GivenInput, located

OPTIONS = {"stations": "--stations", "gridded_weather": "--weather", "rain": "--rain"}
# The least change of gridded weather that counts, in the station table's units.
WEATHER_TOLERANCE = 5e-3


@dataclass
class Arrivals:
    """The run's inputs, with what the sources say of the months from `since`.

    `differences` lists every value, of any month, in which the sources and the run disagree. `off_grid`
    names the new stations that the gridded weather does not reach.
    """

    run: Run
    config: Config
    since: pd.Timestamp
    readings: Readings | None = None
    grid: WeatherGrid | None = None
    grid_days: GridDays | None = None
    series: dict[str, DatedMaps] = field(default_factory=dict)
    differences: list[pd.DataFrame] = field(default_factory=list)
    off_grid: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, run: Run, sources: Mapping[str, GivenInput], since: pd.Timestamp) -> Self:
        for role, option in OPTIONS.items():
            if role in sources and not getattr(run.settings, role):
                raise InputError(
                    f"{run} was made without {option}, so its baseline knows nothing of them. Leave out "
                    f"{option}, or run `gridet simulate` again with it."
                )
        arrivals = cls(run, _frozen(run), since)
        arrivals._read_stations(sources.get("stations"))
        if isinstance(weather := run.baseline.weather, Blend):
            arrivals._read_grid(weather, sources.get("gridded_weather"))
        for role in ("ndvi", "rain"):
            if role in sources:
                arrivals._read_series(role, sources[role])
        return arrivals

    def accepting(self, entries: Sequence[str]) -> Self:
        """With more records that the user vouches for, as `--accept` names them."""
        if self.readings is None or not entries:
            return self
        entries = TableSettings.parse({"accept": list(entries)}).accept
        more = accepted_entries(entries, self.readings.table["station"].cat.categories, str(self.run))
        accepted = tuple(dict.fromkeys(self.readings.accepted + more))
        return replace(self, readings=replace(self.readings, accepted=accepted))

    @property
    def last(self) -> pd.Timestamp:
        """The run's last month."""
        return self.run.dataset.indexes["time"][-1]

    @property
    def changes(self) -> pd.DataFrame:
        """The `differences` up to the end of the run's last month."""
        table = change_table(self.differences)
        return table[table["date"] < self.last + pd.offsets.MonthBegin()]

    def _is_known(self, source: GivenInput) -> bool:
        """Whether these are the very inputs that the run was first made from."""
        return source.among([entry for entry in self.run.record["inputs"] if "update" not in entry])

    def _is_spent(self, source: GivenInput) -> bool:
        """Unasked for, they have nothing to say of the past, and must not undo a revision."""
        return not source.named and self._is_known(source)

    def _read_stations(self, source: GivenInput | None) -> None:
        run, config = self.run, self.config
        self.readings = stored = stored_rows(run, config)
        if not config.stations or (stored and (source is None or self._is_spent(source))):
            return
        given = source and read_rows(source, stored, run, config)
        if stored and given:
            self.readings, differences = merged(stored, given, self.since, run, config)
            if run.readings is None:  # rows that were rebuilt from checked months hold derived values too
                differences = differences[differences["old"].notna()]
            self.differences.append(differences)
        elif given and given.table["date"].min() < run.dataset.indexes["time"][1]:
            self.readings = near_region(given, run.grid, config)
            self.notes.append(f"{run} kept no daily rows, so changes to earlier days could not be seen.")
        else:
            raise InputError(
                f"{run} is from a release that kept no daily rows. Give --stations the whole table this once."
            )
        self.notes += self.readings.notes

    def _read_grid(self, weather: Blend, source: GivenInput | None) -> None:
        self.grid = earlier = weather.grid
        if source is None or (self._is_spent(source) and not self.config.daily):
            return
        config = self.config.with_input("gridded_weather", source.content)
        lon, lat = (weather.stations.lon, weather.stations.lat) if self.readings else np.empty((2, 0))
        maps = read_weather_maps(config, self.run.grid, lon, lat)
        self.grid_days = complete_days(maps, self.run.grid)
        if self.readings:
            places = self.readings.table.groupby("station", observed=True)[["lon", "lat"]].first()
            on_land = np.fmax.reduce(maps.means["tmean" if "tmean" in maps.means else "tmax"][:12])
            away = pixels_from_weather(on_land, maps.geometry, places["lon"], places["lat"]) > 1
            self.off_grid = places.index[away].difference(weather.names).tolist()
        if maps.months[0] > (due := earlier.times[-1] + pd.offsets.MonthBegin()):
            raise InputError(
                f"{maps.name} starts in {maps.months[0]:%Y-%m}, and the run needs {due:%Y-%m} next. "
                "Give the months between too."
            )
        self.grid, given = extended(earlier, maps, self.since, self.run.grid, config)
        shared = given.times.intersection(earlier.times)
        for name in given.means.keys() & earlier.means.keys():
            for part in batches(len(shared), earlier.heights.size):
                old, new = (
                    each.means[name][each.steps[each.times.get_indexer(shared[part])]]
                    for each in (earlier, given)
                )
                self.differences.append(
                    changed_maps("gridded_weather", name, shared[part], old, new, WEATHER_TOLERANCE)
                )

    def _read_series(self, role: str, source: GivenInput) -> None:
        run, known = self.run, self._is_known(source)
        if known and role == "ndvi" and run.record["used"]["ndvi"] != KINDS["time"]:
            return
        first = (
            self.last + pd.offsets.MonthBegin() if self._is_spent(source) else run.dataset.indexes["time"][0]
        )
        if series := DatedMaps.read(role, source, run, self.config, first):
            self.series[role] = series
            self.differences += series.changes(run)
        elif not known:
            self.notes.append(
                f"--{role} has no dated maps of the run's months or later ones, and was not used."
            )


def _frozen(run: Run) -> Config:
    """The run's settings, with its baseline fixed, and without the files that are gone."""
    settings = run.settings

    def found(path: Path | None) -> Path | None:
        return next(iter(located(run, [path])), None) if path else None

    files = {key: found(getattr(settings, key)) for key in ("dem", "landcover", "irrigated", "rain_normals")}
    table = settings.table.model_copy(
        update={
            "sites": found(settings.table.sites),
            "accept": settings.table.accept * (run.readings is None),
        }
    )
    fixed = {
        "baseline": run.baseline_span,
        "table": table,
        "ndvi": located(run, settings.ndvi),
        "scheduler": None,
    }
    config = settings.model_copy(update=files | fixed)
    if settings.rain_normals and not config.rain_normals:
        return config.with_input("rain_normals", run.cell_baseline["land_rain_normal"].compute())
    return config
