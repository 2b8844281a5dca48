"""One raster file, whatever its format: where it lies, what its layers are, and how to read a window."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from gridet.errors import InputError
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.lazy import series_tiles
from gridet.grid.settings import RasterSettings

Layout = Literal["maps", "rows", "tiles"]
Fetch = Callable[[Sequence[int], slice, slice], np.ndarray]

# Codes that mean no data even where no tag says so. MOD16 marks towns, water and the like with the seven
# highest values of its integer type. In a file with an offset, only the two lowest integers can be codes.
_LEAST = (-32767.0, -32768.0)
_HIGHEST = (*range(32761, 32768), *range(65529, 65536))
_CODES = (*_LEAST, -9999.0, -99_999.0)
_UNSCALED_CODES = (-999.0, -9999.9)
_HIGH_CODES = (*_HIGHEST, 99_999.0)
_UNSCALED_HIGH_CODES = (9999.0, *(code / 10 for code in _HIGHEST))
HUGE = 1e19
ARRAY = "The array"  # the name in messages of data that a Python caller holds


@dataclass(frozen=True)
class Packing:
    """How stored numbers become values. `scale` is None where neither the file nor the user gives one.

    `fills` and the `valid` range are stored numbers, and `limits` is the range of possible values.
    """

    scale: float | None = None
    offset: float = 0.0
    fills: tuple[float, ...] = ()
    valid: tuple[float, ...] | None = None
    limits: tuple[float, float] | None = None

    def restated(self, settings: RasterSettings, unit: str) -> Self:
        """With whatever the user states in place of the tags, and the codes that no value in `unit` takes."""
        packing = replace(
            self,
            scale=self.scale if settings.scale is None else settings.scale,
            offset=self.offset if settings.offset is None else settings.offset,
            fills=self.fills if settings.fill is None else (settings.fill,),
        )
        codes = _LEAST if packing.offset else _CODES + _UNSCALED_CODES * (packing.scale is None)
        # Real values of pressure and energy can be as high as these codes.
        if not packing.offset and not re.match(r"pa\b|k?j", unit.lower()):
            codes += _HIGH_CODES + _UNSCALED_HIGH_CODES * (packing.scale is None)
        return replace(packing, fills=(*packing.fills, *codes))

    def decode(self, stored: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
        """Values, with NaN where they are missing. Where nothing changes, they are `stored` itself."""
        with np.errstate(over="ignore"):
            values = stored.astype(dtype, copy=False)
            fills = np.array(self.fills).astype(dtype)
        low, high = (limit.reduce(values, None, initial=np.nan) for limit in (np.fmin, np.fmax))
        least, most = self.valid or (-HUGE, HUGE)
        fills, beyond = fills[(fills >= low) & (fills <= high)], low < least or high > most
        if values is stored and (len(fills) or beyond or self.scale is not None or self.offset):
            values = values.copy()
        for fill in fills:
            values[values == fill] = np.nan
        if beyond:
            values[(values < least) | (values > most)] = np.nan
        if self.scale is not None:
            values *= self.scale
        if self.offset:
            values += self.offset
        ends = np.array([low, high]) * (1 if self.scale is None else self.scale) + self.offset
        if self.limits and (ends.min() < self.limits[0] or ends.max() > self.limits[1]):
            values = np.where((values < self.limits[0]) | (values > self.limits[1]), np.nan, values)
        return values


@dataclass(frozen=True, eq=False)
class Source:
    """Layers on one geometry. `labels` names each layer, and `times` dates each, where that is known.

    `fetch` reopens the file at each call, so a source can be sent to another process.
    `layout` is what can be read cheaply: whole "maps", bands of "rows" through all layers, or "tiles".
    """

    name: str
    variable: str
    geometry: Geometry
    fetch: Fetch
    dtype: np.dtype
    packing: Packing
    labels: tuple[str, ...]
    times: np.ndarray | None = None
    attrs: dict[str, Any] = field(default_factory=dict)
    layout: Layout = "maps"

    def __post_init__(self) -> None:
        if not self.geometry.crs.is_geographic:
            return
        x, y = self.geometry.x, self.geometry.y
        if max(np.abs(x).max(), np.abs(y).max()) > 720:
            raise TagError(
                f"{self.name} claims to be in degrees, but has coordinates such as ({x[0]:.0f}, {y[0]:.0f}). "
                "State its true crs, such as EPSG:32649.",
                "crs",
            )
        if np.abs(y).max() > 90.5:
            raise InputError(
                f"{self.name} has latitudes from {y.min():.1f} to {y.max():.1f}, so longitude and "
                "latitude look swapped. Save it again with longitude as x and latitude as y."
            )

    @property
    def precision(self) -> np.dtype:
        """The type of its values: float32, unless a Python caller's array has more."""
        return np.result_type(self.dtype if self.name == ARRAY else np.float32, np.float32)

    def read(self, layers: Sequence[int], rows: slice, columns: slice) -> np.ndarray:
        """A window's values as (layer, y, x), in stored order, which the caller may change."""
        return self.packing.decode(self.fetch(layers, rows, columns), self.precision)


def block_layout(height: int, width: int, count: int) -> Layout:
    """The cheap way to read `count` layers that are stored in blocks of this size.

    Large blocks are read as whole maps, since a block is unpacked again for each tile that it meets.
    """
    return "tiles" if max(height, width) <= max(2 * series_tiles(count)[1], 32) else "maps"


def missing_crs(name: str) -> InputError:
    return TagError(f"{name} has no coordinate system. State it: EPSG:4326 is longitude and latitude.", "crs")
