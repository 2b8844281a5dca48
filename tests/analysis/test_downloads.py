"""The commands on files that are laid out as real downloads are."""

import pandas as pd
import pytest


@pytest.fixture
def case(shared, monkeypatch):
    return lambda name: monkeypatch.chdir(shared.parent / "cases" / name)


def test_modis_codes_for_towns_and_water_enter_no_mean(cli, case, tmp_path):
    case("mod16-fill-codes")
    cli("extract", "mod16tif", "--zones", "zone.geojson", "--out", tmp_path / "et.csv")
    january = pd.read_csv(tmp_path / "et.csv", index_col="date").loc["2001-01"]
    assert (january.iloc[1], january["coverage"]) == pytest.approx((31, 0.89), abs=0.01)


def test_a_years_short_last_composite_gives_a_whole_december_under_its_name(cli, case, tmp_path):
    case("mod16-last-composite")
    cli("extract", "mod16.nc", "--zones", "zone.geojson", "--out", tmp_path / "et.csv")
    assert pd.read_csv(tmp_path / "et.csv", index_col="date")["ET_500m"]["2003-12"] == pytest.approx(31)


def test_era5_evaporation_rises_when_it_grows_more_negative(cli, case, tmp_path):
    case("era5-negative")
    said = cli("trend", "era5e.nc", "--unit", "m/day", "--figures", "none", "--out", tmp_path).output
    year = pd.read_csv(tmp_path / "regional_trends.csv").iloc[0]
    assert (year["mean"], year["ols_slope"]) == pytest.approx((540, 12), abs=0.5)
    assert "100.0% rising" in said and "sign was turned" in said


@pytest.mark.parametrize("arguments", [["utf8.shp"], ["gbk.shp", "--encoding", "gbk"]])
def test_zones_are_picked_by_a_chinese_name(cli, case, tmp_path, arguments):
    case("shapefile-no-cpg")
    cli("extract", "et.nc", "--zones", *arguments, "--select", "NAME=青石县", "--out", tmp_path / "et.csv")
    frame = pd.read_csv(tmp_path / "et.csv")
    assert set(frame["zone"]) == {"青石县"} and frame["et"][0] == pytest.approx(15)
