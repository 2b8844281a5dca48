"""Names, units and codes. Factors are from NIST Special Publication 811 and FAO-56 Annex 1."""

import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.tables.aliases import parse_heading
from gridet.units import UnitError, conversion


@pytest.mark.parametrize(
    ("variable", "unit", "value", "expected"),
    [
        ("tmean", "°F", 77, 25),
        ("tmean", "deg. F", 77, 25),
        ("tmean", "K", 298.15, 25),
        ("tmean", "0.1℃", 250, 25),
        ("tmean", "tenths of degrees C", 250, 25),
        ("precip", "inches", 2, 50.8),
        ("precip", "0,1 mm", 58, 5.8),
        ("precip", "1/10 mm", 58, 5.8),
        ("precip", "m", 0.004, 4),
        ("precip", "kg m-2 s-1", 3e-5, 2.592),
        ("wind", "knots", 10, 5.14444),
        ("wind", "MPH", 10, 4.4704),
        ("wind", "km/h", 36, 10),
        ("wind", "km d-1", 172.8, 2),
        ("wind", "ms-1", 2, 2),
        ("wind", "ft/s", 10, 3.048),
        ("wind", "miles per hour", 10, 4.4704),
        ("pressure", "kPa", 101.3, 1013),
        ("pressure", "mb", 1013, 1013),
        ("pressure", "mmHg", 760, 1013.25),
        ("radiation", "W m-2", 100, 8.64),
        ("radiation", "W/m²", 100, 8.64),
        ("radiation", "J cm-2", 213, 2.13),
        ("radiation", "kJ m⁻² d⁻¹", 2130, 2.13),
        ("radiation", "kWh/m2/day", 5, 18),
        ("radiation", "cal/cm2", 100, 4.184),
        ("sunshine", "s", 7200, 2),
        ("sunshine", "min", 90, 1.5),
        ("rh", "fraction", 0.6, 60),
        ("rh", "1", 0.6, 60),
        ("ndvi", "0.0001", 6500, 0.65),
    ],
)
def test_conversions(variable, unit, value, expected):
    assert conversion(unit, variable).apply(np.array([value], float))[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("variable", "unit"),
    [("wind", "mm"), ("precip", "mm/month"), ("sunshine", "%"), ("tmean", "9**9**9**9"), ("precip", "0 mm")],
)
def test_wrong_units(variable, unit):
    with pytest.raises(UnitError):
        conversion(unit, variable)


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Tmax (°F)", ("tmax", "°F", None)),
        ("Maximum Air Temperature [C]", ("tmax", "C", None)),
        ("Temperature (min)", ("tmin", None, None)),
        ("temperature_2m_max", ("tmax", None, 2)),
        ("precip_in", ("precip", "in", None)),
        ("Rainfall in mm", ("precip", "mm", None)),
        ("Sunshine (min)", ("sunshine", "min", None)),
        ("wind_speed_kmh", ("wind", "kmh", None)),
        ("Wind speed at 2 m (m/s)", ("wind", "m/s", 2)),
        ("wind (0.1 m/s)", ("wind", "0.1 m/s", None)),
        ("u2", ("wind", None, 2)),
        ("RH%", ("rh", None, None)),
        ("P (kPa)", ("pressure", "kPa", None)),
        ("P (mm)", ("precip", "mm", None)),
        ("Précipitation", ("precip", None, None)),
        ("precip_flag", (None, None, None)),
        ("wind_dir", (None, None, None)),
        ("soil temperature", (None, None, None)),
        ("日平均气温", ("tmean", None, None)),
        ("日照时数n", ("sunshine", None, None)),
        ("降水量mm", ("precip", "mm", None)),
        ("20-20时累计降水量", ("precip", None, None)),
        ("20-8时降水量", (None, None, None)),
        ("地表温度Tmean", (None, None, None)),
        ("降水量flag", (None, None, None)),
        ("Rain (AUT)(in)", ("precip", "in", None)),
        ("TA_F", (None, None, None)),
    ],
)
def test_headings(heading, expected):
    parsed = parse_heading(heading)
    assert (parsed.meaning, parsed.unit, parsed.height) == expected


