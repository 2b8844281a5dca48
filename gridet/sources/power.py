"""NASA POWER: daily satellite radiation and reanalysis weather at a point."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from gridet.sources import recent
from gridet.sources.area import wrapped
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.service import Broken, Service, Years, overlap
from gridet.units import conversion

SERVICE = Service(
    "power",
    "NASA POWER",
    "CC BY 4.0; credit NASA Langley Research Center's POWER project.",
    stand_in="Rain goes unchecked and its gaps unfilled, and radiation is estimated. Fetch again later.",
    credit="NASA Langley Research Center's Prediction Of Worldwide Energy Resources (POWER) project. "
    "CC BY 4.0.",
)
YEARS, FIRST_RADIATION, FIRST_CERES = (1981, 9999), 1984, 2001
LON_STEP, LAT_STEP = 0.625, 0.5
# Parameter: gridet's variable, and the unit that the reply must state.
PARAMETERS = {
    "PRECTOTCORR": ("precip", "mm/day"),
    "T2M": ("tmean", "C"),
    "T2M_MAX": ("tmax", "C"),
    "T2M_MIN": ("tmin", "C"),
    "T2MDEW": ("dewpoint", "C"),
    "WS10M": ("wind", "m/s"),
    "PS": ("pressure", "kPa"),
    "ALLSKY_SFC_SW_DWN": ("radiation", "MJ/m^2/day"),
}
YEAR_BYTES = 17 * 365 * len(PARAMETERS)
MOST_MISSING = 0.1

Cell = tuple[float, float]


class Point(NamedTuple):
    """`elevation` is the mean height of the model's cell, which temperature and pressure refer to."""

    days: pd.DataFrame
    elevation: float


def cell_of(lon: float, lat: float) -> Cell:
    """The centre of the reanalysis cell. NASA asks that no cell be requested twice."""
    return float(wrapped(round(lon / LON_STEP) * LON_STEP)), round(lat / LAT_STEP) * LAT_STEP


def daily_points(client: Client, cells: Iterable[Cell], years: Years) -> dict[Cell, Point]:
    store, distinct = Store(client, SERVICE), list(dict.fromkeys(cells))

    # The years that may still be revised are asked for apart, so that only they are fetched again.
    settled = recent.last_settled_year()
    spans = [span for part in ((0, settled), (settled + 1, 9999)) if (span := overlap(years, part))]

    def one(cell: Cell) -> Point:
        parts = [during(cell, span) for span in spans]
        return parts[0]._replace(days=pd.concat(part.days for part in parts))

    def during(cell: Cell, span: Years) -> Point:
        days = recent.calendar(span)
        query = {
            "parameters": ",".join(PARAMETERS),
            "community": "AG",
            "longitude": cell[0],
            "latitude": cell[1],
            "start": f"{days[0]:%Y%m%d}",
            "end": f"{days[-1]:%Y%m%d}",
            "format": "JSON",
            "time-standard": "UTC",  # as GSOD's days
        }
        name = f"point_{cell[0]}_{cell[1]}_{span[0]}-{span[1]}.json"
        location = f"temporal/daily/point?{urlencode(query)}"
        return store.download(name, location, lambda path: _whole(read_point(path), days), until=days[-1])

    return dict(zip(distinct, store.each(one, distinct), strict=True))


def read_point(path: Path) -> Point:
    reply = json.loads(path.read_bytes())
    columns = {}
    dates: list[str] = []
    for parameter, values in reply["properties"]["parameter"].items():
        name, unit = PARAMETERS[parameter]
        if reply["parameters"][parameter]["units"] != unit:
            raise Broken(f"{parameter} is not in {unit}")
        if dates and dates != list(values):
            raise Broken("its parameters have different days")
        dates, numbers = list(values), np.array(list(values.values()), float)
        numbers[numbers == reply["header"]["fill_value"]] = np.nan
        columns[name] = conversion(unit, name).apply(numbers) if name == "pressure" else numbers
    days = pd.DataFrame(columns, pd.to_datetime(dates, format="%Y%m%d").as_unit("s"), dtype=np.float32)
    return Point(days, float(reply["geometry"]["coordinates"][2]))


def _whole(point: Point, asked: pd.DatetimeIndex) -> Point:
    """`point`, unless its reply lacks days or many values. Only provisional days may be lacking."""
    settled = int((asked < recent.first_provisional()).sum())
    if not point.days.index.equals(asked[: max(len(point.days), settled)]):
        raise Broken("the reply covers other days than were asked for")
    for parameter, (name, _) in PARAMETERS.items():
        due = point.days[name].iloc[:settled][str(FIRST_RADIATION) if name == "radiation" else None :]
        if due.isna().sum() > MOST_MISSING * len(due):
            raise Broken(f"{parameter} is largely missing")
    return point
