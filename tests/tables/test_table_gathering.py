"""Hours become days and composites months, as pandas adds them up."""

import numpy as np
import pandas as pd
import pytest

from gridet import InputError

TIMES = pd.date_range("2019-06-01", periods=24 * 20, freq="h")


@pytest.fixture
def hours():
    generator, sun = np.random.default_rng(0), np.sin((TIMES.hour - 6) * np.pi / 12)
    columns = {
        "rain": generator.exponential(1, len(TIMES)) * (generator.random(len(TIMES)) < 0.2),
        "temp": 18 + 7 * sun + generator.normal(size=len(TIMES)),
        "radiation (W/m2)": np.maximum(999 * sun, 0),
    }
    return pd.DataFrame({name: np.round(np.asarray(values), 1) for name, values in columns.items()})


def by_day(hours):
    rain, temp, sun = (column.groupby(TIMES.date) for _, column in hours.items())
    return np.transpose([rain.sum(), temp.mean(), temp.max(), temp.min(), sun.mean() * 0.0864])


@pytest.mark.parametrize(
    "stamps",
    [
        {"time": TIMES.strftime("%Y-%m-%dT%H:%M")},
        {"time": (TIMES + pd.Timedelta("1h")).strftime("%d/%m/%Y %I:%M %p")},
        {"date": TIMES.strftime("%Y%m%d%H")},
        {"Data": TIMES.strftime("%Y/%m/%d"), "Hora UTC": TIMES.strftime("%H%M UTC")},
        {"year": 2019, "month": 6, "day": TIMES.day, "hour": TIMES.hour + 1},
    ],
)
def test_hours_become_days(read, hours, stamps):
    hours["radiation (W/m2)"] = hours["radiation (W/m2)"].clip(upper=950)
    rows = pd.DataFrame(stamps).join(hours)
    both = pd.concat([rows.assign(station="A"), rows[:5].assign(station="A"), rows.assign(station="B")])
    table = read(both.sample(frac=1, random_state=0)).table
    assert table["date"].tolist() == 2 * TIMES[::24].tolist()
    names = ["precip", "tmean", "tmax", "tmin", "radiation"]
    np.testing.assert_allclose(table[names], np.tile(by_day(hours), (2, 1)), atol=1e-4)


def test_a_day_that_lacks_hours_is_not_smaller(read, hours):
    hours.loc[30, "rain"], hours.loc[50, "temp"] = -9999, -888
    readings = read(hours.assign(time=TIMES).drop(index=[12, *range(80, 90)]))
    table = readings.table[:5]
    assert table["precip"].isna().tolist() == [True, True, False, True, False]
    assert table["tmean"].isna().tolist() == [False, False, False, True, False]
    assert np.isnan(table["radiation"][0]) and table["tmin"][2] > 5
    assert "'rain' is missing where its rows cover too little of a day (3)." in readings.notes


def test_rates_and_amounts_within_the_day(read):
    times = pd.date_range("2019-06-01", periods=48, freq="30min")
    columns = {"time": times, "rain (mm/h)": 0.5, "radiation (kJ/m2)": 250, "sunshine (min)": 10}
    day = read(pd.DataFrame(columns)).table.loc[0, ["precip", "radiation", "sunshine"]]
    assert day.tolist() == pytest.approx([12, 12, 8])


def test_two_stations_hours_without_ids_are_refused(read, hours):
    with pytest.raises(InputError, match="--column station=NAME"):
        read(pd.concat([hours.assign(time=TIMES), hours.assign(time=TIMES, temp=3)]))


def test_ameriflux_weather(cases, shared, read):
    table = read(cases / "ameriflux-weather/AMF_XX-Abc_BASE_HH_1-1.csv").table
    assert table.loc[0, ["station", "precip"]].tolist() == ["XX-Abc", pytest.approx(0.254)]
    path = shared / "formats/AMF_US-CRT_BASE_HH_2-5.csv"
    first_day, table = pd.read_csv(path, skiprows=2)[:48], read(path).table
    assert table.loc[0, ["tmean", "precip"]].tolist() == pytest.approx(
        [first_day["TA"].mean(), first_day["P"].sum()], abs=1e-4
    )


def test_sixteen_day_ndvi_becomes_months(cases, read):
    readings = read(cases / "gee-chart/ee-chart.csv", column={"date": "system:time_start"})
    assert (readings.step, readings.table["ndvi"].count(), len(readings.table)) == ("month", 48, 48)
    assert readings.table["ndvi"][0] == pytest.approx((16 * 0.1840108 + 15 * 0.1894527) / 31, abs=1e-5)


@pytest.mark.parametrize("stamp", ["first", "last"])
@pytest.mark.parametrize("period", ["dekad", "8 days"])
def test_totals_of_composites_keep_their_sum(read, period, stamp):
    days = pd.Series(pd.date_range("2019-01-01", "2020-12-31"))
    dekads = [days.dt.month, np.minimum((days.dt.day - 1) // 10, 2)]
    periods = days.groupby(
        [days.dt.year, *(dekads if period == "dekad" else [(days.dt.day_of_year - 1) // 8])]
    )
    rows = pd.DataFrame(
        {"date": periods.agg(stamp if period == "dekad" else "first"), "rain": periods.size()}
    )
    with pytest.raises(InputError, match="--unit precip=mm, or their mean"):
        read(rows)
    lengths = pd.period_range("2019-01", "2020-12", freq="M").days_in_month
    np.testing.assert_allclose(read(rows, unit={"precip": "mm"}).table["precip"], lengths, rtol=1e-5)
    rates = read(rows.assign(rain=2)[1:], unit={"precip": "mm/day"}).table["precip"]
    np.testing.assert_allclose(rates, [np.nan, *2 * lengths[1:]], rtol=1e-5)


def test_dekads_numbered_as_days_are_refused(cases, read):
    with pytest.raises(InputError, match="days 1 to 3.*ten-day periods"):
        read(cases / "china-dekads/dekads.csv")
