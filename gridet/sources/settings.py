"""Where the services are, and how patiently and how widely to ask them."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import Field, field_validator, model_validator

from gridet.settings import Settings

Mirrors = tuple[str, ...]
_THREDDS = ("https://tds-proxy.nkn.uidaho.edu/thredds", "http://thredds.northwestknowledge.net:8080/thredds")


class Addresses(Settings):
    """Base addresses, tried in order. The variable GRIDET_<NAME>_URL replaces a default."""

    isd: Mirrors = ("https://noaa-isd-pds.s3.amazonaws.com", "https://www.ncei.noaa.gov/pub/data/noaa")
    gsod: Mirrors = (
        "https://noaa-gsod-pds.s3.amazonaws.com",
        "https://www.ncei.noaa.gov/data/global-summary-of-the-day/access",
    )
    ghcn: Mirrors = ("https://www.ncei.noaa.gov/pub/data/ghcn/daily",)
    ghcn_copy: Mirrors = ("https://noaa-ghcn-pds.s3.amazonaws.com",)
    ghcnh: Mirrors = (
        "https://www.ncei.noaa.gov/oa/global-historical-climatology-network/hourly/doc",
        "https://noaa-ghcnh-pds.s3.amazonaws.com/hourly/doc",
    )
    ssod: Mirrors = ("https://www.ncei.noaa.gov/oa/synoptic-summary-of-the-day/v2/access/by-year",)
    power: Mirrors = ("https://power.larc.nasa.gov/api",)
    power_grid: Mirrors = ("https://nasa-power.s3.us-west-2.amazonaws.com",)
    copernicus: Mirrors = ("https://copernicus-dem-90m.s3.amazonaws.com",)
    zenodo: Mirrors = ("https://zenodo.org",)
    planetary: Mirrors = ("https://planetarycomputer.microsoft.com/api",)
    star: Mirrors = ("https://www.star.nesdis.noaa.gov/pub/corp/scsb/wguo/data/Blended_VH_4km/geo_TIFF",)
    worldcover: Mirrors = ("https://esa-worldcover.s3.eu-central-1.amazonaws.com",)
    hydrobasins: Mirrors = (
        "https://data.hydrosheds.org/file/hydrobasins/standard",
        "https://data.hydrosheds.org/file/HydroBASINS/standard",
    )
    natural_earth: Mirrors = (
        "https://naciscdn.org/naturalearth/10m/cultural",
        "https://naturalearth.s3.amazonaws.com/10m_cultural",
    )
    terraclimate: Mirrors = tuple(f"{host}/{path}" for host in _THREDDS for path in ("ncss", "ncss/grid"))
    gldas: Mirrors = ("https://opendap.earthdata.nasa.gov",)
    earthdata: Mirrors = ("https://urs.earthdata.nasa.gov",)

    @model_validator(mode="before")
    @classmethod
    def _from_environment(cls, values: dict[str, Any]) -> dict[str, Any]:
        stated = {name: os.environ.get(f"GRIDET_{name.upper()}_URL") for name in cls.model_fields}
        return {name: address for name, address in stated.items() if address} | values

    @field_validator("*", mode="before")
    @classmethod
    def _plain_addresses(cls, given: Any) -> Mirrors:
        addresses = given.split() if isinstance(given, str) else list(given)
        parts = [urlsplit(address) for address in addresses]
        if not parts or any(
            part.scheme not in ("http", "https") or not part.hostname or "@" in part.netloc or part.query
            for part in parts
        ):
            raise ValueError("write the address as https://HOST/PATH, with no login or query in it.")
        return tuple(address.rstrip("/") for address in addresses)


def _default_cache() -> Path:
    return Path(os.environ.get("GRIDET_CACHE") or user_cache_path("gridet")) / "downloads"


class FetchSettings(Settings):
    gridded: bool = Field(False, description="Take NASA POWER's grids instead of stations.")
    margin_km: float = Field(100, ge=0, le=500, description="Take stations this far beyond the region.")
    max_stations: int = Field(400, ge=3, le=2000, description="A denser network is thinned to this many.")
    exclude: tuple[str, ...] = Field((), description="GSOD stations to leave out, by their 11-character id.")
    gap_km: float = Field(
        100, ge=30, description="Add a NASA POWER point where no long rain record is this near."
    )
    ghcn: bool = Field(True, description="Take rain from GHCN-Daily where it is better than GSOD's.")
    rain_normals: bool = Field(True, description="Get TerraClimate's mean rain, for the pattern of rain.")
    landcover: bool = Field(True, description="Get ESA WorldCover, for land cover and open water.")
    terraclimate: bool = Field(True, description="Get TerraClimate, for comparison.")
    gldas: bool = Field(False, description="Get GLDAS, for comparison. It needs an Earthdata login.")
    cache: Path = Field(default_factory=_default_cache, description="Where downloads are kept.")
    contact: str = Field(
        default_factory=lambda: os.environ.get("GRIDET_CONTACT", ""),
        pattern=r"^[ -~]*$",
        validate_default=True,
        description="Your e-mail or web address, sent with each request so that a service can reach you.",
    )
    attempts: int = Field(6, ge=1, le=12, description="Tries for each request at each address.")
    backoff: float = Field(1, ge=0, description="Seconds before the second try. Each wait doubles.")
    connect_timeout: float = Field(4, gt=0, description="Seconds to wait for a connection.")
    timeout: float = Field(120, gt=0, description="Seconds that a connected server may stay silent.")
    addresses: Addresses = Field(default_factory=Addresses, description="The services' base addresses.")
