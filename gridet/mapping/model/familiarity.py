"""Which places are unlike every station."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from gridet.physics import Climate

# The least difference in each trait that counts as one unit: log rain, °C, log Epa, peak NDVI, metres.
LEAST_SPREADS = np.array([0.15, 1.5, 0.08, 0.08, 200.0])


def traits_of(climate: Climate, elevation: np.ndarray) -> np.ndarray:
    """(place, trait), in the order of `LEAST_SPREADS`. Greenness is NaN at a place without NDVI."""
    normal = climate.normal
    rain, epa = np.log1p(normal.precip.mean(axis=0)), np.log1p(normal.epa.mean(axis=0))
    peak = np.where(climate.has_ndvi, normal.ndvi.max(axis=0), np.nan)
    return np.stack([rain, normal.tmean.mean(axis=0), epa, peak, elevation], axis=1)


@dataclass(frozen=True)
class Familiarity:
    """`known` holds the stations' traits; `reach` is how far they lie from each other, in `spreads`."""

    known: np.ndarray
    spreads: np.ndarray
    reach: float

    @classmethod
    def fit(cls, traits: np.ndarray) -> Self:
        known = traits[np.isfinite(traits).all(axis=1)]
        if len(known) < 2:
            return cls(known, LEAST_SPREADS, 0.0)
        spreads = np.maximum(known.std(axis=0), LEAST_SPREADS)
        apart = KDTree(known / spreads).query(known / spreads, k=[2])[0]
        lower, upper = np.quantile(apart, [0.25, 0.75])
        return cls(known, spreads, upper + 1.5 * (upper - lower))

    def unfamiliar(self, traits: np.ndarray) -> np.ndarray:
        """Whether each place is less like any station than stations are alike."""
        whole = np.isfinite(traits).all(axis=1)
        apart = np.full(len(traits), np.inf)
        apart[whole] = KDTree(self.known / self.spreads).query(traits[whole] / self.spreads)[0]
        return apart > self.reach