def test_units_in_the_header_under_it_or_in_settings(daily, read, same):
    other = daily.assign(
        tmax=daily["tmax"] * 1.8 + 32, precip=daily["precip"] / 25.4, wind=daily["wind"] * 3.6
    )
    units = {"tmax": "°F", "precip": "in", "wind": "km/h"}
    in_header = read(other.rename(columns={name: f"{name.title()} ({unit})" for name, unit in units.items()}))
    same(in_header, daily, 1e-5)
    assert in_header.columns.set_index("meaning").loc["wind"].tolist() == [
        "Wind (km/h)",
        "km/h",
        "the header",
    ]
    same(read(pd.concat([pd.DataFrame([units]), other])[list(other)]), daily, 1e-5)
    same(read(other.rename(columns={"wind": "FM"}), unit=units, column={"wind": "fm"}), daily, 1e-5)


def test_a_row_of_units_under_unknown_names(read):
    table = read("date,X1,X2\n,°F,in\n2020-01-01,50,1\n", column={"tmax": "X1", "precip": "X2"}).table
    assert table.loc[0, ["tmax", "precip"]].tolist() == pytest.approx([10, 25.4])


def test_rates_and_totals_in_monthly_rows(read):
    text = "date,rain (mm/day),sunshine (h/d),radiation (MJ/m2)\n2016-01,2,3,310\n2016-02,2,3,290\n"
    table = read(text).table
    np.testing.assert_allclose(table[["precip", "sunshine", "radiation"]], [[62, 93, 10], [58, 87, 10]])
    assert read(text.replace("310", "12").replace("290", "13")).table["radiation"].tolist() == [12, 13]


@pytest.mark.parametrize(
    ("name", "scale", "offset"),
    [
        ("rh", 0.01, 0),
        ("tmean", 1, 273.15),
        ("pressure", 0.1, 0),
        ("pressure", 100, 0),
        ("radiation", 1 / 0.0864, 0),
        ("vapour_pressure", 0.1, 0),
    ],
)
@pytest.mark.parametrize("source", ["daily/de_bilt.csv", "towers/weather.csv"])
def test_undeclared_units_that_leave_no_doubt(shared, read, same, source, name, scale, offset):
    clean = pd.read_csv(shared / source, nrows=700)
    clean["vapour_pressure"] = (clean["rh"] * 0.06108 * np.exp(17.27 / (1 + 237.3 / clean["tmean"]))).round(2)
    readings = read(clean.assign(**{name: (clean[name] * scale + offset).round(5)}))
    same(readings, clean, 1e-4)
    assert len(readings.notes) == 1 and f"'{name}' was read in" in readings.notes[0]


@pytest.mark.parametrize(
    ("name", "scale", "offset"),
    [
        ("tmax", 1.8, 32),
        ("tmin", 10, 0),
        ("precip", 10, 0),
        ("precip", 1 / 25.4, 0),
        ("wind", 3.6, 0),
        ("sunshine", 60, 0),
        ("radiation", 100, 0),
        ("radiation", 23.9, 0),
        ("radiation", 1 / 3.6, 0),
        ("pressure", 0.02953, 0),
    ],
)
def test_undeclared_units_in_doubt(daily, read, name, scale, offset):
    with pytest.raises(InputError, match=f"column '{name}'.*--unit '{name}="):
        read(daily.assign(**{name: (daily[name] * scale + offset).round(2)}))


def test_monthly_totals_of_radiation_are_not_taken_for_watts(shared, read):
    towers = pd.read_csv(shared / "towers/weather.csv", nrows=700)
    with pytest.raises(InputError, match="MJ/m2/month"):
        read(towers.assign(radiation=towers["radiation"] * 30.4))


def test_mean_daily_sunshine_in_a_monthly_table(monthly, read, same):
    days = pd.to_datetime(monthly["date"]).dt.days_in_month
    same(read(monthly.assign(sunshine=monthly["sunshine"] / days)), monthly, 1e-5)


def test_values_that_contradict_the_stated_unit_or_name(daily, read):
    with pytest.raises(InputError, match="unlikely for mean air temperature in K"):
        read(daily, unit={"tmean": "K"})
    with pytest.raises(InputError, match="--column pressure=P"):
        read(daily.drop(columns="precip").rename(columns={"pressure": "P"}))
    with pytest.raises(InputError, match="column 'RH'"):
        read(daily.drop(columns="rh").rename(columns={"precip": "RH"}))


@pytest.mark.parametrize("code", [-999, -9999, -99.9, 32766, 99.99, 9999.9, "n/a", "inf"])
@pytest.mark.parametrize("kind", ["daily", "monthly"])
def test_missing_codes_never_enter(read, same, code, kind, request):
    clean = request.getfixturevalue(kind)
    weather = [name for name in clean if name not in ("station", "date", "lon", "lat")]
    coded = clean.astype(dict.fromkeys(weather, object))
    coded.loc[[3, 40], weather[1:]], clean.loc[[3, 40], weather[1:]] = code, np.nan
    same(read(coded), clean)


