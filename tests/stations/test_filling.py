import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridet import InputError
from gridet.analysis.statistics import scores
from gridet.stations import filled_share, measured_weather, prepare_weather, read_stations

MEASURED = ["precip", "tmean", "tmax", "tmin", "rh", "wind", "pressure", "sunshine"]


def test_a_short_gap_is_a_straight_line_but_not_for_rain(de_bilt, prepared):
    table = de_bilt.drop(de_bilt.loc["1990-06-10":"1990-06-11"].index)
    table.loc[["1990-06-09", "1990-06-12"], "precip"] = 50
    daily = prepared(table).daily.set_index("date").loc["1990-06-09":"1990-06-12"]
    for name in ("tmax", "rh", "wind", "pressure"):
        np.testing.assert_allclose(daily[name], np.linspace(*daily[name].iloc[[0, -1]], 4), rtol=1e-5)
    usual = table["precip"][table["date"].dt.month == 6].mean()
    assert daily["precip"].iloc[1:3].to_numpy() == pytest.approx(usual, rel=1e-4)


def test_a_month_without_rain_records_is_filled_and_flagged_never_zero(de_bilt, prepared):
    de_bilt.loc["1990-06", "precip"] = np.nan
    weather = prepared(de_bilt)
    assert weather.monthly.set_index("date").loc["1990-06-01", "precip"] == pytest.approx(68, abs=5)
    assert weather.changes["action"].tolist() == ["filled"] * 30
    assert any("station's normal" in note for note in weather.notes)


@pytest.mark.parametrize("lost", [slice(0, 6), slice(40, 46), slice(-6, None)])
def test_a_month_of_25_days_is_not_a_smaller_total(de_bilt, prepared, lost):
    table = de_bilt.loc["1990"].assign(precip=2.0)
    whole, short = prepared(table).monthly, prepared(table.drop(table.index[lost])).monthly
    np.testing.assert_allclose(short["precip"], 2 * whole["date"].dt.days_in_month, rtol=1e-5)
    np.testing.assert_allclose(short["eto"], whole["eto"], rtol=0.25)


def test_a_sliver_of_a_month_at_the_end_has_days_but_no_total(de_bilt, prepared):
    weather = prepared(de_bilt.loc["1990":"1991-01-04"])
    assert (len(weather.monthly), len(weather.daily)) == (12, 369)


def test_a_closed_station_has_no_rows(de_bilt, prepared):
    weather = prepared(de_bilt.drop(de_bilt.loc["1990":"1994"].index))
    assert len(weather.monthly) == 35 * 12 and weather.changes.empty


def test_a_table_of_wet_days_alone_is_refused(de_bilt, prepared):
    with pytest.raises(InputError, match="write 0"):
        prepared(de_bilt.assign(precip=de_bilt["precip"].where(de_bilt["precip"] > 0)))


def test_neighbours_fill_hidden_months_better_than_the_climate(real_table, prepared):
    table = real_table("spain/stations")
    hidden = np.random.default_rng(1).random(len(table)) < 0.04
    filled = table[hidden].merge(prepared(table[~hidden]).monthly, on=["station", "date"], suffixes=("", "_"))
    climate = table.groupby(["station", table["date"].dt.month])[MEASURED].transform("mean")
    for name, share in {"precip": 0.7, "tmean": 0.5, "rh": 0.85, "pressure": 0.4, "sunshine": 0.65}.items():
        assert scores.rmse(filled[name], filled[name + "_"]) < share * scores.rmse(table[name], climate[name])
    assert filled["precip_"].sum() == pytest.approx(filled["precip"].sum(), rel=0.06)


@given(seed=st.integers(0, 1000), share=st.floats(0.01, 0.5))
def test_measured_values_stay_and_every_other_is_listed(real_table, prepared, seed, share):
    table = real_table("daily/de_bilt").iloc[:731].drop(columns="radiation")
    holes = np.random.default_rng(seed).random((len(table), len(MEASURED))) < share
    holes[[0, -1]] = False
    given_values = table[MEASURED].mask(holes)
    weather = prepared(table.assign(**given_values))
    daily = weather.daily
    pd.testing.assert_frame_equal(daily[MEASURED].mask(holes), given_values)
    listed = weather.changes[weather.changes["variable"].isin(MEASURED)]
    assert len(listed) == holes.sum()
    np.testing.assert_array_equal(
        listed["new"],
        daily.set_index("date").stack().loc[list(zip(listed["date"], listed["variable"], strict=True))],
    )
    assert daily["eto"].notna().all() and (daily["tmin"] <= daily["tmax"]).all()
    assert daily["rh"].between(0, 100).all() and (daily[["precip", "wind", "sunshine"]] >= 0).all(axis=None)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("daily/de_bilt", MEASURED),
        ("daily/de_bilt", ["precip", "tmax", "tmin"]),
        ("daily/de_bilt", ["precip", "tmean"]),
        ("imsyrb/stations", ["precip", "tmean", "tmax", "tmin", "vapour_pressure", "pressure"]),
    ],
)
def test_measured_weather_never_looks_ahead(real_table, name, columns):
    table = real_table(name)[["station", "date", "lon", "lat", "elevation", *columns]]
    table.loc[5::97, columns[1]] = np.nan
    results = [measured_weather(read_stations(part)) for part in (table, table[table["date"] < "2010-03-01"])]
    whole, cut = (result.monthly if result.daily is None else result.daily for result in results)
    whole = whole.merge(cut[["station", "date"]])
    pd.testing.assert_frame_equal(whole, cut)
    assert cut["eto"].isna().mean() < 0.05
    assert cut["eto"].isna().any() or columns == MEASURED


def test_rain_that_fetch_took_from_the_reanalysis_stays_and_is_listed_as_estimated(de_bilt, prepared):
    gauge = de_bilt.loc["1990-01":"1990-03"].assign(station="gauge", origin="gsod")
    gauge.loc["1990-02-01":"1990-02-06", "origin"] = "power"
    gauge.loc["1990-02-07", "origin"] = "gsod+power"
    gauge.loc["1990-03-05", "precip"] = np.nan
    table = pd.concat([gauge, gauge.assign(station="point", lon=6, origin="power")], ignore_index=True)
    weather = prepared(table)
    pd.testing.assert_frame_equal(weather.daily, prepared(table.drop(columns="origin")).daily)
    assert read_stations(table).series == read_stations(table.drop(columns="origin")).series

    where = (pd.date_range("1990-01", periods=3, freq="MS"), pd.Index(["point", "gauge"]))
    filled = filled_share(weather.changes, "precip", "day", *where)
    np.testing.assert_allclose(filled, [[0, 0], [0, 0], [1 / 31, 1 / 31]])
    unmeasured = filled_share(weather.changes, "precip", "day", *where, actions=("filled", "estimated"))
    np.testing.assert_allclose(unmeasured, [[1, 0], [1, 7 / 28], [1, 1 / 31]])


def test_filled_rain_is_no_measurement_when_the_table_is_read_again(real_table, prepared):
    first = prepared(real_table("spain/stations")).monthly
    again = prepare_weather(read_stations(first, keep=["filled"]))
    pd.testing.assert_frame_equal(again.monthly[["precip", "filled"]], first[["precip", "filled"]])
    assert (again.changes["variable"] == "precip").sum() == first["filled"].sum() > 0
