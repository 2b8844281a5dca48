"""A table saved in the ways that people and spreadsheets save it reads as the clean file does."""

import csv
import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.output.tables import write_csv
from gridet.tables.plain import read_table
from gridet.tables.reading import read_stations
from gridet.tables.sheets import opening
from gridet.tables.sites import read_places


def rewritten(text, cell=str, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([map(cell, row) for row in csv.reader(io.StringIO(text))])
    return out.getvalue()


def with_line(text, number, line):
    lines = text.splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]]) + "\n"


def grouped(cell, marks):
    return (
        f"{float(cell):,}".translate(str.maketrans(",.", marks))
        if re.fullmatch(r"-?\d+\.\d+", cell)
        else cell
    )


SAVED = {
    "clean": str,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "bars": lambda text: rewritten(text, delimiter="|"),
    "blanks": lambda text: rewritten(text, lambda cell: cell or "NA", delimiter=" ").replace(" NA", "   NA"),
    "padded": lambda text: rewritten(text, lambda cell: f"  {cell} "),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "quoted after a blank": lambda text: rewritten(text, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: rewritten(text, lambda cell: cell.replace(".", ",")),
    "thousands commas": lambda text: rewritten(text, lambda cell: grouped(cell, ",.")),
    "thousands points": lambda text: rewritten(text, lambda cell: grouped(cell, ".,"), delimiter=";"),
    "thousands blanks": lambda text: rewritten(text, lambda cell: grouped(cell, "\xa0,"), delimiter=";"),
    "minus sign": lambda text: text.replace(",-", ",−"),
    "words for missing": lambda text: rewritten(text, lambda cell: cell or "#N/A"),
    "upper case": lambda text: text.replace(text.split("\n")[0], text.split("\n")[0].upper()),
    "titles": lambda text: (
        "sep=,\nWeather by year and month, all stations\nDate,2024-01-05\nLat,52\n,,,\n\n" + text
    ),
    "comments": lambda text: with_line("# made 2024\n# " + text, 9, "# " + text.splitlines()[3]),
    "empty rows": lambda text: with_line(with_line(text, 5, "   "), 9, ",,,") + "," * 13 + "\n\n",
    "footer": lambda text: text + "Source: the weather service\n",
    "totals": lambda text: text + "Total" + ",,," + ",1234.5" * 10 + "\n",
    "header repeated": lambda text: with_line(text, 30, text.splitlines()[0]),
    "separator ends rows": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "rows reversed": lambda text: "\n".join(text.splitlines()[:1] + text.splitlines()[:0:-1]),
}


@pytest.mark.parametrize("kind", ["daily", "monthly"])
@pytest.mark.parametrize("way", SAVED)
def test_saved_another_way(texts, read, same, kind, way, request):
    readings = read(SAVED[way](texts[kind]), need_place=True)
    same(readings, request.getfixturevalue(kind))
    assert readings.step == {"daily": "day", "monthly": "month"}[kind]


def test_other_encodings_are_named_not_guessed(texts, write, read):
    for encoding, name in [("cp1252", "Écija"), ("gbk", "呼和浩特"), ("utf-16", "Écija")]:
        path = write(texts["daily"].replace("De Bilt", name), encoding=encoding)
        with pytest.raises(InputError, match="--encoding"):
            read(path)
        assert list(read(path, encoding=encoding).table["station"].cat.categories) == [name]


def test_gzip_and_dataframes(texts, daily, tmp_path, same):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(texts["daily"].encode()))
    same(read_stations(path), daily)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cannot be read"):
        read_stations(path)
    frame = daily.assign(date=pd.to_datetime(daily["date"])).set_index("date")
    same(read_stations(frame), daily)
    frame.iloc[0, -1] = -999
    assert np.isnan(read_stations(frame).table["radiation"][0])
    assert frame.iloc[0, -1] == -999


def test_workbook_with_a_sheet_for_each_station(monthly, tmp_path, same, read):
    path = tmp_path / "book.xlsx"
    place = ["station", "lon", "lat", "elevation"]
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Monthly weather"]}).to_excel(book, sheet_name="Notes")
        monthly[place].drop_duplicates().to_excel(book, sheet_name="Sites", index=False)
        for station, rows in monthly.assign(date=pd.to_datetime(monthly["date"])).groupby("station"):
            rows.drop(columns=place).to_excel(book, sheet_name=station, index=False, startrow=2, startcol=1)
    same(read_stations(path), monthly)
    with pytest.raises(InputError, match="no sheet 'Rain'.*Sites"):
        read(path, sheet="Rain")


