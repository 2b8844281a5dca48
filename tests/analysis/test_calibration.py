import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from gridet import InputError
from gridet.analysis.calibration import calibrate, fitting
from gridet.analysis.calibration.sites import Sites
from gridet.physics import ModelSettings, model_error
from gridet.stations import TableSettings, prepare_weather, read_stations, station_et
from gridet.tables.towers import read_towers, tower_et

FEW = ["US-SRM", "AU-Gin", "DE-Seh", "CN-Cha"]


@pytest.fixture(scope="module")
def weather(shared):
    return pd.read_csv(shared / "towers" / "weather.csv")


@pytest.fixture(scope="module")
def measured(shared):
    return pd.read_csv(shared / "towers" / "measured.csv")


@pytest.fixture(scope="module")
def sites(weather, measured):
    towers = read_towers(measured)
    sites = Sites.of(prepare_weather(read_stations(weather)).monthly, towers.assign(et=tower_et(towers)))
    cover = measured.groupby("station")["cover"].first()[sites.names]
    return replace(sites, dry=sites.dry & ~cover.isin(["CRO", "WET"]).to_numpy())


def at(table, *names):
    return table[table["station"].isin(names)]


def test_the_shipped_model_beats_the_published_one_at_towers(sites):
    paper, model = (
        sites.scores(sites.run(settings).et) for settings in (ModelSettings.paper(), ModelSettings())
    )
    assert paper["rmse"][0] == approx(22.3, abs=0.1)
    assert (model["rmse"] < [0.78, 0.62] * paper["rmse"]).all()
    assert model["r_anomaly"][1] > 0.68


@pytest.mark.parametrize("settings", [ModelSettings(), ModelSettings.paper()])
def test_the_interval_covers_nine_months_in_ten(sites, settings):
    et, _, extra = sites.run(settings)
    error = model_error(et=et, epa=sites.inputs["epa"], extra_water=extra, settings=settings)
    assert 0.87 < (np.abs(et - sites.observed) <= error).sum() / sites.counts.sum() < 0.93


def test_neighbouring_towers_share_a_fold(sites):
    fold, unit = fitting.folds(sites)
    fold = pd.Series(fold[0], sites.names)
    assert unit == "towers" and fold.nunique() == 10
    assert fold[["US-Me2", "US-Me3", "US-Me5", "US-Me6"]].nunique() == 1
    assert fold[["US-Whs", "US-Wkg"]].nunique() == 1


def test_calibration_recovers_a_known_w(weather):
    table = at(weather, *FEW)
    truth = station_et(table, model=ModelSettings(method="bc2021", w=3.2))[["station", "date", "et"]]
    result = calibrate(table, truth, fit=True, model=ModelSettings.paper())
    assert result.model.w == approx(3.2, abs=0.1)


def test_a_held_out_towers_own_values_do_not_reach_its_estimate(weather, measured):
    towers = at(measured, *FEW)
    doubled = towers.assign(et=towers["et"] * (1 + (towers["station"] == "AU-Gin")))
    first, second = (calibrate(at(weather, *FEW), table, fit=True).series for table in (towers, doubled))
    own = first["tower"] == "AU-Gin"
    assert first["calibrated"][own].equals(second["calibrated"][own])
    assert not first["calibrated"][~own].equals(second["calibrated"][~own])


def test_a_fit_that_loses_when_held_out_is_not_adopted(weather):
    table = at(weather, "DE-Seh", "DE-Geb", "CN-Cha")
    towers = station_et(table)[["station", "date", "et"]]
    towers["et"] *= np.where(towers["station"] == "DE-Seh", 1.3, 0.9)
    result = calibrate(table, towers, fit=True)
    assert result.model == ModelSettings()
    assert "no gain" in result.notes[-1]


def test_the_command_writes_a_config_that_stations_takes(cli, tmp_path, weather, measured):
    files = tmp_path / "weather.csv", tmp_path / "tower.csv"
    for table, path in zip((weather, measured), files, strict=True):
        at(table, "FR-Pue").to_csv(path, index=False)
    arguments = "calibrate", files[0], "--tower", files[1], "--out", tmp_path / "out"
    assert "whole years held out" in cli(*arguments, "--fit").output
    scores = pd.read_csv(tmp_path / "out" / "scores.csv", index_col="model")
    assert scores["rmse"]["calibrated"] < 0.75 * scores["rmse"]["model"]

    config = tmp_path / "out" / "model.toml"
    cli("stations", files[0], "--config", config, "--out", tmp_path / "et.csv")
    model = ModelSettings.parse(tomllib.loads(config.read_text())["model"])
    assert model != ModelSettings()
    expected = station_et(files[0], model=model)["et"].to_numpy()
    assert pd.read_csv(tmp_path / "et.csv")["et"].to_numpy() == approx(expected, abs=0.001)

    assert "holds a calibration" in cli(*arguments, expect=2).output
    assert config.exists()


def test_a_fluxnet_file_finds_its_station_by_name(shared, weather):
    tower = next((shared / "formats").glob("FLX_ES-LgS*"))
    towers = calibrate(at(weather, "ES-LJu", "ES-LgS"), tower).towers
    assert towers["tower"].tolist() == ["ES-LgS"] * 2
    assert towers["rmse"].max() < 25


def test_a_tower_takes_the_nearest_station_and_its_own_column_names(weather, measured):
    tower = at(measured, "US-SRM")[["date", "et"]].rename(columns={"et": "flux"})
    towers = pd.concat(
        [tower.assign(station=name, lon=-110.8, lat=lat) for name, lat in (("A", 31.8), ("B", 35))]
    )
    result = calibrate(at(weather, *FEW), towers, table=TableSettings(column={"et": "flux"}))
    assert set(result.series["tower"]) == {"A"}
    assert "A from US-SRM" in result.notes[-2] and result.notes[-1].endswith("B.")


def test_faults_name_their_cause(weather, measured):
    with pytest.raises(InputError, match="No tower .* has the name of a station"):
        calibrate(at(weather, *FEW), at(measured, "FR-Pue"))
    with pytest.raises(InputError, match="No month has both"):
        calibrate(at(weather, "FR-Pue").head(24), at(measured, "FR-Pue").tail(24))
    with pytest.raises(InputError, match="too few to test"):
        calibrate(at(weather, "CN-Sw2"), at(measured, "CN-Sw2"), fit=True)
