"""What ET is made of. Arrays are (month, place). No measurement tests this split, only the total."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gridet.physics.bc2021 import TINY
from gridet.physics.climate import Forcing
from gridet.physics.fitted import FITTED
from gridet.physics.greenness import DORMANT_NDVI, green_cover, ramp
from gridet.physics.model import ModelRun, soil_account
from gridet.physics.settings import ModelSettings
from gridet.physics.state import State
from gridet.physics.surface import Surface

# Assumed, all three.
SPARSE_NDVI = 0.25  # from here up, something grows wherever the model has roots draw water
UNDER_LEAVES = 0.1  # the share that the ground gives even under full cover
DORMANT, ACTIVE = -2.0, 5.0  # °C, between which plants come to life


class Parts(NamedTuple):
    """In mm over the whole of each place. The first four add up to the month's ET."""

    transpiration: np.ndarray
    soil_evaporation: np.ndarray
    interception: np.ndarray
    open_water: np.ndarray
    soil_water: np.ndarray  # of the land, from rain alone, at the month's end


def parts_of(
    months: pd.DatetimeIndex,
    forcing: Forcing,
    surface: Surface,
    settings: ModelSettings,
    run: ModelRun,
    state: State | None = None,
) -> Parts:
    """Split the ET of `run`, which `fit_and_step` made from these inputs, or `step_from` from `state`.

    What the forest adds or takes is shared as the soil's own ET is.
    """
    et, climate = run.actual.et, run.climate
    account = soil_account(months, forcing, settings, climate, state)
    whole = climate.in_gaps(months, forcing)
    cover = green_cover(whole.ndvi)

    lake = np.where(surface.water > 0, surface.water * surface.open_water, 0)
    land = np.maximum(et - lake, 0)
    watered = np.clip(run.actual.extra_water - np.nan_to_num(lake * (1 - climate.lake_from_rain)), 0, land)
    scale = (land - watered) / (account.caught + account.ground + account.roots + TINY)

    # The model lets roots draw, and leaves catch rain, where nothing is green. In a desert that is the soil.
    alive = ramp(whole.ndvi, DORMANT_NDVI, SPARSE_NDVI)
    rooted = _leaves_share(cover, settings.beta_green, settings.beta_sparse, alive)
    irrigated = _leaves_share(cover, FITTED["watered"]["green"], FITTED["watered"]["bare"], 0)
    transpiration = scale * account.roots * rooted + watered * irrigated
    transpiration *= (1 - UNDER_LEAVES) * ramp(whole.tmean, DORMANT, ACTIVE)
    interception = scale * account.caught * cover

    # A lake needs no climate, so its cell may have ET where land would have none.
    on_land = [np.where(land == 0, 0, part) for part in (transpiration, interception)]
    rest = np.maximum(land - on_land[0] - on_land[1], 0)
    water = np.where(surface.water == 1, np.nan, account.water)
    parts = on_land[0], rest, on_land[1], lake, water
    return Parts(*(np.where(np.isnan(et), np.nan, part).astype(np.float32) for part in parts))


def _leaves_share(cover: np.ndarray, green: float, bare: float, alive: np.ndarray | float) -> np.ndarray:
    """Of a rate that goes from `bare` to `green` with `cover`. The share `alive` of the rest counts too.

    >>> _leaves_share(np.array([0, 0.5, 1]), 0.9, 0.3, 0).round(2)
    array([0.  , 0.75, 1.  ])
    """
    leaves, between = green * cover, bare * (1 - cover)
    return (leaves + alive * between) / (leaves + between + TINY)
