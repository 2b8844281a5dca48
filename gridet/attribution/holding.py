"""A run's months with one driver held at its mean year, at one set of cells."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from propcache import cached_property

from gridet.attribution.origins import ESTIMABLE, Origins
from gridet.grid.idw import InverseDistance
from gridet.mapping.model.cell_baseline import Start
from gridet.mapping.model.features import Features
from gridet.mapping.model.replay import TEMPERATURES, Replay
from gridet.mapping.weather.network import Network
from gridet.physics import fao56
from gridet.physics.greenness import green_cover
from gridet.physics.years import YEAR, calendar_means
from gridet.stations import sparse_weather

# Each driver's own inputs. Humidity is relative, so the vapour that warmer air holds is temperature's.
DRIVERS = {
    "rain": ("precip",),
    "temperature": TEMPERATURES,
    "humidity": (),
    "radiation": (),
    "wind": ("wind",),
    "vegetation": ("ndvi",),
}
# For each driver that may be an estimate: the input that shows its change, and its regression.
_ESTIMATED = {
    "humidity": ("rh", sparse_weather.relative_humidity),
    "radiation": ("radiation", sparse_weather.clearness),
}
# Years that are the same at every station still differ by rounding, and leap years by their extra day.
ROUNDING, LEAP_DAY = 1e-5, 0.05


class Holding:
    """The mean year is that of the months that are `counted`."""

    def __init__(
        self, replay: Replay, stations: Network, origins: Mapping[str, Origins], counted: np.ndarray
    ) -> None:
        self._replay, self._run = replay, replay.unchanged
        self._stations, self._origins, self._counted = stations, origins, counted
        self._held: dict[str, np.ndarray] = {}

    def without(self, driver: str) -> Features | None:
        """The months without the change in `driver`; None if it is the same every year in all the cells."""
        run, own = self._run, {name: self.held(name) for name in DRIVERS[driver]}
        changing = np.any([_differs(new, run[name]) for name, new in own.items()], axis=0) if own else True
        if not np.any(changing):
            return None
        for estimate, variable in ESTIMABLE.items():
            factor = self._factor(estimate, driver)
            if driver == "temperature" and estimate == "humidity":
                factor = factor * self._replay.moistening(own)
            if (factor != 1).any():
                own[variable] = run[variable] * (
                    factor if np.all(changing) else np.where(changing, factor, 1)
                )
        inputs = {name: new for name, new in own.items() if _differs(new, run[name]).any()}
        if not inputs:
            return None
        return self._replay.changed(inputs, start=self._green_start() if driver == "vegetation" else None)

    def held(self, name: str) -> np.ndarray:
        """An input's mean year over and over. Its gaps stay, and a cell that never changes is left alone."""
        if name not in self._held:
            self._held[name] = self._repeated(self._run[name])
        return self._held[name]

    def _repeated(self, values: np.ndarray) -> np.ndarray:
        if np.array_equal(values[YEAR:], values[:-YEAR]):
            return values
        times = self._run.times
        usual = _mean_years(values, times, self._counted)
        static = ~_ever(lambda own, mean: abs(own - mean) > ROUNDING + LEAP_DAY * abs(mean), values, usual)
        for alike in (times.is_leap_year, ~times.is_leap_year):
            own = values[alike][:, static]
            apart = np.abs(own - _mean_years(own, times[alike], self._counted[alike]))
            static[static] = ~(apart > ROUNDING * (1 + np.abs(own))).any(axis=0)
        np.copyto(usual, values, where=np.isnan(values + usual) | static)
        return usual

    def _factor(self, estimate: str, driver: str) -> np.ndarray:
        """What takes out of humidity or radiation the part of its change that is `driver`'s."""
        (name, regression), origins = _ESTIMATED[estimate], self._origins[estimate]
        factor = np.ones(1, np.float32)
        share = {estimate: origins.measured, "temperature": origins.temperature}.get(driver)
        if share is not None and share.any():
            values = self._run[name]
            factor = np.maximum(1 - self._departure(name, share) / np.where(values > 0, values, np.inf), 0)
        if driver in ("rain", "temperature") and origins.regression.any():
            ratio = regression(self._predictors(DRIVERS[driver])) / regression(self._predictors(()))
            factor = factor + self._at_cells(name, origins.regression) * (ratio - 1)
        return np.where(np.isnan(factor), 1, factor)

    def _departure(self, name: str, share: np.ndarray) -> np.ndarray:
        """The part of the departure from the mean year that a `share` of the stations' values brought."""
        whole = self._run[name] - self.held(name)
        if not share.ndim:
            return share * whole
        at_stations = self._stations.values[name] - self._repeated(self._stations.values[name])
        unexplained = whole - self._weights(at_stations)  # as where a station opens or closes
        return self._weights(share * at_stations) + self._at_cells(name, share) * unexplained

    def _at_cells(self, name: str, share: np.ndarray) -> np.ndarray:
        if not share.ndim:
            return share
        return self._weights(np.where(np.isnan(self._stations.values[name]), np.nan, share))

    @cached_property
    def _weights(self) -> InverseDistance:
        return self._stations.weights(self._run.places)

    def _predictors(self, held: tuple[str, ...]) -> np.ndarray:
        run = self._run
        rain, tmean = (self.held(name) if name in held else run[name] for name in ("precip", "tmean"))
        days, middle = run.times.days_in_month.to_numpy(), run.times.day_of_year.to_numpy() + 14
        above = np.asarray(fao56.extraterrestrial_radiation(run.places.lat, middle[:, None]), np.float32)
        return sparse_weather.monthly_predictors(
            rain / np.float32(days[:, None]), tmean, above, run.places.elevation
        )

    def _green_start(self) -> Start:
        """The years before the first are held too, since other water is inferred from them."""
        if self._replay.start is None:
            return None
        (climate, state), ndvi = self._replay.start, self.held("ndvi")
        cycle = calendar_means(ndvi[:YEAR], self._run.times.month[:YEAR]).astype(np.float32)
        moved = _differs(ndvi, self._run["ndvi"]) & np.isfinite(cycle).all(axis=0)
        return climate, state._replace(
            recent_cover=np.where(moved, green_cover(cycle), state.recent_cover),
            last_ndvi=np.where(moved, cycle[self._run.times.month[0] - 2], state.last_ndvi),
        )


def _mean_years(values: np.ndarray, times: pd.DatetimeIndex, counted: np.ndarray) -> np.ndarray:
    """For each of `times`, its calendar month's mean over those that are `counted`."""
    return calendar_means(values[counted], times.month[counted]).astype(np.float32)[times.month - 1]


def _differs(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """For each place, whether any month differs. Gaps do not."""
    return np.zeros(new.shape[1], bool) if new is old else _ever(lambda a, b: abs(a - b) > 0, new, old)


def _ever(test: Callable[..., np.ndarray], *months: np.ndarray) -> np.ndarray:
    """For each place, whether `test` holds in any month. The first year settles that for most."""
    found = np.array(test(*(values[:YEAR] for values in months)).any(axis=0))
    found[~found] = test(*(values[:, ~found] for values in months)).any(axis=0)
    return found
