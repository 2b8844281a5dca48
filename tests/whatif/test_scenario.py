"""`gridet scenario`: a run's months again, in other weather or on other land."""

import shutil

import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from gridet import InputError
from gridet.analysis.zones import zones_on
from gridet.mapping import Run
from gridet.scenario import scenario, scenario_table
from gridet.scenario.land import changing_share


@pytest.fixture(scope="module")
def run(small_run):
    return Run.open(small_run).loaded()


def over_the_sample(values, name="change"):
    """Values that broadcast to (..., 8, 12) pixels of 1°, as a climate model might give them."""
    values = np.broadcast_to(np.float32(values), (*np.shape(values)[:-2], 8, 12))
    axes = {"month": np.arange(1, 13)} if values.ndim == 3 else {}
    axes |= {"y": np.arange(43.5, 36, -1), "x": np.arange(103.5, 115)}
    return xr.DataArray(values, axes, list(axes), name).rio.write_crs(4326)


def region(run, **changes):
    return scenario_table(scenario(run, **changes)).iloc[0]


@pytest.mark.parametrize("nothing", [{}, {"temperature": 0, "rain_factor": 1, "ndvi_change": [0] * 12}])
def test_no_change_gives_the_runs_own_values(run, nothing):
    maps = scenario(run, **nothing)
    np.testing.assert_array_equal(maps["et"], run.dataset["et"])
    np.testing.assert_array_equal(maps["unfamiliar"], run.dataset["unfamiliar"])
    assert abs(maps["et_change"]).max() == 0
    assert scenario_table(maps)["et"].item() == pytest.approx(run.record["summary"]["mean_et"], rel=1e-4)


@settings(max_examples=3)
@given(factors=st.lists(st.floats(0, 0.99), min_size=12, max_size=12))
def test_less_rain_never_raises_et(run, spain, factors):
    for maps in (run, spain):
        drier = scenario(maps, rain_factor=factors)
        assert drier["et_change"].max() <= 0 <= drier["et"].min()
        assert drier["mean_et_change"].max() < 0


def test_each_further_loss_of_rain_lowers_et_in_a_warmer_world_too(run, spain):
    for maps in (run, spain):
        means = [scenario(maps, temperature=2, rain_factor=factor)["mean_et"] for factor in (1, 0.99, 0.7)]
        assert xr.concat(means, "drier").diff("drier").max() < 0


def test_rain_matters_more_in_the_steppe_and_warmth_more_in_spain(run, spain):
    """Budyko: where water limits ET, it follows rain nearly one for one."""
    steppe, wetter = (region(maps, rain_factor=0.9) for maps in (run, spain))
    assert steppe["precip_change"] == pytest.approx(-0.1 * run.record["summary"]["mean_precip"], rel=1e-3)
    assert 1 > steppe["et_change"] / steppe["precip_change"] > 0.6
    assert 0.6 > wetter["et_change"] / wetter["precip_change"] > 0.1
    steppe, wetter = (region(maps, temperature=2) for maps in (run, spain))
    assert 0 < steppe["et_change_percent"] < wetter["et_change_percent"] < 7


def test_greening_raises_et_and_waters_no_more_land(run):
    greener = scenario(run, ndvi_change=0.1)
    assert scenario_table(greener)["et_change"].item() > 5
    dry = (run.dataset["extra_water"].max("time") == 0) & (run.dataset["irrigated"] == 0)
    assert dry.sum() > 100 and greener["mean_extra_water_change"].where(dry).max() < 0.5


def test_irrigation_and_cover_act_only_within_the_polygons(run, hetao):
    cells = zones_on(run.grid, hetao).weights
    outside = np.ones(run.grid.shape, bool)
    outside[cells.row, cells.column] = False
    changes = {}
    for name, change in {
        "dry": {"irrigated": 0},
        "wet": {"irrigated": hetao},
        "lake": {"landcover": "wat"},
    }.items():
        maps = scenario(run, within=hetao, **change)
        assert np.nanmax(abs(maps["et_change"].values[:, outside])) == 0
        changes[name] = scenario_table(maps, hetao).set_index("zone")["et_change"]["Hetao"]
    assert changes["dry"] < -50 and 10 < changes["wet"] < changes["lake"] - 200


