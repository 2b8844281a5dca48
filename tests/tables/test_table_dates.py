import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridet import InputError
from gridet.tables.dates import parse_dates

DAY_FORMS = [
    "%Y-%m-%d", "%Y%m%d", "%Y%m%d.0", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y",
    "%y-%m-%d", "%y%m%d", "%d%m%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y", "%Y%j",
    "%Y-%m-%d 00:00:00", "%Y-%m-%dT09:00:00+02:00", "%m/%d/%Y 12:00 AM", "%Y%m%d0000", "%Y年%m月%d日",
]  # fmt: skip
MONTH_FORMS = [
    "%Y-%m", "%Y%m", "%m/%Y", "%Y.%m", "%b-%y", "%B %Y", "%YM%m", "%Y-%m-01", "%Y-%m-15",
    "01/%m/%Y", "%m/01/%y",
]  # fmt: skip


@pytest.mark.parametrize(
    ("form", "step"), [(form, "day") for form in DAY_FORMS] + [(form, "month") for form in MONTH_FORMS]
)
@pytest.mark.parametrize("start", ["1998-11-01", "2003-01-01"])
def test_written_dates(read, form, step, start):
    dates = pd.date_range(start, periods=800 if step == "day" else 40, freq="D" if step == "day" else "MS")
    readings = read(pd.DataFrame({"date": dates.strftime(form), "tmean": np.arange(len(dates)) / 100}))
    assert readings.step == step
    assert readings.table["date"].tolist() == dates.tolist()
    assert readings.table["tmean"].is_monotonic_increasing


@given(
    st.dates(datetime.date(1950, 1, 1), datetime.date(2022, 1, 1)),
    st.integers(1, 90),
    st.sampled_from([form for form in DAY_FORMS if form != "%y%m%d"]),
)
def test_short_records_are_right_or_refused(start, count, form):
    dates = pd.date_range(start, periods=count)
    try:
        parsed, _ = parse_dates(pd.Series(dates.strftime(form)), "here")
    except InputError as error:
        assert "--date-order" in str(error)
    else:
        assert (parsed == dates).all()


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,Day,rain\n2016,2,29,1\n2016,3,1,2",
        "YEAR,MO,DY,rain\n16,Feb,29,1\n16,March,1,2",
        "year,month,date,rain\n2016,2,29,1\n2016,3,1,2",
        "year,month,date,rain\n2016,2,2016-02-29,1\n2016,3,2016-03-01,2",
        "year,DOY,rain\n2016,60,1\n2016,61,2",
        "day,rain\n42429,1\n42430,2",
        "date,day,rain\n2016-02-29,Mon,1\n2016-03-01,Tue,2",
        "年,月,日,降水量\n2016,2,29,1\n2016,3,1,2",
    ],
)
def test_dates_in_other_columns(read, text):
    assert read(text).table["date"].tolist() == [pd.Timestamp("2016-02-29"), pd.Timestamp("2016-03-01")]


def test_year_and_month_with_annual_rows(read):
    readings = read("year,month,rain\n2016,11,1\n2016,12,2\n2016,Annual,3\n")
    assert (readings.step, readings.table["precip"].tolist()) == ("month", [1, 2])


def test_month_ends_are_months(read):
    assert read("date,rain\n2016-01-31,1\n2016-02-29,2\n").table["date"][1] == pd.Timestamp("2016-02-01")


def test_both_orders_fit(read):
    text = "date,rain\n" + "".join(f"{day:02}/02/2024,1\n" for day in range(1, 13))
    with pytest.raises(InputError, match="2024-02-01 or 2024-01-02.*--date-order dmy"):
        read(text)
    assert read(text, date_order="dmy").step == "day"
    assert read(text, date_order="mdy").step == "month"
    assert read(text.replace("date", "date (dd/mm/yyyy)")).step == "day"


def test_dates_that_a_spreadsheet_half_converted(read):
    dates = pd.date_range("2020-01-01", "2020-12-31")
    texts = np.where(dates.day <= 12, dates.strftime("%Y-%d-%m"), dates.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match="swapping day and month"):
        read(pd.DataFrame({"date": texts, "tmean": 5}))


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["13/01/2020", "01/14/2020"], "not a date"),
        (["1982.1", "1982.2", "1982.11"], "'1982.1' is not a date"),
        (["1982", "1983"], "not a date of a day or month"),
        (["2020-01-05", "2020-01-06", "2020-02"], "a month among days"),
        (["2020-01-01", "2020-01-11", "2020-01-21", "2020-02-01"], "neither days nor months"),
        (["2020-01-01 01:00", "2020-01-01 02:00"], "no day has enough"),
    ],
)
def test_refused_dates(read, dates, message):
    with pytest.raises(InputError, match=message):
        read(pd.DataFrame({"date": dates, "tmean": range(len(dates))}))


def test_impossible_day_in_separate_columns(read):
    with pytest.raises(InputError, match="year 2015, month 2, day 29 is not a date"):
        read("year,month,day,rain\n2015,2,28,1\n2015,2,29,2")


def test_a_year_far_off_among_iso_days_is_located(read):
    with pytest.raises(InputError, match="line 4.*'0201-01-03' is not a date"):
        read("date,rain\n2010-01-01,1\n2010-01-02,2\n0201-01-03,3\n")


@pytest.mark.parametrize("year", ["2204", "2105", "1900"])
@pytest.mark.parametrize("kind", ["daily", "monthly"])
def test_a_stray_date_is_left_out(read, same, year, kind, request):
    clean = request.getfixturevalue(kind)
    slipped = clean.copy()
    slipped.loc[40, "date"] = year + clean["date"][40][4:]
    readings = read(slipped)
    same(readings, clean.drop(index=40))
    assert slipped["date"][40] in readings.notes[0]


def test_a_stray_date_does_not_hide_the_order_of_day_and_month(read):
    months = [*pd.date_range("2000", periods=60, freq="MS").strftime("%d/%m/%Y"), "01/03/2204"]
    readings = read(pd.DataFrame({"date": months, "tmean": 5}))
    assert (readings.step, len(readings.table)) == ("month", 60)


def test_long_gaps_and_old_short_stations_stay(read, same, monthly):
    old = monthly[:2].assign(station="old", date=["1901-01", "1901-02"])
    before_a_gap = monthly[:12].assign(date=pd.period_range("1950-01", periods=12, freq="M").astype(str))
    table = pd.concat([monthly, old, before_a_gap])
    same(read(table), table)
