"""A made-up land with known weather, and its weather files in the layouts that the services publish."""

import json
from functools import cache

import numpy as np
import pandas as pd

from gridet.physics import fao56

TODAY = pd.Timestamp("2027-01-04 12:00")
DAYS = pd.date_range("1975-01-01", "2027-12-31")
SUMMER = pd.Series(-np.cos(2 * np.pi * (DAYS.day_of_year - 15) / 365.25), DAYS)
POWER_RAIN_BIAS, POWER_WARM_BIAS, POWER_WIND_BIAS, SRB_BIAS = 1.3, 1.5, 1.4, 0.93

# USAF number: longitude, latitude and habit of reporting.
STATIONS = {
    "530010": (108.6, 39.6, "good"),
    "530020": (109.4, 40.6, "good"),
    "530030": (108.4, 40.7, "omits dry days"),
    "530040": (109.1, 39.4, "gappy"),
    "530050": (109.0, 40.0, "no gauge"),
    "530060": (108.1, 40.1, "far too wet"),
    "530070": (108.8, 41.0, "no height"),
    "530080": (109.2, 39.9, "bogus"),
    "530090": (100.0, 30.0, "far away"),
    "530100": (108.7, 40.3, "no files"),
}
GSOD_HEADER = (
    "STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,NAME,TEMP,TEMP_ATTRIBUTES,DEWP,DEWP_ATTRIBUTES,SLP,SLP_ATTRIBUTES,"
    "STP,STP_ATTRIBUTES,VISIB,VISIB_ATTRIBUTES,WDSP,WDSP_ATTRIBUTES,MXSPD,GUST,MAX,MAX_ATTRIBUTES,MIN,"
    "MIN_ATTRIBUTES,PRCP,PRCP_ATTRIBUTES,SNDP,FRSHTT"
)


def height(lon, lat):
    return 1000 + 100 * (lon % 10 - 8) + 50 * (lat % 10)


def noise(*seed):
    return np.random.default_rng([abs(round(part * 1000)) for part in seed])


@cache
def truth(lon, lat):
    shared, own = noise(1), noise(lon, lat)
    storms = (shared.random(len(DAYS)) < 0.2 + 0.1 * SUMMER) * shared.gamma(1.5, 2.5 + 1.5 * SUMMER)
    tmean = 14 - 0.0065 * height(lon, lat) + 15 * SUMMER + shared.normal(0, 2, len(DAYS))
    spread = np.where(storms > 0, 7, 13) + shared.normal(0, 1, len(DAYS))
    above = fao56.extraterrestrial_radiation(lat, DAYS.day_of_year.to_numpy())
    columns = {
        "precip": storms * own.gamma(6, 1 / 6, len(DAYS)),
        "tmean": tmean,
        "tmax": tmean + spread / 2,
        "tmin": tmean - spread / 2,
        "dewpoint": tmean - 9 + own.normal(0, 1, len(DAYS)),
        "wind": own.gamma(9, 1 / 3, len(DAYS)),
        "pressure": fao56.pressure_at(height(lon, lat)) + shared.normal(0, 3, len(DAYS)),
        "radiation": 0.175 * np.sqrt(spread) * above,
    }
    return pd.DataFrame(columns, DAYS)


def _quoted(*fields):
    return ",".join(f'"{field}"' for field in fields) + "\n"


def isd_history(stations):
    text = _quoted(
        "USAF", "WBAN", "STATION NAME", "CTRY", "STATE", "ICAO", "LAT", "LON", "ELEV(M)", "BEGIN", "END"
    )
    text += _quoted(
        "007018", "99999", "WXPOD 7018", "", "", "", "+00.000", "+000.000", "+7018.0", "20110309", "20130730"
    )
    text += _quoted("A00001", "99999", "NOWHERE", "", "", "", "", "", "", "19730101", "20250824")
    for usaf, (lon, lat, habit) in stations.items():
        name = "BOGUS CHINESE" if habit == "bogus" else f"TOWN {usaf}"
        metres = "-0999.0" if habit == "no height" else f"{height(lon, lat):+07.1f}"
        text += _quoted(
            usaf,
            "99999",
            name,
            "CH",
            "",
            "",
            f"{lat:+07.3f}",
            f"{lon:+08.3f}",
            metres,
            "19560820",
            "20250824",
        )
    return text.encode()


