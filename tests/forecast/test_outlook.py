"""Outlooks of a run: its own model, from its present state, on each past year's weather."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gridet
from gridet.errors import InputError
from gridet.forecast import forecast
from gridet.forecast.models.model import Model
from gridet.forecast.outlook import members
from gridet.forecast.outlook.ensemble import Ensemble
from gridet.forecast.series.problem import Problem
from gridet.mapping import Run
from gridet.report.sections.forecast import forecast_section
from gridet.update import update_run

ORIGIN = "2013-05"
PLACE = ["station", "lon", "lat", "elevation"]


@pytest.fixture(scope="module")
def stations(shared):
    table = pd.read_csv(shared / "imsyrb/stations.csv", parse_dates=["date"], dtype={"station": str})
    return table[table["date"].dt.year.between(2003, 2014)]


def simulate(stations, **settings):
    return gridet.simulate(region="imsyrb", stations=stations, resolution=80000, **settings)


@pytest.fixture(scope="module")
def run(stations):
    return simulate(stations, baseline="2003-2012")


def outlook(run, origin=ORIGIN, **options):
    return forecast(run, origin=origin, **{"models": "outlook", "horizon": 3} | options).forecast


@pytest.fixture(scope="module")
def june(run):
    return outlook(run)


def width(maps):
    return (maps["upper"] - maps["lower"]).mean(("y", "x")).values


def test_members_against_numpy_and_their_coverage():
    rng = np.random.default_rng(0)
    years = np.where(rng.random((45, 50)) < 0.2, np.nan, rng.gamma(2, size=(45, 50)))
    expected = np.nanquantile(years, [0.05, 0.95], axis=0, method="weibull")
    np.testing.assert_allclose(members.interval(years, 0.9), expected)
    for count in (3, 8, 30):
        new, *past = rng.normal(size=(count + 1, 5000))
        lower, upper = members.interval(np.array(past), 0.9)
        assert 0.885 < np.mean((lower <= new) & (new <= upper)) < 0.93
    assert members.chances(np.zeros(9), np.zeros(9)).tolist() == [0, 1, 0]


def test_it_gives_means_intervals_and_chances_for_et_and_other_water(run, june):
    inside = run["et"][0].notnull().values
    for names in (("lower", "forecast", "upper"), ("extra_water_lower", "extra_water", "extra_water_upper")):
        values = np.stack([june[name].values[:, inside] for name in names])
        assert (np.diff(values, axis=0, prepend=0) >= 0).all()
    for prefix in ("", "extra_water_"):
        total = sum(june[f"{prefix}chance_{kind}"] for kind in members.CLASSES)
        np.testing.assert_allclose(total.values[:, inside], 1, rtol=1e-6)
    assert 0 < june["extra_water"].mean() < june["forecast"].mean() / 4
    swapped = outlook(run, variable="extra_water")
    np.testing.assert_array_equal(swapped["forecast"], june["extra_water"])
    np.testing.assert_array_equal(swapped["et_chance_low"], june["chance_low"])
    np.testing.assert_allclose(outlook(run, horizon=14)["forecast"][:3], june["forecast"], rtol=1e-6)


def test_a_wet_spring_makes_a_high_summer_likely(stations, june):
    spring = stations["date"].between("2013-03-01", "2013-05-31")
    wet = outlook(simulate(stations.assign(precip=stations["precip"] + 40 * spring), baseline="2003-2012"))
    gain = (wet["forecast"] - june["forecast"]).mean(("y", "x")).values
    assert gain[0] > 5 and gain[0] > gain[2] > 0
    assert wet["chance_high"][0].mean() > max(0.7, june["chance_high"][0].mean() + 0.3)


def test_greenness_persists_and_fades(shared, stations, run):
    ndvi = xr.load_dataset(shared / "imsyrb/ndvi_2007_2014.nc")["ndvi"]
    greener = ndvi.copy(data=ndvi + 0.1 * ndvi["time"].dt.strftime("%Y-%m").isin([ORIGIN]))
    # Where all the land is watered, ET answers the month's own cover and remembers nothing else.
    same = {"irrigated": Run.of(run).boundary, "baseline": "2007-2012"}
    late = stations[stations["date"].dt.year >= 2007]
    plain, green = (outlook(simulate(late, ndvi=given, **same)) for given in (ndvi, greener))
    gain = (green["forecast"] - plain["forecast"]).mean(("y", "x")).values
    assert gain[0] > 1 and gain[0] > gain[1] > gain[2] > 0


def test_nothing_after_the_origin_counts_even_through_the_baseline(stations):
    later = stations["date"] > "2013-05-31"
    scaled = stations["precip"] * np.where(later, 1 + stations["elevation"] / 1000, 1)
    runs = simulate(stations), simulate(stations.assign(precip=scaled))
    assert abs(runs[0]["et"] - runs[1]["et"]).sel(time=slice(ORIGIN)).max() > 1
    first, second = (outlook(run) for run in runs)
    xr.testing.assert_allclose(first, second, atol=0.01)

    # The backtest learns from 115 months, to 2012-07.
    first, second = (
        forecast(run, models="outlook", horizon=1, backtest=True).backtest.query(
            "model == 'outlook' and date <= '2013-06-01'"
        )[["forecast", "lower", "upper"]]
        for run in runs
    )
    assert len(first) > 100
    np.testing.assert_allclose(first, second, atol=0.01)


@pytest.mark.parametrize("origin", [None, ORIGIN])
def test_the_stored_state_gives_what_stepping_the_record_does(run, origin, monkeypatch):
    stepped, step = [], Ensemble._step
    monkeypatch.setattr(Ensemble, "_step", lambda own, *span: stepped.append(own) or step(own, *span))
    quick = forecast(run, origin=origin, horizon=3).forecast
    assert any(ensemble.repeats_series for ensemble in stepped) == (origin is not None)
    monkeypatch.setattr(Problem, "is_the_models", False)
    monkeypatch.setattr(Model, "pruned", lambda model: model)
    xr.testing.assert_allclose(quick, forecast(run, origin=origin, horizon=3).forecast, atol=0.06)


def test_maps_that_are_not_the_models_keep_their_own_mean(run):
    plain = forecast(run, horizon=3).forecast["forecast"]
    raised = run.copy()
    raised["et"] = run["et"].copy(data=run["et"].values + 30)
    np.testing.assert_allclose(forecast(raised, horizon=3).forecast["forecast"], plain + 30, atol=0.5)


def test_it_improves_the_default(run):
    with_outlook = forecast(run, horizon=1, backtest=True)
    alone = forecast(run[["et", "filled"]].drop_encoding(), horizon=1, backtest=True)
    assert "outlook" not in alone.weights and with_outlook.weights["outlook"][0] > 0.5
    assert with_outlook.scores["rmse"][0] < 0.95 * alone.scores["rmse"][0]


def test_the_true_weather_gives_the_runs_own_months(run, stations, june):
    summer = stations[stations["date"].between("2013-01-01", "2013-07-31")]
    driven, truth = outlook(run, weather=summer), run["et"].sel(time=june["time"])
    errors = [abs(maps["forecast"] - truth).mean(("y", "x")).values for maps in (driven, june)]
    assert (errors[0][:2] < 1).all() and errors[1][:2].min() > 3
    np.testing.assert_allclose(width(driven)[:2] / width(june)[:2], 0.5, atol=0.03)
    by_name = outlook(run, weather=summer.drop(columns=PLACE[1:]))
    xr.testing.assert_allclose(by_name, driven, atol=0.01)


def open_meteo(path, days, rain):
    series = {
        "time": ("iso8601", pd.date_range("2013-06-01", periods=days).strftime("%Y-%m-%d").tolist()),
        "temperature_2m_max": ("°C", [28] * days),
        "temperature_2m_min": ("°C", [14] * days),
        "dew_point_2m_mean": ("°C", [8] * days),
        "precipitation_sum": ("mm", [rain] * days),
        "wind_speed_10m_mean": ("km/h", [10] * days),
        "shortwave_radiation_sum": ("MJ/m²", [23] * days),
    }
    reply = {"latitude": 39.8, "longitude": 109.5, "elevation": 1300.0, "utc_offset_seconds": 0}
    reply["daily_units"] = {name: unit for name, (unit, _) in series.items()}
    path.write_text(json.dumps(reply | {"daily": {name: own for name, (_, own) in series.items()}}))
    return path


def weather_grid(days, rain):
    coords = {"time": pd.date_range("2013-06-01", periods=days), "lat": np.arange(44.0, 35, -1)}
    ones = xr.DataArray(np.ones((days, 9, 12)), coords | {"lon": np.arange(104.0, 116)})
    given = {"tmax": (28, "degC"), "tmin": (14, "degC"), "precip": (rain, "mm/day")}
    return xr.Dataset(
        {name: (ones * value).assign_attrs(units=unit) for name, (value, unit) in given.items()}
    )


@pytest.mark.parametrize("kind", ["table", "grid"])
def test_days_of_a_forecast_drive_their_share_of_the_month(run, june, tmp_path, kind):
    def driven(days, rain):
        given = (
            open_meteo(tmp_path / "days.json", days, rain) if kind == "table" else weather_grid(days, rain)
        )
        return outlook(run, weather=given)

    wet, dry, month = driven(15, 4), driven(15, 0), driven(30, 4)
    means = [float(maps["forecast"][0].mean()) for maps in (dry, june, wet, month)]
    assert (np.diff(means) > 2).all()
    assert wet["forecast"][1].mean() > dry["forecast"][1].mean() + 1  # the soil hands it on
    assert 0 < width(month)[0] < width(wet)[0]
    assert "2013-06-01 to 2013-06-15" in wet.attrs["weather"]


def test_a_forecast_of_rain_alone(run, june):
    days = pd.DataFrame({"date": pd.date_range("2013-06-01", periods=10), "lon": 109.5, "lat": 39.8})
    assert (
        outlook(run, weather=days.assign(precip=8.0))["forecast"][0].mean() > june["forecast"][0].mean() + 5
    )


def test_what_has_no_outlook_is_refused_with_the_reason(run, stations, make_series, make_stack, tmp_path):
    for source, variable in ((make_series(), "flow"), (make_stack(), None), (run, "precip")):
        with pytest.raises(InputError, match="et or extra_water of a run"):
            forecast(source, variable, models="outlook")
    published = simulate(stations, preset="paper", forest={"trees": 2})
    with pytest.raises(InputError, match="published model"):
        outlook(published)
    assert "outlook" not in forecast(published, horizon=1).weights
    days = open_meteo(tmp_path / "days.json", 16, 1)
    with pytest.raises(InputError, match="spans 2013-06-01 to 2013-06-16.*2015-01 to 2015-12"):
        forecast(run, weather=days)
    with pytest.raises(InputError, match="outlook alone"):
        forecast(run, weather=days, models="ridge")
    summer = stations[stations["date"].between("2013-06-01", "2013-07-31")]
    with pytest.raises(InputError, match="km from the region"):
        outlook(run, weather=summer.assign(lon=-summer["lon"]))


def test_a_month_without_weather_is_stepped_over(stations, june):
    gaps = stations["date"].between("2008-06-01", "2008-07-31") | stations["date"].between(
        "2013-03", "2013-03-31"
    )
    run = simulate(stations.assign(precip=stations["precip"].mask(gaps)), baseline="2003-2012")
    assert run["et"].sel(time="2008-06").isnull().all()
    maps = outlook(run)
    np.testing.assert_allclose(maps["forecast"], june["forecast"], rtol=0.2)
    assert (maps["chance_low"].isnull() == june["chance_low"].isnull()).all()


@pytest.mark.slow
def test_an_updated_run_has_the_outlook_of_a_fresh_one(stations, june, tmp_path):
    simulate(stations[stations["date"] < "2013"], out=tmp_path / "run")
    update_run(tmp_path / "run", stations=stations[stations["date"] < "2013-06"])
    xr.testing.assert_allclose(outlook(tmp_path / "run", origin=None), june, atol=0.1)


def test_the_command_and_the_report(cli, small_run, tmp_path):
    run, days = shutil.copytree(small_run, tmp_path / "run"), open_meteo(tmp_path / "days.json", 16, 3)
    days.write_text(days.read_text().replace("2013-", "2016-"))
    given = ("--weather", days, "--origin", "2016-05", "--horizon", 3, "--figures", "none")
    assert "ET from other water for 2016-06 to 2016-08" in cli("forecast", run, *given).output
    written = xr.load_dataset(run / "forecast/forecast.nc")
    assert (written["chance_high"].notnull() == Run.open(run).dataset["et"][0].notnull().values).all()
    assert "chances are" in str(forecast_section(run / "forecast"))


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_runs_of_earlier_releases(tmp_path, release):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / f"{release}.zip", tmp_path)
    et = Run.open(tmp_path / "run").dataset["et"]
    result = forecast(tmp_path / "run", models="outlook")
    assert any("shifted to their mean year" in note for note in result.notes)
    assert float(result.forecast["forecast"].mean()) == pytest.approx(float(et.mean()), rel=0.15)
    assert "outlook" in forecast(tmp_path / "run", horizon=1).weights
