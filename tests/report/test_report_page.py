from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from gridet.mapping import Run
from gridet.report import drawings, wording, write_report
from gridet.report.thinning import Thinned


@pytest.fixture(scope="module")
def page(read_page, small_run):
    return read_page(small_run)


@pytest.fixture(scope="module")
def maps(small_run):
    return xr.load_dataset(small_run / "et.nc")


@pytest.fixture(scope="module")
def annual(maps):
    return maps["et"].groupby("time.year").sum(skipna=False)


def test_simulate_opens_with_the_answer(page, annual, maps):
    region = annual.mean(("y", "x"))
    line = stats.linregress(region["year"], region)
    reach = stats.t.ppf(0.975, len(region) - 2) * line.stderr
    header = page.texts["header"].replace("−", "-")
    assert f"returns {region.mean():.0f} mm" in header
    assert (
        f"{line.slope:+.1f} mm a year, each year 95%: {line.slope - reach:+.1f} to {line.slope + reach:+.1f}"
        in header
    )
    assert ("no clear trend" in header) == (line.pvalue >= 0.05)
    assert f"over {int(maps['elevation'].count()) * 400:,} km²" in header
    assert "reanalysis series for prefectures, not stations" in header
    summer = maps["et"].sel(time=maps["time"].dt.season == "JJA").mean() * 3
    assert f"June–August {summer:.0f} mm" in page.texts["answer"]


def test_the_embedded_maps_and_series_are_those_of_the_run(page, annual, maps):
    steps = page.maps(page.data["layers"]["steps"]["values"], "coarse")
    np.testing.assert_allclose(steps, annual, atol=0.02)
    np.testing.assert_allclose(
        page.maps(page.data["mean"]["values"], "fine")[0], annual.mean("year"), atol=0.02
    )
    assert page.data["series"]["labels"] == [str(year) for year in range(2011, 2019)]
    np.testing.assert_allclose(page.data["series"]["et"], annual.mean(("y", "x")), atol=0.01)
    upper = maps["et_upper"].groupby("time.month").mean().mean(("y", "x"))
    np.testing.assert_allclose(page.data["cycle"]["et_upper"], upper, atol=0.01)
    assert "thinned" not in page.text


def test_a_large_map_is_thinned_to_real_cells_and_says_so(
    small_run, annual, read_page, tmp_path, monkeypatch
):
    monkeypatch.setattr(drawings, "MOST_VALUES", 1100)
    monkeypatch.setattr(drawings, "MOST_MEAN_CELLS", 120)
    write_report(Run.open(small_run), tmp_path)
    page = read_page(tmp_path)
    steps = page.maps(page.data["layers"]["steps"]["values"], "coarse")
    np.testing.assert_allclose(steps, annual[:, 1::3, 1::3], atol=0.02)
    assert "middle cell of 3 × 3" in page.texts["explore"]
    assert "one cell in each 2 × 2" in page.texts["answer"]


@given(arrays(bool, st.tuples(st.integers(1, 40), st.integers(1, 40))), st.integers(1, 200))
def test_thinning_keeps_within_the_limit_and_the_region(inside, most):
    thinned = Thinned.to(inside, most)
    assert len(thinned.cells[0]) <= most and inside[thinned.cells].all()
    assert (thinned.step == 1) == (inside.sum() <= most)
    assert np.diff(np.reshape(thinned.layout()["runs"], (-1, 2))).sum() == len(thinned.cells[0])


