"""A table with a column for each month, day, year or station reads as the long table does."""

import pandas as pd
import pytest

from gridet import InputError


@pytest.fixture(scope="module")
def spain(shared):
    return pd.read_csv(shared / "spain/stations.csv", dtype={"station": str})


@pytest.fixture
def rain(monthly):
    rain = monthly[["station", "date", "precip"]].dropna()
    return rain.assign(year=rain["date"].str[:4], month=rain["date"].str[5:].astype(int))


def test_the_cases(cases, spain, read, same):
    rain = spain[["station", "date", "precip"]].dropna()
    same(read(cases / "wide-tables/by-station.csv", variable="precip"), rain)
    same(read(cases / "wide-tables/by-month.csv", variable="Rain"), rain.query("station == '2331'"))
    same(read(cases / "wide-tables/year-point-month.csv"), spain.query("station == '2331'"))
    for name in ("by-station", "by-month"):
        with pytest.raises(InputError, match="--variable precip"):
            read(cases / f"wide-tables/{name}.csv")


@pytest.mark.parametrize(
    ("rows", "across", "heading"),
    [
        (["station", "year"], "month", str),
        (["station", "year"], "month", "{}月".format),
        (["year", "month"], "station", str),
        (["station", "month"], "year", str),
        (["station"], "date", str),
    ],
)
def test_any_part_of_the_key_may_run_across(rain, read, same, rows, across, heading):
    wide = rain.pivot(index=rows, columns=across, values="precip").rename(columns=heading)
    wide = wide.assign(Total=wide.sum(axis=1)).reset_index()
    for source in (wide, wide.to_csv(index=False, sep=";", decimal=",")):
        same(read(source, variable="precip"), rain[["station", "date", "precip"]])


def test_a_column_for_each_day(daily, read, same):
    dates = pd.to_datetime(daily["date"]).dt
    long = daily.assign(year=dates.year, month=dates.month, day=dates.day)[:366]
    wide = long.pivot(index=["station", "year", "month"], columns="day", values="tmax").fillna(-99.9)
    same(read(wide.reset_index(), variable="tmax"), long[["station", "date", "tmax"]])


def test_a_files_name_or_title_says_what_it_holds(rain, read, write):
    wide = rain.pivot(index="date", columns="station", values="precip").reset_index()
    inches = write("Monthly precipitation (inches)\n" + wide.to_csv(index=False), "a.csv")
    table = read(inches).table
    assert table["precip"][0] == pytest.approx(25.4 * wide["0016A"][0])
    assert read(write(wide, "Rainfall.csv")).table["precip"][0] == pytest.approx(wide["0016A"][0])


def test_a_long_table_is_not_taken_for_stations(read):
    table = read("date,et,stage,flow\n2014-07,3,4,5\n", variable="et", keep=["et"]).table
    assert table["et"].tolist() == [3]


def test_water_years_are_refused(read):
    with pytest.raises(InputError, match="start with Oct"):
        read("year,Oct,Nov,Dec,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep\n2001" + ",5" * 12, variable="precip")
