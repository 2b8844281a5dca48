"""Weather services' own files, whole and damaged. The CMA and GHCN lines are made up, in the real layouts."""

import gzip
import random
import warnings

import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.tables.plain import read_table
from gridet.tables.reading import read_stations
from gridet.tables.services.noaa import read_ghcn, read_gsod
from gridet.tables.sites import read_places

CMA = {
    "TEM-12001": [[162, 208, 138], [-15, 32766, -101], [150, 200, 100]],
    "PRE-13011": [[0, 0, 32700], [1, 1, 31025], [50, 70, 120]],
    "RHU-13003": [[55, 320], [32766, 32766], [70, 40]],
    "WIN-11002": [[23, 50, 3, 90, 4], [1200, 1300, 1, 1400, 2], [32744, 0, 0, 0, 0]],
    "PRS-10004": [[8905, 28920, 28890], [8999, 9010, 8900], [8800, 8810, 8790]],
    "SSD-14032": [[99], [0], [125]],
    "GST-12030-0cm": [[1, 2, 3]] * 3,
}
GHCN = [("PRCP", [5, 0, -9999, 253]), ("TMAX", [301, -12, 250, 999]), ("SNOW", [1, 2, 3, 4])]


def cma_text(rows):
    return "".join(
        f"53999 4030 10915 111000 2014  9{day:3}"
        + "".join(f"{value:7}" for value in values)
        + (" 2" if values[0] == 150 else " 0")
        + " 9" * (len(values) - 1)
        + "\r\n"
        for day, values in enumerate(rows, 1)
    )


def dly_text():
    return "".join(
        f"CHM00053463201402{element}"
        + "".join(f"{value:5} {'X' if value == 999 else ' '}s" for value in values)
        + "-9999   " * 27
        + "\n"
        for element, values in GHCN
    )


def by_station_text():
    return "".join(
        f"CHM00053463,2014020{day},{element},{value},,{'X' if value == 999 else ''},s,\n"
        for element, values in GHCN
        for day, value in enumerate(values, 1)
        if value != -9999
    )


def test_cma_folder(write, tmp_path):
    for element, rows in CMA.items():
        write(cma_text(rows), f"{element[:3]}/SURF_CLI_CHN_MUL_DAY-{element}-201409.TXT")
    readings = read_stations(tmp_path)
    expected = {
        "lon": [109.25] * 3,
        "lat": [40.5] * 3,
        "elevation": [1100] * 3,
        "wind_height": [10] * 3,
        "precip": [0, 2.5, 12],
        "tmean": [16.2, -1.5, np.nan],
        "tmax": [20.8, np.nan, 20],
        "tmin": [13.8, -10.1, 10],
        "rh": [55, np.nan, 70],
        "wind": [2.3, 20, np.nan],
        "pressure": [890.5, 899.9, 880],
        "sunshine": [9.9, 0, 12.5],
    }
    pd.testing.assert_frame_equal(readings.table.iloc[:, 2:], pd.DataFrame(expected), check_dtype=False)
    assert readings.table.iloc[2, :2].tolist() == ["53999", pd.Timestamp("2014-09-03")]
    assert readings.notes == []


def test_cma_line_cut_short(write):
    with pytest.raises(InputError, match="line 3 is not 13 whole numbers"):
        read_stations(write(cma_text(CMA["TEM-12001"])[:-9], "SURF_CLI_CHN_MUL_DAY-TEM-12001-201409.TXT"))


def test_ghcn_in_its_three_layouts(write, read, tmp_path):
    sites = write(
        "CHM00053463  40.8170  111.6830 1065.0    HOHHOT                         GSN     53463\n", "sites.txt"
    )
    packed = tmp_path / "CHM00053463.csv.gz"
    packed.write_bytes(gzip.compress(by_station_text().encode()))
    header = "ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n"
    for path in (write(dly_text(), "a.dly"), write(header + by_station_text()), packed):
        table = read(path, sites=sites, need_place=True).table
        assert table["date"].tolist() == pd.date_range("2014-02-01", periods=4).tolist()
        np.testing.assert_allclose(table["precip"], [0.5, 0, np.nan, 25.3])
        np.testing.assert_allclose(table["tmax"], [30.1, -1.2, 25, np.nan])
        assert table.loc[0, ["station", "lon", "lat", "elevation"]].tolist() == [
            "CHM00053463",
            111.683,
            40.817,
            1065,
        ]
    with pytest.raises(InputError, match="line 2 is damaged"):
        read_ghcn(write(dly_text()[:400], "cut.dly"))


