"""Weather up to last month: SSOD after GSOD, NASA POWER's grids, and months that are revised."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from sources import fake_recent
from sources import fake_world as world
from sources.fake_services import LOGIN_PAGE, body, status

from gridet import InputError
from gridet.sources import SourceError, ghcn, power, power_grid, ssod
from gridet.sources.area import Area, Box
from gridet.sources.client import Client
from gridet.sources.copernicus import Heights
from gridet.sources.weather import gather_weather

VALLEY = Area(shapely.box(108.5, 39.5, 108.8, 39.8))
FIRST = pd.DataFrame({"lon": [108.6], "lat": [39.6]}, ["53001099999"])


def weather_of(client, years=(2026, 2026)):
    return gather_weather(client, VALLEY, years, Heights(client))


@pytest.fixture
def three_stations(services):
    services.stations = {"530010": (108.6, 39.6, "good"), "530020": (108.8, 39.7, "good")}
    services.stations["530030"] = (108.7, 39.5, "omits dry days")
    return services.stations


@pytest.mark.parametrize(
    ("down", "origin", "note"), [(None, "ssod", "+1.2 °C for the max"), ("/ssod/", "power", "SSOD lacks")]
)
def test_stations_go_on_to_last_month_without_a_step(services, client, three_stations, down, origin, note):
    if down:
        services.fail(down, status(503), times=999)
    weather = weather_of(client)
    assert weather.years == (2026, 2026) and note in " ".join(weather.notes)
    assert list(client.failures) == ["ssod"] * bool(down)
    for usaf, (lon, lat, _) in three_stations.items():
        days = weather.table[weather.table["station"] == f"{usaf}99999"].set_index("date")["2025-08-25":]
        truth = world.truth(lon, lat)["2025-08-25":"2026-12-31"]
        assert len(days) == len(truth) and origin in set(days["origin"]) - {"gsod"}
        for name in ("tmean", "tmax", "tmin", "dewpoint"):
            # The reanalysis has its own noise in dew point and wind. Its biases are 1.5 °C and 40%.
            margin = 0.25 if down and name == "dewpoint" else 0.1
            assert days[name].mean() == pytest.approx(truth[name].mean(), abs=margin), name
        assert days["wind"].mean() == pytest.approx(truth["wind"].mean(), rel=0.08 if down else 0.01)
        rain = truth["precip"].sum()
        if down:  # the reanalysis cannot know the gauge's own storms, only its level
            model = power.daily_points(client, [cell := power.cell_of(lon, lat)], (2023, 2026))[cell].days
            level = (world.truth(lon, lat)["precip"]["2023":"2025-08-24"].sum()) / model["precip"][
                :"2025-08-24"
            ].sum()
            rain = level * model["precip"]["2025-08-25":].sum()
        assert days["precip"].sum() == pytest.approx(rain, rel=0.02)
        assert list(days.index[days["provisional"] == 1]) == list(pd.date_range("2026-09-01", "2026-12-31"))


def test_stations_serve_without_power_and_ghcn(services, client, three_stations):
    three_stations["530030"] = (108.7, 39.5, "good")
    services.fail("/power/|/ghcn", status(503), times=999)
    weather = weather_of(client, (2012, 2012))
    assert set(client.failures) == {"power", "ghcn"} and not {"NASA POWER", "NOAA GHCN-Daily"} & client.used
    assert weather.table.groupby("station")["precip"].count().tolist() == [366] * 3
    del three_stations["530030"], three_stations["530020"]
    with pytest.raises(SourceError, match="NASA POWER"):
        weather_of(Client(client.settings.model_copy(update={"exclude": ("53002099999",)})), (2012, 2012))


def test_ghcn_comes_from_its_copy_during_an_outage(services, client):
    services.fail("/ghcn/", status(503), times=999)
    rain = ghcn.daily_rain(client, ghcn.match_gauges(client, FIRST)["gauge"])["53001099999"]
    np.testing.assert_allclose(rain, world.truth(108.6, 39.6)["precip"]["2009":"2012"], atol=0.051)
    assert client.failures == {}


@pytest.mark.parametrize("header", [True, False])
def test_ssod_is_matched_by_number_and_a_cut_file_is_asked_for_again(services, client, header):
    services.files["ghcnh-station-list.csv"] = fake_recent.ghcnh_sites(services.stations, header)
    services.fail("SSOD", body(lambda text: text[:-20]))
    services.fail("SSOD", status(200, LOGIN_PAGE))
    stations = pd.DataFrame({"lon": [109.4, 120], "lat": [40.6, 30]}, ["53002099999", "58457099999"])
    (station, days), *others = ssod.daily_records(client, stations, (2025, 2025)).items()
    assert (station, others, len(days)) == ("53002099999", [], 365) and services.unused_faults == []
    assert days["precip"].isna().equals(days["flag"] == "I")


def test_only_what_was_provisional_is_fetched_again(services, client):
    def asked_on(day):
        services.today = pd.Timestamp(day)
        services.log.clear()
        days = power.daily_points(client, [(108.75, 40.0)], (2024, 2026))[108.75, 40.0].days
        ssod.daily_records(client, FIRST, (2024, 2026))
        files = [request.path for request in services.asked("/power/|SSOD")]
        return f"{days.index[-1]:%Y-%m-%d}", len(files), sum("2026" in path for path in files)

    assert asked_on("2026-11-10") == ("2026-10-31", 5, 2)
    assert asked_on("2026-12-10") == ("2026-11-30", 2, 2)
    services.fail("/power/", status(503), times=3)
    assert asked_on("2027-01-10")[0] == "2026-11-30" and "earlier download" in client.failures["power"]
    assert asked_on("2027-06-10") == ("2026-12-31", 2, 2)
    assert asked_on("2027-07-10") == ("2026-12-31", 0, 0)


def grids_of(client, tmp_path, years, area=VALLEY):
    grid = power_grid.write_weather(client, area, years, tmp_path / "weather.nc")
    return grid, xr.load_dataset(tmp_path / "weather.nc")


def test_grids_are_joined_in_the_point_services_units_and_revised(services, client, tmp_path):
    grid, data = grids_of(client, tmp_path, (2026, 2026))
    assert f"{grid.days[-1]:%Y-%m-%d}" == "2026-12-31" and data.attrs["provisional_from"] == "2026-08"
    assert (data["lon"] < 108.5).sum() >= 2 and (data["lat"] > 39.8).sum() >= 2
    assert not data.to_dataarray().isnull().any() and "missing on 3 days" in grid.notes[-1]
    truth, here = world.truth(108.75, 39.5).loc[grid.days], data.sel(lon=108.75, lat=39.5)
    np.testing.assert_allclose(here["PRECTOTCORR"], truth["precip"], atol=1e-3)
    np.testing.assert_allclose(here["PS"], truth["pressure"] / 10, rtol=1e-5)
    np.testing.assert_allclose(here["T2M"] - truth["tmean"], grid.days > "2026-11-20", atol=1e-3)
    np.testing.assert_allclose(data["T2M"].diff("lon")[0, 0, :2], 0.0625, atol=1e-3)
    north = data["ALLSKY_SFC_SW_DWN"].sel(lon=108.75, lat=40)
    np.testing.assert_allclose(north[:-3], truth["radiation"][:-3] * 1.005, rtol=1e-4)
    np.testing.assert_allclose(north[-3:], truth["radiation"][-3:], rtol=0.03)

    services.today = pd.Timestamp("2027-06-04")
    grid, data = grids_of(client, tmp_path, (2026, 2026))
    np.testing.assert_allclose(data["T2M"].sel(lon=108.75, lat=39.5), truth["tmean"]["2026":], atol=1e-3)
    assert "provisional_from" not in data.attrs


def test_grids_go_on_without_the_quick_stores(services, client, tmp_path):
    services.fail("geosit|flashflux", status(403), times=99)
    grid, data = grids_of(client, tmp_path, (2026, 2026))
    assert f"{grid.days[-1]:%Y-%m-%d}" == "2026-10-31" and set(client.failures) == {"geosit", "flashflux"}
    assert not data.to_dataarray().isnull().any()


def test_early_grids_across_the_antimeridian_have_radiation_and_are_kept(services, client, tmp_path):
    area = Area(shapely.box(179.5, 40.2, 180.5, 40.8))
    grid, data = grids_of(client, tmp_path, (1983, 1984), area)
    np.testing.assert_allclose(data["lon"].diff("lon"), 0.625)
    assert grid.box.west < 178.5 and grid.box.east > 181.5
    sun = data["ALLSKY_SFC_SW_DWN"].sel(lon=180, lat=39.5, time="1983")
    assert float(sun.sum()) == pytest.approx(world.truth(108.75, 39.5)["radiation"]["1983"].sum(), rel=0.01)
    services.log.clear()
    grids_of(client, tmp_path, (1983, 1984), area)
    assert services.log == []


def pickled(content):
    metadata = json.loads(content)
    metadata["metadata"]["time/.zarray"]["compressor"] = {"id": "pickle"}
    return json.dumps(metadata).encode()


@pytest.mark.parametrize(
    ("pattern", "fault", "message"),
    [
        ("zmetadata", body(pickled), "does not decode 'pickle'"),
        ("zmetadata", body(lambda text: text.replace(b"kg m-2 s-1", b"K")), "PRECTOTCORR has a unit"),
        ("zmetadata", body(lambda text: text.replace(b"WS2M", b"WS")), "lacks WS2M"),
        ("T2M/", status(200, LOGIN_PAGE), "damaged"),
        ("T2M/", status(404), "no whole month of 2001"),
    ],
)
def test_a_store_that_is_not_as_expected_is_refused(services, client, tmp_path, pattern, fault, message):
    services.fail(pattern, fault, times=99)
    with pytest.raises(SourceError, match=message):
        grids_of(client, tmp_path, (2001, 2001))


def test_too_many_grid_values_are_refused():
    power_grid.require_size(Box(-10, 35, 5, 44), (1981, 2026))
    with pytest.raises(InputError, match="fewer --years"):
        power_grid.require_size(Box(70, 10, 120, 50), (1981, 2026))


def test_next_months_fetch_leaves_the_settled_years_as_they_were(services, client, three_stations):
    three_stations["530020"] = (108.8, 39.7, "gappy")
    tables = []
    for day in ("2026-10-10", "2026-11-10"):
        services.today = pd.Timestamp(day)
        table = weather_of(client).table
        tables.append(table[table["date"] < "2026"].reset_index(drop=True))
    assert set(tables[0]["origin"]) >= {"power", "dry", "ssod"}
    pd.testing.assert_frame_equal(*tables, atol=1e-5, rtol=0)
