"""Irrigation, open water, and what the forest may do to the physics."""

import numpy as np
import pandas as pd
import pyet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gridet import InputError
from gridet.analysis.calibration.growing import bundled_rows
from gridet.forest import Forest, ForestSettings, train_forest
from gridet.physics import Forcing, ModelSettings, Surface, TowerForest, actual_et, open_water_evaporation
from gridet.physics.fitted import FITTED
from gridet.physics.greenness import green_cover
from gridet.physics.model import fit_and_step
from gridet.physics.surface import cover_shares
from gridet.physics.tower_forest import EARLIER_FEATURES, bundled_forest, load_forest
from gridet.stations import station_et
from gridet.variables import COVERS


def run(weather, covers, peak=0.7, irrigated=np.nan, elevation=500, desert=0, **settings):
    shape = weather["ee"].shape
    ndvi = 0.12 + (peak - 0.12) * weather["ee"] / weather["ee"].max()
    forcing = Forcing(*(weather[name] for name in Forcing._fields[:4]), ndvi)
    if isinstance(covers[0], str):
        covers = cover_shares(np.array([*map(COVERS.index, covers)]))
    static = (np.broadcast_to(np.float32(values), shape[1]) for values in (elevation, irrigated))
    surface = Surface(covers, *static, open_water=1.1 * weather["epa"], desert=np.float32(desert))
    return fit_and_step(weather["months"], forcing, surface, ModelSettings(**settings))


@given(st.integers(0, 10_000), st.sampled_from([1, 3, 20]))
def test_on_any_land_less_rain_never_raises_et_and_the_water_balance_holds(climate, seed, years):
    rng = np.random.default_rng(seed)
    weather = climate(rain=np.geomspace(20, 3000, 40), years=years, seed=seed)
    weather["precip"] = np.roll(weather["precip"], rng.integers(12), axis=0)
    land = {"covers": rng.dirichlet(np.full(17, 0.1), 40).T, "peak": rng.uniform(0.15, 0.9, 40)}
    land["irrigated"] = rng.choice([np.nan, np.nan, 0, 0.4, 1], 40)
    land["desert"] = rng.choice([0, 0.5, 1], 40)
    usual, drier = (run(weather | {"precip": share * weather["precip"]}, **land) for share in (1, 0.9))
    assert (drier.actual.et.mean(axis=0) <= usual.actual.et.mean(axis=0) + 1e-3).all()
    (et, _, extra), other = usual.actual, usual.other
    assert ((et - extra).mean(axis=0) <= weather["precip"].mean(axis=0) + 1e-3).all()
    assert (et <= weather["epa"] * (1 + 0.1 * land["covers"][-1]) + 1e-3).all()
    assert (
        (other.lower <= extra + 1e-4).all() and (extra <= other.upper + 1e-4).all() and other.lower.min() >= 0
    )


def test_what_is_declared_overrides_what_greenness_suggests(climate):
    weather = climate(rain=[150] * 4, variation=0, years=30)
    result = run(weather, ["CRO"] * 4, irrigated=[0, 0.5, 1, np.nan])
    none, half, whole, inferred = result.actual.extra_water.mean(axis=0)
    assert none == 0 and half == approx(whole / 2) and 0.7 * whole < inferred < whole
    assert result.other.irrigated[-1] == approx([0, 0.5, 1, inferred / whole], abs=0.01)
    widths = (result.other.upper - result.other.lower).mean(axis=0)
    assert widths[3] > widths[2] > widths[0] == 0


def test_land_cover_is_evidence_of_irrigation_but_no_gate(climate):
    crops, grass, woods = run(
        climate(rain=[100] * 3, years=30, variation=0), ["CRO", "GRA", "ENF"]
    ).other.irrigated[-1]
    assert crops > grass > woods > 0.1


def test_in_a_desert_what_is_as_green_as_a_crop_is_watered_whatever_its_class(climate):
    weather, land = climate(rain=[180] * 4, years=2, variation=0), {"covers": ["CRO", "GRA", "BSV", "GRA"]}
    land["peak"] = np.array([0.6, 0.6, 0.6, 0.25])
    crops, grass, barren, steppe = run(weather, **land, desert=1).other.irrigated[-1]
    assert min(crops, grass, barren) > 0.9 and steppe == 0
    assert run(weather, **land).other.irrigated[-1, 1] < 0.5


def test_crops_that_are_green_in_winter_alone_make_no_oasis(climate):
    weather = climate(rain=[300], years=30, variation=0)
    winter = np.roll(weather["ee"], 6, axis=0) / weather["ee"].max()
    forcing = Forcing(
        25 * winter / winter.mean(), *(weather[name] for name in Forcing._fields[1:4]), 0.6 * winter
    )
    surface = Surface.unknown(1)._replace(desert=np.ones(1))
    actual = fit_and_step(weather["months"], forcing, surface, ModelSettings()).actual
    assert actual.extra_water.sum() < 0.05 * actual.et.sum()


