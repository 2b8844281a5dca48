"""How maps are coloured, in QGIS and in figures alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

# Colour-blind-safe schemes of ColorBrewer (Cynthia Brewer, colorbrewer2.org), low to high.
RAMPS = {
    "water": ("#ffffcc", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#0c2c84"),
    "green": ("#ffffcc", "#d9f0a3", "#addd8e", "#78c679", "#41ab5d", "#238443", "#005a32"),
    "heat": ("#ffffd4", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#cc4c02", "#8c2d04"),
    "purple": ("#f2f0f7", "#dadaeb", "#bcbddc", "#9e9ac8", "#807dba", "#6a51a3", "#4a1486"),
    "dry-wet": ("#8c510a", "#d8b365", "#f6e8c3", "#f5f5f5", "#c7eae5", "#5ab4ac", "#01665e"),
    "cool-warm": ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"),
}
# Okabe and Ito's colours, for series and for classes that have no order.
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555")

INK = "#333333"

_TAIL_PERCENT = 1
_TELLING_TAIL = 0.3  # of all departures from the median; a normal distribution's tails hold 0.07


@dataclass(frozen=True)
class Sequential:
    """An amount, such as ET. Limits left out are round numbers near the data's."""

    unit: str = ""
    low: float | None = None
    high: float | None = None
    ramp: str = "water"

    def fitted(self, values: np.ndarray) -> Self:
        low, high = _bulk(values)
        low, high = (low if self.low is None else self.low), (high if self.high is None else self.high)
        step = _round_step(high - low if high > low else abs(low) or 1)
        low = float(np.floor(low / step) * step) if self.low is None else low
        high = float(np.ceil(high / step) * step) if self.high is None else high
        return replace(self, low=low, high=high if high > low else low + step)

    def stops(self) -> list[tuple[float, str]]:
        """Values with their colours, once fitted."""
        assert self.low is not None and self.high is not None
        return _stops(self.low, self.high, self.ramp)


@dataclass(frozen=True)
class Diverging:
    """A change or a difference, from -`limit` to `limit`, neutral at zero."""

    unit: str = ""
    limit: float | None = None
    ramp: str = "dry-wet"

    def fitted(self, values: np.ndarray) -> Self:
        if self.limit:
            return self
        reach = _bulk(np.abs(values))[1] or 1.0
        step = _round_step(2 * reach)
        return replace(self, limit=float(np.ceil(reach / step) * step))

    def stops(self) -> list[tuple[float, str]]:
        """Values with their colours, once fitted."""
        assert self.limit is not None
        return _stops(-self.limit, self.limit, self.ramp)


@dataclass(frozen=True)
class Classes:
    """Labelled classes: each value's label, or its (label, colour).

    With `upper_bounds`, the map is continuous and each key is the top of its class (the last may be inf).
    Classes without colours take them from `ramp`, in order, or else from `CATEGORIES`.
    """

    classes: Mapping[float, str | tuple[str, str]]
    ramp: str | None = None
    upper_bounds: bool = False
    unit: str = ""

    def fitted(self, values: np.ndarray) -> Self:
        return self

    def entries(self) -> list[tuple[float, str, str]]:
        """Each class's value, label and colour, in order of value."""
        count = len(self.classes)
        ordered = self.ramp is not None or count > len(CATEGORIES)
        colours = _spread(RAMPS[self.ramp or "water"], count) if ordered else CATEGORIES
        return [
            (value, entry, colour) if isinstance(entry, str) else (value, *entry)
            for (value, entry), colour in zip(sorted(self.classes.items()), colours, strict=False)
        ]


Style = Sequential | Diverging | Classes


def shown_unit(attributes: Mapping[Any, Any]) -> str:
    """The unit for a legend, which leaves out CF's 1."""
    unit = str(attributes.get("units", ""))
    return "" if unit == "1" else unit


def _bulk(values: np.ndarray) -> tuple[float, float]:
    """The range of the values but for a few extremes, which would wash out the rest.

    Where the extremes are what the map has to show, such as a few irrigated cells, the range takes them in.
    """
    finite = values[np.isfinite(values)]
    if not finite.size:
        return 0.0, 1.0
    low, high = np.percentile(finite, [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
    sizes = np.abs(finite - np.median(finite))
    if sizes[(finite < low) | (finite > high)].sum() > _TELLING_TAIL * sizes.sum():
        low, high = finite.min(), finite.max()
    return float(low), float(high)


def _round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten, of which `span` holds at least six."""
    power = 10.0 ** np.floor(np.log10(span / 6))
    return float(power * max(factor for factor in (1, 2, 5) if factor == 1 or factor * power <= span / 6))


def _stops(low: float, high: float, ramp: str) -> list[tuple[float, str]]:
    colours = RAMPS[ramp]
    last = len(colours) - 1
    return [((low * (last - index) + high * index) / last, colour) for index, colour in enumerate(colours)]


def _spread(colours: tuple[str, ...], count: int) -> tuple[str, ...]:
    """`count` colours evenly along a ramp."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]).T
    places = np.linspace(0, len(colours) - 1, count)
    mixed = np.array([np.interp(places, range(len(colours)), channel) for channel in channels]).T
    return tuple("#" + bytes(colour.round().astype(np.uint8)).hex() for colour in mixed)
