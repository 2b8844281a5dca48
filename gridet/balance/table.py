"""`balance`: the table of a run's water, by zone and period."""

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.calendars import Periods
from gridet.analysis.intervals import SHARING
from gridet.analysis.periods import LEAST_COVER, MOST_FILLED
from gridet.analysis.runoff import check_runoff, require_mapped, runoff_in
from gridet.analysis.zones import PART_OF, Zones, ZoneSource, zone_means, zones_on
from gridet.balance import accounts
from gridet.balance.covers import CODES, cover_shares
from gridet.balance.days import daily_layers, within_months
from gridet.balance.notes import gauge_notes, period_notes, zone_notes
from gridet.errors import InputError
from gridet.mapping import Run, RunLike
from gridet.tables.runoff import RiverGauge, Runoff, read_runoff
from gridet.tables.settings import TableSettings
from gridet.timesteps import period_ends

DEPTHS = ("precip", "et", "et_lower", "et_upper", "extra_water", "rain_minus_et")
MORE_DEPTHS = ("rain_minus_et_lower", "rain_minus_et_upper", "precip_normal", "et_normal")
GAUGED = ("runoff", "residual", "residual_lower", "residual_upper")
MAX_ZONE_MONTHS = 20_000_000


def balance(
    run: RunLike,
    *,
    zones: ZoneSource | None = None,
    name_field: str | None = None,
    select: str | None = None,
    by: Literal["landcover"] | None = None,
    water_year: int = 1,
    monthly: bool = False,
    ten_day: bool = False,
    daily: bool = False,
    years: tuple[int, int] | None = None,
    runoff: Runoff | None = None,
    most_filled: float = MOST_FILLED,
    table: TableSettings | None = None,
) -> pd.DataFrame:
    """What balance.csv holds: a row for each zone and period, and one for its `mean` year.

    Depths are in mm and volumes in hm3; docs/water-accounts.md lists the columns. `attrs["notes"]` says
    what was left out.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned.
        zones: Polygons, or a raster of whole numbers. By default, the region.
        name_field: The attribute that names the polygons.
        select: Which polygons to take, as FIELD=VALUE.
        by: "landcover" splits each zone among its classes.
        water_year: The month, 1 to 12, in which a year starts. It is named for the year in which it ends.
        monthly: A row a month, instead of a row a year.
        ten_day: Three rows a month, named for their first days: the 1st, 11th and 21st. It needs daily maps.
        daily: A row a day. It needs daily maps.
        years: The first and last year to give.
        runoff: One zone's gauge: a table of dates with `runoff` in mm a row, or `discharge` in m3/s.
        most_filled: A period is left out if over this share (0 to 1) of its rain was filled.
        table: How to read `runoff`, and the encoding of a shapefile.
    """
    run, table = Run.of(run), table or TableSettings()
    if monthly + ten_day + daily > 1:
        raise InputError("Give only one of --monthly, --ten-day and --daily.")
    if runoff is not None and (ten_day or daily):
        raise InputError("Runoff lags rain by more than days. Set --runoff against years, or use --monthly.")
    dates, monthly = run.dataset.indexes["time"], monthly or ten_day or daily
    annual, periods = _periods(dates, water_year, monthly, years)
    whole = zones_on(run.grid, zones, name_field=name_field, select=select, encoding=table.encoding)
    parts, notes = _split(whole, run, by)
    gauge = None if runoff is None else _gauge(runoff, parts, table)
    days = daily_layers(run, len(parts), periods) if ten_day or daily else None
    series, area = _series(run, parts)
    series = accounts.with_normals(series, run, most_filled)

    totals = accounts.period_totals(series, periods)
    rows = accounts.measured(totals, most_filled)
    each_year = accounts.measured(accounts.period_totals(series, annual), most_filled) if monthly else rows
    notes += period_notes(totals, rows, periods, monthly, most_filled)
    coverage = area / parts.sizes[parts.names.get_indexer(area["zone"])]
    if gauge is not None:
        require_mapped(coverage.item())
        rows, each_year = _with_runoff(rows, periods, gauge), _with_runoff(each_year, annual, gauge)
        check_runoff(rows["runoff"][0], rows["precip"][0], gauge.name, "month" if monthly else "year")
        notes += gauge_notes(each_year)
    rows = xr.concat([rows.assign(years=1), accounts.mean_year(each_year)], "period", data_vars="all")
    rows = accounts.with_intervals(rows, series.get("precip_doubt", np.nan), SHARING.between_cells(parts))
    if days is not None:
        short = within_months(rows, days, parts, ten_day)
        rows = xr.concat([short, rows.sel(period=[accounts.MEAN])], "period", data_vars="all")
    frame = _frame(rows.assign(area_km2=area / 1e6, coverage=coverage), by)
    whole_years = annual.names[accounts.is_whole(each_year).any("zone").to_numpy()]
    frame.attrs = {"notes": notes, "water_year": water_year, "whole_years": list(whole_years)}
    return frame


