"""Towers beside their weather, as arrays of (month, tower), and the station model's scores there."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.analysis.statistics import scores
from gridet.errors import InputError
from gridet.physics import ActualET, ModelSettings, Surface, TowerForest, actual_et
from gridet.physics.sphere import on_sphere
from gridet.physics.years import Years, calendar_means
from gridet.stations import Panel
from gridet.stations.land import surface_of
from gridet.tables.coordinates import site_rows
from gridet.wording import listing

# Towers this close share their weather, so one is no test of a fit to the other.
NEAR_KM = 30
DRYLAND_ARIDITY = 2  # Epa over rain
LONG_RECORD = 80  # months


@dataclass(frozen=True)
class Sites:
    """`stations` names the source of each tower's weather; `observed` is NaN where it cannot be scored."""

    names: pd.Index
    stations: pd.Index
    months: pd.DatetimeIndex
    inputs: dict[str, np.ndarray]
    observed: np.ndarray
    positions: np.ndarray
    dry: np.ndarray
    surface: Surface
    baseline: Years | None = None

    @classmethod
    def of(cls, monthly: pd.DataFrame, towers: pd.DataFrame, baseline: Years | None = None) -> Self:
        """From `StationWeather.monthly`, and towers' rows of station, date, lon, lat and et."""
        panel = Panel.of(monthly, "month")
        places = panel.places(baseline)
        positions = on_sphere(places["lon"], places["lat"])
        source = _weather_sources(towers, panel.names, positions)
        inputs = {name: panel.spread(name)[:, source] for name in ("precip", "ee", "epa", "tmean", "ndvi")}
        observed = towers.pivot(index="date", columns="station", values="et")
        rain, demand = (
            calendar_means(inputs[name], panel.times.month).sum(axis=0) for name in ("precip", "epa")
        )
        sites = cls(
            source.index,
            panel.names[source],
            panel.times,
            inputs,
            observed.reindex(index=panel.times, columns=source.index).to_numpy(float),
            positions[source],
            demand > DRYLAND_ARIDITY * rain,
            surface_of(panel, baseline).take(source.to_numpy()),
            baseline,
        )
        modelled = ~np.isnan(sites.run(ModelSettings(forest_weight=0)).et)
        sites = replace(sites, observed=np.where(modelled, sites.observed, np.nan))
        if not sites.counts.any():
            raise InputError(
                f"No month has both measured and modelled ET. The towers run from {_span(towers)} and the "
                f"weather from {_span(monthly)}; it needs rain and temperature for all 12 calendar months."
            )
        return sites.only(sites.counts > 0)

    @property
    def counts(self) -> np.ndarray:
        return np.isfinite(self.observed).sum(axis=0)

    @property
    def weights(self) -> np.ndarray:
        """How much each month of each tower counts. A long record's count less, since its errors repeat."""
        return np.sqrt(LONG_RECORD / np.maximum(self.counts, 24))

    def errors(self, et: np.ndarray, forgiven: float = 0.0) -> np.ndarray:
        """`et` less the observed, without the share `forgiven` of each tower's own bias.

        Much of that bias is the instrument's or the plot's, and would mislead a fit for other places.
        """
        errors = et - self.observed
        size = np.where(np.isnan(errors), 0, et + 40)
        return errors - forgiven * size * np.nansum(errors, axis=0) / (size.sum(axis=0) + 1e-9)

    def only(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            names=self.names[chosen],
            stations=self.stations[chosen],
            inputs={name: values[:, chosen] for name, values in self.inputs.items()},
            observed=self.observed[:, chosen],
            positions=self.positions[chosen],
            dry=self.dry[chosen],
            surface=self.surface.take(chosen),
        )

    def without(self, hidden: np.ndarray) -> Self:
        """With the measurements of the `hidden` (month, tower) or towers taken away."""
        return replace(self, observed=np.where(hidden, np.nan, self.observed))

    def groups(self) -> np.ndarray:
        """A number for each tower, shared by those linked by steps of at most `NEAR_KM`."""
        from scipy.sparse.csgraph import connected_components

        apart = np.linalg.norm(self.positions[:, None] - self.positions, axis=-1)
        return connected_components(apart <= NEAR_KM)[1]

    def run(self, settings: ModelSettings, forest: TowerForest | None = None) -> ActualET:
        given: dict[str, Any] = {**self.inputs, "baseline": self.baseline, "surface": self.surface}
        return actual_et(months=self.months, settings=settings, forest=forest, **given)

    def scores(self, et: np.ndarray, by_tower: bool = False) -> pd.DataFrame:
        """In mm a month: a row for all towers and one for drylands, or one for each tower."""
        pair = np.array([self.observed, np.where(np.isnan(self.observed), np.nan, et)])
        anomalies = np.array([scores.anomalies(values, self.months.month) for values in pair])
        raw, anomaly = (scores.Moments.of(x, y, axis=0) for x, y in (pair, anomalies))
        if by_tower:
            return pd.DataFrame(_score_columns(self.names, 1, raw, anomaly))
        chosen = {"all": np.ones_like(self.dry), "drylands": self.dry}
        return pd.DataFrame(
            _score_columns(name, towers.sum(), raw.pooled(towers), anomaly.pooled(towers))
            for name, towers in chosen.items()
            if towers.any()
        )


def _score_columns(sites: Any, towers: int, raw: scores.Moments, anomaly: scores.Moments) -> dict[str, Any]:
    errors = {"rmse": raw.rmse, "mae": raw.mae, "bias": raw.bias, "r2": raw.nse, "r_anomaly": anomaly.r}
    return {"sites": sites, "towers": towers, "months": raw.count} | errors


def _weather_sources(towers: pd.DataFrame, stations: pd.Index, positions: np.ndarray) -> pd.Series:
    """For each tower, the station of its name, or else the nearest one; towers with neither are left out."""
    places = towers.groupby("station")[["lon", "lat"]].first()
    apart = np.linalg.norm(on_sphere(places["lon"], places["lat"])[:, None] - positions, axis=-1)
    nearest = np.where(apart.min(axis=1) <= NEAR_KM, apart.argmin(axis=1), -1)
    if apart.size == 1 and np.isnan(apart).all():
        nearest[:] = 0
    numbered = pd.DataFrame({"station": stations.astype("str"), "number": range(len(stations))})
    named = site_rows(numbered, places.index)["number"].fillna(-1).to_numpy(int)
    source = pd.Series(np.where(named >= 0, named, nearest), places.index)
    if (source < 0).all():
        raise InputError(
            f"No tower ({listing(list(places.index))}) has the name of a station ({listing(list(stations))}) "
            f"or lies within {NEAR_KM} km of one. Give both tables the same names in a station column."
        )
    return source[source >= 0]


def _span(table: pd.DataFrame) -> str:
    return f"{table['date'].min():%Y-%m} to {table['date'].max():%Y-%m}"
