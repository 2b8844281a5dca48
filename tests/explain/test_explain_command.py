import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rioxarray
import xarray as xr

from gridet.explain import explain_run, imitation
from gridet.mapping import Run
from gridet.physics.tower_forest import FEATURES


@pytest.fixture(scope="module")
def explained(small_run, cli, tmp_path_factory):
    """A run, with the command's results inside it, and what the command said."""
    folder = shutil.copytree(small_run, tmp_path_factory.mktemp("explain") / "run")
    return folder, " ".join(cli("explain", folder, "--months", 12, "--sample", 100).output.split())


@pytest.fixture(scope="module")
def paper_run(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "config.toml").write_text('preset = "paper"\n[forest]\ntrees = 6\n')
    options = ("--region", "imsyrb", "--years", "2017-2018", "--resolution", 40_000)
    cli("simulate", "--config", folder / "config.toml", *options, "--out", folder / "run")
    return Run.open(folder / "run")


def test_shap_csv_adds_up_to_the_forests_prediction_on_every_training_row(explained):
    run, table = (
        Run.open(explained[0]),
        pd.read_csv(explained[0] / "explain" / "shap.csv", dtype={"station": str}),
    )
    total = table["base"] + table.filter(like="shap_").sum(axis=1)
    np.testing.assert_allclose(total, run.forest.predict(run.training()[0]), rtol=0, atol=1e-3)


def test_the_default_model_is_told_in_terms_of_weather_and_vegetation(explained):
    folder, said = explained[0] / "explain", explained[1]
    shares = pd.read_csv(folder / "drivers.csv", index_col="driver")["share"]
    assert shares[["rain", "temperature", "vegetation"]].min() > 0.05 and "derived" not in shares
    features = pd.read_csv(folder / "features.csv", index_col=["model", "feature"])
    assert set(features.loc["imitation"].loc[["precip", "precip_last", "tmean"], "direction"]) == {"rises"}
    assert set(features.loc["forest"].index) == set(FEATURES)
    fidelity = json.loads((folder / "explain.json").read_text())["fidelity"]
    assert 0 < fidelity["r2_cell_anomaly"] < fidelity["r2_anomaly"] < fidelity["r2"] < 1
    assert fidelity["r2"] > 0.9
    assert f"R² of {fidelity['r2']:.2f}" in said and "the model, not nature" in said
    assert "no credit: wind" in said
    assert {path.stem for path in folder.glob("*.png")} >= {
        "ranking",
        "beeswarm",
        "dependence",
        "main_effects",
    }


def test_maps_lie_on_the_runs_grid_and_add_up_to_its_et(explained):
    folder, run = explained[0] / "explain", Run.open(explained[0])
    with (
        xr.open_dataset(folder / "drivers.nc") as maps,
        rioxarray.open_rasterio(folder / "leading_driver.tif") as tif,
    ):
        mapped = run.dataset["et"].sel(time=pd.to_datetime(maps.attrs["months"].split())).mean("time").values
        total = maps.attrs["base_value"] + maps["contribution"].sum("driver", skipna=False).values
        np.testing.assert_array_equal(np.isfinite(total), run.grid.inside)
        assert np.nanmean(np.abs(total - mapped)) < 0.3 * np.nanstd(mapped)
        assert tif.rio.transform() == run.grid.transform
        inside = run.grid.inside
        warmth = maps.sel(driver="temperature").mean()
        assert 0 < warmth["anomaly_strength"] < warmth["strength"] / 2  # most of its effect is the seasons
        np.testing.assert_array_equal(tif.values[0][inside], maps["strength"].values.argmax(axis=0)[inside])


def test_the_imitation_finds_a_planted_effect_of_past_rain(small_run):
    run = Run.open(small_run)
    run.dataset["et"] = run.dataset["precip"].shift(time=2).rolling(time=2).mean()
    found = imitation.imitate(run)
    sizes = np.abs(found.forest.shap_values(found.rows[::20])).mean(axis=0)
    assert found.forest.feature_names[sizes.argmax()] == "precip_recent"
    assert found.fidelity["r2"] > 0.95


def test_an_unlearnable_map_shows_in_the_fidelity(small_run):
    run = Run.open(small_run)
    noise = xr.DataArray(np.random.default_rng(0).normal(size=run.dataset.sizes["time"]), dims="time")
    run.dataset["et"] = run.dataset["et"] * 0 + noise
    assert imitation.imitate(run).fidelity["r2"] < 0.1


def test_the_papers_forest_is_explained_itself_whatever_the_workers(paper_run):
    one, two = (explain_run(paper_run, workers=workers) for workers in (1, 2))
    assert one.fidelity is None and set(one.features["model"]) == {"forest"}
    xr.testing.assert_identical(one.maps, two.maps)
    total = one.maps.attrs["base_value"] + one.maps["contribution"].sum("driver", skipna=False)
    np.testing.assert_allclose(total, paper_run.dataset["et"].mean("time"), rtol=2**-10)  # as stored
    assert "2 of the 6 trees" in " ".join(explain_run(paper_run, months=1, map_trees=2).notes)


def test_one_year_of_a_few_cells_still_gets_a_ranking(cli, tmp_path):
    cli("simulate", "--region", "imsyrb", "--years", 2018, "--resolution", 200_000, "--out", tmp_path)
    explained = explain_run(tmp_path)
    assert explained.drivers["share"].sum() == pytest.approx(1)
    assert np.isfinite(list(explained.fidelity.values())).all()


@pytest.mark.slow
def test_a_cluster_gives_the_same_maps(small_run):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = explain_run(small_run, months=12, scheduler=cluster.scheduler_address)
    xr.testing.assert_identical(remote.maps, explain_run(small_run, months=12).maps)


def test_a_damaged_forest_or_a_folder_that_is_no_run_is_refused(small_run, cli, tmp_path):
    assert "not a finished run" in cli("explain", tmp_path, expect=2).output
    folder = shutil.copytree(small_run, tmp_path / "run")
    (folder / "forest.npz").write_bytes((folder / "forest.npz").read_bytes()[:-200])
    assert "forest.npz is damaged" in cli("explain", folder, expect=2).output
    assert not (folder / "explain").exists()
