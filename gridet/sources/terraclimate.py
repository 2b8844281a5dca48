"""TerraClimate's actual ET and mean rain, cut to the region by its THREDDS server."""

from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import pandas as pd
import xarray as xr

from gridet.sources.area import Box
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.layers import joined, months_in
from gridet.sources.service import Broken, Service, Years, span_text

SERVICE = Service(
    "terraclimate", "TerraClimate", "CC0.", connections=2, credit="TerraClimate, Climatology Lab. CC0."
)
YEARS, NORMAL_YEARS = (1950, 2025), (1991, 2020)
PAD, LARGEST_REPLY, MOST_YEARS = 0.15, 5e7, 5


def year_bytes(box: Box) -> float:
    return box.padded(PAD).square_degrees * 24**2 * 12 * 4


def monthly_et(client: Client, box: Box, years: Years) -> xr.Dataset:
    """Lazy `aet` in mm a month."""
    attrs = {"title": "TerraClimate actual evapotranspiration", "license": SERVICE.terms}
    return xr.Dataset({"aet": _monthly(client, "aet", box, years)}, attrs=attrs)


def rain_normals(client: Client, box: Box) -> xr.Dataset:
    """`precip` in mm as (month, y, x): the mean of each calendar month in `NORMAL_YEARS`."""
    rain = _monthly(client, "ppt", box, NORMAL_YEARS)
    count = NORMAL_YEARS[1] - NORMAL_YEARS[0] + 1
    total = sum(rain[12 * year : 12 * year + 12].to_numpy() for year in range(count))
    normals = rain[:12].copy(data=total / count).rename(time="month").assign_coords(month=range(1, 13))
    normals.attrs = {"long_name": "mean rain of the calendar month", "units": "mm"}
    attrs = {"title": f"TerraClimate rain normals, {span_text(NORMAL_YEARS)}", "license": SERVICE.terms}
    return xr.Dataset({"precip": normals}, attrs=attrs)


def _monthly(client: Client, variable: str, box: Box, years: Years) -> xr.DataArray:
    dataset = f"agg_terraclimate_{variable}_1950_CurrentYear_GLOBE.nc"
    store, step = Store(client, SERVICE), int(min(max(LARGEST_REPLY // year_bytes(box), 1), MOST_YEARS))

    def one(piece: Box, first: int) -> Path:
        last = min(first + step - 1, years[1])
        edges = {edge: f"{degrees:.3f}" for edge, degrees in piece._asdict().items()}
        period = {"time_start": f"{first}-01-01T00:00:00Z", "time_end": f"{last}-12-01T00:00:00Z"}
        query = {"var": variable, **edges, "horizStride": 1, **period, "timeStride": 1, "accept": "netcdf"}

        def read(path: Path) -> None:
            # The server cuts a period short without a word.
            months = months_in(path, variable)
            if list(months) != list(pd.date_range(f"{first}-01", f"{last}-12", freq="MS")):
                raise Broken(f"it sent {len(months)} months for {first}-{last}")

        name = f"{variable}_{'_'.join(edges.values())}_{first}-{last}.nc"
        store.download(name, f"{dataset}?{urlencode(query | {'addLatLon': 'true'})}", read)
        return store.folder / name

    starts = range(years[0], years[1] + 1, step)
    files = {
        shift: list(store.each(partial(one, piece), starts)) for piece, shift in box.padded(PAD).pieces()
    }
    return joined(files, variable)
