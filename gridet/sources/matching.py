"""Finding a GSOD station in another of NOAA's lists, whose ids differ."""

import numpy as np
import pandas as pd

from gridet.physics.sphere import on_sphere

# One WMO number can stand for an airport in one list and for the town's gauge in the other.
SAME_NUMBER_KM, SAME_PLACE_KM = 30, 3


def number_in_id(ids: pd.Series) -> pd.Series:
    """The WMO number that a GHCN id holds, or ""."""
    return ids.str.extract(r"^..[M0]000(\d{5})$")[0].fillna("")


def match_sites(stations: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """For the `stations` that have one: the `site` of the same WMO `number` or place, and its `km`."""
    positions = on_sphere(sites["lon"].to_numpy(), sites["lat"].to_numpy())
    numbers, matches = sites["number"].to_numpy(str), {}
    for station, place in zip(stations.index, on_sphere(stations["lon"], stations["lat"]), strict=True):
        km = np.linalg.norm(positions - place, axis=1)
        numbered = (numbers == station[:5]) & (km <= SAME_NUMBER_KM)
        candidates = np.flatnonzero(numbered if numbered.any() else km <= SAME_PLACE_KM)
        if len(candidates):
            best = candidates[km[candidates].argmin()]
            matches[station] = (sites["station"].iloc[best], round(float(km[best]), 1))
    return pd.DataFrame(list(matches.values()), list(matches), ["site", "km"])
