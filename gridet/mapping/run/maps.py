"""A run's finished tiles as datasets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.land import LAYERS
from gridet.mapping.model.cell_baseline import PREFIXES
from gridet.variables import COVERS, VARIABLES

_PART = {"units": "mm", "comment": "A part of et. No measurement tests the split."}
_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "et_lower": {"long_name": "lower end of the 90% interval for actual evapotranspiration", "units": "mm"},
    "et_upper": {"long_name": "upper end of the 90% interval for actual evapotranspiration", "units": "mm"},
    "extra_water_lower": {"long_name": "lower end of the 90% interval for extra_water", "units": "mm"},
    "extra_water_upper": {"long_name": "upper end of the 90% interval for extra_water", "units": "mm"},
    "transpiration": {"long_name": "transpiration", **_PART},
    "soil_evaporation": {"long_name": "evaporation from soil, snow and flooded ground", **_PART},
    "interception": {"long_name": "evaporation of rain caught on plants", **_PART},
    "open_water": {"long_name": "evaporation from open water, over the whole cell", **_PART},
    "soil_water": {
        "long_name": "rain-fed soil water within reach of roots, at the end of the month",
        "units": "mm",
        "comment": "Modelled. No measurement tests it.",
    },
    "irrigated": {"long_name": "share that is irrigated, as declared or inferred", "units": "1"},
    "landcover": {
        "long_name": "commonest IGBP land-cover class",
        "flag_values": np.arange(1, len(COVERS) + 1, dtype=np.float32),
        "flag_meanings": " ".join(COVERS),
    },
    "filled": {"long_name": "share of the rain that was filled, not measured", "units": "1"},
    "reanalysis": {"long_name": "share of the rain that came from a reanalysis", "units": "1"},
    "precip_doubt": {"long_name": "90% half-width of the logarithm of mean rain", "units": "1"},
    "unfamiliar": {
        "long_name": "cell unlike every station in climate, greenness and height",
        "flag_values": np.array([0, 1], np.float32),
        "flag_meanings": "familiar unfamiliar",
    },
}


def assemble(inputs: Inputs, mapped: Mapping[str, xr.Variable]) -> tuple[xr.Dataset, xr.Dataset]:
    """The content of et.nc, and the cells' climate and state, from the layers that the model `mapped`."""
    grid, config = inputs.grid, inputs.config
    layers = {name: grid.wrap(layer.data, tuple(map(str, layer.dims[:-2]))) for name, layer in mapped.items()}
    cells = xr.Dataset({name: layers.pop(name) for name in list(layers) if name.startswith(PREFIXES)})
    for name, layer in inputs.layers.items():
        if not LAYERS[name].published:
            cells[f"land_{name}"] = layer
        elif name not in layers:
            layers[name] = grid.wrap(np.where(grid.inside, layer.values, np.nan).astype(np.float32))
    for name, layer in layers.items():
        layer.attrs = dict(_ATTRIBUTES.get(name) or VARIABLES[name].attributes)
        if layer.attrs.get("units") == "mm" and name != "soil_water":
            layer.attrs["cell_methods"] = "time: sum"
    attributes = {
        "title": f"Monthly actual evapotranspiration: {config.title}",
        "preset": config.preset,
        "baseline": "{first_month} to {last_month}".format(**inputs.period.facts()),
        "comment": " ".join([*inputs.caveats, *inputs.weather.prepared.estimated.values()])
        or "No weather variable was estimated.",
    }
    maps = xr.Dataset(layers, {"time": inputs.period.months}, attributes)
    return maps, cells.assign_coords(month=np.arange(1, 13))
