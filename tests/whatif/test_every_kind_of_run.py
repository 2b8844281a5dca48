"""Scenarios and attributions of runs from other weather, models and releases."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import linregress

import gridet
from gridet import InputError
from gridet.attribution import attribute, attribution_table
from gridet.mapping import Run
from gridet.scenario import scenario

SMALL = {"region": "imsyrb", "resolution": 50000}


def check(run):
    own = Run.of(run).dataset["et"]
    np.testing.assert_array_equal(scenario(run)["et"], own)
    drier = scenario(run, rain_factor=0.9)
    assert drier["et_change"].max() <= 0 and -35 < drier["mean_et_change"].mean() < -10
    parts = attribution_table(attribute(run)).set_index("driver")["trend"]
    # The paper's forest damps the trend of its equations, which are what the drivers explain.
    years = Run.of(run).features(names=("model_et",))["model_et"].mean(("y", "x")).groupby("time.year").sum()
    explained = parts.drop(["interaction", "total"]).sum()
    assert parts["vegetation"] == 0 and explained == pytest.approx(
        linregress(years["year"], years).slope, rel=0.2
    )


@pytest.mark.parametrize("release", [pytest.param("0.1.0", marks=pytest.mark.slow), "0.2.0"])
def test_a_run_of_an_earlier_release(release, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / f"{release}.zip", tmp_path)
    check(tmp_path / "run")


@pytest.mark.slow
def test_the_papers_run():
    paper = SMALL | {"preset": "paper", "forest": {"trees": 10}, "years": "2009-2018"}
    run = gridet.simulate(**paper, model={"beta_period": "long-term"}, baseline="1982-2000")
    assert scenario(run, rain_factor=0.9)["mean_et_change"].max() < 0
    check(run := gridet.simulate(**paper))
    with pytest.raises(InputError, match="without --preset paper"):
        scenario(run, ndvi_change=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("stations", [None, "stations.csv"])
def test_a_run_from_gridded_weather(shared, stations):
    given = {"stations": shared / "imsyrb" / stations} if stations else {}
    check(gridet.simulate(**SMALL, **given, weather=shared / "imsyrb/gldas_2012_2022.nc", years="2013-2020"))
