"""The land-cover classes that a balance is split among."""

import numpy as np

from gridet.grid import read_landcover
from gridet.mapping import Run
from gridet.mapping.surface import COVER
from gridet.variables import COVERS


def cover_shares(run: Run) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each class's share of each cell, from 0 to 1, by its IGBP code; and notes on where they are from."""
    if COVER in run.cell_baseline:
        shares, notes = run.cell_baseline[COVER], []
    else:
        shares = read_landcover(None, run.grid)
        notes = ["The run was made without land cover, so its ET does not depend on the classes."]
        notes += shares.attrs["notes"]
    return dict(zip(COVERS, shares.to_numpy(), strict=True)), notes
