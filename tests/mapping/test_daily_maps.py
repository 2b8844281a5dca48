"""Days and the parts of ET on the map, from stations and from grids."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

import gridet
from gridet import InputError, disk
from gridet.config import load_config
from gridet.grid import read_weather
from gridet.mapping import Run

COARSE = {"region": "imsyrb", "resolution": 50000}
DAYS = pd.date_range("2001-01-01", "2002-12-31")
STORM = pd.Timestamp("2002-07-10")


def monthly(days):
    return days.resample(day="MS").sum(skipna=False).values


def weather_grid(times=DAYS):
    """A dry climate with a shower each month. In the west alone, it pours on the day of the `STORM`."""
    lat, lon = np.arange(44, 35, -1.5), np.arange(104, 115, 1.5)
    time = xr.DataArray(times, {"time": times})
    flat = xr.DataArray(np.zeros((len(lat), len(lon))), {"lat": lat, "lon": lon})
    warmth = 8 - 15 * np.cos(time.dt.dayofyear / 58) + 3 * np.sin(time.dt.dayofyear) + flat
    warmth = warmth - 6 * np.cos(time.dt.hour * np.pi / 12)
    rain = 10.0 * (time.dt.day == 25) + flat + 30 * (time.dt.floor("D") == STORM) * (flat["lon"] < 109)
    return xr.Dataset({"tas": warmth.assign_attrs(units="degC"), "pr": rain.assign_attrs(units="mm/day")})


@pytest.fixture(scope="module")
def daily_run(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("daily") / "run"
    flags = [
        "--region",
        "imsyrb",
        "--resolution",
        "50000",
        "--years",
        "2015-2018",
        "--daily",
        "--layers",
        "all",
    ]
    cli("simulate", *flags, "--out", folder)
    return Run.open(folder)


def test_days_and_parts_add_up_in_every_cell(daily_run):
    maps = daily_run.dataset.compute()
    with xr.open_dataset(daily_run.folder / "et_daily.nc") as daily:
        assert daily["et"].attrs["units"] == "mm" and daily.sizes["time"] == 1461
        np.testing.assert_allclose(monthly(daily["et"].rename(time="day")), maps["et"], atol=1e-3)
    rain = daily_run.daily["precip"].compute().rename(time="day")
    np.testing.assert_allclose(monthly(rain), maps["precip"], atol=1e-3)
    parts = maps["transpiration"] + maps["soil_evaporation"] + maps["interception"] + maps["open_water"]
    np.testing.assert_allclose(parts, maps["et"], atol=1e-3)
    assert "No measurement" in maps["transpiration"].attrs["comment"]
    assert (maps["soil_water"].notnull() == maps["et"].notnull()).all()


def test_years_and_tiles_change_no_day(daily_run):
    cut = gridet.simulate(**COARSE, years=2016, daily=True, map={"tile": 5})
    assert cut["et"].dims[0] == "time" and cut["et_daily"].dims == cut["eto"].dims == ("day", "y", "x")
    assert "transpiration" not in cut
    for name, stored in (("et_daily", "et"), ("eto", "eto")):
        np.testing.assert_allclose(cut[name], daily_run.daily[stored].sel(time="2016"), atol=1e-4)


@pytest.mark.parametrize("times", [DAYS, pd.date_range(DAYS[0], "2002-12-31 18:00", freq="6h")])
def test_a_grid_gives_days_with_the_pulse_where_it_rained(times):
    maps = gridet.simulate(**COARSE, weather=weather_grid(times).drop_sel(time=times[40]), daily=True)
    np.testing.assert_allclose(monthly(maps["et_daily"]), maps["et"], atol=1e-3)
    assert np.nansum(maps["eto"]) / np.nansum(maps["epa"]) == approx(0.85, abs=0.15)
    after, before = (maps["et_daily"].sel(day=STORM + pd.Timedelta(days=days)).values for days in (1, -5))
    grid = Run.of(maps).grid
    assert np.median((after / before)[grid.inside & (grid.lon < 108.4)]) > 1.5
    assert (after / before)[grid.inside & (grid.lon > 110)].max() < 1.2


def test_a_large_grid_keeps_its_days_on_disk(monkeypatch):
    given = weather_grid().drop_sel(time=DAYS[40]), (106.0, 37.0, 113.0, 42.5)
    small = read_weather(*given, daily=True).daily.means["precip"]
    monkeypatch.setattr(disk, "IN_MEMORY_VALUES", 0)
    large = read_weather(*given, daily=True).daily.means["precip"]
    assert isinstance(large, disk.DiskArray) and np.isnan(small[40]).all() and (small[24] == 10).all()
    np.testing.assert_array_equal(large[:], small)


def test_a_monthly_grid_takes_its_days_from_stations():
    grid = weather_grid().resample(time="MS").mean(keep_attrs=True)
    with pytest.raises(InputError, match="daily or hourly files"):
        gridet.simulate(**COARSE, weather=grid, daily=True)
    point = weather_grid().isel(lat=3, lon=2).to_dataframe().reset_index()
    table = point.rename(columns={"time": "date", "tas": "tmean", "pr": "precip"}).assign(elevation=1200)
    maps = gridet.simulate(**COARSE, weather=grid, stations=table[: -31 - 15], daily=True)
    np.testing.assert_allclose(monthly(maps["et_daily"])[:-2], maps["et"][:-2], atol=1e-3)
    assert maps["et_daily"].sel(day="2002-12").isnull().all()
    assert maps["et_daily"].sel(day="2002-07-11").mean() > 1.5 * maps["et_daily"].sel(day="2002-07-05").mean()


def test_layers_are_named_as_people_type_them():
    assert load_config(layers="Soil-Water, interception").layers == (
        "interception",
        "open_water",
        "soil_water",
    )
    with pytest.raises(InputError, match="Did you mean 'transpiration'"):
        load_config(layers=["transpirtion"])
    with pytest.raises(InputError, match="Leave out --layers"):
        load_config(layers="all", preset="paper")
