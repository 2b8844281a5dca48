import numpy as np
import pandas as pd
import pytest

from gridet import InputError
from gridet.forecast import LEARNERS, forecast

SCORES = "model,lead,rmse,mse,mae,mape,r,r2,nse,ca,skill,picp,nmpiw,seconds"


@pytest.fixture
def path(make_series, tmp_path):
    make_series().to_csv(tmp_path / "flow.csv", index=False, date_format="%Y-%m")
    return tmp_path / "flow.csv"


def test_the_files_of_a_backtest(path, cli, tmp_path):
    output = cli("forecast", path, "--backtest", "--horizon", 3, "--out", tmp_path / "out").output
    lines = {file.stem: file.read_text().splitlines() for file in (tmp_path / "out").glob("*.csv")}
    assert lines["forecast"][0] == "date,lead,forecast,lower,upper"
    assert [line[:9] for line in lines["forecast"][1:]] == ["2011-01,1", "2011-02,2", "2011-03,3"]
    assert lines["backtest"][0] == "model,date,lead,observed,forecast,lower,upper"
    assert lines["scores"][0].startswith(SCORES)
    assert [line.split(",")[0] for line in lines["scores"][1::3]] == ["default", "climatology", "persistence"]
    assert {file.stem for file in (tmp_path / "out").glob("*.png")} == {
        "forecast",
        "leads",
        "scatter",
        "taylor",
        "violin",
    }
    assert "hybrid kept a weight of" in output


@pytest.mark.parametrize(("kind", "figures"), [("svg", {".svg"}), ("none", set())])
def test_figures_have_a_format_or_are_left_out(make_stack, cli, tmp_path, kind, figures):
    make_stack().to_netcdf(tmp_path / "et.nc")
    cli("forecast", tmp_path / "et.nc", "--horizon", 1, "--figures", kind, "--out", tmp_path / "out")
    assert {file.suffix for file in (tmp_path / "out").glob("forecast.*")} == {
        ".nc",
        ".tif",
        ".qml",
        *figures,
    }


def test_the_paper_protocol_never_writes_a_forecast(path, cli, tmp_path):
    options = [path, "--protocol", "paper", "--model", "vmd-ridge", "--out", tmp_path / "out"]
    assert "cannot make a forecast" in cli("forecast", *options, expect=2).output
    assert "No forecast can reach" in cli("forecast", *options, "--backtest").output
    assert not list((tmp_path / "out").glob("forecast.*"))
    table = pd.read_csv(tmp_path / "out" / "hindcast.csv", index_col="model")
    assert table.loc["vmd-ridge", "hindcast 1"] < 0.7 * table.loc["vmd-ridge", "lead 1"]


def test_stations_are_forecast_each_on_its_own(make_series):
    parts = {"007": make_series(seed=1), "b": make_series(100, seed=2), "new": make_series(20)}
    table = pd.concat([part.assign(station=name) for name, part in parts.items()])
    result = forecast(table, "flow", horizon=2, backtest=True)
    for name in ("007", "b"):
        own = result.forecast.query("station == @name").drop(columns="station").reset_index(drop=True)
        assert own.equals(forecast(parts[name], horizon=2).forecast)
    assert set(result.station_scores["station"]) == {"007", "b"}
    assert result.scores["count"][0] == 24 + 20
    assert "Left out: new" in result.notes[-1]
    assert "station" not in forecast(table, "flow", station="007", horizon=1).forecast


def test_all_stands_for_every_decomposition_and_a_search_reports_its_choice(make_series):
    result = forecast(make_series(40), models="all-ridge", horizon=1, search=True)
    assert result.forecast["model"].nunique() == 9
    assert set(result.search["value"]) <= set(LEARNERS["ridge"].grid["seasonal"])


def test_the_unit_of_a_series_changes_nothing_else(make_series):
    series = make_series()
    small = forecast(series.assign(flow=series["flow"] * 1e-6)).forecast
    assert small["upper"].to_numpy() * 1e6 == pytest.approx(
        forecast(series).forecast["upper"].to_numpy(), rel=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"interval": "lube"}, {"interval": "gpr", "models": "emd-svr"}])
def test_a_constant_series(make_series, options):
    result = forecast(make_series().assign(flow=2.5), backtest=True, **options)
    assert (result.forecast[["forecast", "lower", "upper"]] == 2.5).all(axis=None)


def test_a_month_that_was_never_seen_is_not_forecast(make_series):
    series = make_series()
    result = forecast(series[series["date"].dt.month != 3])
    assert list(result.forecast["forecast"].isna()) == [month == 3 for month in range(1, 13)]
    assert "never has" in result.notes[-1]


def test_an_index_without_its_rain_is_flagged(make_series):
    result = forecast(make_series().rename(columns={"flow": "spi_24"}), "spi_24")
    assert "overlap" in result.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": "2002-06"}, "too short: it has 18 months"),
        ({"origin": "1990-01"}, "up to 1990-01-31"),
        ({"origin": "2030-01"}, "more than a year before"),
        ({"origin": "03/04/2009"}, "not a date"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 99}, "limit of 24 months"),
        ({"level": 90}, "level"),
        ({"models": "emd-lsmt"}, "Did you mean 'emd-lstm'"),
        ({"second": "wmd"}, "unknown decomposition"),
        ({"covariates": "tmax"}, "no values of 'tmax'"),
        ({"station": 7}, "no station '7'"),
        ({"variable": "spi_3"}, "--column precip="),
    ],
)
def test_faults_name_their_fix(path, options, message):
    with pytest.raises(InputError, match=message):
        forecast(path, **{"variable": "flow", **options})


def test_an_uneven_axis_is_refused(make_series):
    series = make_series(6000, "D")
    with pytest.raises(InputError, match="uneven time axis"):
        forecast(series[np.random.default_rng(0).random(len(series)) < 0.25])


def test_a_missing_extra_gives_its_install_command(path, monkeypatch):
    monkeypatch.setattr("gridet.forecast.learners.catalogue.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
        forecast(path, models="emd-lstm")
