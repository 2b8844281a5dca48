"""The land-cover classes that a balance is split among."""

import numpy as np

from gridet.grid import read_landcover
from gridet.mapping import Run
from gridet.mapping.run.means import LAND_COVER
from gridet.mapping.surface import COVER
from gridet.variables import COVERS

# Each class's IGBP code, by its name in words.
CODES = {label: code for (_, label, _), code in zip(LAND_COVER.entries(), COVERS, strict=True)}


def cover_shares(run: Run) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each class's share of each cell, from 0 to 1, by its name; and notes on where they are from."""
    shares, notes = run.land.arrays.get(COVER), []
    if shares is None:
        shares = read_landcover(None, run.grid)
        notes = ["The run was made without land cover, so its ET does not depend on the classes."]
        notes += shares.attrs["notes"]
    return dict(zip(CODES, np.asarray(shares), strict=True)), notes
