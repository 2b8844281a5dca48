import json
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sources import fake_services as fake
from sources import fake_world as world
from sources.fake_services import body, hang_up, status

from gridet.config import load_config
from gridet.sources import Addresses, plan
from gridet.sources.provenance import write_fetched_config
from gridet.variables import COVERS

QUICK = ("--backoff", 0, "--attempts", 3)
INPUTS = Path("gridet-inputs")


def words(result):
    return " ".join(result.output.split())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_fetch_simulate_and_compare_survive_faults(cli, services, monkeypatch):
    monkeypatch.setenv("EARTHDATA_USERNAME", fake.USER)
    monkeypatch.setenv("EARTHDATA_PASSWORD", fake.PASSWORD)
    services.fail("hybas", hang_up)
    services.fail("ne_10m", status(200, fake.LOGIN_PAGE))
    services.fail("tileList", body(lambda text: text[:-9]))
    services.fail("N40_00_E109", status(503))
    services.fail("isd-history", hang_up)
    services.fail("2015/530020", body(lambda text: text[:-5]))
    services.fail("2016/530020", status(200, fake.LOGIN_PAGE))
    services.fail(r"\.dly", body(lambda text: text[:-100]))
    services.fail("power", status(429, Retry_After="0"), times=2)
    services.fail("consolidated", status(429))
    services.fail("terraclimate", status(200))
    services.fail("A201507", status(200, fake.LOGIN_PAGE))

    said = words(cli("fetch", "--region", "imsyrb", "--years", "2015-2016", "--gldas", "--gap", 60, *QUICK))
    assert services.unused_faults == []
    assert said.index("Resolution 40") < said.index("in all") < said.index("Wrote gridet-inputs")
    assert {request.headers["User-Agent"].partition("/")[0] for request in services.log} == {"gridet"}
    assert services.peak["power"] <= 5
    cells = [request.path for request in services.asked("power")]
    assert len(set(cells)) == len(cells) - 2

    checks = pd.read_csv(INPUTS / "station_checks.csv", dtype={"station": str}, index_col="station").fillna(
        {"remarks": ""}
    )
    assert "53009099999" not in checks.index
    assert not checks.loc[["53008099999", "53010099999"], "used"].any()
    assert checks.loc[["53005099999", "53006099999"], "remarks"].str.startswith("rain dropped").all()
    assert checks.loc["53007099999", "elevation"] == pytest.approx(world.height(108.8, 41.0), abs=3)
    assert (checks["source"] == "POWER").any()
    assert "53006099999" in " ".join(json.loads((INPUTS / "sources.json").read_text())["notes"])

    said = words(cli("simulate", "--region", "imsyrb", "--resolution", 10000, "--out", "run"))
    assert "Using the fetched inputs" in said
    monthly = pd.read_csv("run/stations.csv", dtype={"station": str}).groupby("station")
    for station, months in monthly:
        truth = world.truth(*checks.loc[station, ["lon", "lat"]]).loc["2015":"2016"]
        assert months["tmean"].mean() == pytest.approx(truth["tmean"].mean(), abs=0.3), station
        if not checks.loc[station, "remarks"].startswith("rain dropped"):
            assert months["precip"].sum() == pytest.approx(truth["precip"].sum(), rel=0.07), station
    with xr.open_dataset("run/et.nc") as run:
        assert run.sizes["time"] == 24
        assert float(run["precip"].mean()) * 24 == pytest.approx(truth["precip"].sum(), rel=0.12)
        assert 0.3 < float(run["et"].mean() / run["precip"].mean()) < 2
        assert float(run["ndvi"].min()) == pytest.approx(0.05, abs=0.001)  # it is rounded

    files = ("--terraclimate", INPUTS / "terraclimate_aet.nc", "--gldas", INPUTS / "gldas_2.1.nc")
    cli("compare", "run", *files)
    scores = pd.read_csv("run/compare/scores.csv", index_col="reference")
    assert set(scores.index) == {"TerraClimate", "GLDAS 2.1"}
    # Both hold the same ET, one in packed mm and the other as a rate.
    assert np.ptp(scores["bias"]) < 0.5
    assert (scores["r"] > 0.7).all()

    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert fake.PASSWORD.encode() not in written and fake.TOKEN.encode() not in written


def test_a_fetch_goes_on_without_optional_sources_and_credits_only_those_it_used(cli, services):
    request = (
        "fetch",
        "--region",
        "imsyrb",
        "--years",
        2015,
        "--gridded",
        "--contact",
        "me@example.org",
        *QUICK,
    )
    services.sea = {(lon, lat) for lon in range(107, 112) for lat in range(38, 43)}
    services.fail("hybas|worldcover|terraclimate", status(403), times=999)
    said = words(cli(*request))
    for phrase in ("bundled outline stands in", "names no land cover", "names no rain normals"):
        assert phrase in said
    assert "non-commercial" not in said and not services.asked("gsod|isd")
    assert all(request.headers["User-Agent"].endswith("; me@example.org)") for request in services.log)
    sources = json.loads((INPUTS / "sources.json").read_text())["sources"]
    assert [source["source"] for source in sources] == [
        *("Copernicus GLO-90", "NASA POWER", "PKU GIMMS NDVI", "The bundled sample")
    ]
    config = load_config(INPUTS / "config.toml")
    assert config.gridded_weather == (INPUTS / "power_weather.nc",)
    assert not (config.stations or config.landcover or config.rain_normals)


