"""The months of the map at one set of places: the forest's ET, and what goes with it."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from gridet.forest import Forest
from gridet.mapping.land import Land
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.model.cell_baseline import pack, pack_end, unpack
from gridet.mapping.model.familiarity import traits_of
from gridet.mapping.model.features import Features, forest_et, part_of_map
from gridet.mapping.model.precision import as_stored, portions_as_stored
from gridet.mapping.model.uncertainty import half_width
from gridet.mapping.places import Places
from gridet.mapping.tiles import Tiling
from gridet.parallel import thread_map
from gridet.physics import ModelSettings
from gridet.physics.parts import Parts
from gridet.progress import track
from gridet.rounding import DEPTH

MONTHLY_LAYERS = ("et", "et_lower", "et_upper", "extra_water", "precip", "epa", "ndvi", "filled")


@dataclass(frozen=True)
class GridModel:
    """All that a worker needs to map any places, but for the forest."""

    baseline: Baseline
    settings: ModelSettings
    layers: tuple[str, ...] = ()  # those of `Parts` that are asked for

    def in_memory(self, forest: Forest, land: Land, tiling: Tiling) -> dict[str, xr.Variable]:
        """The layers of `step_months` on the whole grid."""
        layers: dict[str, xr.Variable] = {}
        mapped = thread_map(lambda tile: self.step_months(forest, land.places(tile)), tiling.tiles)
        for tile, found in zip(tiling.tiles, track(mapped, "Mapping", len(tiling.tiles)), strict=True):
            for name, layer in found.items():
                if name not in layers:
                    empty = np.full((*layer.shape[:-1], *tiling.grid.shape), np.nan, np.float32)
                    layers[name] = xr.Variable((*layer.dims[:-1], "y", "x"), empty)
                layers[name].data[..., tile.rows, tile.columns] = tile.spread(layer.values)
        return layers

    def step_months(self, forest: Forest, places: Places) -> dict[str, xr.Variable]:
        """The layers of et.nc, and the places' own part of the baseline. `place` is the last axis of each.

        Places that bring a climate and a state go on from them, and give their months and last state alone.
        """
        baseline, period = self.baseline, self.baseline.period
        steps = period.mapped
        weather, start = baseline.weather.at(places), unpack(places.land, "start")
        features = Features(
            weather,
            self.settings,
            period.baseline,
            forest=forest,
            pauses=(steps.start, steps.stop),
            start=start,
        )
        exact = forest_et(forest, features, steps)
        error = half_width(exact, features, steps, baseline.gridding_factor)
        monthly = {"et": exact, "et_lower": np.maximum(exact - error, 0), "et_upper": exact + error}
        monthly |= {name: features[name][steps] for name in MONTHLY_LAYERS if name not in monthly}
        _, other, climate, states = features.station_model
        monthly |= {"extra_water_lower": other.lower[steps], "extra_water_upper": other.upper[steps]}
        monthly["epa"] = np.where(np.isnan(exact), np.nan, monthly["epa"])  # it would be the normal
        if baseline.weather.has_reanalysis:
            monthly["reanalysis"] = features["reanalysis"][steps]
        monthly = as_stored(monthly)
        if self.layers:
            parts = _parts(monthly["et"], features, steps)
            monthly |= {name: parts[name] for name in self.layers}
        layers = {name: xr.Variable(("time", "place"), values) for name, values in monthly.items()}
        if start:
            return layers | pack_end(states[-1])
        layers["precip_doubt"] = xr.Variable("place", features["precip_doubt"][0])
        unfamiliar = baseline.familiarity.unfamiliar(traits_of(climate, places.elevation))
        static = {
            "unfamiliar": unfamiliar,
            "landcover": features.surface.cover.argmax(axis=0) + 1,
            "irrigated": features["irrigated"][period.in_baseline].mean(axis=0),
        }
        layers |= {name: xr.Variable("place", values) for name, values in static.items()}
        return layers | pack(climate, states)


def _parts(et: np.ndarray, features: Features, steps: slice) -> dict[str, np.ndarray]:
    """All of `Parts`, rounded so that those of ET add up to `et`."""
    names = [name for name in Parts._fields if name != "soil_water"]
    parts = portions_as_stored(np.stack([part_of_map(name, et, features, steps) for name in names]))
    return dict(zip(names, parts, strict=True), soil_water=DEPTH.round(features["soil_water"][steps]))
