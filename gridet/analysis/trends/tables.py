"""Tables from the result of `trend`: shares of the area, and the region's series and trends."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.statistics.kendall import mann_kendall
from gridet.analysis.statistics.lines import fit_line
from gridet.analysis.statistics.significance import CLASSES, pettitt, trend_classes
from gridet.grid import cell_areas

ANNUAL = "annual"


def each_period(result: xr.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    """The year, each season and each decade, with its maps and `regional` series under the annual names."""
    annual = result.drop_dims(["season", "decade"], errors="ignore")
    yield ANNUAL, annual
    for dim in ("season", "decade"):
        names = {name: str(name).removeprefix(f"{dim}_") for name in result if dim in result[name].dims}
        group = result[list(names)].rename(names)
        for label in result[dim].values if names else ():
            period = group.sel({dim: label}, drop=True)
            if dim == "decade":
                period["regional"] = annual["regional"].sel(year=slice(*map(int, label.split("-"))))
            yield str(label), period


def years_with_data(result: xr.Dataset) -> tuple[int, int]:
    """The first and last year that count, which part years at the ends do not."""
    years = (
        result["regional"].dropna("year")["year"] if result["regional"].notnull().any() else result["year"]
    )
    return int(years[0]), int(years[-1])


def class_areas(result: xr.Dataset) -> pd.DataFrame:
    """The area in each significance class, by the t test, and the shares by the other tests beside it."""
    areas = np.asarray(cell_areas(result["ols_slope"])) / 1e6
    tests = {
        "percent": ("ols_slope", "ols_p"),
        "percent_fdr": ("ols_slope", "ols_p_fdr"),
        "percent_mk": ("sen_slope", "mk_p"),
        "percent_mk_fdr": ("sen_slope", "mk_p_fdr"),
    }
    tables = []
    for label, period in each_period(result):
        known = np.isfinite(period["ols_slope"].values)
        if not known.any():
            continue
        table: dict = {"period": label, "trend_class": list(CLASSES), "meaning": list(CLASSES.values())}
        for column, (slope, p) in tests.items():
            # Sen's slope is zero where most years tie, however clear the test; the line then gives the sign.
            sign = np.where(period[slope].values == 0, period["ols_slope"].values, period[slope].values)
            classes = trend_classes(sign[known], period[p].values[known]).astype(int)
            in_class = np.bincount(classes - min(CLASSES), areas[known], len(CLASSES))
            table.setdefault("area_km2", in_class)
            table[column] = 100 * in_class / in_class.sum()
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def regional_series(result: xr.Dataset) -> pd.DataFrame:
    """A row a year: the region's value, its anomaly and cumulative anomaly, and the seasons' values."""
    annual = result["regional"].to_series()
    anomaly = annual - annual.mean()
    table = pd.DataFrame({ANNUAL: annual, "anomaly": anomaly, "cumulative_anomaly": anomaly.cumsum()})
    if "season_regional" in result:
        table = table.join(result["season_regional"].to_pandas().T)
    return table.reset_index()


def regional_trends(result: xr.Dataset) -> pd.DataFrame:
    """A row a period: the range, trend and change point of the region's series."""
    rows = []
    for label, period in each_period(result):
        series = period["regional"].to_series().dropna()
        if series.empty:
            continue
        line, change = fit_line(series.index, series), pettitt(series.index, series)
        test = mann_kendall(series.index, series, hamed_rao=result.attrs["mann_kendall"] == "Hamed-Rao")
        rows.append(
            {
                "period": label,
                "years": len(series),
                "mean": line.mean,
                "min": series.min(),
                "min_year": series.idxmin(),
                "max": series.max(),
                "max_year": series.idxmax(),
                "ols_slope": line.slope,
                "ols_p": line.p,
                "r2": line.r2,
                "sen_slope": test.slope,
                "sen_low": test.low,
                "sen_high": test.high,
                "mk_p": test.p,
                "change_after": change.last,
                "change_p": change.p,
                "mean_before": change.mean_before,
                "mean_after": change.mean_after,
                **({"hamed_rao_fallback": int(test.fallback)} if "hamed_rao_fallback" in result else {}),
            }
        )
    table = pd.DataFrame(rows or {"period": [], "mean": []})
    if "season" in result.dims and result.attrs["aggregate"] == "total":
        seasons = table["mean"].where(table["period"].isin(result["season"].values))
        table.insert(3, "percent_of_year", 100 * seasons / seasons.sum(min_count=4))
    return table