def test_files_split_by_station_year_or_variable(monthly, write, tmp_path, same, read):
    place = ["station", "lon", "lat", "elevation"]
    sites = monthly[place].drop_duplicates()
    for station, rows in monthly.groupby("station"):
        write(rows.drop(columns=place), f"by station/{station}.csv")
    write(sites, "by station/sites.csv")
    write("Monthly weather, from the service.", "by station/README.txt")
    readings = read_stations(tmp_path / "by station")
    same(readings, monthly)
    assert "README.txt" in readings.notes[0] and len(readings.files) == 4

    for year, rows in monthly.groupby(monthly["date"].str[:4]):
        write(rows, f"years/{year}.csv")
    same(read_stations(str(tmp_path / "years/20*.csv")), monthly)

    rain = write(monthly[["station", "date", "precip"]].dropna(), "rain.csv")
    rest = write(monthly.drop(columns=["precip", *place[1:]]), "rest.csv")
    zeros_lost = write(sites.assign(station=sites["station"].str.lstrip("0")), "sites.csv")
    same(read([rain, rest], sites=zeros_lost), monthly)


def test_places_from_flags(daily, monthly, read):
    bare = daily.drop(columns=["station", "lon", "lat", "elevation"])
    with pytest.raises(InputError, match="no elevation for station table.*--sites"):
        read(bare, need_place=True, lon=5.18, lat=52.1)
    table = read(bare, need_place=True, lon=354.82, lat=52.1, elevation=2, wind_height=2).table
    assert table.loc[9, ["lon", "lat", "elevation", "wind_height"]].tolist() == pytest.approx(
        [-5.18, 52.1, 2, 2]
    )
    with pytest.raises(InputError, match="one station, but there are 3"):
        read(monthly, lon=1, lat=41)


def test_places_tell_stations_apart_without_ids(monthly, read):
    assert read(monthly.drop(columns="station")).table["station"].nunique() == 3


def test_swapped_or_projected_places(read):
    text = "station,date,lon,lat,elevation,precip\nHohhot,2014-07,{},{},1063,80\n"
    with pytest.raises(InputError, match="swapped.*--column 'lon=lat'"):
        read(text.format(40.8, 111.7))
    assert read(text.format(40.8, 111.7), column={"lon": "lat", "lat": "lon"}).table["lon"][0] == 111.7
    with pytest.raises(InputError, match="decimal degrees"):
        read(text.format(559000, 4519000))


def test_duplicates(daily, read, same):
    readings = read(pd.concat([daily, daily[10:13]]))
    same(readings, daily)
    assert readings.notes == ["Rows that repeat another were merged (3)."]
    with pytest.raises(InputError, match="De Bilt on 1980-01-11 has two values of tmax.*1980-01-12"):
        read(pd.concat([daily, daily[10:12].assign(tmax=20)]))


