"""What covers a place, and how much of it is known to be irrigated."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gridet.physics.bc2021 import TINY
from gridet.variables import COVERS

WATER = COVERS.index("WAT")
# A global map of the IGBP numbers, from 1, with its own value for the sea.
BUNDLED_COVER, SEA = Path(__file__).parents[1] / "data" / "landcover" / "igbp_2019.tif", 255
# How far each IGBP class counts as each kind of land.
KINDS: Mapping[str, Mapping[str, float]] = {
    "trees": dict.fromkeys(("ENF", "EBF", "DNF", "DBF", "MF"), 1.0)
    | {"WSA": 0.5, "CSH": 0.5, "SAV": 0.25, "OSH": 0.25},
    "woody": dict.fromkeys(("ENF", "EBF", "DNF", "DBF", "MF", "WSA", "CSH"), 1.0) | {"SAV": 0.5, "OSH": 0.5},
    "deciduous": {"DBF": 1.0, "DNF": 1.0, "MF": 0.5},
    "crops": {"CRO": 1.0, "CVM": 0.5},
    "grass": {"GRA": 1.0},
    "wetland": {"WET": 1.0},
}


class Surface(NamedTuple):
    """The places that the model runs on, which lie along the last axis of each array."""

    cover: np.ndarray  # the share of each class in `COVERS`, as (17, place); all 0 where it is unknown
    elevation: np.ndarray  # metres
    irrigated: np.ndarray  # a share, as (place,) or (month, place); NaN where it is to be inferred
    open_water: np.ndarray  # mm a month from a lake, as (month, place); needed only where there is one
    desert: np.ndarray | float = 0.0  # how far the land around is a desert, from 0 to 1

    @classmethod
    def unknown(cls, places: int) -> Self:
        """Dry land of no known cover or height."""
        nothing = np.full(places, np.nan, np.float32)
        return cls(np.zeros((len(COVERS), places), np.float32), nothing, nothing, nothing)

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(*(field[..., chosen] if field.ndim else field for field in map(np.asarray, self)))

    @property
    def water(self) -> np.ndarray:
        """The share of each place under open water."""
        return self.cover[WATER]

    def share(self, kind: str) -> np.ndarray:
        """The share of each place's dry land that is of one of the `KINDS`.

        >>> halves = cover_shares(np.array([COVERS.index("MF"), WATER])).mean(axis=1, keepdims=True)
        >>> Surface.unknown(1)._replace(cover=halves).share("deciduous")
        array([0.5], dtype=float32)
        """
        of_kind = sum(weight * self.cover[COVERS.index(code)] for code, weight in KINDS[kind].items())
        return of_kind / (self.cover[:WATER].sum(axis=0) + np.float32(TINY))


def cover_shares(classes: np.ndarray) -> np.ndarray:
    """`Surface.cover` for places that are each of one class, given as its position in `COVERS`."""
    return np.equal.outer(np.arange(len(COVERS)), classes).astype(np.float32)
