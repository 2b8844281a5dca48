"""GLDAS Noah's monthly ET at 0.25 degree, cut to the region by Earthdata's OPeNDAP server."""

import math
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import xarray as xr

from gridet.sources import recent
from gridet.sources.area import Box
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.earthdata import Login
from gridet.sources.layers import joined, months_in
from gridet.sources.service import Absent, Broken, Service, SourceError, Years, overlap

SERVICE = Service("gldas", "GLDAS Noah", "NASA; open, with an Earthdata login.")
VARIABLE = "Evap_tavg"
# The versions have different forcing, so they are never joined.
VERSIONS = {"2.0": ("C1233767569-GES_DISC", (1948, 2014)), "2.1": ("C1342986036-GES_DISC", (2000, 9999))}
STEP, SOUTH, ROWS, COLUMNS, PAD = 0.25, -60, 600, 1440, 0.5
# Months come out three or four months late, so the newest may be absent.
LONGEST_LAG = pd.DateOffset(months=8)


def spans(years: Years) -> dict[str, Years]:
    return {version: span for version, (_, offered) in VERSIONS.items() if (span := overlap(years, offered))}


def year_bytes(box: Box) -> float:
    return 12 * (30e3 + 4 * box.padded(PAD).square_degrees / STEP**2)


def monthly_et(client: Client, login: Login, box: Box, version: str, years: Years) -> xr.Dataset:
    """Lazy `Evap_tavg` in kg m-2 s-1."""
    if box.north <= SOUTH:
        raise SourceError(f"{SERVICE.title} ends at 60 degrees south.")
    store, headers = Store(client, SERVICE), login.headers(client)

    def one(piece: Box, month: pd.Timestamp) -> Path | None:
        rows = _indices(piece.south - SOUTH, piece.north - SOUTH, ROWS)
        columns = _indices(piece.west + 180, piece.east + 180, COLUMNS)
        granule = f"GLDAS_NOAH025_M.A{month:%Y%m}.0{version.replace('.', '')}.nc4"
        constraint = quote(f"/{VARIABLE}[0][{rows}][{columns}];/lat[{rows}];/lon[{columns}];/time", safe="")
        collection = f"collections/{VERSIONS[version][0]}/granules/GLDAS_NOAH025_M.{version}"

        def read(path: Path) -> None:
            if list(months_in(path, VARIABLE)) != [month]:
                raise Broken("the file is of another month")

        name = f"{rows}_{columns}_{granule}".replace(":", "-")
        location = f"{collection}%3A{granule}.dap.nc4?dap4.ce={constraint}"
        try:
            late = month > recent.now() - LONGEST_LAG
            store.download(name, location, read, headers=headers, optional=late)
        except Absent:
            return None
        return store.folder / name

    months = list(recent.months(years))
    files = {
        shift: list(filter(None, store.each(partial(one, piece), months)))
        for piece, shift in box.padded(PAD).pieces()
    }
    if not all(files.values()):
        raise SourceError(f"{SERVICE.title} has not published these months yet.")
    attrs = {"title": f"GLDAS {version} Noah evapotranspiration", "license": SERVICE.terms}
    return xr.Dataset({VARIABLE: joined(files, VARIABLE)}, attrs=attrs)


def _indices(low: float, high: float, count: int) -> str:
    """A range of at least two cells. Both ends count."""
    first = min(max(math.floor(low / STEP), 0), count - 2)
    return f"{first}:{min(max(math.ceil(high / STEP) - 1, first + 1), count - 1)}"
