"""From a region and years to a folder of inputs."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from geopandas import GeoDataFrame

from gridet.config import parse_years
from gridet.output import write_geotiff, write_netcdf
from gridet.output.tables import write_csv
from gridet.publishing import publish
from gridet.sources import ndvi, power_grid, recent, terraclimate, worldcover
from gridet.sources.area import Area, Box
from gridet.sources.client import Client
from gridet.sources.copernicus import Heights
from gridet.sources.earthdata import Login
from gridet.sources.files import ACCOUNT, CONFIG, INPUT_FILES, PROVENANCE
from gridet.sources.outline import LonLat, Outline
from gridet.sources.planning import Plan, count_tiles, make_plan
from gridet.sources.provenance import earlier_settings, write_fetched_config, write_provenance
from gridet.sources.references import write_references
from gridet.sources.service import Years, span_text
from gridet.sources.settings import FetchSettings
from gridet.sources.weather import gather_weather

DEFAULT_FOLDER = Path("gridet-inputs")
EQUAL_AREA = "EPSG:6933"


@dataclass(frozen=True)
class Fetched:
    """`stations` is the daily table, and `checks` says what became of each station; grids have neither.

    `references` holds the files to compare with, by product. `failures` says, by source, what the fetch went
    on without. Months from `provisional_from` (YYYY-MM) may still be revised.
    """

    config: Path
    years: Years
    area_km2: float
    stations: pd.DataFrame
    checks: pd.DataFrame
    references: dict[str, list[Path]]
    failures: dict[str, str]
    notes: list[str]
    provisional_from: str | None


class _Weather(NamedTuple):
    """`box` holds the region and the places that the weather is of."""

    table: pd.DataFrame
    account: pd.DataFrame
    years: Years
    box: Box
    provisional: pd.Timestamp | None
    notes: list[str]


def plan(
    *,
    region: str | None = None,
    boundary: Path | str | GeoDataFrame | None = None,
    select: str | None = None,
    encoding: str | None = None,
    basin: LonLat | str | None = None,
    province: str | None = None,
    years: Years | str | int | None = None,
    **settings: Any,
) -> Plan:
    """What `fetch` would download, without using the network.

    Parameters
    ----------
    region
        A region known by name, such as "imsyrb".
    boundary, select, encoding
        Or your own polygons; which of them, as in "NAME=Ebro"; and the text encoding of a shapefile.
    basin, province
        Or the river basin around a point (lon, lat in degrees), a province, or the part that they share.
    years
        The first and the last, as in "1991-2020".
    **settings
        Fields of `FetchSettings`.
    """
    outline = Outline.of(region, boundary, select, basin, province, encoding)
    span = outline.default_years if years is None else parse_years(years)
    return make_plan(outline, span, FetchSettings.parse(settings))


def fetch(
    prepared: Plan | None = None,
    /,
    *,
    out: Path | str | None = None,
    on_step: Callable[[str], object] = str,
    **request: Any,
) -> Fetched:
    """Download all that `simulate` needs into `out`.

    Parameters
    ----------
    prepared, **request
        A plan, or the keywords of `plan`.
    out
        The folder for the inputs and their config. Default: gridet-inputs.
    on_step
        Called with the name of each step as it starts.
    """
    if prepared and request:
        raise TypeError("Give either a plan or its keywords, not both.")
    todo, folder = prepared or plan(**request), Path(out or DEFAULT_FOLDER)
    login = Login.find(todo.settings.addresses) if todo.settings.gldas else None
    with (
        publish(folder, "fetch", _expected(todo)) as stage,
        closing(Client(todo.settings)) as client,
    ):
        earlier_settings(folder)  # a broken config is refused before the downloads
        on_step("the outline")
        boundary = todo.outline.boundary(client)
        (stage / INPUT_FILES["boundary"]).write_text(boundary.to_json(), encoding="utf-8")
        area, km2 = Area.of(boundary), float(boundary.to_crs(EQUAL_AREA).area.iloc[0]) / 1e6
        count_tiles(area)

        on_step("heights")
        heights = Heights(client)
        write_geotiff(heights.over(area), stage / INPUT_FILES["dem"])

        on_step("weather")
        if todo.settings.gridded:
            weather = _write_grids(client, area, todo.years, stage)
        else:
            weather = _write_stations(client, area, todo.years, heights, stage)
        years, notes = weather.years, [*todo.outline.notes(km2), *weather.notes]
        if years != todo.years:
            notes.append(
                f"There is enough weather only in {span_text(years)}, so the config asks for those years."
            )
        provisional = weather.provisional and f"{weather.provisional:%Y-%m}"
        if provisional:
            notes.append(f"Months from {provisional} are provisional. A later fetch brings their revisions.")
        notes += _write_land(client, area, weather.box, years, stage, on_step)

        if todo.settings.terraclimate or login:
            on_step("ET to compare with")
        references = write_references(client, login, area.box, years, stage)
        failures = client.failures | references.failures
        write_fetched_config(stage, todo, years, earlier_settings(folder))
        facts = {
            "area_km2": round(km2),
            "provisional_from": provisional,
            "notes": notes,
            "failures": failures,
        }
        write_provenance(stage, todo, years, client.used, facts)
    files = {product: [folder / name for name in names] for product, names in references.files.items()}
    return Fetched(
        folder / CONFIG, years, km2, weather.table, weather.account, files, failures, notes, provisional
    )


def _expected(todo: Plan) -> list[str]:
    keys = {"boundary", *(download.input for download in todo.downloads)}
    inputs = [name for key, name in INPUT_FILES.items() if key in keys]
    return [*inputs, CONFIG, PROVENANCE] + [ACCOUNT] * (not todo.settings.gridded)


def _write_stations(client: Client, area: Area, years: Years, heights: Heights, stage: Path) -> _Weather:
    weather = gather_weather(client, area, years, heights)
    write_csv(weather.table, stage / INPUT_FILES["stations"], step="day", decimals=2)
    write_csv(weather.account, stage / ACCOUNT, decimals=2)
    used = weather.account[weather.account["used"]]
    box = area.box_with(used["lon"].to_numpy(), used["lat"].to_numpy())
    provisional = recent.first_provisional() if "provisional" in weather.table else None
    return _Weather(weather.table, weather.account, weather.years, box, provisional, weather.notes)


def _write_grids(client: Client, area: Area, years: Years, stage: Path) -> _Weather:
    grid = power_grid.write_weather(client, area, years, stage / INPUT_FILES["gridded_weather"])
    provisional = grid.provisional if grid.provisional <= grid.days[-1] else None
    return _Weather(
        pd.DataFrame(), pd.DataFrame(), (years[0], grid.days[-1].year), grid.box, provisional, grid.notes
    )


def _write_land(
    client: Client, area: Area, box: Box, years: Years, stage: Path, on_step: Callable[[str], object]
) -> list[str]:
    """NDVI, rain normals and land cover over `box`. Returns notes."""
    on_step("NDVI")
    with tempfile.TemporaryDirectory(dir=stage.parent, ignore_cleanup_errors=True) as scratch:
        greenness, notes = ndvi.monthly_ndvi(client, area, box, years, Path(scratch))
        write_netcdf(greenness, stage / INPUT_FILES["ndvi"])
    if client.settings.rain_normals:
        on_step("rain normals")
        with client.optional("rain_normals", "The config names no rain normals."):
            write_netcdf(terraclimate.rain_normals(client, box), stage / INPUT_FILES["rain_normals"])
    if client.settings.landcover:
        on_step("land cover")
        with client.optional("landcover", worldcover.SERVICE.stand_in):
            worldcover.write_classes(client, box, stage / INPUT_FILES["landcover"])
    return notes