@cache
def gsod_year(usaf, lon, lat, habit, year):
    days, chance = truth(lon, lat).loc[str(year)].loc[:"2025-08-24"], noise(int(usaf), year)
    text = _quoted(*GSOD_HEADER.split(","))
    for day in days.itertuples():
        inches = day.precip / 25.4 * (5 if habit == "far too wet" else 1)
        rain = (f"{inches:5.2f}", "G")
        if habit == "gappy" and chance.random() < 0.15:
            continue
        if habit == "no gauge" or (habit == "gappy" and chance.random() < 0.15):
            rain = (" 0.00", "I")
        elif habit == "omits dry days" and not inches:
            rain = ("99.99", " ")
        tmean, tmax, tmin, dew = (
            f"{value * 1.8 + 32:6.1f}" for value in (day.tmean, day.tmax, day.tmin, day.dewpoint)
        )
        text += _quoted(
            *(
                f"{usaf}99999",
                f"{day.Index:%Y-%m-%d}",
                lat,
                lon,
                f"{height(lon, lat):.1f}",
                f"TOWN {usaf}, CH",
            ),
            *(tmean, " 8", dew, " 8", "1015.0", " 8", f"{day.pressure % 1000:05.1f}", " 8", "999.9", " 0"),
            *(
                f"{day.wind / 0.514444:5.1f}",
                " 8",
                "999.9",
                "999.9",
                tmax,
                " ",
                tmin,
                "*",
                *rain,
                "999.9",
                "000000",
            ),
        )
    return text.encode()


def ghcn_sites(stations):
    lines = [
        f"CHM000{usaf[:5]} {lat + 0.1:8.4f} {lon:9.4f} {height(lon, lat):6.1f}    TOWN\n"
        for usaf, (lon, lat, _) in list(stations.items())[:1]
    ]
    return "".join(["ACW00011604  17.1167  -61.7833   10.1    ST JOHNS COOLIDGE FLD\n", *lines]).encode()


@cache
def ghcn_dly(gauge, lon, lat):
    """The country's own record to 2012; then copies of GSOD and SSOD, here made absurd so that they show."""
    text = ""
    for month, rain in truth(lon, lat)["precip"]["2009":"2014"].groupby(lambda day: f"{day:%Y%m}"):
        copy = "S" if month < "2014" else "2"
        days = [f"{round(mm * 10):5}  s" if month < "2013" else f"  777  {copy}" for mm in rain]
        text += f"{gauge}{month}PRCP" + "".join(days).ljust(248).replace(" " * 8, "-9999   ") + "\n"
    return text.encode()


def ghcn_csv(gauge, lon, lat):
    """The same days, as NOAA's copy on Amazon's servers has them."""
    rows = [
        f"{gauge},{line[11:17]}{day + 1:02},PRCP,{int(field[:5])},,,{field[7]},\n"
        for line in ghcn_dly(gauge, lon, lat).decode().splitlines()
        for day in range(31)
        if (field := line[21 + 8 * day :][:8]) != "-9999   "
    ]
    return "".join(["ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n", *rows]).encode()


@cache
def power_reply(lon, lat, parameters, start, end, today=TODAY):
    """The last three days are fills, and radiation is a week behind."""
    days, chance = truth(lon, lat), noise(lon, lat, 2)
    drizzle = chance.exponential(0.15, len(DAYS))
    sun = days["radiation"] * np.where(DAYS.year < 2001, SRB_BIAS, 1)
    series = {
        "PRECTOTCORR": ((0.8 * days["precip"] + drizzle) * POWER_RAIN_BIAS, "mm/day"),
        "T2M": (days["tmean"] + POWER_WARM_BIAS, "C"),
        "T2M_MAX": (days["tmax"] + POWER_WARM_BIAS, "C"),
        "T2M_MIN": (days["tmin"] + POWER_WARM_BIAS, "C"),
        "T2MDEW": (days["dewpoint"], "C"),
        "WS10M": (days["wind"] * POWER_WIND_BIAS, "m/s"),
        "PS": (days["pressure"] / 10, "kPa"),
        "ALLSKY_SFC_SW_DWN": (sun.where(DAYS.year >= 1984, -999.0), "MJ/m^2/day"),
    }
    dates = days.loc[start:end].index.strftime("%Y%m%d")
    values = {}
    for name in parameters:
        known = today - pd.Timedelta(days=7 if name == "ALLSKY_SFC_SW_DWN" else 3) > DAYS
        numbers = series[name][0].where(known, -999.0).loc[start:end].round(2)
        values[name] = dict(zip(dates, numbers, strict=True))
    reply = {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [lon, lat, height(lon, lat)]},
        "properties": {"parameter": values},
        "header": {"fill_value": -999.0, "time_standard": "UTC", "start": start, "end": end},
        "messages": [],
        "parameters": {name: {"units": series[name][1], "longname": name} for name in parameters},
    }
    return json.dumps(reply).encode()
