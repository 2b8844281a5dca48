"""From a region and years to a folder of inputs."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from geopandas import GeoDataFrame

from gridet.config import parse_years
from gridet.output import write_geotiff, write_netcdf
from gridet.output.tables import write_csv
from gridet.publishing import publish
from gridet.sources import gimms
from gridet.sources.area import Area
from gridet.sources.client import Client
from gridet.sources.copernicus import Heights
from gridet.sources.earthdata import Login
from gridet.sources.outline import LonLat, Outline
from gridet.sources.planning import Plan, count_tiles, make_plan
from gridet.sources.provenance import (
    ACCOUNT,
    CONFIG,
    INPUT_FILES,
    PROVENANCE,
    earlier_settings,
    write_fetched_config,
    write_provenance,
)
from gridet.sources.references import write_references
from gridet.sources.service import Years, span_text
from gridet.sources.settings import FetchSettings
from gridet.sources.weather import gather_weather

DEFAULT_FOLDER = Path("gridet-inputs")
EQUAL_AREA = "EPSG:6933"


@dataclass(frozen=True)
class Fetched:
    """`stations` is the daily table, and `checks` says what became of each station.

    `references` and `failures` are keyed by product: the files to compare with, or why there are none.
    """

    config: Path
    years: Years
    area_km2: float
    stations: pd.DataFrame
    checks: pd.DataFrame
    references: dict[str, list[Path]]
    failures: dict[str, str]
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
        publish(folder, "fetch", [*INPUT_FILES.values(), CONFIG, PROVENANCE, ACCOUNT]) as stage,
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
        weather = gather_weather(client, area, todo.years, heights)
        write_csv(weather.table, stage / INPUT_FILES["stations"], step="day", decimals=2)
        write_csv(weather.account, stage / ACCOUNT, decimals=2)
        years, notes = weather.years, [*todo.outline.notes(km2), *weather.notes]
        if years != todo.years:
            notes.append(
                f"Enough stations report only in {span_text(years)}, so the config asks for those years."
            )

        on_step("NDVI")
        used = weather.account[weather.account["used"]]
        box = area.box_with(used["lon"].to_numpy(), used["lat"].to_numpy())
        with tempfile.TemporaryDirectory(dir=stage.parent, ignore_cleanup_errors=True) as scratch:
            write_netcdf(
                gimms.monthly_ndvi(client, area, box, years, Path(scratch)),
                stage / INPUT_FILES["ndvi"],
                compress=True,
            )

        if todo.settings.terraclimate or login:
            on_step("ET to compare with")
        references = write_references(client, login, area.box, years, stage)
        write_fetched_config(stage, todo, years, earlier_settings(folder))
        write_provenance(
            stage, todo, years, {"area_km2": round(km2), "notes": notes, "failures": references.failures}
        )
    files = {product: [folder / name for name in names] for product, names in references.files.items()}
    return Fetched(
        folder / CONFIG, years, km2, weather.table, weather.account, files, references.failures, notes
    )