def test_a_later_fetch_drops_its_own_outdated_inputs_and_keeps_the_users(tmp_path):
    def rewritten(earlier, *files):
        (stage := tmp_path / "-".join(files)).mkdir()
        for name in files:
            (stage / name).touch()
        write_fetched_config(stage, plan(region="imsyrb"), (2001, 2002), earlier)
        return tomllib.loads((stage / "config.toml").read_text())

    first = rewritten({}, "stations.csv", "landcover.tif", "rain_normals.nc")
    assert first["landcover_classes"] == "worldcover"
    second = rewritten(first | {"rain_normals": "mine.tif"}, "power_weather.nc", "rain_normals.nc")
    assert not {"stations", "landcover", "landcover_classes"} & second.keys()
    assert (second["gridded_weather"], second["rain_normals"]) == ("power_weather.nc", "mine.tif")


def test_without_a_bundled_outline_a_refusal_points_to_boundary(cli, services):
    services.fail("hybas", status(403), times=99)
    assert "--boundary FILE" in words(cli("fetch", "--basin", "110,40", "--years", 2015, expect=2))


@pytest.mark.slow
@pytest.mark.parametrize("gridded", [False, True])
def test_a_fetch_up_to_last_month_ends_in_a_map(cli, services, boundary, gridded):
    services.stations = dict(list(services.stations.items())[:4])
    said = words(
        cli("fetch", "--boundary", boundary(), "--years", "2025-2030", *["--gridded"] * gridded, *QUICK)
    )
    assert "Warning" not in said and "are provisional" in said
    config = load_config(INPUTS / "config.toml")
    assert (config.rain_normals, config.landcover) == (INPUTS / "rain_normals.nc", INPUTS / "landcover.tif")
    assert (bool(config.gridded_weather), bool(config.stations)) == (gridded, not gridded)

    cli("simulate", "--config", INPUTS / "config.toml", "--resolution", 10000, "--out", "run")
    with xr.open_dataset("run/et.nc") as run:
        assert list(run.indexes["time"]) == list(pd.date_range("2025-01", "2026-12", freq="MS"))
        assert run["et"].count(["y", "x"]).min() > 0
        rain = world.truth(108.6, 39.6)["precip"]["2025":"2026"].sum()
        assert float(run["precip"].mean()) * 24 == pytest.approx(rain, rel=0.12)
        assert 0.3 < float(run["et"].mean() / run["precip"].mean()) < 3
        july = run["ndvi"].sel(time=["2025-07-01", "2026-07-01"]).mean(["y", "x"])
        np.testing.assert_allclose(july, [0.48, 0.38], atol=0.03)
        assert (run["landcover"] == COVERS.index("WAT") + 1).sum() == 1
    page = Path("run/report.html").read_text()
    credits = (
        "POWER",
        "WorldDEM-90",
        "zenodo.8253971",
        "MOD13A1",
        "(STAR)",
        "WorldCover project",
        "Climatology Lab",
    )
    assert all(credit in page for credit in credits) and "2026 on was provisional" in page
    assert ("Synoptic Summary" in page) == ("Resolution 40" in page) == (not gridded)


def test_a_dry_run_lists_sizes_and_terms_without_a_connection(cli, connections, monkeypatch):
    for name in Addresses.model_fields:
        monkeypatch.delenv(f"GRIDET_{name.upper()}_URL")
    said = words(cli("fetch", "--region", "imsyrb", "--dry-run"))
    for phrase in (
        "1982-2020",
        "PKU GIMMS NDVI 2.7 GB",
        "Resolution 40",
        "radiation lacks 1982-1983",
        "gleam.eu",
    ):
        assert phrase in said
    assert connections == [] and list(Path().iterdir()) == []


def test_lacking_years_are_named_before_anything_is_downloaded(cli, boundary):
    said = words(cli("fetch", "--boundary", boundary(), "--years", "1978-2027", "--dry-run", "--gldas"))
    for phrase in (
        "It lacks 2027",
        "POWER lacks 1978-1980",
        "NDVI lacks 1978-1981:",
        "2.1 lacks 1978-1999",
    ):
        assert phrase in said


