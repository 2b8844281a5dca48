"""Each cell's trend: annual, by season and by decade."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from gridet.analysis.depths import Aggregate, is_total, to_depths, to_months, within_years
from gridet.analysis.periods import SEASONS, annual_totals, seasonal_totals
from gridet.analysis.statistics.kendall import mann_kendall
from gridet.analysis.statistics.lines import FEWEST_VALUES, fit_line
from gridet.analysis.statistics.significance import CLASSES, false_discovery, trend_classes
from gridet.errors import InputError
from gridet.grid import RasterSettings, open_stack, step_of
from gridet.grid.cell_series import map_series
from gridet.grid.geometry import Geometry
from gridet.grid.rasters.opening import Rasters

MAX_YEARS = 2000
FEWEST_YEARS_IN_DECADE = 5

# name: (long name, unit), in the order of `_statistics`
_STATISTICS = {
    "average": ("mean over the years", "{unit}"),
    "ols_slope": ("least-squares slope per year", "{slope}"),
    "ols_p": ("p of the t test", "1"),
    "trend_class": ("significance class from the t test", "1"),
    "sen_slope": ("Sen's slope per year", "{slope}"),
    "sen_low": ("lower 95% limit of Sen's slope per year", "{slope}"),
    "sen_high": ("upper 95% limit of Sen's slope per year", "{slope}"),
    "mk_p": ("p of the Mann-Kendall test", "1"),
    "years": ("number of years with a value", "1"),
    "hamed_rao_fallback": (
        "1 where the Hamed-Rao variance was not positive and the plain test was used",
        "1",
    ),
}


def trend(
    stack: Rasters,
    *,
    years: tuple[int, int] | None = None,
    hamed_rao: bool = False,
    seasonal: bool = False,
    aggregate: Aggregate | None = None,
    settings: RasterSettings | None = None,
) -> xr.Dataset:
    """Trends of a daily, monthly or annual stack, as described in docs/trends.md.

    Depths of water are added up over each year and season, and other quantities are averaged;
    `aggregate` overrides that. `hamed_rao` corrects Mann-Kendall for autocorrelation, and `seasonal`
    adds the seasonal test on the twelve months. The stack is read a tile at a time; the maps are in memory.
    """
    values = within_years(open_stack(stack, settings=settings), years)
    monthly = step_of(values) != "year"
    if seasonal and not monthly:
        raise InputError(
            "The seasonal test needs months, and the stack has one map a year. Leave out --seasonal."
        )
    mean = not is_total(values, aggregate)
    values = to_months(values, mean=mean) if monthly else values if mean else to_depths(values)
    dates = values["time"].values
    all_years = _years_of(dates, monthly)
    decades = _decades(all_years)
    work = partial(_on_cells, dates, monthly, mean, list(decades.values()), hamed_rao, seasonal)
    geometry = Geometry.of(values)
    areas = geometry.areas()
    maps, (deviations, covered, baselines, whole) = map_series(work, [values], areas)
    if np.isnan(maps[1]).all():
        raise InputError(
            f"No cell of {values.name} has {FEWEST_VALUES} whole years, which a trend needs. "
            "A year that lacks a month does not count; check the stack's dates and its no-data value."
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        regional = np.where(covered >= whole / 2, deviations / covered + baselines / whole, np.nan)

    unit = values.attrs.get("units", "")
    result = xr.Dataset()
    names = list(_STATISTICS)[: None if hamed_rao else -1]
    groups: dict[str, list] = {
        "": [None],
        "season": list(SEASONS) if monthly else [],
        "decade": list(decades),
    }
    start = 0
    for dim, labels in groups.items():
        if labels:
            layers = maps[start : start + len(labels) * len(names)].reshape(len(labels), -1, *areas.shape)
            result.update(_variables(dict(zip(names, layers.swapaxes(0, 1), strict=True)), dim, labels, unit))
            start += len(labels) * len(names)
    if seasonal:
        long_names = "Sen's slope of monthly values per year", "p of the seasonal Mann-Kendall test"
        result["monthly_sen_slope"] = (
            ("y", "x"),
            maps[-2],
            {"long_name": long_names[0], "units": _per_year(unit)},
        )
        result["monthly_mk_p"] = ("y", "x"), maps[-1], {"long_name": long_names[1], "units": "1"}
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
    )


def _years_of(dates: NDArray, monthly: bool) -> NDArray:
    years = dates.astype("datetime64[Y]").astype(int) + 1970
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
    areas: NDArray,
    values: NDArray,
) -> tuple[NDArray, NDArray]:
    """The statistics of each period in turn, and the sums behind the regional series."""
    years, periods = _years_of(dates, monthly), values[None]
    if monthly:
        months = xr.DataArray(values, {"time": dates}, ("time", "cell"))
        periods = np.concatenate(
            [annual_totals(months, mean=mean).data[None], seasonal_totals(months, mean=mean).data]
        )
    series = np.ascontiguousarray(periods.swapaxes(1, 2), np.float64)
    statistics = [_statistics(years, period, hamed_rao) for period in series]
    sums = np.stack(
        [_regional_sums(period, layers[0], areas) for period, layers in zip(series, statistics, strict=True)],
        1,
    )
    statistics += [_statistics(years[at], series[0][:, at], hamed_rao) for at in decades]
    if seasonal:
        by_month = np.full((len(areas), 12, len(years)), np.nan)
        year, month = np.divmod(dates.astype("datetime64[M]").astype(int), 12)
        by_month[:, month, year - year[0]] = values.T
        test = mann_kendall(years, by_month, seasonal=True)
        statistics.append([test.slope, test.p])
    return np.array([layer for layers in statistics for layer in layers], np.float32), sums


def _statistics(years: NDArray, series: NDArray, hamed_rao: bool) -> list[NDArray]:
    line = fit_line(years, series)
    test = mann_kendall(years, series, hamed_rao=hamed_rao, line=line)
    layers = [line.mean, line.slope, line.p, trend_classes(line.slope, line.p)]
    layers += [test.slope, test.low, test.high, test.p, line.count]
    return [*layers, test.fallback] if hamed_rao else layers


def _regional_sums(series: NDArray, means: NDArray, areas: NDArray) -> NDArray:
    """Cells enter as departures from their own mean, so that a gap in a wet cell is not a dry year."""
    known, ever = np.isfinite(series), np.isfinite(means)
    deviations = np.einsum("c,ct", areas, np.where(known, series - means[:, None], 0))
    covered = np.einsum("c,ct", areas, known)
    return np.stack(
        np.broadcast_arrays(deviations, covered, np.sum(areas * means, where=ever), areas[ever].sum())
    )


def _per_year(unit: str) -> str:
    return "year-1" if unit in ("", "1") else f"{unit} year-1"


def _variables(layers: dict[str, NDArray], dim: str, labels: list, unit: str) -> xr.Dataset:
    """One group of periods, with p values also adjusted over the cells of each map."""
    described: dict[str, tuple[NDArray, dict[str, Any]]] = {}
    for name, maps in layers.items():
        long_name, units = _STATISTICS[name]
        described[name] = (
            maps,
            {"long_name": long_name, "units": units.format(unit=unit, slope=_per_year(unit))},
        )
        if name.endswith("_p"):
            about = {"long_name": f"{long_name}, adjusted for false discovery", "units": "1"}
            described[f"{name}_fdr"] = np.stack([false_discovery(p) for p in maps]), about
    described["trend_class"][1].update(
        flag_values=np.array(list(CLASSES), np.float32),
        flag_meanings=" ".join(label.replace(" ", "_") for label in CLASSES.values()),
    )
    if not dim:
        return xr.Dataset({name: (("y", "x"), maps[0], about) for name, (maps, about) in described.items()})
    variables = {f"{dim}_{name}": ((dim, "y", "x"), maps, about) for name, (maps, about) in described.items()}
    return xr.Dataset(variables, {dim: labels})