def test_own_output_reads_back(monthly, cli, write, tmp_path):
    monthly["station"] = monthly["station"].replace({"1387": "=1+2", "0016A": 'Reus "A", north'})
    cli("stations", write(monthly), "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    readings = read_stations(tmp_path / "out.csv", keep=["et"])
    assert set(readings.table["station"]) == set(monthly["station"])
    assert readings.notes == []
    for name in ("precip", "radiation", "vapour_pressure", "et"):
        np.testing.assert_allclose(readings.table[name], written[name], rtol=1e-6)
    write_csv(readings.table, tmp_path / "again.csv", step="month")
    pd.testing.assert_frame_equal(read_stations(tmp_path / "again.csv", keep=["et"]).table, readings.table)


def test_a_station_called_like_a_comment_is_kept(read):
    table = read("station,date,precip\nA,2014-07,3\n#5,2014-07,4\n").table
    assert table["station"].tolist() == ["#5", "A"]


def test_rows_without_their_last_empty_cells(daily, read, same):
    daily.loc[10:20, "radiation"] = np.nan
    same(read(daily.to_csv(index=False).replace(",\n", "\n")), daily)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("De Bilt,1979-01-01,5.18,52.1,2,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53", "line 8 has 13 cells"),
        ("De Bilt,1979-01-01,5.18,52.1,2,5,8,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53", "line 8 has 15 cells"),
        (
            '"De Bilt,1979-01-01,5.18,52.1,2,5.8,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53',
            "line 8: a quotation mark",
        ),
        (
            "De Bilt,1979-01-01,5.18,52.1,2,wet,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53",
            "line 8, column 'precip': 'wet'",
        ),
        ("De Bilt,1979-02-30,5.18,52.1,2,5.8,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53", "line 8, column 'date'"),
        ("De Bilt,,5.18,52.1,2,5.8,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53", "line 8.*no date"),
        (",1979-01-01,5.18,52.1,2,5.8,0.9,2.3,-0.8,93,2.6,1007.2,2.3,2.53", "line 8.*no station"),
    ],
)
def test_a_faulty_row_is_located(texts, read, line, message):
    with pytest.raises(InputError, match=message):
        read(with_line(texts["daily"], 7, line))


def test_ditto_marks_in_an_unread_column_lose_no_row(read):
    with pytest.raises(InputError, match="line 3: a quotation mark"):
        read('date,precip,note\n2014-07-01,1,wet\n2014-07-02,2,"\n2014-07-03,3,"\n2014-07-04,4,dry\n')


def test_a_comma_that_may_group_thousands(read):
    text = "date;precip\n2014-07;1,234\n2014-08;7\n"
    with pytest.raises(InputError, match="line 2.*--decimal"):
        read(text)
    assert read(text, decimal=",").table["precip"][0] == pytest.approx(1.234)
    assert read(text, decimal=".").table["precip"][0] == 1234


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "no table found"),
        ("when,precip\n2014-07,3\n", {}, "--column date=NAME"),
        ("date,a,b\n2014-07,3,4\n", {}, "no column of weather among a, b"),
        ("date,ppt,prcp\n2014-07,3,4\n", {}, "'ppt' and 'prcp' both hold precip"),
        (
            "date,RSK,tmean\n2014-07,3,4\n",
            {"column": {"precip": "RSKK"}},
            "no column 'RSKK'.*date, RSK, tmean",
        ),
        ("date,RSK\n2014-07,3\n", {"column": {"RSK": "precip"}}, "comes first: --column precip=RSK"),
        ("date,rain,FM\n2014-07,3,9\n", {"unit": {"wind": "km/h"}}, "--column wind=NAME"),
        ("id,date,rain\n" + "".join(f"{n},2014-0{n},3\n" for n in range(1, 9)), {}, "row numbers"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


@pytest.mark.parametrize(
    "text",
    [
        "-BEGIN HEADER-\nNASA/POWER Source Native Resolution Daily Data\n"
        "Dates (month/day/year): 01/01/2020 through 01/02/2020 in LST\n-END HEADER-\n"
        "YEAR,DOY,T2M_MAX,PRECTOTCORR\n2020,1,10,25.4\n2020,2,10,0\n",
        '"date" "tmax" "rain"\n"1" 2020-01-01 10 25.4\n"2" 2020-01-02 10 0\n',
        ",tmax,rain\n2020-01-01,10,25.4\n2020-01-02,10,0\n",
        "| date | tmax | rain |\n|---|---|---|\n| 2020-01-01 | 10 | 25.4 |\n",
        'date,"Tmax\n(°F)",rain\n2020-01-01,50,25.4\n',
        "date,tmax,rain\n#,°F,in\n2020-01-01,50,1\n",
        ",°F,in\ndate,tmax,rain\n2020-01-01,50,1\n",
        "date tmax rain\n     (degF) (in)\n2020-01-01 50 1\n",
        "date,tmax,rain\nDay,Maximum temperature (°F),Rainfall\n2020-01-01,50,25.4\n",
        "date,tmax,rain,rh\n2020-01-01,10,25.4,60%\n",
        "date " + " " * 100_000 + "tmax rain\n2020-01-01 10 25.4\n",
    ],
    ids=lambda text: ascii(text[:25]),
)
def test_headers_of_other_programs(read, text):
    assert read(text).table.loc[0, ["date", "tmax", "precip"]].tolist() == [
        pd.Timestamp("2020-01-01"),
        10,
        pytest.approx(25.4),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "station,date,tmax,rain\nA,2020-01,3,40\nstation,date,rain,tmax\nB,2020-01,40,3\n",
        "date,rain\n2020-01,3\nStation B\n2021-01,4\n",
        "date,rain\n2020-01,3\nStation B,\n2021-01,4\n",
    ],
)
def test_two_tables_in_one_file(read, text):
    with pytest.raises(InputError, match="line 3.* another table"):
        read(text)