def test_offline_it_fails_at_once_and_points_to_the_sample(cli, connections, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("it waited to try again"))
    said = words(cli("fetch", "--region", "imsyrb", expect=2))
    assert "seems to be offline" in said and "gridet simulate --region imsyrb" in said
    assert connections and not INPUTS.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the region in one way"),
        (["--region", "imsyrb", "--province", "Gansu"], "Name the region in one way"),
        (["--region", "imsirb"], "Did you mean 'imsyrb'"),
        (["--basin", "110,40"], "--years 1991-2020"),
        (["--basin", "40 N", "--years", 2001], "LON,LAT"),
        (["--basin", "40,110", "--years", 2001], "LON,LAT"),
        (["--region", "imsyrb", "--years", "2027-2030"], "has no data for 2027-2030"),
        (["--region", "imsyrb", "--margin", -1], "margin_km"),
        (["--region", "imsyrb", "--address", "gsdo=http://127.0.0.1"], "Did you mean 'gsod'"),
        (["--region", "imsyrb", "--address", "gsod=http://me:word@127.0.0.1"], "with no login"),
        (["--region", "imsyrb", "--gldas"], "needs an Earthdata login"),
    ],
)
def test_a_bad_request_is_refused_before_any_connection(cli, connections, arguments, message):
    said = words(cli("fetch", *arguments, expect=2))
    assert message in said and "me:word" not in said
    assert connections == []


def test_too_large_a_region_is_refused(cli, boundary):
    assert "Split it" in words(
        cli("fetch", "--boundary", boundary((0, 0, 90, 60)), "--years", 2001, expect=2)
    )


def test_a_second_fetch_uses_the_cache_and_keeps_edits_and_a_failed_one_changes_nothing(
    cli, services, boundary
):
    services.stations = dict(list(services.stations.items())[:2])
    request = ("fetch", "--boundary", boundary(), *QUICK, "--no-rain-normals", "--years")
    services.files["terraclimate's end"] = "2015-10"
    said = words(cli(*request, 2015))
    assert "no TerraClimate file" in said and "9 months for 2015" in said
    assert "terraclimate_aet.nc" not in contents(INPUTS)

    config = INPUTS / "config.toml"
    config.write_text(config.read_text().replace("# seed = 0", "seed = 7"))
    first = contents(INPUTS)
    services.log.clear()
    cli(*request, 2015, "--no-terraclimate")
    assert services.log == []
    second = contents(INPUTS)
    assert b"\nseed = 7" in second["config.toml"] and second["stations.csv"] == first["stations.csv"]

    services.fail("2016/530010", status(500), times=99)
    assert "NOAA GSOD did not deliver" in words(cli(*request, "2015-2016", expect=2))
    assert len(services.asked("2016/530010")) == 3
    assert contents(INPUTS) == second
    assert "0 of 1" in words(cli(*request, "2015-2016", "--exclude", "53001099999", "--no-terraclimate"))


def test_files_of_the_user_are_never_replaced(cli, connections):
    Path("stations.csv").write_text("mine")
    assert "did not write it" in words(cli("fetch", "--region", "imsyrb", "--out", ".", expect=2))
    assert Path("stations.csv").read_text() == "mine" and connections == []


@pytest.mark.slow
def test_a_region_across_the_antimeridian_without_stations(cli, services, boundary, monkeypatch):
    monkeypatch.setenv("EARTHDATA_TOKEN", fake.TOKEN)
    region = boundary((179.5, 40.2, 180, 40.8), (-180, 40.2, -179.5, 40.8))
    said = words(cli("fetch", "--boundary", region, "--years", 2015, "--gldas", *QUICK))
    assert "0 of 0" in said and "5 series are NASA POWER reanalysis points" in said
    assert len({request.path for request in services.asked("_DEM")}) == 2
    cli("simulate", "--config", INPUTS / "config.toml", "--resolution", 10000, "--out", "run")
    cli(
        "compare", "run", "--terraclimate", INPUTS / "terraclimate_aet.nc", "--gldas", INPUTS / "gldas_2.1.nc"
    )
    with xr.open_dataset("run/et.nc") as run:
        assert int(run["et"].isel(time=6).count()) == pytest.approx(56, abs=12)
        assert float(run["ndvi"].isel(time=6).min()) == pytest.approx(0.48, abs=0.001)
    assert (pd.read_csv("run/compare/scores.csv")["r"] > 0.7).all()


@pytest.mark.slow
def test_years_before_the_satellites_still_make_a_map(cli, services, boundary):
    cli(
        "fetch",
        "--boundary",
        boundary(),
        "--years",
        "1979-1980",
        "--no-terraclimate",
        "--margin",
        200,
        *QUICK,
    )
    cli("simulate", "--config", INPUTS / "config.toml", "--resolution", 10000, "--out", "run")
    with xr.open_dataset("run/et.nc") as run:
        assert f"{run.indexes['time'][-1]:%Y-%m}" == "1980-12"
        assert run["et"].count(["y", "x"]).min() > 0
        assert float(run["ndvi"].isel(time=6).mean()) == pytest.approx(0.48, abs=0.001)
