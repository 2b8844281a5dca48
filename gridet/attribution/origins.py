"""Where a run's humidity and radiation came from, so that an estimate's change is credited to its source."""

from typing import NamedTuple, Self

import numpy as np

from gridet.mapping import Run
from gridet.mapping.weather.blend import Blend
from gridet.stations import filled_share, sparse_weather

# The drivers that may be estimates, each with its variable in the run's list of changes.
ESTIMABLE = {"humidity": "vapour_pressure", "radiation": "radiation"}


class Origins(NamedTuple):
    """Shares of one variable that add up to 1: a number for the whole run, or (month, station).

    Radiation from sunshine or cloud counts as measured, since those are measures of it.
    """

    measured: np.ndarray
    temperature: np.ndarray  # by FAO-56, from the day's extremes
    regression: np.ndarray  # from rain and mean temperature

    @classmethod
    def of(cls, run: Run, driver: str) -> Self:
        """For one of the `ESTIMABLE`, over the run's mapped months."""
        weather, variable = run.baseline.weather.during(run.baseline.period.mapped), ESTIMABLE[driver]
        if isinstance(weather, Blend):  # its grid stands in for all that the stations would estimate
            said = "" if variable in weather.gauges else run.record["estimated"].get(driver, "")
            estimates = [np.array(_origin(said) == origin, float) for origin in cls._fields[1:]]
        else:
            changes, step = run.changes, run.record["used"]["station_step"]
            origins = changes["reason"].astype("category").map(_origin)
            given = variable, step, weather.times, weather.names, ("estimated",)
            estimates = [filled_share(changes[origins == origin], *given) for origin in cls._fields[1:]]
        shares = np.array([1 - sum(estimates), *estimates], np.float32).clip(0, 1)
        reported = shares[:, np.isfinite(weather.values[variable])] if shares.ndim > 1 else shares[:, None]
        return cls(*(reported[:, 0] if reported.size and not np.ptp(reported, axis=1).any() else shares))


def _origin(method: str) -> str:
    if sparse_weather.METHOD in method:
        return "regression"
    return "temperature" if "temperature" in method else "measured"
