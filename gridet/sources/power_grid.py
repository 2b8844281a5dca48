"""NASA POWER's daily grids around a region, as one file for `simulate --weather`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gridet.errors import InputError
from gridet.sources import power, recent
from gridet.sources.area import Area, Box
from gridet.sources.cache import Store
from gridet.sources.client import Client
from gridet.sources.layers import NETCDF_LOCK
from gridet.sources.radiation import even_radiation, without_gaps
from gridet.sources.service import SourceError, Years, span_text
from gridet.sources.zarr_store import RemoteZarr
from gridet.units import UnitError, conversion

SERVICE = replace(power.SERVICE, key="power_grid", connections=8, stand_in="")
SUN = "ALLSKY_SFC_SW_DWN"
# Parameter: gridet's variable, and the unit that it is written in.
PARAMETERS = {name: meaning for name, meaning in power.PARAMETERS.items() if name != "WS10M"}
PARAMETERS |= {"WS2M": ("wind", "m/s")}
# The stores with their years. The quick ones hold the newest days, until the others catch up.
RADIATION_STORES = {
    "srb": (power.FIRST_RADIATION, power.FIRST_CERES - 1),
    "syn1deg": (power.FIRST_CERES, 9999),
}
QUICK_WEATHER, QUICK_RADIATION = "geosit", "flashflux"
MARGIN_POINTS = 2
MOST_VALUES, FILL = 5e7, -999
# For estimating sizes. Chunks are downloaded whole, and reach well beyond a small region.
CHUNK_DEGREES, BYTES_A_VALUE = 4, 2


@dataclass(frozen=True)
class FetchedGrid:
    """`days` are those that were written, and `provisional` is the first that may still be revised."""

    box: Box
    days: pd.DatetimeIndex
    provisional: pd.Timestamp
    notes: list[str]


def _points(box: Box) -> float:
    return box.square_degrees / (power.LON_STEP * power.LAT_STEP)


def download_bytes(box: Box, years: Years) -> float:
    return _points(box.padded(CHUNK_DEGREES)) * len(recent.calendar(years)) * len(PARAMETERS) * BYTES_A_VALUE


def require_size(box: Box, years: Years) -> None:
    if (values := _points(box.padded(1.5)) * len(recent.calendar(years))) > MOST_VALUES:
        raise InputError(
            f"The region's grid points times its days come to {values / 1e6:,.0f} million, and the limit for "
            f"--gridded is {MOST_VALUES / 1e6:.0f} million. Ask for fewer --years, or split the region."
        )


def write_weather(client: Client, area: Area, years: Years, path: Path) -> FetchedGrid:
    """Write the daily weather of `years` as NetCDF, under POWER's names and on its reanalysis grid."""
    require_size(area.box, years)
    # A map needs twelve months, and the newest may not be whole yet.
    asked, years = years, (min(years[0], (recent.last_day() - pd.DateOffset(months=12)).year), years[1])
    grids = _Grids(client, area, recent.calendar(years))
    weather = [name for name in PARAMETERS if name != SUN]
    grids.fill("merra2", weather, years)
    with client.optional(QUICK_WEATHER, "The weather ends where the reanalysis does."):
        grids.fill(QUICK_WEATHER, weather, years, provisional=True)
    grids.keep_whole_months(weather, asked)
    for name, span in (RADIATION_STORES | {QUICK_RADIATION: RADIATION_STORES["syn1deg"]}).items():
        with client.optional(name, "Radiation on those days is estimated from the temperature range."):
            grids.fill(name, [SUN], span, provisional=name == QUICK_RADIATION)
    data, notes = _with_even_radiation(grids.data)
    days, provisional = data.indexes["time"], grids.provisional.replace(day=1)
    data.attrs = {"title": "NASA POWER daily weather", "license": SERVICE.credit, "Conventions": "CF-1.8"}
    if provisional <= days[-1]:
        data.attrs["provisional_from"] = f"{provisional:%Y-%m}"
    with NETCDF_LOCK:
        data.to_netcdf(path, encoding={name: {"zlib": True, "complevel": 1} for name in data.data_vars})
    lon, lat = data["lon"].to_numpy(), data["lat"].to_numpy()
    return FetchedGrid(Box(lon[0], lat[0], lon[-1], lat[-1]), days, provisional, notes)


