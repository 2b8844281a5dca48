"""What `check`, `init` and `simulate` make of users' inputs."""

import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.config import load_config, write_config
from gridet.mapping import Run
from gridet.mapping.inputs.preview import check_inputs
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.regions import DATA, with_inputs


@pytest.fixture(scope="module")
def monthly(small_run):
    columns = ["station", "date", "lon", "lat", "elevation", "precip", "tmax", "tmin"]
    return pd.read_csv(small_run / "stations.csv")[columns]


def read(table, folder, **settings):
    table.to_csv(folder / "mine.csv", index=False)
    return Inputs.read(
        load_config(**{"region": "imsyrb", "stations": folder / "mine.csv", "resolution": 20000} | settings)
    )


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (lambda table: table[table.station < "C209"], {}, "at least 3 stations.*has 2"),
        (lambda table: table.assign(lon=-table.lon), {}, "has 0 within 500 km.*The next is"),
        (lambda table: table.drop(columns="precip"), {}, "has no rain"),
        (lambda table: table.drop(columns="lon"), {}, "lon"),
        (lambda table: table[table.date < "2011-09"], {}, "12 months"),
        (lambda table: table, {"baseline": "1991-2020"}, "Use --baseline 2011-2018"),
        (lambda table: table[table.date < "2018-07"], {"baseline": "2018"}, "baseline needs 12 months"),
        (lambda table: table, {"years": "2005-2015"}, "Use --years 2011-2015"),
        (lambda table: table, {"daily": True}, "--daily"),
        (lambda table: table, {"resolution": 5}, "5 km is 5000"),
        (lambda table: table, {"region": "imsyr"}, "Did you mean 'imsyrb'"),
        (lambda table: table, {"region": None}, "Give --boundary, --dem, --ndvi"),
    ],
)
def test_inputs_that_cannot_make_a_map_are_refused_with_the_fix(monthly, tmp_path, spoil, settings, message):
    with pytest.raises(InputError, match=message):
        read(spoil(monthly), tmp_path, **settings)


def test_swapped_longitude_and_latitude_are_named(shared, tmp_path):
    spain = {
        key: shared / "spain" / name for key, name in [("boundary", "boundary.geojson"), ("dem", "dem.tif")]
    }
    table = pd.read_csv(shared / "spain/stations.csv").rename(columns={"lon": "lat", "lat": "lon"})
    with pytest.raises(InputError, match="look swapped"):
        read(table, tmp_path, **spain)


def test_stations_without_a_height_take_the_dems_and_far_ones_are_left_out(monthly, tmp_path):
    inputs = read(monthly.drop(columns="elevation"), tmp_path)
    np.testing.assert_allclose(inputs.monthly["elevation"], monthly["elevation"], atol=60)
    far = monthly[monthly.station == "C210"].assign(station="Lhasa", lon=91.1, lat=29.7)
    inputs = read(pd.concat([monthly, far]), tmp_path)
    assert inputs.monthly["station"].nunique() == 14
    assert any("Lhasa" in note for note in inputs.notes)
    assert not any("reanalysis" in caveat for caveat in inputs.caveats)


def test_init_check_and_simulate_lead_from_files_to_a_map(cli, monthly, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monthly.assign(tmax=1.8 * monthly.tmax + 32).rename(columns={"precip": "RSK"}).to_csv(
        "mine.csv", index=False
    )
    rasters = [DATA / "imsyrb" / name for name in ("boundary.geojson", "dem.tif", "ndvi_max.tif")]
    flags = [part for pair in zip(("--boundary", "--dem", "--ndvi"), rasters, strict=True) for part in pair]
    options = ("--column", "precip=RSK", "--unit", "tmax=degF", "--resolution", 20000)
    cli("init", "study", "--stations", "mine.csv", *flags, *options)
    shown = cli("check", "--config", "study/config.toml").output
    assert "RSK" in shown and "C210  ########" in shown and "96 (2011-01 to 2018-12)" in shown
    cli("simulate", "--config", "study/config.toml")
    np.testing.assert_allclose(Run.open("study/run").stations["tmax"], monthly["tmax"], atol=0.01)


def test_check_shows_flagged_values_for_stations_alone(shared):
    tables = check_inputs(stations=shared / "imsyrb/stations.csv")
    flagged = tables["flagged"]
    assert ((flagged["variable"] == "precip") & (flagged["old"] > 3000)).sum() == 11
    assert len(tables["coverage"]) == 9 and "job" not in tables


def test_a_region_prefers_inputs_fetched_into_this_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {key: tmp_path / "inputs" / key for key in ("stations", "boundary", "dem", "ndvi")}
    write_config(tmp_path / "inputs/config.toml", region="imsyrb", fetched=True, years="1982-2020", **files)
    config, notes = with_inputs(load_config(region="imsyrb", dem="mine.tif"))
    assert config.boundary.resolve() == files["boundary"] and config.dem.name == "mine.tif"
    assert config.years == (1982, 2020) and "fetched" in notes[0]


def test_an_option_takes_all_the_files_of_a_shell_pattern(cli):
    shown = cli(
        "check", "--region", "imsyrb", "--ndvi", *DATA.glob("imsyrb/ndvi_m*.tif"), "--years", 2018
    ).output
    assert "a minimum and a maximum" in shown