@pytest.mark.parametrize(("usual", "other"), [("0076", "76"), ("De Bilt", "DE BILT"), ("CN-Sw2", "cn_sw2")])
def test_an_id_written_in_two_ways_is_one_station(read, usual, other):
    readings = read(
        f"station,date,rain\n{usual},2020-01,3\n{other},2020-02,4\n{usual},2020-03,5\nB,2020-01,6\n"
    )
    rain = readings.table.groupby("station")["precip"].agg(list).to_dict()
    assert rain == {usual: [3, 4, 5], "B": [6]}
    assert list(readings.table["station"].cat.categories) == sorted(rain)
    assert f"'{other}' as '{usual}'" in readings.notes[0]


@pytest.mark.parametrize(
    "rows", ["0076,2020-01,5,50,3\n76,2020-01,5,50,4", "0076,2020-01,5,50,3\n76,2020-02,6,50,4"]
)
def test_ids_that_look_alike_stay_apart_if_they_share_a_date_or_lie_apart(read, rows):
    readings = read(f"station,date,lon,lat,rain\n{rows}\n")
    assert list(readings.table["station"]) == ["0076", "76"]
    assert "0076, 76" in readings.notes[0]


def test_row_limit(texts, read, monkeypatch):
    monkeypatch.setattr(opening, "MAX_ROWS", 400)
    with pytest.raises(InputError, match="limit of 400"):
        read(texts["daily"])


def test_series_and_until(read):
    text = "date,Runoff (m3/s)\n2014-07,3.25\n2014-08,-9999\n2014-09,broken\n"
    for keep in ("runoff", "*"):
        table = read(text, keep=[keep, "absent"], until="2014-08-01").table
        assert list(table) == ["station", "date", "runoff"]
        np.testing.assert_array_equal(table["runoff"], [3.25, np.nan])


def test_small_tables(write, shared):
    path = write("Gauges\n\nID;Name;Longitude;Latitude;Alt (ft);flow\n007;Écija;5°4'48\" W;37,5;1000;-9999\n")
    assert read_places(path).iloc[0].tolist() == ["007", pytest.approx(-5.08), 37.5, pytest.approx(304.8)]
    assert read_table(path).iloc[0, :2].tolist() == ["007", "Écija"] and read_table(path)["flow"].isna().all()
    assert read_places(write("x,y\n1.5,40\n2.5,41\n"))["station"].tolist() == ["1", "2"]
    with pytest.raises(InputError, match="'A' at 2, 41 is listed at two places"):
        read_places(write("site,lon,lat\nA,1,40\nA,2,41\n"))

    path = shared / "formats/AMF_US-CRT_BASE_HH_2-5.csv"
    stamps = {"TIMESTAMP_START": str, "TIMESTAMP_END": str}
    expected = pd.read_csv(path, skiprows=2, na_values=[-9999], dtype=stamps)
    pd.testing.assert_frame_equal(read_table(path), expected, check_dtype=False)


def test_a_row_of_totals_is_not_a_site(tmp_path):
    (tmp_path / "sites.csv").write_text("station,lon,lat\nA,5,40\nMax,6,41\nTotal,11,81\n")
    assert list(read_places(tmp_path / "sites.csv")["station"]) == ["A", "Max"]


def test_a_series_may_have_remarks_beside_it(tmp_path):
    (tmp_path / "flow.csv").write_text("date,remarks,runoff\n2020-01,ice,3\n2020-02,,4\n")
    table = read_stations(tmp_path / "flow.csv", need_place=False, keep=["*"]).table
    assert list(table["runoff"]) == [3, 4]
