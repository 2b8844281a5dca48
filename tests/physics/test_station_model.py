"""What the default model promises, whatever its parameters are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gridet.physics import (
    Forcing,
    ModelSettings,
    Surface,
    actual_et,
    bc2021,
    model_error,
    seasonal_ndvi,
    soil,
)
from gridet.physics.model import fit_and_step, step_from
from gridet.physics.surface import cover_shares
from gridet.variables import COVERS

DEFAULT = ModelSettings()


def run(weather, ndvi=None, settings=DEFAULT, covers=()):
    shares = cover_shares(np.array([*map(COVERS.index, covers)]))
    surface = Surface.unknown(len(covers))._replace(cover=shares) if covers else None
    return actual_et(**weather, ndvi=ndvi, settings=settings, surface=surface)


def static(weather, high, low=0.1):
    climate = {name: weather[name] for name in ("months", "tmean", "precip", "epa")}
    return seasonal_ndvi(**climate, low=low if low is None else np.array(low), high=np.array(high))


def yearly(values):
    return values.reshape(-1, 12, values.shape[1]).sum(axis=1)


def part(weather, months=np.s_[:], places=np.s_[:]):
    return {
        name: field[months] if name == "months" else field[months, places] for name, field in weather.items()
    }


@given(st.integers(0, 10_000), st.integers(1, 4), st.sampled_from([np.float32, np.float64]))
def test_limits_and_water_balance_hold_for_any_weather_and_parameters(climate, seed, years, dtype):
    rng = np.random.default_rng(seed)
    weather = climate(rain=[0, 5, 80, 300, 900, 9000], years=years, variation=1.5, seed=seed)
    shape = weather["ee"].shape
    weather["ee"] *= rng.choice([0, 0.5, 1], shape)
    weather["epa"] = weather["ee"] + rng.choice([0, 30, 250], shape)
    weather |= {name: weather[name].astype(dtype) for name in ("precip", "ee", "epa", "tmean")}
    numbers = [name for name, value in DEFAULT if isinstance(value, float)]
    settings = ModelSettings(**{name: rng.uniform(*ModelSettings.limits(name)) for name in numbers})
    et, beta_c, extra = run(weather, rng.uniform(-0.2, rng.random(), shape), settings)
    assert (et >= 0).all() and (et <= weather["epa"]).all() and (beta_c >= 0).all()
    assert (extra >= 0).all() and (extra <= et + 1e-4).all()
    assert ((et - extra).sum(axis=0, dtype=float) <= weather["precip"].sum(axis=0, dtype=float) + 1e-3).all()


def test_dryland_et_follows_the_years_rain(climate):
    weather = climate(rain=[120, 300], years=30)
    et, rain = yearly(run(weather, static(weather, [0.2, 0.4])).et), yearly(weather["precip"])
    assert min(np.corrcoef(et[:, place], rain[:, place])[0, 1] for place in range(2)) > 0.8
    assert et.mean(axis=0) == approx(rain.mean(axis=0), rel=0.1)


def test_a_storm_feeds_later_months_and_no_earlier_one(climate):
    weather = climate(variation=0, years=30)
    before = run(weather).et[:, 0]
    weather["precip"][65] += 100
    gain = run(weather).et[:, 0] - before
    assert (gain[65:68] > 5).all()
    assert np.abs(gain[60:65]).max() < 1


def test_a_steady_climate_gives_no_trend(climate):
    weather = climate(rain=np.arange(100, 1200, 50), variation=0, years=40)
    et = yearly(run(weather).et)
    assert et[-1] == approx(et[0], rel=0.005)


@pytest.mark.parametrize("low", [0.1, None])
def test_a_green_plain_in_a_desert_draws_other_water(climate, low):
    weather = climate(rain=[170, 260, 330, 10])
    result = run(weather, static(weather, [0.6, 0.15, 0.45, 0.14], low), covers=["CRO", "BSV", "GRA", "BSV"])
    plain, desert, steppe, _ = yearly(result.et).mean(axis=0)
    assert plain > 1.6 * desert
    assert steppe == approx(weather["precip"][:, 2].mean() * 12, rel=0.1)
    assert result.extra_water.any(axis=0).tolist() == [True, False, False, False]


def test_taiga_is_green_on_its_own_rain(climate):
    weather = climate(rain=[240])
    weather["tmean"] -= 12
    assert not run(weather, static(weather, [0.75])).extra_water.any()


def test_an_evergreen_oasis_draws_other_water(climate):
    weather = climate(rain=[100])
    ndvi = np.full_like(weather["ee"], 0.6)
    assert yearly(run(weather, ndvi, covers=["CRO"]).extra_water).min() > 400
    assert yearly(run(weather, ndvi, covers=["GRA"]).extra_water).min() > 200  # cover is no gate


def test_an_ndvi_series_shows_when_irrigation_began(climate):
    weather = climate(rain=[170], years=20, variation=0)
    ndvi = np.r_[static(weather, [0.15])[:120], static(weather, [0.7])[120:]]
    extra = yearly(run(weather, ndvi).extra_water)[:, 0]
    assert (extra[:10] == 0).all()
    assert extra[13:] == approx(extra[-1], rel=0.02) and extra[-1] > 300


def test_one_lush_year_is_not_irrigation(climate):
    weather = climate(rain=[250])
    ndvi = static(weather, [0.35])
    ndvi[48:60] = static(weather, [0.75])[48:60]
    assert not run(weather, ndvi).extra_water.any()


def test_without_ndvi_only_rain_feeds_et(climate):
    weather = climate(rain=[30, 100, 150, 300, 1200])
    weather["epa"][6::12] *= 2
    result = run(weather)
    assert np.isfinite(result.et).all() and not result.extra_water.any()
    assert (run(weather, np.full_like(weather["ee"], np.nan)).et == result.et).all()


def test_gaps_stay_gaps_and_barely_touch_other_months(climate):
    weather = climate(variation=0)
    ndvi = static(weather, [0.4])
    whole = run(weather, ndvi).et
    weather["precip"][[7, 30, 31]] = weather["tmean"][50] = ndvi[::5] = np.nan
    et = run(weather, ndvi).et
    assert np.flatnonzero(np.isnan(et)).tolist() == [7, 30, 31, 50]
    assert np.nanmax(np.abs(et - whole)) < 0.01


def test_a_short_record_works_while_it_covers_the_seasons(climate):
    weather = climate(variation=0)
    whole = run(weather).et
    assert run(part(weather, np.s_[17:29])).et == approx(whole[17:29], abs=0.1)
    assert run(part(weather, np.s_[1:11])).et == approx(whole[1:11], abs=2)
    assert np.isnan(run(part(weather, np.s_[4:9])).et).all()


@pytest.mark.parametrize("settings", [DEFAULT, ModelSettings.paper()])
def test_a_place_does_not_depend_on_the_records_beside_it(climate, settings):
    weather = climate(rain=np.linspace(100, 900, 300), years=12)
    ndvi = static(weather, np.full(300, 0.6)) * np.random.default_rng(1).uniform(0.7, 1.3, (144, 300))
    own = np.s_[41:110]
    weather["precip"][: own.start] = weather["precip"][own.stop :] = np.nan
    together = run(weather, ndvi, settings).et
    for place in (np.s_[:1], np.s_[40:41], np.s_[299:]):
        alone = run(part(weather, own, place), ndvi[own, place], settings).et
        assert together[own, place] == approx(alone, abs=0.02)


def test_the_southern_hemisphere_mirrors_the_northern(climate):
    north = climate(rain=[170, 400, 900], variation=0)
    south = north | {"months": north["months"].shift(6)}
    et = [run(weather, static(weather, [0.6] * 3)).et for weather in (north, south)]
    assert et[1] == approx(et[0], abs=0.2)


def test_higher_w_turns_more_rain_into_et(climate):
    weather = climate(rain=[500])
    totals = [run(weather, settings=ModelSettings(w=w)).et.sum() for w in (1.5, 2.41, 4)]
    assert totals[0] < totals[1] < totals[2]


@pytest.mark.parametrize("w", [1.1, 2.41, 10])
def test_rain_soaks_in_by_fus_curve(w):
    rain = np.geomspace(1, 20_000, 50)[None]
    none, epa = 0 * rain, 0 * rain + 100
    sizes = soil.Stores(none[0] + 100, none[0] + 500)
    *_, water = soil.step(
        soil.Drivers(rain, epa, none, none, none, none), soil.Stores(*none[[0, 0]]), sizes, w
    )
    assert water.top + water.deep == approx(
        np.minimum(700 * bc2021.fu_curve(rain[0] / 700, w), 600), abs=0.01
    )


def test_static_ndvi_gets_a_green_summer_and_a_bare_winter(climate):
    weather = climate()
    course = static(weather, [0.6])[:12, 0]
    assert [course.min(), course.max()] == approx([0.1, 0.6], abs=0.001)
    assert course.argmax() in (6, 7) and course.argmin() in (0, 1)
    assert static(weather, [0.6], low=None)[0, 0] < 0.2


def test_one_layer_stays_green_where_it_is_always_warm_and_wet(climate):
    weather = climate()
    weather |= {
        name: np.full((120, 1), value) for name, value in (("tmean", 26), ("precip", 200), ("epa", 120))
    }
    assert static(weather, [0.8], low=None) == approx(0.8)


def test_the_interval_is_wider_for_the_published_model_and_for_other_water():
    month = {"et": 40, "epa": 150}
    plain = model_error(**month, settings=DEFAULT)
    assert model_error(**month, settings=ModelSettings.paper()) > plain
    assert model_error(**month, extra_water=20, settings=DEFAULT) > plain


@given(st.integers(0, 10_000), st.integers(60, 143))
def test_with_a_fixed_baseline_later_months_change_no_earlier_one(climate, seed, cut):
    weather, rng = climate(rain=[60, 170, 400, 900], years=12, seed=seed), np.random.default_rng(seed)
    weather["precip"][rng.random((144, 4)) < 0.05] = weather["precip"][:70, 3] = np.nan
    weather["ndvi"] = np.where(rng.random((144, 4)) < 0.1, np.nan, rng.uniform(0.1, 0.8, (144, 4)))
    whole, early = (
        actual_et(**part(weather, months), settings=DEFAULT, baseline=(2001, 2004)).et
        for months in (np.s_[:], np.s_[:cut])
    )
    opened = ~np.isnan(early).all(axis=0)  # the last place opens after the baseline, and needs a year
    assert opened[:3].all() and np.isfinite(whole[100:, 3]).any()
    np.testing.assert_array_equal(whole[:cut, opened], early[:, opened])


@given(st.integers(0, 10_000), st.integers(1, 119))
def test_going_on_from_a_state_gives_the_months_of_an_unbroken_run(climate, seed, pause):
    weather = climate(rain=[60, 170, 900], seed=seed)
    months = weather.pop("months")
    forcing = Forcing(**weather, ndvi=np.random.default_rng(seed).uniform(0.1, 0.8, (120, 3)))
    surface = Surface.unknown(3)._replace(cover=np.full((17, 3), 1 / 17), elevation=np.full(3, 900))
    surface = surface._replace(open_water=weather["epa"])
    unbroken, paused = (
        fit_and_step(months, forcing, surface, DEFAULT),
        fit_and_step(months, forcing, surface, DEFAULT, pauses=[pause]),
    )
    rest = step_from(
        months[pause:],
        forcing.months(np.s_[pause:]),
        surface._replace(open_water=weather["epa"][pause:]),
        DEFAULT,
        paused.climate,
        *paused.states,
    )
    assert unbroken.actual.extra_water.any()
    np.testing.assert_array_equal(rest.actual, np.array(unbroken.actual)[:, pause:])


def test_one_dry_year_alone_does_not_make_an_oasis_of_rain_fed_land(climate):
    weather = climate(rain=[400, 100], years=30, variation=0)
    ndvi = static(weather, [0.45, 0.7])
    weather["precip"][:12] *= 0.5
    for months in (np.s_[:], np.s_[:12]):
        assert run(part(weather, months), ndvi[months]).extra_water.any(axis=0).tolist() == [False, True]
