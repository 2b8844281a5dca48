"""The days of daily or hourly files, kept as they pass on their way into months."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.disk import batches, spilling_zeros

ARRAYS = 10  # about how many a run's weather takes


@dataclass(frozen=True)
class DailyMaps:
    """`means` are (day, y, x) arrays, on disk if they are large, and NaN on days that the files lack.

    Their units are those of `WeatherMaps`, but rain is in mm a day and wind is at the files' own height.
    """

    days: pd.DatetimeIndex
    means: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def over(cls, months: pd.DatetimeIndex) -> Self:
        return cls(pd.date_range(months[0], months[-1] + pd.offsets.MonthEnd()))

    def add(self, name: str, days: np.ndarray, values: np.ndarray) -> None:
        if name not in self.means:
            self.means[name] = spilling_zeros((len(self.days), *values.shape[1:]), ARRAYS)
            for part in batches(len(self.days), int(np.prod(values.shape[1:]))):
                self.means[name][part] = np.nan
        steps = (days - np.datetime64(self.days[0], "D")).astype(int)
        inside = (steps >= 0) & (steps < len(self.days))
        self.means[name][steps[inside]] = values[inside]
