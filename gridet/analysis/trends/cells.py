"""Each cell's trend: annual, by season and by decade."""

from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from gridet.analysis.depths import Aggregate, is_total, to_depths, to_months, within_years
from gridet.analysis.intervals import no_bound
from gridet.analysis.periods import (
    MOST_FILLED,
    SEASONS,
    annual_totals,
    find_filled,
    seasonal_totals,
    too_filled,
)
from gridet.analysis.statistics.kendall import mann_kendall
from gridet.analysis.statistics.lines import FEWEST_VALUES, fit_line
from gridet.analysis.statistics.significance import trend_classes
from gridet.analysis.trends.layers import named_layers
from gridet.analysis.trends.region import RegionalSums
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack, step_of
from gridet.grid.cell_series import map_series
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters
from gridet.timesteps import period_starts

MAX_YEARS = 2000
FEWEST_YEARS_IN_DECADE = 5


def trend(
    stack: Rasters,
    *,
    years: tuple[int, int] | None = None,
    hamed_rao: bool = False,
    seasonal: bool = False,
    aggregate: Aggregate | None = None,
    most_filled: float = MOST_FILLED,
    settings: RasterSettings | None = None,
) -> xr.Dataset:
    """Trends per year of a daily, monthly or annual stack: what trend.nc holds (see docs/trends.md).

    `stack` is a run folder, rasters, a DataArray or a Dataset, and `settings` states what its tags lack.
    `years` are the first and last to use. Depths of water are added up to mm over each year and season,
    and other quantities are averaged; `aggregate` overrides that. `hamed_rao` corrects Mann-Kendall for
    autocorrelation, and `seasonal` adds the seasonal test on the twelve months. A period is left out if
    it lacks a month, or if over `most_filled` (0 to 1) of a run's rain was filled in it; the attribute
    `notes` lists those years. The stack is read a tile at a time; the maps are in memory.
    """
    values = within_years(open_stack(stack, settings=settings), years)
    no_bound(values)
    filled, notes = find_filled(stack, values), values.attrs.get("notes", [])
    monthly = step_of(values) != "year"
    if seasonal and not monthly:
        raise InputError(
            "The seasonal test needs months, and the stack has one map a year. Leave out --seasonal."
        )
    mean = not is_total(values, aggregate)
    values = to_months(values, mean=mean) if monthly else values if mean else to_depths(values)
    stacks = [values]
    if filled is not None:
        stacks.append((to_months(filled, mean=True) if monthly else filled).fillna(0))
    dates = values["time"].values
    all_years = _years_of(dates, monthly)
    decades = _decades(all_years)
    work = partial(_on_cells, dates, monthly, mean, list(decades.values()), hamed_rao, seasonal, most_filled)
    geometry = Geometry.of(values)
    maps, sums = map_series(work, stacks, geometry.areas())
    if np.isnan(maps[1]).all():
        raise InputError(
            f"No cell of {values.name} has {FEWEST_VALUES} whole years, which a trend needs. "
            "A year that lacks a month does not count; check the stack's dates and its no-data value."
            + f" Nor does one with over {most_filled:.0%} of its rain filled (--most-filled)."
            * (filled is not None)
        )
    region = RegionalSums(*sums)
    regional, unit = region.series(most_filled), values.attrs.get("units", "")
    periods: dict[str, list] = {
        "": [None],
        "season": list(SEASONS) if monthly else [],
        "decade": list(decades),
    }
    result = named_layers(maps, periods, unit, hamed_rao, seasonal)
    about = {"long_name": "mean over the region", "units": unit}
    result["regional"] = "year", regional[0], about
    if monthly:
        result["season_regional"] = ("season", "year"), regional[1:], about
    result = result.assign_coords(geometry.coords | {"year": all_years})
    return result.assign_attrs(
        variable=str(values.name),
        quantity=values.attrs.get("long_name", str(values.name)),
        aggregate="mean" if mean else "total",
        mann_kendall="Hamed-Rao" if hamed_rao else "original",
        notes=" ".join([*notes, *region.notes(all_years, most_filled)]),
    )


def _years_of(dates: NDArray, monthly: bool) -> NDArray:
    years = period_starts(dates, "year").year.to_numpy()
    years = np.arange(years[0], years[-1] + 1) if monthly else years
    if not FEWEST_VALUES <= len(years) <= MAX_YEARS:
        raise InputError(
            f"A trend needs from {FEWEST_VALUES} to {MAX_YEARS} years, and the stack has {len(years)} "
            f"({years[0]} to {years[-1]}). Give another stack, or other --years."
        )
    return years


def _decades(years: NDArray) -> dict[str, NDArray]:
    """Positions of the years in each decade that has enough. Decades run as 1991-2000."""
    numbers = (years - 1) // 10
    members = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    return {f"{years[at[0]]}-{years[at[-1]]}": at for at in members if len(at) >= FEWEST_YEARS_IN_DECADE}


def _on_cells(
    dates: NDArray,
    monthly: bool,
    mean: bool,
    decades: list[NDArray],
    hamed_rao: bool,
    seasonal: bool,
    most_filled: float,
    areas: NDArray,
    values: NDArray,
    filled: NDArray | None = None,
) -> tuple[NDArray, NDArray]:
    """The statistics of each period in turn, and the sums behind the regional series."""
    years, series = _years_of(dates, monthly), _periods(dates, values, monthly, mean)
    shares = np.zeros(1) if filled is None else _periods(dates, filled, monthly, True)
    sums = RegionalSums.of_cells(series, shares, areas, most_filled)
    if filled is not None:
        series[too_filled(shares, most_filled)] = np.nan
        values = np.where(too_filled(filled, most_filled), np.nan, values)
    statistics = [_statistics(years, period, hamed_rao) for period in series]
    statistics += [_statistics(years[at], series[0][:, at], hamed_rao) for at in decades]
    if seasonal:
        by_month = np.full((len(areas), 12, len(years)), np.nan)
        year, month = np.divmod(dates.astype("datetime64[M]").astype(int), 12)
        by_month[:, month, year - year[0]] = values.T
        test = mann_kendall(years, by_month, seasonal=True)
        statistics.append([test.slope, test.p])
    return np.array([layer for layers in statistics for layer in layers], np.float32), sums


def _periods(dates: NDArray, values: NDArray, monthly: bool, mean: bool) -> NDArray:
    """Values (time, cell) as (period, cell, year): the whole year, then any seasons."""
    periods = values[None]
    if monthly:
        months = xr.DataArray(values, {"time": dates}, ("time", "cell"))
        periods = np.concatenate(
            [annual_totals(months, mean=mean).data[None], seasonal_totals(months, mean=mean).data]
        )
    return np.array(periods.swapaxes(1, 2), np.float64, order="C")


def _statistics(years: NDArray, series: NDArray, hamed_rao: bool) -> list[NDArray]:
    line = fit_line(years, series)
    test = mann_kendall(years, series, hamed_rao=hamed_rao, line=line)
    layers = [line.mean, line.slope, line.p, trend_classes(line.slope, line.p)]
    layers += [test.slope, test.low, test.high, test.p, line.count]
    return [*layers, test.fallback] if hamed_rao else layers
