"""A month's ET shared among its days, and split into its parts."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gridet.physics import Forcing, ModelSettings, Surface
from gridet.physics.days import LEAD_DAYS, DailyWeather, daily_et
from gridet.physics.model import fit_and_step, step_from
from gridet.physics.parts import parts_of
from gridet.physics.surface import cover_shares
from gridet.variables import COVERS

DAYS, MONTHS = pd.date_range("2004-01-01", "2004-04-30"), pd.date_range("2004-01", periods=4, freq="MS")


def any_weather(seed, places=8):
    rng, shape = np.random.default_rng(seed), (len(DAYS), places)
    ee = rng.uniform(0, 1, shape) * rng.choice([0, 0.5, 7], places)
    rain = rng.exponential(30, shape) * (rng.random(shape) < rng.random(places))
    epa = ee + rng.uniform(0, 1, shape) * rng.choice([0, 1, 9], places)
    weather = DailyWeather(rain, ee, epa, rng.normal(rng.uniform(-40, 40, places), 5, shape))
    return weather, rng.choice([0, 0.05, 0.5, 1.3], (4, places)) * by_month(epa)


def by_month(values):
    return pd.DataFrame(values, DAYS).resample("MS").sum(min_count=1).to_numpy()


@given(st.integers(0, 10_000))
def test_days_add_up_to_their_month_and_stay_near_what_the_air_can_take(seed):
    weather, et = any_weather(seed)
    days = daily_et(DAYS, weather, MONTHS, et)
    assert by_month(days) == approx(et, rel=1e-5, abs=1e-4)
    assert (days >= 0).all() and (days <= 1.3 * weather.epa + 0.6).all()


def test_days_depend_on_their_month_and_its_lead_alone():
    weather, et = any_weather(1)
    march, kept = DAYS.month == 3, (MONTHS[2] - pd.Timedelta(days=LEAD_DAYS) <= DAYS) & (DAYS.month <= 3)
    alone = daily_et(
        DAYS[kept], DailyWeather(*(each[kept, 3:4] for each in weather)), MONTHS[2:3], et[2:3, 3:4]
    )
    np.testing.assert_array_equal(alone[LEAD_DAYS:], daily_et(DAYS, weather, MONTHS, et)[march, 3:4])


def test_a_missing_month_stays_missing_and_a_missing_day_does_not():
    weather, et = any_weather(2)
    et[1, 0], weather.epa[70, 1], weather.epa[DAYS.month == 4, 2] = np.nan, np.nan, np.nan
    days = daily_et(DAYS, weather, MONTHS, et)
    et[3, 2] = np.nan
    assert by_month(days) == approx(et, abs=1e-3, nan_ok=True) and np.isnan(days).sum() == 29 + 30
    assert np.isnan(
        daily_et(DAYS[:-1], DailyWeather(*(each[:-1] for each in weather)), MONTHS, et)[91:]
    ).all()


def test_rain_brings_a_pulse_in_a_desert_even_across_months_and_hardly_on_watered_land():
    steady, storm = np.ones((len(DAYS), 2)), (DAYS == "2004-02-29")[:, None]
    weather = DailyWeather(25 * storm * steady, 4 * steady, 8 * steady, 25 * steady)
    desert, field = daily_et(DAYS, weather, MONTHS, np.tile([15.0, 200], (4, 1)))[DAYS.month == 3].T
    assert desert[0] > 2 * desert[-1] and (np.diff(desert[:15]) < 0).all()
    assert field.max() < 1.3 * field.min()


def split(weather, covers, ndvi, irrigated=0, pauses=()):
    forcing = Forcing(*(weather[name] for name in Forcing._fields[:4]), ndvi + 0 * weather["ee"])
    places = np.ones(covers.shape[1], np.float32)
    given = (
        weather["months"],
        forcing,
        Surface(covers, 500 * places, irrigated * places, 1.1 * weather["epa"]),
    )
    run = fit_and_step(*given, ModelSettings(), pauses=pauses)
    return run, parts_of(*given, ModelSettings(), run), given


@given(st.integers(0, 10_000))
def test_the_parts_add_up_on_any_land(climate, seed):
    rng, weather = np.random.default_rng(seed), climate(np.geomspace(20, 3000, 20), years=3, seed=seed)
    weather["precip"][rng.integers(36), 0], weather["precip"][:5, 1] = np.nan, np.nan
    covers = rng.dirichlet(np.full(17, 0.1), 20).T
    run, parts, _ = split(weather, covers, rng.uniform(0, 0.9, 20), rng.choice([np.nan, 0, 0.4, 1], 20))
    assert sum(parts[:4]) == approx(run.actual.et, abs=1e-3, nan_ok=True)
    assert not (np.array(parts) < -1e-4).any() and np.isnan(np.array(parts)[:, :5, 1]).all()


def test_the_parts_are_those_of_each_kind_of_land(climate):
    covers = cover_shares(np.array([*map(COVERS.index, ["BSV", "GRA", "ENF", "WAT"])]))
    run, parts, _ = split(climate((60, 400, 1200, 400)), covers, np.array([0.08, 0.4, 0.8, 0]))
    leaves, soil, caught, lake = np.sum(parts[:4], axis=1) / run.actual.et.sum(axis=0)
    assert soil[0] == approx(1) and lake.tolist() == approx([0, 0, 0, 1])
    # Schlesinger and Jasechko (2014): 57 ± 19% in temperate grassland, and 55 ± 15% in conifers.
    assert 0.38 < leaves[1] < 0.76 and 0.40 < leaves[2] < 0.70 and caught[2] > 1.5 * caught[1] > 0
    water = parts.soil_water.mean(axis=0)
    assert water[0] < water[1] < water[2] and np.isnan(water[3])


def test_soil_water_is_the_state_and_the_parts_go_on_from_it(climate):
    covers = cover_shares(np.array([COVERS.index("GRA")]))
    run, parts, (months, forcing, surface) = split(climate(years=4), covers, 0.5, pauses=[30])
    (state,), later = run.states, slice(30, None)
    assert parts.soil_water[29] == approx(state.top_water + state.deep_water)
    given = months[later], forcing.months(later), surface._replace(open_water=np.zeros(1)), ModelSettings()
    again = parts_of(*given, step_from(*given, run.climate, state), state)
    assert np.array(again) == approx(np.array(parts)[:, later], abs=1e-3)
