"""NOAA's GHCN-Daily: rain as national services measured it."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.matching import match_sites, number_in_id
from gridet.sources.service import Absent, Broken, Service, SourceError
from gridet.tables.services.noaa import is_ghcn, read_ghcn, read_ghcn_sites

SERVICE = Service(
    "ghcn",
    "NOAA GHCN-Daily",
    "NOAA; CC0, though NOAA repeats the WMO Resolution 40 notice for data from abroad.",
    credit="NOAA National Centers for Environmental Information, GHCN-Daily.",
    stand_in="GSOD's rain stands in.",
)
# NOAA's copy on Amazon's servers has another layout, and can be months behind.
COPY = replace(SERVICE, key="ghcn_copy")
LIST_BYTES, STATION_BYTES = 11e6, 1e6
# The source flags of values taken from GSOD and SSOD. Lower-case s is China's own record.
COPIED = ("S", "2")
_LINE_LENGTH = 269

Result = TypeVar("Result")


def match_gauges(client: Client, stations: pd.DataFrame) -> pd.DataFrame:
    """For stations that have one: the `gauge` of the same WMO number or place, and its `gauge_km`."""
    name = "ghcnd-stations.txt"
    sites = _from_either(client, lambda store: store.download(name, name, _read_list))
    sites = sites[sites["station"].str[2] != "1"]  # volunteers' gauges, which are never GSOD stations
    matches = match_sites(stations, sites.assign(number=number_in_id(sites["station"])))
    return matches.set_axis(["gauge", "gauge_km"], axis=1)


def daily_rain(client: Client, gauges: pd.Series, until: pd.Timestamp | None = None) -> dict[str, pd.Series]:
    """Rain by date for each station in the index of `gauges`, without the values copied from GSOD or SSOD."""

    def one(gauge: str) -> pd.Series | None:
        def download(store: Store) -> pd.Series | None:
            folder, name = (
                ("csv/by_station", f"{gauge}.csv") if store.service is COPY else ("all", f"{gauge}.dly")
            )
            return store.download(name, f"{folder}/{name}", _read_rain, optional=True, until=until)

        try:
            return _from_either(client, download)
        except SourceError as error:
            if not isinstance(error, Absent):
                client.give_up(SERVICE, error)
            return None

    rains = zip(gauges.index, Store(client, SERVICE).each(one, list(gauges)), strict=True)
    return {station: rain for station, rain in rains if rain is not None}


def _from_either(client: Client, get: Callable[[Store], Result]) -> Result:
    try:
        return get(Store(client, SERVICE))
    except Absent:
        raise
    except SourceError as error:
        try:
            return get(Store(client, COPY))
        except SourceError:
            raise error from None


def _read_list(path: Path) -> pd.DataFrame:
    sites = read_ghcn_sites(path)
    if sites is None or not path.read_bytes().endswith(b"\n"):
        raise Broken("the reply is not the whole station list")
    return sites.dropna(subset=["lon", "lat"])


def _read_rain(path: Path) -> pd.Series | None:
    text = path.read_text(encoding="ascii")
    lines = text.splitlines()
    if not (is_ghcn(text) and (text.endswith("\n") or len(lines[-1]) == _LINE_LENGTH)):
        raise Broken("the reply is not a station's whole file")
    if path.suffix == ".csv":
        rows = ((line, line.split(",")) for line in lines)
        own = [line for line, fields in rows if fields[2] == "PRCP" and fields[6] not in COPIED]
    else:  # a day is five digits and three flags
        own = [
            line[:21] + re.sub(".{8}", lambda day: "-9999   " if day[0][-1] in COPIED else day[0], line[21:])
            for line in lines
            if line[17:21] == "PRCP"
        ]
    if not own:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch) / path.name).write_text("\n".join(own), encoding="ascii")
        days = read_ghcn(file)
    return days.set_index("date")["precip"] if len(days) else None
