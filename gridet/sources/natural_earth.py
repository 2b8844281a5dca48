"""Provinces and states from Natural Earth."""

import shapely

from gridet.errors import InputError
from gridet.grid import read_zones
from gridet.settings import suggestion
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.hydrobasins import OWN_BOUNDARY
from gridet.sources.service import Service

SERVICE = Service("natural_earth", "Natural Earth", "Public domain.", way_around=OWN_BOUNDARY)
BYTES = 14_909_524
FILE = "ne_10m_admin_1_states_provinces.zip"
NAME_FIELDS = ("adm1_code", "name", "name_en", "name_zh", "iso_3166_2")


def province(client: Client, name: str, basin: shapely.Geometry | None = None) -> shapely.Geometry:
    """The province of this name or code, or its part of `basin`."""
    zones = Store(client, SERVICE).download_archive(FILE, FILE, read_zones).rename(columns=str.lower)
    names = zones[[field for field in NAME_FIELDS if field in zones]].fillna("")
    found = zones[names.apply(lambda column: column.str.casefold() == name.strip().casefold()).any(axis=1)]
    if found.empty:
        hint = suggestion(name, names["name"].str.lower())
        raise InputError(
            f"Natural Earth has no province '{name}'. "
            + (hint if hint.startswith("Did") else "Give its English name, or its ISO code such as ES-Z.")
        )
    if basin is not None:
        found = found.clip(basin, keep_geom_type=True)
        if found.empty:
            raise InputError(
                f"The province '{name}' lies outside the basin. Check --basin: longitude comes first."
            )
    if len(found) > 1:
        raise InputError(
            f"Several provinces are called '{name}'. Give one code: {', '.join(found['adm1_code'])}."
        )
    return found.geometry.iloc[0]
