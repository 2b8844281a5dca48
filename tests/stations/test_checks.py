import numpy as np
import pandas as pd
import pytest

from gridet.stations import WeatherSettings


def removed(weather):
    changes = weather.changes[weather.changes["action"] == "removed"]
    return {(row.station, f"{row.date:%Y-%m-%d}", row.variable): row.reason for row in changes.itertuples()}


@pytest.mark.parametrize("name", ["spain/stations", "towers/weather", "daily/de_bilt", "daily/maricopa"])
def test_clean_data_loses_nothing(real_table, prepared, name):
    changes = prepared(real_table(name)).changes
    assert changes[changes["action"].isin(["removed", "corrected"])].empty


def test_the_real_faults_of_climat_reports_go_and_the_real_flood_stays(real_table, prepared):
    table = real_table("imsyrb/stations")
    weather = prepared(table)
    gone, monthly = removed(weather), weather.monthly.set_index(["station", "date"])
    false_rain = table[table["precip"] > 3000]
    assert len(false_rain) == 11
    assert all((row.station, f"{row.date:%Y-%m-%d}", "precip") in gone for row in false_rain.itertuples())
    assert monthly["precip"].max() == monthly.loc[("53845", "2013-07-01"), "precip"] == 568
    assert monthly.loc[("53463", "2004-03-01"), "pressure"] == pytest.approx(889, abs=10)
    erenhot = monthly.loc[("53068", "2004-10-01")]
    assert erenhot["tmin"] < erenhot["tmean"] == pytest.approx(6.9) and erenhot["tmax"] < 17
    copies = [(station, date) for (station, date, _), reason in gone.items() if "repeats" in reason]
    assert pd.Series([date for _, date in set(copies)]).value_counts().to_dict() == {
        "2021-04-01": 9,
        "2014-05-01": 5,
        "2005-07-01": 1,
    }
    assert len(gone) < 125


@pytest.mark.parametrize(
    ("days", "faults", "check"),
    [
        ("1990-05-10", {"rh": 140}, "physical limit"),
        ("1990-05-10", {"rh": 0}, "physical limit"),
        ("1990-05-10", {"precip": -5}, "physical limit"),
        ("1990-12-10", {"sunshine": 13}, "physical limit"),
        ("1990-12-10", {"radiation": 15}, "physical limit"),
        ("1990-06-10", {"radiation": 0}, "physical limit"),
        ("1990-05-10", {"pressure": 810}, "physical limit"),
        ("1990-05-10", {"wind": 35}, "climate extreme"),
        ("1990-05-10", {"precip": 880}, "climate extreme"),
        ("1990-01-10", {"tmean": 40, "tmax": 44, "tmin": 36}, "climate extreme"),
        ("1990-01-10", {"tmin": 25}, "between variables"),
        ("1990-01-10", {"tmax": 27}, "between variables"),
        ("1990-01-10", {"tmean": -19, "tmax": -15, "tmin": -23}, "in time"),
        (slice("1990-05-01", "1990-05-20"), {"pressure": 1011.3}, "in time"),
    ],
)
def test_a_planted_fault_goes_and_nothing_else(de_bilt, prepared, days, faults, check):
    for name, value in faults.items():
        de_bilt.loc[days, name] = value
    gone = removed(prepared(de_bilt))
    assert {variable for _, _, variable in gone} == set(faults)
    assert all(check in reason for reason in gone.values())
    dates = pd.DatetimeIndex([date for _, date, _ in gone])
    assert len(dates.unique()) == (19 if isinstance(days, slice) else 1)


def test_a_month_of_days_copied_from_the_month_before_goes(de_bilt, prepared):
    names = ["precip", "tmean", "tmax", "tmin"]
    de_bilt.loc["1990-08", names] = de_bilt.loc["1990-07", names].to_numpy()
    gone = removed(prepared(de_bilt))
    assert len(gone) == 31 * 4 and {date[:7] for _, date, _ in gone} == {"1990-08"}


def test_an_extreme_that_neighbours_share_stays(real_table, prepared):
    table = real_table("spain/stations")
    month, names = table["date"] == "2000-01-01", ["tmean", "tmax", "tmin"]
    everywhere, alone = table.copy(), table.copy()
    everywhere.loc[month, names] -= 12
    alone.loc[month & (table["station"] == "0076"), names] += 12
    assert not removed(prepared(everywhere))
    assert set(removed(prepared(alone))) == {("0076", "2000-01-01", name) for name in names}


def test_tenfold_rain_goes_when_the_neighbours_were_dry(real_table, prepared):
    table = real_table("spain/stations")
    table.loc[(table["date"] == "2005-01-01") & (table["station"] == "3195"), "precip"] = 900
    assert set(removed(prepared(table))) == {("3195", "2005-01-01", "precip")}


def test_sea_level_pressure_is_seen_and_brought_to_the_station(de_bilt, prepared):
    weather = prepared(de_bilt.loc["1990"].assign(elevation=1800, pressure=1013))
    assert weather.daily["pressure"].to_numpy() == pytest.approx(818, abs=0.5)
    assert "sea-level" in weather.changes["reason"].item()
    assert any("818 hPa" in note for note in weather.notes)


def test_a_switch_to_sea_level_pressure_is_corrected_day_by_day(de_bilt, prepared):
    table = de_bilt.loc["1990":"1993"].assign(elevation=1800)
    true = table["pressure"] * 817.6 / 1013
    table["pressure"] = true.where(table["date"] < "1993", table["pressure"])
    weather = prepared(table)
    np.testing.assert_allclose(weather.daily["pressure"], true, atol=0.2)
    assert len(weather.changes) == 365


def test_constant_stand_ins_are_not_taken_for_stuck_sensors(prepared):
    for frequency in ("D", "MS"):
        dates = pd.date_range("2001", "2004-12-31", freq=frequency)
        constant = {"precip": 2, "tmean": 25, "tmax": 30, "tmin": 20, "rh": 60, "wind": 2, "pressure": 1013}
        table = pd.DataFrame({"date": dates, "lon": 0, "lat": 10, "elevation": 0, **constant})
        assert not removed(prepared(table))


def test_wholesale_removal_is_reported(de_bilt, prepared):
    table = de_bilt.loc["1990"].copy()
    table.loc["1990-03-01"::6, "radiation"] = 49
    assert any("radiation fails the checks" in note for note in prepared(table).notes)


def test_checks_can_be_turned_off_but_not_the_limits(real_table, prepared):
    gone = removed(prepared(real_table("imsyrb/stations"), WeatherSettings(checks=False)))
    assert {variable for _, _, variable in gone} == {"pressure"}
