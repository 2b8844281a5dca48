"""NOAA's Synoptic Summary of the Day, version 2, which follows GSOD."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.sources import gsod, recent
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.matching import match_sites, number_in_id
from gridet.sources.service import Broken, Service, SourceError, Years

STAND_IN = "NASA POWER stands in, brought to each station's level."
SERVICE = Service(
    "ssod",
    "NOAA SSOD",
    "NOAA; take GSOD's terms to hold for it too.",
    connections=8,
    credit="NOAA National Centers for Environmental Information, Synoptic Summary of the Day, version 2.",
    stand_in=STAND_IN,
)
SITES = Service("ghcnh", "NOAA's list of SSOD stations", SERVICE.terms, stand_in=STAND_IN)
# From this year until GSOD ends, both are taken, to measure the step between them.
FIRST_SHARED = 2023
LIST_BYTES, YEAR_BYTES = 3e6, 57e3
MISSING = -999
# SSOD's names for gridet's variables. Their units need no conversion.
COLUMNS = {
    "total_precipitation": "precip",
    "mean_temperature": "tmean",
    "max_temperature": "tmax",
    "min_temperature": "tmin",
    "mean_dew_point_temperature": "dewpoint",
    "mean_wind_speed": "wind",
    "mean_station_level_pressure": "pressure",
}
_LIST_COLUMNS = {"GHCN_ID": 0, "LATITUDE": 1, "LONGITUDE": 2, "WMO_ID": 8}
# GSOD's six digits, or the words or codes of a report.
_RAIN_SEEN = r"(?i)^[01](?:1[01]{2}|[01]1[01]|[01]{2}1)[01]{2}$|RA|DZ|SN|drizzle|hail"


def daily_records(client: Client, stations: pd.DataFrame, years: Years) -> dict[str, pd.DataFrame]:
    """As `gsod.daily_records`, for those of GSOD's `stations` that SSOD carries on."""
    name = "ghcnh-station-list.csv"
    sites = Store(client, SITES).download_if_there(name, name, _read_list, until=gsod.LAST_DAY)
    if sites is None:
        client.give_up(SITES, SourceError(f"{SITES.title} is not at its address."))
        return {}
    store, ids = Store(client, SERVICE), match_sites(stations, sites)["site"]
    files = [(station, year) for station in ids.index for year in range(years[0], years[1] + 1)]

    def one(file: tuple[str, int]) -> pd.DataFrame | None:
        site, year = ids[file[0]], file[1]
        name = f"SSOD_{site}_{year}.csv"
        return store.download_if_there(
            name, f"{year}/csv/{name}", lambda path: _read_year(path, site, year), until=recent.end_of(year)
        )

    found: dict[str, list[pd.DataFrame]] = {}
    for (station, _), days in zip(files, store.each(one, files), strict=True):
        if days is not None and len(days):
            found.setdefault(station, []).append(days)
    return {station: pd.concat(parts) for station, parts in found.items()}


def _read_list(path: Path) -> pd.DataFrame:
    """SSOD's list of stations, which has been published both with a header and without one."""
    with path.open(encoding="latin-1", newline="") as file:
        rows = pd.DataFrame(csv.reader(file), dtype="str").fillna("").map(str.strip)
    header = list(rows.iloc[0].str.upper())
    rows = rows.reindex(columns=range(max(len(header), 9)), fill_value="")
    ids, lat, lon, number = (
        rows[header.index(name) if name in header else usual] for name, usual in _LIST_COLUMNS.items()
    )
    sites = pd.DataFrame(
        {
            "station": ids,
            "lon": pd.to_numeric(lon, errors="coerce"),
            "lat": pd.to_numeric(lat, errors="coerce"),
            "number": number.str.zfill(5).where(number.str.fullmatch(r"\d{4,5}"), number_in_id(ids)),
        }
    )
    sites = sites[ids.str.fullmatch(r"[\w-]{11}") & (sites["lon"].abs() <= 180) & (sites["lat"].abs() <= 90)]
    if sites.empty:
        raise Broken("the reply is not the station list")
    return sites


def _read_year(path: Path, site: str, year: int) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="latin-1", index_col=False)
    dates = pd.DatetimeIndex(pd.to_datetime(table["DATE"].str[:10], format="%Y-%m-%d")).as_unit("s")
    lines = path.read_bytes().splitlines()
    if lines[-1].count(b",") < lines[0].count(b","):
        raise Broken("the file is cut short")
    if (table["STATION"] != site).any() or (dates.year != year).any():
        raise Broken("the file is of another station or year")
    numbers = table[list(COLUMNS)].apply(pd.to_numeric, errors="coerce").astype(np.float32)
    days = numbers.where(numbers > MISSING).rename(columns=COLUMNS)
    flag = _as_gsod_flags(table["total_precipitation_Measurement_Code"].str.strip())
    days = days.assign(
        precip=days["precip"].mask(flag.isin(["H", "I"])),
        flag=flag,
        seen=table["observed_pres_wx"].str.strip().str.contains(_RAIN_SEEN),
    )
    return days.set_axis(dates)[~dates.duplicated()]


def _as_gsod_flags(codes: pd.Series) -> pd.Series:
    """SSOD's rain codes as GSOD's flags. A count of hourly reports becomes quarters of a day."""
    quarters = (pd.to_numeric(codes, errors="coerce").where(lambda hours: hours > 0) / 6).round().clip(1, 4)
    return quarters.map(dict(enumerate("ABCD", 1))).fillna(codes).astype("str")