def test_noaa_export_must_state_its_rain_unit(read):
    text = 'STATION,NAME,DATE,PRCP\nUSW00023183,"PHOENIX, AZ US",2020-01-01,0.5\n'
    with pytest.raises(InputError, match="--unit precip=inches"):
        read(text)
    assert read(text, unit={"precip": "inches"}).table["precip"][0] == pytest.approx(12.7)


def test_gsod(shared):
    path = shared / "services/gsod_2020_72429793812.csv"
    table, raw = read_stations(path).table, pd.read_csv(path)
    third = table.loc[2, ["precip", "tmean", "tmax", "tmin", "dewpoint", "wind", "pressure", "elevation"]]
    assert third.tolist() == pytest.approx([16.256, 10.111, 12.222, 8, 9.722, 1.029, 989.9, 144.8], abs=1e-3)
    # Station pressure lies a steady 18 hPa below that at sea level, with or without its thousands digit.
    assert (raw["SLP"].where(raw["SLP"] < 9999) - table["pressure"]).dropna().between(14, 22).all()
    assert table["pressure"].isna().tolist() == (raw["STP_ATTRIBUTES"] == 0).tolist()
    assert (raw["STP"] < 100).any() and (table["pressure"] == np.float32(999.9)).any()


def test_gsod_rain_for_parts_of_days_makes_no_smaller_total(shared, read):
    rows = pd.read_csv(shared / "services/gsod_2020_72429793812.csv", dtype=str)
    assert read(rows).table["precip"].count() == 366
    rows.loc[:99, "PRCP_ATTRIBUTES"] = "E"
    assert read(rows).table["precip"].notna().tolist() == (rows["PRCP_ATTRIBUTES"] == "G").tolist()


def test_gsod_without_a_gauge_has_no_rain_or_wind(shared):
    table = read_gsod(shared / "services/gsod_2021_99495199999.csv")
    assert table[["precip", "wind", "dewpoint", "pressure"]].isna().all(axis=None)
    assert table["tmean"].notna().all()


KNMI_OPTIONS = {
    "column": {"precip": "RH", "rh": "UG", "tmean": "TG"},
    "unit": {"precip": "0.1 mm", "tmean": "0.1 °C"},
}


@pytest.mark.parametrize("options", [{}, KNMI_OPTIONS])
def test_knmi_matches_the_recast_table(shared, read, options):
    table = read(shared / "formats/knmi_de_bilt_2015_2019.txt", **options).table
    expected = pd.read_csv(shared / "daily/de_bilt.csv").query("date >= '2015'")
    names = ["precip", "tmean", "tmax", "tmin", "rh", "wind", "sunshine", "radiation"]
    np.testing.assert_allclose(table[names], expected[names], atol=1e-5)
    assert "pressure" not in table


def test_dwd_through_the_command_line(shared, cli, tmp_path):
    path, out = shared / "formats/dwd_munich_2015_2023.txt", tmp_path / "out.csv"
    cli("stations", path, "--lon", 11.5429, "--lat", 48.1632, "--elevation", 515, "--daily", "--out", out)
    last = pd.read_csv(out).iloc[-1]
    names = ["date", "precip", "tmean", "tmax", "tmin", "wind", "pressure", "sunshine"]
    assert last[names].tolist() == ["2023-12-31", 3.5, 4.7, 10.3, 0.3, 2.5, 948.37, 0.95]
    assert "NAME=UNIT" in cli("stations", path, "--unit", "km/h", expect=2).output


@pytest.mark.parametrize(
    "name", ["CN-Sw2_FLUXNET2015_SUBSET_MM_2010-2012", "ES-LgS_FLUXNET2015_FULLSET_DD_2007-2009"]
)
def test_fluxnet_matches_the_recast_table(shared, read, name):
    readings = read(shared / f"formats/FLX_{name}_1-4.csv")
    months = readings.table.groupby(readings.table["date"].dt.strftime("%Y-%m"))
    table = (
        months[["tmean", "wind", "pressure", "radiation", "rh"]].mean().assign(precip=months["precip"].sum())
    )
    expected = pd.read_csv(shared / "towers/weather.csv").query(f"station == '{name[:6]}'").set_index("date")
    assert len(expected) >= 24 and readings.table["station"][0] == name[:6]
    tolerances = {"precip": 0.2, "pressure": 0.1, "tmean": 0.02, "radiation": 0.02, "wind": 0.02}
    # Humidity is not linear in temperature, so a mean of days differs from the month's.
    for column, tolerance in (tolerances | ({"rh": 0.1} if readings.step == "month" else {})).items():
        np.testing.assert_allclose(table.loc[expected.index, column], expected[column], atol=tolerance)


