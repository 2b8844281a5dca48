"""Downloads that state their own place and units. Made-up values stand in the real layouts."""

import json

import numpy as np
import pandas as pd
import pytest

from gridet import InputError

PLACE = ["lon", "lat", "elevation"]
HOURS = pd.date_range("2024-07-01", periods=48, freq="h")


def first(readings, *names):
    return readings.table.loc[0, list(names)].tolist()


@pytest.mark.parametrize(
    ("lines", "place"),
    [
        ("LATITUDE:;-15,789\nLONGITUDE:;-47,926\nALTITUDE:;1160,96", [-47.926, -15.789, 1160.96]),
        ("# Lat: 33°30'S, Lon: 70°45'36\" W, Elev: 1,000 ft", [-70.76, -33.5, 304.8]),
        ("Latitude 52 18 N Longitude 4.5 West Altitude (m) 12", [-4.5, 52.3, 12]),
        ("纬度:39.5 经度:109.25 海拔:1400米", [109.25, 39.5, 1400]),
    ],
)
def test_the_place_above_the_header(read, lines, place):
    text = lines + "\ndate;rain\n2020-01;3\n"
    assert first(read(text), *PLACE) == pytest.approx(place)
    assert first(read(text, elevation=7), "elevation") == [7]


@pytest.mark.parametrize("lines", ["Lat/Lon: 52.1, 5.2", "Latitude 30 to 35, longitude 10 to 15", "Alt 2 m"])
def test_what_is_no_place(read, lines):
    assert not set(PLACE) & set(read(lines + "\ndate,rain\n2020-01,3\n").table)


@pytest.mark.parametrize(
    "lines",
    [
        "Units: °F, inches",
        "Units: imperial",
        "Rainfall in inches; temperature in °F",
        "# precip: in\n# TX = highest of the day (deg F)\n# Rain gauge resolution (0.1 mm)",
    ],
)
def test_units_above_the_header(read, lines):
    assert first(read(lines + "\ndate,TX,rain\n2020-01-01,50,1\n"), "tmax", "precip") == pytest.approx(
        [10, 25.4]
    )


def test_inmet(cases, read):
    named = {"date": "Data Medicao", "precip": "PRECIPITACAO TOTAL, MENSAL (AUT)(mm)"}
    for column in (named, {}):
        readings = read(cases / "inmet-two-brackets/dados_A999_M.csv", column=column)
        assert first(readings, "precip", "tmean", *PLACE) == pytest.approx([100.2, 25, -49.2, -27.1, 20.5])


def test_knmi_lists_its_places(read):
    text = "# STN  LON(east)  LAT(north)  ALT(m)  NAME\n# 260  5.180  52.100  1.90  De Bilt\n"
    text += "# 380  5.762  50.906  114.30  Maastricht\n#\n# STN,YYYYMMDD,TG\n380,20200101,15\n"
    assert first(read(text), *PLACE) == pytest.approx([5.762, 50.906, 114.3])


def test_power_days_and_months(cases, read):
    days = read(cases / "power-header/daily.csv")
    assert days.table["radiation"][:31].mean() == pytest.approx(10.98, abs=0.005)
    months = read(cases / "power-header/monthly.csv")
    assert first(months, "precip", "tmean") == [62, 20] and len(months.table) == 24
    assert first(days, *PLACE) == first(months, *PLACE) == [79.25, 30.5, 900.5]


def test_power_months_have_no_mean_daily_extremes(cases, read):
    text = (cases / "power-header/monthly.csv").read_text() + "T2M_MAX,2019" + ",35.5" * 13 + "\n"
    assert "tmax" not in read(text).table and "single hours" in read(text).notes[0]
    assert first(read(text, column={"tmax": "T2M_MAX"}), "tmax") == [35.5]


def test_power_hours(read):
    head = "PRECTOTCORR  Rain (mm/hour)\nALLSKY_SFC_SW_DWN  Shortwave (Wh/m^2)\n"
    head += "YEAR,MO,DY,HR,T2M,PRECTOTCORR,ALLSKY_SFC_SW_DWN,WS10M,WS2M\n"
    readings = read(head + "".join(f"2024,7,{time.day},{time.hour},20,0.25,200,4,3\n" for time in HOURS))
    assert first(readings, "precip", "radiation", "wind", "wind_height") == pytest.approx([6, 17.28, 3, 2])
    assert "rh" not in readings.table