def test_watered_cover_in_a_desert_comes_near_reference_et(shared):
    days = pd.read_csv(shared / "daily/maricopa.csv").assign(ndvi=0.8, cover="CRO", irrigated=1)
    table = station_et(days.assign(lon=-114.6, lat=32.7))  # on the lower Colorado
    assert 0.85 < table["et"].sum() / table["eto"].sum() < 1.15


def test_a_wetland_needs_no_declaration_and_is_not_called_irrigated(climate):
    result = run(climate(rain=[200] * 2, variation=0), ["WET", "CRO"], irrigated=[0, 1])
    marsh, field = result.actual.et.mean(axis=0)
    assert marsh > field and result.other.irrigated[-1].tolist() == [0, 1]


def test_open_water_counts_for_its_share(climate):
    weather, classes = climate(rain=[300] * 3, variation=0), cover_shares(np.array([9, 16]))
    land, mixed, lake = run(weather, classes @ [[1, 0.7, 0], [0, 0.3, 1]], peak=0.3).actual.et.T
    assert lake == approx(1.1 * weather["epa"][:, 0]) and mixed == approx(0.7 * land + 0.3 * lake, rel=1e-4)


def test_open_water_is_penmans_as_pyet_has_it(shared):
    days = pd.read_csv(shared / "lake/mead.csv", parse_dates=["date"], index_col="date")["2011-04":"2011-10"]
    weather = {
        name: days[name].to_numpy() for name in ("tmean", "vapour_pressure", "radiation", "lat", "elevation")
    }
    ours = open_water_evaporation(
        **weather, wind2=2, pressure=970, day_of_year=days.index.day_of_year.to_numpy()
    )
    given = {"rs": days["radiation"], "ea": days["vapour_pressure"] / 10, "pressure": 97, "elevation": 375}
    theirs = pyet.penman(days["tmean"], 2, **given, lat=np.radians(36.08), aw=1.313, bw=1.381, albedo=0.08)
    assert ours == approx(theirs.to_numpy(), rel=0.02)


def test_lake_mead_needs_no_rain_and_loses_what_was_measured(shared):
    table = station_et(shared / "lake/mead.csv")
    assert 1830 < 12 * table["et"].mean() < 2290  # USGS Scientific Investigations Report 2006-5252


def test_the_watered_rate_agrees_with_crop_sites_that_it_never_saw(shared):
    days = pd.read_csv(shared / "irrigated/clear_days.csv")
    bare, green = FITTED["watered"]["bare"], FITTED["watered"]["green"]
    days["modelled"] = (bare + (green - bare) * green_cover(days["ndvi"])) * days["eto"]
    totals = days.groupby(pd.cut(days["ndvi"], [0, 0.3, 0.5, 0.7, 1]))[["modelled", "et_closed"]].sum()
    # Their reference ET comes from a grid that runs high over irrigated land.
    assert (totals["modelled"] / totals["et_closed"]).between(1, 1.3).all()


def test_the_forest_fades_out_where_no_tower_is_alike(climate):
    weather, places = (
        climate(rain=[500] * 3, variation=0),
        {"covers": ["DBF"] * 3, "elevation": [500, 4500, 7000]},
    )
    corrected, physics = (run(weather, **places, forest_weight=weight).actual.et for weight in (1, 0))
    alike, rare, unlike = np.abs(corrected - physics).mean(axis=0)
    assert alike > 1 and alike > rare and unlike == 0


def test_a_forest_with_earlier_features_still_corrects_the_physics(climate, tmp_path):
    rows = bundled_rows()
    plain = train_forest(rows.features[list(EARLIER_FEATURES)], 0 * rows.labels - 2, ForestSettings(trees=1))
    TowerForest(plain.trees, plain.feature_names, bundled_forest().sites).save(tmp_path / "forest.npz")
    weather = climate(rain=[500], variation=0)
    surface = Surface.unknown(1)._replace(cover=cover_shares(np.array([9])), elevation=np.full(1, 500))
    corrected, physics = (
        actual_et(
            **weather, surface=surface, settings=settings, forest=load_forest(tmp_path / "forest.npz")
        ).et
        for settings in (ModelSettings(), ModelSettings(forest_weight=0))
    )
    assert (corrected - physics)[6::12] == approx(-2, abs=0.05)


def test_a_fit_stored_without_base_energy_has_none():
    stored = ModelSettings().model_dump(exclude={"base_energy"})
    assert ModelSettings.parse(stored).base_energy == 0 < ModelSettings.parse({"w": 3}).base_energy


def test_a_tower_forest_is_stored_with_its_sites(tmp_path):
    forest = bundled_forest().first_trees(2)
    forest.save(tmp_path / "forest.npz")
    again = load_forest(tmp_path / "forest.npz")
    assert isinstance(again, TowerForest) and (again.sites == forest.sites).all()
    Forest.save(forest, tmp_path / "bare.npz")
    with pytest.raises(InputError, match="bare.npz is damaged"):
        load_forest(tmp_path / "bare.npz")