@pytest.mark.parametrize(
    "name",
    [
        "services/gsod_2020_72429793812.csv",
        "formats/FLX_CN-Sw2_FLUXNET2015_SUBSET_MM_2010-2012_1-4.csv",
        "formats/dwd_munich_2015_2023.txt",
    ],
)
def test_services_files_saved_by_a_spreadsheet(shared, read, write, name):
    cells = pd.read_csv(shared / name, sep=";" if "dwd" in name else ",", dtype=str).rename(columns=str.lower)
    text = cells.to_csv(sep=";", index=False).replace(".", ",") + ";" * (cells.shape[1] - 1) + "\n"
    saved = read(write(text, (shared / name).name))
    pd.testing.assert_frame_equal(saved.table, read(shared / name).table)


def test_fluxnet_half_hours_make_whole_days(read):
    stamps = pd.date_range("2014-07-01", periods=60, freq="30min").strftime("%Y%m%d%H%M")
    rows = pd.DataFrame({"TIMESTAMP_START": stamps, "TA_F": [10, 20] * 30, "SW_IN_F": 100, "P_F": 0.25})
    table = read(rows).table[["precip", "tmean", "tmax", "tmin", "radiation"]]
    np.testing.assert_allclose(table, [[12, 15, 20, 10, 8.64], [np.nan] * 5])


def damage(data, generator):
    pieces = [b"", b"\n", b"\r", b",", b";", b"\t", b" ", b'"', b"#", b"-", b".", b"\0", b"\xff"]
    pieces += [b"9" * 25, b"e99", b"(", b")", b"0", b"99", b"nan", b"{", "²".encode(), "٣".encode(), b"/"]
    for _ in range(generator.choice([1, 1, 2, 5])):
        at = generator.randrange(len(data) + 1)
        piece = generator.choice([*pieces, data[generator.randrange(len(data) + 1) :][:40]])
        data = data[:at] + piece + data[at + generator.choice([0, 0, 1, 1, 3, 30, 10_000]) :]
    return data


@pytest.fixture
def specimens(shared, texts, daily, tmp_path):
    def head(name, lines):
        return b"".join((shared / name).read_bytes().splitlines(keepends=True)[:lines])

    daily[:5].to_excel(tmp_path / "book.xlsx", index=False)
    return {
        "plain.csv": texts["daily"][: texts["daily"].index("De Bilt,1980-01-06")].encode(),
        "european.csv": "Title\nsite;year;month;Tmax (°F);rain;lon;lat\n;;;;0.1 mm;;\n"
        "A;1999;Jan;50,5;12;3°W;40\n".encode(),
        "blanks.txt": b"date  rain (mm/d)  Rs\n13/01/99  1.5  12\n14/01/99  T  13\n",
        "SURF_CLI_CHN_MUL_DAY-PRE-13011-201409.TXT": cma_text(CMA["PRE-13011"]).encode(),
        "ghcn.dly": dly_text().encode(),
        "ghcn.csv": by_station_text().encode(),
        "gsod.csv": head("services/gsod_2020_72429793812.csv", 4),
        "fluxnet.csv": b"TIMESTAMP,TA_F,SW_IN_F,VPD_F,P_F\n201001,-18,99,0.7,0.2\n201002,-13,137,1.4,0\n",
        "book.xlsx": (tmp_path / "book.xlsx").read_bytes(),
    }


@pytest.mark.parametrize("rounds", [25, pytest.param(300, marks=pytest.mark.slow)])
def test_damaged_files_are_read_or_refused_clearly(specimens, tmp_path, rounds):
    generator = random.Random(rounds)
    readers = [lambda path: read_stations(path, need_place=False)] * 3 + [read_table, read_places]
    outcomes = set()
    for name, data in specimens.items():
        for _ in range(rounds):
            (tmp_path / name).write_bytes(damage(data, generator))
            try:
                with warnings.catch_warnings(action="error"):
                    generator.choice(readers)(tmp_path / name)
                outcomes.add("read")
            except InputError as error:
                assert name in str(error)
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}
