"""How well a gridded rain product agrees with the gauges, in rain and in SPI."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.extraction.series import values_at
from gridet.analysis.statistics.scores import Moments
from gridet.drought.classes import THRESHOLDS, class_codes
from gridet.drought.events import REGION
from gridet.drought.grids import read_rain_stack
from gridet.drought.indices import apply_fit, fit_drought
from gridet.drought.settings import DroughtSettings
from gridet.drought.thiessen import Thiessen
from gridet.errors import InputError
from gridet.grid import RasterSettings
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters


class Agreement(NamedTuple):
    """`regional` is (source, time): the Thiessen means of "gauges" and of the "satellite" at the gauges."""

    scores: pd.DataFrame
    regional: xr.Dataset


def compare_rain(
    gauges: xr.DataArray,
    product: Rasters,
    raster: RasterSettings | None,
    thiessen: Thiessen,
    settings: DroughtSettings,
) -> Agreement:
    """Each gauge against the cell that holds it. Both are fitted on the months that both have."""
    lon, lat = gauges["lon"].to_numpy(), gauges["lat"].to_numpy()
    if not thiessen.placed.all():
        raise InputError(
            "--satellite needs each gauge's place. Give lon and lat columns, --sites, or --lon --lat."
        )
    stack = read_rain_stack(product, raster, (lon.min(), lat.min(), lon.max(), lat.max()))
    sampled = values_at(stack, lon, lat).astype(float)
    pair = np.array([gauges.to_numpy(), sampled.reindex(gauges["time"].to_numpy()).to_numpy()])
    pair[:, np.isnan(pair).any(axis=0)] = np.nan
    if np.isnan(pair).all():
        raise InputError(
            f"The satellite product has no value at any gauge in the gauges' months. It spans "
            f"{Geometry.of(stack).describe()}, from {sampled.index[0]:%Y-%m} to {sampled.index[-1]:%Y-%m}."
        )
    pair = np.concatenate([pair, [thiessen.mean(side)[:, None] for side in pair]], axis=2)
    coords = {
        "source": ["gauges", "satellite"],
        "time": gauges["time"],
        "station": [*gauges["station"].values, REGION],
    }
    rain = xr.DataArray(pair, coords).transpose("time", ...).to_dataset(name="precip")
    settings = settings.model_copy(update={"indices": ("spi",)})
    both = rain.assign(apply_fit(rain, fit_drought(rain, settings), settings.most_filled))
    scores = pd.concat([_scores(str(name), array) for name, array in both.items()], ignore_index=True)
    return Agreement(scores, both.isel(station=-1).transpose("source", "time"))


def _scores(name: str, array: xr.DataArray) -> pd.DataFrame:
    gauge, product = array.transpose("source", ...).to_numpy()
    moments = Moments.of(gauge, product, axis=0)
    columns = {"station": array["station"].to_numpy(), "variable": name, "months": moments.count}
    columns |= {score: getattr(moments, score) for score in ("r", "rmse", "mae", "bias")}
    if name != "precip":
        known = ~np.isnan(gauge + product)
        dry, flagged = known & (gauge <= -THRESHOLDS[0]), known & (product <= -THRESHOLDS[0])
        for score, cases, among in (
            ("same_class", known & (class_codes(gauge) == class_codes(product)), known),
            ("detected", dry & flagged, dry),
            ("false_alarms", flagged & ~dry, flagged),
        ):
            columns[score] = cases.sum(axis=0) / np.where(among.any(axis=0), among.sum(axis=0), np.nan)
    return pd.DataFrame(columns)
