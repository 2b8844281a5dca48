import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.tables.settings import TableSettings
from gridet.tables.towers import read_towers, tower_et

JUNE = pd.date_range("2010-06-01", periods=30 * 48, freq="30min")
DAYS = JUNE[::48]
STAMPS = {"TIMESTAMP_START": JUNE.strftime("%Y%m%d%H%M")}
CYCLE = 100 - 100 * np.cos(np.arange(len(JUNE)) * np.pi / 24)


def read(tmp_path, columns, head="", name="tower.csv", **settings):
    path = tmp_path / name
    path.write_text(
        head + pd.DataFrame(columns).to_csv(index=False), encoding=settings.get("encoding", "utf-8")
    )
    return read_towers(path, TableSettings(**settings))


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({**STAMPS, "LE_F_MDS": CYCLE, "LE_F_MDS_QC": 0}, {}),
        ({**STAMPS, "LE_F_MDS": np.where(JUNE.day > 3, CYCLE, 900), "LE_F_MDS_QC": 3 * (JUNE.day <= 3)}, {}),
        ({**STAMPS, "LE_1_1_1": np.where((JUNE.hour < 6) & (JUNE.day > 2), -9999, CYCLE)}, {}),
        (
            {
                "TIMESTAMP": DAYS.strftime("%Y%m%d"),
                "LE_F_MDS": [67] + [100] * 29,
                "LE_F_MDS_QC": [0] + [1] * 29,
            },
            {},
        ),
        ({"TIMESTAMP": ["201005", "201006"], "LE_F_MDS": 100, "LE_F_MDS_QC": [0.3, 0.9]}, {}),
        ({"datetime": JUNE, "Qe": CYCLE}, {"column": {"le": "Qe"}}),
        ({"date": JUNE.strftime("%d/%m/%Y"), "time": JUNE.strftime("%H:%M"), "LE": CYCLE}, {}),
        ({"date": JUNE.strftime("%m/%d/%Y %I:%M %p"), "LE": CYCLE}, {}),
        ({"year": 2010, "doy": JUNE.day + 151, "hour": JUNE.hour + JUNE.minute / 60, "LE": CYCLE}, {}),
        (
            {"年": 2010, "月": 6, "日": JUNE.day, "时": JUNE.hour, "分": JUNE.minute, "LE": CYCLE},
            {"encoding": "gbk"},
        ),
        ({"date": 40330 + np.arange(len(JUNE)) / 48, "LE": CYCLE}, {}),
        ({"datetime": JUNE, "ET": 105.8 / len(JUNE)}, {}),
        ({"date": DAYS, "LE": 8.64}, {"unit": {"le": "MJ/m2"}}),
        ({"date": DAYS, "ET": [-999] + [3.527] * 29}, {}),
        ({"date": ["2010-05", "2010-06"], "ET": [-88, 105.8]}, {}),
        ({"date": ["2010-06"], "ET (mm/day)": 3.527}, {}),
        ({"date": ["2010-06"], "LE (MJ m-2)": 259.2}, {}),
    ],
)
def test_100_watts_for_30_days_are_105_8_mm(tmp_path, columns, settings):
    towers = read(tmp_path, columns, **settings)
    assert towers["date"].tolist() == [pd.Timestamp("2010-06")]
    assert towers["et"].item() == pytest.approx(105.8, abs=0.02)


def test_ameriflux_preamble_and_site_name(tmp_path):
    head = "# Site: US-CRT,\n# Version: 2-5,\n"
    towers = read(tmp_path, {**STAMPS, "LE": CYCLE}, head, "AMF_US-CRT_BASE_HH_2-5.csv", lon=-83.3, lat=41.6)
    assert towers.iloc[0, [0, 2, 3]].tolist() == ["US-CRT", -83.3, 41.6]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"date": DAYS[:20], "LE": 100}, "no month has good data"),
        ({**STAMPS, "LE": np.where(JUNE.hour < 6, -9999, CYCLE)}, "no month has good data"),
        ({"date": DAYS, "ET": 100}, "most values of 'ET' are impossible"),
        ({"date": DAYS, "H": 100}, "--column le=NAME"),
        ({"date": DAYS, "LE (hPa)": 100}, "not a unit"),
        ({"date": DAYS.repeat(2), "LE": np.arange(60)}, "two values"),
        ({"date": pd.date_range("2010", periods=12, freq="MS"), "ET": 2.5}, "--unit et=mm/day"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, columns, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, columns)


def test_real_fluxnet_files_agree_with_the_monthly_table(shared):
    monthly = read_towers(shared / "towers/measured.csv")
    own = read_towers(str(shared / "formats/FLX_*.csv")).merge(monthly, on=["station", "date"])
    assert (
        monthly["station"].nunique() == 102 and set(own["station"]) == {"CN-Sw2", "ES-LgS"} and len(own) > 30
    )
    # The table's latent heat varies with temperature, and its months keep the poorly filled days.
    assert (own["et_x"] / own["et_y"]).median() == pytest.approx(1, abs=0.025)
    assert (own["et_x"] - own["et_y"]).abs().max() < 4
    assert tower_et(monthly)[0] == pytest.approx((52.36 + 65.47) / 2)


@pytest.mark.parametrize("names", [("et_closed", "et"), ("ET_CLOSED", "ET"), ("ET closed (mm)", "ET (mm)")])
def test_closed_et_is_found_however_it_is_written(tmp_path, names):
    towers = read(tmp_path, {"date": ["2010-06", "2010-07"], names[0]: 60, names[1]: 50})
    np.testing.assert_allclose(towers[["et", "et_closed"]], [[50, 60]] * 2)


def test_fluxnet_names_in_lower_case(tmp_path):
    columns = {"date": ["2010-06", "2010-07"], "le_f_mds": 100, "le_f_mds_qc": [1, 0.2], "le_corr": 200}
    np.testing.assert_allclose(read(tmp_path, columns)[["et", "et_closed"]], [[105.8, 211.6]], atol=0.05)


def test_a_tower_spelled_differently_on_some_days_is_one_tower(tmp_path):
    towers = read(tmp_path, {"station": np.where(DAYS.day > 10, "CN-Sw2", " cn-sw2"), "date": DAYS, "et": 2})
    assert towers[["station", "et"]].to_numpy().tolist() == [["CN-Sw2", 60]]


def test_reference_et_is_not_taken_for_the_tower(tmp_path):
    columns = {"date": ["2010-06", "2010-07"], "ET ref": 150}
    assert list(read(tmp_path, columns | {"ET_obs": 50})["et"]) == pytest.approx([50, 50])
    with pytest.raises(InputError, match="no column of latent heat or ET"):
        read(tmp_path, columns)
