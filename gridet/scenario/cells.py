"""A scenario at one set of cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from gridet.mapping.model.cell_baseline import Start, unpack
from gridet.mapping.model.familiarity import Familiarity, traits_of
from gridet.mapping.model.features import Features
from gridet.mapping.model.replay import TEMPERATURES, Replay
from gridet.mapping.places import Places
from gridet.mapping.run.averaging import mean_annual
from gridet.mapping.surface import COVER, DECLARED
from gridet.mapping.weather.source import WeatherSource
from gridet.physics import Forcing, ModelSettings, TowerForest
from gridet.physics.model import ActualET, step_from, under_other_cover
from gridet.physics.years import calendar_means
from gridet.rounding import Precision

# The layers of `Places.land` that hold a scenario's own land. Those of its `SHIFTS` have their keys.
NEW_COVER, NEW_IRRIGATED, WITHIN = "new_cover", "new_irrigated", "within"
# Those that hold the run's own maps.
RUN_ET, RUN_FILLED, RUN_UNFAMILIAR = "run_et", "run_filled", "run_unfamiliar"
MONTHLY = ("et", "et_change")
YEARLY = ("mean_et_run", "mean_et", "mean_et_change", "mean_extra_water_change", "mean_precip_change")
# In mm a month. A run's ET lies on these steps too, so the scenario's is exactly their sum.
CHANGE = Precision.steps_of(2**-7)


@dataclass(frozen=True)
class WhatIf:
    """All that a worker needs but for the layers. `everywhere` holds the shifts that are no rasters."""

    model: ModelSettings
    familiarity: Familiarity
    forest: TowerForest | None
    everywhere: Mapping[str, np.ndarray]

    def __call__(self, weather: WeatherSource, places: Places, start: Start) -> np.ndarray:
        """Rows of each month of the `MONTHLY`, then of the `YEARLY`, then whether the place is unfamiliar.

        The model's own change is added to the run's maps, whichever forest or release made those.
        """
        et, unfamiliar = places.land[RUN_ET].values, places.land[RUN_UNFAMILIAR].values.astype(np.float32)
        depths = np.stack([et, *[0 * et] * 3])
        if (changing := places.land[WITHIN].values > 0).any():
            part = slice(None) if changing.all() else changing
            own = places.take(part)
            changes, unfamiliar[part] = self._changes(weather, own, start and unpack(own.land, "start"))
            for depth, change in zip(depths[1:], changes, strict=True):
                depth[:, part] += change
        np.maximum(depths[1], -et, out=depths[1])
        filled = places.land[RUN_FILLED].values if RUN_FILLED in places.land else np.zeros(1)
        before, *means = (mean_annual(depth, weather.times, filled) for depth in depths)
        change = np.maximum(CHANGE.round(depths[1]), -et)
        return np.vstack([et + change, change, before, before + means[0], *means, unfamiliar])

    def _changes(
        self, weather: WeatherSource, places: Places, start: Start
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Each month's change in ET, other water and rain; and whether the place is then unfamiliar."""
        replay = Replay(self.model, weather, places, start)
        before, share = replay.unchanged, places.land[WITHIN].values
        inputs = self._inputs(replay)
        factor = self._shift("rain_factor", before)
        rained = inputs if factor is None else inputs | {"precip": before["precip"] * factor}
        if replay.start is None:
            after = replay.changed(rained)
            forcing, actual = after.forcing, after.station_model.actual
        else:
            after = replay.changed(inputs, _land(before))
            forcing = after.forcing._replace(precip=rained.get("precip", before["precip"]))
            actual = self._step(replay, after, factor)
        own = before.station_model.actual
        et_change = actual.et - own.et
        if factor is not None and not inputs and not places.land.keys() & {NEW_COVER, NEW_IRRIGATED}:
            # A drier deep soil lets more of a later rain soak in, but only into the model's upper store,
            # which would lift that month by a fraction of a millimetre.
            et_change = np.where((factor <= 1).all(axis=0), np.minimum(et_change, 0), et_change)
        changes = (
            et_change,
            actual.extra_water - own.extra_water,
            forcing.precip - before["precip"],
        )
        return [share * change for change in changes], self._unfamiliar(before, forcing)

    def _shift(self, name: str, at: Features) -> np.ndarray | None:
        values = at.places.land[name].values if name in at.places.land else self.everywhere.get(name)
        return (
            None if values is None else values[(at.times.month - 1) % len(values)].reshape(len(at.times), -1)
        )

    def _inputs(self, replay: Replay) -> dict[str, np.ndarray]:
        """The air and the vegetation that differ from the run's."""
        before, inputs = replay.unchanged, {}
        if (warming := self._shift("temperature", before)) is not None:
            inputs = {name: before[name] + warming for name in TEMPERATURES}
            inputs["vapour_pressure"] = before["vapour_pressure"] * replay.moistening(inputs)
        if (greening := self._shift("ndvi_change", before)) is not None:
            inputs["ndvi"] = np.clip(before["ndvi"] + greening, -1, 1)
        return inputs

    def _step(self, replay: Replay, after: Features, rain_factor: np.ndarray | None) -> ActualET:
        assert replay.start is not None
        climate, state = replay.start
        if NEW_COVER in after.places.land:
            climate = under_other_cover(
                climate, replay.unchanged.surface, after.surface, self.model, self.forest
            )
        given = after.times, after.forcing, after.surface, self.model, climate, state
        return step_from(*given, 1 if rain_factor is None else rain_factor).actual

    def _unfamiliar(self, before: Features, after: Forcing) -> np.ndarray:
        """The run's own test, on the baseline's mean year moved as far as the months are."""
        climate, months = before.station_model.climate, before.times.month
        normal = Forcing(
            *(
                usual if new is old else usual + np.nan_to_num(calendar_means(new - old, months))
                for usual, new, old in zip(climate.normal, after, before.forcing, strict=True)
            )
        )
        moved = replace(climate, normal=normal._replace(precip=normal.precip.clip(0)))
        return self.familiarity.unfamiliar(traits_of(moved, before.places.elevation))


def _land(before: Features) -> dict[str, xr.Variable]:
    """The run's irrigation is declared, so that greener or other land is not taken for newly watered."""
    land, irrigated = before.places.land, before["irrigated"]
    if NEW_IRRIGATED in land:
        irrigated = np.where(np.isnan(land[NEW_IRRIGATED].values), irrigated, land[NEW_IRRIGATED].values)
    cover = {COVER: land[NEW_COVER]} if NEW_COVER in land else {}
    return {DECLARED: xr.Variable(("time", "place"), irrigated), **cover}