def test_the_page_needs_no_other_file_and_names_no_folder(page, small_run):
    links = [value for _, attrs in page.tags for name, value in attrs.items() if name in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert {link[1:] for link in links if link[0] == "#"} <= {attrs.get("id") for _, attrs in page.tags}
    assert "stations.csv.gz" in page.text and "imsyrb/" not in page.text and str(small_run) not in page.text


def test_names_stay_text(odd_run, odd_names, read_page):
    region, stations = odd_names
    page = read_page(odd_run)
    assert region in page.texts["header"] and region in page.texts["head"]
    assert all(f" {name} " in page.texts["quality"] for name in stations)
    assert set(stations) <= {station["name"] for station in page.data["basemap"]["stations"]}
    assert "气象站.csv" in page.texts["answer"]
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert ElementTree.parse(odd_run / "project.qgs").findtext("title") == region


def test_a_short_record_in_zarr_is_shown_by_months(odd_run, read_page):
    page, et = read_page(odd_run), xr.open_zarr(odd_run / "et.zarr", consolidated=False)["et"].load()
    assert "July 2015 to December 2016" in page.texts["header"]
    assert f"In 2016 the land returned {et.sel(time='2016').mean() * 12:.0f} mm" in page.texts["header"]
    assert "too short for a trend" in page.text and "least-squares" not in page.text
    np.testing.assert_allclose(page.maps(page.data["layers"]["steps"]["values"], "coarse"), et, atol=0.01)


def test_twelve_months_across_a_new_year_have_no_whole_year_or_summer(
    cli, sample_stations, read_page, tmp_path
):
    table = sample_stations[sample_stations["date"].between("2015-07-01", "2016-06-30")].copy()
    table.iloc[40, table.columns.get_loc("tmax")] = 99
    table.to_csv(tmp_path / "stations.csv", index=False)
    inputs = "--region", "imsyrb", "--stations", tmp_path / "stations.csv"
    cli("simulate", *inputs, "--resolution", 40000, "--out", tmp_path / "run")
    page = read_page(tmp_path / "run")
    assert "In 12 months" in page.texts["header"]
    assert "June–August Not whole in the record" in page.texts["answer"]
    action = pd.read_csv(tmp_path / "run" / "changes.csv").dropna(subset="date")["action"].item()
    assert f"Highest temperature {action} 1" in page.texts["quality"]
    assert "nan" not in page.text.lower().split()


def test_the_methods_follow_the_settings(cli, page, read_page, tmp_path):
    (tmp_path / "config.toml").write_text("[model]\nw = 2.6\n[forest]\ntrees = 7\n[map]\npower = 3")
    settings = "--config", tmp_path / "config.toml", "--preset", "paper", "--years", 2018
    cli("simulate", "--region", "imsyrb", *settings, "--resolution", 40000, "--out", tmp_path / "run")
    paper = read_page(tmp_path / "run")
    own = (
        "w = 2.6)",
        "of 7 trees (2 features",
        "power 3",
        "each calendar year",
        "longitude",
        "cells of 40 km",
    )
    assert all(words in paper.texts["methods"] and words not in page.texts["methods"] for words in own)
    for words in ("soil-water balance", "adjusted for height", "least-squares"):
        assert words in page.texts["methods"] and words not in paper.texts["methods"]
    assert "knows no water but rain" in paper.texts["trust"]
    assert "December–February Not whole" in paper.texts["answer"]
    assert sum(attrs.get("class") == "reference" for _, attrs in paper.tags) == 7


def test_missing_and_filled_months_are_left_out_and_named(own_run, maps, annual, read_page):
    edited = maps.assign(filled=(0 * maps["et"]).drop_attrs().assign_attrs(units="1"))
    edited["filled"].loc["2013-03":"2013-07"] += 1
    for name in ("et", "precip", "et_lower", "et_upper"):
        edited[name] = maps[name].copy()
        edited[name].loc["2018-08":] = np.nan
        edited[name][54, :, : maps.sizes["x"] // 2] = np.nan  # the west, in 2015-07
    edited.to_netcdf(own_run / "et.nc")
    (own_run / "means.nc").unlink()
    write_report(Run.open(own_run), own_run)
    page = read_page(own_run)
    for words in ("in 2015-07, 2018-08 to 2018-12.", "in 2013-03 to 2013-07.", "leave out 2013, 2015, 2018."):
        assert words in page.texts["header"] and words in page.texts["methods"]
    region = annual.mean(("y", "x")).drop_sel(year=[2013, 2015, 2018])
    assert f"{stats.linregress(region['year'], region).slope:+.1f} mm" in page.texts["header"].replace(
        "−", "-"
    )
    assert [et is None for et in page.data["series"]["et"]] == [0, 0, 1, 0, 1, 0, 0]
    assert np.isnan(page.maps(page.data["layers"]["steps"]["values"], "coarse")[2]).all()
    assert "nan" not in page.text.lower().split()


def test_a_region_that_is_never_whole_has_maps_but_no_series(own_run, maps, read_page):
    west, early = maps["x"] < maps["x"].mean(), maps["time"].dt.year < 2015
    maps.assign(et=maps["et"].where(west == early)).to_netcdf(own_run / "et.nc")
    (own_run / "means.nc").unlink()
    write_report(Run.open(own_run), own_run)
    page = read_page(own_run)
    assert set(page.data["series"]["et"]) == {None} and "2011-01 to 2018-12" in page.texts["header"]
    assert np.isfinite(page.maps(page.data["layers"]["steps"]["values"], "coarse")).any()
    assert "nan" not in page.text.lower().split()


@pytest.mark.parametrize("years", [3, 30])
def test_the_methods_give_the_baseline(own_run, read_page, years):
    run = Run.open(own_run)
    run.record["baseline"] = {"first_month": f"{2021 - years}-01", "last_month": "2020-12", "years": years}
    write_report(run, own_run)
    methods = read_page(own_run).texts["methods"]
    assert f"January {2021 - years} to December 2020" in methods
    assert ("poorly known" in methods) == (years == 3)


def test_numbers_read_as_in_print():
    assert [wording.number(-0.2), wording.number(-1234.56, 1), wording.number(np.nan)] == [
        "0",
        "−1,234.6",
        "–",
    ]
    assert [wording.rough(value) for value in (46.28, 0.01234, 1234.5, 0)] == ["46.3", "0.0123", "1,234", "0"]
    assert [wording.signed(value, 1) for value in (0.26, -0.26, 0.04)] == ["+0.3", "−0.3", "0.0"]
    shares = [wording.percent(share) for share in (0, 0.001, 0.5, 0.999, 1)]
    assert shares == ["0%", "under 1%", "50%", "over 99%", "100%"]
