"""`gridet attribute`: changes that are planted in a run's inputs come back under their own names."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from scipy.stats import linregress

import gridet
from gridet import InputError
from gridet.analysis import trend
from gridet.attribution import attribute, attribution_table

DRIVERS = ["rain", "temperature", "humidity", "radiation", "wind", "vegetation"]
MEASURED = ["tmax", "tmin", "rh", "wind", "sunshine"]
# The station table's columns that each driver has, and their values after the whole of a change.
PLANTED = {
    "rain": (["precip"], lambda values: values * 0.7),
    "temperature": (["tmean", "tmax", "tmin"], lambda values: values + 3),
    "humidity": (["rh"], lambda values: values * 0.85),
    "radiation": (["sunshine"], lambda values: values * 0.8),
    "wind": (["wind"], lambda values: values * 0.5),
}


@pytest.fixture(scope="module")
def real(shared):
    table = pd.read_csv(shared / "spain/stations.csv", parse_dates=["date"])
    return table[table["date"].dt.year.between(2001, 2012)]


@pytest.fixture(scope="module")
def steady(real):
    """Eight Spanish stations, each with its mean year twelve times over."""
    whole = real.dropna().groupby("station").size().nlargest(8).index
    table = real[real["station"].isin(whole)].drop(columns="name")
    table = table.groupby(["station", table["date"].dt.month.rename("month")]).mean(numeric_only=True)
    months = pd.date_range("2001-01", "2012-12", freq="MS")
    return (
        table.reset_index().merge(pd.DataFrame({"date": months, "month": months.month})).drop(columns="month")
    )


def planted(table, driver):
    columns, change = PLANTED[driver]
    progress, columns = (table["date"].dt.year - 2001) / 11, table.columns.intersection(columns)
    return table.assign(
        **{name: table[name] + progress * (change(table[name]) - table[name]) for name in columns}
    )


def run_of(shared, table, greening=0):
    cycle = xr.load_dataset(shared / "spain/ndvi.nc", decode_coords="all")["ndvi"].drop_encoding()
    months = xr.DataArray(dates := pd.date_range("2001-01", "2012-12", freq="MS"), {"time": dates})
    ndvi = cycle.sel(month=months.dt.month).drop_vars("month") + greening * (months.dt.year - 2001) / 11
    return gridet.simulate(
        stations=table,
        boundary=shared / "spain/boundary.geojson",
        dem=shared / "spain/dem.tif",
        ndvi=ndvi.clip(max=1).rename("ndvi").rio.write_crs(4326) if greening else shared / "spain/ndvi.nc",
        resolution=100000,
        weather={"checks": False},
    )


def parts(run, **options):
    return attribution_table(attribute(run, **options)).set_index("driver")["trend"]


def own_trend(maps):
    years = maps["et"].mean(("y", "x")).groupby("time.year").sum()
    return linregress(years["year"], years).slope


@pytest.mark.parametrize(
    "driver",
    [name if name == "vegetation" else pytest.param(name, marks=pytest.mark.slow) for name in DRIVERS],
)
def test_a_planted_change_comes_back_and_static_inputs_get_nothing(shared, steady, driver):
    green = driver == "vegetation"
    run = run_of(shared, steady if green else planted(steady, driver), 0.15 * green)
    found = parts(run)
    assert abs(own_trend(run)) > 0.3 and found[driver] == approx(own_trend(run), rel=0.1)
    assert (found[DRIVERS].drop(driver) == 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_change_planted_in_real_weather_comes_back(shared, real, driver):
    green = driver == "vegetation"
    before, after = (
        run_of(shared, real),
        run_of(shared, real if green else planted(real, driver), 0.15 * green),
    )
    gained, truth = parts(after) - parts(before), own_trend(after) - own_trend(before)
    assert gained[driver] == approx(truth, rel=0.1)


@pytest.mark.parametrize(
    ("lacking", "driver"),
    [
        (MEASURED, "rain"),
        pytest.param(MEASURED, "temperature", marks=pytest.mark.slow),
        pytest.param(["rh", "sunshine"], "temperature", marks=pytest.mark.slow),
    ],
)
def test_estimates_are_credited_to_what_they_came_from(shared, steady, lacking, driver):
    run = run_of(shared, planted(steady.drop(columns=lacking), driver))
    found = parts(run)
    assert found[driver] == approx(own_trend(run), rel=0.1)
    assert (found[DRIVERS].drop(driver) == 0).all()


def test_humidity_keeps_its_credit_where_only_some_stations_measure_it(shared, steady):
    table = planted(steady, "humidity")
    run = run_of(
        shared, table.assign(rh=table["rh"].where(table["station"].isin(table["station"].unique()[::2])))
    )
    assert parts(run)["humidity"] == approx(own_trend(run), rel=0.1)


def test_on_a_real_series_of_ndvi_the_parts_add_up_to_the_trend_in_every_cell(spain):
    maps = attribute(spain)
    np.testing.assert_allclose(maps["total"], trend(spain)["ols_slope"], atol=1e-3)
    np.testing.assert_allclose(
        sum(maps[name] for name in [*DRIVERS, "interaction"]), maps["total"], atol=1e-4
    )
    sizes = abs(maps[DRIVERS].to_dataarray())
    assert (sizes.mean(("y", "x")) > 0.05).all() and abs(maps["interaction"]).mean() < 0.2 * sizes.sum(
        "variable"
    ).mean()
    names = np.array(maps["leading"].attrs["flag_meanings"].split())
    inside = maps["total"].notnull().values
    assert list(names[maps["leading"].values[inside].astype(int)]) == list(
        sizes.idxmax("variable").values[inside]
    )


def test_years_with_missing_or_filled_months_are_left_out(shared, real):
    run = run_of(shared, real[~real["date"].between("2011-03", "2011-10")])
    maps = attribute(run)
    assert "Left out of some cells' trends" in maps.attrs["notes"] and "2011" in maps.attrs["notes"]
    np.testing.assert_allclose(maps["total"], trend(run)["ols_slope"], atol=1e-3)
    with pytest.raises(InputError, match="No cell"):
        attribute(run, years="2010-2012")
    with pytest.raises(InputError, match="needs 3 whole years, not 2"):
        attribute(run, years=(2001, 2002))


def test_the_command_writes_tables_and_maps_that_join_the_report(cli, small_run, hetao, tmp_path):
    run = shutil.copytree(small_run, tmp_path / "run")
    hetao.to_file(zones := tmp_path / "hetao.geojson")
    assert "estimated from temperature" in cli("attribute", run, "--zones", zones).output
    table = pd.read_csv(run / "attribute/attribution.csv", index_col="driver")
    assert list(table) == ["trend", "share"] and list(table.index) == [*DRIVERS, "interaction", "total"]
    assert table["trend"]["total"] == approx(own_trend(xr.load_dataset(run / "et.nc")), rel=1e-3)
    assert table["share"].drop("total").sum() == approx(1, abs=1e-4) and table["share"]["rain"] > 0.7
    assert (table["trend"][["humidity", "radiation", "wind", "vegetation"]] == 0).all()
    by_zone = pd.read_csv(run / "attribute/attribution_zones.csv", index_col=["zone", "driver"])["trend"]
    assert abs(by_zone["Hetao", "rain"]) < by_zone["region", "rain"] / 2  # its fields are watered anyway
    cli("report", run)
    assert "Of that, rain gave" in (run / "report.html").read_text(encoding="utf-8")
    assert "./attribute/geotiff/leading.tif" in (run / "project.qgs").read_text(encoding="utf-8")