class _Grids:
    """`data` starts empty, and each store fills the days that those before it lack."""

    def __init__(self, client: Client, area: Area, days: pd.DatetimeIndex) -> None:
        self.store, self.area, self.provisional = Store(client, SERVICE), area, recent.first_provisional()
        self.data = xr.Dataset(coords={"time": days})

    def fill(self, name: str, parameters: list[str], years: Years, provisional: bool = False) -> None:
        days = self.data.indexes["time"]
        days = days[self._lacking(parameters) & (days.year >= years[0]) & (days.year <= years[1])]
        if days.empty:
            return
        location = f"{name}/temporal/power_{name}_daily_temporal_utc.zarr"
        remote = RemoteZarr(self.store, name, location, days[-1])
        dates = remote.axes["time"].normalize()
        axes = {"time": dates, "lat": remote.axes["lat"], "lon": self.area.unwrapped(remote.axes["lon"])}
        positions = {"time": np.flatnonzero(dates.isin(days))} | {
            axis: self._window(axis, axes[axis].to_numpy()) for axis in ("lat", "lon")
        }
        coords = {axis: axes[axis][at].to_numpy() for axis, at in positions.items()}
        if "lat" not in self.data.coords:
            units = {"lat": "degrees_north", "lon": "degrees_east"}
            self.data = self.data.assign_coords(
                {key: (key, coords[key], {"units": units[key]}) for key in units}
            )
        for parameter in parameters if len(coords["time"]) else ():
            values = _in_units(remote.read(parameter, positions), parameter).assign_coords(coords)
            values = self._on_grid(values.transpose("time", "lat", "lon"))
            if provisional and (held := values.dropna("time", how="all").indexes["time"]).size:
                self.provisional = min(self.provisional, held[0])
            values = values.reindex(time=self.data["time"]).astype(np.float32)
            self.data[parameter] = self.data[parameter].fillna(values) if parameter in self.data else values
            self.data[parameter].attrs = {"units": PARAMETERS[parameter][1]}

    def keep_whole_months(self, parameters: list[str], asked: Years) -> None:
        days = self.data.indexes["time"]
        whole = pd.Series(~self._lacking(parameters)).groupby(days.to_period("M")).transform("all").to_numpy()
        if not whole[days.year >= asked[0]].any():
            raise SourceError(
                f"{SERVICE.title}'s grids hold no whole month of {span_text(asked)}.",
                "Try again later, or leave out --gridded.",
            )
        self.data = self.data.sel(time=slice(days[whole][-1]))

    def _lacking(self, parameters: list[str]) -> np.ndarray:
        """For each day, whether any value is missing."""
        if any(name not in self.data for name in parameters):
            return np.ones(self.data.sizes["time"], bool)
        return np.any([np.isnan(self.data[name].to_numpy()).any(axis=(1, 2)) for name in parameters], axis=0)

    def _window(self, axis: str, degrees: np.ndarray) -> np.ndarray:
        """The positions, in ascending order, of the points that enclose the region and its margin."""
        box, order = self.area.box, np.argsort(degrees)
        low, high = (box.south, box.north) if axis == "lat" else (box.west, box.east)
        reach = MARGIN_POINTS + 1
        first, stop = np.searchsorted(degrees[order], [low, high])
        return order[max(first - reach, 0) : stop + reach]

    def _on_grid(self, values: xr.DataArray) -> xr.DataArray:
        for axis in ("lat", "lon"):
            own, target = values[axis].to_numpy(), self.data[axis].to_numpy()
            if not np.array_equal(own, target):
                values = values.interp({axis: target.clip(own[0], own[-1])}).assign_coords({axis: target})
        return values


def _in_units(values: xr.DataArray, parameter: str) -> xr.DataArray:
    """Convert values from the unit in their attribute, which may differ from the point service's."""
    variable, unit = PARAMETERS[parameter]
    try:
        given = conversion(values.attrs.get("units", "unstated"), variable)
    except UnitError as error:
        raise SourceError(
            f"{SERVICE.title}'s {parameter} has a unit that gridet cannot use: {error}"
        ) from error
    own = given.apply(values.where(values > FILL).to_numpy().astype(float))
    zero, one = conversion(unit, variable).apply(np.array([0.0, 1.0]))
    return values.copy(data=(own - zero) / (one - zero)).drop_attrs()


def _with_even_radiation(data: xr.Dataset) -> tuple[xr.Dataset, list[str]]:
    if SUN not in data or data[SUN].isnull().all():
        return data.drop_vars(SUN, errors="ignore"), [
            "There is no radiation, so `simulate` will estimate it."
        ]
    days = data.indexes["time"]
    sun, spread = (
        pd.DataFrame(values.to_numpy().reshape(len(days), -1), days)
        for values in (data[SUN], data["T2M_MAX"] - data["T2M_MIN"])
    )
    lat = pd.Series(np.repeat(data["lat"].to_numpy(), data.sizes["lon"]))
    sun, notes = even_radiation(sun, spread, lat)
    if gaps := int(sun.isna().any(axis=1).sum()):
        sun = without_gaps(sun, spread, lat)
        notes.append(f"Radiation is missing on {gaps:,} days, and estimated from the temperature range.")
    return data.assign({SUN: data[SUN].copy(data=sun.to_numpy(np.float32).reshape(data[SUN].shape))}), notes
