import base64
import re
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
import xarray as xr

from gridet.publishing import published_at
from gridet.report import find_analyses, report_run
from gridet.report.analyses import TITLES

SMALL = "--region", "imsyrb", "--resolution", 40000


def layers(folder):
    return [source.text for source in ElementTree.parse(folder / "project.qgs").iter("datasource")]


def states(analyses):
    return {analysis.name: analysis.state for analysis in analyses}


@pytest.fixture(scope="module")
def with_trend(cli, small_run, tmp_path_factory):
    run = shutil.copytree(small_run, tmp_path_factory.mktemp("trend") / "run")
    cli("trend", run)
    return run


@pytest.fixture
def trend_run(with_trend, tmp_path):
    return shutil.copytree(with_trend, tmp_path / "run")


def test_it_adds_the_analyses_that_the_run_holds(cli, trend_run, read_page):
    assert "trend" not in read_page(trend_run).texts
    said = cli("report", trend_run).output
    assert "Trends      Included." in said and "--gleam" in said
    page = read_page(trend_run)
    sen = pd.read_csv(trend_run / "trend" / "regional_trends.csv")["sen_slope"][0]
    assert "From 2011 to 2018, annual ET rose" in page.texts["trend"]
    assert f" {sen:+.2f} " in page.texts["trend"]
    images = [base64.b64decode(attrs["src"].split(",")[1]) for tag, attrs in page.tags if tag == "img"]
    assert len(images) == len(list((trend_run / "trend").glob("*.png")))
    assert all(image[8:12] == b"WEBP" for image in images)
    assert "Drivers     It has not been run. Run `gridet explain RUN`" in said and "Drivers" not in page.text
    assert "./trend/geotiff/sen_slope.tif" in layers(trend_run)


def test_an_analysis_of_an_earlier_run_is_left_out(cli, trend_run, read_page):
    cli("report", trend_run)
    cli("simulate", *SMALL, "--years", "2001-2004", "--out", trend_run)
    assert "trend" not in read_page(trend_run).texts
    assert "from an earlier run" in cli("report", trend_run).output
    page = read_page(trend_run)
    assert "trend" not in page.texts and "earlier maps: Trends." in page.texts["footer"]
    assert not any("trend" in layer for layer in layers(trend_run))


@pytest.mark.parametrize("name", ["areas.csv", "trend.nc", "maps_annual.png"])
def test_a_damaged_analysis_is_left_out(trend_run, read_page, name):
    (trend_run / "trend" / name).write_text("cut short")
    assert states(report_run(trend_run))["trend"] == "unreadable"
    assert "damaged: Trends." in read_page(trend_run).texts["footer"]


@pytest.mark.parametrize(
    "name", ["geotiff/et_annual.tif", "boundary.geojson", "stations.csv", "et.nc", "run.json"]
)
def test_a_damaged_run_is_refused_and_keeps_its_report(cli, own_run, name):
    before = (own_run / "report.html").read_bytes()
    (own_run / name).unlink()
    assert name.split("/")[-1] in cli("report", own_run, expect=2).output
    assert (own_run / "report.html").read_bytes() == before


@pytest.mark.parametrize("out", ["elsewhere/deep", "run/inside", "."])
def test_a_project_written_elsewhere_finds_its_layers(cli, own_run, tmp_path, out):
    cli("report", own_run, "--out", tmp_path / out)
    found = layers(tmp_path / out)
    assert len(found) > 10 and all(layer[0] == "." and (tmp_path / out / layer).is_file() for layer in found)


