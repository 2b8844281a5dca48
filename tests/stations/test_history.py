"""Faults of whole spans and stations: set aside where neighbours settle them, and else a stop."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gridet
from gridet import InputError
from gridet.stations import measured_weather, prepare_weather, read_stations

PLACE = ["station", "date", "lon", "lat", "elevation"]
FAULTS = {
    "zeros": lambda values, dates: values * 0,
    "tenths": lambda values, dates: (values * 10).round(),
    "inches": lambda values, dates: (values / 25.4).round(2),
    "cm": lambda values, dates: values / 10,
    "km/h": lambda values, dates: values * 3.6,
    "knots": lambda values, dates: values * 1.944,
    "degF": lambda values, dates: values * 1.8 + 32,
    "fractions": lambda values, dates: values / 100,
    "running totals": lambda values, dates: values.groupby(dates.dt.year).cumsum(),
    "running": lambda values, dates: values.groupby(dates.dt.to_period("M")).cumsum(),
    "blanks": lambda values, dates: values.where(values > 0),
}


@pytest.fixture
def spain(real_table):
    return real_table("spain/stations")


def damaged(table, name, fault, station=None, first="1900", last="2100"):
    """The table, and which of its rows were spoilt. The span stops before `last`."""
    table = table.reset_index(drop=True)
    rows = (table["date"] >= first) & (table["date"] < last)
    rows &= True if station is None else table["station"] == station
    table.loc[rows, name] = FAULTS[fault](table.loc[rows, name], table.loc[rows, "date"]).astype("f4")
    return table, rows


def set_aside(weather):
    return weather.changes[weather.changes["reason"].str.startswith("record")]


def de_bilt_network(de_bilt):
    """Four gauges that share ten years of days, each with its own scatter."""
    days, rng = de_bilt.loc["2000":"2009", [*PLACE, "precip"]], np.random.default_rng(0)
    return pd.concat(
        days.assign(station=f"s{n}", lon=5 + n / 3, precip=days["precip"] * rng.gamma(4, 0.25, len(days)))
        for n in range(4)
    ).astype({"precip": "f4"})


@pytest.mark.parametrize(
    ("station", "name", "fault", "first", "last"),
    [
        ("1428", "precip", "zeros", "1900", "2100"),
        ("1428", "precip", "inches", "1900", "2100"),
        ("1428", "precip", "zeros", "2011", "2100"),
        ("2331", "precip", "tenths", "1900", "2100"),
        ("2331", "precip", "tenths", "1900", "2012"),
        ("3195", "precip", "tenths", "1996-10", "1997-02"),
        ("9434", "precip", "cm", "1990", "2000"),
        ("5402", "precip", "running totals", "2001", "2006"),
        ("2661", "wind", "km/h", "1995", "2100"),
        ("2331", "wind", "knots", "2006", "2100"),
        ("4452", "sunshine", "zeros", "2003-05", "2003-07"),
        ("8175", "tmin", "degF", "2000", "2003"),
        ("8175", "rh", "fractions", "1900", "2100"),
    ],
)
def test_a_span_that_neighbours_contradict_is_set_aside(spain, prepared, station, name, fault, first, last):
    table, rows = damaged(spain, name, fault, station, first, last)
    weather = prepared(table)
    gone, spoilt = set_aside(weather), table[rows].dropna(subset=name)["date"]
    assert set(zip(gone["station"], gone["variable"], strict=True)) == {(station, name)}
    assert gone["reason"].str.contains(fault).all()
    assert len(set(gone["date"]) ^ set(spoilt)) <= 0.05 * len(spoilt)
    assert any(f"--accept {station}:{name}" in note for note in weather.notes)


@pytest.mark.parametrize("fault", ["zeros", "tenths", "inches", "running", "running totals", "blanks"])
def test_a_span_of_days_is_filled_from_neighbours(de_bilt, prepared, fault):
    network = de_bilt_network(de_bilt)
    weather = prepared(damaged(network, "precip", fault, "s1", "2003", "2006")[0])
    assert set(set_aside(weather)["station"]) == {"s1"}
    totals = weather.monthly.groupby("station", observed=True)["precip"].sum()
    np.testing.assert_allclose(totals, network.groupby("station")["precip"].sum(), rtol=0.03)


@pytest.mark.parametrize(
    ("name", "fault", "first"),
    [("precip", "tenths", 2016), ("wind", "km/h", 2006), ("wind", "knots", 2006), ("precip", "zeros", 2018)],
)
def test_a_shift_of_the_whole_network_stops_the_run(spain, prepared, name, fault, first):
    with pytest.raises(
        InputError, match=f"{name} of .* from {first}-01 to 2020-12.*{fault}.*--accept {name} "
    ):
        prepared(damaged(spain, name, fault, first=str(first))[0])


@pytest.mark.parametrize(
    ("name", "fault", "first", "last"),
    [
        ("precip", "zeros", 2000, 2005),
        ("precip", "zeros", 1980, 2020),
        ("sunshine", "zeros", 2000, 2005),
        ("wind", "zeros", 2000, 2001),
        ("precip", "running", 1980, 2020),
        ("precip", "blanks", 1981, 2020),
        ("precip", "inches", 2010, 2020),
        ("wind", "knots", 2010, 2020),
        ("tmax", "degF", 2017, 2020),
    ],
)
def test_a_lone_station_stops_the_run_until_it_is_accepted(de_bilt, name, fault, first, last):
    readings = read_stations(damaged(de_bilt[[*PLACE, name]], name, fault, None, str(first), str(last))[0])
    station = readings.table["station"][0]
    for prepare in (prepare_weather, measured_weather):
        span = f"from {first}-0[12] to {last - 1}-1[12]"
        with pytest.raises(InputError, match=f"{span}: likely .*{fault}.*--accept {station}:{name}"):
            prepare(readings)
    assert set_aside(prepare_weather(replace(readings, accepted=(f"{station}:{name}",)))).empty


def test_blanks_for_a_lone_stations_dry_months_stop_the_run(spain, prepared):
    with pytest.raises(InputError, match="write 0"):
        prepared(damaged(spain[spain["station"] == "6155A"], "precip", "blanks")[0])


def test_rows_of_nothing_but_zeros_are_gaps(de_bilt, prepared):
    table = de_bilt.loc["1990":"1995"].copy()
    table.loc["1992-10-05":"1992-10-25", "precip":] = 0
    assert prepared(table).monthly["filled"].max() == pytest.approx(21 / 31)


def test_what_is_left_of_a_mostly_impossible_variable_goes(de_bilt, prepared):
    table = de_bilt.loc["1990":"1993"].drop(columns="radiation")
    readings = read_stations(table.reset_index(drop=True))
    readings.table["sunshine"] *= 3
    assert prepare_weather(readings).monthly["sunshine"].isna().all()


@pytest.mark.parametrize("station", ["2331", "1387", "5783"])
@pytest.mark.parametrize("cause", ["sign", "swapped"])
def test_a_wrong_place_is_set_aside_or_stops_a_lone_station(spain, prepared, station, cause):
    table = spain[spain["date"] >= "2015"].copy()
    rows = table["station"] == station
    lon, lat = table.loc[rows, ["lon", "lat"]].iloc[0]
    table.loc[rows, ["lon", "lat"]] = (lon, -lat) if cause == "sign" else (lat, lon)
    weather = prepared(table)
    assert set(weather.monthly["station"]) == set(table["station"]) - {station}
    assert set_aside(weather)["reason"].str.contains(cause).all() and len(set_aside(weather))
    with pytest.raises(InputError, match=f"{cause}.*--accept {station}:place"):
        prepared(table[rows])


def test_half_a_year_of_sunshine_shows_a_lost_sign(de_bilt, prepared):
    with pytest.raises(InputError, match="more sun than daylight"):
        prepared(de_bilt.loc["1990-03":"1990-08"].assign(lat=-52.1))


def test_an_elevation_in_feet_shows_in_the_pressure(spain, prepared):
    with pytest.raises(InputError, match="in feet"):
        prepared(spain[spain["station"] == "2331"].assign(elevation=2923))


@pytest.mark.parametrize(
    "name",
    [
        *("spain/stations.csv", "towers/weather.csv", "towers/daily_weather.csv.gz", "imsyrb/stations.csv"),
        *("catchments/mopex.csv.gz", "daily/maricopa.csv", "irrigated/gucheng.csv", "lake/mead.csv"),
    ],
)
def test_real_records_and_cuts_of_them_stay(shared, name):
    readings, rng = read_stations(shared / name), np.random.default_rng(0)
    table, stations = readings.table, readings.table["station"].unique()
    assert set_aside(prepare_weather(readings)).empty
    for count, days in ((1, 9000), (3, 200), (5, 1000), (50, 400)):
        cut = table[table["station"].isin(rng.permutation(stations)[:count])]
        cut = cut[(cut["date"] - rng.choice(cut["date"])).dt.days.between(0, days)]
        assert set_aside(prepare_weather(replace(readings, table=cut.reset_index(drop=True)))).empty


@pytest.mark.parametrize(("station", "factor"), [("1428", 3), ("1024E", 3), ("2465", 3), ("9170", 0.4)])
def test_a_mountain_gauge_or_a_rain_shadow_stays(spain, prepared, station, factor):
    table = spain[[*PLACE, "precip"]].copy()
    table.loc[table["station"] == station, "precip"] *= factor
    assert set_aside(prepared(table)).empty


@pytest.mark.parametrize("storms_a_year", [0.3, 1, 3, 8])
def test_a_desert_gauge_with_rainless_years_stays(spain, prepared, storms_a_year):
    table, rng = spain[[*PLACE, "precip"]].copy(), np.random.default_rng(0)
    rows = table["station"] == "6325O"
    wetness = rng.gamma(1.5, 1 / 1.5, 40)[table.loc[rows, "date"].dt.year - 1982]
    table.loc[rows, "precip"] = rng.gamma(rng.poisson(wetness * storms_a_year / 12), 12).round(1).astype("f4")
    assert set_aside(prepared(table)).empty and set_aside(prepared(table[rows])).empty


def test_a_fault_after_the_baseline_is_set_aside_once_it_shows_and_changes_no_earlier_month(spain, prepared):
    table = damaged(spain[[*PLACE, "precip"]], "precip", "zeros", "1428", "2011")[0]
    whole = prepared(table, baseline=(1991, 2010))
    assert pd.Timestamp("2011-01") < set_aside(whole)["date"].min() <= pd.Timestamp("2011-05")
    for end in ("2011-03", "2011-08", "2015"):
        cut = prepared(table[table["date"] < end], baseline=(1991, 2010)).monthly
        np.testing.assert_array_equal(cut["precip"], whole.monthly["precip"][whole.monthly["date"] < end])


def test_what_only_later_rows_show_stops_the_run(spain, prepared):
    table = damaged(spain[[*PLACE, "precip"]], "precip", "tenths", "2331")[0]
    table = table[(table["station"] != "2331") | (table["date"] >= "2012")]
    with pytest.raises(InputError, match="--accept 2331:precip"):
        prepared(table, baseline=(1991, 2010))
    with pytest.raises(InputError, match="gridet stations"):
        measured_weather(read_stations(table))


def randomly_damaged(table, rng):
    """Three stations, each with one fault over half a year to the whole record."""
    kinds = [("precip", fault) for fault in ("zeros", "tenths", "inches", "cm", "running totals")]
    kinds += [
        ("wind", "zeros"),
        ("wind", "km/h"),
        ("sunshine", "zeros"),
        ("tmax", "degF"),
        ("rh", "fractions"),
    ]
    for station in rng.choice(table["station"].unique(), 3, replace=False):
        first = pd.Timestamp("1975") + pd.DateOffset(months=rng.integers(500))
        last = first + pd.DateOffset(months=rng.choice([6, 24, 120, 600]))
        table = damaged(table, *kinds[rng.integers(len(kinds))], station, first, last)[0]
    return table


def test_random_damage_leaves_the_weather_nearly_unchanged(spain, prepared):
    clean, rng = prepared(spain).monthly, np.random.default_rng(0)
    for _ in range(10):
        monthly = prepared(randomly_damaged(spain, rng)).monthly
        for name, tolerance in (("precip", 0.15), ("eto", 0.08)):
            ours, true = (
                of[name].where(monthly[name].notna()).groupby(of["station"], observed=True).mean()
                for of in (monthly, clean)
            )
            np.testing.assert_allclose(ours, true, rtol=tolerance)


@pytest.mark.slow
def test_random_damage_leaves_the_map_nearly_unchanged(shared, spain, tmp_path):
    def mapped(table):
        table.to_csv(path := tmp_path / "stations.csv", index=False)
        land = {"boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
        files = {name: shared / "spain" / file for name, file in land.items()}
        return gridet.simulate(stations=path, resolution=20_000, **files)[["et", "precip"]].mean("time")

    clean, rng = mapped(spain), np.random.default_rng(1)
    for _ in range(3):
        change = mapped(randomly_damaged(spain, rng)) / clean - 1
        for name in ("et", "precip"):
            assert abs(change[name]).mean() < 0.02
