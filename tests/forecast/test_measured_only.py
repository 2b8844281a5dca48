"""Missing, filled and impossible values are not forecast from, scored or decomposed as if measured."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from gridet import InputError
from gridet.decompose import decompose, decompose_stack, decompose_table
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


JOBS = {
    "forecast": ("--variable", "precip", "--model", "ridge", "--horizon", 2),
    "drought": ("--variable", "precip", "--scales", 3),
    "decompose": ("--variable", "precip", "--components", 3),
}
FILES = {"forecast": "forecast", "drought": "drought", "decompose": "components"}


@pytest.fixture
def result_of(cli, tmp_path):
    """The main file that a command writes, and what it prints."""

    def run(command, source, *options):
        out = tmp_path / f"{command}-{source.name}"
        output = cli(command, source, *(options or JOBS[command]), "--out", out, "--figures", "none").output
        if source.suffix == ".nc":
            return xr.load_dataset(out / f"{FILES[command]}.nc"), output
        return pd.read_csv(out / f"{FILES[command]}.csv", dtype={"station": str}), output

    return run


@pytest.mark.parametrize("year", [2105, 2204])
@pytest.mark.parametrize("command", JOBS)
def test_a_stray_date_changes_nothing(command, year, run, result_of, tmp_path):
    rain = run["precip"][:, :2, :2]
    slipped = xr.concat([rain, rain[[5]].assign_coords(time=[pd.Timestamp(year, 6, 1)])], "time")
    for name, stack in (("clean", rain), ("slipped", slipped)):
        stack.to_netcdf(tmp_path / f"{name}.nc")
        table = stack[:, 0, 0].to_series().rename_axis("date").to_frame().assign(station="A")
        table.to_csv(tmp_path / f"{name}.csv")
    for suffix in ("csv", "nc"):
        result, output = result_of(command, tmp_path / f"slipped.{suffix}")
        assert result.equals(result_of(command, tmp_path / f"clean.{suffix}")[0])
        assert f"{year}-06" in output


def test_slips_in_a_table_of_years_are_left_out():
    years = pd.DataFrame({"year": range(1960, 2000), "precip": np.random.default_rng(0).gamma(9, 60, 40)})
    slipped = pd.concat([years, pd.DataFrame({"year": [2204], "precip": [500]})], ignore_index=True)
    slipped.loc[[7, 20, 30], "precip"] = -999, 32766, -3
    result = decompose_table(slipped, "emd")
    assert result.equals(decompose_table(years.drop(index=[7, 20, 30]), "emd"))
    assert all(words in " ".join(result.attrs["notes"]) for words in ("2204", "1967, 1980, 1990"))


@pytest.mark.parametrize("command", JOBS)
def test_impossible_amounts_are_gaps(command, run, result_of, tmp_path):
    for name, values in (("blank", [np.nan] * 3), ("faulty", [-999, 32767, -40])):
        rain = run["precip"][:, :2, :2].copy()
        rain[[30, 100, 200], 0, 0] = values
        rain.to_netcdf(tmp_path / f"{name}.nc")
        rain[:, 0, 0].to_series().rename_axis("date").to_frame().assign(station="A").to_csv(
            tmp_path / f"{name}.csv"
        )
    for suffix in ("csv", "nc"):
        faulty, blank = (result_of(command, tmp_path / f"{name}.{suffix}")[0] for name in ("faulty", "blank"))
        assert faulty.equals(blank)


def test_filled_months_in_the_table_of_gridet_stations_are_no_measurements(cli, spain, result_of, tmp_path):
    burgos = spain[spain["station"] == "2331"]
    burgos.assign(precip=burgos["precip"].mask(burgos["date"] >= "2019-08")).to_csv(
        tmp_path / "raw.csv", index=False
    )
    cli("stations", tmp_path / "raw.csv", "--out", written := tmp_path / "et.csv")
    assert pd.read_csv(written)["filled"].iloc[-1] == 1
    for variable in ("et", "precip", "spi_3"):
        result = forecast(written, variable, backtest=True, **QUICK)
        assert result.forecast["date"][0] == pd.Timestamp("2019-08") > result.backtest["date"].max()
    table, output = result_of("drought", written, "--scales", "1,24")
    assert table.set_index("date").filter(regex="^(sp|esi)").dropna(how="all").index[-1] == "2019-07"
    assert "SPI-24 in 2019-07" in output and "2019-08 to 2020-12" in output
    for source in (written, tmp_path / "raw.csv"):
        assert decompose_table(source, "emd", "et")["date"].max() == pd.Timestamp("2019-07")


def test_reanalysis_rain_in_a_table_is_named(run):
    table = run["precip"][:, 0, 0].to_series().to_frame().assign(reanalysis=[1, 0] * 120)
    for result in (forecast(table, "precip", **QUICK), assess_drought(table, SPI)):
        assert "50% of the rain is from a reanalysis" in said(result)


@pytest.mark.parametrize("layout", ["by-month", "by-station"])
def test_a_wide_table_gives_the_long_tables_result(layout, shared, spain, result_of, tmp_path):
    wide = shared.parent / "cases" / "wide-tables" / f"{layout}.csv"
    long = spain[["station", "date", "precip"]]
    (long if layout == "by-station" else long[long["station"] == "2331"]).to_csv(
        tmp_path / "long.csv", index=False
    )
    for command, options in (("drought", ()), ("decompose", ()), ("forecast", ("--station", 2331))):
        ours, expected = (
            result_of(command, source, *JOBS[command], *options)[0].dropna().reset_index(drop=True)
            for source in (wide, tmp_path / "long.csv")
        )
        pd.testing.assert_frame_equal(ours, expected)


def test_composites_from_earth_engine_become_months(shared, result_of):
    chart = shared.parent / "cases" / "gee-chart" / "ee-chart.csv"
    parts, _ = result_of("decompose", chart, "--column", "date=system:time_start")
    assert len(parts) == 48 and parts["ndvi"].between(0.1, 0.9).all()


def test_a_run_that_is_filled_throughout_names_the_option(run):
    for job in (forecast, assess_drought):
        with pytest.raises(InputError, match="--most-filled"):
            job(run.assign(filled=run["filled"] + 0.5))


def test_an_impossible_water_balance_is_a_gap(run):
    balance = (run["precip"][:, 0, 0].to_series() - 100).rename("balance")
    faulty, blank = (balance.mask(balance.index == "2010-03-01", value) for value in (-5000, np.nan))
    assert assess_drought(faulty).table["spei_1"].equals(assess_drought(blank).table["spei_1"])
