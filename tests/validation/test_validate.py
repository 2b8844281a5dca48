import numpy as np
import pandas as pd
import pytest

import gridet
from gridet import InputError
from gridet.forest import train_forest
from gridet.mapping import Run
from gridet.validation import imitation, validate
from gridet.validation.balance import water_balance
from gridet.validation.holdout import hold_out_stations


def spain(shared, folder, **settings):
    files = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    gridet.simulate(
        **{key: shared / "spain" / name for key, name in files.items()},
        out=folder,
        resolution=25000,
        **settings,
    )
    return folder


def test_the_command_says_which_score_to_believe(cli, tmp_path, monkeypatch):
    small = {"region": "imsyrb", "resolution": 50000, "years": "2011-2018", "out": tmp_path / "run"}
    gridet.simulate(**small, preset="paper", forest={"trees": 8, "max_features": 6})
    monkeypatch.setattr(imitation, "CURVES", {"max_depth": (1, 10), "trees": (1, 5)})
    output = cli("validate", small["out"], "--folds", 2, "--curves", "--out", tmp_path).output
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="method")["rmse"]
    assert scores["forest, random split"] < 0.7 * scores["forest, stations held out"]
    assert f"Believe the first row, {scores.iloc[0]:.1f} mm" in output
    curves = pd.read_csv(tmp_path / "curves.csv", index_col=["setting", "value"])["rmse"]
    assert curves["max_depth", 1] > 1.5 * curves["max_depth", 10]
    assert (tmp_path / "held_out.png").exists() and (tmp_path / "curves.png").exists()


def test_a_held_out_station_has_no_say_in_its_own_estimate(small_run):
    estimates = []
    for factor in (1, 3):
        run = Run.open(small_run)
        network = run.baseline.weather
        for name in ("precip", "et", "tmean"):
            network.values[name][:, network.names == "C210"] *= factor
        estimates.append(hold_out_stations(run, 2).months().set_index("station").loc["C210"])
    for name in ("forest", "model_et", "idw_et", "gridding_error"):
        np.testing.assert_array_equal(estimates[0][name], estimates[1][name])


def test_estimates_are_scored_only_where_nothing_was_measured(small_run):
    run = Run.open(small_run)
    run.changes.loc[-1] = {"station": "C210", "variable": "precip", "action": "estimated"}
    tables = validate(run, folds=2)
    assert len(tables["stations"]) == 13 and "C210" not in set(tables["held_out"]["station"])
    scores = tables["interpolation"].set_index("variable")
    assert set(scores.index[scores["estimated"]]) == {"rh", "wind", "pressure", "radiation"}
    assert scores["months"][["precip", "rh"]].tolist() == [13 * 96, 14 * 96]


def test_runoff_as_depth_or_discharge_gives_one_balance(small_run, tmp_path):
    run = Run.open(small_run)
    (tmp_path / "years.csv").write_text("Year;Runoff (mm)\n2013;21,0\n2014;21,0\n2030;5\n")
    months = pd.period_range("2013-01", "2015-06", freq="M")
    # 100 m3/s for a year is 21.0 mm over 150,200 km2.
    pd.DataFrame({"date": months, "Q": 100.0}).to_csv(tmp_path / "months.csv", index=False)
    depth = water_balance(run, tmp_path / "years.csv")
    flow = water_balance(
        run, tmp_path / "months.csv", settings=gridet.stations.TableSettings(column={"discharge": "Q"})
    )
    pd.testing.assert_frame_equal(depth, flow, atol=0.05, check_dtype=False)
    assert depth["year"].tolist() == [2013, 2014]
    assert depth["et"][0] == pytest.approx(run.record["summary"]["annual_et"]["2013"], rel=0.01)
    assert depth["error"][0] == pytest.approx(depth["et"][0] - depth["precip"][0] + 21)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,flow\n2013,5\n", "no column `runoff`"),
        ("year,discharge (cfs)\n2013,5\n", "is in cfs"),
        ("year,runoff\n2013,5\n2013,6\n", "one gauge"),
        ("year,runoff\n2013,3150000000\n", "depth in mm"),
        ("year,runoff\n1950,5\n", "no whole year"),
    ],
)
def test_runoff_that_cannot_be_used_is_refused(small_run, tmp_path, text, message):
    (tmp_path / "gauge.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        water_balance(Run.open(small_run), tmp_path / "gauge.csv")


def test_a_borrowed_forest_is_the_one_that_is_scored():
    paper = {"region": "imsyrb", "resolution": 50000, "preset": "paper", "forest": {"trees": 4}}
    own = Run.of(gridet.simulate(**paper))
    rows = own.training_rows
    halved = train_forest(rows.features, rows.labels / 2, own.settings.forest, 0)
    maps = gridet.simulate(**paper, saved_forest=halved)
    scores = validate(maps, folds=2)["scores"].set_index("method")["bias"]
    assert (scores[["forest, stations held out", "forest, random split"]] < -10).all()
    assert abs(scores["station model on interpolated weather"]) < 3


@pytest.mark.slow
def test_on_spain_the_default_features_beat_the_papers(shared, tmp_path):
    labels = {"method": "bc2021", "beta_period": "yearly"}
    ours = validate(spain(shared, tmp_path / "ours", model=labels))["scores"]
    paper = validate(spain(shared, tmp_path / "paper", preset="paper", forest={"trees": 30}))["scores"]
    assert ours["rmse"][0] < 0.9 * paper["rmse"][0]
    assert ours["rmse"][0] < ours["rmse"][2]
    assert 0.85 <= ours["coverage"][0] <= 0.95
