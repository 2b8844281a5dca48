"""Each cell's climate and state as named layers, which is how a run stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np
import xarray as xr

from gridet.physics import Climate, Forcing, State

PREFIXES = ("normal_", "climate_", "start_", "end_", "land_")
_OF_CLIMATE = tuple(field.name for field in fields(Climate))[1:]

Start = tuple[Climate, State] | None


def pack(climate: Climate, states: Sequence[State]) -> dict[str, xr.Variable]:
    """`states` are those at the start and the end of the mapped months. The published model has none."""
    arrays = {f"normal_{name}": values for name, values in climate.normal._asdict().items()}
    arrays |= {f"climate_{name}": getattr(climate, name) for name in _OF_CLIMATE}
    for when, state in zip(("start", "end"), states, strict=False):
        arrays |= {f"{when}_{name}": values for name, values in state._asdict().items()}
    return _layers(arrays)


def pack_end(state: State) -> dict[str, xr.Variable]:
    """All that an update changes."""
    return _layers({f"end_{name}": values for name, values in state._asdict().items()})


def _layers(arrays: Mapping[str, np.ndarray]) -> dict[str, xr.Variable]:
    return {
        name: xr.Variable(("recent", "month", "place")[-values.ndim :], values)
        for name, values in arrays.items()
    }


def unpack(layers: Mapping[str, xr.Variable], when: str) -> Start:
    """The climate, and the state at the "start" or the "end"; None if the layers hold no state."""
    if f"{when}_{State._fields[0]}" not in layers:
        return None

    def arrays(prefix: str, names: Sequence[str]) -> list[np.ndarray]:
        return [layers[f"{prefix}_{name}"].values for name in names]

    climate = Climate(Forcing(*arrays("normal", Forcing._fields)), *arrays("climate", _OF_CLIMATE))
    return climate, State(*arrays(when, State._fields))
