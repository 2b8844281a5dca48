"""A run's maps as one dataset."""

from functools import partial

import numpy as np
import xarray as xr

from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.model.checkpoints import Checkpoints
from gridet.mapping.model.months import MONTHLY_LAYERS
from gridet.mapping.tiles import Tile, mosaic
from gridet.variables import VARIABLES

_ATTRIBUTES = {
    "et_lower": {"long_name": "lower end of the 90% interval for actual evapotranspiration", "units": "mm"},
    "et_upper": {"long_name": "upper end of the 90% interval for actual evapotranspiration", "units": "mm"},
    "unfamiliar": {
        "long_name": "cell unlike every station in climate, greenness and height",
        "flag_values": np.array([0, 1], np.float32),
        "flag_meanings": "familiar unfamiliar",
    },
}


def assemble(inputs: Inputs, tiles: list[Tile], checkpoints: Checkpoints) -> xr.Dataset:
    """The content of et.nc, read lazily from the finished tiles."""
    grid, config = inputs.grid, inputs.config
    layers = {}
    for name in (*MONTHLY_LAYERS, "unfamiliar"):
        time = {"time": inputs.months} if name in MONTHLY_LAYERS else {}
        leading = tuple(map(len, time.values()))
        data = mosaic(grid, config.map.tile, tiles, partial(checkpoints.block, name=name), leading)
        attributes = _ATTRIBUTES.get(name) or VARIABLES[name].attributes
        layers[name] = grid.wrap(data, tuple(time)).assign_coords(time).assign_attrs(attributes)
        if time and name != "ndvi":
            layers[name].attrs["cell_methods"] = "time: sum"
    heights = np.where(grid.inside, inputs.elevation.values, np.nan).astype(np.float32)
    layers["elevation"] = grid.wrap(heights).assign_attrs(VARIABLES["elevation"].attributes)
    estimated = list(inputs.weather.estimated.values())
    attributes = {
        "title": f"Monthly actual evapotranspiration: {config.title}",
        "preset": config.preset,
        "comment": " ".join([*inputs.caveats, *estimated]) or "No weather variable was estimated.",
    }
    return xr.Dataset(layers, attrs=attributes)
