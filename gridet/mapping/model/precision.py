"""How finely a run keeps each layer. Unrounded, its files would be five times as large."""

from collections.abc import Mapping

import numpy as np

from gridet.rounding import DEPTH, Precision

DEMAND = Precision(bits=7, finest=2**-7, coarsest=1)
BOUND = Precision(bits=5, finest=2**-3, coarsest=2)
PORTION = Precision.steps_of(2**-7)  # of a day's depth, or of one of ET's parts
NDVI = Precision.steps_of(2**-9)  # satellites measure it to about 0.02
SHARE = Precision(bits=8, finest=2**-12)

MONTHLY = {
    **dict.fromkeys(("et", "extra_water", "precip"), DEPTH),
    **dict.fromkeys(("et_lower", "et_upper", "extra_water_lower", "extra_water_upper"), BOUND),
    **dict.fromkeys(("filled", "reanalysis"), SHARE),
    "epa": DEMAND,
    "ndvi": NDVI,
}


def as_stored(exact: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The monthly layers, rounded. Intervals still hold their values, and ET passes Epa only where it did."""
    layers = {name: MONTHLY[name].round(values) for name, values in exact.items()}
    for name in ("et", "extra_water"):
        np.minimum(layers[f"{name}_lower"], layers[name], out=layers[f"{name}_lower"])
        np.maximum(layers[f"{name}_upper"], layers[name], out=layers[f"{name}_upper"])
    passed = (layers["et"] > layers["epa"]) & (exact["et"] <= exact["epa"])
    np.copyto(layers["epa"], layers["et"], where=passed)
    return layers


def portions_as_stored(portions: np.ndarray) -> np.ndarray:
    """Depths that add up along the first axis. Their running totals are rounded, so they keep their sum.

    >>> days = portions_as_stored(np.full((31, 1), 1 / 31))
    >>> float(days.sum()), np.unique(days * 128).tolist()
    (1.0, [4.0, 5.0])
    """
    return np.diff(PORTION.round(portions.cumsum(axis=0, dtype=float)), axis=0, prepend=np.float32(0))
