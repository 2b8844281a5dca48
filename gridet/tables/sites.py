"""Tables with one row a site: stations, towers or points."""

from collections import Counter
from pathlib import Path

import pandas as pd

from gridet.errors import InputError
from gridet.tables.aliases import STATION_NAMES, parse_heading
from gridet.tables.columns import find_heading, match_columns, named_columns
from gridet.tables.converting import Converter
from gridet.tables.land import read_land
from gridet.tables.services.noaa import read_ghcn_sites
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.delimited import sheets_of_one
from gridet.tables.sheets.opening import WORKBOOKS
from gridet.tables.sheets.sheet import FrameSheet, Sheet, rows_where, select_rows
from gridet.tables.values import numbers_in, station_ids, usual_mark
from gridet.variables import LAND, PLACE
from gridet.wording import listing

# The labels of rows of totals. Unlike in dated tables, Max and Min are left out, since places have those
# names.
_TOTALS = r"(?:grand )?(?:totals?|sum|summe|mean|average|合计|总计|平均):?"


def read_places(path: Path | str | pd.DataFrame, settings: TableSettings | None = None) -> pd.DataFrame:
    """One row a place: station, lon, lat and elevation (NaN if not given). Without ids, rows are numbered."""
    places = read_sites(path, settings or TableSettings()).reindex(columns=["station", *PLACE])
    if lacking := places["station"][places["lon"].isna() | places["lat"].isna()].tolist():
        where = "The table" if isinstance(path, pd.DataFrame) else path
        raise InputError(f"{where}: there is no lon or no lat for {listing(lacking)}. Fill it in.")
    return places


def read_sites(source: Path | str | pd.DataFrame, settings: TableSettings) -> pd.DataFrame:
    """As `read_places`, with each site's `name`, `wind_height` and land where the table has them."""
    if isinstance(source, pd.DataFrame):
        return sites_in(FrameSheet(source), settings)
    if Path(source).suffix.lower() not in WORKBOOKS and (sites := read_ghcn_sites(Path(source))) is not None:
        return sites
    sheets = sheets_of_one(source, settings)
    return sites_in(next((sheet for sheet in sheets if has_places(sheet, settings)), sheets[0]), settings)


def _place_names(sheet: Sheet, settings: TableSettings) -> dict[str, str]:
    """The names that users gave, and a GIS export's x and y where there are no others."""
    named = {name: heading for name, heading in settings.column.items() if name in ("station", *PLACE, *LAND)}
    meanings = {parse_heading(name).meaning for name in sheet.names}
    axes = {} if {"lon", "lat"} & meanings else {"lon": "x", "lat": "y"}
    return axes | named_columns(settings.model_copy(update={"column": named}))


def has_places(sheet: Sheet, settings: TableSettings) -> bool:
    """Whether the sheet has a longitude and a latitude."""
    return len(match_columns(sheet, _place_names(sheet, settings), ["lon", "lat"])) == 2


def sites_in(sheet: Sheet, settings: TableSettings) -> pd.DataFrame:
    """The sheet's sites, as `read_sites` gives them."""
    columns = match_columns(sheet, _place_names(sheet, settings), ["station", *PLACE, "wind_height"])
    if "lon" not in columns or "lat" not in columns:
        raise InputError(
            f"{sheet.label} needs the columns lon and lat, but has {listing(sheet.names, 12)}. Rename them, "
            "or give --column lon=NAME --column lat=NAME."
        )
    labels = {"station": columns.pop("station").index} if "station" in columns else {}
    names = [index for name in STATION_NAMES.split() for index in find_heading(sheet, name)]
    labels |= {"name": names[0]} if names else {}
    types = {column.index: "float64" for column in columns.values()}
    land = match_columns(sheet, _place_names(sheet, settings), LAND)
    texts = [*labels.values(), *(column.index for column in land.values())]
    cells = sheet.cells(types | dict.fromkeys(texts, "text"))
    if "station" in labels:
        cells = select_rows(cells, ~rows_where(cells[labels["station"]], _TOTALS))
    usual = usual_mark({index: cells[index] for index in types}, settings)
    values = {
        name: numbers_in(sheet, column.index, cells[column.index], name, settings, usual)
        for name, column in columns.items()
    }
    sites = pd.DataFrame(
        Converter(sheet.label, settings).places(values, columns) | read_land(sheet, land, cells, Counter())
    )
    for name, index in labels.items():
        sites[name] = pd.Series(station_ids(cells[index])).astype("str")
    sites = sites.dropna(subset=["lon", "lat"], how="all")
    if "station" not in sites:
        sites["station"] = [str(number + 1) for number in range(len(sites))]
    sites = sites.drop_duplicates(["station", *columns], ignore_index=True)
    for faulty, fault in [
        (sites["station"] == "", "has no id. Fill it in"),
        (sites["station"].duplicated(), "is listed at two places. Keep one"),
    ]:
        if faulty.any():
            site = sites[faulty].iloc[0]
            raise InputError(
                f"{sheet.label}: the site '{site['station']}' at {site['lon']:g}, {site['lat']:g} {fault}."
            )
    if sites.empty:
        raise InputError(f"{sheet.label}: no row has a lon and a lat.")
    return sites
