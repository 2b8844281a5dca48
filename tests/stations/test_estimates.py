import numpy as np
import pandas as pd
import pytest

from gridet.analysis.statistics import scores
from gridet.physics import fao56
from gridet.stations import station_et

KEYS = ["station", "date", "lon", "lat", "elevation"]
BRUSSELS = {"date": "2001-07-06", "lon": 4.35, "lat": 50.8, "elevation": 100, "tmax": 21.5, "tmin": 12.3}


def test_daily_eto_matches_ref_et_at_maricopa(shared):
    ours = station_et(shared / "daily" / "maricopa.csv", daily=True)
    reference = pd.read_csv(shared / "daily" / "maricopa_ref_et.csv")
    assert ours["eto"].notna().all()
    assert scores.rmse(reference["eto_fao56"], ours["eto"]) < 0.02


def test_a_month_is_the_sum_or_the_mean_of_its_days(de_bilt, prepared):
    weather = prepared(de_bilt)
    months = weather.daily.set_index("date").resample("MS")
    for names, expected in (
        (["precip", "sunshine", "eto", "epa"], "sum"),
        (["tmax", "rh", "radiation"], "mean"),
    ):
        np.testing.assert_allclose(weather.monthly[names], months[names].agg(expected), rtol=1e-5, atol=1e-5)


def test_fao56_example_18_a_day_in_brussels():
    day = BRUSSELS | {"rhmax": 84, "rhmin": 63, "wind": 10 / 3.6, "sunshine": 9.25}
    row = station_et(pd.DataFrame([day]), daily=True).iloc[0]
    assert row[["vapour_pressure", "radiation", "pressure"]].tolist() == pytest.approx(
        [14.09, 22.07, 1001], 1e-3
    )
    assert row["eto"] == pytest.approx(3.88, abs=0.01)


def test_fao56_example_17_april_in_bangkok():
    table = pd.DataFrame({"date": ["2001-03", "2001-04"], "tmax": [33.8, 34.8], "tmin": [24.6, 25.6]})
    given = {"vapour_pressure": 28.5, "wind": 2, "wind_height": 2, "sunshine": 8.5 * 30}
    result = station_et(table.assign(lon=100.5, lat=13.733, elevation=2, **given))
    assert result["eto"].iloc[1] / 30 == pytest.approx(5.72, abs=0.02)


def test_fao56_example_20_july_in_lyon_from_temperature_alone():
    month = {"date": "2001-07", "lon": 4.8, "lat": 45.717, "elevation": 200, "tmax": 26.6, "tmin": 14.8}
    result = station_et(pd.DataFrame([month]))
    assert result["eto"].item() / 31 == pytest.approx(4.56, abs=0.02)
    assert result["eto_hargreaves"].item() / 31 == pytest.approx(5.0, abs=0.06)
    assert "et" not in result and any("needs rain" in note for note in result.attrs["notes"])


@pytest.mark.parametrize(("name", "drop"), [("daily/maricopa", 2), ("daily/de_bilt", 0)])
def test_the_dew_point_is_lower_where_arid_and_each_estimate_is_one_line(real_table, prepared, name, drop):
    weather = prepared(real_table(name)[[*KEYS, "precip", "tmax", "tmin"]])
    expected = fao56.saturation_pressure(weather.daily["tmin"] - drop)
    np.testing.assert_allclose(weather.daily["vapour_pressure"], expected, rtol=1e-5)
    assert set(weather.estimated) == {"humidity", "radiation", "wind", "pressure"}
    assert weather.changes["action"].tolist() == ["estimated"] * 4
    assert (weather.daily[["wind", "wind_height"]] == 2).all(axis=None)


@pytest.mark.parametrize("name", ["spain/stations", "imsyrb/stations", "daily/de_bilt"])
def test_rain_and_mean_temperature_give_eto_at_stations_outside_the_fit(real_table, prepared, name):
    table = real_table(name)
    full, sparse = prepared(table).monthly, prepared(table[[*KEYS, "precip", "tmean"]]).monthly
    assert sparse["eto"].notna().all()
    assert scores.nse(full["eto"], sparse["eto"]) > 0.93
    assert abs((sparse["eto"] - full["eto"]).mean()) < 5


def test_towers_with_rain_and_mean_temperature_alone_still_give_et(real_table):
    table = real_table("towers/weather")
    full, sparse = station_et(table), station_et(table[[*KEYS, "precip", "tmean"]])
    assert sparse["et"].notna().all()
    assert scores.nse(full["et"], sparse["et"]) > 0.85


def test_a_station_without_wind_borrows_it_at_2_m(de_bilt, prepared):
    windy = de_bilt.loc["1990"]
    weather = prepared(pd.concat([windy, windy.assign(station="near", lon=5.5, wind=np.nan)]))
    near = weather.daily[weather.daily["station"] == "near"]
    np.testing.assert_allclose(near["wind"], 0.748 * windy["wind"], rtol=1e-3)
    assert (near["wind_height"] == 2).all()


def test_a_rain_gauge_among_stations_keeps_its_rain_and_gets_nothing_invented(de_bilt, prepared):
    station = de_bilt.loc["1990":"1991"]
    weather = prepared(pd.concat([station, station[[*KEYS, "precip"]].assign(station="gauge", lon=5.3)]))
    gauge = weather.monthly[weather.monthly["station"] == "gauge"]
    assert gauge["precip"].sum() == pytest.approx(station["precip"].sum())
    assert gauge[["tmean", "rh", "wind", "pressure", "eto"]].isna().all(axis=None) and weather.changes.empty
