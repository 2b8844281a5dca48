"""Gridded weather as it is downloaded, as monthly maps of a region's window."""

import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.files import unreadable
from gridet.grid.rasters.opening import Rasters, describe, open_variables
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.view import Bounds, View
from gridet.grid.settings import RasterSettings
from gridet.grid.weather.days import DailyMaps
from gridet.grid.weather.months import LEAST_DAYS, MonthlyMeans, whole_days
from gridet.grid.weather.names import MONTHLY_RECORDS, identify, wind_height
from gridet.grid.weather.series import QuantitySeries, unit_change
from gridet.grid.weather.settings import WeatherGridSettings
from gridet.grid.weather.steps import daily_jobs
from gridet.grid.weather.window import Window
from gridet.parallel import thread_map
from gridet.physics import fao56
from gridet.progress import track
from gridet.timesteps import MAX_MONTHS

# Each group says one thing. Only the first that the files have is read.
_ALTERNATIVES = (
    ("vapour_pressure", "dewpoint", "specific_humidity", "rh"),
    ("wind", "wind_east"),
    ("radiation", "cloud"),
)


@dataclass(frozen=True)
class WeatherMaps:
    """`means` are (month, y, x), in the station table's units: rain in mm a month, and wind at 2 m.

    `heights` are the product's own in metres, if it gives them. `name` is for messages.
    """

    name: str
    geometry: Geometry
    months: pd.DatetimeIndex
    means: dict[str, Any]
    heights: np.ndarray | None
    covered: pd.DatetimeIndex  # the days that have temperature
    daily: DailyMaps | None = None


def read_weather(
    rasters: Rasters,
    within: Bounds,
    settings: WeatherGridSettings | None = None,
    daily: bool = False,
    whole_months: bool = True,
) -> WeatherMaps:
    """Monthly weather from hourly, daily or monthly NetCDF or Zarr, split over files in any way.

    Args:
        rasters: Files, folders, globs or zips, or an xarray Dataset.
        within: West, south, east and north, in degrees. Nothing beyond is read.
        settings: Names and units in place of the files' own.
        daily: Whether to keep the days too, of the quantities that have them.
        whole_months: If False, a few days stand for their month, which is otherwise NaN.
    """
    settings = settings or WeatherGridSettings()
    with tempfile.TemporaryDirectory() as scratch:
        found = _sources_by_quantity(_unzipped(rasters, Path(scratch)), settings)
        static = found.pop("elevation", None)
        series = _needed({name: QuantitySeries.of(name, sources) for name, sources in found.items()}, rasters)
        temperature = series.get("tmean") or series["tmax"]
        geometry = View.of(temperature.sources[0].geometry, within, temperature.sources[0].name).geometry
        months, window = _shared_months(series), partial(Window, geometry, within)
        kept = DailyMaps.over(months) if daily else None
        gathered, pixels = MonthlyMeans(months, geometry.shape, kept), int(np.prod(geometry.shape))
        jobs = [job for name in series for job in daily_jobs(name, series, pixels, window)]
        for _ in track(thread_map(gathered.add_all, jobs), "Reading the weather", len(jobs)):
            pass
        means = gathered.finished(LEAST_DAYS if whole_months else 0.01)
        heights = None
        if static is not None:
            heights = window()(static[0], [0])[0] * unit_change("elevation", static[0]).scale
    days = months.days_in_month.to_numpy(np.float32)[:, None, None]
    wind = series.get("wind") or series.get("wind_east")
    for part in batches(len(months), pixels):
        if "precip" in means:
            means["precip"][part] *= days[part]
        if wind is not None:
            means["wind"][part] = fao56.wind_at_2m(
                means["wind"][part], wind_height(wind.sources[0].variable, settings)
            )
    return WeatherMaps(
        describe(temperature.sources), geometry, months, means, heights, whole_days(temperature), kept
    )


def _unzipped(rasters: Rasters, folder: Path) -> Rasters:
    """The Climate Data Store packs a request of amounts and temperatures as a zip of two files."""
    if isinstance(rasters, xr.Dataset | xr.DataArray):
        return rasters
    paths = [Path(rasters)] if isinstance(rasters, str | Path) else list(map(Path, rasters))
    for number, path in enumerate(paths):
        if path.suffix.lower() == ".zip" and path.is_file():
            paths[number] = folder / str(number) / path.name
            try:
                shutil.unpack_archive(path, paths[number], "zip")
            except OSError as error:
                raise unreadable(str(path), error) from error
    return paths


def _sources_by_quantity(rasters: Rasters, settings: WeatherGridSettings) -> dict[str, list[Source]]:
    """Where one file has a quantity under two names, the better one."""
    best: dict[tuple[str, str], tuple[int, Source]] = {}
    tags = RasterSettings(crs=settings.crs)
    for source in open_variables(rasters, lambda name, attrs: bool(identify(name, attrs, settings)), tags):
        quantity, rank = identify(source.variable, source.attrs, settings) or ("", 0)
        if quantity in settings.unit:
            source.attrs["units"] = settings.unit[quantity]
        if rank < best.get((quantity, source.name), (np.inf,))[0]:
            best[quantity, source.name] = rank, source
    found: dict[str, list[Source]] = {}
    for (quantity, _), (_, source) in best.items():
        found.setdefault(quantity, []).append(source)
    for quantity in settings.variable.keys() - found.keys():
        raise InputError(
            f"The gridded weather has no variable '{settings.variable[quantity]}' for {quantity}."
        )
    return found


def _needed(series: dict[str, QuantitySeries], rasters: Rasters) -> dict[str, QuantitySeries]:
    """The quantities to read."""
    if "wind_north" not in series or "wind_east" not in series:
        series = {name: one for name, one in series.items() if name not in ("wind_east", "wind_north")}
    for group in _ALTERNATIVES:
        for name in [name for name in group if name in series][1:]:
            del series[name]
    if "wind_east" not in series:
        series.pop("wind_north", None)
    extremes = {name: series.pop(name) for name in ("tmax", "tmin") if name in series}
    usable = [
        one
        for one in extremes.values()
        if not (one.monthly and one.sources[0].variable.lower() in MONTHLY_RECORDS)
    ]
    series = (extremes if len(usable) == 2 else {}) | series
    if "tmean" not in series and "tmax" not in series:
        has = f"only {', '.join(series)}" if series else "none of the weather's usual names"
        raise InputError(
            f"The gridded weather has no temperature, and {has}. Add the files of temperature, or name its "
            "variable with --weather-variable tmean=NAME. For rain alone, use --rain."
        )
    return series


def _shared_months(series: dict[str, QuantitySeries]) -> pd.DatetimeIndex:
    """The months that every quantity spans."""
    spans = {name: one.periods[[0, -1]].astype("datetime64[M]") for name, one in series.items()}
    first, last = max(span[0] for span in spans.values()), min(span[1] for span in spans.values())
    if not 0 <= (last - first).astype(int) < MAX_MONTHS:
        listed = ", ".join(f"{name} from {span[0]} to {span[1]}" for name, span in spans.items())
        raise InputError(
            f"The gridded weather has {listed}. Give every variable for the same months, and at most "
            f"{MAX_MONTHS:,} of them."
        )
    return pd.DatetimeIndex(np.arange(first, last + 1).astype("datetime64[s]"))
