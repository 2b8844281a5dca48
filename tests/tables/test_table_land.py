"""A station's cover and irrigation, and the odd records that users vouch for."""

import numpy as np
import pytest

from gridet import InputError

ROWS = "station,date,precip,{}\nA,2014-01,1,{}\nA,2014-02,2,{}\nB,2014-01,3,{}\n"


def test_cover_is_a_stations_own_in_any_case(read):
    readings = read(ROWS.format("Cover", "", " gra", ""))
    assert readings.table["cover"].astype(object).fillna("").tolist() == ["GRA", "GRA", ""]
    assert readings.series == ["precip"] and not readings.notes


@pytest.mark.parametrize(("written", "share"), [("Yes", 1), ("FALSE", 0), ("0.25", 0.25), ("40%", 0.4)])
def test_irrigated_is_a_share(read, written, share):
    table = read(ROWS.format("irrigated", written, "-9999", "")).table
    np.testing.assert_array_equal(table["irrigated"], [share, share, np.nan])


def test_sites_give_the_land(read, write):
    sites = write("station,lon,lat,IGBP,irrigated\nA,1,2,CRO,0.8\nB,3,4,ENF,no\n", "sites.csv")
    table = read(ROWS.format("tmean", 1, 2, 3), sites=sites, column={"cover": "IGBP"}).table
    assert table["cover"].tolist() == ["CRO", "CRO", "ENF"]
    assert table["irrigated"].tolist() == [0.8, 0.8, 0]


@pytest.mark.parametrize("name", ["cover", "irrigated"])
def test_a_foreign_column_of_that_name_is_left_alone(read, name):
    text = ROWS.format(name, 0, 1, 7)
    assert name not in read(text).table
    assert read(text, keep=[name]).table[name].tolist() == [0, 1, 7]
    assert name in read(text, keep=[name]).series
    with pytest.raises(InputError, match="' is not a"):
        read(text, column={name: name})


def test_accept_names_a_variable_or_a_place_at_one_station_or_all(read):
    text = ROWS.format("tmean", 1, 2, 3)
    readings = read(text, accept=["wind", "a:Rain", "B:place"])
    asked = [(station, name) for station in "AB" for name in ("wind", "precip", "place")]
    assert [readings.accepts(*pair) for pair in asked] == [True, True, False, True, False, True]
    with pytest.raises(InputError, match="no station 'C'"):
        read(text, accept=["C:precip"])
    with pytest.raises(InputError, match="STATION:VARIABLE"):
        read(text, accept=["A"])
