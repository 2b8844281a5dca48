"""Land cover and irrigation at stations and cells."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import Config
from gridet.grid import sample_irrigated, sample_landcover
from gridet.mapping.places import Places
from gridet.physics import Surface
from gridet.physics.years import Years, mean_of_known, within
from gridet.stations import Panel
from gridet.stations.land import desert_around, surface_of
from gridet.variables import COVERS

# The layers of `Places.land` that hold each class's share, and the share that is declared to be irrigated.
COVER, DECLARED = "cover", "declared_irrigated"


def surface_at_stations(monthly: pd.DataFrame, config: Config) -> pd.DataFrame:
    """The monthly table, with `cover` and `irrigated` from the config's maps at stations that state none."""
    panel, found = Panel.of(monthly, "month"), {}
    lon, lat, _ = panel.places(config.baseline).values()
    if config.landcover:
        classes = sample_landcover(
            config.source("landcover"), lon, lat, config.landcover_classes, config.landcover_raster
        )
        found["cover"] = pd.Series(pd.Categorical.from_codes(classes[panel.stations], COVERS), monthly.index)
    if config.irrigated:
        shares = sample_irrigated(config.source("irrigated"), lon, lat, config.irrigated_raster)
        found["irrigated"] = pd.Series(shares[panel.stations], monthly.index)
    for name in found.keys() & set(monthly):
        stated = monthly[name].notna().groupby(panel.stations).transform("any")
        found[name] = found[name].mask(stated, monthly[name])
    return monthly.assign(**found)


def with_surface(stations: Places, monthly: pd.DataFrame, baseline: Years | None) -> Places:
    """The `stations` of the `monthly` table, with their own cover and declared irrigation."""
    panel = Panel.of(monthly, "month")
    surface = surface_of(panel, baseline)
    declared = mean_of_known(surface.irrigated[within(panel.times, baseline)]).astype(np.float32)
    own = {COVER: xr.Variable(("cover", "place"), surface.cover), DECLARED: xr.Variable("place", declared)}
    return replace(stations, land={**stations.land, **own})


def surface_at(places: Places) -> Surface:
    """What the places' layers say of them. Open water's evaporation is still unknown."""
    unknown, land = Surface.unknown(len(places)), places.land
    return unknown._replace(
        cover=land[COVER].values if COVER in land else unknown.cover,
        elevation=places.elevation,
        irrigated=land[DECLARED].values if DECLARED in land else unknown.irrigated,
        desert=desert_around(places.lon, places.lat),
    )
