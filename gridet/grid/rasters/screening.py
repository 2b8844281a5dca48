"""Remove the values that a stack's quantity cannot take. A small sample shows its sign, and a wrong unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import Any

import numpy as np

from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.quantities import (
    MODIS_SCALE,
    PKU_SCALE,
    Quantity,
    count_zeros,
    physical_limits,
    zeros_are_masked,
)
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.view import View

SAMPLE_LAYERS = 8
SAMPLE_SIDE = 64
# Codes and spikes are few, or far past a limit. This many different values just past one must be real data.
FEWEST_DATA = 4
# In half a year's record, small negative values may be a winter's frost and not a reversed sign. Small means
# under this share of the most that can evaporate.
FROST = 0.004
# The attribute that says why a stack without a unit cannot be in mm.
NOT_MILLIMETRES = "not_millimetres"

_WATER_CODES = (-99.0, -99.9, -99.99, -999.9, 999.9, 9999.9)
_GOLDEN_RATIO = 0.618034  # sampling at steps of this share of a record reaches every season


def screened(sources: Sequence[Source], quantity: Quantity, days: np.ndarray, view: View) -> list[Source]:
    """The sources, with values that `quantity` cannot take missing, and evaporation counted upward.

    `days` has the length of each layer's period. The sample comes from the pixels in `view`, and its
    findings go to the sources' `attrs["notes"]`.
    """
    first, unit = sources[0], sources[0].attrs.get("units")
    frost = FROST * physical_limits(quantity, unit, int(days.max()))[1] if days.sum() <= 180 else 0
    days = days if len(days) > 1 else np.array([1, 366])  # a lone layer may be a day's or a year's
    low, high = physical_limits(quantity, unit, int(days.max()))
    if np.isinf(high):
        return list(sources)
    if quantity not in ("ndvi", "other"):
        sources = [
            _repacked(source, fills=_WATER_CODES * (source.packing.scale is None)) for source in sources
        ]
        shortest = physical_limits(quantity, unit, int(days.min()))  # a rate's limits are widest there
        low, high = min(low, shortest[0]), max(high, shortest[1])
    sample, factor, fills = _sample(sources, view, high), 1.0, []
    attrs: dict[str, Any] = {}
    if quantity == "evaporation" and _is_upward_negative(sample, high, frost):
        factor, attrs["notes"] = (
            -1,
            ["Evaporation is negative throughout, as ERA5 counts it. Its sign was turned."],
        )
    elif quantity == "ndvi":
        if not first.packing.offset and zeros_are_masked(count_zeros(sample)):
            fills.append(0.0)
        if first.packing.scale is None and 1 / PKU_SCALE < sample.max(initial=0) <= 1 / MODIS_SCALE:
            factor, attrs["notes"] = (
                MODIS_SCALE,
                [f"The NDVI has no scale tag, and was multiplied by {MODIS_SCALE}."],
            )
    sample = sample * factor
    if _passes(sample, high, high - low):
        fault = (
            f"{first.name} has many values of up to {sample.max():g}, and {quantity} cannot pass {high:.3g} "
            f"{unit or 'mm'} in {days.max()} days. State its true unit or scale."
        )
        if quantity in ("evaporation", "rain") and unit:
            raise TagError(fault, "unit", "scale")
        attrs |= {NOT_MILLIMETRES: fault} if quantity in ("evaporation", "rain") else {}
        low, high = low if quantity == "rain" else -np.inf, np.inf
    elif quantity != "rain" and _passes(-sample, -low, high - low):
        low = -high  # differences, under the name of the quantity itself
    return [
        replace(_repacked(source, factor, fills, (low, high)), attrs=source.attrs | attrs)
        for source in sources
    ]


def _repacked(source: Source, factor: float = 1, fills: Sequence[float] = (), limits: Any = None) -> Source:
    packing = replace(source.packing, fills=(*source.packing.fills, *fills), limits=limits)
    if factor != 1:
        packing = replace(packing, scale=factor * (packing.scale or 1), offset=factor * packing.offset)
    return replace(source, packing=packing)


def _is_upward_negative(sample: np.ndarray, most: float, frost: float) -> bool:
    """Whether evaporation is negative but for a little dew, and by more than `frost` on average."""
    possible = sample[np.abs(sample) <= most]
    below, above = -possible[possible < 0].sum(), possible[possible > 0].sum()
    if (possible < 0).sum() <= np.count_nonzero(sample) / 2 or below <= 5 * above:
        return False
    return bool(below > frost * len(possible))


def _passes(sample: np.ndarray, limit: float, width: float) -> bool:
    """Whether real data, and not only codes, lie above `limit`, the top of a range that is `width` wide."""
    within, beyond = sample[sample <= limit], sample[sample > limit]
    distinct = np.unique(beyond)
    if len(beyond) <= 0.01 * len(sample):
        return False
    mostly = len(beyond) > len(within) and len(distinct) > len(np.unique(within))
    return bool(mostly or np.count_nonzero(distinct < limit + 2 * width) >= FEWEST_DATA)


def _sample(sources: Sequence[Source], view: View, most: float) -> np.ndarray:
    """The valid values of a few layers, in the first window that has some: many windows are all sea."""
    layers = [(source, layer) for source in sources for layer in range(len(source.labels))]
    spread = (np.arange(SAMPLE_LAYERS) * _GOLDEN_RATIO % 1 * len(layers)).astype(int)
    chosen = layers if len(layers) <= SAMPLE_LAYERS else [layers[at] for at in np.unique(spread)]
    found = np.empty(0)
    for rows, columns in product(_spans(view.rows), _spans(view.columns)):
        for source, own in groupby(chosen, key=lambda pair: pair[0]):
            values = source.packing.decode(source.fetch([layer for _, layer in own], rows, columns))
            found = np.append(found, values[np.isfinite(values)])
        if np.any((np.abs(found) <= most) & (found != 0)) or len(np.unique(found)) >= FEWEST_DATA:
            break
    return found


def _spans(stored: np.ndarray) -> Iterator[slice]:
    """Runs of stored rows or columns: in the middle of those given, then on each side."""
    for share in (0.5, 0.25, 0.75)[: 3 if len(stored) > SAMPLE_SIDE else 1]:
        near = stored[np.abs(stored - stored[int(share * len(stored))]) <= SAMPLE_SIDE // 2]
        yield slice(int(near.min()), int(near.max()) + 1)
