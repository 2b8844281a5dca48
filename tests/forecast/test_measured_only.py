"""Missing, filled and impossible values are not forecast from, scored or decomposed as if measured."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from gridet.decompose import decompose, decompose_stack
from gridet.drought import DroughtSettings, assess_drought
from gridet.forecast import forecast

QUICK = {"models": "ridge", "horizon": 2}
SPI = DroughtSettings(scales=[1, 9], indices=["spi"])


@pytest.fixture
def run(make_stack):
    """Twenty years from 2001, with the layers of a run."""
    rain = make_stack(240, name="precip") ** 2
    return xr.Dataset({"et": make_stack(240), "precip": rain, "filled": (0 * rain).assign_attrs(units="1")})


def said(result):
    return " ".join(result.notes)


def test_a_run_that_ends_in_missing_years_gives_what_the_shorter_run_gives(run):
    short, blank = run.sel(time=slice("2015")), run.where(run.time.dt.year <= 2015)
    result = forecast(blank, backtest=True, **QUICK)
    expected = forecast(short, backtest=True, **QUICK)
    xr.testing.assert_identical(result.forecast, expected.forecast)
    xr.testing.assert_identical(result.skill, expected.skill)
    assert "no values in 2016-01 to 2020-12" in said(result) and "starts from 2015-12" in said(result)

    drought = assess_drought(blank, SPI)
    assert drought.summary()[1:] == assess_drought(short, SPI).summary()[1:]
    assert drought.fit.attrs["reference"] == "2001-2015" and "2016-01 to 2020-12" in said(drought)

    parts = decompose_stack(blank, "emd", components=4).sel(time=slice("2015"))
    xr.testing.assert_equal(parts, decompose_stack(short, "emd", components=4))


def test_an_origin_in_a_gap_gives_way_to_the_last_measured_month(run):
    run = run.where((run.time < np.datetime64("2019-08")) | (run.time.dt.year > 2019))
    for source in (run, run["et"][:, 0, 0]):
        result = forecast(source, origin="2019-10", **QUICK)
        assert result.forecast.equals(forecast(source, origin="2019-07", **QUICK).forecast)
        assert "2019-07" in said(result)
    index = forecast(run, "spi_9", origin="2020-01", horizon=9, models="climatology").forecast["forecast"]
    assert list(index.notnull().all(("y", "x"))) == [False] * 6 + [True] * 3


def test_filled_months_of_a_run_count_as_gaps(run, cli, tmp_path):
    run["filled"][-3:, 0] = 0.9
    run["reanalysis"] = run["filled"].copy(data=np.full(run["filled"].shape, 0.25))
    run.to_netcdf(tmp_path / "et.nc")
    result = forecast(tmp_path / "et.nc", backtest=True, **QUICK)
    assert list(result.forecast["forecast"][0].count("x")) == [0, 5, 5, 5]
    assert result.scores["count"][0] == 48 * 20 - 15
    assert all(words in said(result) for words in ("15 values", "5 cells", "25% of the rain"))
    assert forecast(run, most_filled=1, **QUICK).forecast["forecast"].notnull().all()

    output = cli(
        "drought", tmp_path / "et.nc", "--scales", "1,9", "--out", tmp_path / "d", "--figures", "none"
    ).output
    assert "15 cell-months" in output and "25% of the rain" in output
    indices = xr.load_dataset(tmp_path / "d" / "drought.nc").isel(x=0, y=0, time=slice(-4, None))
    assert list(indices["spi_1"].notnull()) == [True, False, False, False]
    assert list(indices["spi_9"].notnull()) == [True, True, True, False]


def test_a_corner_of_the_region_does_not_give_its_area_in_drought(run):
    run["filled"][-12:, 1:] = 1
    drought = assess_drought(run, DroughtSettings(scales=[1], indices=["spi"]))
    assert drought.areas["date"].max() == pd.Timestamp("2019-12")
    assert drought.summary()[1].startswith("SPI-1 in 2019-12")


def test_a_long_gap_is_bridged_along_the_seasons(make_stack):
    whole = make_stack(120, shape=(1, 2), memory=0)
    whole = whole + 30 * np.sin(whole["time"].dt.month * np.pi / 6)
    holed = whole.where((whole.time.dt.year < 2005) | (whole.time.dt.year > 2006))
    parts = decompose_stack(holed.rename("flow"), "dwt", components=5)
    slow = decompose(whole[:, 0, 0].values, "dwt", components=5)[-1]
    assert_allclose(parts["residual"][:48, 0, 0], slow[:48], atol=0.6)
