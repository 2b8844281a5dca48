"""Where stations are: from their own rows, a table of sites, or settings."""

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.tables.settings import TableSettings
from gridet.tables.spellings import loose_id
from gridet.variables import LAND, PLACE, VARIABLES
from gridet.wording import listing


def check_places(columns: dict[str, np.ndarray], headings: dict[str, str], where: str) -> None:
    """Refuse places that are not on Earth, and bring longitudes of 180 to 360 into -180 to 180."""
    low, high = (
        {name: extreme.reduce(columns[name], initial=np.nan) for name in PLACE if name in columns}
        for extreme in (np.fmin, np.fmax)
    )
    reach = {name: max(-low[name], high[name]) for name in low}
    if 90 < reach.get("lat", 0) <= 360 and reach.get("lon", np.nan) <= 90:
        raise InputError(
            f"{where}: '{headings['lat']}' reaches {reach['lat']:g}, so longitude and latitude look swapped. "
            f"Swap their names, or give --column 'lon={headings['lat']}' --column 'lat={headings['lon']}'."
        )
    for name in low:
        least, most = VARIABLES[name].low, 360 if name == "lon" else VARIABLES[name].high
        if low[name] < least or high[name] > most:
            fix = (
                "Give metres, or name the unit, as in --unit elevation=ft"
                if name == "elevation"
                else "Give decimal degrees (WGS84), not metres, nor degrees and minutes run together"
            )
            value = low[name] if low[name] < least else high[name]
            raise InputError(
                f"{where}: '{headings[name]}' holds {value:g}, outside {least:g} to {most:g}. {fix}."
            )
    if high.get("lon", 0) > 180:
        columns["lon"] = np.where(columns["lon"] > 180, np.round(columns["lon"] - 360, 8), columns["lon"])


def site_rows(sites: pd.DataFrame, stations: pd.Index) -> pd.DataFrame:
    """The row of `sites` for each station, by its id, else its id written loosely, else the site's name."""
    rows = np.full(len(stations), -1)
    for key, form in [("station", str), ("station", loose_id), ("name", loose_id)]:
        if key in sites:
            keys = sites[key].map(form).reset_index(drop=True).drop_duplicates(keep=False)
            found = stations.map(form).map(dict(zip(keys, keys.index, strict=True))).to_numpy(float)
            rows = np.where((rows < 0) & np.isfinite(found), found, rows).astype(int)
    return sites.reset_index(drop=True).reindex(rows)


def stated_places(sites: pd.DataFrame | None, stations: pd.Categorical) -> dict[str, np.ndarray]:
    """Each row's place from the `sites` above a header: by id, or else the one place of the one station."""
    if sites is None:
        return {}
    if len(sites) > 1 or len(stations.categories) > 1:
        sites = site_rows(sites, stations.categories)
    given = [name for name in PLACE if name in sites and sites[name].notna().any()]
    return {name: sites[name].to_numpy(float)[stations.codes] for name in given}


def add_places(
    columns: dict[str, np.ndarray],
    stations: pd.Categorical,
    sites: pd.DataFrame | None,
    settings: TableSettings,
) -> None:
    """Put into `columns` what the sites and the settings give. They replace the table's own places."""
    rows = None if sites is None else site_rows(sites, stations.categories)
    for name in (*PLACE, "wind_height", *LAND):
        kind = np.float32 if name == "wind_height" else np.float64
        if rows is not None and name in rows and rows[name].notna().any():
            given = rows[name].to_numpy(kind)[stations.codes]
            columns[name] = np.where(np.isnan(given), columns.get(name, kind("nan")), given)
        value = getattr(settings, name, None)
        if name == "wind_height" and name in columns and value is not None:
            columns[name] = np.nan_to_num(columns[name], nan=value)
        elif value is not None:
            columns[name] = np.full(
                len(stations), value - 360 if name == "lon" and value > 180 else value, kind
            )


def complete_places(table: pd.DataFrame, land: list[str], required: bool, where: str) -> None:
    """Fill gaps in the place, and in the columns `land`, from the station's other rows, in place."""
    for name in (*PLACE, "wind_height", *land):
        if name in table and table[name].hasnans:
            by_station = table[name].groupby(table["station"], observed=True)
            table[name] = by_station.ffill().fillna(by_station.transform("first"))
    lacking = [name for name in PLACE if name not in table or table[name].hasnans]
    if required and lacking:
        stations = table["station"][table.reindex(columns=lacking).isna().any(axis=1)].unique()
        raise InputError(
            f"{where}: there is no {' or '.join(lacking)} for station {listing(list(stations))}. Give lon, "
            "lat and elevation as columns, in a second table with --sites, or for one station with --lon, "
            "--lat and --elevation."
        )
