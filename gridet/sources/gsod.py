"""NOAA's Global Summary of the Day: the list of stations, and their daily weather."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv
from scipy.spatial import KDTree

from gridet.physics.sphere import on_sphere
from gridet.sources.area import Area
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.service import Absent, Broken, Service, SourceError, Years
from gridet.tables.services.noaa import read_gsod
from gridet.variables import WEATHER

TERMS = (
    "NOAA; free for research, education and non-commercial use. Under WMO Resolution 40, data from outside "
    "the United States, and products derived from them, may not be passed on or re-exported commercially."
)
WITHOUT_STATIONS = "--gridded needs no stations."
SERVICE = Service(
    "gsod",
    "NOAA GSOD",
    TERMS,
    connections=8,
    way_around=f"--exclude STATION leaves one station out. {WITHOUT_STATIONS}",
    credit="NOAA National Centers for Environmental Information, Global Summary of the Day. "
    + TERMS.replace("NOAA; free", "Free"),
)
HISTORY = Service("isd", "NOAA's station list", TERMS, way_around=WITHOUT_STATIONS)
YEARS, LAST_DAY = (1929, 2025), pd.Timestamp("2025-08-31")
LIST_BYTES, YEAR_BYTES = 2.9e6, 90e3
SHORTEST_RECORD = 3 * 365
# If this many files in a row are absent, the service is at fault.
TOO_MANY_ABSENT = 10
_MARKS = csv.ConvertOptions(
    include_columns=["PRCP_ATTRIBUTES", "FRSHTT"],
    column_types={"PRCP_ATTRIBUTES": "string", "FRSHTT": "string"},
)
_WEATHER_DIGITS = re.compile("[01]+")
_DOUBTFUL_NAME = r"BOGUS|APPROXIMATE LOCALE|\(\?\)\s*$"


def least_days(years: Years) -> float:
    """The days that a station needs. A shorter record says little of its place, and distorts trends."""
    return min(SHORTEST_RECORD, len(calendar(years)) / 2)


def calendar(years: Years) -> pd.DatetimeIndex:
    return pd.date_range(f"{years[0]}-01-01", min(pd.Timestamp(f"{years[1]}-12-31"), LAST_DAY), unit="s")


def find_stations(client: Client, area: Area, years: Years) -> pd.DataFrame:
    """The stations near the area in those years, by id. `dropped` says why one should not be used."""
    listed = Store(client, HISTORY).download("isd-history.csv", "isd-history.csv", _read_list)
    days = calendar(years)
    listed = listed.assign(
        first=listed["first"].clip(lower=days[0]), last=listed["last"].clip(upper=days[-1])
    )
    listed = listed[listed["first"] <= listed["last"]]
    near = listed[
        area.km_from(listed["lon"].to_numpy(), listed["lat"].to_numpy()) <= client.settings.margin_km
    ]
    length = (near["last"] - near["first"]).dt.days + 1
    dropped = pd.Series("", near.index)
    dropped[length < least_days(years)] = "its record is too short"
    dropped[near["name"].str.contains(_DOUBTFUL_NAME)] = "NOAA doubts its place"
    dropped[near.index.isin(client.settings.exclude)] = "it is left out by --exclude"
    by_length = near.loc[length[dropped == ""].sort_values(ascending=False, kind="stable").index]
    crowded = by_length.index[~_thinned(by_length, client.settings.max_stations)]
    dropped[crowded] = "a longer record lies near it, in a network over --max-stations"
    return near.assign(dropped=dropped)


def daily_records(client: Client, stations: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each station's days in gridet's units, with NOAA's rain `flag` and whether rain was `seen`."""
    store = Store(client, SERVICE)
    files = [
        (str(station), year)
        for station, first, last in zip(stations.index, stations["first"], stations["last"], strict=True)
        for year in range(first.year, last.year + 1)
    ]

    def one(file: tuple[str, int]) -> pd.DataFrame | None:
        station, year = file
        try:
            return store.download(
                f"{station}-{year}.csv",
                f"{year}/{station}.csv",
                lambda path: _read_year(path, *file),
                optional=True,
            )
        except Absent:
            return None

    found: dict[str, list[pd.DataFrame]] = {}
    for (station, _), days in zip(files, store.each(one, files), strict=True):
        if days is not None:
            found.setdefault(station, []).append(days)
    if not found and len(files) >= TOO_MANY_ABSENT:
        raise SourceError(
            f"{SERVICE.title} has none of the {len(files)} files that its station list promises.",
            "Its address has probably changed: give the new one with --address gsod=URL.",
        )
    return {station: pd.concat(years) for station, years in found.items()}


def _read_list(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="latin-1")
    if not table["END"].iloc[-1:].str.fullmatch(r"\d{8}").any():
        raise Broken("the list is cut short")
    numbers = table[["LON", "LAT", "ELEV(M)"]].apply(pd.to_numeric, errors="coerce")
    dates = table[["BEGIN", "END"]].apply(pd.to_datetime, format="%Y%m%d", errors="coerce")
    listed = pd.DataFrame(
        {
            "station": table["USAF"] + table["WBAN"],
            "name": table["STATION NAME"],
            "lon": numbers["LON"],
            "lat": numbers["LAT"],
            "elevation": numbers["ELEV(M)"].where(numbers["ELEV(M)"] > -450),
            "first": dates["BEGIN"],
            "last": dates["END"],
        }
    )
    placed = (listed["lon"].abs() <= 180) & (listed["lat"].abs() <= 90) & listed[["lon", "lat"]].any(axis=1)
    usable = placed & listed["station"].str.fullmatch(r"[0-9A-Z]{11}")
    return listed[usable].drop_duplicates("station").set_index("station")


def _read_year(path: Path, station: str, year: int) -> pd.DataFrame | None:
    marks = csv.read_csv(path, csv.ReadOptions(use_threads=False), convert_options=_MARKS).to_pydict()
    if not marks["FRSHTT"]:
        return None
    days = read_gsod(path)
    unclosed = path.read_bytes().count(b'"') % 2
    if unclosed or not all(map(_WEATHER_DIGITS.fullmatch, marks["FRSHTT"])):
        raise Broken("the file is cut short")
    dates = pd.DatetimeIndex(days["date"])
    if (days["station"] != station).any() or (dates.year != year).any():
        raise Broken("the file is of another station or year")
    columns = {name: days[name].to_numpy(np.float32) for name in days if name in WEATHER}
    flags = [flag.strip() for flag in marks["PRCP_ATTRIBUTES"]]
    # The digits stand for fog, rain, snow, hail, thunder and tornado.
    seen = np.array(["1" in digits[-5:-2] for digits in marks["FRSHTT"]])
    weather = pd.DataFrame({**columns, "flag": flags, "seen": seen}, dates)
    return weather if dates.is_unique else weather[~dates.duplicated()]


def _thinned(stations: pd.DataFrame, most: int) -> np.ndarray:
    """Which `stations` to keep so that at most `most` remain, evenly spread. Earlier rows are preferred."""
    kept, apart = np.ones(len(stations), bool), 5.0
    positions = on_sphere(stations["lon"].to_numpy(), stations["lat"].to_numpy())
    while kept.sum() > most:
        kept[:] = True
        for station, neighbours in enumerate(KDTree(positions).query_ball_point(positions, apart)):
            if kept[station]:
                kept[[other for other in neighbours if other > station]] = False
        apart *= 1.2
    return kept