def test_cells_within_polygons_change_as_they_do_without(run, hetao):
    everywhere, within = (scenario(run, temperature=3, within=part) for part in (None, hetao))
    share = xr.zeros_like(within["mean_et"]).copy(data=changing_share(hetao, run.grid))
    assert (share > 0).sum() > 5
    for name in ("et_change", "mean_extra_water_change"):
        xr.testing.assert_allclose(within[name], (everywhere[name] * share), atol=0.01)
    expected = everywhere["unfamiliar"].where(share > 0, run.dataset["unfamiliar"])
    np.testing.assert_array_equal(within["unfamiliar"], expected)


def test_a_cover_raster_changes_only_the_cells_that_it_reaches(run):
    forest = over_the_sample(np.ones((8, 12)), "landcover").isel(x=slice(7, None))
    change = scenario(run, landcover=forest, landcover_classes="igbp")["mean_et_change"]
    assert abs(change.where(run.grid.lon < 109.5)).max() < 1e-3
    assert abs(change.where(run.grid.lon > 110.5)).mean() > 1


def test_a_raster_of_changes_acts_like_its_numbers(run, tmp_path):
    cycle = np.linspace(0, 3, 12)
    over_the_sample(cycle[:, None, None], "tas").to_netcdf(tmp_path / "warming.nc")
    from_file, typed = (scenario(run, temperature=given) for given in (tmp_path / "warming.nc", cycle))
    np.testing.assert_allclose(from_file["et"], typed["et"], atol=0.01)

    east = over_the_sample(np.where(np.arange(12) < 7, 1, 0.5)[None])
    change = scenario(run, rain_factor=east)["mean_et_change"]
    assert abs(change.where(run.grid.lon < 108.5)).max() < 0.01
    assert change.where(run.grid.lon > 111).max() < -20


def test_a_strong_change_is_marked(run):
    assert region(run, temperature=0.5)["unfamiliar"] < 0.05 < 0.9 < region(run, temperature=12)["unfamiliar"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rain_factor": 90}, "is 90. Give a factor"),
        ({"rain_factor": "-0.1"}, "is -0.1. Give a factor"),
        ({"rain_factor": "0,9"}, "2 numbers.*points for decimals"),
        ({"temperature": float("nan")}, "is nan"),
        ({"temperature": over_the_sample(np.full((1, 1), 283))}, "283. Give a change in °C"),
        ({"temperature": over_the_sample(np.ones((1, 1))).isel(x=slice(6))}, "covers .*% of the region"),
        ({"temperature": "warmer"}, "warmer"),
        ({"landcover": "forest"}, "nor an IGBP code: ENF"),
        ({"irrigated": 50}, "share from 0 to 1"),
    ],
)
def test_a_wrong_change_is_refused(run, change, message):
    with pytest.raises(InputError, match=message):
        scenario(run, **change)


def test_polygons_elsewhere_are_refused(run, hetao):
    with pytest.raises(InputError, match="cover none of the run's cells"):
        scenario(run, temperature=1, within=hetao.set_geometry(hetao.translate(-60)))


def test_the_command_writes_maps_and_zones_that_join_the_report(cli, small_run, hetao, tmp_path):
    run = shutil.copytree(small_run, tmp_path / "run")
    hetao.to_file(zones := tmp_path / "hetao.geojson")
    said = cli("scenario", run, "--temperature", -1, "--rain-factor", 0.9, "--zones", zones, "--workers", 1)
    assert "relative humidity" in said.output and "Hetao" in said.output
    maps, own = (xr.load_dataset(run / name) for name in ("scenario/scenario.nc", "et.nc"))
    assert maps["et_change"].dims == ("time", "y", "x")
    np.testing.assert_allclose(maps["et"] - maps["et_change"], own["et"], atol=1e-4)
    table = pd.read_csv(run / "scenario/scenario.csv", index_col="zone")
    assert table["et_change"]["region"] == pytest.approx(float(maps["et_change"].mean()) * 12, rel=0.01)
    assert table["et_change"]["region"] < table["et_change"]["Hetao"] + 20 < 20
    cli("report", run)
    assert "With temperature -1 °C and rain ×0.9" in (run / "report.html").read_text(encoding="utf-8")
    assert "./scenario/geotiff/mean_et_change.tif" in (run / "project.qgs").read_text(encoding="utf-8")
