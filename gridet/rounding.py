"""Rounding to powers of two. The bits that it clears are noise, which no compression could shrink."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from gridet.compiled import kernel

_EXPONENT = np.uint32(0x7F800000)


@dataclass(frozen=True)
class Precision:
    """So many significant `bits`, in steps no finer than `finest` and no coarser than `coarsest`.

    The steps are powers of two. A value moves by at most half of its step, and order is kept.

    >>> Precision(bits=8, coarsest=1 / 8).round(np.array([0.3, 30.3, 300.3])).tolist()
    [0.30078125, 30.25, 300.25]
    >>> Precision.steps_of(1 / 4).round(np.array([0.3, -0.1])).tolist()
    [0.25, 0.0]
    """

    bits: int = 11
    finest: float = 2.0**-100
    coarsest: float = 2.0**100

    @classmethod
    def steps_of(cls, step: float) -> "Precision":
        return cls(finest=step, coarsest=step)

    def round(self, values: Any) -> Any:
        """A numpy, dask or xarray array as float32. What is lazy stays so."""
        if isinstance(values, xr.DataArray | xr.Variable):
            return values.copy(deep=False, data=self.round(values.data))
        if hasattr(values, "dask"):
            return values.map_blocks(self.round, meta=np.empty((0,) * values.ndim, np.float32))
        result = np.array(values, np.float32, order="C")
        limits = np.array([2.0 ** (1 - self.bits), self.finest, self.coarsest], np.float32)
        _round(result.reshape(-1), *limits)
        return result


# In mm a month. It moves a depth by at most 0.06 mm, where the model's error is about 16 mm.
DEPTH = Precision(bits=8, finest=2**-7, coarsest=2**-3)


@kernel()
def _round(values: np.ndarray, relative: float, finest: float, coarsest: float) -> None:
    for at in range(len(values)):
        power_of_two = np.uint32(np.float32(values[at]).view(np.uint32) & _EXPONENT).view(np.float32)
        step = min(max(power_of_two * relative, finest), coarsest)
        values[at] = np.rint(values[at] / step) * step + np.float32(0)  # which turns -0 into 0