def _periods(
    dates: pd.DatetimeIndex, first_month: int, monthly: bool, years: tuple[int, int] | None
) -> tuple[Periods, Periods]:
    """The years, of which the last may be the year so far; and the periods of the rows."""
    if first_month not in range(1, 13):
        raise InputError(
            f"A water year cannot start in month {first_month}. Give 1 to 12, as 10 for October."
        )
    annual = Periods.years(dates, first_month).until(period_ends(dates, "month")[-1])
    if years is not None:
        held = annual.names.astype(int)
        if not len(annual := annual[(held >= years[0]) & (held <= years[1])]):
            raise InputError(
                f"The run spans {held[0]} to {held[-1]}, not {years[0]} to {years[1]}. Change --years."
            )
    return annual, Periods.months(
        dates[(dates >= annual.starts[0]) & (dates < annual.ends[-1])]
    ) if monthly else annual


def _split(zones: Zones, run: Run, by: str | None) -> tuple[Zones, list[str]]:
    """The zones of the rows, and notes on them."""
    if by not in (None, "landcover"):
        raise InputError(f"A balance cannot be split by '{by}'. Give landcover, or other classes as zones.")
    notes = zone_notes(zones, run.grid)
    if by:
        shares, sources = cover_shares(run)
        zones, notes = zones.split(shares), notes + sources
    if len(zones) * (months := run.dataset.sizes["time"]) > MAX_ZONE_MONTHS:
        raise InputError(
            f"{len(zones):,} zones of {months:,} months would give over {MAX_ZONE_MONTHS:,} values. "
            "Split the zones among several calls."
        )
    return zones, notes


def _series(run: Run, zones: Zones) -> tuple[xr.Dataset, xr.DataArray]:
    """The months of the zones that meet the maps, missing where part of one is; and their mapped m2."""
    means, areas = zone_means(accounts.layers_of(run), zones)
    area = areas["et"].max("time")
    if not (area > 0).any():
        raise InputError(
            f"No zone meets the maps, which span {zones.geometry.describe()}. Check the zones' coordinate "
            "system, and that longitude and latitude are not swapped."
        )
    whole = areas["et"] >= LEAST_COVER * area * (1 - 1e-9)
    means = means.assign({name: means[name].where(whole) for name in accounts.DEPTHS})
    return means.isel(zone=area > 0), area[area > 0]


def _gauge(runoff: Runoff, zones: Zones, table: TableSettings) -> RiverGauge:
    if len(zones) != 1:
        raise InputError(
            f"A gauge measures one basin, and there are {len(zones):,} zones. Pick its own with --select, "
            "and leave out --by."
        )
    return read_runoff(runoff, zones.sizes[0], table)


def _with_runoff(totals: xr.Dataset, periods: Periods, gauge: RiverGauge) -> xr.Dataset:
    """Each `residual` is its own period's, so the mean one is of the years that have both rain and runoff."""
    runoff = runoff_in(periods, gauge).broadcast_like(totals["et"])
    return totals.assign(runoff=runoff, residual=totals["precip"] - totals["et"] - runoff)


def _frame(rows: xr.Dataset, by: str | None) -> pd.DataFrame:
    if "residual" in rows:
        for end in ("lower", "upper"):
            rows[f"residual_{end}"] = rows["residual"] + rows[f"rain_minus_et_{end}"] - rows["rain_minus_et"]
    frame = rows.to_dataframe(["zone", "period"]).reset_index().astype({"months": int, "years": int})

    def both(names: tuple[str, ...]) -> pd.DataFrame:
        depths = frame.filter(names)
        return depths.join(depths.mul(frame["area_km2"] / 1000, axis=0).add_suffix("_hm3"))

    columns = [frame[["zone", "period", "area_km2"]], both(DEPTHS), frame[["months", "years", "coverage"]]]
    columns += [both(MORE_DEPTHS), both(GAUGED)]
    if "days" in frame:
        columns.append(frame[["days"]].astype("Int64"))
    if by:
        columns.append(frame["zone"].str.rpartition(PART_OF)[2].map(CODES).rename(by).to_frame())
    return pd.concat(columns, axis=1)