def test_a_report_of_the_users_own_is_never_replaced(cli, own_run, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "did not write it" in cli("report", own_run, "--out", tmp_path, expect=2).output
    assert (tmp_path / "report.html").read_text() == "mine"


def test_products_and_towers_are_told_apart(cli, own_run, read_page, tmp_path):
    et = xr.load_dataset(own_run / "et.nc", decode_coords="all")["et"]
    (et + 5).assign_attrs(et.attrs).to_netcdf(tmp_path / "higher.nc")
    cell = et.sel(x=0, y=0, method="nearest")
    lon, lat = et.rio.crs.to_dict()["lon_0"], et.rio.crs.to_dict()["lat_0"]
    tower = {
        "station": "<b>",
        "date": et["time"].dt.strftime("%Y-%m"),
        "lon": lon,
        "lat": lat,
        "et": cell * 0.5,
    }
    pd.DataFrame(tower).to_csv(tmp_path / "tower.csv", index=False)
    cli(
        "compare",
        own_run,
        "--reference",
        tmp_path / "higher.nc",
        "--tower",
        tmp_path / "tower.csv",
        "--figures",
        "none",
    )
    report_run(own_run)
    text = read_page(own_run).texts["compare"]
    assert "Against higher, the region's mean is 5.0 mm a month lower; r is 1.00" in text
    bias = pd.read_csv(own_run / "compare" / "scores.csv")["bias"].iloc[-1]
    assert f"At tower <b>, the map is {bias:.1f} mm a month higher" in text


@pytest.mark.slow
def test_all_runs_what_is_missing_and_only_that(cli, read_page, tmp_path):
    run = tmp_path / "run"
    cli("simulate", *SMALL, "--years", "2007-2018", "--out", run)
    cli("trend", run, "--figures", "none")
    kept = published_at(run / "trend", "trend")
    assert "--reference or --tower" in cli("report", run, "--all", "--workers", 1).output
    assert published_at(run / "trend", "trend") == kept
    absent = {name for name, state in states(find_analyses(run)).items() if state != "current"}
    assert absent == {"scenario", "compare"}

    texts = read_page(run).texts
    leader = pd.read_csv(run / "explain" / "drivers.csv").nlargest(1, "anomaly_share").iloc[0]
    assert f"for that, {leader['driver']} has {leader['anomaly_share']:.0%}" in texts["explain"]
    assert f"about {pd.read_csv(run / 'validate' / 'scores.csv')['rmse'][0]:.1f} mm" in texts["validate"]
    total = xr.load_dataset(run / "forecast" / "forecast.nc")["forecast"].mean(("y", "x")).sum()
    assert (
        f"January 2019 to December 2019, the region's ET is forecast at {total:.0f} mm" in texts["forecast"]
    )
    usual = xr.load_dataset(run / "et.nc")["et"].mean() * 12
    assert f"against a usual {usual:.0f} mm. In the backtest" in texts["forecast"]
    mean = pd.read_csv(run / "balance" / "balance.csv").set_index("period").loc["mean"]
    assert f"90%: {mean['et_lower']:.0f} to {mean['et_upper']:.0f}" in texts["header"]
    assert not re.findall(
        r"\w+_\w+|--\w+|`|gridet \w+ RUN|observed", " ".join(texts[name] for name in TITLES if name in texts)
    )
    latest = pd.read_csv(run / "drought" / "regional.csv")["spi_9"].iloc[-1]
    assert f"SPI-9 of {latest:+.2f}".replace(" -", " −") in texts["drought"]


@pytest.mark.slow
def test_an_outlook_and_a_scenario_have_their_numbers_to_save(cli, own_run, read_page):
    cli("forecast", own_run, "--model", "outlook", "--horizon", 4, "--figures", "none")
    cli("scenario", own_run, "--rain-factor", 0.8, "--figures", "none")
    report_run(own_run)
    page, maps = read_page(own_run), xr.load_dataset(own_run / "forecast" / "forecast.nc")
    high = maps["chance_high"].mean(("y", "x"))
    assert page.saved("the-outlook-for-et")["Chance of high"].tolist() == pytest.approx(high.values, abs=1e-4)
    assert f"normal and {high[2]:.0%} high" in page.texts["forecast"]
    usual = xr.load_dataset(own_run / "et.nc")["et"].groupby("time.month").mean()[:4].mean(("y", "x"))
    saved = page.saved("the-forecast-of-et")
    assert saved["Usual (mm a month)"].tolist() == pytest.approx(usual.values, rel=1e-4)
    change = pd.read_csv(own_run / "scenario" / "scenario.csv")["et_change"][0]
    assert page.saved("the-mean-year-in-the-scenario")["Change (mm)"][0] == pytest.approx(change, rel=1e-4)


@pytest.mark.slow
def test_all_goes_on_past_an_analysis_that_the_record_is_too_short_for(cli, odd_run, read_page, tmp_path):
    run = shutil.copytree(odd_run, tmp_path / "run")
    assert "Trends      It could not be run" in cli("report", run, "--all").output
    assert "validate" in read_page(run).texts
