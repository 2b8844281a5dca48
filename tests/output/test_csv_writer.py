import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from gridet.output import tables
from gridet.output.tables import read_csv, write_csv
from gridet.tables import read_stations


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"station": ["=1+1", "@home", "-12", "0076"], "=t": [-1.5, np.nan, -0.0, 1e-12]})
    write_csv(frame, tmp_path / "a.csv")
    assert rows_of(tmp_path / "a.csv") == [
        ["station", "'=t"],
        ["'=1+1", "-1.5"],
        ["'@home", ""],
        ["-12", "0"],
        ["0076", "1e-12"],
    ]


def test_names_like_formulas_come_back_as_they_went_in(tmp_path):
    names = ["+z", "-12", "-A1", "=x", "@y", "'s-Hertogenbosch"]
    frame = pd.DataFrame({"station": names, "date": "2014-07", "precip": -0.0, "=note": "'=1+1"})
    write_csv(frame, tmp_path / "a.csv")
    assert [row[0] for row in rows_of(tmp_path / "a.csv")[1:6]] == ["'+z", "-12", "'-A1", "'=x", "'@y"]
    pd.testing.assert_frame_equal(read_csv(tmp_path / "a.csv"), frame, check_dtype=False)
    assert set(read_stations(tmp_path / "a.csv", need_place=False).table["station"]) == set(names)


def test_dates_follow_the_step_and_rounding_spares_coordinates(tmp_path):
    frame = pd.DataFrame(
        {"date": pd.to_datetime(["2014-07-01", None]), "lon": 1.23456, "et": np.float32(2.34567)}
    )
    write_csv(frame, tmp_path / "a.csv", step="month", decimals=2)
    assert rows_of(tmp_path / "a.csv")[1:] == [["2014-07", "1.23456", "2.35"], ["", "1.23456", "2.35"]]
    write_csv(frame, tmp_path / "a.csv")
    assert rows_of(tmp_path / "a.csv")[1] == ["2014-07-01", "1.23456", "2.34567"]


@given(st.lists(st.tuples(st.text('aé雨 ,;"\n', min_size=1), st.floats(), st.integers(-(10**12), 10**12))))
def test_any_table_reads_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    write_csv(pd.DataFrame(rows, columns=["text", "number", "count"]), path)
    back = [(text, float(number or "nan"), int(count)) for text, number, count in rows_of(path)[1:]]
    np.testing.assert_equal(back, [(text, number + 0, count) for text, number, count in rows])


def test_blocks_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 7)
    frame = pd.DataFrame({"row": range(200), "kind": pd.Categorical(["a", None] * 100)})
    write_csv(frame, tmp_path / "a.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv", dtype={"kind": "category"}), frame)


def test_rounding_keeps_gaps_and_infinities(tmp_path):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(4000) < 0.1, np.nan, rng.uniform(-1, 1, 4000))
    frame = pd.DataFrame({"a": values.astype("f4"), "lon": values, "wide": values * 1e6, "none": np.nan})
    frame = frame.assign(infinite=np.where(values > 0.9, np.inf, values), b=values + 900)
    write_csv(frame, tmp_path / "a.csv", decimals=2)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "a.csv"), frame, atol=0.0051)
