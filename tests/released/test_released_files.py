"""What users stored with each release still opens.

Each zip holds a config, its run and a drought fit, as that release wrote them from five of the sample's
series, and what its forest then predicted for its training rows. It is never made again.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gridet
from gridet.balance import balance
from gridet.mapping import Run
from gridet.mapping.regions import DATA


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    shutil.copytree(DATA / "imsyrb", tmp_path / "inputs", dirs_exist_ok=True)
    return tmp_path


def test_a_run_opens_whole(stored):
    run = Run.open(stored / "run")
    assert run.settings.forest.trees == run.forest.tree_count == 4
    assert len(run.training_rows.labels) == run.record["forest"]["rows"]
    xr.testing.assert_equal(run.dataset.compute(), xr.load_dataset(stored / "run/et.nc", decode_coords="all"))
    written = pd.read_csv(stored / "run/stations.csv").select_dtypes("number")
    np.testing.assert_allclose(run.stations[written.columns], written, rtol=1e-6)
    assert len(run.changes) == len(pd.read_csv(stored / "run/changes.csv")) > 0


def test_its_baseline_is_rebuilt_from_its_own_files(stored):
    run = Run.open(stored / "run")
    rebuilt = run.features(names=("precip", "epa", "ndvi"))
    for name in rebuilt.data_vars:
        np.testing.assert_allclose(rebuilt[name], run.dataset[name], atol=0.01, rtol=2**-7)


def test_its_forest_predicts_what_it_did(stored):
    run = Run.open(stored / "run")
    np.testing.assert_allclose(
        run.forest.predict(run.training()[0]), np.load(stored / "predicted.npy"), rtol=1e-6
    )


def test_later_commands_work_on_it(cli, stored):
    run, quiet = stored / "run", ("--figures", "none")
    cli("trend", run, *quiet)
    cli("validate", run, "--folds", 2)
    assert cli("report", run).output.count("Included.") == 2
    cli("extract", run, "--zones", run / "boundary.geojson", "--out", stored / "zones.csv")
    series = pd.read_csv(stored / "zones.csv")["et"]
    np.testing.assert_allclose(series, Run.open(run).dataset["et"].mean(("y", "x")), rtol=0.15, atol=0.5)


def test_its_water_is_accounted_for(stored):
    means = balance(stored / "run", by="landcover").query("period == 'mean'")
    mean_et = np.average(means["et"], weights=means["area_km2"])
    assert mean_et == pytest.approx(Run.open(stored / "run").record["summary"]["mean_et"], rel=1e-3)
    assert ((means["et_lower"] < means["et"]) & (means["et"] < means["et_upper"])).all()


@pytest.mark.slow
def test_the_slower_commands_work_on_it(cli, stored):
    run, quiet = stored / "run", ("--figures", "none")
    cli("explain", run)
    cli("compare", run, "--reference", run / "et.nc", *quiet)
    cli("drought", run, "--scales", 3, *quiet, expect=0 if len(Run.open(run).dataset["time"]) >= 120 else 2)
    cli("decompose", run, *quiet)
    if len(Run.open(run).dataset["time"]) >= 120:
        cli("forecast", run, "--horizon", 1, *quiet)
    assert "Included." in cli("report", run).output


def test_its_config_and_forest_make_the_map_again_in_the_same_folder(stored):
    before = xr.load_dataset(stored / "run/et.nc")
    shutil.copy(stored / "run/forest.npz", stored)
    given, rise = {"saved_forest": stored / "forest.npz"}, 0
    if Run.open(stored / "run").record["format_version"] == 1:
        # Its climate came from its own years alone. Rain now rises above the gauges, by up to 7% here.
        table = pd.read_csv(stored / "inputs/monthly.csv")
        same_record = table[pd.to_datetime(table["date"]).isin(before.indexes["time"])]
        given, rise = given | {"stations": same_record, "model": {"forest_weight": 0}}, 0.035
    after = gridet.simulate(stored / "config.toml", **given)
    np.testing.assert_allclose(after["epa"], before["epa"], rtol=0.03)
    np.testing.assert_allclose(after["precip"], (1 + rise) * before["precip"], rtol=rise + 0.005, atol=0.01)
    assert not ((after["et"] < before["et_lower"]) | (after["et"] > before["et_upper"])).any()
    from_rain = [(maps["et"] - maps["extra_water"]).mean("time") for maps in (after, before)]
    np.testing.assert_allclose(*from_rain, rtol=0.1)


def test_a_drought_fit_gives_its_indices(cli, stored):
    table, fit = stored / "inputs/monthly.csv", stored / "drought/fit.nc"
    said = cli("drought", table, "--fit", fit, "--figures", "none", "--out", stored / "again").output
    maker = xr.load_dataset(fit).attrs["source"]
    assert ("ESI was fitted by" in " ".join(said.split())) == (maker != f"gridet {gridet.__version__}")
    before, after = (pd.read_csv(stored / name / "regional.csv") for name in ("drought", "again"))
    of_et = list(before.filter(regex="^(et|esi_.*)$"))  # these follow today's station model
    pd.testing.assert_frame_equal(after.drop(columns=of_et), before.drop(columns=of_et), atol=2e-3)
    # That model's seasons shift each calendar month against the fit, but wet and dry years must agree.
    then, now = (t[of_et] - t[of_et].groupby(t.index % 12).transform("mean") for t in (before, after))
    assert now.corrwith(then).min() > 0.95
