import numpy as np
import pandas as pd
import pytest

from gridet.physics import ModelSettings
from gridet.publishing import publish_file
from gridet.stations import station_et


@pytest.fixture
def run(cli, tmp_path):
    def run_stations(*arguments):
        output = cli("stations", *arguments, "--out", tmp_path / "out.csv").output
        return pd.read_csv(tmp_path / "out.csv", dtype={"station": str}), output

    return run_stations


def test_the_command_writes_what_the_function_returns_and_the_changes(run, shared, tmp_path):
    source = shared / "imsyrb" / "stations.csv"
    table, output = run(source, "--preset", "paper", "--years", "2004-2016")
    expected = station_et(source, model=ModelSettings.paper(), years=(2004, 2016))
    assert list(table.columns) == list(expected.columns) and table["date"].agg(["min", "max"]).tolist() == [
        "2004-01",
        "2016-12",
    ]
    np.testing.assert_allclose(
        table[["eto", "epa", "ee", "beta_c", "et"]], expected[["eto", "epa", "ee", "beta_c", "et"]], atol=1e-3
    )
    assert (table.groupby(["station", table["date"].str[:4]])["beta_c"].nunique() == 1).all()
    changes = pd.read_csv(tmp_path / "out-changes.csv")
    assert (changes["old"] > 3000).sum() == 11 and changes["date"].dropna().max() <= "2016-12"
    assert "Wind is estimated" in output


def test_the_model_options_and_a_config_take_effect(run, shared, tmp_path):
    source, config = shared / "imsyrb" / "stations.csv", tmp_path / "config.toml"
    yearly, _ = run(source, "--preset", "paper")
    assert run(source, "--preset", "paper", "--w", 3.5)[0]["et"].mean() > yearly["et"].mean()
    config.write_text(f"stations = '{source}'\npreset = 'paper'\n[model]\nbeta_period = 'long-term'\n")
    assert (run("--config", config)[0].groupby("station")["beta_c"].nunique() == 1).all()


def test_ndvi_comes_from_a_raster(run, shared):
    source = shared / "imsyrb" / "stations.csv"
    table, _ = run(source, "--ndvi", shared / "imsyrb" / "ndvi.nc")
    by_month = table.groupby(table["date"].str[5:])["ndvi"].mean()
    assert by_month["08"] > by_month["01"] + 0.1
    assert not np.allclose(table["et"], run(source)[0]["et"], atol=0.5)


def test_rain_alone_gives_checked_rain_and_says_what_is_missing(run, de_bilt, tmp_path):
    de_bilt.loc["1990", ["date", "precip"]].assign(station="=A1").to_csv(tmp_path / "rain.csv", index=False)
    table, output = run(tmp_path / "rain.csv", "--lon", 5, "--lat", 52, "--elevation", 2)
    assert list(table.columns) == ["station", "date", "lon", "lat", "elevation", "precip"]
    assert table["station"].iloc[0] == "'=A1" and "no eto" in output


def test_its_own_output_reads_back_to_the_same_et(run, shared, tmp_path):
    first, _ = run(shared / "spain" / "stations.csv")
    again, _ = run((tmp_path / "out.csv").rename(tmp_path / "first.csv"))
    np.testing.assert_allclose(again[["eto", "et"]], first[["eto", "et"]], atol=0.01)


@pytest.mark.parametrize(
    ("options", "message"), [(["--daily"], "one row a month"), (["--years", "1950-1960"], "2003 to 2021")]
)
def test_a_refusal_leaves_the_earlier_result(cli, shared, tmp_path, options, message):
    out = tmp_path / "out.csv"
    with publish_file(out, command="stations") as partial:
        partial.write_text("earlier")
    assert (
        message
        in cli("stations", shared / "imsyrb" / "stations.csv", "--out", out, *options, expect=2).output
    )
    assert [path.read_text() for path in tmp_path.iterdir() if path.is_file()] == ["earlier"]


def test_rain_that_was_filled_or_is_a_reanalysis_stays_so_when_read_again(run, shared, tmp_path):
    first, _ = run(shared / "spain" / "stations.csv")
    again, _ = run((tmp_path / "out.csv").rename(tmp_path / "first.csv"))
    assert first["filled"].sum() > 200 and again["filled"].equals(first["filled"])
    assert (station_et(shared.parent / "cases/power-header/monthly.csv")["reanalysis"] == 1).all()


def test_a_power_download_needs_no_option(shared):
    monthly, daily = (
        station_et(shared.parent / f"cases/power-header/{step}.csv") for step in ("monthly", "daily")
    )
    assert monthly["precip"][0] == pytest.approx(62.0) and daily["radiation"][0] == pytest.approx(
        10.98, abs=0.01
    )


def test_rain_that_rises_gently_is_no_running_total(run, shared):
    names = ("date=Data Medicao", "precip=PRECIPITACAO TOTAL, MENSAL (AUT)(mm)")
    table, _ = run(
        shared.parent / "cases/inmet-two-brackets/dados_A999_M.csv", *(f"--column={name}" for name in names)
    )
    assert table.iloc[0][["precip", "lon", "lat", "elevation"]].tolist() == [100.2, -49.2, -27.1, 20.5]
