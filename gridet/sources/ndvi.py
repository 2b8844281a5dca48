"""One record of NDVI: PKU GIMMS to 2022, then MODIS, then NOAA STAR, each at the level of those before it."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gridet.sources import gimms, modis, recent, star
from gridet.sources.area import Area, Box
from gridet.sources.client import Client
from gridet.sources.sampling import PixelSampler
from gridet.sources.service import Years
from gridet.wording import listing

# With no shared month, a sensor's first two years are taken to be as green as the five before it.
OWN_CYCLE_MONTHS = 24
LARGEST_GAIN = 2.0


def later_months(years: Years) -> pd.DatetimeIndex:
    """The months from the end of PKU GIMMS to the end of `years`."""
    return recent.months((gimms.YEARS[1] + 1, years[1]))


def modis_months(years: Years) -> pd.DatetimeIndex:
    later = later_months(years)
    return (
        pd.date_range(modis.FIRST_MONTH, min(later[-1], modis.LAST_MONTH), freq="MS") if len(later) else later
    )


def star_months(years: Years) -> pd.DatetimeIndex:
    later = later_months(years)
    return later[later >= star.FIRST_MONTH]


def monthly_ndvi(
    client: Client, area: Area, box: Box, years: Years, scratch: Path
) -> tuple[xr.Dataset, list[str]]:
    """As `gimms.monthly_ndvi`, carried on to the end of `years` as far as there is NDVI, with notes."""
    early, later = gimms.monthly_ndvi(client, area, box, years, scratch), later_months(years)
    if later.empty:
        return early, []
    record = early["ndvi"].isel(time=slice(-12 * gimms.CYCLE_YEARS, None)).compute()
    record, notes = record.reindex(time=record.indexes["time"].union(later)), []
    pixels = PixelSampler(record)
    for source, months in ((modis, modis_months(years)), (star, star_months(years))):
        lacking = months.intersection(later).difference(_held(record))
        if lacking.empty:
            continue
        with client.optional(source.SERVICE.key, source.SERVICE.stand_in, source.SERVICE):
            own = record.sel(time=months).copy(data=source.monthly_ndvi(client, pixels, months))
            shared = len(_held(own).intersection(_held(record)))
            record = record.fillna(levelled(own, record).sel(time=lacking).reindex_like(record))
            if len(given := lacking.intersection(_held(record))):
                notes.append(_source_note(source.SERVICE.title, given, shared))
    if len(empty := later.difference(_held(record))):
        notes.append(
            f"There is no NDVI for {listing(list(empty.strftime('%Y-%m')))}: the mean cycle stands in."
        )
    added = record.sel(time=slice(later[0], _held(record)[-1])).astype(np.float32)
    if not added.sizes["time"]:
        return early, notes
    whole = xr.concat([early["ndvi"], added], "time", coords="minimal", compat="override")
    flags = early.drop_vars("ndvi").reindex(time=whole["time"])
    attrs = early.attrs | {"title": "Monthly NDVI on the scale of PKU GIMMS 1.2", "comment": " ".join(notes)}
    return flags.assign(ndvi=whole).assign_attrs(attrs), notes


def levelled(own: xr.DataArray, record: xr.DataArray) -> xr.DataArray:
    """A later sensor's NDVI, `own`, on the scale of `record`: the record's mean cycle plus its anomalies.

    Both cycles are each pixel's, from the months that both have. The departures are stretched by the ratio
    of the cycles' spreads, since one sensor sees less contrast than another.
    """

    def cycle(values: xr.DataArray) -> xr.DataArray:
        return values.groupby("time.month").mean().reindex(month=range(1, 13))

    theirs = record.reindex_like(own)
    target = cycle(theirs.where(own.notnull())).fillna(cycle(record))
    usual = cycle(own.where(theirs.notnull())).fillna(cycle(own.isel(time=slice(OWN_CYCLE_MONTHS))))
    both = target.notnull() & usual.notnull()
    spreads = [float(values.where(both).std()) if both.any() else 0 for values in (target, usual)]
    gain = np.clip(spreads[0] / spreads[1], 1 / LARGEST_GAIN, LARGEST_GAIN) if all(spreads) else 1
    month = own["time"].dt.month
    return (target.sel(month=month) + gain * (own - usual.sel(month=month))).drop_vars("month").clip(0, 1)


def _held(values: xr.DataArray) -> pd.DatetimeIndex:
    return values.dropna("time", how="all").indexes["time"]


def _source_note(title: str, months: pd.DatetimeIndex, shared: int) -> str:
    level = (
        f"brought to the level of the record before it in {shared} shared months."
        if shared >= 12
        else "as departures from the earlier mean cycle. They share too few months to show a lasting change."
    )
    return f"From {months[0]:%Y-%m} to {months[-1]:%Y-%m} there is {title}, {level}"
