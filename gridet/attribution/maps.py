"""Each driver's part of the trend in every cell."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.periods import MOST_FILLED, annual_totals, regional_mean
from gridet.analysis.statistics.lines import FEWEST_VALUES, fit_line
from gridet.attribution.holding import DRIVERS, Holding
from gridet.attribution.notes import method_notes, year_notes
from gridet.attribution.origins import ESTIMABLE, Origins
from gridet.config import parse_years
from gridet.errors import InputError
from gridet.mapping import Run, RunLike
from gridet.mapping.model.cell_baseline import Start
from gridet.mapping.model.replay import Replay
from gridet.mapping.places import Places
from gridet.mapping.weather.network import Network
from gridet.mapping.weather.source import WeatherSource
from gridet.physics import ModelSettings
from gridet.physics.years import Years, by_year, within

PARTS = (*DRIVERS, "interaction", "total")
LEADERS = ("none", *DRIVERS)
# The layer of `Places.land` that holds the run's ET in each year that counts.
ANNUAL = "annual_et"
_LONG_NAMES = {driver: f"part of the trend in annual ET that is due to {driver}" for driver in DRIVERS} | {
    "interaction": "part of the trend in annual ET that no one driver explains",
    "total": "least-squares trend in annual ET",
}


def attribute(
    run: RunLike, *, years: Years | str | None = None, most_filled: float = MOST_FILLED
) -> xr.Dataset:
    """Each driver's part of the trend in annual ET, as `gridet attribute` maps it.

    A driver's part is the trend that is lost when the model runs with that driver held at its mean year.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        years: The first and last year of the trend, as (2001, 2020) or "2001-2020". By default, all.
        most_filled: A cell's year is left out if over this share of its rain was filled.

    Returns:
        The content of attribution.nc: a map in mm a year each year for each driver, their `interaction` and
        the `total` that these add up to; the `leading` driver; and the region's annual `et` in mm.
    """
    run, years = Run.of(run), parse_years(years) if isinstance(years, str) else years
    own, counted = run.dataset, within(run.dataset.indexes["time"], years)
    whole = pd.Series(counted).groupby(own.indexes["time"].year).sum() == 12
    if whole.sum() < FEWEST_VALUES:
        first, last = own.indexes["time"][[0, -1]].strftime("%Y-%m")
        raise InputError(
            f"A trend needs {FEWEST_VALUES} whole years, not {whole.sum()}. {run} covers {first} to {last}."
        )
    known = annual_totals(own["et"])
    annual = annual_totals(own["et"], filled=own.get("filled"), most_filled=most_filled)
    annual = annual.where(xr.DataArray(whole.to_numpy(), dims="time"))
    origins = {driver: Origins.of(run, driver) for driver in ESTIMABLE}
    trends = run.map_cells(
        _Trends(run.settings.model, origins, counted),
        (len(PARTS),),
        layers={ANNUAL: annual.rename(time="year")},
    )

    inside = own["elevation"].notnull()
    found = {name: run.grid.wrap(trend) for name, trend in zip(PARTS, trends, strict=True)} | {
        "et": regional_mean(annual),
        "lacking": (known.isnull() & inside).any(("y", "x")),
        "too_filled": (annual.isnull() & known.notnull()).any(("y", "x")),
    }
    maps = xr.Dataset(found).isel(time=whole.to_numpy()).compute()
    if maps["total"].isnull().all():
        raise InputError(
            f"No cell of {run} has {FEWEST_VALUES} years without a missing month, and with at most "
            f"{most_filled:.0%} of the rain filled. Add stations or years, or raise --most-filled."
        )
    notes = [*year_notes(maps, most_filled), *method_notes(run, origins, maps)]
    return _described(maps.drop_vars(["lacking", "too_filled"])).assign_attrs(
        title=f"The causes of the trend in actual evapotranspiration: {run.record['title']}",
        period=f"{whole.index[whole][0]}-{whole.index[whole][-1]}",
        notes="\n".join(notes),
    )


@dataclass(frozen=True)
class _Trends:
    model: ModelSettings
    origins: Mapping[str, Origins]
    counted: np.ndarray

    def __call__(self, weather: WeatherSource, places: Places, start: Start) -> np.ndarray:
        """The `PARTS`, as (part, place). All are fitted to the same years, so that they add up."""
        assert isinstance(weather, Network)
        replay, annual = Replay(self.model, weather, places, start), places.land[ANNUAL].values
        holding, run = Holding(replay, weather, self.origins, self.counted), replay.unchanged
        effects = np.zeros((len(DRIVERS), *annual.shape))
        for effect, driver in zip(effects, DRIVERS, strict=True):
            if held := holding.without(driver):
                effect[:] = by_year(run["model_et"] - held["model_et"], run.times).sum(axis=1, dtype=float)
        series = np.stack([*effects, annual - effects.sum(axis=0), annual])
        series[:, np.isnan(series).any(axis=0)] = np.nan
        return fit_line(np.arange(len(annual)), series.swapaxes(1, 2)).slope


def _described(maps: xr.Dataset) -> xr.Dataset:
    for name in PARTS:
        maps[name].attrs = {"long_name": _LONG_NAMES[name], "units": "mm year-2"}
    maps["et"].attrs = {"long_name": "the region's annual ET", "units": "mm"}
    sizes = np.abs([0 * maps["total"], *(maps[driver] for driver in DRIVERS)])
    leading = maps["total"].copy(data=np.where(np.isnan(sizes[0]), np.nan, sizes.argmax(axis=0)))
    leading.attrs = {
        "long_name": "driver with the largest part of the trend, up or down",
        "flag_values": np.arange(len(LEADERS)),
        "flag_meanings": " ".join(LEADERS),
    }
    return maps.assign(leading=leading.astype(np.float32))
