"""How much of a stack rests on measurements, and the sentences that say what does not."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import dask
import numpy as np
import pandas as pd
import xarray as xr

from gridet import grid
from gridet.analysis.periods import leave_out_filled
from gridet.errors import InputError
from gridet.timesteps import Step, period_labels
from gridet.wording import listing

if TYPE_CHECKING:
    from gridet.grid.rasters.opening import Rasters


@dataclass(frozen=True)
class Completeness:
    """Of the `cells` that ever have a value: how many have one at each step (`known`), and how many of
    those rest on measured rain (`measured`).
    """

    cells: int
    known: pd.Series
    measured: pd.Series

    @classmethod
    def of(cls, stack: xr.DataArray, filled: xr.DataArray | None, most_filled: float) -> Self:
        """`filled` is the share (0 to 1) of each month's rain that was filled, where that is known."""
        known, measured = stack.notnull(), leave_out_filled(stack, filled, most_filled).notnull()
        cells, *counts = dask.compute(
            known.any("time").sum(), known.sum(("y", "x")), measured.sum(("y", "x"))
        )
        return cls(int(cells), *(count.to_series() for count in counts)).checked(most_filled)

    def checked(self, most_filled: float) -> Self:
        """Itself, unless no value rests on measured rain."""
        if self.cells and not self.measured.any():
            raise InputError(
                f"Over {most_filled:.0%} of the rain was filled, not measured, in every cell and month. "
                "Make the run with nearer gauges, or allow more with --most-filled."
            )
        return self

    def notes(self, step: Step) -> list[str]:
        """Which steps have no value, everywhere or in some cells."""
        notes = []
        if (empty := self.known == 0).any():
            notes.append(f"There are no values in {spans(empty, step)}. Those {step}s are left out.")
        if (partial := ~empty & (self.known < self.cells)).any():
            most = self.cells - self.known[partial].min()
            notes.append(f"Up to {most:,} of {self.cells:,} cells have no value in {spans(partial, step)}.")
        return notes

    @property
    def filled_count(self) -> int:
        """The cell-months of which too much was filled."""
        return int((self.known - self.measured).sum())


def spans(chosen: pd.Series, step: Step) -> str:
    """The runs of dates at which `chosen` is true.

    >>> spans(pd.Series([True, False, True, True], pd.date_range("2019-09", periods=4, freq="MS")), "month")
    '2019-09, 2019-11 to 2019-12'
    """
    labels = period_labels(pd.DatetimeIndex(chosen.index), step)
    edges = np.flatnonzero(np.diff(chosen.to_numpy(int), prepend=0, append=0)).reshape(-1, 2)
    return listing([" to ".join(dict.fromkeys([labels[start], labels[end - 1]])) for start, end in edges])


def filled_notes(count: int, most_filled: float) -> list[str]:
    """A sentence if `count` monthly values became gaps."""
    sentence = (
        f"{count:,} values are taken as gaps, as over {most_filled:.0%} of their month's rain was filled "
        "rather than measured. --most-filled 1 takes them as observed."
    )
    return [sentence] if count else []


def reanalysis_share(run: Rasters, stack: xr.DataArray) -> float:
    """The share (0 to 1) of a run's rain that is reanalysis, over the area and months of `stack`."""
    with suppress(InputError):  # a run on gauges alone has no such layer
        shares = grid.open_stack(run, "reanalysis", within=stack)
        return float(shares.sel(time=slice(*stack.indexes["time"][[0, -1]])).mean())
    return 0.0


def reanalysis_notes(share: float) -> list[str]:
    """A sentence if any of the rain is reanalysis."""
    if not share >= 0.005:
        return []
    return [
        f"{share:.0%} of the rain is from a reanalysis, not gauges. It can miss local droughts and storms."
    ]
