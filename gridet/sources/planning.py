"""What a fetch will download, on what terms, and which years are lacking. It needs no network."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from gridet.errors import InputError
from gridet.sources import (
    copernicus,
    ghcn,
    gimms,
    gldas,
    gsod,
    hydrobasins,
    modis,
    natural_earth,
    ndvi,
    power,
    power_grid,
    recent,
    ssod,
    star,
    terraclimate,
    worldcover,
)
from gridet.sources.area import KM_PER_DEGREE, Area, Box
from gridet.sources.outline import Outline
from gridet.sources.service import Service, Years, lacking, overlap, span_text
from gridet.sources.settings import FetchSettings
from gridet.sources.weather import record_years

GLEAM = (
    "GLEAM cannot be fetched: register at gleam.eu, download the monthly files of E with the SFTP login that "
    "you are sent, and give them to `gridet compare --gleam`."
)
GLDAS = "GLDAS needs a free Earthdata login: add --gldas to get it."
# Where nothing is known of the region yet, sizes are those of a middling basin.
TYPICAL_BOX = Box(0, 40, 6, 44)
STATIONS_A_SQUARE_DEGREE = 1.0
MOST_TILES = 2500


class Download(NamedTuple):
    """`input` is the config key of the file that it goes into; a product to compare with has none."""

    service: Service
    gives: str
    size: float
    input: str | None = None


@dataclass(frozen=True)
class Plan:
    """`years` are the asked years for which there is weather. Sizes are estimates, in bytes."""

    outline: Outline
    years: Years
    settings: FetchSettings
    downloads: list[Download]
    lacking: list[str]
    hints: list[str]

    @property
    def sources(self) -> pd.DataFrame:
        rows = [
            (
                service.title,
                gives,
                round(size),
                getattr(self.settings.addresses, service.key)[0],
                service.terms,
            )
            for service, gives, size, _ in self.downloads
        ]
        return pd.DataFrame(rows, columns=["source", "gives", "bytes", "address", "terms"])


def make_plan(outline: Outline, asked: Years, settings: FetchSettings) -> Plan:
    title, first = (power.SERVICE.title, power.YEARS[0]) if settings.gridded else ("NOAA", gsod.YEARS[0])
    offered = (first, recent.last_day().year)
    extent = f"weather runs from {first} to {recent.last_day():%Y-%m}, the last whole month"
    years = overlap(asked, offered)
    if years is None:
        raise InputError(f"{title} has no data for {span_text(asked)}: its {extent}. Choose other --years.")
    box, tiles = TYPICAL_BOX, round(TYPICAL_BOX.square_degrees)
    if outline.known is not None:
        area = Area.of(outline.known)
        box, tiles = area.box, count_tiles(area)
    if settings.gridded:
        power_grid.require_size(box, years)
    downloads = [
        Download(hydrobasins.SERVICE, "the basin", hydrobasins.BYTES * bool(outline.basin), "boundary"),
        Download(
            natural_earth.SERVICE, "the province", natural_earth.BYTES * bool(outline.province), "boundary"
        ),
        Download(copernicus.SERVICE, "heights", copernicus.LIST_BYTES + tiles * copernicus.TILE_BYTES, "dem"),
        *_weather(box, tiles, years, settings),
        *_land(box, years, settings),
        *_comparisons(box, years, settings),
    ]
    cut = [f"{title}'s {extent}. It lacks {lacking(asked, offered)}."] * (asked != years)
    hints = [GLDAS] * (not settings.gldas) + [GLEAM]
    wanted = [download for download in downloads if download.size]
    return Plan(outline, years, settings, wanted, cut + _lacking(years, settings), hints)


def _count(years: Years, offered: Years) -> int:
    shared = overlap(years, offered)
    return shared[1] - shared[0] + 1 if shared else 0


def _weather(box: Box, tiles: int, years: Years, settings: FetchSettings) -> list[Download]:
    if settings.gridded:
        size = power_grid.download_bytes(box, years)
        return [Download(power_grid.SERVICE, "daily gridded weather", size, "gridded_weather")]
    around = box.padded(settings.margin_km / KM_PER_DEGREE).square_degrees / box.padded(0.5).square_degrees
    stations = min(max(STATIONS_A_SQUARE_DEGREE * around * tiles, 5), settings.max_stations)
    years = record_years(years)
    gsod_bytes = gsod.LIST_BYTES + stations * _count(years, gsod.YEARS) * gsod.YEAR_BYTES
    ssod_bytes = ssod.LIST_BYTES + stations * _count(years, (ssod.FIRST_SHARED, 9999)) * ssod.YEAR_BYTES
    ghcn_bytes = ghcn.LIST_BYTES + stations * ghcn.STATION_BYTES
    power_bytes = stations * _count(years, power.YEARS) * power.YEAR_BYTES
    later = years[1] >= gsod.LAST_DAY.year
    return [
        Download(gsod.SERVICE, "daily station weather", gsod_bytes, "stations"),
        Download(ssod.SERVICE, f"the same after {gsod.LAST_DAY:%Y-%m}", ssod_bytes * later, "stations"),
        Download(ghcn.SERVICE, "rain, where it is better", ghcn_bytes * settings.ghcn, "stations"),
        Download(power.SERVICE, "radiation, a check on rain, points in gaps", power_bytes, "stations"),
    ]


def _land(box: Box, years: Years, settings: FetchSettings) -> list[Download]:
    early, modis_bytes = (
        span_text(gimms.years_for(years)),
        modis.download_bytes(box, ndvi.modis_months(years)),
    )
    star_bytes = len(ndvi.star_months(years)) * star.FILE_BYTES * (years[1] >= modis.LAST_MONTH.year)
    rain_bytes = _count(terraclimate.NORMAL_YEARS, terraclimate.YEARS) * terraclimate.year_bytes(box)
    cover_bytes = worldcover.download_bytes(box)
    return [
        Download(gimms.SERVICE, f"NDVI, {early}", gimms.download_bytes(years), "ndvi"),
        Download(modis.SERVICE, f"NDVI after {gimms.YEARS[1]}", modis_bytes, "ndvi"),
        Download(star.SERVICE, f"NDVI after {modis.LAST_MONTH:%Y-%m}", star_bytes, "ndvi"),
        Download(terraclimate.SERVICE, "rain normals", rain_bytes * settings.rain_normals, "rain_normals"),
        Download(
            worldcover.SERVICE, "land cover and open water", cover_bytes * settings.landcover, "landcover"
        ),
    ]


def _comparisons(box: Box, years: Years, settings: FetchSettings) -> list[Download]:
    terraclimate_bytes = _count(years, terraclimate.YEARS) * terraclimate.year_bytes(box)
    gldas_bytes = sum(_count(years, span) for span in gldas.spans(years).values()) * gldas.year_bytes(box)
    return [
        Download(terraclimate.SERVICE, "ET to compare with", terraclimate_bytes * settings.terraclimate),
        Download(gldas.SERVICE, "ET to compare with", gldas_bytes * settings.gldas),
    ]


def count_tiles(area: Area) -> int:
    """The one-degree tiles that the region touches. Too large a region is refused."""
    if area.outline.area > MOST_TILES or (tiles := len(copernicus.corners(area))) > MOST_TILES:
        raise InputError(
            f"The region spans over {MOST_TILES:,} square degrees, the limit for a fetch. Split it, or pick "
            "a part with --select."
        )
    return tiles


def _lacking(years: Years, settings: FetchSettings) -> list[str]:
    gaps = (
        (
            True,
            power.SERVICE.title,
            power.YEARS,
            "rain then goes unchecked, and any added points start late, which can bend trends",
        ),
        (
            True,
            f"{power.SERVICE.title}'s radiation",
            (power.FIRST_RADIATION, 9999),
            "it is estimated from the temperature range",
        ),
        (True, gimms.SERVICE.title, (gimms.YEARS[0], 9999), "the mean seasonal cycle stands in"),
        (
            settings.terraclimate,
            terraclimate.SERVICE.title,
            terraclimate.YEARS,
            "those years cannot be compared",
        ),
        *(
            (settings.gldas, f"GLDAS {version}", offered, "each version is compared on its own")
            for version, (_, offered) in gldas.VERSIONS.items()
        ),
    )
    return [
        f"{title} lacks {absent}: {outcome}."
        for wanted, title, offered, outcome in gaps
        if wanted and (absent := lacking(years, offered))
    ]