def test_real_values_that_look_like_codes_stay(read):
    text = "date,lon,lat,elevation,rain,rh,pressure,tmin (0.1 C)\n2014-07-01,-99.9,30,999,99.9,99,999.9,-99\n"
    assert read(text).table.iloc[0, 2:].tolist() == pytest.approx([-99.9, 30, 999, 99.9, -9.9, 99, 999.9])


def test_stated_codes_and_traces(read):
    text = "date,rain (0.1 mm)\n" + "".join(
        f"2014-07-0{day},{cell}\n" for day, cell in enumerate(["T", -1, 32700, 31012, 888.0, "gone", 5], 1)
    )
    rain = read(text, missing=[888, "Gone"], trace=[-1]).table["precip"]
    np.testing.assert_allclose(rain, [0, 0, 0, 1.2, np.nan, np.nan, 0.5])


def test_the_pressure_shows_elevations_in_feet(shared, read):
    spain = pd.read_csv(shared / "spain/stations.csv")
    with pytest.raises(InputError, match="pressure fits.*elevation=ft"):
        read(spain.assign(elevation=spain["elevation"] / 0.3048))
    assert read(spain.assign(elevation=1300, pressure=1013.0)).table["elevation"][0] == 1300


@pytest.mark.parametrize("decimals", [1, 2])
def test_monthly_rain_that_may_be_a_daily_rate_offers_that_unit(read, monthly, decimals):
    with pytest.raises(InputError, match="precip=mm/day"):
        read(monthly.assign(precip=(monthly["precip"] / 30).round(decimals)).to_csv(index=False))


@pytest.mark.parametrize("name", ["mean-extremes", "bilingual"])
def test_chinese_headings(cases, read, name):
    table = read(cases / f"china-headers/{name}.csv").table
    first = table.loc[0, ["tmean", "tmax", "tmin", "rh", "wind", "sunshine"]]
    assert first.tolist() == pytest.approx([-3.1, 3.9, -10.1, 53, 2.6, 5.7])


def test_all_precipitation_is_read_before_rain_alone(read):
    text = "Date/Time,Total Rain (mm),Total Snow (cm),Total Precip (mm)\n2019-01-01,1,5,6\n"
    assert read(text).table["precip"].tolist() == [6]


def test_an_imperial_table_has_no_metric_default(daily, read, same):
    us = daily.drop(columns=["tmean", "tmin", "pressure"]).assign(
        tmax=daily["tmax"] * 1.8 + 32, precip=daily["precip"] / 25.4, wind=daily["wind"] / 0.44704
    )
    units = {"tmax": "°F", "precip": "in", "wind": "mph"}
    for name, unit in [("wind", "mph"), ("precip", "inches")]:
        with pytest.raises(InputError, match=f"--unit '{name}={unit}'"):
            read(us, unit={other: units[other] for other in units if other != name})
    with pytest.raises(InputError, match="--unit 'elevation=ft'"):
        read(us.assign(elevation=1200), unit=units)
    with pytest.raises(InputError, match="--unit 'tmax=°F'"):
        read(us[:20], unit={"precip": "in", "wind": "mph"})
    # Where the values show metric units, one imperial column casts no doubt on the rest.
    same(read(daily.assign(precip=us["precip"]), unit={"precip": "in"}), daily, 1e-5)


@pytest.mark.parametrize("name", ["et", "pet", "runoff", "precip"])
@pytest.mark.parametrize("code", [-99, -888, 32761, 65535, 9.97e36])
def test_amounts_have_a_range(read, name, code):
    text = f"date,{name}\n" + "".join(f"2014-0{n},{code if n == 3 else 50}\n" for n in range(1, 10))
    series = read(text, keep=[name]).table[name]
    assert (series.mean(), series.count()) == (50, 8)


def test_amounts_are_converted_or_refused(read):
    rows = "".join(f"2014-0{n},{{0}}\n" for n in range(1, 10))
    assert read("date,PET (in/day)\n" + rows.format(0.1), keep=["pet"]).table["pet"][0] == pytest.approx(
        78.74
    )
    with pytest.raises(InputError, match="unlikely for runoff in mm"):
        read("date,runoff\n" + rows.format(3.2e7), keep=["runoff"])
