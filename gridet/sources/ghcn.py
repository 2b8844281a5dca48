"""NOAA's GHCN-Daily: rain as national services measured it."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.physics.sphere import on_sphere
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.service import Absent, Broken, Service
from gridet.tables.services.noaa import is_ghcn, read_ghcn, read_ghcn_sites

SERVICE = Service(
    "ghcn",
    "NOAA GHCN-Daily",
    "NOAA; CC0, though NOAA repeats the WMO Resolution 40 notice for data from abroad.",
    way_around="--no-ghcn does without it.",
)
LIST_BYTES, STATION_BYTES = 11e6, 1e6
# One WMO number can stand for an airport in one list and for the town's gauge in the other.
SAME_NUMBER_KM, SAME_PLACE_KM = 30, 3
_LINE_LENGTH = 269


def match_gauges(client: Client, stations: pd.DataFrame) -> pd.DataFrame:
    """For stations that have one: the `gauge` of the same WMO number or place, and its `gauge_km`."""
    sites = Store(client, SERVICE).download("ghcnd-stations.txt", "ghcnd-stations.txt", _read_list)
    sites = sites[sites["station"].str[2] != "1"]  # volunteers' gauges, which are never GSOD stations
    positions = on_sphere(sites["lon"].to_numpy(), sites["lat"].to_numpy())
    numbers = sites["station"].str.extract(r"^..[M0]000(\d{5})$")[0].fillna("").to_numpy(str)
    matches = {}
    for station, place in zip(stations.index, on_sphere(stations["lon"], stations["lat"]), strict=True):
        km = np.linalg.norm(positions - place, axis=1)
        numbered = (numbers == station[:5]) & (km <= SAME_NUMBER_KM)
        candidates = np.flatnonzero(numbered if numbered.any() else km <= SAME_PLACE_KM)
        if len(candidates):
            best = candidates[km[candidates].argmin()]
            matches[station] = (sites["station"].iloc[best], round(float(km[best]), 1))
    return pd.DataFrame(list(matches.values()), list(matches), ["gauge", "gauge_km"])


def daily_rain(client: Client, gauges: pd.Series) -> dict[str, pd.Series]:
    """Rain by date for each station in the index of `gauges`, without the values copied from GSOD."""
    store = Store(client, SERVICE)

    def one(gauge: str) -> pd.Series | None:
        try:
            return store.download(f"{gauge}.dly", f"all/{gauge}.dly", _read_rain, optional=True)
        except Absent:
            return None

    rains = zip(gauges.index, store.each(one, list(gauges)), strict=True)
    return {station: rain for station, rain in rains if rain is not None}


def _read_list(path: Path) -> pd.DataFrame:
    sites = read_ghcn_sites(path)
    if sites is None or not path.read_bytes().endswith(b"\n"):
        raise Broken("the reply is not the whole station list")
    return sites.dropna(subset=["lon", "lat"])


def _read_rain(path: Path) -> pd.Series | None:
    text = path.read_text(encoding="ascii")
    lines = text.splitlines()
    if not (is_ghcn(text) and (text.endswith("\n") or len(lines[-1]) == _LINE_LENGTH)):
        raise Broken("the reply is not a whole .dly file")
    # A day is five digits and three flags. Source S is GSOD again; s is China's own record.
    own = [
        line[:21] + re.sub(".{8}", lambda day: "-9999   " if day[0][-1] == "S" else day[0], line[21:])
        for line in lines
        if line[17:21] == "PRCP"
    ]
    if not own:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch) / path.name).write_text("\n".join(own), encoding="ascii")
        days = read_ghcn(file)
    return days.set_index("date")["precip"] if len(days) else None
