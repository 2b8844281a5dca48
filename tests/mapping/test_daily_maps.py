"""Days and the parts of ET on the map, from stations and from grids."""

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from geopandas import GeoDataFrame
from pytest import approx

import gridet
from gridet import InputError, disk
from gridet.analysis import extract
from gridet.analysis.days import ten_day_totals
from gridet.balance import balance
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


@pytest.fixture(scope="module")
def halves(daily_run):
    boxes = [shapely.box(100, 30, 109, 45), shapely.box(109, 30, 120, 45), shapely.box(0, 0, 1, 1)]
    return GeoDataFrame({"name": ["west", "east", "abroad"]}, geometry=boxes, crs=4326)


def test_a_balance_of_days_adds_up_to_that_of_months(daily_run, halves):
    given = {"zones": halves, "years": (2016, 2016)}
    months = balance(daily_run, monthly=True, **given).set_index(["zone", "period"]).sort_index()
    depths = ["precip", "et", "extra_water", "rain_minus_et", "et_hm3"]
    for step, count in (("ten_day", 36), ("daily", 366)):
        rows = balance(daily_run, **given, **{step: True})
        assert len(rows) == 2 * (count + 1) and rows["days"].sum() == 2 * 366
        sums = rows.groupby(["zone", rows["period"].str[:7]])[[*depths, "et_upper"]].sum()
        np.testing.assert_allclose(sums[depths], months[depths], rtol=1e-4, atol=1e-3)
        assert (sums["et_upper"] >= months["et_upper"]).all()
    assert rows["period"][59] == "2016-02-29"


def test_extract_gives_days_and_ten_day_periods(daily_run, halves):
    point, year = pd.DataFrame({"station": ["a"], "lon": [109.0], "lat": [39.5]}), {"years": (2016, 2016)}
    days = extract(daily_run.folder, points=point, daily=True, **year)
    dekads = extract(daily_run.folder, points=point, ten_day=True, variables=["et", "precip"], **year)
    assert len(days) == 366 and dekads["days"][:6].tolist() == [10, 10, 11, 10, 10, 9]
    assert dekads["et"][5] == approx(days["et"][51:60].sum())
    months = extract(daily_run.folder, points=point, variables="precip", **year)
    assert dekads["precip"].to_numpy().reshape(12, 3).sum(axis=1) == approx(months["precip"], abs=1e-3)
    zones = extract(daily_run.folder / "et_daily.nc", zones=halves[:1], ten_day=True, **year)
    assert zones["et"].values == approx(balance(daily_run, zones=halves[:1], ten_day=True, **year)["et"][:36])


def test_a_ten_day_period_that_lacks_a_day_is_missing():
    days = pd.date_range("2001-01-05", "2001-02-10").drop("2001-01-31")
    stack = xr.DataArray(np.ones((len(days), 1, 1)), {"time": days}, ("time", "y", "x"))
    assert ten_day_totals(stack).values.ravel() == approx([np.nan, 10, np.nan, 10], nan_ok=True)


def test_days_are_asked_of_a_run_that_has_them(small_run, halves):
    for command in (balance, extract):
        with pytest.raises(InputError, match="simulate --daily"):
            command(small_run, zones=halves, ten_day=True)


def test_a_hybrid_forecasts_actual_et_for_every_pixel_and_day(cli, daily_run, tmp_path):
    flags = "--daily", "--model", "dwt-ridge", "--horizon", 5, "--origin", "2018-07-15", "--figures", "none"
    cli("forecast", daily_run.folder, *flags, "--out", tmp_path)
    made = xr.load_dataset(tmp_path / "forecast.nc")["forecast"]
    assert made.indexes["time"].equals(pd.date_range("2018-07-16", periods=5))
    assert (made.notnull().values == daily_run.grid.inside).all()
    actual, reference = (daily_run.daily[name].sel(time=made["time"]).mean() for name in ("et", "eto"))
    assert float(made.mean()) == approx(float(actual), rel=0.4) and made.mean() < 0.7 * reference
