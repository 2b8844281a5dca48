"""What every source of weather offers. Nothing after this knows whether it is stations or a grid."""

from collections.abc import Mapping
from typing import Protocol, Self

import numpy as np
import pandas as pd

from gridet.mapping.places import Places


class Fields:
    """Variables at places as (time, place) arrays, each worked out when it is first asked for."""

    def __init__(self, times: pd.DatetimeIndex, places: Places, known: Mapping[str, np.ndarray]) -> None:
        self.times, self.places, self.known = times, places, dict(known)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.known:
            values = np.asarray(self.work_out(name), np.float32)
            self.known[name] = np.broadcast_to(values, (len(self.times), len(self.places)))
        return self.known[name]

    def work_out(self, name: str) -> np.ndarray:
        raise KeyError(name)


class WeatherSource(Protocol):
    """The weather at any places, for the months or days of `times`."""

    @property
    def times(self) -> pd.DatetimeIndex: ...

    def at(self, places: Places) -> Fields:
        """The station table's variables in its units, with wind at 2 m, and where the rain came from.

        `distance` is the km to the nearest measurement of rain. `filled` and `reanalysis` are the shares of
        the rain that were not measured. Rain is NaN where none was measured within reach. `precip_doubt` is
        the 90% half-width of the logarithm of mean rain.
        """

    def during(self, steps: slice) -> Self:
        """The same source for some of its times, with all that it learned from the baseline."""
