import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gridet import InputError
from gridet.forecast import forecast
from gridet.forecast.reading import cells
from gridet.parallel import execution


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(cells, "TILE_VALUES", 900)


def outputs(source):
    result = forecast(source, backtest=True, horizon=3)
    return result.forecast, result.skill, result.scores.drop(columns="seconds")


def assert_same(first, second):
    assert first[0].identical(second[0]) and first[1].identical(second[1]) and first[2].equals(second[2])


def test_chunks_and_workers_change_no_bit(make_stack, small_tiles):
    stack = make_stack()
    with execution(workers=1):
        expected = outputs(stack)
    with execution(workers=3):
        assert_same(outputs(stack.chunk(time=7, lat=3, lon=2)), expected)


@pytest.mark.slow
def test_a_cluster_changes_no_bit(make_stack, small_tiles, tmp_path):
    from distributed import LocalCluster

    make_stack().to_netcdf(tmp_path / "et.nc")
    expected = outputs(tmp_path / "et.nc")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as cluster, execution(scheduler=cluster.scheduler_address):
        assert_same(outputs(tmp_path / "et.nc"), expected)


def test_each_cell_gets_its_own_forecast_and_skill(make_stack, small_tiles):
    stack = make_stack(240, memory=0.8) * (1 + np.arange(20).reshape(4, 5))
    stack[:, 0, 0], stack[:, 3, 4], stack[30:, 2, 2] = np.nan, 7.0, np.nan
    result = forecast(stack.rename("et"), backtest=True, horizon=2)
    first = result.forecast.isel(time=0)
    assert first["time"] == pd.Timestamp("2021-01-01")
    assert np.argwhere(first["forecast"].isnull().values).tolist() == [[0, 0], [2, 2]]
    assert [float(first[name][3, 4]) for name in ("lower", "forecast", "upper")] == [7, 7, 7]
    assert (first["forecast"] / (1 + np.arange(20).reshape(4, 5)))[1].to_numpy() == pytest.approx(10, abs=3)
    assert "1 cells have fewer than 36 values" in result.notes[0]
    rmse = result.skill["rmse"].sel(model="persistence", lead=1)
    assert float(rmse[1, 3]) == pytest.approx(
        float(np.sqrt((stack[191:, 1, 3].diff("time") ** 2).mean())), rel=1e-5
    )
    pooled = result.scores.set_index(["model", "lead"])
    assert pooled.loc[("persistence", 1), "rmse"] == pytest.approx(float(np.sqrt((rmse**2).mean())), rel=1e-5)
    assert float(result.skill["skill"].sel(model="default", lead=1).median()) == pytest.approx(0.4, abs=0.08)


def test_copies_of_a_cell_do_not_narrow_its_interval(make_stack):
    stack = make_stack(60, shape=(3, 4))
    copies = stack.copy(data=np.broadcast_to(stack[:, :1, :1], stack.shape))
    by_cell = forecast(copies, models="climatology", horizon=2).forecast.isel(y=0, x=0)
    alone = forecast(stack[:, 0, 0].to_series(), models="climatology", horizon=2).forecast
    for bound in ("lower", "upper"):
        assert by_cell[bound].to_numpy() == pytest.approx(alone[bound].to_numpy(), abs=0.02)


def test_cells_forecast_spi_as_stations_do(make_stack):
    rain = make_stack(180, shape=(2, 2), name="precip") ** 2
    options = {"models": "climatology", "horizon": 3}
    by_cell = forecast(rain, "spi_9", **options).forecast["forecast"][:, 1, 0]
    by_station = forecast(rain[:, 1, 0].to_series(), "spi_9", **options).forecast["forecast"]
    assert by_cell.to_numpy() == pytest.approx(by_station.to_numpy(), abs=1e-4)


def test_a_covariate_that_leads_the_series_is_used(make_stack):
    driver = make_stack(121, memory=0, name="tmean")
    dataset = xr.merge([driver.shift(time=1).rename("et"), driver]).isel(time=slice(1, None))
    dataset["tmean"][:, 0, 0] = np.nan
    result = forecast(dataset, "et", covariates="tmean", backtest=True, horizon=1)
    assert result.scores["skill"][0] > 0.5
    assert result.forecast["forecast"].notnull().all()


def test_daily_maps_with_missing_days(make_stack):
    stack = make_stack(700, "D", shape=(2, 2), name="eto").drop_isel(time=[5, 6, 300])
    result = forecast(stack, horizon=3, models=["ridge", "persistence"]).forecast
    assert list(result["time"].dt.strftime("%m-%d")) == ["12-02", "12-03", "12-04"]
    assert (result["forecast"].sel(model="persistence").to_numpy() == stack[-1].to_numpy()).all()


def test_an_origin_before_the_rain_is_refused(make_stack):
    with pytest.raises(InputError, match="no values up to --origin"):
        forecast(make_stack(name="precip"), "spi_3", origin="1990")


def test_unscaled_ndvi_is_refused(make_stack):
    with pytest.raises(InputError, match="--scale 0.0001"):
        forecast(make_stack(name="ndvi") * 500, "ndvi")


@pytest.mark.slow
def test_a_run_is_forecast_on_its_own_grid(small_run, cli, tmp_path):
    cli("forecast", small_run, "--horizon", 2, "--backtest", "--out", tmp_path)
    with (
        xr.open_dataset(tmp_path / "forecast.nc", decode_coords="all") as result,
        xr.open_dataset(small_run / "et.nc", decode_coords="all") as run,
    ):
        assert result.rio.crs == run.rio.crs and result.rio.transform() == run.rio.transform()
        inside = run["et"][0].notnull().to_numpy()
        lower, middle, upper = (result[name].to_numpy()[:, inside] for name in ("lower", "forecast", "upper"))
        assert ((lower >= 0) & (lower <= middle) & (middle <= upper)).all()
        assert result["forecast"].notnull().sum() == 2 * inside.sum()
    assert {"skill.nc", "skill.tif", "skill.png", "scores.csv"} <= {path.name for path in tmp_path.iterdir()}