def test_power_json(shared, read, write):
    path = shared / "services/power_daily_point.json"
    readings = read(path)
    assert first(readings, "precip", *PLACE) == pytest.approx([12.47, 100.676, 13.758, 4.48])
    assert readings.table["precip"].count() == 5
    reply = json.loads(path.read_text())
    reply["properties"]["parameter"] = {"PRECTOTCORR": {f"2019{month:02}": 2.0 for month in range(1, 14)}}
    assert read(write(json.dumps(reply), "months.json")).table["precip"].sum() == 730
    with pytest.raises(InputError, match="not a whole JSON reply"):
        read(write(path.read_text()[:300], "cut.json"))


DAILY = {
    "time": ("iso8601", ["2024-07-01", "2024-07-02"]),
    "temperature_2m_max": ("°F", [77, 86]),
    "rain_sum": ("inch", [0.1, 0]),
    "precipitation_sum": ("inch", [0.2, None]),
    "wind_speed_10m_mean": ("km/h", [18, 9]),
    "shortwave_radiation_sum": ("MJ/m²", [20.5, 21]),
    "sunshine_duration": ("s", [36000, 0]),
}
HOURLY = {
    "time": ("iso8601", HOURS.strftime("%Y-%m-%dT%H:%M").tolist()),
    "relative_humidity_2m": ("%", [50, 70] * 24),
    "precipitation": ("mm", [1] * 48),
}


def open_meteo_json(count):
    reply = {"longitude": 13.4, "elevation": 38.0, "utc_offset_seconds": 0}
    for step, series in {"hourly": HOURLY, "daily": DAILY}.items():
        reply[f"{step}_units"] = {name: unit for name, (unit, _) in series.items()}
        reply[step] = {name: values for name, (_, values) in series.items()}
    replies = [reply | {"latitude": 52.5 + number} for number in range(count)]
    return json.dumps(replies if count > 1 else replies[0])


def open_meteo_csv(count):
    ids = pd.DataFrame({"location_id": range(count)})
    blocks = [ids.assign(latitude=52.5 + ids.index, longitude=13.4, elevation=38.0, utc_offset_seconds=0)]
    for series in (HOURLY, DAILY):
        named = {
            name if name == "time" else f"{name} ({unit})": values for name, (unit, values) in series.items()
        }
        blocks.append(ids.merge(pd.DataFrame(named), "cross"))
    return "\n".join(block.iloc[:, int(count == 1) :].to_csv(index=False) for block in blocks)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("download", [open_meteo_csv, open_meteo_json])
def test_open_meteo(read, download, count):
    table = read(download(count), need_place=True).table
    names = ["tmax", "precip", "wind", "wind_height", "radiation", "sunshine", "rh", *PLACE]
    expected = [25, 5.08, 5, 10, 20.5, 10, 60, 13.4, 51.5 + count, 38]
    assert table[names].iloc[-2].tolist() == pytest.approx(expected)
    assert len(table) == 2 * count and np.isnan(table["precip"][1])


@pytest.mark.parametrize("unit", [{}, {"precip": "inches"}, {"precip": "in", "tmax": "°F", "tmin": "°F"}])
def test_climate_data_online_in_standard_units(cases, read, unit):
    table = read("Source: NOAA\n" + (cases / "cdo-wind-mph/export.csv").read_text(), unit=unit).table
    assert table["wind"][:31].mean() == pytest.approx(3.61, abs=0.005)
    assert table.loc[2, ["precip", "tmax"]].tolist() == pytest.approx([4.318, 2.7778])


@pytest.mark.parametrize("factor", [1, 10])
def test_climate_data_online_in_metric_units_or_tenths(daily, read, factor):
    names = {"precip": "PRCP", "tmax": "TMAX", "wind": "AWND"}
    export = (daily[list(names)] * factor).round(1).rename(columns=names)
    export = pd.DataFrame({"STATION": "NLM00006260", "DATE": daily["date"]}).join(export)
    np.testing.assert_allclose(read(export).table[list(names)], daily[list(names)], atol=1e-5)
